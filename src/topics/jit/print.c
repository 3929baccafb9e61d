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

void tm_print_jit(struct tm_report *report, const void *answer)
{
    const struct tm_jit_costs *costs = answer;
    struct tm_jit_sum total = costs->total;
    tm_report_fact(report, "compilations", "Compilations", tm_int(total.count));
    tm_report_fact(report, "untimed", total.timed < total.count ? "Without a time" : NULL,
                   tm_int(total.count - total.timed));
    tm_report_fact(report, "distinct_methods", "Methods", tm_int(costs->distinct_methods));
    tm_report_fact(report, "time_ms", "Time", time_of(&total));
    tm_report_fact(report, "code_bytes", "Code", tm_bytes(total.bytes));
    report_sums(report, "tiers", "tier", &costs->by_tier, total.time, TM_JIT_TIERS, false);
    report_sums(report, "modules", "module", &costs->by_module, total.time, costs->rows, false);
    tm_report_main(report, "methods");
    report_sums(report, "methods", "method", &costs->by_method, total.time, costs->rows, true);
}
