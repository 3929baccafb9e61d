/* traces.c: the table of traces. A cell that is sorted as a number has that in `data-value`. */
#include <math.h>

#include "base/escape.h"
#include "fleet/page/markup.h"
#include "fleet/page/sections.h"
#include "fleet/store/shareable.h"
#include "fleet/survey/wording.h"
#include "fleet/trend/report.h"
#include "topics/findings/finder.h"

/* A browser lays out only so many rows at first, which keeps a page of ten thousand quick. index.js has it too. */
enum { FIRST_ROWS = 200 };

static const char *const figure_headings[TM_FIGURES] = {
    [TM_FIGURE_CPU] = "CPU time",          [TM_FIGURE_ALLOCATION] = "Allocated",  [TM_FIGURE_PAUSES] = "GC pauses",
    [TM_FIGURE_CONTENTION] = "Lock waits", [TM_FIGURE_EXCEPTIONS] = "Exceptions",
};

struct columns {
    bool has_figure[TM_FIGURES], has_pauses;
    bool (*stands_out)[TM_FIGURES]; /* by trace */
};

static struct columns columns_of(const struct tm_index_page *page)
{
    const tm_surveyed_traces *traces = &page->survey->traces;
    struct columns columns = {.stands_out = (void *)TM_ARRAY(page->pool, bool, (traces->count + 1) * TM_FIGURES)};
    TM_EACH(const struct tm_surveyed_trace, trace, traces) {
        columns.has_pauses |= trace->entry.pause_p99 != TM_UNKNOWN;
        for (size_t figure = 0; figure < TM_FIGURES; figure++)
            columns.has_figure[figure] |= !isnan(trace->figures[figure].per_second);
    }
    TM_EACH(const struct tm_outlier, outlier, &page->survey->outliers)
        columns.stands_out[outlier->trace - traces->at][outlier->figure] = true;
    return columns;
}

static void put_heading(struct tm_text *out, const char *kind, const char *text)
{
    tm_putf(out, "<th scope=\"col\" class=\"%s\"><button type=\"button\" class=\"link\">", kind);
    tm_put_xml(out, text);
    tm_put(out, "</button></th>");
}

static void put_headings(const struct tm_index_page *page, const struct columns *columns)
{
    struct tm_text *out = page->out;
    tm_put(out, "<thead><tr>");
    put_heading(out, "text", "Trace");
    put_heading(out, "text", "Status");
    TM_EACH(const char *const, key, &page->survey->label_keys)
        put_heading(out, "text", *key);
    put_heading(out, "text", "Process");
    put_heading(out, "text", "Started");
    put_heading(out, "number", "Length");
    for (size_t figure = 0; figure < TM_FIGURES; figure++)
        if (columns->has_figure[figure])
            put_heading(out, "number", figure_headings[figure]);
    if (columns->has_pauses)
        put_heading(out, "number", "Pause p99");
    put_heading(out, "number warnings", "Warnings");
    tm_put(out, "</tr></thead>\n");
}

static void put_text(struct tm_text *out, const char *text)
{
    tm_put_element(out, "td", text ? text : "");
}

static void put_time(struct tm_pool *pool, struct tm_text *out, int64_t nanoseconds)
{
    if (nanoseconds == TM_UNKNOWN)
        put_text(out, NULL);
    else
        tm_putf(out, "<td data-value=\"%lld\">%s</td>", (long long)nanoseconds, tm_time_in_words(pool, nanoseconds));
}

static void put_rate(struct tm_pool *pool, struct tm_text *out, size_t figure, double rate, bool stands_out)
{
    if (isnan(rate))
        put_text(out, NULL);
    else
        tm_putf(out, "<td data-value=\"%.6g\"%s>%s/s</td>", rate, stands_out ? " class=\"alert\"" : "",
                tm_amount_in_words(pool, &tm_peer_figures[figure], rate));
}

static void put_status(struct tm_text *out, const struct tm_entry *entry)
{
    bool is_fault = entry->status == TM_STATUS_FAILED || entry->status == TM_STATUS_PARTIAL || entry->loss;
    tm_put(out, is_fault ? "<td class=\"alert\">" : "<td>");
    if (entry->same_as) {
        tm_put(out, "copy of ");
        tm_put_xml(out, entry->same_as);
    } else {
        tm_put(out, entry->status == TM_STATUS_OK && entry->loss ? "lacks data" : tm_status_names[entry->status]);
    }
    tm_put(out, "</td>");
}

static void put_warnings(struct tm_text *out, tm_strings warnings)
{
    tm_putf(out, "<td data-value=\"%zu\">", warnings.count);
    if (warnings.count) {
        tm_putf(out, "<details name=\"warnings\"><summary>%zu</summary><div class=\"popup\">", warnings.count);
        TM_EACH(const char *const, warning, &warnings)
            tm_put_element(out, "p", *warning);
        tm_put(out, "</div></details>");
    }
    tm_put(out, "</td>");
}

static void put_row(const struct tm_index_page *page, const struct columns *columns, size_t place)
{
    struct tm_pool *pool = tm_pool_child(page->pool);
    struct tm_text *out = page->out;
    const struct tm_surveyed_trace *trace = &page->survey->traces.at[place];
    const struct tm_entry *entry = &trace->entry;
    tm_strings problems = tm_shareable_problems(pool, page->folder, entry);
    tm_put(out, place < FIRST_ROWS ? "<tr><td>" : "<tr class=\"later\"><td>");
    tm_put_link(pool, out, tm_page_of_entry(pool, page->folder, entry), NULL, entry->name);
    if (entry->error)
        tm_put_element(out, "p", problems.at[0]);
    tm_put(out, "</td>");
    put_status(out, entry);
    TM_EACH(const char *const, key, &page->survey->label_keys)
        put_text(out, tm_entry_label(entry, *key));
    put_text(out, entry->process);
    put_text(out, entry->start_utc == TM_UNKNOWN ? NULL : tm_trend_time(pool, entry->start_utc));
    put_time(pool, out, entry->covered);
    for (size_t figure = 0; figure < TM_FIGURES; figure++)
        if (columns->has_figure[figure])
            put_rate(pool, out, figure, trace->figures[figure].per_second, columns->stands_out[place][figure]);
    if (columns->has_pauses)
        put_time(pool, out, entry->pause_p99);
    put_warnings(out, problems);
    tm_put(out, "</tr>\n");
    tm_pool_destroy(pool);
}

void tm_put_trace_table(const struct tm_index_page *page)
{
    struct columns columns = columns_of(page);
    tm_put(page->out, "<section id=\"traces\"><h2>Traces</h2>\n"
                      "<noscript><style>tr.later { display: table-row; }</style></noscript>\n"
                      "<div class=\"controls\"><input id=\"filter\" type=\"search\" aria-label=\"Filter the traces\" "
                      "placeholder=\"Filter by words, or by label as in host=a\" spellcheck=\"false\">"
                      "<span class=\"quiet\">Rates are per second of the whole recording. "
                      "A copy counts in no sum.</span></div>\n<div class=\"table\"><table>");
    put_headings(page, &columns);
    tm_put(page->out, "<tbody>\n");
    for (size_t place = 0; place < page->survey->traces.count; place++)
        put_row(page, &columns, place);
    tm_put(page->out, "</tbody></table></div>\n<p class=\"quiet\"><output id=\"count\"></output> "
                      "<button id=\"more\" type=\"button\" hidden>Show more</button></p></section>\n");
}
