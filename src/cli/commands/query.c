/* query.c: the command to run SQL over the results of a batch. */
#include "fleet/index/query.h"

#include "base/escape.h"
#include "base/json.h"
#include "cli/call.h"
#include "table/grid.h"

struct options {
    struct tm_printing_options printing;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_row_format_table, struct options, printing)},
    {0},
};

/* A real keeps the 15 digits that SQLite itself prints, since the query chooses how to round. */
static void put_number(struct tm_text *out, struct tm_value value)
{
    if (value.kind == TM_VALUE_REAL)
        tm_putf(out, "%.15g", value.real);
    else
        tm_put_value_bare(out, value);
}

static void put_json_row(struct tm_text *out, const tm_strings *columns, const struct tm_value *row)
{
    struct tm_json top = tm_json_top(out);
    struct tm_json object = tm_json_object(&top, NULL, TM_JSON_COMPACT);
    for (size_t i = 0; i < columns->count; i++) {
        tm_json_key(&object, columns->at[i]);
        if (row[i].kind == TM_VALUE_REAL)
            put_number(tm_json_member(&object, NULL), row[i]);
        else
            tm_json_value(&object, NULL, row[i]);
    }
    tm_json_end(&object);
    tm_put_char(out, '\n');
}

static void put_csv_row(struct tm_text *out, const tm_strings *columns, const struct tm_value *row)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (row[i].kind == TM_VALUE_TEXT)
            tm_put_csv(out, row[i].text);
        else
            put_number(out, row[i]);
        tm_put(out, i + 1 < columns->count ? "," : "\r\n");
    }
}

static void add_to_grid(struct tm_grid *grid, struct tm_text *scratch, const struct tm_value *row)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        bool is_number = row[i].kind == TM_VALUE_INT || row[i].kind == TM_VALUE_REAL;
        scratch->size = 0;
        if (is_number)
            put_number(scratch, row[i]);
        else
            tm_put_plain(scratch, row[i].kind == TM_VALUE_TEXT ? row[i].text : "-");
        struct tm_cell cell = {.text = tm_copy_string(scratch->pool, tm_text_string(scratch)),
                               .kind = is_number ? TM_CELL_FIGURE : TM_CELL_NAME};
        TM_PUSH(scratch->pool, &grid->cells, cell);
    }
}

static bool print(struct tm_pool *pool, struct tm_query *query, enum tm_row_format format, struct tm_sink *sink,
                  struct tm_error *error)
{
    const tm_strings *columns = tm_query_columns(query);
    struct tm_text *out = tm_sink_text(sink), scratch = {.pool = pool};
    struct tm_grid grid = {.column_count = columns->count};
    struct tm_value *header = TM_ARRAY(pool, struct tm_value, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        header[i] = tm_string(columns->at[i]);
    error->kind = TM_ERROR_NONE;
    const struct tm_value *row = format == TM_ROWS_JSON ? tm_query_next(query, error) : header;
    for (; row; row = tm_query_next(query, error)) {
        if (format == TM_ROWS_JSON)
            put_json_row(out, columns, row);
        else if (format == TM_ROWS_CSV)
            put_csv_row(out, columns, row);
        else
            add_to_grid(&grid, &scratch, row);
    }
    if (error->kind)
        return false;
    if (grid.cells.count)
        tm_put_grid(pool, out, &grid, tm_sink_width(sink));
    return tm_sink_commit(sink, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    const struct options *options = parsed;
    struct tm_index *index = tm_index_open(call->pool, call->operands.at[0], &call->notes, error);
    struct tm_query *query = index ? tm_query_open(index, call->operands.at[1], error) : NULL;
    if (query)
        tm_index_warn_of_losses(index, &call->notes);
    struct tm_sink *sink = query ? tm_call_open_text(call, &options->printing, error) : NULL;
    return sink && print(call->pool, query, tm_printed_format(&options->printing), sink, error);
}

const struct tm_command tm_query_command = {
    .name = "query",
    .operands = "DIR SQL",
    .summary = "run SQL over the traces, labels, functions and collections of a batch",
    .example = "tracemill query profiles/ 'select name, sum(self) from functions group by 1 order by 2 desc limit 9'",
    .fewest = 2,
    .most = 2,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
