#include "topics/functions/print/top.h"

#include "model/sample_types.h"
#include "topics/functions/details.h"
#include "topics/functions/functions.h"
#include "topics/functions/own.h"
#include "topics/functions/print/heading.h"
#include "topics/functions/print/ranking.h"
#include "topics/functions/states.h"

/* Under a row, text names a few library callees: those that have this share of the row, and of the profile. */
enum { LEAST_PERCENT_OF_ROW = 10, LEAST_PERCENT_OF_ALL = 1 };
/* A profile of delays shows this many stacks unasked. */
enum { STACKS_OF_DELAYS = 5 };

static const char *const nouns[] = {
    [TM_BY_FUNCTION] = "function", [TM_BY_MODULE] = "module", [TM_BY_NAMESPACE] = "namespace"};

static void report_functions(struct tm_report *report, const struct tm_view *view, struct tm_table *functions,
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
    tm_sort_functions(view, functions, order);
    TM_REPORT_TABLE(report, by_self ? "by_self" : "by_total", by_self ? "By self weight" : "By total weight", columns);
    uint32_t rows = 0;
    TM_EACH_ROW(const struct tm_function_weight, function, functions) {
        bool wanted = by_self ? function->self != 0 : strcmp(tm_view_text(view, function->name), TM_NO_OWN_CODE) != 0;
        if (wanted && rows++ < view->options.rows)
            TM_REPORT_ROW(
                report, tm_weight_value(view->profile, function->self),
                tm_share(tm_percent(function->self, view->total)), tm_weight_value(view->profile, function->total),
                tm_share(tm_percent(function->total, view->total)), tm_string(tm_view_text(view, function->name)));
    }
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
static void report_own_functions(struct tm_report *report, struct tm_view *view, struct tm_table *functions)
{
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
    struct tm_table callees = tm_weigh_library_callees(view);
    struct tm_table uses = tm_sum_library_use(view->pool, &callees);
    tm_sort_functions(view, functions, TM_SELF_WEIGHT);
    TM_REPORT_TABLE(report, "by_self", "By self weight, with the library code (>) that is part of it", columns);
    uint32_t rows = 0;
    TM_EACH_ROW(const struct tm_function_weight, function, functions) {
        if (!function->self || rows++ >= view->options.rows)
            continue;
        const struct tm_library_use *use = tm_table_put(&uses, &function->name);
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
        tm_report_ranking(report, view, &callees,
                          (struct tm_ranking_layout){.key = "by_library_callee", .first = "name", .second = "callee"});
}

static void report_states(struct tm_report *report, const struct tm_view *view)
{
    static const struct tm_report_column columns[] = {
        {.key = "weight", .title = "weight"},
        {.key = "percent", .title = "share"},
        {.key = "state", .title = "state"},
    };
    struct tm_state_weights states;
    if (!tm_weigh_states(view, &states))
        return;
    TM_REPORT_TABLE(report, "by_state", "By state", columns);
    TM_REPORT_ROW(report, tm_weight_value(view->profile, states.running),
                  tm_share(tm_percent(states.running, view->total)), tm_string("running"));
    TM_REPORT_ROW(report, tm_weight_value(view->profile, states.blocked),
                  tm_share(tm_percent(states.blocked, view->total)), tm_string("blocked"));
    tm_report_end(report);
}

static void report_types(struct tm_report *report, struct tm_view *view)
{
    struct tm_type_weights types = tm_weigh_types(view);
    if (!types.by_type.count)
        return;
    tm_report_ranking(report, view, &types.by_type,
                      (struct tm_ranking_layout){.key = "by_type", .title = "By type", .first = "type"});
    tm_report_ranking(
        report, view, &types.by_type_and_own_frame,
        (struct tm_ranking_layout){
            .key = "by_type_and_own_frame", .title = "By type and own frame", .first = "type", .second = "frame"});
}

static void report_details(struct tm_report *report, struct tm_view *view)
{
    struct tm_table messages = tm_weigh_messages(view);
    if (messages.count)
        tm_report_ranking(report, view, &messages,
                          (struct tm_ranking_layout){
                              .key = "by_message", .title = "By message", .first = "type", .second = "message"});
    struct tm_holder_weights holders = tm_weigh_holders(view);
    if (!holders.by_holder.count)
        return;
    tm_report_ranking(
        report, view, &holders.by_holder,
        (struct tm_ranking_layout){.key = "by_holder", .title = "By holder of the lock", .first = "holder"});
    tm_report_ranking(
        report, view, &holders.by_holder_and_waiter,
        (struct tm_ranking_layout){
            .key = "by_holder_and_waiter", .title = "By holder and waiter", .first = "holder", .second = "waiter"});
}

/* Returns whether any frame has `part` in its name. */
static bool report_focus(struct tm_report *report, struct tm_view *view, const char *part, bool is_main)
{
    struct tm_focus focus = tm_weigh_focus(view, part);
    const struct {
        const char *key, *title;
        const struct tm_table *ranking;
    } tables[] = {
        {"frames", tm_format(view->pool, "Frames that have '%s'", part), &focus.frames},
        {"callers", "Their callers", &focus.callers},
        {"callees", "Their direct callees", &focus.callees},
        {"own_callers", "The nearest own frame above them", &focus.own_callers},
    };
    tm_report_section(report, "focus", NULL);
    for (size_t i = 0; i < TM_COUNT(tables); i++) {
        if (is_main) {
            tm_report_main(report, tables[i].key);
            tm_report_context(report, "table", tm_string(tables[i].key));
        }
        tm_report_ranking(report, view, tables[i].ranking,
                          (struct tm_ranking_layout){.key = tables[i].key, .title = tables[i].title, .first = "name"});
    }
    tm_report_end(report);
    return focus.frames.count;
}

/* The main table is the one that the options asked for. Those of --focus name themselves. */
static const char *main_table(struct tm_top_options options)
{
    if (options.has_groups || options.focus)
        return NULL;
    return options.stacks ? "stacks" : "by_self";
}

bool tm_report_top(struct tm_report *report, struct tm_view *view, struct tm_top_options options,
                   struct tm_error *error)
{
    tm_report_main(report, main_table(options));
    tm_report_profile(report, view->profile);
    report_states(report, view);
    report_types(report, view);
    report_details(report, view);
    struct tm_table functions = tm_weigh_functions(view);
    if (view->options.own.count)
        report_own_functions(report, view, &functions);
    else
        report_functions(report, view, &functions, TM_SELF_WEIGHT);
    report_functions(report, view, &functions, TM_TOTAL_WEIGHT);
    if (options.focus && !report_focus(report, view, options.focus, !options.has_groups))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "no frame in %s has '%s' in its name; leave out --focus to list them", view->profile->name,
                       options.focus);
    bool is_of_delays = tm_sample_type_named(view->profile->columns[view->profile->column_count - 1].type)->is_delay;
    if (options.stacks || is_of_delays) {
        uint32_t limit = options.stacks ? view->options.rows : TM_MIN(view->options.rows, STACKS_OF_DELAYS);
        struct tm_ranked_stacks stacks = tm_rank_stacks(view, limit);
        tm_report_stacks(report, &stacks, "Heaviest stacks");
    }
    return true;
}
