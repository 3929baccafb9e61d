#include "topics/timeline/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "model/gc_table.h"
#include "model/intervals.h"
#include "model/route_totals.h"
#include "profiles/figures.h"
#include "topics/functions/own.h"
#include "topics/requests/collect.h"
#include "topics/timeline/collect.h"
#include "topics/topic.h"

enum { USUAL_INTERVALS = 50, MOST_INTERVALS = 100000 };

/* `function` is a text of the tree. */
struct function_time {
    struct function_key {
        uint32_t interval, function;
    } key;
    int64_t cpu;
};

struct maker {
    struct tm_trace *trace;
    struct tm_pool *pool;
    struct tm_intervals intervals;
    struct tm_interval *rows;
    struct tm_table function_times;
};

/* An amount that arose evenly over a span of time, which may be empty. */
struct amount {
    int64_t start, length, value;
    uint32_t function; /* the own function that it is charged to, or 0 */
};

/* The shortest round length, such as 200 ms or 5 s, that cuts the span into no more than `most` intervals. */
static int64_t round_interval(int64_t from, int64_t to, size_t most)
{
    static const int64_t milliseconds[] = {1,    2,    5,     10,    20,    50,     100,    200,    500,     1000,
                                           2000, 5000, 10000, 30000, 60000, 120000, 300000, 600000, 1800000, 3600000};
    struct tm_intervals intervals = {.from = from, .to = to};
    for (size_t i = 0; i < TM_COUNT(milliseconds); i++) {
        intervals.every = milliseconds[i] * 1000000;
        if (tm_interval_count(intervals) <= most)
            return intervals.every;
    }
    while (tm_interval_count(intervals) > most)
        intervals.every = tm_add(intervals.every, intervals.every);
    return intervals.every;
}

static bool choose_intervals(const struct tm_summary *summary, int64_t every, struct tm_intervals *intervals,
                             struct tm_error *error)
{
    *intervals = (struct tm_intervals){.from = TM_MAX(summary->from, 0), .to = TM_MAX(summary->to, 0), .every = every};
    if (!every)
        intervals->every = round_interval(intervals->from, intervals->to, USUAL_INTERVALS);
    size_t count = tm_interval_count(*intervals);
    if (count <= MOST_INTERVALS)
        return true;
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                   "--every gives %zu rows, and the limit is %d; give --every %" PRId64
                   "ms, or choose a part with --from and --to",
                   count, MOST_INTERVALS, round_interval(intervals->from, intervals->to, MOST_INTERVALS) / 1000000);
}

static void add_part(struct maker *maker, enum tm_interval_figure figure, size_t interval, uint32_t function,
                     int64_t part)
{
    int64_t *sum = &maker->rows[interval].figures[figure];
    *sum = tm_add(*sum, part);
    if (!function)
        return;
    struct function_key key = {.interval = (uint32_t)interval, .function = function};
    struct function_time *time = tm_table_put(&maker->function_times, &key);
    time->cpu = tm_add(time->cpu, part);
}

/* The parts are whole microseconds, and add up to the amount. */
static void spread(struct maker *maker, enum tm_interval_figure figure, struct amount amount)
{
    size_t first = tm_interval_at(maker->intervals, amount.start);
    size_t last = amount.length > 0 ? tm_interval_at(maker->intervals, tm_add(amount.start, amount.length - 1)) : first;
    int64_t given = 0;
    for (size_t i = first; i < last; i++) {
        double share = ((double)tm_interval_end(maker->intervals, i) - (double)amount.start) / (double)amount.length;
        int64_t so_far = TM_MIN(tm_whole_microseconds(tm_round(share * (double)amount.value)), amount.value);
        add_part(maker, figure, i, amount.function, so_far - given);
        given = so_far;
    }
    add_part(maker, figure, last, amount.function, amount.value - given);
}

/* By sample; 0 for a stack without own code. */
static uint32_t *own_functions(struct tm_trace *trace, const struct tm_profile *profile, struct tm_view_options options)
{
    struct tm_pool *pool = trace->pool;
    struct tm_view view = tm_view_make(pool, profile, options);
    if (profile->samples.count)
        tm_warn_of_unmatched_own(&view, trace->notes);
    uint32_t *functions = TM_ARRAY(pool, uint32_t, profile->samples.count);
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        tm_view_load(&view, tm_profile_sample(profile, i)->key.stack);
        TM_EACH(const struct tm_step, step, &view.steps)
            if (step->own)
                functions[i] = step->name;
    }
    return functions;
}

static void choose_top_functions(struct maker *maker, const struct tm_stack_tree *tree)
{
    TM_EACH_ROW(const struct function_time, time, &maker->function_times) {
        struct tm_interval *row = &maker->rows[time->key.interval];
        const char *name = tm_tree_text(tree, time->key.function);
        bool wins_tie = row->top && time->cpu == row->top_cpu && strcmp(name, row->top) < 0;
        if (time->cpu > 0 && (time->cpu > row->top_cpu || wins_tie)) {
            row->top = name;
            row->top_cpu = time->cpu;
        }
    }
}

static void add_cpu(struct maker *maker, const struct tm_profile *cpu, struct tm_view_options options)
{
    if (cpu->samples.count)
        tm_warn_of_gaps(maker->trace, cpu);
    const uint32_t *functions = own_functions(maker->trace, cpu, options);
    TM_EACH(const tm_runs, runs, &cpu->timelines) {
        /* What only the process's counters show is known only as a total. */
        bool is_unsampled = runs == cpu->timelines.at && cpu->estimate.counters != TM_COUNTERS_OF_THREADS;
        TM_EACH(const struct tm_run, run, runs)
            spread(maker, TM_INTERVAL_CPU,
                   (struct amount){.start = run->start,
                                   .length = is_unsampled ? maker->intervals.to - maker->intervals.from : run->weight,
                                   .value = run->weight,
                                   .function = functions[run->sample]});
    }
    choose_top_functions(maker, cpu->tree);
}

/* The top function keeps its share. */
static void set_cpu(struct tm_interval *row, int64_t cpu)
{
    int64_t before = row->figures[TM_INTERVAL_CPU];
    if (row->top && cpu != before)
        row->top_cpu = TM_MIN(tm_round((double)row->top_cpu / (double)before * (double)cpu), cpu);
    row->figures[TM_INTERVAL_CPU] = cpu;
}

static int64_t capacity_of(const struct tm_interval *row, unsigned processors)
{
    return tm_whole_microseconds(tm_round((double)row->duration * processors));
}

/* No more than it has already, so that an idle interval stays idle. */
static int64_t room_in(const struct tm_interval *row, unsigned processors)
{
    int64_t cpu = row->figures[TM_INTERVAL_CPU];
    return TM_MIN(capacity_of(row, processors) - cpu, cpu);
}

/* Divides as much of `excess` as fits among the intervals, by their room, and returns how much that was. */
static int64_t hand_out(struct tm_interval_table *table, unsigned processors, int64_t excess)
{
    int64_t all_room = 0, room_so_far = 0, given = 0;
    TM_EACH(const struct tm_interval, row, &table->rows)
        all_room = tm_add(all_room, room_in(row, processors));
    if (all_room <= 0)
        return 0;
    double share = fmin((double)excess / (double)all_room, 1);
    TM_EACH(struct tm_interval, row, &table->rows) {
        int64_t room = room_in(row, processors);
        room_so_far = tm_add(room_so_far, room);
        int64_t part = TM_MIN(tm_whole_microseconds(tm_round(share * (double)room_so_far)) - given, room);
        set_cpu(row, row->figures[TM_INTERVAL_CPU] + part);
        given += part;
    }
    return given;
}

/* The estimate gives a stack the same part of a processor all through the trace. That is too much where more threads
 * competed than usual, and too little elsewhere. So what exceeds the processors goes to the other busy intervals. */
static void fit_in_processors(struct tm_interval_table *table, unsigned processors)
{
    int64_t excess = 0;
    TM_EACH(struct tm_interval, row, &table->rows) {
        int64_t cpu = row->figures[TM_INTERVAL_CPU], kept = TM_MIN(cpu, capacity_of(row, processors));
        excess = tm_add(excess, cpu - kept);
        set_cpu(row, kept);
    }
    while (excess > 0) {
        int64_t given = hand_out(table, processors, excess);
        if (given <= 0)
            return;
        excess -= given;
    }
}

static void add_profile(struct maker *maker, enum tm_interval_figure figure, const struct tm_profile *profile)
{
    if (!profile)
        return;
    bool is_time = tm_profile_is_time(profile, profile->column_count - 1);
    TM_EACH(const tm_runs, runs, &profile->timelines)
        TM_EACH(const struct tm_run, run, runs)
            spread(maker, figure,
                   (struct amount){.start = run->start, .length = is_time ? run->weight : 0, .value = run->weight});
}

static void add_pause(struct maker *maker, struct tm_gc_pause pause)
{
    if (pause.length > 0)
        spread(maker, TM_INTERVAL_GC_PAUSE,
               (struct amount){.start = pause.start, .length = pause.length, .value = pause.length});
}

static void add_collections(struct maker *maker, const tm_collections *collections)
{
    TM_EACH(const struct tm_collection, collection, collections) {
        if (!tm_process_is_chosen(maker->trace->choice, collection->process))
            continue;
        struct tm_gc_pauses pauses = tm_gc_pauses_within(collection, maker->intervals.from, maker->intervals.to);
        add_pause(maker, pauses.first);
        add_pause(maker, pauses.later);
    }
}

static void add_requests(struct maker *maker)
{
    tm_request_spans spans = tm_chosen_request_spans(maker->pool, maker->trace->result, maker->trace->choice);
    TM_EACH(const struct tm_request_span, span, &spans)
        spread(maker, TM_INTERVAL_REQUESTS, (struct amount){.start = span->start, .value = 1});
}

static bool is_chosen(const struct tm_chosen *choice, const struct tm_counter *counter)
{
    return tm_process_is_chosen(choice, tm_summary_process(choice->summary, counter->process)->same_as);
}

static bool are_of_several_processes(const struct tm_trace *trace)
{
    const struct tm_counter *previous = NULL;
    TM_EACH(const struct tm_counter, counter, tm_counters_of(trace->result)) {
        if (!is_chosen(trace->choice, counter))
            continue;
        if (previous && previous->process.index != counter->process.index)
            return true;
        previous = counter;
    }
    return false;
}

static double *counter_values(const struct maker *maker, const struct tm_counter *counter)
{
    size_t count = tm_interval_count(maker->intervals);
    double *values = TM_ARRAY(maker->pool, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    TM_EACH(const struct tm_counter_point, point, &counter->points) {
        double *value = &values[tm_interval_at(maker->intervals, point->time)];
        *value = counter->is_increment && !isnan(*value) ? *value + point->value : point->value;
    }
    return values;
}

static void add_counters(const struct maker *maker, struct tm_interval_table *table)
{
    const struct tm_trace *trace = maker->trace;
    bool names_process = are_of_several_processes(trace);
    TM_EACH(const struct tm_counter, counter, tm_counters_of(trace->result)) {
        if (!is_chosen(trace->choice, counter))
            continue;
        struct tm_counter_column column = {.name = counter->name, .values = counter_values(maker, counter)};
        if (names_process)
            column.name = tm_format(maker->pool, "%s (%" PRIu32 ")", counter->name,
                                    tm_summary_process(trace->summary, counter->process)->pid);
        TM_PUSH(maker->pool, &table->counters, column);
    }
    TM_SORT(maker->pool, &table->counters, tm_by_string, NULL);
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    const struct tm_interval_options *options = question->details;
    struct maker maker = {
        .trace = trace,
        .pool = trace->pool,
        .function_times = tm_table_make(trace->pool, sizeof(struct function_key), sizeof(struct function_time)),
    };
    struct tm_profile_options cut = question->profile;
    cut.intervals = &maker.intervals;
    const struct tm_profile *cpu, *alloc, *contention, *exceptions;
    if (!choose_intervals(trace->summary, options ? options->every : 0, &maker.intervals, error) ||
        !tm_trace_figures(trace, &cut, "cpu", &cpu, error) ||
        !tm_trace_figures(trace, &question->profile, "alloc", &alloc, error) ||
        !tm_trace_figures(trace, &question->profile, "contention", &contention, error) ||
        !tm_trace_figures(trace, &question->profile, "exceptions", &exceptions, error))
        return NULL;

    struct tm_interval row = {
        .figures = {[TM_INTERVAL_CPU] = cpu ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_ALLOC] = alloc ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_GC_PAUSE] = tm_trace_shows_pauses(trace) ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_CONTENTION] = contention ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_EXCEPTIONS] = exceptions ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_REQUESTS] = trace->summary->requests->count ? 0 : TM_UNKNOWN},
        .top_cpu = TM_UNKNOWN,
    };
    struct tm_interval_table *table = TM_NEW(trace->pool, struct tm_interval_table);
    table->every = maker.intervals.every;
    TM_RESERVE(trace->pool, &table->rows, 1);
    for (size_t i = 0; i < tm_interval_count(maker.intervals); i++) {
        row.start = tm_interval_start(maker.intervals, i);
        row.duration = tm_interval_end(maker.intervals, i) - row.start;
        TM_PUSH(trace->pool, &table->rows, row);
    }
    maker.rows = table->rows.at;

    if (cpu)
        add_cpu(&maker, cpu, question->view);
    if (cpu && cpu->estimate.time)
        fit_in_processors(table, tm_result_processors(trace->result));
    add_profile(&maker, TM_INTERVAL_ALLOC, alloc);
    add_profile(&maker, TM_INTERVAL_CONTENTION, contention);
    add_profile(&maker, TM_INTERVAL_EXCEPTIONS, exceptions);
    if (tm_trace_shows_pauses(trace)) {
        add_collections(&maker, &trace->result->crossing_collections);
        add_collections(&maker, trace->collections);
    }
    add_requests(&maker);
    add_counters(&maker, table);
    return table;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, "cpu", read);
    read->needs_if_recorded |= TM_NEED_REQUESTS; /* They are only counted, so what lacks one needs no warning. */
}

const struct tm_topic tm_timeline_topic = {
    .name = "timeline",
    .needs = TM_NEED_TIMELINE | TM_NEED_COLLECTIONS,
    .collectors = TM_COLLECTORS(&tm_counter_collector, &tm_request_span_collector),
    .plan = plan,
    .answer = answer,
    .print = tm_print_intervals,
};
