#include "write/firefox/markers.h"

#include "names/frame_category.h"
#include "topics/gc/table.h"
#include "write/firefox/columns.h"

enum { PHASE_INSTANT, PHASE_INTERVAL };
enum { MOST_FIELDS = 7 };

struct field {
    const char *key, *label, *format;
};

struct schema {
    const char *name; /* of the markers, and the `type` of their data */
    const char *label;
    const char *timeline; /* the strip that shows them too, or NULL */
    enum tm_frame_category category;
    struct field fields[MOST_FIELDS]; /* the first holds a marker's subject */
};

static const struct schema schemas[] = {
    [TM_MARKER_COMPILATION] = {.name = "Compilation",
                               .label = "{marker.data.method}",
                               .category = TM_CATEGORY_NATIVE,
                               .fields = {{.key = "method", .label = "Method", .format = "string"}}},
    [TM_MARKER_EXCEPTION] = {.name = "Exception",
                             .label = "{marker.data.exception}",
                             .timeline = "timeline-overview",
                             .category = TM_CATEGORY_OTHER,
                             .fields = {{.key = "exception", .label = "Type", .format = "string"}}},
    [TM_MARKER_LOCK_WAIT] = {.name = "Lock wait",
                             .label = "{marker.name}",
                             .timeline = "timeline-overview",
                             .category = TM_CATEGORY_WAIT},
    [TM_MARKER_REQUEST] = {.name = "Request",
                           .label = "{marker.data.route}",
                           .category = TM_CATEGORY_OWN,
                           .fields = {{.key = "route", .label = "Route", .format = "sanitized-string"}}},
};

static const struct schema collection_schema = {
    .name = "Collection",
    .label = "gen {marker.data.generation}, {marker.data.reason}",
    .timeline = "timeline-memory",
    .category = TM_CATEGORY_GC,
    .fields = {{.key = "generation", .label = "Generation", .format = "integer"},
               {.key = "kind", .label = "Type", .format = "string"},
               {.key = "reason", .label = "Reason", .format = "string"},
               {.key = "pause", .label = "Pause", .format = "duration"},
               {.key = "before", .label = "Heap before", .format = "bytes"},
               {.key = "after", .label = "Heap after", .format = "bytes"},
               {.key = "promoted", .label = "Promoted", .format = "bytes"}},
};

static const struct schema *schema_of(const struct tm_firefox_marker *row)
{
    return row->collection ? &collection_schema : &schemas[row->marker->kind];
}

struct tm_firefox_marker tm_firefox_marker_of(const struct tm_collection *collection)
{
    bool spans_pause = collection->type != TM_GC_BACKGROUND && collection->pause != TM_UNKNOWN;
    int64_t start = spans_pause ? collection->pause_start : collection->start;
    int64_t duration = spans_pause ? collection->pause : collection->duration;
    return (struct tm_firefox_marker){
        .start = start, .end = tm_add(start, TM_MAX(duration, 0)), .collection = collection};
}

static void put_schema(struct tm_json *list, const struct schema *schema)
{
    struct tm_json object = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&object, "name", schema->name);
    tm_json_string(&object, "chartLabel", schema->label);
    tm_json_string(&object, "tableLabel", schema->label);
    struct tm_json display = tm_json_array(&object, "display", TM_JSON_COMPACT);
    tm_json_string(&display, NULL, "marker-chart");
    tm_json_string(&display, NULL, "marker-table");
    if (schema->timeline)
        tm_json_string(&display, NULL, schema->timeline);
    tm_json_end(&display);
    struct tm_json fields = tm_json_array(&object, "fields", TM_JSON_COMPACT);
    for (size_t i = 0; i < MOST_FIELDS && schema->fields[i].key; i++) {
        struct tm_json field = tm_json_object(&fields, NULL, TM_JSON_COMPACT);
        tm_json_string(&field, "key", schema->fields[i].key);
        tm_json_string(&field, "label", schema->fields[i].label);
        tm_json_string(&field, "format", schema->fields[i].format);
        tm_json_end(&field);
    }
    tm_json_end(&fields);
    tm_json_end(&object);
}

void tm_firefox_put_schemas(struct tm_json *meta)
{
    struct tm_json list = tm_json_array(meta, "markerSchema", TM_JSON_COMPACT);
    put_schema(&list, &collection_schema);
    for (size_t i = 0; i < TM_COUNT(schemas); i++)
        put_schema(&list, &schemas[i]);
    tm_json_end(&list);
}

static void put_collection(struct tm_json *data, const struct tm_collection *row)
{
    const struct tm_value values[MOST_FIELDS] = {
        tm_int(row->generation),    tm_gc_type_value(row->type), tm_gc_reason_value(row->reason), tm_ms(row->pause),
        tm_bytes(row->heap_before), tm_bytes(row->heap_after),   tm_bytes(row->promoted),
    };
    for (size_t i = 0; i < MOST_FIELDS; i++)
        if (values[i].kind != TM_VALUE_NONE)
            tm_json_value(data, collection_schema.fields[i].key, values[i]);
}

static void put_data(struct tm_json *column, const struct tm_firefox_marker *row, struct tm_firefox_tables *tables)
{
    const struct schema *schema = schema_of(row);
    struct tm_json data = tm_json_object(column, NULL, TM_JSON_COMPACT);
    tm_json_string(&data, "type", schema->name);
    if (row->collection)
        put_collection(&data, row->collection);
    if (row->marker && row->marker->subject && schema->fields[0].key)
        tm_json_string(&data, schema->fields[0].key, row->marker->subject);
    if (row->marker && row->marker->stack.index) {
        struct tm_json cause = tm_json_object(&data, "cause", TM_JSON_COMPACT);
        tm_json_int(&cause, "stack", tm_firefox_stack(tables, row->marker->stack));
        tm_json_end(&cause);
    }
    tm_json_end(&data);
}

/* An instant gets an `endTime` too, for Perfetto drops all of a thread's markers if one is null. */
void tm_firefox_put_markers(tm_firefox_markers *markers, struct tm_firefox_tables *tables, struct tm_json *thread)
{
    TM_SORT(tables->pool, markers, tm_by_i64, NULL);
    struct tm_json table = tm_json_object(thread, "markers", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&table, "name", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        tm_json_int(&column, NULL, tm_intern_string(&tables->strings, schema_of(row)->name));
    tm_json_end(&column);
    column = tm_json_array(&table, "startTime", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        tm_firefox_put_ms(&column, NULL, row->start);
    tm_json_end(&column);
    column = tm_json_array(&table, "endTime", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        tm_firefox_put_ms(&column, NULL, row->end);
    tm_json_end(&column);
    column = tm_json_array(&table, "phase", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        tm_json_int(&column, NULL, row->end > row->start ? PHASE_INTERVAL : PHASE_INSTANT);
    tm_json_end(&column);
    column = tm_json_array(&table, "category", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        tm_json_int(&column, NULL, schema_of(row)->category);
    tm_json_end(&column);
    column = tm_json_array(&table, "data", TM_JSON_COMPACT);
    TM_EACH(const struct tm_firefox_marker, row, markers)
        put_data(&column, row, tables);
    tm_json_end(&column);
    tm_firefox_end_table(&table, markers->count);
}

struct heap_size {
    int64_t time, bytes;
};

/* A counter holds changes, and the viewer ignores the first. So it starts with none, and then rises from 0. */
void tm_firefox_put_heap(struct tm_pool *pool, const tm_firefox_markers *markers, const char *pid, size_t thread,
                         struct tm_json *counters)
{
    TM_VEC(struct heap_size) sizes = {0};
    TM_EACH(const struct tm_firefox_marker, row, markers) {
        if (row->collection && row->collection->heap_before >= 0)
            TM_PUSH(pool, &sizes, (struct heap_size){.time = row->start, .bytes = row->collection->heap_before});
        if (row->collection && row->collection->heap_after >= 0)
            TM_PUSH(pool, &sizes, (struct heap_size){.time = row->end, .bytes = row->collection->heap_after});
    }
    if (!sizes.count)
        return;
    TM_SORT(pool, &sizes, tm_by_i64, NULL);
    struct tm_json counter = tm_json_object(counters, NULL, TM_JSON_COMPACT);
    tm_json_string(&counter, "name", "Managed heap");
    tm_json_string(&counter, "category", "Memory");
    tm_json_string(&counter, "description", "The size of the managed heap before and after each collection");
    tm_json_string(&counter, "pid", pid);
    tm_json_int(&counter, "mainThreadIndex", (int64_t)thread);
    struct tm_json table = tm_json_object(&counter, "samples", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&table, "time", TM_JSON_COMPACT);
    tm_firefox_put_ms(&column, NULL, sizes.at[0].time);
    TM_EACH(const struct heap_size, size, &sizes)
        tm_firefox_put_ms(&column, NULL, size->time);
    tm_json_end(&column);
    column = tm_json_array(&table, "count", TM_JSON_COMPACT);
    tm_json_int(&column, NULL, 0);
    for (size_t i = 0; i < sizes.count; i++)
        tm_json_int(&column, NULL, sizes.at[i].bytes - (i ? sizes.at[i - 1].bytes : 0));
    tm_json_end(&column);
    tm_firefox_end_table(&table, sizes.count + 1);
    tm_json_end(&counter);
}
