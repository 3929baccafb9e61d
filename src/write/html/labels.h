/* labels.h: the labels by which the samples of a merged or imported profile can be chosen. */
#pragma once

#include "base/json.h"
#include "base/notes.h"
#include "model/profile.h"

struct tm_page_labels {
    const struct tm_profile *profile;
    tm_ids keys;             /* texts in the profile's tree */
    struct tm_interner sets; /* for each key, its value as a text in the tree, or 0 */
    uint32_t *set_of;        /* by the profile's set of labels */
};

/* A trace has processes, threads and requests instead, and gets no keys. Where the labels would make the page too
 * large, the keys with the most values are left out, with a warning. */
struct tm_page_labels tm_page_labels_make(struct tm_pool *pool, const struct tm_profile *profile,
                                          struct tm_notes *notes);
/* Adds the member `labels`. */
void tm_put_page_labels(const struct tm_page_labels *labels, struct tm_json *profile);
