#include "table/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "table/data.h"
#include "table/fit.h"
#include "table/markdown.h"

/* On a narrower terminal, lines run over. */
enum { NARROWEST_REPORT = 40 };

#define HEADING "### "

struct tm_report {
    struct tm_pool *pool;
    struct tm_text *out;
    enum tm_table_format format;
    struct tm_data *data; /* NULL in the formats for people, which the rest is for */
    size_t width;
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

enum tm_table_format tm_report_format(const struct tm_report *report)
{
    return report->format;
}

bool tm_report_is_data(const struct tm_report *report)
{
    return report->data;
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

static void put_list_item(struct tm_report *report, const char *plain)
{
    begin_line(report);
    tm_put_markdown_line(report->out, "- ", plain);
}

/* `mark` is what Markdown starts it with. */
static void put_prose(struct tm_report *report, const char *mark, const char *prose)
{
    const char *plain = plain_text(report, tm_string(prose));
    if (report->format == TM_TABLE_MARKDOWN) {
        report->wants_gap = true;
        begin_line(report);
        tm_put_markdown_line(report->out, mark, plain);
        report->wants_gap = true;
        return;
    }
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
    if (tm_value_is_figure(value))
        return TM_CELL_FIGURE;
    return column->is_prose || value.kind == TM_VALUE_LIST ? TM_CELL_PROSE : TM_CELL_NAME;
}

static void flush_cells(struct tm_report *report)
{
    if (!report->grid.cells.count)
        return;
    begin_line(report);
    if (report->format == TM_TABLE_MARKDOWN)
        tm_put_markdown_grid(report->out, &report->grid, true);
    else
        tm_put_grid(report->pool, report->out, &report->grid, report->width);
    report->grid.cells.count = 0;
}

static void put_title(struct tm_report *report, const char *title)
{
    if (!title)
        return;
    flush_cells(report);
    report->wants_gap = true;
    put_prose(report, HEADING, title);
}

struct tm_report *tm_report_open(struct tm_pool *pool, struct tm_text *out, enum tm_table_format format, size_t width)
{
    struct tm_report *report = TM_NEW(pool, struct tm_report);
    *report = (struct tm_report){.pool = pool, .out = out, .format = format, .scratch.pool = pool};
    if (width && format == TM_TABLE_TEXT)
        report->width = TM_MAX(width, NARROWEST_REPORT);
    if (tm_table_formats[format].is_data)
        report->data = tm_data_open(pool, out, format);
    return report;
}

void tm_report_close(struct tm_report *report)
{
    if (report->data)
        tm_data_close(report->data);
    flush_cells(report);
}

void tm_report_main(struct tm_report *report, const char *key)
{
    if (report->data)
        tm_data_main(report->data, key);
}

void tm_report_context(struct tm_report *report, const char *key, struct tm_value value)
{
    if (report->data)
        tm_data_context(report->data, key, value);
}

void tm_report_fact(struct tm_report *report, const char *key, const char *label, struct tm_value value)
{
    if (report->data && key)
        tm_data_fact(report->data, key, value);
    if (report->data || !label || value.kind == TM_VALUE_NONE)
        return;
    if (report->format == TM_TABLE_MARKDOWN) {
        const char *name = plain_text(report, tm_string(label));
        put_list_item(report, tm_format(report->pool, "%s: %s", name, plain_text(report, value)));
    } else {
        report->grid.column_count = 2;
        add_cell(report, tm_string(label), TM_CELL_NAME);
        add_cell(report, value, TM_CELL_PROSE);
    }
}

void tm_report_say(struct tm_report *report, const char *format, ...)
{
    if (report->data)
        return;
    struct tm_text line = {.pool = report->pool};
    va_list arguments;
    va_start(arguments, format);
    tm_vputf(&line, format, arguments);
    va_end(arguments);
    flush_cells(report);
    put_prose(report, "", tm_text_string(&line));
}

void tm_report_name(struct tm_report *report, const char *name)
{
    if (report->data)
        return;
    flush_cells(report);
    const char *plain = plain_text(report, tm_string(name));
    if (report->format == TM_TABLE_MARKDOWN)
        put_list_item(report, plain);
    else
        put_line(report, report->width ? tm_fit_name(report->pool, plain, report->width) : plain);
}

static size_t width_of_items(const struct tm_report *report)
{
    enum { WIDEST = 120 }; /* wider prose is hard to read, and a ticket would break it again */
    return report->width ? TM_MIN(report->width, WIDEST) : WIDEST;
}

static void put_item(struct tm_report *report, const struct tm_item *item)
{
    flush_cells(report);
    if (report->format == TM_TABLE_MARKDOWN) {
        begin_line(report);
        tm_put_markdown_item(report->pool, report->out, item);
        return;
    }
    tm_strings lines = tm_item_lines(report->pool, item, width_of_items(report));
    TM_EACH(const char *, line, &lines)
        put_line(report, *line);
}

void tm_report_items(struct tm_report *report, const char *title, const struct tm_item *items, size_t count)
{
    if (report->data || !count)
        return;
    const char *plain = tm_value_text(report->pool, tm_string(title));
    tm_report_section(report, NULL, tm_fit_name(report->pool, plain, width_of_items(report)));
    for (size_t i = 0; i < count; i++)
        put_item(report, &items[i]);
    tm_report_end(report);
}

size_t tm_report_lines_of(const struct tm_report *report, tm_items items)
{
    size_t count = 0;
    TM_EACH(const struct tm_item, item, &items)
        count += tm_item_lines(report->pool, item, width_of_items(report)).count;
    return count;
}

void tm_report_section(struct tm_report *report, const char *key, const char *title)
{
    if (report->data)
        tm_data_section(report->data, key);
    else
        put_title(report, title);
}

void tm_report_list(struct tm_report *report, const char *key, const char *title)
{
    if (report->data)
        tm_data_list(report->data, key, NULL, 0);
    else
        put_title(report, title);
}

bool tm_report_wants_blank_row(struct tm_report *report)
{
    return report->data && tm_data_wants_blank_row(report->data);
}

void tm_report_table(struct tm_report *report, const char *key, const char *title,
                     const struct tm_report_column *columns, size_t count)
{
    flush_cells(report);
    if (report->data)
        tm_data_list(report->data, key, columns, count);
    report->columns = columns;
    report->column_count = count;
    report->title = title;
}

static void begin_text_table(struct tm_report *report)
{
    report->wants_gap = true;
    if (report->title)
        put_prose(report, HEADING, report->title);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].title)
            add_cell(report, tm_string(report->columns[i].title), TM_CELL_NAME);
    report->grid.column_count = report->grid.cells.count;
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
    if (report->data)
        tm_data_row(report->data, report->columns, report->column_count, cells);
    else
        add_text_row(report, cells);
}

void tm_report_end(struct tm_report *report)
{
    if (report->data) {
        tm_data_end(report->data);
    } else if (report->columns && report->grid.cells.count) {
        flush_cells(report);
        report->wants_gap = true;
    }
    report->columns = NULL;
}
