/* ready_to_run.h: the precompiled methods of x86-64, from the assembly that a process had mapped.
 * An assembly has no build id, so only the file with the recorded inode is used. */
#pragma once

#include "unwind/address_space.h"

/* It is empty if the assembly is not at hand. */
struct tm_region tm_ready_to_run_image(struct tm_address_space *space, struct tm_unwind_files *files,
                                       struct tm_unwind_file *file);
/* Adds the method at `address`, which lies in `range`, to `space`. Nothing happens if the assembly is not at hand. */
void tm_add_ready_to_run_method(struct tm_address_space *space, struct tm_unwind_files *files,
                                const struct tm_code_range *range, uint64_t address);
