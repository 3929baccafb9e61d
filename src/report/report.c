#include "report/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"

struct cell {
    const char *text;
    bool right;
};

struct level {
    char close;
    bool filled;
};

struct tm_report {
    struct tm_pool *pool;
    struct tm_text *out;
    bool json;
    TM_VEC(struct level) levels;
    /* Text waits here until its columns can be aligned: a table, or facts that follow each other. */
    TM_VEC(struct cell) cells;
    size_t width;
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

static void begin_line(struct tm_report *report)
{
    if (report->written && report->wants_gap)
        tm_put_char(report->out, '\n');
    report->written = true;
    report->wants_gap = false;
}

static void put_line(struct tm_report *report, const char *line)
{
    begin_line(report);
    tm_put_plain(report->out, line);
    tm_put_char(report->out, '\n');
}

static void add_cell(struct tm_report *report, struct tm_value value)
{
    report->scratch.size = 0;
    tm_put_value_plain(&report->scratch, value);
    bool number = value.kind >= TM_VALUE_INT && value.kind <= TM_VALUE_PERCENT;
    TM_PUSH(
        report->pool, &report->cells,
        (struct cell){tm_copy(report->pool, report->scratch.data, report->scratch.size), number && report->columns});
}

/* A longer cell sticks out, so that one long name does not push every row off the screen. */
enum { WIDEST_COLUMN = 64 };

static void flush_cells(struct tm_report *report)
{
    if (!report->cells.count)
        return;
    size_t width = report->width, *widths = TM_ARRAY(report->pool, size_t, width);
    bool *right = TM_ARRAY(report->pool, bool, width);
    for (size_t i = 0; i < report->cells.count; i++) {
        size_t size = tm_display_width(report->cells.at[i].text);
        widths[i % width] = TM_MAX(widths[i % width], TM_MIN(size, WIDEST_COLUMN));
        right[i % width] |= report->cells.at[i].right;
    }
    begin_line(report);
    for (size_t i = 0; i < report->cells.count; i++) {
        size_t column = i % width, size = tm_display_width(report->cells.at[i].text);
        size_t padding = widths[column] - TM_MIN(size, widths[column]);
        tm_put_spaces(report->out, right[column] ? padding : 0);
        tm_put(report->out, report->cells.at[i].text);
        if (column + 1 == width)
            tm_put_char(report->out, '\n');
        else
            tm_put_spaces(report->out, 2 + (right[column] ? 0 : padding));
    }
    report->cells.count = 0;
}

static void begin_member(struct tm_report *report, const char *key)
{
    struct level *level = &report->levels.at[report->levels.count - 1];
    tm_put(report->out, level->filled ? ",\n" : "\n");
    level->filled = true;
    tm_put_spaces(report->out, 2 * report->levels.count);
    if (key) {
        tm_put_json(report->out, key);
        tm_put(report->out, ": ");
    }
}

static void begin_level(struct tm_report *report, const char *key, const char *title, const char *brackets)
{
    if (report->json) {
        if (report->levels.count)
            begin_member(report, key);
        tm_put_char(report->out, brackets[0]);
        TM_PUSH(report->pool, &report->levels, (struct level){brackets[1], false});
    } else if (title) {
        flush_cells(report);
        report->wants_gap = true;
        put_line(report, title);
    }
}

struct tm_report *tm_report_open(struct tm_pool *pool, struct tm_text *out, bool json)
{
    struct tm_report *report = TM_NEW(pool, struct tm_report);
    *report = (struct tm_report){.pool = pool, .out = out, .json = json, .scratch.pool = pool};
    begin_level(report, NULL, NULL, "{}");
    return report;
}

void tm_report_close(struct tm_report *report)
{
    tm_report_end(report);
    flush_cells(report);
    tm_put(report->out, report->json ? "\n" : "");
}

void tm_report_fact(struct tm_report *report, const char *key, const char *label, struct tm_value value)
{
    if (report->json && key) {
        begin_member(report, key);
        tm_put_value_json(report->out, value);
    } else if (!report->json && label && value.kind != TM_VALUE_NONE) {
        report->width = 2;
        add_cell(report, tm_string(label));
        add_cell(report, value);
    }
}

void tm_report_say(struct tm_report *report, const char *format, ...)
{
    if (report->json)
        return;
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    flush_cells(report);
    put_line(report, line);
}

void tm_report_section(struct tm_report *report, const char *key, const char *title)
{
    begin_level(report, key, title, "{}");
}

void tm_report_list(struct tm_report *report, const char *key, const char *title)
{
    begin_level(report, key, title, "[]");
}

void tm_report_table(struct tm_report *report, const char *key, const char *title,
                     const struct tm_report_column *columns, size_t count)
{
    flush_cells(report);
    begin_level(report, key, NULL, "[]");
    report->columns = columns;
    report->column_count = count;
    report->title = title;
}

static void begin_text_table(struct tm_report *report)
{
    report->wants_gap = true;
    if (report->title)
        put_line(report, report->title);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].title)
            add_cell(report, tm_string(report->columns[i].title));
    report->width = report->cells.count;
}

void tm_report_row(struct tm_report *report, const struct tm_value *cells)
{
    if (report->json)
        begin_member(report, NULL);
    else if (!report->cells.count)
        begin_text_table(report);
    const char *separator = "{";
    for (size_t i = 0; i < report->column_count; i++) {
        if (report->json && report->columns[i].key) {
            tm_putf(report->out, "%s\"%s\": ", separator, report->columns[i].key);
            tm_put_value_json(report->out, cells[i]);
            separator = ", ";
        } else if (!report->json && report->columns[i].title) {
            add_cell(report, cells[i]);
        }
    }
    tm_put(report->out, report->json ? "}" : "");
}

void tm_report_end(struct tm_report *report)
{
    if (report->json) {
        struct level level = report->levels.at[--report->levels.count];
        if (level.filled) {
            tm_put_char(report->out, '\n');
            tm_put_spaces(report->out, 2 * report->levels.count);
        }
        tm_put_char(report->out, level.close);
    } else if (report->columns && report->cells.count) {
        flush_cells(report);
        report->wants_gap = true;
    }
    report->columns = NULL;
}
