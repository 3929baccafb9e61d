/* print_info.h: what a trace holds. */
#pragma once

#include "model/chosen.h"
#include "model/gc_table.h"
#include "model/profile.h"
#include "table/report.h"

/* `profile` is the one whose stacks are judged, or NULL. */
void tm_report_info(struct tm_report *report, const struct tm_chosen *choice, const tm_strings *profiles,
                    const struct tm_profile *profile, const tm_collections *collections);
