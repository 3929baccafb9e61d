#include "topics/summary/summary.h"

enum {
    LINES_OF_MESSAGE = 4,  /* only a name or a statement of absurd length needs more */
    LONGEST_COMMAND = 110, /* of another recorder, with its list of providers */
};

static struct tm_value if_any(struct tm_value value)
{
    return value.number ? value : tm_int(TM_UNKNOWN);
}

static void print_findings_as_data(struct tm_report *report, const tm_findings *findings)
{
    static const struct tm_report_column columns[] = {
        {.key = "kind"},    {.key = "alarm"},    {.key = "message"}, {.key = "advice"},
        {.key = "command"}, {.key = "time_ms"},  {.key = "bytes"},   {.key = "profile"},
        {.key = "route"},   {.key = "function"}, {.key = "from_ms"}, {.key = "to_ms"},
    };
    TM_REPORT_TABLE(report, "findings", NULL, columns);
    TM_EACH(const struct tm_finding, finding, findings) {
        const struct tm_finding_place *place = &finding->place;
        TM_REPORT_ROW(report, tm_string(tm_finding_kind_name(finding->kind)),
                      tm_bool(tm_finding_is_alarm(finding->kind)), tm_string(finding->message),
                      tm_string(finding->advice), tm_string(finding->command), if_any(tm_ms(finding->time)),
                      if_any(tm_bytes(finding->bytes)), tm_string(place->profile), tm_string(place->route),
                      tm_string(place->function), tm_instant(place->to ? place->from : TM_UNKNOWN),
                      if_any(tm_instant(place->to)));
    }
    tm_report_end(report);
}

/* From the last item up: first its advice goes, then its command and all but one line. */
static void shorten(const struct tm_report *report, tm_items *list, size_t most_lines)
{
    for (size_t i = list->count; i > 1 && tm_report_lines_of(report, *list) > most_lines; i--)
        list->at[i - 1].more = NULL;
    for (size_t i = list->count; i > 0 && tm_report_lines_of(report, *list) > most_lines; i--)
        list->at[i - 1] = (struct tm_item){.number = (unsigned)i, .text = list->at[i - 1].text, .most_lines = 1};
}

/* Text takes at most `most_lines`, or a line for each finding and its headings. */
static void print_findings(struct tm_report *report, const tm_findings *findings, size_t most_lines)
{
    struct tm_pool *pool = tm_report_pool(report);
    tm_items list = {0};
    size_t alarms = 0;
    TM_EACH(const struct tm_finding, finding, findings) {
        alarms += tm_finding_is_alarm(finding->kind);
        TM_PUSH(pool, &list,
                (struct tm_item){
                    .number = (unsigned)list.count + 1,
                    .text = tm_format(pool, "%s: %s", tm_finding_kind_name(finding->kind), finding->message),
                    .more = finding->advice,
                    .command = finding->command,
                    .most_lines = LINES_OF_MESSAGE,
                });
    }
    size_t others = list.count - alarms;
    size_t headings = alarms && others ? 2 * TM_LINES_OF_HEADING : TM_LINES_OF_HEADING;
    if (tm_report_format(report) == TM_TABLE_TEXT)
        shorten(report, &list, most_lines - TM_MIN(headings, most_lines));
    tm_report_items(report, "Alarms", list.at, alarms);
    tm_report_items(report, alarms ? "Also worth knowing" : "No alarm, but worth knowing", list.at + alarms, others);
}

static const char *counted(struct tm_pool *pool, int64_t count, const char *noun)
{
    return tm_format(pool, "%lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}

static const char *describe_processes(struct tm_pool *pool, const struct tm_digest *digest)
{
    const struct tm_process *process = digest->process;
    struct tm_text text = {.pool = pool};
    if (digest->processes > 1)
        tm_putf(&text, "%zu processes, among them ", digest->processes);
    tm_putf(&text, "%s (%u)", tm_process_name(process), process->pid);
    if (process->runtime)
        tm_putf(&text, " on %s", process->runtime);
    if (process->gc_mode)
        tm_putf(&text, " with %s GC", process->gc_mode);
    return tm_text_string(&text);
}

static const char *describe_source(struct tm_pool *pool, const struct tm_digest *digest)
{
    const struct tm_summary *summary = digest->summary;
    struct tm_text text = {.pool = pool};
    if (!summary)
        tm_put_item(&text, "a stored profile");
    if (digest->is_filtered)
        tm_put_item(&text, "the chosen part");
    if (digest->duration != TM_UNKNOWN)
        tm_put_item(&text, tm_value_text(pool, tm_ms(digest->duration)));
    if (digest->process)
        tm_put_item(&text, describe_processes(pool, digest));
    if (summary && summary->processors)
        tm_put_item(&text, counted(pool, summary->processors, "processor"));
    if (summary && summary->start_utc != TM_UNKNOWN) {
        int to_the_second = (int)strlen("2000-01-01T00:00:00");
        tm_put_item(&text,
                    tm_format(pool, "from %.*sZ", to_the_second, tm_value_text(pool, tm_utc(summary->start_utc))));
    }
    if (summary && !summary->events)
        tm_put_item(&text, summary->snapshots.count ? "a heap snapshot" : "no events");
    return tm_text_string(&text);
}

static const char *describe_contents(struct tm_pool *pool, const struct tm_digest *digest)
{
    struct tm_text text = {.pool = pool};
    if (digest->requests)
        tm_put_item(&text, counted(pool, digest->requests, "request"));
    if (digest->collections)
        tm_put_item(&text, counted(pool, (int64_t)digest->collections, "collection"));
    if (digest->profiles.count) {
        tm_put_item(&text, digest->profiles.count == 1 ? "the profile " : "the profiles ");
        tm_put(&text, tm_value_text(pool, tm_list(&digest->profiles)));
    }
    if (!text.size)
        tm_put(&text, digest->summary ? "no profile, collection or request" : "stacks with a number each");
    return tm_format(pool, "Contents: %s", tm_text_string(&text));
}

static tm_items describe_recording(struct tm_pool *pool, const struct tm_digest *digest)
{
    tm_items list = {0};
    const char *source = describe_source(pool, digest);
    TM_PUSH(pool, &list, (struct tm_item){.text = tm_format(pool, "Recorded: %s", source), .most_lines = 2});
    TM_PUSH(pool, &list, (struct tm_item){.text = describe_contents(pool, digest), .most_lines = 2});
    if (digest->loss)
        TM_PUSH(pool, &list, (struct tm_item){.text = tm_format(pool, "Not whole: %s", digest->loss), .most_lines = 2});
    return list;
}

static tm_items describe_blind_spots(struct tm_pool *pool, const tm_blind_spots *spots)
{
    tm_items list = {0};
    TM_EACH(const struct tm_blind_spot, spot, spots) {
        struct tm_item item = {.text = tm_format(pool, "%s:", spot->subject), .is_inline = true, .most_lines = 2};
        if (strlen(spot->command) <= LONGEST_COMMAND)
            item.command = spot->command;
        else
            item.text = tm_format(pool, "%s (--json has the long command that records it)", spot->subject);
        TM_PUSH(pool, &list, item);
    }
    return list;
}

static void print_lack_of_findings(struct tm_report *report, const struct tm_heaviest *heaviest)
{
    struct tm_item item = {.text = "Nothing in what it has stands out."};
    if (heaviest->name) {
        item.text = tm_format(tm_report_pool(report), "The largest part of %s, %.0f%%, is in %s.", heaviest->profile,
                              heaviest->percent, heaviest->name);
        item.command = heaviest->command;
        item.most_lines = LINES_OF_MESSAGE;
    }
    tm_report_items(report, "No alarm", &item, 1);
}

static void print_for_people(struct tm_report *report, const struct tm_digest *digest)
{
    struct tm_pool *pool = tm_report_pool(report);
    tm_items recording = describe_recording(pool, digest);
    tm_items spots = describe_blind_spots(pool, &digest->blind_spots);
    size_t taken = 1 + tm_report_lines_of(report, recording) + TM_LINES_OF_HEADING + tm_report_lines_of(report, spots);
    const char *title = strcmp(digest->title, "-") ? digest->title : "standard input";
    tm_report_items(report, title, recording.at, recording.count);
    if (digest->findings.count)
        print_findings(report, &digest->findings, TM_SUMMARY_LINES - TM_MIN(taken, TM_SUMMARY_LINES));
    else
        print_lack_of_findings(report, &digest->heaviest);
    tm_report_items(report, "This recording cannot tell", spots.at, spots.count);
}

static void print_as_data(struct tm_report *report, const struct tm_digest *digest)
{
    static const struct tm_report_column columns[] = {{.key = "subject"}, {.key = "command"}};
    const struct tm_summary *summary = digest->summary;
    const struct tm_process *process = digest->process;
    tm_report_main(report, "findings");
    tm_report_fact(report, "trace", NULL, tm_string(digest->title));
    tm_report_fact(report, "format", NULL, tm_string(summary ? summary->format : NULL));
    tm_report_fact(report, "start_utc", NULL, tm_utc(summary ? summary->start_utc : TM_UNKNOWN));
    tm_report_fact(report, "duration_ms", NULL, tm_ms(digest->duration));
    tm_report_fact(report, "process_count", NULL, tm_int((int64_t)digest->processes));
    tm_report_fact(report, "process", NULL, tm_string(process ? process->name : NULL));
    tm_report_fact(report, "pid", NULL, tm_int(process ? process->pid : TM_UNKNOWN));
    tm_report_fact(report, "runtime_version", NULL, tm_string(process ? process->runtime : NULL));
    tm_report_fact(report, "profiles", NULL, tm_list(&digest->profiles));
    tm_report_fact(report, "collections", NULL, tm_int((int64_t)digest->collections));
    tm_report_fact(report, "requests", NULL, tm_int(digest->requests));
    print_findings_as_data(report, &digest->findings);
    if (digest->heaviest.name) {
        tm_report_section(report, "heaviest", NULL);
        tm_report_fact(report, "profile", NULL, tm_string(digest->heaviest.profile));
        tm_report_fact(report, "name", NULL, tm_string(digest->heaviest.name));
        tm_report_fact(report, "percent", NULL, tm_share(digest->heaviest.percent));
        tm_report_end(report);
    }
    TM_REPORT_TABLE(report, "cannot_tell", NULL, columns);
    TM_EACH(const struct tm_blind_spot, spot, &digest->blind_spots)
        TM_REPORT_ROW(report, tm_string(spot->subject), tm_string(spot->command));
    tm_report_end(report);
}

void tm_print_summary(struct tm_report *report, const void *answer)
{
    if (tm_report_is_data(report))
        print_as_data(report, answer);
    else
        print_for_people(report, answer);
}
