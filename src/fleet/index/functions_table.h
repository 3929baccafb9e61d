/* functions_table.h: the table `functions`. Its rows are not stored, but unpacked from the stacks as they are read. */
#pragma once

#include "fleet/index/frames.h"

/* Offers it on this connection, for as long as that lives. */
void tm_offer_functions_table(struct tm_database *database, struct tm_indexed_frames *frames);
