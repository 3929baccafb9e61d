/* gc.h: reports on garbage collections: statistics, rows, findings and a plot. */
#pragma once

#include "model/gc_table.h"
#include "report/view.h"

/* What findings are drawn from. A profile may have no samples. */
struct tm_gc_evidence {
    const struct tm_profile *cpu; /* with its timeline */
    const struct tm_profile *induced, *large_triggers, *large_allocations;
    /* The commands that would record what the trace lacks; NULL for what it has. */
    const char *record_collections, *record_allocations, *record_cpu;
};

/* The processes that have rows, in the order of their first. */
tm_ids tm_gc_processes(struct tm_pool *pool, const struct tm_summary *summary, const tm_collections *rows);
tm_collections tm_gc_rows_of(struct tm_pool *pool, const tm_collections *rows, uint32_t process);
/* "name (pid)". */
const char *tm_gc_process_title(struct tm_pool *pool, const struct tm_process *process);
/* The largest size before or after a collection, or TM_UNKNOWN. */
int64_t tm_gc_peak_heap(const tm_collections *rows);

/* `chosen` is what the filters left of `all`. The allocation rate and the findings are of `all`. */
void tm_report_gc(struct tm_report *report, const struct tm_summary *summary, const tm_collections *all,
                  const tm_collections *chosen, const struct tm_gc_evidence *evidence);
void tm_report_gc_list(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows);
/* Those in progress at `time`; failing that, the one before and the one after. */
void tm_report_gc_at(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows,
                     int64_t time);
void tm_report_gc_findings(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows,
                           const struct tm_gc_evidence *evidence);
/* An SVG document with two charts for each process. */
void tm_plot_gc(struct tm_pool *pool, struct tm_text *out, const struct tm_summary *summary,
                const tm_collections *rows);
