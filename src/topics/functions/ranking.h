/* ranking.h: the weight of a profile by name, and by whole stack. */
#pragma once

#include "topics/functions/view.h"

/* A ranking is a table of these, keyed by two texts of the tree. `second` is 0 where one is enough. */
struct tm_rank {
    uint32_t name, second;
    int64_t weight;
    const struct tm_sample *last; /* the sample that last added to `weight` */
};

struct tm_table tm_ranking_make(struct tm_pool *pool);
/* A sample counts once for each rank, however often it is added. */
void tm_ranking_add(struct tm_table *ranking, uint32_t name, uint32_t second, const struct tm_sample *sample,
                    int64_t weight);
/* Puts the heaviest first, and ties by name. Nothing may be added or looked up afterwards. */
void tm_ranking_sort(const struct tm_view *view, struct tm_table *ranking);

struct tm_ranked_stack {
    int64_t weight;
    double percent;
    const char *type;  /* of what it allocated or threw, or NULL */
    tm_strings frames; /* innermost first */
};

struct tm_ranked_stacks {
    const struct tm_profile *profile; /* which gives the weights their unit */
    TM_VEC(struct tm_ranked_stack) heaviest;
};

/* Returns at most `limit` stacks, heaviest first. Stacks that read alike count as one. */
struct tm_ranked_stacks tm_rank_stacks(struct tm_view *view, uint32_t limit);
