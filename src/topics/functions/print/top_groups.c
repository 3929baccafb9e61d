#include "topics/functions/print/top_groups.h"

#include "topics/functions/print/heading.h"

void tm_report_top_groups(struct tm_report *report, const struct tm_view *whole, const tm_profile_groups *groups,
                          struct tm_top_options options)
{
    static const struct tm_report_column columns[] = {
        {.key = "total", .title = "total"},
        {.key = "percent", .title = "share"},
        {.key = "group", .title = "group"},
    };
    TM_REPORT_TABLE(report, "by_group", "By group", columns);
    TM_EACH(const struct tm_profile_group, group, groups)
        TM_REPORT_ROW(report, tm_weight_value(whole->profile, group->total),
                      tm_share(tm_percent(group->total, whole->total)), tm_string(group->name));
    tm_report_end(report);
    options.has_groups = false;
    tm_report_list(report, "groups", NULL);
    TM_EACH(const struct tm_profile_group, group, groups) {
        struct tm_pool *scratch = tm_pool_child(whole->pool);
        struct tm_view view = tm_view_make(scratch, group->profile, whole->options);
        struct tm_error lacks_focus;
        tm_report_section(report, NULL, tm_format(whole->pool, "Group %s", group->name));
        tm_report_context(report, "group", tm_string(group->name));
        tm_report_fact(report, "group", NULL, tm_string(group->name));
        if (!tm_report_top(report, &view, options, &lacks_focus))
            tm_report_say(report, "No frame of this group has '%s' in its name.", options.focus);
        tm_report_end(report);
        tm_pool_destroy(scratch);
    }
    tm_report_end(report);
}
