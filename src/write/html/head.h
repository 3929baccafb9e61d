/* head.h: what every page begins with. */
#pragma once

#include "base/text.h"

/* From <html> to <body>, with the page's look and then `more_styles`. */
void tm_put_page_head(struct tm_text *out, const char *title, const char *more_styles);
