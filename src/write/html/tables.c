/* tables.c: what the page shows of a trace beside its profiles. */
#include "write/html/data.h"

#include "model/route_totals.h"
#include "write/html/cells.h"

static void put_fact(struct tm_pool *pool, struct tm_json *facts, const char *label, struct tm_value value)
{
    if (value.kind == TM_VALUE_NONE)
        return;
    struct tm_json fact = tm_json_array(facts, NULL, TM_JSON_COMPACT);
    tm_json_string(&fact, NULL, label);
    tm_json_string(&fact, NULL, value.kind == TM_VALUE_TEXT ? value.text : tm_value_text(pool, value));
    tm_json_end(&fact);
}

/* NULL if there are none or several. */
static const struct tm_process *only_process(const struct tm_summary *summary)
{
    const struct tm_process *found = NULL;
    for (size_t i = 1; i < summary->processes.count; i++) {
        if (!tm_process_is_real(summary, &summary->processes.at[i]))
            continue;
        if (found)
            return NULL;
        found = &summary->processes.at[i];
    }
    return found;
}

/* The command line is left out: the page is made to be passed on, and arguments may hold secrets. */
static void put_trace_facts(struct tm_pool *pool, const struct tm_summary *summary, struct tm_json *facts)
{
    const struct tm_process *process = only_process(summary);
    if (process) {
        put_fact(pool, facts, "Process", tm_string(tm_gc_process_title(pool, process)));
        put_fact(pool, facts, "Runtime", tm_string(process->runtime));
        put_fact(pool, facts, "GC mode", tm_string(process->gc_mode));
    }
    put_fact(pool, facts, "Format", tm_string(summary->format));
    put_fact(pool, facts, "System", tm_string(summary->system));
    put_fact(pool, facts, "Started", tm_utc(summary->start_utc));
    if (summary->processors)
        put_fact(pool, facts, "Processors", tm_int(summary->processors));
    if (summary->events)
        put_fact(pool, facts, "Events", tm_int(summary->events));
    if (summary->events_lost)
        put_fact(pool, facts, "Events lost", tm_int(summary->events_lost));
    if (tm_page_has_span(summary)) {
        put_fact(pool, facts, "Duration", tm_ms(summary->to - summary->from));
        put_fact(pool, facts, "Finest step of time", tm_ms((summary->to - summary->from) / TM_MOST_BUCKETS));
    }
}

static void put_facts(struct tm_pool *pool, const struct tm_summary *summary, struct tm_json *page)
{
    struct tm_json facts = tm_json_array(page, "facts", TM_JSON_COMPACT);
    if (summary)
        put_trace_facts(pool, summary, &facts);
    put_fact(pool, &facts, "Written by", tm_string("tracemill " TM_VERSION));
    tm_json_end(&facts);
}

static void put_span(const struct tm_summary *summary, struct tm_json *page)
{
    if (!tm_page_has_span(summary)) {
        tm_json_value(page, "span", tm_string(NULL));
        return;
    }
    struct tm_json span = tm_json_object(page, "span", TM_JSON_COMPACT);
    tm_json_value(&span, "from", tm_instant(summary->from));
    tm_json_value(&span, "to", tm_instant(summary->to));
    tm_json_end(&span);
}

static int64_t id_or_zero(uint32_t id)
{
    return id == UINT32_MAX ? 0 : id;
}

static void put_process(struct tm_json *list, const struct tm_process *process)
{
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_int(&row, "pid", id_or_zero(process->pid));
    tm_json_string(&row, "name", tm_process_name(process));
    tm_json_end(&row);
}

static void put_thread(struct tm_json *list, const struct tm_thread *thread, struct tm_process_id process)
{
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_int(&row, "tid", id_or_zero(thread->tid));
    tm_json_string(&row, "name", tm_thread_name(thread));
    tm_json_int(&row, "process", process.index);
    tm_json_end(&row);
}

/* What the samples can be chosen by. */
static void put_choices(const struct tm_summary *summary, struct tm_json *page)
{
    struct tm_json list = tm_json_array(page, "processes", TM_JSON_COMPACT);
    put_process(&list, &(struct tm_process){0});
    for (size_t i = 1; summary && i < summary->processes.count; i++)
        put_process(&list, &summary->processes.at[i]);
    tm_json_end(&list);

    list = tm_json_array(page, "threads", TM_JSON_COMPACT);
    put_thread(&list, &(struct tm_thread){0}, (struct tm_process_id){0});
    for (size_t i = 1; summary && i < summary->threads.count; i++) {
        const struct tm_thread *thread = &summary->threads.at[i];
        put_thread(&list, thread, tm_summary_process(summary, thread->process)->same_as);
    }
    tm_json_end(&list);

    const struct tm_requests *requests = summary ? summary->requests : NULL;
    list = tm_json_array(page, "requests", TM_JSON_COMPACT);
    tm_json_string(&list, NULL, TM_NO_REQUEST);
    for (size_t i = TM_FIRST_ROUTE; requests && i < requests->routes.count; i++)
        tm_json_string(&list, NULL, requests->routes.at[i].name);
    tm_json_end(&list);
}

void tm_put_page_tables(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page)
{
    const struct tm_overview *overview = output->overview;
    put_facts(pool, output->summary, page);
    put_span(output->summary, page);
    put_choices(output->summary, page);

    tm_put_page_findings(pool, overview, page);
    tm_put_page_collector(pool, overview, page);
}
