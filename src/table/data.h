/* data.h: a report as programs read it: all of it as JSON, or its main table as JSON Lines or CSV. Only report.c uses
 * this, and report.h says what each step means. */
#pragma once

#include "table/report.h"

struct tm_data;

struct tm_data *tm_data_open(struct tm_pool *pool, struct tm_text *out, enum tm_table_format format);
void tm_data_close(struct tm_data *data);
void tm_data_main(struct tm_data *data, const char *key);
void tm_data_context(struct tm_data *data, const char *key, struct tm_value value);
void tm_data_fact(struct tm_data *data, const char *key, struct tm_value value);
void tm_data_section(struct tm_data *data, const char *key);
/* A list of sections has no columns. */
void tm_data_list(struct tm_data *data, const char *key, const struct tm_report_column *columns, size_t count);
bool tm_data_wants_blank_row(struct tm_data *data);
void tm_data_row(struct tm_data *data, const struct tm_report_column *columns, size_t count,
                 const struct tm_value *cells);
void tm_data_end(struct tm_data *data);
