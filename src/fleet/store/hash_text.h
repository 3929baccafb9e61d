/* hash_text.h: the hash by which a batch's folder knows options, stamps and parts. Stored folders depend on its value.
 */
#pragma once

#include "base/pool.h"

/* Sixteen hex digits. */
const char *tm_hash_text(struct tm_pool *pool, const char *text);
