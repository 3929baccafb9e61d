/* groups.c: the report of `gc` on several traces. */
#include "topics/gc/groups.h"

static struct tm_value pause_of(const struct tm_pause_group *group)
{
    bool is_unknown = group->collections && !group->pauses.count;
    return tm_ms(is_unknown ? TM_UNKNOWN : group->pauses.total);
}

void tm_report_pause_groups(struct tm_report *report, const struct tm_pause_groups *sum, const char *title)
{
    const struct tm_pause_group *all = &sum->all;
    tm_report_fact(report, "traces", "Traces", tm_int(all->traces));
    tm_report_fact(report, "duration_ms", "Time covered", tm_ms(all->covered));
    tm_report_fact(report, "collections", "Collections", tm_int(all->collections));
    tm_report_fact(report, "pause_ms", "Paused", pause_of(all));
    tm_report_fact(report, "paused_percent", "Share of the time", tm_share(all->paused_percent));
    tm_report_fact(report, "p50_ms", "Pause p50", tm_ms(all->pauses.p50));
    tm_report_fact(report, "p99_ms", "Pause p99", tm_ms(all->pauses.p99));
    tm_report_fact(report, "max_ms", "Longest pause", tm_ms(all->pauses.max));
    const struct tm_report_column columns[] = {
        {.key = "traces", .title = "traces"},
        {.key = "duration_ms"},
        {.key = "collections", .title = "collections"},
        {.key = "pause_ms", .title = "paused"},
        {.key = "paused_percent", .title = "share"},
        {.key = "p50_ms", .title = "p50"},
        {.key = "p99_ms", .title = "p99"},
        {.key = "max_ms", .title = "max"},
        {.key = "group", .title = title},
    };
    tm_report_main(report, "groups");
    TM_REPORT_TABLE(report, "groups", tm_format(tm_report_pool(report), "By %s", title), columns);
    TM_EACH(const struct tm_pause_group, group, &sum->groups)
        TM_REPORT_ROW(report, tm_int(group->traces), tm_ms(group->covered), tm_int(group->collections), pause_of(group),
                      tm_share(group->paused_percent), tm_ms(group->pauses.p50), tm_ms(group->pauses.p99),
                      tm_ms(group->pauses.max), tm_string(group->name));
    tm_report_end(report);
}
