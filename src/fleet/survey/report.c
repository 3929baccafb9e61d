#include "fleet/survey/report.h"

#include "fleet/survey/commands.h"
#include "fleet/survey/wording.h"
#include "fleet/trend/report.h"
#include "topics/findings/finder.h"

enum {
    LINES_OF_MESSAGE = 3,
    LINES_OF_FACT = 2,
    MOST_SHOWN = 8, /* of one section */
};

struct section {
    const char *title;
    tm_survey_findings findings;
    const char *if_empty;
    size_t shown;
};

static tm_items describe_folder(struct tm_pool *pool, const struct tm_survey *survey)
{
    tm_items list = {0};
    TM_PUSH(pool, &list, (struct tm_item){.text = tm_word_contents(pool, survey), .most_lines = LINES_OF_FACT});
    const char *lack = tm_word_not_stored(pool, survey), *faults = tm_word_faults(pool, survey);
    if (lack)
        TM_PUSH(pool, &list, (struct tm_item){.text = lack, .most_lines = LINES_OF_FACT});
    if (!faults)
        return list;
    struct tm_text query = tm_folder_command(pool, "query", survey->folder);
    tm_put(&query, " 'SELECT trace, status, error, loss, same_as FROM traces'");
    struct tm_item item = {.text = faults, .command = tm_text_string(&query), .most_lines = LINES_OF_FACT};
    TM_PUSH(pool, &list, item);
    return list;
}

/* Steps that share a command have it once, after the last of them. */
static tm_items items_of(struct tm_pool *pool, const struct section *section)
{
    tm_items list = {0};
    for (size_t i = 0; i < section->shown; i++) {
        const struct tm_survey_finding *finding = &section->findings.at[i];
        bool shares_command = i + 1 < section->shown && strcmp(finding->command, finding[1].command) == 0;
        struct tm_item item = {.text = finding->message,
                               .command = shares_command ? NULL : finding->command,
                               .most_lines = LINES_OF_MESSAGE};
        TM_PUSH(pool, &list, item);
    }
    size_t left = section->findings.count - section->shown;
    if (left)
        TM_PUSH(pool, &list, (struct tm_item){.text = tm_format(pool, "%zu more: -f csv has all.", left)});
    if (!section->findings.count)
        TM_PUSH(pool, &list, (struct tm_item){.text = section->if_empty, .most_lines = LINES_OF_FACT});
    return list;
}

/* The sections take turns at showing one more, for as long as there is room. */
static void share_lines(const struct tm_report *report, struct section *sections, size_t count, size_t room)
{
    for (size_t turn = 0; turn < MOST_SHOWN * count; turn++) {
        struct section *section = &sections[turn % count];
        if (section->shown == section->findings.count)
            continue;
        section->shown++;
        size_t lines = 0;
        for (size_t i = 0; i < count; i++)
            lines += TM_LINES_OF_HEADING + tm_report_lines_of(report, items_of(tm_report_pool(report), &sections[i]));
        if (lines > room)
            section->shown--;
    }
}

static void report_findings(struct tm_report *report, const struct section *sections, size_t count)
{
    static const struct tm_report_column columns[] = {
        {.key = "kind"},    {.key = "alarm"},   {.key = "message"},  {.key = "advice"},
        {.key = "command"}, {.key = "profile"}, {.key = "function"}, {.key = "trace"},
    };
    TM_REPORT_TABLE(report, "findings", NULL, columns);
    for (size_t i = 0; i < count; i++)
        TM_EACH(const struct tm_survey_finding, finding, &sections[i].findings)
            TM_REPORT_ROW(report, tm_string(finding->kind), tm_bool(finding->is_alarm), tm_string(finding->message),
                          tm_string(finding->advice), tm_string(finding->command), tm_string(finding->profile),
                          tm_string(finding->function), tm_string(finding->trace));
    tm_report_end(report);
}

static void report_steps(struct tm_report *report, const tm_survey_steps *steps)
{
    static const struct tm_report_column columns[] = {
        {.key = "profile"},       {.key = "by"},        {.key = "group"},     {.key = "other_groups"},
        {.key = "function"},      {.key = "since_utc"}, {.key = "until_utc"}, {.key = "before_percent"},
        {.key = "after_percent"}, {.key = "command"},   {.key = "kind"},      {.key = "end_utc"},
    };
    TM_REPORT_TABLE(report, "steps", NULL, columns);
    TM_EACH(const struct tm_survey_step, step, steps) {
        const struct tm_trend_change *change = &step->change;
        TM_REPORT_ROW(report, tm_string(step->profile), tm_string(step->label), tm_string(change->group),
                      tm_int((int64_t)step->other_groups), tm_string(change->function), tm_utc(change->since_utc),
                      tm_utc(change->until_utc), tm_share(change->before_percent), tm_share(change->after_percent),
                      tm_string(step->command), tm_string(tm_change_kind(change)), tm_utc(change->end_utc));
    }
    tm_report_end(report);
}

static void report_outliers(struct tm_report *report, const tm_outliers *outliers)
{
    static const struct tm_report_column columns[] = {{.key = "trace"},  {.key = "figure"}, {.key = "value"},
                                                      {.key = "median"}, {.key = "peers"},  {.key = "command"}};
    TM_REPORT_TABLE(report, "outliers", NULL, columns);
    TM_EACH(const struct tm_outlier, outlier, outliers)
        TM_REPORT_ROW(report, tm_string(outlier->trace->entry.name), tm_string(tm_peer_figures[outlier->figure].key),
                      tm_real(outlier->trace->figures[outlier->figure].per_second), tm_real(outlier->median),
                      tm_int((int64_t)outlier->peers), tm_string(outlier->command));
    tm_report_end(report);
}

static void report_trace(struct tm_report *report, const struct tm_surveyed_trace *trace)
{
    const struct tm_entry *entry = &trace->entry;
    tm_report_section(report, NULL, NULL);
    tm_report_fact(report, "trace", NULL, tm_string(entry->name));
    tm_report_fact(report, "status", NULL, tm_string(tm_status_names[entry->status]));
    tm_report_fact(report, "same_as", NULL, tm_string(entry->same_as));
    tm_report_fact(report, "process", NULL, tm_string(entry->process));
    tm_report_fact(report, "start_utc", NULL, tm_utc(entry->start_utc));
    tm_report_fact(report, "covered_ms", NULL, tm_ms(entry->covered));
    for (size_t i = 0; i < TM_FIGURES; i++)
        tm_report_fact(report, tm_peer_figures[i].key, NULL, tm_real(trace->figures[i].per_second));
    tm_report_fact(report, "error", NULL, tm_string(entry->error));
    tm_report_fact(report, "warnings", NULL, tm_list(&entry->warnings));
    tm_report_section(report, "labels", NULL);
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        tm_report_fact(report, label->key, NULL, tm_string(label->value));
    tm_report_end(report);
    tm_report_end(report);
}

static void report_data(struct tm_report *report, const struct tm_survey *survey, const struct section *sections,
                        size_t count)
{
    tm_report_main(report, "findings");
    tm_report_fact(report, "folder", NULL, tm_string(survey->folder));
    tm_report_fact(report, "trace_count", NULL, tm_int((int64_t)survey->counted));
    tm_report_fact(report, "compared", NULL, tm_int((int64_t)survey->compared));
    tm_report_fact(report, "every_ms", NULL, tm_ms(survey->every ? survey->every : TM_UNKNOWN));
    tm_report_fact(report, "not_stored", NULL, tm_list(&survey->not_stored));
    report_findings(report, sections, count);
    report_steps(report, &survey->steps);
    report_outliers(report, &survey->outliers);
    tm_report_list(report, "traces", NULL);
    TM_EACH(const struct tm_surveyed_trace, trace, &survey->traces)
        report_trace(report, trace);
    tm_report_end(report);
}

void tm_report_survey(struct tm_report *report, const struct tm_survey *survey)
{
    struct tm_pool *pool = tm_report_pool(report);
    struct section sections[] = {
        {.title = "Steps and drifts",
         .findings = tm_word_steps(pool, survey),
         .if_empty = tm_word_lack_of_steps(pool, survey)},
        {.title = "Traces that stand out",
         .findings = tm_word_outliers(pool, survey),
         .if_empty = tm_word_lack_of_outliers(pool, survey)},
        {.title = "All traces together",
         .findings = tm_word_sums(pool, survey),
         .if_empty = "The batch stored no profile and no collection."},
    };
    if (tm_report_is_data(report)) {
        report_data(report, survey, sections, TM_COUNT(sections));
        return;
    }
    tm_items facts = describe_folder(pool, survey);
    tm_report_items(report, survey->folder, facts.at, facts.count);
    share_lines(report, sections, TM_COUNT(sections), TM_SUMMARY_LINES - 1 - tm_report_lines_of(report, facts));
    for (size_t i = 0; i < TM_COUNT(sections); i++) {
        tm_items list = items_of(pool, &sections[i]);
        tm_report_items(report, sections[i].title, list.at, list.count);
    }
}
