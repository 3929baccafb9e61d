/* findings.c: the head of the page, which has the summary's findings and the filters that the page was made with. */
#include "write/html/data.h"

/* The command is left out, since it has the trace's path. */
static void put_finding(const struct tm_finding *finding, struct tm_json *list)
{
    const struct tm_finding_place *place = &finding->place;
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&row, "kind", tm_finding_kind_name(finding->kind));
    tm_json_value(&row, "isAlarm", tm_bool(tm_finding_is_alarm(finding->kind)));
    tm_json_string(&row, "message", finding->message);
    tm_json_string(&row, "advice", finding->advice ? finding->advice : "");
    tm_json_string(&row, "profile", place->profile ? place->profile : "");
    tm_json_string(&row, "route", place->route ? place->route : "");
    tm_json_string(&row, "function", place->function ? place->function : "");
    tm_json_value(&row, "from", tm_instant(place->from));
    tm_json_value(&row, "to", tm_instant(place->to));
    tm_json_end(&row);
}

static void put_members(struct tm_text *out, const char *option, unsigned set, const char *(*name_of)(uint32_t))
{
    const char *before = option;
    for (uint32_t number = 0; number < TM_GC_REASONS; number++) {
        if (set >> number & 1 && name_of(number)) {
            tm_putf(out, "%s%s", before, name_of(number));
            before = ",";
        }
    }
}

static const char *generation_name(uint32_t generation)
{
    static const char *const names[] = {"0", "1", "2"};
    return generation < TM_COUNT(names) ? names[generation] : NULL;
}

static void name_gc_filter(struct tm_pool *pool, const struct tm_gc_filter *filter, tm_strings *filters)
{
    struct tm_text options = {.pool = pool};
    put_members(&options, " --generation ", filter->generations, generation_name);
    put_members(&options, " --gc-type ", filter->types, tm_gc_type_name);
    put_members(&options, " --reason ", filter->reasons, tm_gc_reason_name);
    if (filter->min_pause)
        tm_putf(&options, " --min-pause %gms", (double)filter->min_pause / 1e6);
    if (options.size)
        TM_PUSH(pool, filters, tm_format(pool, "only collections that pass%s", tm_text_string(&options)));
}

static void name_each(struct tm_pool *pool, const char *what, const tm_strings *values, tm_strings *filters)
{
    struct tm_text list = {.pool = pool};
    TM_EACH(const char *const, value, values)
        tm_put_item(&list, *value);
    if (values->count)
        TM_PUSH(pool, filters, tm_format(pool, "%s %s", what, tm_text_string(&list)));
}

/* The pattern of --request is left out, since it may hold a path. */
static tm_strings name_filters(struct tm_pool *pool, const struct tm_overview *overview)
{
    const struct tm_read_options *read = overview->read;
    tm_strings filters = {0};
    name_each(pool, "only --process", &read->processes, &filters);
    name_each(pool, "only --thread", &read->threads, &filters);
    if (read->session.request_filters.count)
        TM_PUSH(pool, &filters, "only requests that --request chose");
    if (read->session.from.given || read->session.to.given)
        TM_PUSH(pool, &filters, "only the time that --from or --to chose");
    name_gc_filter(pool, &read->gc_filter, &filters);
    if (overview->options.large)
        TM_PUSH(pool, &filters, "only allocations on the large object heap (--large)");
    if (overview->options.pinned)
        TM_PUSH(pool, &filters, "only allocations on the pinned object heap (--pinned)");
    return filters;
}

void tm_put_page_findings(struct tm_pool *pool, const struct tm_overview *overview, struct tm_json *page)
{
    struct tm_json list = tm_json_array(page, "findings", TM_JSON_COMPACT);
    if (overview)
        TM_EACH(const struct tm_finding, finding, &overview->digest->findings)
            put_finding(finding, &list);
    tm_json_end(&list);

    tm_strings filters = overview ? name_filters(pool, overview) : (tm_strings){0};
    tm_json_value(page, "filters", tm_list(&filters));
}
