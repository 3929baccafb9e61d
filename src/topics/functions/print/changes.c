#include "topics/functions/print/changes.h"

#include "topics/functions/print/heading.h"
#include "transform/compare.h"

enum direction { SHRANK, EITHER, GREW };

static void report_changes(struct tm_report *report, const struct tm_profile *pair, const tm_changes *changes,
                           uint32_t rows, enum direction direction, const char *key, const char *title)
{
    static const struct tm_report_column columns[] = {
        {.key = "change", .title = "change"}, {.key = "change_percent", .title = "of old total"},
        {.key = "old", .title = "old"},       {.key = "new", .title = "new"},
        {.key = "name", .title = "name"},
    };
    int64_t old_total = tm_profile_total(pair, TM_OLD);
    TM_REPORT_TABLE(report, key, title, columns);
    uint32_t shown = 0;
    TM_EACH(const struct tm_change, row, changes) {
        enum direction went = row->change > 0 ? GREW : SHRANK;
        if (shown == rows || (direction != EITHER && direction != went))
            continue;
        shown++;
        TM_REPORT_ROW(report, tm_weight_value(pair, row->change), tm_share(tm_percent(row->change, old_total)),
                      tm_weight_value(pair, row->old), tm_weight_value(pair, row->new),
                      tm_string(tm_tree_text(pair->tree, row->name)));
    }
    tm_report_end(report);
}

static void report_totals(struct tm_report *report, const struct tm_profile *pair)
{
    struct tm_pair_totals totals = tm_pair_totals_of(pair);
    tm_report_fact(report, "old_total", "Old total", tm_weight_value(pair, totals.old));
    tm_report_fact(report, "new_total", "New total", tm_weight_value(pair, totals.new));
    tm_report_fact(report, "change_percent", "Change", tm_share(tm_percent(totals.new - totals.old, totals.old)));
    tm_report_fact(report, "stacks_only_old", "Stacks only in the old", tm_int(totals.stacks_only_old));
    tm_report_fact(report, "stacks_only_new", "Stacks only in the new", tm_int(totals.stacks_only_new));
}

void tm_print_diff(struct tm_report *report, const struct tm_diff *diff)
{
    const struct tm_profile *pair = diff->pair;
    if (diff->new_snapshot) {
        tm_report_fact(report, "old_snapshot", "Old snapshot", tm_int(diff->old_snapshot));
        tm_report_fact(report, "new_snapshot", "New snapshot", tm_int(diff->new_snapshot));
    }
    tm_report_fact(report, "profile", "Profile", tm_string(pair->name));
    tm_report_fact(report, "unit", tm_profile_is_time(pair, TM_NEW) ? NULL : "Unit",
                   tm_string(tm_profile_display_unit(pair, TM_NEW)));
    report_totals(report, pair);
    tm_report_main(report, "by_self");
    report_changes(report, pair, &diff->of_self, diff->rows, EITHER, "by_self", "Largest changes of self weight");
    report_changes(report, pair, &diff->of_total, diff->rows, EITHER, "by_total", "Largest changes of total weight");
}

void tm_report_growth(struct tm_report *report, const struct tm_profile *pair, uint32_t rows)
{
    report_totals(report, pair);
    tm_changes changes = tm_find_changes(tm_report_pool(report), pair, (struct tm_view_options){0}, TM_TOTAL_WEIGHT);
    report_changes(report, pair, &changes, rows, GREW, "grew", "Grew most");
    report_changes(report, pair, &changes, rows, SHRANK, "shrank", "Shrank most");
}
