/* print.h: what a trace holds, as the answers of tm_info_topic and tm_events_topic. */
#pragma once

#include "model/chosen.h"
#include "model/profile.h"
#include "table/report.h"

struct tm_module_weight {
    uint32_t name, build_id;
    uint32_t last_sample;  /* plus one */
    int64_t weight;        /* of the samples that have it on their stack */
    int64_t frames, named; /* the weight of its frames, and of those that have a name */
};

struct tm_info_question {
    bool lists_modules; /* those that samples hit, with their symbols */
};

struct tm_info {
    const struct tm_chosen *choice;
    tm_strings profiles;
    const struct tm_profile *profile; /* the one whose stacks are judged, or NULL */
    size_t collections;
    bool lists_modules;
    struct tm_table modules; /* of tm_module_weight, heaviest first */
};

void tm_print_info(struct tm_report *report, const void *answer);
/* The answer is a summary, with the counts of what was chosen. */
void tm_print_event_counts(struct tm_report *report, const void *answer);
