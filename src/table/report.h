/* report.h: a report is built once, from facts, tables and sections, and comes out in any format of format.h.
 * A `key` is for the formats of programs, and a `title` or `label` for those of people; where one is NULL, those
 * formats leave the item out. */
#pragma once

#include "base/value.h"
#include "table/format.h"
#include "table/item.h"

struct tm_report;

struct tm_report_column {
    const char *key, *title;
    bool is_prose; /* where a terminal is too narrow, its text goes on in further lines; other text is shortened */
};

/* Text is made to fit `width` columns, unless that is 0. */
struct tm_report *tm_report_open(struct tm_pool *pool, struct tm_text *out, enum tm_table_format format, size_t width);
void tm_report_close(struct tm_report *report);
struct tm_pool *tm_report_pool(const struct tm_report *report);
enum tm_table_format tm_report_format(const struct tm_report *report);
/* Whether it is for a program: JSON, JSON Lines or CSV. */
bool tm_report_is_data(const struct tm_report *report);
/* The columns that text has to fit, or 0 if there is no limit. */
size_t tm_report_width(const struct tm_report *report);

/* From here on, the tables or lists with this key make up the main table, which is all that JSON Lines and CSV have.
 * NULL names none. A section of a list is a row: JSON Lines has all of it, and CSV its facts, whose values must last
 * until it ends. A report that never calls this has one row, of its own facts. */
void tm_report_main(struct tm_report *report, const char *key);
/* Starts the following rows of the main table with this cell, which tells apart the tables that it is made of. */
void tm_report_context(struct tm_report *report, const char *key, struct tm_value value);

void tm_report_fact(struct tm_report *report, const char *key, const char *label, struct tm_value value);
/* A line of prose, for people only. It is escaped. */
void tm_report_say(struct tm_report *report, const char *format, ...) TM_PRINTF(2);
/* Likewise a line that holds one name, which is shortened to fit. */
void tm_report_name(struct tm_report *report, const char *name);
/* Likewise a list under a heading, unless it is empty. The title is shortened to fit. */
void tm_report_items(struct tm_report *report, const char *title, const struct tm_item *items, size_t count);
/* The lines that a list takes as text, without its heading. */
size_t tm_report_lines_of(const struct tm_report *report, tm_items items);

/* Each of these lasts until tm_report_end. In a list, sections have no key. */
void tm_report_section(struct tm_report *report, const char *key, const char *title);
void tm_report_list(struct tm_report *report, const char *key, const char *title);
/* Ask before the end of a list that may be the main table. If CSV still lacks its header, this is true, and the next
 * section gives its keys and no row. */
bool tm_report_wants_blank_row(struct tm_report *report);
/* A list of objects. As text, one without rows is left out. `columns` must outlast it. */
void tm_report_table(struct tm_report *report, const char *key, const char *title,
                     const struct tm_report_column *columns, size_t count);
void tm_report_row(struct tm_report *report, const struct tm_value *cells);
void tm_report_end(struct tm_report *report);

#define TM_REPORT_TABLE(report, key, title, columns) tm_report_table(report, key, title, columns, TM_COUNT(columns))
#define TM_REPORT_ROW(report, ...) tm_report_row(report, (const struct tm_value[]){__VA_ARGS__})
