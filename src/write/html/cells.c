#include "write/html/cells.h"

enum {
    NOTABLE_PERCENT = 1,
    MOST_CELLS = 1000000, /* of one profile; they take about 3 MB */
};

/* A profile of a trace has a column of counts, and may have one of weights after it. */
enum { COUNT, WEIGHT, MEASURES };

struct cell {
    uint32_t row, bucket;
    int64_t values[MEASURES];
};

struct cutter {
    struct tm_pool *pool;
    const struct tm_page_samples *samples;
    bool runs_last; /* their weight is a length of time */
    uint32_t buckets;
    union source {
        const struct tm_run *run;
        const struct tm_extent *extent; /* if the profile has those */
    } * sources;                        /* grouped by row */
    size_t *ends;                       /* of each row's group */
    TM_VEC(struct cell) cells;
    int64_t untimed; /* in the last column */
    int64_t beyond;  /* likewise: what the extents have and the samples lack */
    /* What the runs of the current row put into each bucket. Only those from `first` to `last` have anything. */
    double parts[TM_MOST_BUCKETS][MEASURES];
    uint32_t first, last;
};

/* What only the process's counters show has a run for the sake of timelines, but nobody knows when it happened. */
static bool has_time(const struct tm_profile *profile, const struct tm_run *run)
{
    const struct tm_sample_key *key = &tm_profile_sample(profile, run->sample)->key;
    if (key->thread.index || !key->stack.index)
        return true;
    return strcmp(tm_tree_text(profile->tree, tm_tree_leaf(profile->tree, key->stack).name), TM_UNSAMPLED_MARK) != 0;
}

/* Returns how many runs or extents there are. A profile never has both. */
static size_t group_sources(struct cutter *cutter)
{
    const struct tm_page_samples *samples = cutter->samples;
    const tm_timelines *timelines = &samples->profile->timelines;
    size_t *next = cutter->ends = TM_ARRAY(cutter->pool, size_t, samples->rows.count);
    TM_EACH(const tm_runs, runs, timelines)
        TM_EACH(const struct tm_run, run, runs)
            next[samples->row_of[run->sample]]++;
    TM_EACH(const struct tm_extent, extent, &samples->profile->extents)
        next[samples->row_of[extent->sample]]++;
    size_t total = 0;
    for (uint32_t row = 0; row < samples->rows.count; row++) {
        size_t count = next[row];
        next[row] = total;
        total += count;
    }
    cutter->sources = TM_ARRAY(cutter->pool, union source, total);
    TM_EACH(const tm_runs, runs, timelines)
        TM_EACH(const struct tm_run, run, runs)
            cutter->sources[next[samples->row_of[run->sample]]++].run = run;
    TM_EACH(const struct tm_extent, extent, &samples->profile->extents)
        cutter->sources[next[samples->row_of[extent->sample]]++].extent = extent;
    return total;
}

/* In buckets from the start of the span, and held within it. */
static double place_of(const struct tm_summary *summary, uint32_t buckets, int64_t time)
{
    int64_t within = TM_MIN(TM_MAX(time, summary->from), summary->to);
    return (double)(within - summary->from) / (double)(summary->to - summary->from) * buckets;
}

uint32_t tm_page_bucket(const struct tm_summary *summary, uint32_t buckets, int64_t time)
{
    uint32_t bucket = (uint32_t)place_of(summary, buckets, time);
    return TM_MIN(bucket, buckets - 1);
}

static void spread(struct cutter *cutter, struct tm_extent extent)
{
    const struct tm_summary *summary = cutter->samples->profile->summary;
    double start = place_of(summary, cutter->buckets, extent.start);
    double end = place_of(summary, cutter->buckets, tm_add(extent.start, TM_MAX(extent.length, 0)));
    uint32_t first = TM_MIN((uint32_t)start, cutter->buckets - 1);
    uint32_t last = TM_MIN((uint32_t)end, cutter->buckets - 1);
    for (uint32_t bucket = first; bucket <= last; bucket++) {
        double overlap = TM_MIN(end, bucket + 1.0) - TM_MAX(start, (double)bucket);
        double share = first == last ? 1 : overlap / (end - start);
        cutter->parts[bucket][COUNT] += share * extent.count;
        cutter->parts[bucket][WEIGHT] += share * (double)extent.weight;
    }
    cutter->first = TM_MIN(cutter->first, first);
    cutter->last = TM_MAX(cutter->last, last);
}

static void spread_source(struct cutter *cutter, union source source)
{
    const struct tm_profile *profile = cutter->samples->profile;
    if (profile->extents.count) {
        spread(cutter, *source.extent);
    } else if (has_time(profile, source.run)) {
        int64_t weight = TM_MAX(source.run->weight, 0);
        spread(cutter, (struct tm_extent){.start = source.run->start,
                                          .length = cutter->runs_last ? weight : 0,
                                          .weight = weight,
                                          .count = source.run->count});
    }
}

/* Deals out the row's values in proportion to `parts`. Rounding the running sum makes the cells add up exactly. */
static void add_cells(struct cutter *cutter, uint32_t index)
{
    const struct tm_page_sample *row = tm_table_row(&cutter->samples->rows, index);
    size_t columns = cutter->samples->profile->column_count;
    double whole[MEASURES] = {0}, so_far[MEASURES] = {0};
    int64_t dealt[MEASURES] = {0};
    for (uint32_t bucket = cutter->first; bucket <= cutter->last; bucket++)
        for (size_t measure = 0; measure < MEASURES; measure++)
            whole[measure] += cutter->parts[bucket][measure];
    bool is_timed = whole[COUNT] > 0 || whole[WEIGHT] > 0;
    if (!is_timed) {
        cutter->untimed = tm_add(cutter->untimed, row->values[columns - 1]);
        return;
    }
    const struct tm_profile *profile = cutter->samples->profile;
    int64_t values[MEASURES] = {0};
    for (size_t column = 0; column < columns; column++)
        values[column] =
            profile->extents.count ? tm_profile_display(profile, column, tm_round(whole[column])) : row->values[column];
    cutter->beyond = tm_add(cutter->beyond, values[columns - 1] - row->values[columns - 1]);
    for (uint32_t bucket = cutter->first; bucket <= cutter->last; bucket++) {
        struct cell cell = {.row = index, .bucket = bucket};
        for (size_t column = 0; column < columns; column++) {
            size_t other = column == COUNT ? WEIGHT : COUNT;
            size_t measure = whole[column] > 0 ? column : other;
            so_far[column] += cutter->parts[bucket][measure];
            int64_t due = values[column];
            if (so_far[column] < whole[measure])
                due = tm_round(so_far[column] / whole[measure] * (double)due);
            cell.values[column] = due - dealt[column];
            dealt[column] = due;
        }
        if (cell.values[COUNT] || cell.values[WEIGHT])
            TM_PUSH(cutter->pool, &cutter->cells, cell);
        memset(cutter->parts[bucket], 0, sizeof cutter->parts[bucket]);
    }
}

/* Returns false as soon as fewer buckets are needed. */
static bool cut(struct cutter *cutter)
{
    cutter->cells.count = 0;
    cutter->untimed = cutter->beyond = 0;
    size_t source = 0;
    for (uint32_t row = 0; row < cutter->samples->rows.count; row++) {
        cutter->first = cutter->buckets;
        cutter->last = 0;
        for (; source < cutter->ends[row]; source++)
            spread_source(cutter, cutter->sources[source]);
        add_cells(cutter, row);
        if (cutter->cells.count > MOST_CELLS && cutter->buckets > TM_FEWEST_BUCKETS)
            return false;
    }
    return true;
}

static void put_cells(const struct cutter *cutter, struct tm_json *profile)
{
    struct tm_json table = tm_json_object(profile, "cells", TM_JSON_COMPACT);
    tm_json_int(&table, "buckets", cutter->buckets);
    struct tm_json numbers = tm_json_array(&table, "sample", TM_JSON_COMPACT);
    uint32_t previous = 0;
    TM_EACH(const struct cell, cell, &cutter->cells) {
        tm_json_int(&numbers, NULL, cell->row - previous);
        previous = cell->row;
    }
    tm_json_end(&numbers);
    numbers = tm_json_array(&table, "bucket", TM_JSON_COMPACT);
    TM_EACH(const struct cell, cell, &cutter->cells)
        tm_json_int(&numbers, NULL, cell->bucket);
    tm_json_end(&numbers);
    struct tm_json values = tm_json_array(&table, "values", TM_JSON_COMPACT);
    for (size_t column = 0; column < cutter->samples->profile->column_count; column++) {
        numbers = tm_json_array(&values, NULL, TM_JSON_COMPACT);
        TM_EACH(const struct cell, cell, &cutter->cells)
            tm_json_int(&numbers, NULL, cell->values[column]);
        tm_json_end(&numbers);
    }
    tm_json_end(&values);
    tm_json_end(&table);
}

void tm_warn_of_large_steps(struct tm_notes *notes, const struct tm_summary *summary, uint32_t buckets,
                            const char *what)
{
    if (buckets < TM_MOST_BUCKETS)
        tm_warn(notes,
                "to keep this page small, time in %s moves in steps of %s; the totals are exact. For finer steps, "
                "convert a part of the trace with --from and --to",
                what, tm_value_text(notes->pool, tm_ms((summary->to - summary->from) / buckets)));
}

static void warn_of_limits(const struct cutter *cutter, struct tm_notes *notes)
{
    const struct tm_profile *profile = cutter->samples->profile;
    tm_warn_of_large_steps(notes, profile->summary, cutter->buckets, profile->name);
    size_t column = profile->column_count - 1;
    int64_t total = tm_profile_display(profile, column, tm_profile_total(profile, column));
    if (cutter->untimed)
        tm_warn(notes, "%.1f%% of %s has no known time, so the strip and a chosen span leave it out",
                tm_percent(cutter->untimed, total), profile->name);
    if (cutter->beyond > 0 && tm_percent(cutter->beyond, tm_add(total, cutter->beyond)) >= NOTABLE_PERCENT)
        tm_warn(notes,
                "%.1f%% of the strip of %s is of requests that were still open at the end; as with --to, they count "
                "only in a chosen span",
                tm_percent(cutter->beyond, tm_add(total, cutter->beyond)), profile->name);
}

void tm_put_page_cells(struct tm_pool *pool, const struct tm_page_samples *samples, struct tm_json *profile,
                       struct tm_notes *notes)
{
    const struct tm_profile *from = samples->profile;
    struct cutter cutter = {.pool = pool, .samples = samples, .buckets = TM_MOST_BUCKETS};
    if (!tm_page_has_span(from->summary) || from->column_count > MEASURES || !group_sources(&cutter)) {
        tm_json_value(profile, "cells", tm_string(NULL));
        return;
    }
    cutter.runs_last = tm_profile_is_time(from, from->column_count - 1);
    while (!cut(&cutter))
        cutter.buckets /= 2;
    put_cells(&cutter, profile);
    warn_of_limits(&cutter, notes);
}
