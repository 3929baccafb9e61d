#include "topics/suspensions/suspensions.h"

#include "normalize/naming/stack_ends.h"
#include "topics/suspensions/collect.h"
#include "topics/topic.h"
#include "transform/rename.h"

static struct tm_process_id owner_of(const struct tm_summary *summary, struct tm_thread_id thread)
{
    return tm_summary_process(summary, tm_summary_thread(summary, thread)->process)->same_as;
}

static struct tm_table suspensions_by_process(struct tm_pool *pool, const struct tm_suspension_log *log,
                                              const struct tm_chosen *choice)
{
    struct tm_table sums = tm_table_make(pool, sizeof(struct tm_process_reason), sizeof(struct tm_process_suspensions));
    TM_EACH_ROW(const struct tm_suspension_total, total, &log->totals) {
        if (!tm_thread_is_chosen(choice, total->thread))
            continue;
        struct tm_process_reason key = {.process = owner_of(choice->summary, total->thread), .reason = total->reason};
        struct tm_process_suspensions *sum = tm_table_put(&sums, &key);
        sum->count += total->count;
        sum->slow += total->slow;
        sum->time = tm_add(sum->time, total->time);
        sum->longest = TM_MAX(sum->longest, total->longest);
    }
    return sums;
}

static struct tm_table handles_by_process(struct tm_pool *pool, const struct tm_suspension_log *log,
                                          const struct tm_chosen *choice)
{
    struct tm_table sums =
        tm_table_make(pool, sizeof(struct tm_process_handle_kind), sizeof(struct tm_process_handles));
    TM_EACH_ROW(const struct tm_handle_total, total, &log->handles) {
        if (!tm_thread_is_chosen(choice, total->thread))
            continue;
        struct tm_process_handle_kind key = {.process = owner_of(choice->summary, total->thread), .kind = total->kind};
        struct tm_process_handles *sum = tm_table_put(&sums, &key);
        sum->set += total->set;
        sum->destroyed += total->destroyed;
        sum->live += total->live;
    }
    return sums;
}

static int slowest_first(const void *left, const void *right, void *unused)
{
    const struct tm_suspension *a = left, *b = right;
    return TM_COMPARE(b->duration, a->duration);
}

/* `renamer` is NULL unless source names are shown. */
static void name_stack(struct tm_trace *trace, struct tm_renamer *renamer, struct tm_stack_ref *where)
{
    where->stack = where->site.index ? tm_event_stack(trace->namer, where->site) : (struct tm_node_id){0};
    if (renamer)
        where->stack = tm_rename_stack(renamer, where->stack);
}

/* Copies those of the chosen threads, and names their stacks. */
static tm_slow_suspensions slowest(struct tm_trace *trace, const struct tm_suspension_log *log, bool source_names)
{
    struct tm_renamer *renamer = source_names ? &(struct tm_renamer){.tree = trace->tree} : NULL;
    tm_slow_suspensions chosen = {0};
    TM_EACH(const struct tm_suspension, row, &log->slow) {
        if (!tm_thread_is_chosen(trace->choice, row->thread))
            continue;
        struct tm_suspension copy = *row;
        if (copy.meanwhile.count)
            copy.meanwhile.at =
                tm_copy(trace->pool, row->meanwhile.at, row->meanwhile.count * sizeof *row->meanwhile.at);
        name_stack(trace, renamer, &copy.where);
        TM_EACH(struct tm_activity, seen, &copy.meanwhile)
            name_stack(trace, renamer, &seen->where);
        TM_PUSH(trace->pool, &chosen, copy);
    }
    TM_SORT(trace->pool, &chosen, slowest_first, NULL);
    return chosen;
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    const char *how_to_record = tm_trace_recording_command(trace, TM_RECIPE_SUSPENSIONS);
    const struct tm_result *result = trace->result;
    bool has_handles =
        tm_result_count(result, TM_EVENT_HANDLE_SET) || tm_result_count(result, TM_EVENT_HANDLE_DESTROYED);
    bool has_suspensions = tm_result_count(result, TM_EVENT_SUSPEND_END);
    if (!has_suspensions && !has_handles && !tm_result_count(result, TM_EVENT_GC_GLOBAL_HISTORY)) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no suspensions or GC handles. To record them: %s",
                     how_to_record);
        return NULL;
    }
    const struct tm_suspension_log *log = tm_suspension_log_of(result);
    struct tm_suspensions *found = TM_NEW(trace->pool, struct tm_suspensions);
    *found = (struct tm_suspensions){
        .summary = trace->summary,
        .tree = trace->tree,
        .threshold = log->threshold,
        .totals = suspensions_by_process(trace->pool, log, trace->choice),
        .handles = handles_by_process(trace->pool, log, trace->choice),
        .slow = slowest(trace, log, question->profile.shaping.source_names),
        .rows = question->view.rows,
        .how_to_record = how_to_record,
    };
    TM_EACH_ROW(const struct tm_heap_choice, choice, &log->heaps)
        if (tm_process_is_chosen(trace->choice, choice->process))
            TM_PUSH(trace->pool, &found->heaps, *choice);
    if (!has_suspensions || !has_handles)
        found->lack = has_suspensions ? "GC handles" : "suspensions";
    return found;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_add_collector(&read->session, &tm_suspension_collector, question->details);
}

const struct tm_topic tm_suspensions_topic = {
    .name = "suspensions",
    .needs = TM_NEED_EVENTS | TM_NEED_TOTALS | TM_NEED_COLLECTIONS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_suspensions,
};
