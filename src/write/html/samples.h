/* samples.h: a profile's totals as the page has them, by stack, process, thread, request and labels. */
#pragma once

#include "write/html/labels.h"
#include "write/html/stacks.h"

struct tm_page_key {
    uint32_t stack, process, thread, request, labels;
};

/* The values are in the units that are shown. Those of one stack add up to its line in folded output. */
struct tm_page_sample {
    struct tm_page_key key;
    int64_t values[];
};

struct tm_page_samples {
    const struct tm_profile *profile;
    bool has_labels;
    struct tm_table rows; /* sorted by key */
    uint32_t *row_of;     /* by the index of a sample in `profile` */
};

/* The route's index in the page's `requests`, where 0 stands for none. */
uint32_t tm_page_request(struct tm_route_id route);
/* `labels` may be NULL, for none. */
struct tm_page_samples tm_page_samples_make(struct tm_pool *pool, struct tm_page_stacks *stacks,
                                            const struct tm_profile *profile, const struct tm_page_labels *labels);
/* Adds the member `samples`. */
void tm_put_page_samples(const struct tm_page_samples *samples, struct tm_json *profile);
