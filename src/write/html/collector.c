/* collector.c: the answer of the topic `gc`, as the page has it. */
#include "write/html/data.h"

#include "topics/gc/table.h"

static void put_word(struct tm_pool *pool, struct tm_json *row, const char *key, struct tm_value word)
{
    tm_json_string(row, key, word.kind == TM_VALUE_TEXT ? word.text : tm_value_text(pool, word));
}

static void put_pause(struct tm_json *list, struct tm_gc_pause pause)
{
    if (!pause.length)
        return;
    struct tm_json pair = tm_json_array(list, NULL, TM_JSON_COMPACT);
    tm_json_value(&pair, NULL, tm_instant(pause.start));
    tm_json_value(&pair, NULL, tm_instant(tm_add(pause.start, pause.length)));
    tm_json_end(&pair);
}

static void put_collection(struct tm_pool *pool, const struct tm_summary *summary,
                           const struct tm_collection *collection, struct tm_json *list)
{
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_int(&row, "process", tm_summary_process(summary, collection->process)->same_as.index);
    tm_json_int(&row, "number", collection->number);
    tm_json_value(&row, "start", tm_instant(collection->start));
    tm_json_value(&row, "pause", tm_ms(collection->pause));
    tm_json_value(&row, "generation", tm_int(collection->generation));
    put_word(pool, &row, "type", tm_gc_type_value(collection->type));
    put_word(pool, &row, "reason", tm_gc_reason_value(collection->reason));
    tm_json_value(&row, "heapBefore", tm_bytes(collection->heap_before));
    tm_json_value(&row, "heapAfter", tm_bytes(collection->heap_after));
    struct tm_gc_pauses pauses = tm_gc_pauses_within(collection, 0, INT64_MAX);
    struct tm_json stops = tm_json_array(&row, "stops", TM_JSON_COMPACT);
    put_pause(&stops, pauses.first);
    put_pause(&stops, pauses.later);
    tm_json_end(&stops);
    tm_json_end(&row);
}

static void put_finding(struct tm_pool *pool, const struct tm_gc_finding *finding, struct tm_json *list)
{
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&row, "severity", tm_severity_name(finding->severity));
    tm_json_string(&row, "process", finding->process ? tm_gc_process_title(pool, finding->process) : "");
    tm_json_string(&row, "message", finding->message);
    tm_json_string(&row, "advice", finding->advice ? finding->advice : "");
    tm_json_end(&row);
}

void tm_put_page_collector(struct tm_pool *pool, const struct tm_overview *overview, struct tm_json *page)
{
    const struct tm_gc_answer *answer = overview ? overview->gc : NULL;
    struct tm_json list = tm_json_array(page, "collections", TM_JSON_COMPACT);
    if (answer)
        TM_EACH(const struct tm_collection, collection, answer->chosen)
            put_collection(pool, answer->summary, collection, &list);
    tm_json_end(&list);

    list = tm_json_array(page, "gcFindings", TM_JSON_COMPACT);
    if (answer)
        TM_EACH(const struct tm_gc_finding, finding, &answer->findings)
            put_finding(pool, finding, &list);
    tm_json_end(&list);
}
