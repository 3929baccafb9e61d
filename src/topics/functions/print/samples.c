#include "topics/functions/print/samples.h"

#include "topics/functions/print/heading.h"
#include "topics/functions/print/ranking.h"
#include "topics/functions/print/verdicts.h"
#include "topics/functions/samples.h"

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

void tm_report_samples(struct tm_report *report, struct tm_view *view)
{
    struct tm_sample_sides sides = tm_split_samples(view);
    tm_report_profile(report, view->profile);
    tm_report_verdicts(report, view);
    report_side(report, view, &sides.managed, "managed", "Managed samples");
    report_side(report, view, &sides.external, "external", "External samples (native code, or waiting)");
}
