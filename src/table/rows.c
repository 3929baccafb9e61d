#include "table/rows.h"

#include "base/escape.h"
#include "table/markdown.h"

static void add_to_grid(struct tm_rows *rows, struct tm_value value)
{
    rows->scratch.size = 0;
    tm_put_value_plain(&rows->scratch, value);
    struct tm_cell cell = {.text = tm_copy_string(rows->cell_pool, tm_text_string(&rows->scratch)),
                           .kind = tm_value_is_figure(value) ? TM_CELL_FIGURE : TM_CELL_NAME};
    TM_PUSH(rows->pool, &rows->grid.cells, cell);
}

static void flush_markdown(struct tm_rows *rows, bool is_header)
{
    if (rows->format != TM_TABLE_MARKDOWN)
        return;
    tm_put_markdown_grid(rows->out, &rows->grid, is_header);
    tm_pool_destroy(rows->cell_pool);
    rows->cell_pool = tm_pool_child(rows->pool);
    rows->grid.cells.count = 0;
}

static void add_json_key(struct tm_rows *rows, const char *name)
{
    rows->scratch.size = 0;
    tm_put_json(&rows->scratch, name);
    TM_PUSH(rows->pool, &rows->json_keys, tm_copy(rows->pool, rows->scratch.data + 1, rows->scratch.size - 2));
}

void tm_rows_begin(struct tm_rows *rows, const char *const *names, size_t count)
{
    rows->column_count = rows->grid.column_count = count;
    rows->scratch.pool = rows->pool;
    rows->cell_pool = tm_pool_child(rows->pool);
    if (rows->format == TM_TABLE_CSV) {
        tm_put_csv_header(rows->out, names, count);
    } else if (tm_table_formats[rows->format].is_data) {
        for (size_t i = 0; i < count; i++)
            add_json_key(rows, names[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            add_to_grid(rows, tm_string(names[i]));
        flush_markdown(rows, true);
    }
}

static struct tm_value joined(struct tm_text *scratch, const tm_strings *list)
{
    scratch->size = 0;
    for (size_t i = 0; i < list->count; i++) {
        tm_put(scratch, i ? ";" : "");
        tm_put_folded(scratch, list->at[i]);
    }
    return tm_string(tm_text_string(scratch));
}

static void put_csv(struct tm_rows *rows, const struct tm_value *cells)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        bool is_list = cells[i].kind == TM_VALUE_LIST;
        tm_put_value_csv(rows->out, is_list ? joined(&rows->scratch, cells[i].list) : cells[i]);
        tm_put(rows->out, i + 1 < rows->column_count ? "," : "\r\n");
    }
}

static void put_json(struct tm_rows *rows, const struct tm_value *cells)
{
    struct tm_json top = tm_json_top(rows->out);
    struct tm_json row = tm_json_object(&top, NULL, rows->is_spaced ? TM_JSON_SPACED : TM_JSON_COMPACT);
    for (size_t i = 0; i < rows->column_count; i++)
        tm_json_value(&row, rows->json_keys.at[i], cells[i]);
    tm_json_end(&row);
    tm_put_char(rows->out, '\n');
}

void tm_rows_add(struct tm_rows *rows, const struct tm_value *cells)
{
    if (rows->format == TM_TABLE_CSV) {
        put_csv(rows, cells);
    } else if (tm_table_formats[rows->format].is_data) {
        put_json(rows, cells);
    } else {
        for (size_t i = 0; i < rows->column_count; i++)
            add_to_grid(rows, cells[i]);
        flush_markdown(rows, false);
    }
}

void tm_rows_end(struct tm_rows *rows, size_t width)
{
    if (rows->grid.cells.count)
        tm_put_grid(rows->pool, rows->out, &rows->grid, width);
}
