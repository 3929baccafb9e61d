#include "topics/functions/print/verdicts.h"

#include "model/verdicts.h"
#include "topics/functions/samples.h"

static void report_table(struct tm_report *report, const struct tm_view *view, const struct tm_table *ranking,
                         const char *key, const char *title)
{
    static const struct tm_report_column columns[] = {
        {.key = "samples", .title = "samples"},
        {.key = "percent", .title = "share"},
        {.key = "state", .title = "counts as"},
        {.key = "reason"},
        {.title = "because"},
        {.key = "name", .title = "function"},
    };
    TM_REPORT_TABLE(report, key, title, columns);
    for (uint32_t i = 0; i < ranking->count && i < view->options.rows; i++) {
        const struct tm_rank *rank = tm_table_row(ranking, i);
        const struct tm_verdict_info *verdict = &tm_verdicts[tm_verdict_with_key(tm_view_text(view, rank->second))];
        TM_REPORT_ROW(report, tm_int(rank->weight), tm_share(tm_percent(rank->weight, view->total)),
                      tm_string(verdict->is_work ? "work" : "wait"), tm_string(verdict->key),
                      tm_string(verdict->reason), tm_string(tm_view_text(view, rank->name)));
    }
    tm_report_end(report);
}

void tm_report_verdicts(struct tm_report *report, struct tm_view *view)
{
    struct tm_verdict_weights weights = tm_weigh_verdicts(view);
    report_table(report, view, &weights.guessed, "guesses", "Guesses, which --wait-frame and --work-frame overrule");
    report_table(report, view, &weights.known, "decisions", "Other decisions");
}
