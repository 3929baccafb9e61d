/* vintage.h: whether results that are added up or compared were made alike. Those of earlier releases may not be. */
#pragma once

#include "base/notes.h"

/* Starts as zeros. */
struct tm_vintages {
    size_t results, newest, shaped; /* `newest` have `newest_method` */
    uint32_t newest_method;
};

/* `method` and `may_be_shaped` are those of a tm_entry. */
void tm_vintages_add(struct tm_vintages *vintages, uint32_t method, bool may_be_shaped);
/* Whether a result with this method is older than others that were added. */
bool tm_is_older_vintage(const struct tm_vintages *vintages, uint32_t method);
void tm_warn_of_vintages(const struct tm_vintages *vintages, struct tm_notes *notes);
