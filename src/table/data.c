#include "table/data.h"

#include "table/rows.h"

/* Deeper JSON stays on one line, so that a tree does not grow with the square of its depth. A frame takes two levels.
 */
enum { DEEPEST_INDENTED_JSON = 256 };

/* What an open section or list is to the main table. In JSON, nothing is anything to it. */
enum role {
    OTHER,
    WHOLE,      /* the report itself, whose facts are the one row if it names no main table */
    MAIN_TABLE, /* its rows, or sections, are printed */
    ROW,        /* a section of the main table */
    ROW_PART,   /* a section of a row, whose facts are further columns of CSV */
};

struct level {
    struct tm_json json;
    enum role role;
};

struct record {
    tm_strings keys;
    TM_VEC(struct tm_value) values;
};

struct tm_data {
    struct tm_pool *pool;
    struct tm_text *out;
    enum tm_table_format format;
    TM_VEC(struct level) levels;
    struct tm_text unprinted; /* JSON that the format leaves out */
    const char *main;
    bool names_main;
    bool has_blank_row; /* the next row only gives the header */
    struct record whole, context, row, header;
    struct tm_rows rows;
};

static void add(struct tm_pool *pool, struct record *record, const char *key, struct tm_value value)
{
    TM_PUSH(pool, &record->keys, key);
    TM_PUSH(pool, &record->values, value);
}

static struct tm_value kept(struct tm_pool *pool, struct tm_value value)
{
    return value.kind == TM_VALUE_TEXT ? tm_string(tm_copy_string(pool, value.text)) : value;
}

/* NULL if the record lacks it. `likely` is the place to try first. */
static struct tm_value *find(const struct record *record, const char *key, size_t likely)
{
    for (size_t i = 0; i < record->keys.count; i++) {
        size_t place = (likely + i) % record->keys.count;
        if (strcmp(record->keys.at[place], key) == 0)
            return &record->values.at[place];
    }
    return NULL;
}

static struct level *innermost(struct tm_data *data)
{
    data->unprinted.size = 0;
    return &data->levels.at[data->levels.count - 1];
}

static enum tm_json_layout next_layout(const struct tm_data *data)
{
    bool is_indented = data->format == TM_TABLE_JSON && data->levels.count < DEEPEST_INDENTED_JSON;
    return is_indented ? TM_JSON_INDENTED : TM_JSON_SPACED;
}

/* The first row gives the table its columns. */
static void print_header(struct tm_data *data, const struct record *row)
{
    if (data->header.keys.count)
        return;
    TM_EACH(const char *, key, &row->keys)
        add(data->pool, &data->header, tm_copy_string(data->pool, *key), tm_string(NULL));
    tm_rows_begin(&data->rows, row->keys.at, row->keys.count);
}

static void print_row(struct tm_data *data, const struct record *row)
{
    print_header(data, row);
    if (data->has_blank_row) {
        data->has_blank_row = false;
        return;
    }
    for (size_t i = 0; i < data->header.keys.count; i++) {
        const struct tm_value *value = find(row, data->header.keys.at[i], i);
        data->header.values.at[i] = value ? *value : tm_string(NULL);
    }
    tm_rows_add(&data->rows, data->header.values.at);
}

struct tm_data *tm_data_open(struct tm_pool *pool, struct tm_text *out, enum tm_table_format format)
{
    struct tm_data *data = TM_NEW(pool, struct tm_data);
    *data = (struct tm_data){.pool = pool,
                             .out = out,
                             .format = format,
                             .unprinted.pool = pool,
                             .rows = {.pool = pool, .out = out, .format = format, .is_spaced = true}};
    struct tm_json top = tm_json_top(format == TM_TABLE_JSON ? out : &data->unprinted);
    struct level whole = {.json = tm_json_object(&top, NULL, next_layout(data)), .role = WHOLE};
    TM_PUSH(pool, &data->levels, whole);
    return data;
}

void tm_data_close(struct tm_data *data)
{
    tm_data_end(data);
    if (data->format == TM_TABLE_JSON)
        tm_put_char(data->out, '\n');
    else if (!data->names_main)
        print_row(data, &data->whole);
}

void tm_data_main(struct tm_data *data, const char *key)
{
    data->main = data->format == TM_TABLE_JSON ? NULL : key;
    data->names_main = true;
}

void tm_data_context(struct tm_data *data, const char *key, struct tm_value value)
{
    struct tm_value *earlier = find(&data->context, key, 0);
    if (earlier)
        *earlier = kept(data->pool, value);
    else
        add(data->pool, &data->context, key, kept(data->pool, value));
}

/* A fact's key may be a name from the trace. */
void tm_data_fact(struct tm_data *data, const char *key, struct tm_value value)
{
    struct level *level = innermost(data);
    tm_json_key(&level->json, key);
    tm_json_value(&level->json, NULL, value);
    if (level->role == WHOLE)
        add(data->pool, &data->whole, key, kept(data->pool, value));
    else if (level->role == ROW || level->role == ROW_PART)
        add(data->pool, &data->row, key, value);
}

static void begin_row(struct tm_data *data)
{
    struct tm_json top = tm_json_top(data->format == TM_TABLE_JSONL ? data->out : &data->unprinted);
    struct level row = {.json = tm_json_object(&top, NULL, TM_JSON_SPACED), .role = ROW};
    TM_PUSH(data->pool, &data->levels, row);
    data->row.keys.count = data->row.values.count = 0;
    for (size_t i = 0; i < data->context.keys.count; i++)
        tm_data_fact(data, data->context.keys.at[i], data->context.values.at[i]);
}

static void begin_object(struct tm_data *data, const char *key, enum tm_json_layout layout)
{
    struct level *parent = innermost(data);
    if (parent->role == MAIN_TABLE) {
        begin_row(data);
        return;
    }
    bool is_in_row = parent->role == ROW || parent->role == ROW_PART;
    struct level level = {.json = tm_json_object(&parent->json, key, layout), .role = is_in_row ? ROW_PART : OTHER};
    TM_PUSH(data->pool, &data->levels, level);
}

void tm_data_section(struct tm_data *data, const char *key)
{
    begin_object(data, key, next_layout(data));
}

/* So a table without rows has a header too. */
static void print_columns(struct tm_data *data, const struct tm_report_column *columns, size_t count)
{
    struct record row = {0};
    TM_EACH(const char *, key, &data->context.keys)
        TM_PUSH(data->pool, &row.keys, *key);
    for (size_t i = 0; i < count; i++)
        if (columns[i].key)
            TM_PUSH(data->pool, &row.keys, columns[i].key);
    if (row.keys.count > data->context.keys.count)
        print_header(data, &row);
}

void tm_data_list(struct tm_data *data, const char *key, const struct tm_report_column *columns, size_t count)
{
    bool is_main = key && data->main && strcmp(key, data->main) == 0;
    struct level level = {.json = tm_json_array(&innermost(data)->json, key, next_layout(data)),
                          .role = is_main ? MAIN_TABLE : OTHER};
    TM_PUSH(data->pool, &data->levels, level);
    if (is_main)
        print_columns(data, columns, count);
}

bool tm_data_wants_blank_row(struct tm_data *data)
{
    data->has_blank_row =
        data->format == TM_TABLE_CSV && innermost(data)->role == MAIN_TABLE && !data->header.keys.count;
    return data->has_blank_row;
}

void tm_data_row(struct tm_data *data, const struct tm_report_column *columns, size_t count,
                 const struct tm_value *cells)
{
    begin_object(data, NULL, TM_JSON_SPACED);
    for (size_t i = 0; i < count; i++)
        if (columns[i].key)
            tm_data_fact(data, columns[i].key, cells[i]);
    tm_data_end(data);
}

void tm_data_end(struct tm_data *data)
{
    struct level *level = innermost(data);
    tm_json_end(&level->json);
    if (level->role == ROW && data->format == TM_TABLE_CSV)
        print_row(data, &data->row);
    else if (level->role == ROW)
        tm_put_char(data->out, '\n');
    data->levels.count--;
}
