/* lines.h: the weight of each source line, as `tracemill lines` gives it. */
#pragma once

#include "base/json.h"
#include "model/profile.h"

/* Adds the member `lines`, which is empty if no frame has a line. */
void tm_put_page_lines(struct tm_pool *scratch, const struct tm_profile *profile, struct tm_json *object);
