/* query.c: the command to run SQL over the results of a batch. */
#include "fleet/index/query.h"

#include "cli/call.h"
#include "table/rows.h"

struct options {
    struct tm_printing_options printing;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {0},
};

static bool print(struct tm_pool *pool, struct tm_query *query, enum tm_table_format format, struct tm_sink *sink,
                  struct tm_error *error)
{
    const tm_strings *columns = tm_query_columns(query);
    struct tm_rows rows = {.pool = pool, .out = tm_sink_text(sink), .format = format};
    tm_rows_begin(&rows, columns->at, columns->count);
    error->kind = TM_ERROR_NONE;
    for (const struct tm_value *row; (row = tm_query_next(query, error));)
        tm_rows_add(&rows, row);
    if (error->kind)
        return false;
    tm_rows_end(&rows, tm_sink_width(sink));
    return tm_sink_commit(sink, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    const struct options *options = parsed;
    struct tm_sink *sink = tm_call_open_text(call, &options->printing, error);
    struct tm_index *index = sink ? tm_index_open(call->pool, call->operands.at[0], &call->notes, error) : NULL;
    struct tm_query *query = index ? tm_query_open(index, call->operands.at[1], error) : NULL;
    if (query)
        tm_index_warn_of_losses(index, &call->notes);
    return query && print(call->pool, query, tm_printed_format(&options->printing), sink, error);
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
