#include "topics/timeline/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "model/gc_pauses.h"

/* `function` is a text of the tree. */
struct function_time {
    struct function_key {
        uint32_t interval, function;
    } key;
    int64_t cpu;
};

struct maker {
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

int64_t tm_round_interval(int64_t from, int64_t to, size_t most)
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
static uint32_t *own_functions(struct tm_pool *pool, const struct tm_profile *profile, struct tm_view_options options)
{
    struct tm_view view = tm_view_make(pool, profile, options);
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
    const uint32_t *functions = own_functions(maker->pool, cpu, options);
    TM_EACH(const tm_runs, runs, &cpu->timelines) {
        /* What belongs to no thread is known only as a total. */
        bool is_unsampled = runs == cpu->timelines.at;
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
static int64_t hand_out(struct tm_timeline *timeline, unsigned processors, int64_t excess)
{
    int64_t all_room = 0, room_so_far = 0, given = 0;
    TM_EACH(const struct tm_interval, row, &timeline->rows)
        all_room = tm_add(all_room, room_in(row, processors));
    if (all_room <= 0)
        return 0;
    double share = fmin((double)excess / (double)all_room, 1);
    TM_EACH(struct tm_interval, row, &timeline->rows) {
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
static void fit_in_processors(struct tm_timeline *timeline, unsigned processors)
{
    int64_t excess = 0;
    TM_EACH(struct tm_interval, row, &timeline->rows) {
        int64_t cpu = row->figures[TM_INTERVAL_CPU], kept = TM_MIN(cpu, capacity_of(row, processors));
        excess = tm_add(excess, cpu - kept);
        set_cpu(row, kept);
    }
    while (excess > 0) {
        int64_t given = hand_out(timeline, processors, excess);
        if (given <= 0)
            return;
        excess -= given;
    }
}

static void add_profile(struct maker *maker, enum tm_interval_figure figure, const struct tm_profile *profile)
{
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

static void add_collection(struct maker *maker, const struct tm_collection *collection)
{
    struct tm_gc_pauses pauses = tm_gc_pauses_within(collection, maker->intervals.from, maker->intervals.to);
    add_pause(maker, pauses.first);
    add_pause(maker, pauses.later);
}

static bool is_chosen(const struct tm_chosen *choice, const struct tm_counter *counter)
{
    return tm_process_is_chosen(choice, tm_summary_process(choice->summary, counter->process)->same_as);
}

static bool are_of_several_processes(const struct tm_interval_sources *sources)
{
    const struct tm_counter *previous = NULL;
    TM_EACH(const struct tm_counter, counter, sources->counters) {
        if (!is_chosen(sources->choice, counter))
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

static void add_counters(const struct maker *maker, const struct tm_interval_sources *sources,
                         struct tm_timeline *timeline)
{
    bool names_process = are_of_several_processes(sources);
    TM_EACH(const struct tm_counter, counter, sources->counters) {
        if (!is_chosen(sources->choice, counter))
            continue;
        struct tm_counter_column column = {.name = counter->name, .values = counter_values(maker, counter)};
        if (names_process)
            column.name = tm_format(maker->pool, "%s (%" PRIu32 ")", counter->name,
                                    tm_summary_process(sources->choice->summary, counter->process)->pid);
        TM_PUSH(maker->pool, &timeline->counters, column);
    }
    TM_SORT(maker->pool, &timeline->counters, tm_by_string, NULL);
}

static struct tm_interval empty_row(const struct tm_interval_sources *sources, struct tm_intervals intervals,
                                    size_t index)
{
    int64_t start = tm_interval_start(intervals, index);
    return (struct tm_interval){
        .start = start,
        .duration = tm_interval_end(intervals, index) - start,
        .figures = {[TM_INTERVAL_CPU] = sources->cpu ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_ALLOC] = sources->alloc ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_GC_PAUSE] = sources->collections ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_CONTENTION] = sources->contention ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_EXCEPTIONS] = sources->exceptions ? 0 : TM_UNKNOWN,
                    [TM_INTERVAL_REQUESTS] = sources->request_starts ? 0 : TM_UNKNOWN},
        .top_cpu = TM_UNKNOWN,
    };
}

struct tm_timeline tm_make_timeline(struct tm_pool *pool, const struct tm_interval_sources *sources,
                                    struct tm_intervals intervals, struct tm_view_options options)
{
    struct tm_timeline timeline = {.every = intervals.every};
    TM_RESERVE(pool, &timeline.rows, 1);
    for (size_t i = 0; i < tm_interval_count(intervals); i++)
        TM_PUSH(pool, &timeline.rows, empty_row(sources, intervals, i));
    struct maker maker = {
        .pool = pool,
        .intervals = intervals,
        .rows = timeline.rows.at,
        .function_times = tm_table_make(pool, sizeof(struct function_key), sizeof(struct function_time)),
    };
    if (sources->cpu)
        add_cpu(&maker, sources->cpu, options);
    if (sources->processors)
        fit_in_processors(&timeline, sources->processors);
    if (sources->alloc)
        add_profile(&maker, TM_INTERVAL_ALLOC, sources->alloc);
    if (sources->contention)
        add_profile(&maker, TM_INTERVAL_CONTENTION, sources->contention);
    if (sources->exceptions)
        add_profile(&maker, TM_INTERVAL_EXCEPTIONS, sources->exceptions);
    if (sources->collections)
        TM_EACH(const struct tm_collection, collection, sources->collections)
            add_collection(&maker, collection);
    if (sources->request_starts)
        TM_EACH(const int64_t, start, sources->request_starts)
            spread(&maker, TM_INTERVAL_REQUESTS, (struct amount){.start = *start, .value = 1});
    add_counters(&maker, sources, &timeline);
    return timeline;
}
