/* replacing.h: the files that no output may take the place of, whatever their names. */
#pragma once

#include "base/pool.h"

/* False if `path` leads to a trace, an archive or a batch's manifest. A recording may replace a bare trace. */
bool tm_check_replaceable(struct tm_pool *pool, const char *path, bool is_recording, struct tm_error *error);
