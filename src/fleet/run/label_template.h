/* label_template.h: --label-from, which takes labels from a path. docs/batch.md has the rules. */
#pragma once

#include "fleet/store/entry.h"

struct tm_label_template {
    const char *text; /* NULL if there is none */
    const char *root; /* the absolute folder below which it is matched, ending with a slash */
};

/* A usage error says what is wrong with `text`. The function below takes only what has passed. */
bool tm_label_template_check(struct tm_pool *pool, const char *text, struct tm_error *error);
/* Adds the labels for an absolute path and, unless that is NULL, a member of that archive. False if they do not fit. */
bool tm_label_template_apply(struct tm_pool *pool, struct tm_label_template pattern, const char *input,
                             const char *member, tm_entry_labels *labels);
