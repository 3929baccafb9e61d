#include "write/html/samples.h"

#include <stddef.h>

#include "model/route_totals.h"

struct keyed_sample {
    struct tm_page_key key;
    uint32_t sample;
};

static int by_key(const void *left, const void *right, void *unused)
{
    const struct tm_page_key *a = left, *b = right;
    if (a->stack != b->stack)
        return TM_COMPARE(a->stack, b->stack);
    if (a->process != b->process)
        return TM_COMPARE(a->process, b->process);
    if (a->thread != b->thread)
        return TM_COMPARE(a->thread, b->thread);
    if (a->request != b->request)
        return TM_COMPARE(a->request, b->request);
    return TM_COMPARE(a->labels, b->labels);
}

uint32_t tm_page_request(struct tm_route_id route)
{
    return tm_route_is_real(route) ? route.index - TM_FIRST_ROUTE + 1 : 0;
}

static struct tm_page_key key_of(struct tm_page_stacks *stacks, const struct tm_summary *summary,
                                 const struct tm_page_labels *labels, struct tm_sample_key from)
{
    struct tm_page_key key = {.stack = tm_page_stack(stacks, from.stack),
                              .labels = labels ? labels->set_of[from.labels] : 0};
    if (!summary)
        return key;
    key.process = tm_summary_process(summary, from.process)->same_as.index;
    key.thread = from.thread.index;
    key.request = tm_page_request(from.route);
    return key;
}

/* Folded output rounds the total of each stack, so the rows of a stack are rounded as a running sum. */
static void round_column(struct tm_page_samples *samples, size_t column)
{
    uint32_t stack = 0;
    int64_t sum = 0;
    TM_EACH_ROW(struct tm_page_sample, row, &samples->rows) {
        int64_t before = row->key.stack == stack ? sum : 0;
        stack = row->key.stack;
        sum = tm_add(before, row->values[column]);
        row->values[column] =
            tm_profile_display(samples->profile, column, sum) - tm_profile_display(samples->profile, column, before);
    }
}

struct tm_page_samples tm_page_samples_make(struct tm_pool *pool, struct tm_page_stacks *stacks,
                                            const struct tm_profile *profile, const struct tm_page_labels *labels)
{
    uint32_t count = profile->samples.count;
    struct keyed_sample *sorted = TM_ARRAY(pool, struct keyed_sample, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (struct keyed_sample){
            .key = key_of(stacks, profile->summary, labels, tm_profile_sample(profile, i)->key), .sample = i};
    tm_sort(pool, sorted, count, sizeof *sorted, by_key, NULL);

    size_t row_size = sizeof(struct tm_page_sample) + profile->column_count * sizeof(int64_t);
    struct tm_page_samples samples = {
        .profile = profile,
        .has_labels = labels && labels->keys.count,
        .rows = tm_table_make(pool, sizeof(struct tm_page_key), row_size),
        .row_of = TM_ARRAY(pool, uint32_t, count),
    };
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = tm_table_index(&samples.rows, &sorted[i].key);
        struct tm_page_sample *row = tm_table_row(&samples.rows, index);
        const struct tm_sample *sample = tm_profile_sample(profile, sorted[i].sample);
        for (size_t column = 0; column < profile->column_count; column++)
            row->values[column] = tm_add(row->values[column], sample->values[column]);
        samples.row_of[sorted[i].sample] = index;
    }
    for (size_t column = 0; column < profile->column_count; column++)
        round_column(&samples, column);
    return samples;
}

static void put_key_column(const struct tm_page_samples *samples, struct tm_json *table, const char *name,
                           size_t offset)
{
    struct tm_json column = tm_json_array(table, name, TM_JSON_COMPACT);
    TM_EACH_ROW(const struct tm_page_sample, row, &samples->rows)
        tm_json_int(&column, NULL, *(const uint32_t *)((const char *)&row->key + offset));
    tm_json_end(&column);
}

void tm_put_page_samples(const struct tm_page_samples *samples, struct tm_json *profile)
{
    struct tm_json table = tm_json_object(profile, "samples", TM_JSON_COMPACT);
    struct tm_json steps = tm_json_array(&table, "stack", TM_JSON_COMPACT);
    uint32_t previous = 0;
    TM_EACH_ROW(const struct tm_page_sample, row, &samples->rows) {
        tm_json_int(&steps, NULL, row->key.stack - previous);
        previous = row->key.stack;
    }
    tm_json_end(&steps);
    put_key_column(samples, &table, "process", offsetof(struct tm_page_key, process));
    put_key_column(samples, &table, "thread", offsetof(struct tm_page_key, thread));
    put_key_column(samples, &table, "request", offsetof(struct tm_page_key, request));
    if (samples->has_labels)
        put_key_column(samples, &table, "labels", offsetof(struct tm_page_key, labels));

    struct tm_json values = tm_json_array(&table, "values", TM_JSON_COMPACT);
    for (size_t column = 0; column < samples->profile->column_count; column++) {
        struct tm_json numbers = tm_json_array(&values, NULL, TM_JSON_COMPACT);
        TM_EACH_ROW(const struct tm_page_sample, row, &samples->rows)
            tm_json_int(&numbers, NULL, row->values[column]);
        tm_json_end(&numbers);
    }
    tm_json_end(&values);
    tm_json_end(&table);
}
