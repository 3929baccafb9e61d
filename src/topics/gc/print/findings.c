#include "topics/gc/print/findings.h"

#include "topics/functions/print/ranking.h"
#include "topics/gc/gc.h"

static void report_cause(struct tm_report *report, const struct tm_gc_cause *cause)
{
    tm_report_fact(report, "count", NULL, tm_int(cause->count));
    tm_report_fact(report, "pause_ms", NULL, tm_ms(cause->pause));
    if (cause->stacks_title) {
        const struct tm_profile *profile = cause->stacks.profile;
        const char *unit = tm_profile_display_unit(profile, tm_profile_text_column(profile));
        tm_report_fact(report, "stack_unit", NULL, tm_string(unit));
    } else {
        tm_report_say(report, "The recording has no stacks for them.");
    }
    tm_report_stacks(report, &cause->stacks, cause->stacks_title);
}

static void report_cpu_share(struct tm_report *report, const struct tm_gc_cpu_share *share)
{
    tm_report_fact(report, "percent", NULL, tm_share(share->percent));
    tm_report_fact(report, "collector_ms", NULL, tm_ms(share->collecting));
    tm_report_fact(report, "cpu_ms", NULL, tm_ms(share->total));
}

static void report_finding(struct tm_report *report, const struct tm_gc_finding *finding)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_process *process = finding->process;
    const char *severity = tm_severity_name(finding->severity);
    const char *where = process ? tm_format(pool, " in %s", tm_gc_process_title(pool, process)) : "";
    bool has_pid = process && process->pid != UINT32_MAX;
    tm_report_section(report, NULL, tm_format(pool, "Finding (%s)%s: %s", severity, where, finding->message));
    tm_report_fact(report, "kind", NULL, tm_string(finding->kind));
    tm_report_fact(report, "severity", NULL, tm_string(severity));
    tm_report_fact(report, "pid", NULL, tm_int(has_pid ? process->pid : TM_UNKNOWN));
    tm_report_fact(report, "message", NULL, tm_string(finding->message));
    tm_report_fact(report, "advice", NULL, tm_string(finding->advice));
    tm_report_say(report, "Next: %s", finding->advice);
    if (finding->cause)
        report_cause(report, finding->cause);
    if (finding->cpu_share)
        report_cpu_share(report, finding->cpu_share);
    tm_report_end(report);
}

void tm_report_gc_findings(struct tm_report *report, const tm_gc_findings *findings)
{
    tm_report_list(report, "findings", NULL);
    TM_EACH(const struct tm_gc_finding, finding, findings)
        report_finding(report, finding);
    if (!findings->count)
        tm_report_say(report, "No findings.");
    tm_report_end(report);
}
