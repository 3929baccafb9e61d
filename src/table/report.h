/* report.h: a report is built once, from facts, tables and sections, and comes out as aligned text or as JSON.
 * A `key` is for JSON and a `title` or `label` for text; where one is NULL, that form leaves the item out. */
#pragma once

#include "base/value.h"

struct tm_report;

struct tm_report_column {
    const char *key, *title;
    bool is_prose; /* where a terminal is too narrow, its text goes on in further lines; other text is shortened */
};

/* Text is made to fit `width` columns, unless that is 0. */
struct tm_report *tm_report_open(struct tm_pool *pool, struct tm_text *out, bool json, size_t width);
void tm_report_close(struct tm_report *report);
struct tm_pool *tm_report_pool(const struct tm_report *report);
bool tm_report_is_json(const struct tm_report *report);
/* The columns that text has to fit, or 0 if there is no limit. */
size_t tm_report_width(const struct tm_report *report);

void tm_report_fact(struct tm_report *report, const char *key, const char *label, struct tm_value value);
/* A line of prose, in text only. It is escaped. */
void tm_report_say(struct tm_report *report, const char *format, ...) TM_PRINTF(2);
/* Likewise a line that holds one name, which is shortened to fit. */
void tm_report_name(struct tm_report *report, const char *name);

/* Each of these lasts until tm_report_end. In a list, sections have no key. */
void tm_report_section(struct tm_report *report, const char *key, const char *title);
void tm_report_list(struct tm_report *report, const char *key, const char *title);
/* A list of objects. As text, one without rows is left out. `columns` must outlast it. */
void tm_report_table(struct tm_report *report, const char *key, const char *title,
                     const struct tm_report_column *columns, size_t count);
void tm_report_row(struct tm_report *report, const struct tm_value *cells);
void tm_report_end(struct tm_report *report);

#define TM_REPORT_TABLE(report, key, title, columns) tm_report_table(report, key, title, columns, TM_COUNT(columns))
#define TM_REPORT_ROW(report, ...) tm_report_row(report, (const struct tm_value[]){__VA_ARGS__})
