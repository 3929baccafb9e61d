/* managed_code.h: what can be learnt of the managed code at an address, from whichever source the process has. */
#pragma once

#include "unwind/address_space.h"

/* The method there, with its first bytes if they can be had; NULL if none is known. It holds until the next call. */
struct tm_method_start *tm_managed_method_at(struct tm_address_space *space, struct tm_unwind_files *files,
                                             uint64_t address);
/* Reads up to `size` bytes of code into `room`. The result is empty if they cannot be had. */
struct tm_span tm_managed_code_at(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address,
                                  uint8_t *room, size_t size);
