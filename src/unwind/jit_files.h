/* jit_files.h: what a jitdump and a perf map tell about the frames of managed methods.
 * Their times are ignored. A file of another process does no harm, since its addresses are others, and since each
 * return address is checked. */
#pragma once

#include "unwind/address_space.h"

/* Adds the methods of the jitdump that the process has mapped from `path`, which must last as long as `space`. */
void tm_read_jitdump_methods(struct tm_address_space *space, struct tm_unwind_files *files, const char *path);
/* Whether the perf map has code for on-stack replacement (OSR) at `address`. */
bool tm_map_lists_replacement(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address);
