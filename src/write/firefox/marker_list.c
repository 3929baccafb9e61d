#include "write/firefox/marker_list.h"

#include "model/route_totals.h"
#include "normalize/naming/stack_ends.h"
#include "profiles/figures.h"
#include "topics/jit/collect.h"
#include "topics/requests/collect.h"
#include "transform/rename.h"

static struct tm_process_id real_process(const struct tm_summary *summary, struct tm_process_id process)
{
    return tm_summary_process(summary, process)->same_as;
}

static void add_compilations(struct tm_trace *trace, bool source_names, struct tm_markers *markers)
{
    struct tm_renamer renamer = {.tree = trace->tree};
    TM_EACH(const struct tm_compilation, one, tm_compilations_of(trace->result)) {
        if (!tm_thread_is_chosen(trace->choice, one->thread))
            continue;
        struct tm_node_id method = tm_event_stack(trace->namer, one->site);
        if (source_names)
            method = tm_rename_stack(&renamer, method);
        const char *name = tm_tree_text(trace->tree, tm_tree_leaf(trace->tree, method).name);
        struct tm_marker marker = {
            .kind = TM_MARKER_COMPILATION,
            .start = one->start,
            .end = one->end,
            .process = real_process(trace->summary, tm_summary_thread(trace->summary, one->thread)->process),
            .thread = one->thread,
            .subject = tm_copy_string(trace->pool, name),
        };
        TM_PUSH(trace->pool, &markers->all, marker);
    }
}

/* A run is nearly always one event. It has more where one began in the microsecond in which the last ended. */
static void add_runs(struct tm_trace *trace, const struct tm_profile *profile, enum tm_marker_kind kind,
                     struct tm_markers *markers)
{
    bool has_durations = tm_profile_is_time(profile, profile->column_count - 1);
    for (struct tm_thread_id thread = {0}; thread.index < profile->timelines.count; thread.index++) {
        TM_EACH(const struct tm_run, run, &profile->timelines.at[thread.index]) {
            struct tm_sample_key key = tm_profile_sample(profile, run->sample)->key;
            uint32_t type = tm_profile_label_value(profile, key.labels, "type");
            int64_t duration = has_durations && run->count ? run->weight / run->count : 0;
            struct tm_marker marker = {
                .kind = kind,
                .end = run->start,
                .process = real_process(trace->summary, key.process),
                .thread = thread,
                .stack = key.stack,
                .subject = type ? tm_copy_string(trace->pool, tm_tree_text(trace->tree, type)) : NULL,
            };
            for (uint32_t i = 0; i < run->count; i++) {
                marker.start = marker.end;
                marker.end = tm_add(marker.start, duration);
                TM_PUSH(trace->pool, &markers->all, marker);
            }
        }
    }
}

static void add_requests(struct tm_trace *trace, struct tm_markers *markers)
{
    tm_request_spans spans = tm_chosen_request_spans(trace->pool, trace->result, trace->choice);
    TM_EACH(const struct tm_request_span, request, &spans) {
        const struct tm_route *route = tm_requests_route(trace->summary->requests, request->route);
        struct tm_marker marker = {.kind = TM_MARKER_REQUEST,
                                   .start = request->start,
                                   .end = request->end,
                                   .process = real_process(trace->summary, route->process),
                                   .subject = route->name};
        TM_PUSH(trace->pool, &markers->all, marker);
    }
}

void tm_plan_markers(struct tm_read_options *read)
{
    read->needs_if_recorded |= TM_NEED_TOTALS | TM_NEED_TIMELINE | TM_NEED_REQUESTS | TM_NEED_COLLECTIONS;
    tm_add_collector(&read->session, &tm_jit_collector, NULL);
    tm_add_collector(&read->session, &tm_request_span_collector, NULL);
}

const struct tm_markers *tm_gather_markers(struct tm_trace *trace, const struct tm_profile_options *options,
                                           struct tm_error *error)
{
    struct tm_profile_options unshaped = {.no_rethrows = options->no_rethrows,
                                          .shaping.source_names = options->shaping.source_names};
    const struct tm_profile *exceptions, *contention;
    if (!tm_trace_figures(trace, &unshaped, "exceptions", &exceptions, error) ||
        !tm_trace_figures(trace, &unshaped, "contention", &contention, error))
        return NULL;
    struct tm_markers *markers = TM_NEW(trace->pool, struct tm_markers);
    markers->tree = trace->tree;
    add_compilations(trace, options->shaping.source_names, markers);
    if (exceptions)
        add_runs(trace, exceptions, TM_MARKER_EXCEPTION, markers);
    if (contention)
        add_runs(trace, contention, TM_MARKER_LOCK_WAIT, markers);
    add_requests(trace, markers);
    return markers;
}
