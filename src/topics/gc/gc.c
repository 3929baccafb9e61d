#include "topics/gc/gc.h"

#include "topics/gc/collect.h"
#include "topics/gc/table.h"
#include "topics/timeline/collect.h"
#include "topics/topic.h"

const tm_collections *tm_chosen_collections(const struct tm_trace *trace)
{
    if (trace->kind != TM_TRACE_RECORDED)
        return NULL;
    return tm_filter_collections(trace->pool, &trace->options->gc_filter, trace->collections);
}

static bool fail_as_filtered(struct tm_pool *pool, const struct tm_gc_filter *filter, const tm_collections *all,
                             struct tm_error *error)
{
    const struct tm_gc_filter by_request = {.of_chosen_requests = true};
    if (filter->of_chosen_requests && !tm_filter_collections(pool, &by_request, all)->count)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the chosen requests triggered none of its %zu collections; `tracemill requests` shows how "
                       "long others paused them",
                       all->count);
    uint32_t generations = 0, types = 0, reasons = 0;
    int64_t longest = 0;
    TM_EACH(const struct tm_collection, row, all) {
        generations |= row->generation >= TM_GEN0 && row->generation <= TM_GEN2 ? 1U << row->generation : 0;
        types |= row->type < TM_GC_TYPES ? 1U << row->type : 0;
        reasons |= row->reason < TM_GC_REASONS ? 1U << row->reason : 0;
        longest = TM_MAX(longest, row->pause);
    }
    struct tm_text generation_list = {.pool = pool}, type_list = {.pool = pool}, reason_list = {.pool = pool};
    for (uint32_t i = 0; i < TM_GC_REASONS; i++) {
        if (generations >> i & 1)
            tm_put_item(&generation_list, tm_format(pool, "%u", i));
        if (types >> i & 1)
            tm_put_item(&type_list, tm_gc_type_name(i));
        if (reasons >> i & 1)
            tm_put_item(&reason_list, tm_gc_reason_name(i));
    }
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "the filters leave none of its %zu collections; it has generations %s; types %s; reasons %s; and "
                   "pauses of up to %.3f ms",
                   all->count, tm_text_string(&generation_list), tm_text_string(&type_list),
                   tm_text_string(&reason_list), (double)longest / 1e6);
}

static bool check_chosen(const struct tm_trace *trace, const tm_collections *chosen, struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    if (trace->collections->count)
        return chosen->count || fail_as_filtered(trace->pool, &options->gc_filter, trace->collections, error);
    bool narrowed = options->processes.count || options->session.from.given || options->session.to.given;
    return !narrowed || !tm_result_count(trace->result, TM_EVENT_GC_END) ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "the filters leave none of its collections; `tracemill gc --list` without --process, --from and "
                   "--to shows what there is");
}

static bool resolve_time(const struct tm_summary *summary, struct tm_moment at, int64_t *time, struct tm_error *error)
{
    if (at.absolute && summary->start_utc == TM_UNKNOWN)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "does not say when it started; give --at as a time from its start, such as 1.5s");
    *time = at.absolute ? tm_add(at.nanoseconds, -summary->start_utc) : at.nanoseconds;
    return (*time >= 0 && *time <= summary->duration) ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "--at is %.3f ms from its start, and it covers %.3f ms",
                   (double)*time / 1e6, (double)summary->duration / 1e6);
}

static int64_t begin_of(const struct tm_collection *row)
{
    return row->pause_start == TM_UNKNOWN ? row->start : TM_MIN(row->pause_start, row->start);
}

static int64_t end_of(const struct tm_collection *row)
{
    int64_t ended = tm_add(row->start, TM_MAX(row->duration, 0)),
            resumed = tm_add(begin_of(row), TM_MAX(row->pause, 0));
    return TM_MAX(ended, resumed);
}

static void find_at_time(struct tm_pool *pool, struct tm_gc_answer *found)
{
    int64_t time = found->time;
    const struct tm_collection *before = NULL, *after = NULL;
    TM_EACH(const struct tm_collection, row, found->chosen) {
        if (end_of(row) < time) {
            if (!before || end_of(row) > end_of(before))
                before = row;
        } else if (begin_of(row) > time) {
            if (!after || begin_of(row) < begin_of(after))
                after = row;
        } else {
            TM_PUSH(pool, &found->running, *row);
        }
    }
    if (before && !found->running.count)
        TM_PUSH(pool, &found->nearest, *before);
    if (after && !found->running.count)
        TM_PUSH(pool, &found->nearest, *after);
}

static void summarise(struct tm_trace *trace, bool source_names, struct tm_gc_answer *found)
{
    struct tm_pool *pool = trace->pool;
    const struct tm_summary *summary = trace->summary;
    struct tm_collections_by_process all = tm_split_collections(pool, summary, trace->collections);
    struct tm_collections_by_process chosen = tm_split_collections(pool, summary, found->chosen);
    tm_heap_decisions *decisions = TM_ARRAY(pool, tm_heap_decisions, summary->processes.count);
    TM_EACH(const struct tm_heap_decision, decision, tm_heap_decisions_of(trace->result))
        TM_PUSH(pool, &decisions[decision->process.index], *decision);
    TM_EACH(const struct tm_process_id, process, &chosen.processes) {
        uint32_t i = process->index;
        TM_PUSH(pool, &found->processes,
                tm_gc_statistics_of(pool, summary, &all.rows[i], &chosen.rows[i], &decisions[i]));
    }
    found->findings = tm_find_in_gc(trace, &all, source_names);
}

static struct tm_gc_question details_of(const struct tm_question *question)
{
    const struct tm_gc_question *details = question->details;
    return details ? *details : (struct tm_gc_question){0};
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_gc_question details = details_of(question);
    if (details.lists || details.at.given)
        return;
    read->session.needs |= TM_NEED_TOTALS | TM_NEED_PAUSED_CPU;
    tm_add_collector(&read->session, &tm_heap_decision_collector, NULL);
    tm_add_collector(&read->session, &tm_resident_collector, NULL);
    tm_add_collector(&read->session, &tm_counter_collector, NULL);
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_gc_question details = details_of(question);
    struct tm_gc_answer *found = TM_NEW(trace->pool, struct tm_gc_answer);
    *found = (struct tm_gc_answer){
        .question = details,
        .summary = trace->summary,
        .chosen = tm_filter_collections(trace->pool, &trace->options->gc_filter, trace->collections)};
    if (!check_chosen(trace, found->chosen, error) ||
        (details.at.given && !resolve_time(trace->summary, details.at, &found->time, error)))
        return NULL;
    if (details.plots && !found->chosen->count) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no collections to plot. To record them: %s",
                     tm_trace_recording_command(trace, TM_RECIPE_GC_INDUCED));
        return NULL;
    }
    if (details.at.given)
        find_at_time(trace->pool, found);
    else if (!details.lists)
        summarise(trace, question->profile.shaping.source_names, found);
    return found;
}

const struct tm_topic tm_gc_topic = {
    .name = "gc",
    .needs = TM_NEED_COLLECTIONS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_gc,
};
