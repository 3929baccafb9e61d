/* jit_files.h: what a jitdump and a perf map tell about the frames of managed methods. Their times are ignored.
 * A file is used only once its first compiled method lies in the memory of the process. Addresses are random, so that
 * of another process with the same id does not. */
#pragma once

#include "unwind/address_space.h"

/* Adds the method at `address` to `space`, if the jitdump or the perf map of the process has it. */
void tm_add_method_of_jit_files(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address);
