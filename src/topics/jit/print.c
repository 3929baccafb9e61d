/* print.c: the report of the `jit` command. */
#include "base/number.h"
#include "topics/jit/jit.h"

static struct tm_value time_of(const struct tm_jit_sum *sum)
{
    return tm_ms(sum->timed ? sum->time : TM_UNKNOWN);
}

static struct tm_value tiers_of(struct tm_pool *pool, const struct tm_jit_sum *sum)
{
    tm_strings *names = TM_NEW(pool, tm_strings);
    for (size_t tier = 0; tier < TM_JIT_TIERS; tier++)
        if (sum->tiers >> tier & 1)
            TM_PUSH(pool, names, tm_jit_tier_names[tier]);
    return tm_list(names);
}

static void report_sums(struct tm_report *report, const char *key, const char *what, const struct tm_table *sums,
                        int64_t total, size_t rows, bool with_tiers)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_report_column columns[] = {
        {.key = "time_ms", .title = "time"},
        {.key = "percent", .title = "share"},
        {.key = "compilations", .title = "compiled"},
        {.key = "code_bytes", .title = "code"},
        {.key = with_tiers ? "tiers" : NULL, .title = with_tiers ? "tiers" : NULL},
        {.key = what, .title = what},
    };
    TM_REPORT_TABLE(report, key, tm_format(pool, "By %s", what), columns);
    for (uint32_t i = 0; i < sums->count && i < rows; i++) {
        const struct tm_jit_sum *sum = tm_table_row(sums, i);
        TM_REPORT_ROW(report, time_of(sum), sum->timed ? tm_share(tm_percent(sum->time, total)) : tm_string(NULL),
                      tm_int(sum->count), tm_bytes(sum->bytes), tiers_of(pool, sum), tm_string(sum->name));
    }
    tm_report_end(report);
}

/* How a table of shares is named. `count` is NULL where the parts are only samples. */
struct share_names {
    const char *key, *title, *what, *count;
    bool has_callers;
};

static void report_shares(struct tm_report *report, struct share_names names, const struct tm_shares *shares,
                          size_t rows)
{
    if (!shares->rows.count && !tm_report_is_data(report))
        return;
    const struct tm_report_column columns[] = {
        {.key = "time_ms", .title = "time"},
        {.key = names.count, .title = names.count},
        {.key = names.what, .title = names.what},
        {.key = names.has_callers ? "caller" : NULL, .title = names.has_callers ? "needed by" : NULL},
    };
    TM_REPORT_TABLE(report, names.key, names.title, columns);
    for (uint32_t i = 0; i < shares->rows.count && i < rows; i++) {
        const struct tm_time_share *share = tm_table_row(&shares->rows, i);
        TM_REPORT_ROW(report, tm_ms(share->time), tm_int(share->count), tm_string(share->name),
                      tm_string(share->caller));
    }
    tm_report_end(report);
}

static void report_start_up(struct tm_report *report, const struct tm_jit_costs *costs)
{
    enum { MOST_ROWS_OF_TEXT = 10 };
    const struct tm_start_up *start = costs->start_up;
    size_t rows = tm_report_is_data(report) ? costs->rows : TM_MIN(costs->rows, MOST_ROWS_OF_TEXT);
    tm_report_section(report, "start_up", "Start-up");
    tm_report_fact(report, "pid", "Process", tm_int(tm_summary_process(costs->summary, start->process)->pid));
    tm_report_fact(report, "duration_ms", "Duration", tm_ms(start->to - start->from));
    tm_report_fact(report, "preparing_ms", "Compiling or loading", tm_ms(start->preparing));
    tm_report_fact(report, "compilations", "Compilations", tm_int(start->methods));
    tm_report_fact(report, "compiling_ms", "Compiling", tm_ms(start->compiling));
    tm_report_fact(report, "loads", "Assembly loads", tm_int(start->assemblies.count));
    tm_report_fact(report, "loading_ms", "Loading",
                   tm_ms(start->assemblies.count ? start->assemblies.time : TM_UNKNOWN));
    tm_report_fact(report, "constructors_ms", "In static constructors",
                   tm_ms(start->profile ? start->constructors.time : TM_UNKNOWN));
    tm_report_fact(report, "constructors_profile", "By the samples of", tm_string(start->profile));
    report_shares(
        report,
        (struct share_names){
            .key = "constructors", .title = "Slowest static constructors", .what = "constructor", .has_callers = true},
        &start->constructors, rows);
    report_shares(report,
                  (struct share_names){.key = "assemblies",
                                       .title = "Slowest assembly loads",
                                       .what = "assembly",
                                       .count = "loads",
                                       .has_callers = true},
                  &start->assemblies, rows);
    tm_report_end(report);
}

void tm_print_jit(struct tm_report *report, const void *answer)
{
    const struct tm_jit_costs *costs = answer;
    struct tm_jit_sum total = costs->total;
    tm_report_fact(report, "compilations", "Compilations", tm_int(total.count));
    tm_report_fact(report, "untimed", total.timed < total.count ? "Without a time" : NULL,
                   tm_int(total.count - total.timed));
    tm_report_fact(report, "distinct_methods", "Methods", tm_int(costs->distinct_methods));
    tm_report_fact(report, "time_ms", "Time", time_of(&total));
    tm_report_fact(report, "awaited_ms", "Before a first call", time_of(&costs->awaited));
    tm_report_fact(report, "generated", costs->generated.count ? "Generated methods" : NULL,
                   tm_int(costs->generated.count));
    tm_report_fact(report, "generated_ms", costs->generated.count ? "Their time" : NULL, time_of(&costs->generated));
    tm_report_fact(report, "code_bytes", "Code", tm_bytes(total.bytes));
    report_sums(report, "tiers", "tier", &costs->by_tier, total.time, TM_JIT_TIERS, false);
    report_sums(report, "modules", "module", &costs->by_module, total.time, costs->rows, false);
    report_shares(
        report,
        (struct share_names){
            .key = "callers", .title = "By the own method that needed them", .what = "caller", .count = "compilations"},
        &costs->callers, costs->rows);
    tm_report_main(report, "methods");
    report_sums(report, "methods", "method", &costs->by_method, total.time, costs->rows, true);
    if (costs->start_up)
        report_start_up(report, costs);
}
