/* dwarf_sections.h: libdw starts by inflating every DWARF section with zlib, which for the C library's debug file takes
 * longer than the rest of a conversion. libdeflate does that nearly three times as fast. */
#pragma once

#include <gelf.h>

#include "base/pool.h"

/* Call it before dwarf_begin_elf. It hides the sections that tell of variables and macros, and inflates the others into
 * `pool`, which must last as long as `elf`. A section that is damaged or very large is left to libdw. */
void tm_prepare_dwarf_sections(struct tm_pool *pool, Elf *elf);
