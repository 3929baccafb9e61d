#include "topics/gc/growth.h"

#include "base/time_units.h"
#include "profiles/trace.h"
#include "topics/gc/collect.h"
#include "topics/timeline/collect.h"

enum {
    /* The readings' span is cut into parts. The first is left to start-up, and each of the others must rise. */
    PARTS = 4,
    /* Of the mean rise of those parts. Warm-up flattens out, and falls below this. */
    LEAST_PART_PERCENT = 35,
    /* Less than this comes and goes with survivors of young collections. */
    LEAST_BYTES = 4 * 1000 * 1000,
    LEAST_PERCENT = 2,
    /* New threads and the buffers of the recording add about this much outside the heap. */
    LEAST_NATIVE_BYTES = 10 * 1000 * 1000,
    /* A web service that warms up was seen to grow by this much for each method compiled, and by this much in all. */
    BYTES_PER_METHOD = 10 * 1000,
    MOST_WARM_UP_BYTES = 40 * 1000 * 1000,
    /* No warm-up loads so many: the program makes them, and their code is the leak. */
    LEAKED_ASSEMBLIES = 300,
    /* The GC's own tables, and its free regions, grow with the heap by up to one part in this many. */
    HEAP_OVERHEAD_DIVISOR = 3,
    LEAST_READINGS = 3,
    LEAST_SECONDS = 2,
};

/* No process is this large, and sums of such sizes cannot overflow. */
static const double most_bytes = 1e15;

struct counter_source {
    const char *name; /* a metric's is followed by its tags */
    double unit;      /* in bytes, or 1 for a count */
};

static const struct counter_source resident_counters[] = {
    {.name = "working-set", .unit = 1e6},
    {.name = "dotnet.process.memory.working_set", .unit = 1},
};

/* Each is a lower bound of the memory that the heap has needed. */
static const struct counter_source managed_counters[] = {
    {.name = "gc-heap-size", .unit = 1e6},
    {.name = "gc-committed", .unit = 1e6},
    {.name = "dotnet.gc.last_collection.memory.committed_size", .unit = 1},
};

/* The sum of either list is the heap after the last collection. */
static const struct counter_source generation_counters[] = {
    {.name = "gen-2-size", .unit = 1},
    {.name = "gen-1-size", .unit = 1},
    {.name = "loh-size", .unit = 1},
    {.name = "poh-size", .unit = 1},
};
static const struct counter_source generation_metrics[] = {{.name = "dotnet.gc.last_collection.heap.size", .unit = 1}};

static const struct counter_source method_counters[] = {
    {.name = "methods-jitted-count", .unit = 1},
    {.name = "dotnet.jit.compiled_methods", .unit = 1},
};

static const struct counter_source assembly_counters[] = {
    {.name = "assembly-count", .unit = 1},
    {.name = "dotnet.assembly.count", .unit = 1},
};

struct reading {
    int64_t time, bytes;
};

typedef TM_VEC(struct reading) readings; /* in order of time */
typedef TM_VEC(readings) series_list;

static void add_reading(struct tm_pool *pool, readings *series, int64_t time, double bytes)
{
    if (bytes >= 0 && bytes < most_bytes)
        TM_PUSH(pool, series, (struct reading){.time = time, .bytes = tm_round(bytes)});
}

static bool is_from(const struct tm_counter *counter, const struct counter_source *source)
{
    size_t length = strlen(source->name);
    return tm_starts_with(counter->name, source->name) && (!counter->name[length] || counter->name[length] == '[');
}

/* In the order of the sources. A counter is 0 until the runtime has a figure, so those readings are left out. */
static series_list read_counters(const struct tm_trace *trace, struct tm_process_id process,
                                 const struct counter_source *sources, size_t count)
{
    series_list list = {0};
    for (const struct counter_source *source = sources; source < sources + count; source++) {
        TM_EACH(const struct tm_counter, counter, tm_counters_of(trace->result)) {
            if (counter->process.index != process.index || !is_from(counter, source))
                continue;
            readings series = {0};
            double level = 0;
            TM_EACH(const struct tm_counter_point, point, &counter->points) {
                level = counter->is_increment ? level + point->value : point->value;
                if (level > 0)
                    add_reading(trace->pool, &series, point->time, level * source->unit);
            }
            if (series.count)
                TM_PUSH(trace->pool, &list, series);
        }
    }
    return list;
}

static int64_t start_of(const readings *series)
{
    return series->at[0].time;
}

static int64_t end_of(const readings *series)
{
    return series->at[series->count - 1].time;
}

/* On the line between the readings around `time`; or the nearest, outside them. The series must not be empty. */
static int64_t bytes_at(const readings *series, int64_t time)
{
    if (time <= start_of(series))
        return series->at[0].bytes;
    if (time >= end_of(series))
        return series->at[series->count - 1].bytes;
    size_t low = 0, high = series->count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (series->at[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    struct reading left = series->at[low], right = series->at[high];
    double share = ((double)time - (double)left.time) / ((double)right.time - (double)left.time);
    return left.bytes + tm_round(share * (double)(right.bytes - left.bytes));
}

/* Each reading becomes the least from then on: the memory that was never given back. A sawtooth has a flat floor. */
static void lower_to_floor(readings *series)
{
    for (size_t i = series->count; i > 1; i--)
        series->at[i - 2].bytes = TM_MIN(series->at[i - 2].bytes, series->at[i - 1].bytes);
}

static void raise_to_peak(readings *series)
{
    for (size_t i = 1; i < series->count; i++)
        series->at[i].bytes = TM_MAX(series->at[i].bytes, series->at[i - 1].bytes);
}

bool tm_is_notable_growth(int64_t before, int64_t after)
{
    double rise = (double)after - (double)before;
    return rise >= LEAST_BYTES && rise * 100 >= (double)before * LEAST_PERCENT;
}

/* Collections stop when a program has warmed up and allocates no more. */
static bool lasts_to_end(const readings *series, const struct tm_summary *summary)
{
    double span = (double)end_of(series) - (double)start_of(series);
    double usual_gap = span / (double)(series->count - 1);
    return (double)summary->to - (double)end_of(series) <= TM_MAX(span / 2, 2 * usual_gap);
}

/* It changes the series. */
static struct tm_growth *steady_growth(const struct tm_trace *trace, readings *series)
{
    if (series->count < LEAST_READINGS || !lasts_to_end(series, trace->summary))
        return NULL;
    int64_t span = tm_add(end_of(series), -start_of(series));
    if (span < LEAST_SECONDS * (int64_t)TM_SECOND)
        return NULL;
    lower_to_floor(series);
    int64_t part = span / PARTS;
    struct tm_growth growth = {.from = end_of(series) - (PARTS - 1) * part, .to = end_of(series)};
    growth.before = bytes_at(series, growth.from);
    growth.after = bytes_at(series, growth.to);
    if (!tm_is_notable_growth(growth.before, growth.after))
        return NULL;
    int64_t rise = growth.after - growth.before;
    for (int64_t time = growth.from; time < growth.to; time += part)
        if ((bytes_at(series, time + part) - bytes_at(series, time)) * (PARTS - 1) * 100 < rise * LEAST_PART_PERCENT)
            return NULL;
    growth.per_second = tm_round((double)rise * 1e9 / (double)(growth.to - growth.from));
    return tm_copy(trace->pool, &growth, sizeof growth);
}

static readings heap_by_counters(const struct tm_trace *trace, struct tm_process_id process)
{
    series_list parts = read_counters(trace, process, generation_counters, TM_COUNT(generation_counters));
    if (!parts.count)
        parts = read_counters(trace, process, generation_metrics, TM_COUNT(generation_metrics));
    const readings *longest = NULL;
    TM_EACH(const readings, part, &parts)
        if (!longest || part->count > longest->count)
            longest = part;
    readings sums = {0};
    for (size_t i = 0; longest && i < longest->count; i++) {
        double sum = 0;
        TM_EACH(const readings, part, &parts)
            sum += (double)bytes_at(part, longest->at[i].time);
        add_reading(trace->pool, &sums, longest->at[i].time, sum);
    }
    return sums;
}

static bool has_full_collection(const tm_collections *rows, int64_t since)
{
    TM_EACH(const struct tm_collection, row, rows)
        if (row->generation == TM_GEN2 && row->start >= since)
            return true;
    return false;
}

/* The rise since the last full collection may be garbage that waits for the next. That is likely while the heap is no
 * larger than it was before an earlier one. */
static bool is_one_tooth(const readings *heap, const struct tm_growth *growth)
{
    TM_EACH(const struct reading, reading, heap)
        if (reading->time < growth->from && !tm_is_notable_growth(reading->bytes, growth->after))
            return true;
    return false;
}

const struct tm_growth *tm_heap_growth(const struct tm_trace *trace, struct tm_process_id process,
                                       const tm_collections *rows)
{
    readings heap = {0}, floor = {0};
    /* Generation 0 is left with free space, and with what was allocated during a background collection. */
    TM_EACH(const struct tm_collection, row, rows)
        add_reading(trace->pool, &heap, row->start, (double)row->heap_after - (double)TM_MAX(row->after[TM_GEN0], 0));
    if (!heap.count)
        heap = heap_by_counters(trace, process);
    TM_EACH(const struct reading, reading, &heap)
        TM_PUSH(trace->pool, &floor, *reading);
    struct tm_growth *growth = steady_growth(trace, &floor);
    if (!growth || has_full_collection(rows, growth->from))
        return growth;
    growth->may_be_garbage = rows->count;
    return is_one_tooth(&heap, growth) ? NULL : growth;
}

/* The runtime's counter comes first, since it is read at the same moments as the heap's. */
static readings resident_memory(const struct tm_trace *trace, struct tm_process_id process)
{
    series_list counters = read_counters(trace, process, resident_counters, TM_COUNT(resident_counters));
    if (counters.count)
        return counters.at[0];
    readings series = {0};
    TM_EACH(const struct tm_resident_reading, reading, tm_resident_readings_of(trace->result))
        if (reading->process.index == process.index)
            add_reading(trace->pool, &series, reading->time, (double)reading->bytes);
    return series;
}

/* The largest of the series that have begun by `time`, or TM_UNKNOWN. */
static int64_t largest_at(const series_list *list, int64_t time)
{
    /* The counters of one round are published one after the other. */
    int64_t with_round = tm_add(time, 50 * TM_MILLISECOND);
    int64_t largest = TM_UNKNOWN;
    TM_EACH(const readings, series, list) {
        int64_t bytes = start_of(series) <= with_round ? bytes_at(series, time) : TM_UNKNOWN;
        largest = TM_MAX(largest, bytes);
    }
    return largest;
}

/* 0 without any of the counters. */
static int64_t count_during(const struct tm_growth *growth, series_list counters)
{
    return counters.count ? bytes_at(&counters.at[0], growth->to) - bytes_at(&counters.at[0], growth->from) : 0;
}

const struct tm_growth *tm_native_growth(const struct tm_trace *trace, struct tm_process_id process,
                                         const tm_collections *rows)
{
    series_list peaks = read_counters(trace, process, managed_counters, TM_COUNT(managed_counters));
    /* Without counters, nothing tells how far the heap grew after the last collection. */
    int64_t known_until = INT64_MAX;
    if (!peaks.count && rows->count)
        known_until = rows->at[rows->count - 1].start;
    readings collected = {0};
    TM_EACH(const struct tm_collection, row, rows)
        add_reading(trace->pool, &collected, row->start, (double)TM_MAX(row->heap_before, row->heap_after));
    if (collected.count)
        TM_PUSH(trace->pool, &peaks, collected);
    TM_EACH(readings, series, &peaks)
        raise_to_peak(series);
    readings resident = resident_memory(trace, process), outside = {0};
    TM_EACH(const struct reading, reading, &resident) {
        int64_t managed = largest_at(&peaks, reading->time);
        if (managed != TM_UNKNOWN && reading->time <= known_until)
            add_reading(trace->pool, &outside, reading->time, (double)TM_MAX(reading->bytes - managed, 0));
    }
    struct tm_growth *growth = steady_growth(trace, &outside);
    if (!growth)
        return NULL;
    int64_t rise = growth->after - growth->before;
    int64_t methods = count_during(growth, read_counters(trace, process, method_counters, TM_COUNT(method_counters)));
    int64_t assemblies =
        count_during(growth, read_counters(trace, process, assembly_counters, TM_COUNT(assembly_counters)));
    if (assemblies >= LEAKED_ASSEMBLIES)
        growth->assemblies = assemblies;
    else if (methods > 0)
        rise -= TM_MIN(methods, MOST_WARM_UP_BYTES / BYTES_PER_METHOD) * BYTES_PER_METHOD;
    int64_t heap_rise = largest_at(&peaks, growth->to) - largest_at(&peaks, growth->from);
    return rise >= LEAST_NATIVE_BYTES && rise >= heap_rise / HEAP_OVERHEAD_DIVISOR ? growth : NULL;
}
