/* kernel.h: finds the symbols of the Linux kernel that a recording was made on. */
#pragma once

#include "symbols/library.h"

/* Linux moves itself at each boot, so a recording says where one symbol, the anchor, was. */
struct tm_recorded_kernel {
    const char *build_id; /* empty if unknown */
    const char *anchor;
    uint64_t anchor_address;
};

struct tm_kernel_symbols {
    const struct tm_found_symbols *found; /* a vmlinux or a kallsyms file; never NULL */
    uint64_t bias;                        /* from a recorded address to one of the file */
};

/* With `for_modules`, only a kallsyms file of the recorded boot will do, since modules move on their own. */
struct tm_kernel_symbols tm_find_kernel_symbols(struct tm_pool *pool, struct tm_symbol_library *library,
                                                const struct tm_recorded_kernel *kernel, bool for_modules);
