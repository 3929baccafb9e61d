#include "topics/gc/print/heap_count_changes.h"

#include <math.h>

static const struct {
    const char *word, *why_more, *why_fewer;
} bases[] = {
    [TM_HEAP_BASIS_UNKNOWN] = {.why_more = "the trace does not say", .why_fewer = "the trace does not say"},
    [TM_HEAP_BASIS_TIME] = {.word = "time",
                            .why_more = "collecting cost more time than the target",
                            .why_fewer = "collecting cost less time than the target"},
    [TM_HEAP_BASIS_TIME_AND_MEMORY] = {.word = "time-and-memory",
                                       .why_more = "the time saved was worth the memory",
                                       .why_fewer = "the memory saved was worth the time"},
    [TM_HEAP_BASIS_FULL_COLLECTIONS] = {.word = "full-collections",
                                        .why_more = "full collections cost more time than the target",
                                        .why_fewer = "full collections cost less time than the target"},
};

void tm_report_heap_count_changes(struct tm_report *report, const tm_heap_count_changes *changes)
{
    static const struct tm_report_column columns[] = {
        {.key = "number", .title = "number"},
        {.key = "start_ms", .title = "start"},
        {.key = "from", .title = "from"},
        {.key = "to", .title = "to"},
        {.key = "cost_percent", .title = "cost"},
        {.key = "basis"},
        {.key = "why", .title = "why", .is_prose = true},
    };
    static const struct tm_heap_decision unknown = {.basis = TM_HEAP_BASIS_UNKNOWN, .cost_percent = NAN};
    TM_REPORT_TABLE(report, "heap_count_changes", "Changes in the number of heaps", columns);
    TM_EACH(const struct tm_heap_count_change, change, changes) {
        const struct tm_heap_decision *decision = change->decision ? change->decision : &unknown;
        const char *why =
            change->to > change->from ? bases[decision->basis].why_more : bases[decision->basis].why_fewer;
        TM_REPORT_ROW(report, tm_int(change->number), tm_instant(change->start), tm_int(change->from),
                      tm_int(change->to), tm_share(decision->cost_percent), tm_string(bases[decision->basis].word),
                      tm_string(why));
    }
    tm_report_end(report);
}
