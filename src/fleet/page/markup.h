/* markup.h: the elements of a batch's index.html that hold foreign text. */
#pragma once

#include "fleet/store/entry.h"

void tm_put_element(struct tm_text *out, const char *tag, const char *text);
/* Encodes all that a URL or HTML could take for syntax, apart from slashes. */
const char *tm_percent_encoded(struct tm_pool *pool, const char *text);
/* `path` is below the folder; with NULL there is only the text. `view` is encoded already, and may be NULL. */
void tm_put_link(struct tm_pool *pool, struct tm_text *out, const char *path, const char *view, const char *text);
/* The entry's newest page that the folder has, or NULL. */
const char *tm_page_of_entry(struct tm_pool *pool, const char *folder, const struct tm_entry *entry);
