#include "table/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/json.h"
#include "table/fit.h"
#include "table/grid.h"

/* On a narrower terminal, lines run over. */
enum { NARROWEST_REPORT = 40 };
/* Deeper JSON stays on one line, so that a tree does not grow with the square of its depth. A frame takes two levels.
 */
enum { DEEPEST_INDENTED_JSON = 256 };

struct tm_report {
    struct tm_pool *pool;
    struct tm_text *out;
    bool json;
    size_t width;
    TM_VEC(struct tm_json) levels; /* the top of the document, then what is open in it */
    /* Text waits here until its columns can be aligned: a table, or facts that follow each other. */
    struct tm_grid grid;
    const struct tm_report_column *columns;
    size_t column_count;
    const char *title;
    bool written, wants_gap;
    struct tm_text scratch;
};

struct tm_pool *tm_report_pool(const struct tm_report *report)
{
    return report->pool;
}

bool tm_report_is_json(const struct tm_report *report)
{
    return report->json;
}

size_t tm_report_width(const struct tm_report *report)
{
    return report->width;
}

static void begin_line(struct tm_report *report)
{
    if (report->written && report->wants_gap)
        tm_put_char(report->out, '\n');
    report->written = true;
    report->wants_gap = false;
}

static const char *plain_text(struct tm_report *report, struct tm_value value)
{
    report->scratch.size = 0;
    tm_put_value_plain(&report->scratch, value);
    return tm_copy(report->pool, report->scratch.data, report->scratch.size);
}

static void put_line(struct tm_report *report, const char *plain)
{
    begin_line(report);
    tm_put(report->out, plain);
    tm_put_char(report->out, '\n');
}

static void put_prose(struct tm_report *report, const char *prose)
{
    const char *plain = plain_text(report, tm_string(prose));
    tm_strings lines = tm_fit_prose(report->pool, plain, report->width ? report->width : SIZE_MAX);
    TM_EACH(const char *, line, &lines)
        put_line(report, *line);
}

static void add_cell(struct tm_report *report, struct tm_value value, enum tm_cell_kind kind)
{
    TM_PUSH(report->pool, &report->grid.cells, (struct tm_cell){.text = plain_text(report, value), .kind = kind});
}

static enum tm_cell_kind cell_kind(const struct tm_report_column *column, struct tm_value value)
{
    bool is_figure = value.kind >= TM_VALUE_INT && value.kind <= TM_VALUE_PERCENT;
    if (is_figure)
        return TM_CELL_FIGURE;
    return column->is_prose || value.kind == TM_VALUE_LIST ? TM_CELL_PROSE : TM_CELL_NAME;
}

static void flush_cells(struct tm_report *report)
{
    if (!report->grid.cells.count)
        return;
    begin_line(report);
    tm_put_grid(report->pool, report->out, &report->grid, report->width);
    report->grid.cells.count = 0;
}

static struct tm_json *innermost(struct tm_report *report)
{
    return &report->levels.at[report->levels.count - 1];
}

static void enter(struct tm_report *report, struct tm_json level)
{
    TM_PUSH(report->pool, &report->levels, level);
}

static void put_title(struct tm_report *report, const char *title)
{
    if (!title)
        return;
    flush_cells(report);
    report->wants_gap = true;
    put_prose(report, title);
}

struct tm_report *tm_report_open(struct tm_pool *pool, struct tm_text *out, bool json, size_t width)
{
    struct tm_report *report = TM_NEW(pool, struct tm_report);
    *report = (struct tm_report){.pool = pool, .out = out, .json = json, .scratch.pool = pool};
    if (width && !json)
        report->width = TM_MAX(width, NARROWEST_REPORT);
    enter(report, tm_json_top(out));
    tm_report_section(report, NULL, NULL);
    return report;
}

void tm_report_close(struct tm_report *report)
{
    tm_report_end(report);
    flush_cells(report);
    tm_put(report->out, report->json ? "\n" : "");
}

/* A fact's key may be a name from the trace. */
static void add_json_fact(struct tm_json *json, const char *key, struct tm_value value)
{
    tm_json_key(json, key);
    tm_json_value(json, NULL, value);
}

void tm_report_fact(struct tm_report *report, const char *key, const char *label, struct tm_value value)
{
    if (report->json && key) {
        add_json_fact(innermost(report), key, value);
    } else if (!report->json && label && value.kind != TM_VALUE_NONE) {
        report->grid.column_count = 2;
        add_cell(report, tm_string(label), TM_CELL_NAME);
        add_cell(report, value, TM_CELL_PROSE);
    }
}

void tm_report_say(struct tm_report *report, const char *format, ...)
{
    if (report->json)
        return;
    struct tm_text line = {.pool = report->pool};
    va_list arguments;
    va_start(arguments, format);
    tm_vputf(&line, format, arguments);
    va_end(arguments);
    flush_cells(report);
    put_prose(report, tm_text_string(&line));
}

void tm_report_name(struct tm_report *report, const char *name)
{
    if (report->json)
        return;
    flush_cells(report);
    const char *plain = plain_text(report, tm_string(name));
    put_line(report, report->width ? tm_fit_name(report->pool, plain, report->width) : plain);
}

static enum tm_json_layout next_layout(const struct tm_report *report)
{
    return report->levels.count <= DEEPEST_INDENTED_JSON ? TM_JSON_INDENTED : TM_JSON_SPACED;
}

void tm_report_section(struct tm_report *report, const char *key, const char *title)
{
    if (report->json)
        enter(report, tm_json_object(innermost(report), key, next_layout(report)));
    else
        put_title(report, title);
}

void tm_report_list(struct tm_report *report, const char *key, const char *title)
{
    if (report->json)
        enter(report, tm_json_array(innermost(report), key, next_layout(report)));
    else
        put_title(report, title);
}

void tm_report_table(struct tm_report *report, const char *key, const char *title,
                     const struct tm_report_column *columns, size_t count)
{
    flush_cells(report);
    tm_report_list(report, key, NULL);
    report->columns = columns;
    report->column_count = count;
    report->title = title;
}

static void begin_text_table(struct tm_report *report)
{
    report->wants_gap = true;
    if (report->title)
        put_prose(report, report->title);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].title)
            add_cell(report, tm_string(report->columns[i].title), TM_CELL_NAME);
    report->grid.column_count = report->grid.cells.count;
}

static void add_json_row(struct tm_report *report, const struct tm_value *cells)
{
    struct tm_json row = tm_json_object(innermost(report), NULL, TM_JSON_SPACED);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].key)
            tm_json_value(&row, report->columns[i].key, cells[i]);
    tm_json_end(&row);
}

static void add_text_row(struct tm_report *report, const struct tm_value *cells)
{
    if (!report->grid.cells.count)
        begin_text_table(report);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].title)
            add_cell(report, cells[i], cell_kind(&report->columns[i], cells[i]));
}

void tm_report_row(struct tm_report *report, const struct tm_value *cells)
{
    if (report->json)
        add_json_row(report, cells);
    else
        add_text_row(report, cells);
}

void tm_report_end(struct tm_report *report)
{
    if (report->json) {
        tm_json_end(innermost(report));
        report->levels.count--;
    } else if (report->columns && report->grid.cells.count) {
        flush_cells(report);
        report->wants_gap = true;
    }
    report->columns = NULL;
}
