/* samples.c: managed against external samples, and why each kind counts as work or as waiting. */
#include "topics/functions/samples.h"
#include "model/verdicts.h"
#include "topics/functions/print/heading.h"
#include "topics/functions/print/ranking.h"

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

/* Guesses have a table of their own, since those are the rows that a reader may want to overrule. */
static void report_verdicts(struct tm_report *report, const struct tm_view *view,
                            const struct tm_verdict_weights *weights)
{
    report_table(report, view, &weights->guessed, "guesses", "Guesses, which --wait-frame and --work-frame overrule");
    report_table(report, view, &weights->known, "decisions", "Other decisions");
}

static void report_side(struct tm_report *report, const struct tm_view *view, const struct tm_sample_side *side,
                        const char *key, const char *title)
{
    tm_report_main(report, "by_leaf");
    tm_report_context(report, "kind", tm_string(key));
    tm_report_section(report, key, title);
    tm_report_fact(report, "samples", "Samples", tm_int(side->weight));
    tm_report_fact(report, "percent", "Share", tm_share(tm_percent(side->weight, view->total)));
    tm_report_fact(report, "waiting", "In a known wait", tm_int(side->waiting));
    tm_report_ranking(report, view, &side->by_leaf,
                      (struct tm_ranking_layout){.key = "by_leaf", .title = "By leaf", .first = "name"});
    tm_report_ranking(report, view, &side->by_own_frame,
                      (struct tm_ranking_layout){.key = "by_own_frame", .title = "By own frame", .first = "name"});
    tm_report_end(report);
}

void tm_print_samples(struct tm_report *report, const void *answer)
{
    const struct tm_sample_account *account = answer;
    const struct tm_view *view = &account->view;
    tm_report_profile(report, view->profile);
    report_verdicts(report, view, &account->verdicts);
    report_side(report, view, &account->sides.managed, "managed", "Managed samples");
    report_side(report, view, &account->sides.external, "external", "External samples (native code, or waiting)");
}
