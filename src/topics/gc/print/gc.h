/* gc.h: reports on garbage collections: statistics, rows, findings and a plot. */
#pragma once

#include "table/report.h"
#include "topics/gc/findings.h"

/* `chosen` is what the filters left of `all`. The allocation rate and the findings are of `all`. */
void tm_report_gc(struct tm_report *report, const struct tm_summary *summary, const tm_collections *all,
                  const tm_collections *chosen, const struct tm_gc_evidence *evidence);
void tm_report_gc_list(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows);
/* Those in progress at `time`; failing that, the one before and the one after. */
void tm_report_gc_at(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows,
                     int64_t time);
/* An SVG document with two charts for each process. */
void tm_plot_gc(struct tm_pool *pool, struct tm_text *out, const struct tm_summary *summary,
                const tm_collections *rows);
