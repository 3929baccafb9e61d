/* top_groups.h: the part of `top` that --by LABEL adds. */
#pragma once

#include "topics/functions/groups.h"
#include "topics/functions/print/top.h"

/* The weight of each group of the view's profile, and then the tables of `top` for each. */
void tm_report_top_groups(struct tm_report *report, const struct tm_view *whole, const tm_profile_groups *groups,
                          struct tm_top_options options);
