#include "topics/functions/top.h"

#include "topics/functions/own.h"
#include "topics/functions/print/heading.h"
#include "topics/functions/print/ranking.h"

/* Under a row, text names a few library callees: those that have this share of the row, and of the profile. */
enum { LEAST_PERCENT_OF_ROW = 10, LEAST_PERCENT_OF_ALL = 1 };

static const char *const nouns[] = {
    [TM_BY_FUNCTION] = "function", [TM_BY_MODULE] = "module", [TM_BY_NAMESPACE] = "namespace"};

static void report_functions(struct tm_report *report, const struct tm_view *view, const tm_function_weights *functions,
                             enum tm_weight_kind order)
{
    bool by_self = order == TM_SELF_WEIGHT;
    const struct tm_report_column columns[] = {
        {.key = "self", .title = "self"},
        {.key = "self_percent", .title = "share"},
        {.key = "total", .title = "total"},
        {.key = "total_percent", .title = "share"},
        {.key = "name", .title = nouns[view->options.group]},
    };
    TM_REPORT_TABLE(report, by_self ? "by_self" : "by_total", by_self ? "By self weight" : "By total weight", columns);
    TM_EACH(const struct tm_function_weight, function, functions)
        TM_REPORT_ROW(
            report, tm_weight_value(view->profile, function->self), tm_share(tm_percent(function->self, view->total)),
            tm_weight_value(view->profile, function->total), tm_share(tm_percent(function->total, view->total)),
            tm_string(tm_view_text(view, function->name)));
    tm_report_end(report);
}

static void report_callee_rows(struct tm_report *report, const struct tm_view *view, const struct tm_library_use *use,
                               int64_t self)
{
    struct tm_value blank = tm_string("");
    for (size_t i = 0; i < use->count; i++) {
        const struct tm_rank *callee = use->heaviest[i];
        double percent = tm_percent(callee->weight, view->total);
        if (percent < LEAST_PERCENT_OF_ALL || tm_percent(callee->weight, self) < LEAST_PERCENT_OF_ROW)
            break;
        const char *name = tm_format(view->pool, "  > %s", tm_view_text(view, callee->second));
        TM_REPORT_ROW(report, blank, tm_share(percent), blank, blank, tm_string(name), blank, blank, blank);
    }
}

/* The table by self weight, which with --own includes that of library code. */
static void report_own_functions(struct tm_report *report, const struct tm_top *top)
{
    const struct tm_view *view = &top->view;
    const struct tm_report_column columns[] = {
        {.key = "self", .title = "self"},
        {.key = "self_percent", .title = "share"},
        {.key = "total", .title = "total"},
        {.key = "total_percent", .title = "share"},
        {.key = "name", .title = nouns[view->options.group]},
        {.key = "library_self"},
        {.key = "callee"},
        {.key = "callee_self"},
    };
    TM_REPORT_TABLE(report, "by_self", "By self weight, with the library code (>) that is part of it", columns);
    static const struct tm_library_use no_use;
    TM_EACH(const struct tm_function_weight, function, &top->by_self) {
        const struct tm_library_use *use = tm_table_find(&top->library_uses, &function->name);
        if (!use)
            use = &no_use;
        const struct tm_rank *callee = use->heaviest[0];
        TM_REPORT_ROW(
            report, tm_weight_value(view->profile, function->self), tm_share(tm_percent(function->self, view->total)),
            tm_weight_value(view->profile, function->total), tm_share(tm_percent(function->total, view->total)),
            tm_string(tm_view_text(view, function->name)), tm_weight_value(view->profile, use->weight),
            tm_string(callee ? tm_view_text(view, callee->second) : NULL),
            tm_weight_value(view->profile, callee ? callee->weight : 0));
        if (!tm_report_is_data(report))
            report_callee_rows(report, view, use, function->self);
    }
    tm_report_end(report);
    if (tm_report_is_data(report))
        tm_report_ranking(report, view, &top->library_callees,
                          (struct tm_ranking_layout){.key = "by_library_callee", .first = "name", .second = "callee"});
}

static void report_states(struct tm_report *report, const struct tm_view *view, struct tm_state_weights states)
{
    static const struct tm_report_column columns[] = {
        {.key = "weight", .title = "weight"},
        {.key = "percent", .title = "share"},
        {.key = "state", .title = "state"},
    };
    TM_REPORT_TABLE(report, "by_state", "By state", columns);
    TM_REPORT_ROW(report, tm_weight_value(view->profile, states.running),
                  tm_share(tm_percent(states.running, view->total)), tm_string("running"));
    TM_REPORT_ROW(report, tm_weight_value(view->profile, states.blocked),
                  tm_share(tm_percent(states.blocked, view->total)), tm_string("blocked"));
    tm_report_end(report);
}

static void report_labels(struct tm_report *report, const struct tm_top *top)
{
    const struct {
        const struct tm_table *ranking, *shown_with;
        struct tm_ranking_layout layout;
    } tables[] = {
        {&top->by_type, &top->by_type, {"by_type", "By type", "type", NULL}},
        {&top->by_type_and_own_frame,
         &top->by_type,
         {"by_type_and_own_frame", "By type and own frame", "type", "frame"}},
        {&top->by_message, &top->by_message, {"by_message", "By message", "type", "message"}},
        {&top->by_holder, &top->by_holder, {"by_holder", "By holder of the lock", "holder", NULL}},
        {&top->by_holder_and_waiter,
         &top->by_holder,
         {"by_holder_and_waiter", "By holder and waiter", "holder", "waiter"}},
    };
    for (size_t i = 0; i < TM_COUNT(tables); i++)
        if (tables[i].shown_with->count)
            tm_report_ranking(report, &top->view, tables[i].ranking, tables[i].layout);
}

static void report_focus(struct tm_report *report, const struct tm_top *top)
{
    const struct tm_view *view = &top->view;
    const struct {
        const char *key, *title;
        const struct tm_table *ranking;
    } tables[] = {
        {"frames", tm_format(view->pool, "Frames that have '%s'", top->asked.focus), &top->focus.frames},
        {"callers", "Their callers", &top->focus.callers},
        {"callees", "Their direct callees", &top->focus.callees},
        {"own_callers", "The nearest own frame above them", &top->focus.own_callers},
    };
    tm_report_section(report, "focus", NULL);
    for (size_t i = 0; i < TM_COUNT(tables); i++) {
        if (!top->groups_are_main) {
            tm_report_main(report, tables[i].key);
            tm_report_context(report, "table", tm_string(tables[i].key));
        }
        tm_report_ranking(report, view, tables[i].ranking,
                          (struct tm_ranking_layout){.key = tables[i].key, .title = tables[i].title, .first = "name"});
    }
    tm_report_end(report);
}

/* The main table is the one that the options asked for. Those of --focus name themselves. */
static const char *main_table(const struct tm_top *top)
{
    if (top->groups_are_main || top->asked.focus)
        return NULL;
    return top->asked.stacks ? "stacks" : "by_self";
}

static void report_tables(struct tm_report *report, const struct tm_top *top)
{
    const struct tm_view *view = &top->view;
    tm_report_main(report, main_table(top));
    tm_report_profile(report, view->profile);
    if (top->has_states)
        report_states(report, view, top->states);
    report_labels(report, top);
    if (view->options.own.count)
        report_own_functions(report, top);
    else
        report_functions(report, view, &top->by_self, TM_SELF_WEIGHT);
    report_functions(report, view, &top->by_total, TM_TOTAL_WEIGHT);
    if (top->asked.focus)
        report_focus(report, top);
    if (top->asked.focus && !top->focus.frames.count)
        tm_report_say(report, "No frame of this group has '%s' in its name.", top->asked.focus);
    if (top->stacks.profile)
        tm_report_stacks(report, &top->stacks, "Heaviest stacks");
}

static void report_groups(struct tm_report *report, const struct tm_top *top)
{
    const struct tm_view *view = &top->view;
    static const struct tm_report_column columns[] = {
        {.key = "total", .title = "total"},
        {.key = "percent", .title = "share"},
        {.key = "group", .title = "group"},
    };
    TM_REPORT_TABLE(report, "by_group", "By group", columns);
    TM_EACH(const struct tm_profile_group, group, &top->groups)
        TM_REPORT_ROW(report, tm_weight_value(view->profile, group->total),
                      tm_share(tm_percent(group->total, view->total)), tm_string(group->name));
    tm_report_end(report);
    tm_report_list(report, "groups", NULL);
    TM_EACH(const struct tm_profile_group, group, &top->groups) {
        struct tm_pool *scratch = tm_pool_child(view->pool);
        tm_report_section(report, NULL, tm_format(view->pool, "Group %s", group->name));
        tm_report_context(report, "group", tm_string(group->name));
        tm_report_fact(report, "group", NULL, tm_string(group->name));
        report_tables(report, top->weigh_group(scratch, top, group));
        tm_report_end(report);
        tm_pool_destroy(scratch);
    }
    tm_report_end(report);
}

void tm_print_top(struct tm_report *report, const void *answer)
{
    const struct tm_top *top = answer;
    report_tables(report, top);
    if (top->group_label)
        report_groups(report, top);
}
