/* details.h: rankings by the labels that a profile has only for `top`. Each is sorted, and empty without its label. */
#pragma once

#include "topics/functions/ranking.h"

struct tm_holder_weights {
    struct tm_table by_holder, by_holder_and_waiter;
};

/* A holder or waiter is its innermost own function or, without one, the function that gets its self weight. */
struct tm_holder_weights tm_weigh_holders(struct tm_view *view);
/* By the type of an exception and its message. */
struct tm_table tm_weigh_messages(struct tm_view *view);
