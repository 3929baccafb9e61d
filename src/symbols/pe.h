/* pe.h: what the debug directory of a Windows image or a .NET assembly holds. */
#pragma once

#include "io/source.h"

/* Unpacks the portable PDB that the image embeds into `pool`. TM_ERROR_MISSING if it has none. */
bool tm_pe_embedded_pdb(struct tm_pool *pool, struct tm_region image, struct tm_span *out, struct tm_error *error);
