#include "fleet/store/hash_text.h"

#include <inttypes.h>

#include "base/table.h"
#include "base/text.h"

const char *tm_hash_text(struct tm_pool *pool, const char *text)
{
    return tm_format(pool, "%016" PRIx64, tm_stable_hash(text, strlen(text)));
}
