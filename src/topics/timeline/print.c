/* print.c: a row for each interval. */
#include "topics/timeline/timeline.h"

#include <inttypes.h>
#include <math.h>

enum { CPU_BAR_WIDTH = 5, EIGHTHS = 8 };

static const struct figure {
    const char *key, *title, *subject;
    struct tm_value (*value)(int64_t figure);
} figures[TM_INTERVAL_FIGURES] = {
    [TM_INTERVAL_CPU] = {.key = "cpu_ms", .title = "CPU", .subject = "samples", .value = tm_ms},
    [TM_INTERVAL_ALLOC] = {.key = "alloc_bytes", .title = "alloc", .subject = "allocations", .value = tm_bytes},
    [TM_INTERVAL_GC_PAUSE] = {.key = "gc_pause_ms", .title = "GC", .subject = "collections", .value = tm_ms},
    [TM_INTERVAL_CONTENTION] = {.key = "contention_ms", .title = "locks", .subject = "waits for locks", .value = tm_ms},
    [TM_INTERVAL_EXCEPTIONS] = {.key = "exceptions", .title = "throws", .subject = "throws", .value = tm_int},
    [TM_INTERVAL_REQUESTS] = {.key = "requests", .title = "reqs", .subject = "requests", .value = tm_int},
};

/* The counters that text has room for. They tell what the other columns do not. */
static const struct {
    const char *name, *title;
} shown_counters[] = {
    {"gc-heap-size", "heap MB"},
    {"threadpool-thread-count", "pool threads"},
    {"threadpool-queue-length", "pool queue"},
    {"dotnet.thread_pool.thread.count", "pool threads"},
    {"dotnet.thread_pool.queue.length", "pool queue"},
};

/* The cells of one row, and what each is called. */
struct record {
    tm_strings names;
    TM_VEC(struct tm_value) values;
};

static void add_cell(struct tm_pool *pool, struct record *record, const char *name, struct tm_value value)
{
    TM_PUSH(pool, &record->names, name);
    TM_PUSH(pool, &record->values, value);
}

static struct tm_value counter_value(double value)
{
    bool is_whole = fabs(value) < 0x1p53 && value == floor(value);
    return is_whole ? tm_int((int64_t)value) : tm_real(value);
}

/* What a row has for programs, before the counters. */
static void load_data(struct tm_pool *pool, struct record *record, const struct tm_interval *row)
{
    record->names.count = record->values.count = 0;
    add_cell(pool, record, "start_ms", tm_instant(row->start));
    add_cell(pool, record, "duration_ms", tm_ms(row->duration));
    for (size_t i = 0; i < TM_INTERVAL_FIGURES; i++)
        add_cell(pool, record, figures[i].key, figures[i].value(row->figures[i]));
    add_cell(pool, record, "top", tm_string(row->top));
    add_cell(pool, record, "top_cpu_ms", tm_ms(row->top_cpu));
}

static void report_json(struct tm_report *report, const struct tm_interval_table *intervals)
{
    struct record record = {0};
    tm_report_main(report, "intervals");
    tm_report_list(report, "intervals", NULL);
    for (size_t i = 0; i < intervals->rows.count; i++) {
        load_data(tm_report_pool(report), &record, &intervals->rows.at[i]);
        tm_report_section(report, NULL, NULL);
        for (size_t cell = 0; cell < record.values.count; cell++)
            tm_report_fact(report, record.names.at[cell], NULL, record.values.at[cell]);
        tm_report_section(report, "counters", NULL);
        TM_EACH(const struct tm_counter_column, counter, &intervals->counters)
            tm_report_fact(report, counter->name, NULL, counter_value(counter->values[i]));
        tm_report_end(report);
        tm_report_end(report);
    }
    tm_report_end(report);
}

/* A bar that grows to the right, in eighths of a character. */
static struct tm_value wide_bar(struct tm_pool *pool, double share)
{
    static const char *const blocks[EIGHTHS + 1] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct tm_text bar = {.pool = pool};
    for (int64_t left = tm_round(share * CPU_BAR_WIDTH * EIGHTHS); left > 0; left -= EIGHTHS)
        tm_put(&bar, blocks[TM_MIN(left, EIGHTHS)]);
    return tm_string(tm_text_string(&bar));
}

/* One character that grows upwards. */
static const char *tall_bar(double share)
{
    static const char *const blocks[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return blocks[share > 0 ? TM_MAX(tm_round(share * EIGHTHS), 1) : 0];
}

struct text_table {
    struct tm_pool *pool;
    const struct tm_interval_table *intervals;
    bool has_bars;
    int start_width;
    int64_t largest[TM_INTERVAL_FIGURES]; /* TM_UNKNOWN for a figure that the trace lacks */
    struct record record;
};

static void add_figure(struct text_table *table, const struct tm_interval *row, enum tm_interval_figure figure)
{
    int64_t largest = table->largest[figure];
    add_cell(table->pool, &table->record, figures[figure].title, figures[figure].value(row->figures[figure]));
    if (!table->has_bars || largest <= 0)
        return;
    double share = (double)row->figures[figure] / (double)largest;
    add_cell(table->pool, &table->record, "",
             figure == TM_INTERVAL_CPU ? wide_bar(table->pool, share) : tm_string(tall_bar(share)));
}

/* As --from takes it, and no longer than it must be. */
static const char *start_text(struct tm_pool *pool, int64_t start, int64_t every)
{
    const int64_t millisecond = 1000000, second = 1000 * millisecond;
    if (every % second == 0 && start % second == 0)
        return tm_format(pool, "%" PRId64 "s", start / second);
    if (every % millisecond == 0 && start % millisecond == 0)
        return tm_format(pool, "%" PRId64 "ms", start / millisecond);
    return tm_format(pool, "%.3fms", (double)start / (double)millisecond);
}

static void load_text(struct text_table *table, size_t index)
{
    const struct tm_interval *row = &table->intervals->rows.at[index];
    struct record *record = &table->record;
    record->names.count = record->values.count = 0;
    const char *start = start_text(table->pool, row->start, table->intervals->every);
    add_cell(table->pool, record, "start", tm_string(tm_format(table->pool, "%*s", table->start_width, start)));
    for (enum tm_interval_figure figure = 0; figure < TM_INTERVAL_FIGURES; figure++)
        if (table->largest[figure] != TM_UNKNOWN)
            add_figure(table, row, figure);
    TM_EACH(const struct tm_counter_column, counter, &table->intervals->counters)
        for (size_t i = 0; i < TM_COUNT(shown_counters); i++)
            if (strcmp(counter->name, shown_counters[i].name) == 0)
                add_cell(table->pool, record, shown_counters[i].title, counter_value(round(counter->values[index])));
    if (table->largest[TM_INTERVAL_CPU] != TM_UNKNOWN)
        add_cell(table->pool, record, "heaviest own function", tm_string(row->top));
}

static void report_text(struct tm_report *report, const struct tm_interval_table *intervals)
{
    struct tm_pool *pool = tm_report_pool(report);
    struct text_table table = {.pool = pool, .intervals = intervals, .has_bars = tm_report_width(report) > 0};
    int64_t last_start = intervals->rows.at[intervals->rows.count - 1].start;
    table.start_width = (int)strlen(start_text(pool, last_start, intervals->every));
    struct tm_text lacking = {.pool = pool};
    for (size_t i = 0; i < TM_INTERVAL_FIGURES; i++) {
        table.largest[i] = TM_UNKNOWN;
        TM_EACH(const struct tm_interval, row, &intervals->rows)
            table.largest[i] = TM_MAX(table.largest[i], row->figures[i]);
        if (table.largest[i] == TM_UNKNOWN)
            tm_put_item(&lacking, figures[i].subject);
    }
    if (lacking.size)
        tm_report_fact(report, NULL, "Not in the trace", tm_string(tm_text_string(&lacking)));
    if (intervals->counters.count)
        tm_report_fact(report, NULL, "Counters",
                       tm_string(tm_format(pool, "%zu; --json and -f csv have them all", intervals->counters.count)));

    load_text(&table, 0);
    struct tm_report_column *columns = TM_ARRAY(pool, struct tm_report_column, table.record.names.count);
    for (size_t i = 0; i < table.record.names.count; i++)
        columns[i].title = table.record.names.at[i];
    tm_report_table(report, NULL, NULL, columns, table.record.names.count);
    for (size_t i = 0; i < intervals->rows.count; i++) {
        load_text(&table, i);
        tm_report_row(report, table.record.values.at);
    }
    tm_report_end(report);
}

void tm_print_intervals(struct tm_report *report, const void *answer)
{
    const struct tm_interval_table *intervals = answer;
    tm_report_fact(report, "every_ms", "Interval", tm_ms(intervals->every));
    if (tm_report_is_data(report))
        report_json(report, intervals);
    else
        report_text(report, intervals);
}
