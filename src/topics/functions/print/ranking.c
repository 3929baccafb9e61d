#include "topics/functions/print/ranking.h"

#include "topics/functions/print/heading.h"

enum { SHOWN_FRAMES = 12 };

void tm_report_ranking(struct tm_report *report, const struct tm_view *view, const struct tm_table *ranking,
                       struct tm_ranking_layout layout)
{
    const struct tm_report_column columns[] = {
        {.key = "weight", .title = "weight"},
        {.key = "percent", .title = "share"},
        {.key = layout.first, .title = layout.first},
        {.key = layout.second, .title = layout.second},
    };
    TM_REPORT_TABLE(report, layout.key, layout.title, columns);
    for (uint32_t i = 0; i < ranking->count && i < view->options.rows; i++) {
        const struct tm_rank *rank = tm_table_row(ranking, i);
        TM_REPORT_ROW(report, tm_weight_value(view->profile, rank->weight),
                      tm_share(tm_percent(rank->weight, view->total)), tm_string(tm_view_text(view, rank->name)),
                      tm_string(tm_view_text(view, rank->second)));
    }
    tm_report_end(report);
}

static void report_stack(struct tm_report *report, const struct tm_profile *profile,
                         const struct tm_ranked_stack *stack)
{
    struct tm_pool *pool = tm_report_pool(report);
    const tm_strings *frames = &stack->frames;
    const char *of_type = stack->type ? tm_format(pool, " of %s", stack->type) : "";
    tm_report_section(report, NULL, NULL);
    tm_report_fact(report, "weight", NULL, tm_weight_value(profile, stack->weight));
    tm_report_fact(report, "percent", NULL, tm_share(stack->percent));
    tm_report_fact(report, "type", NULL, tm_string(stack->type));
    tm_report_fact(report, "frames", NULL, tm_list(frames));
    tm_report_say(report, "%s (%.2f%%)%s", tm_weight_text(pool, profile, stack->weight), stack->percent, of_type);
    for (size_t i = 0; i < frames->count && i < SHOWN_FRAMES; i++)
        tm_report_name(report, tm_format(pool, "    %s", frames->at[i]));
    if (frames->count > SHOWN_FRAMES)
        tm_report_say(report, "    ... %zu more, which --json has", frames->count - SHOWN_FRAMES);
    tm_report_end(report);
}

void tm_report_stacks(struct tm_report *report, const struct tm_ranked_stacks *stacks, const char *title)
{
    tm_report_list(report, "stacks", title);
    TM_EACH(const struct tm_ranked_stack, stack, &stacks->heaviest)
        report_stack(report, stacks->profile, stack);
    tm_report_end(report);
}
