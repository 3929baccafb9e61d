/* suspects.h: the methods that answer for the weight of a profile, for findings to name.
 *
 * A stack counts for its owner (tm_view_owner). Without one, it counts for the function that tells the most about
 * it. The recorder's time and [unsampled] count for nobody. */
#pragma once

#include "topics/functions/view.h"

struct tm_suspect {
    const char *name; /* a function, or words for code without a name */
    bool is_own, is_function;
    int64_t weight; /* in the profile's text column */
    /* Each of these has at least half of that weight, or is NULL. */
    const char *caller;  /* the next own method further out */
    const char *callee;  /* the library code that an own method called */
    const char *process; /* as "Shop (12)"; only if the profile has several */
    const char *type;    /* the heaviest type that it allocated or threw, or NULL */
    int64_t type_weight;
};

enum { TM_MOST_SUSPECTS = 10 };

struct tm_suspects {
    TM_VEC(struct tm_suspect) heaviest; /* the heaviest first */
    int64_t total;                      /* of the profile */
};

struct tm_suspects tm_find_suspects(struct tm_pool *pool, const struct tm_profile *profile,
                                    struct tm_view_options options);
/* The heaviest own method, unless other code has several times its weight. NULL if there are no suspects. */
const struct tm_suspect *tm_main_suspect(const struct tm_suspects *suspects);
/* The heaviest own method but `other`, which may be NULL; or NULL. */
const struct tm_suspect *tm_own_suspect(const struct tm_suspects *suspects, const struct tm_suspect *other);
/* For the place without a name in which the stack last loaded ends: a text, or 0 if nothing is known of it. */
uint32_t tm_words_for_unnamed(struct tm_view *view);
/* Its name, with its caller and its process in brackets. */
const char *tm_suspect_in_words(struct tm_pool *pool, const struct tm_suspect *suspect);
