#include "normalize/session/routes.h"

#include <fnmatch.h>

#include "names/route_name.h"
#include "names/span_name.h"

#define NO_ENDPOINT "[no endpoint]"

/* More different words in one place are values. A service has more names of its own at its top than further down. */
enum { MOST_SIBLINGS = 16, MOST_SIBLINGS_AT_TOP = 64 };

/* More display names for one operation hold values. A hub or a queue may well have dozens. */
enum { MOST_DISPLAY_NAMES = 200 };

/* It has no padding. */
struct route_key {
    struct tm_process_id process;
    uint32_t operation, value; /* in the table's interners, or 0 */
    uint8_t source, doubt;
    uint16_t is_chosen; /* otherwise --request has to match its last name */
};

struct tm_route_table tm_route_table_make(struct tm_pool *pool, struct tm_requests *requests,
                                          const struct tm_session_options *options)
{
    return (struct tm_route_table){.pool = pool,
                                   .requests = requests,
                                   .filters = options->request_filters,
                                   .keeps_paths = options->keeps_paths,
                                   .keys = tm_interner_make(pool),
                                   .paths = tm_interner_make(pool),
                                   .field = options->route_field,
                                   .values = tm_interner_make(pool),
                                   .operations = tm_interner_make(pool),
                                   .steps = tm_interner_make(pool),
                                   .unmasked_steps = tm_interner_make(pool),
                                   .name.pool = pool,
                                   .key.pool = pool};
}

static bool matches(const char *filter, const char *name)
{
    return strcmp(filter, name) == 0 || fnmatch(filter, name, FNM_CASEFOLD) == 0;
}

bool tm_route_table_chooses(const struct tm_route_table *table, const char *name)
{
    const char *rest = name + strcspn(name, " /");
    rest += *rest == ' ' || (*rest == '/' && rest > name);
    TM_EACH(const char *const, filter, &table->filters)
        if (matches(*filter, name) || matches(*filter, rest))
            return true;
    return !table->filters.count;
}

static bool may_choose_last_names(const struct tm_route_table *table)
{
    TM_EACH(const char *const, filter, &table->filters)
        if (strchr(*filter, '{') || strcasestr(*filter, "endpoint"))
            return true;
    return false;
}

static void set_key(struct tm_route_table *table, struct route_key key, const char *name)
{
    table->key.size = 0;
    tm_put_bytes(&table->key, &key, sizeof key);
    tm_put(&table->key, name);
}

/* It holds until `table->name` is used again. */
static const char *safe_operation(struct tm_route_table *table, const char *operation)
{
    table->name.size = 0;
    tm_put_span_route(&table->name, operation, table->keeps_paths);
    return tm_text_string(&table->name);
}

/* 0 if it is new and there are `most` already. */
static uint32_t intern_up_to(struct tm_interner *interner, const char *text, size_t most)
{
    if (interner->keys.count <= most)
        return tm_intern_string(interner, text);
    uint32_t id = tm_interner_find(interner, text, strlen(text));
    return id == TM_ABSENT ? 0 : id;
}

/* A program has few names of operations, unless it puts ids in them. */
enum { MOST_UNMASKED_STEPS = 256 };

void tm_route_table_note_step(struct tm_route_table *table, const char *operation)
{
    size_t known = table->unmasked_steps.keys.count;
    uint32_t id = intern_up_to(&table->unmasked_steps, operation, MOST_UNMASKED_STEPS);
    if (!id || id >= known)
        intern_up_to(&table->steps, safe_operation(table, operation), TM_MOST_ROUTES);
}

/* It holds until `table->name` is used again. */
static const char *with_value(struct tm_route_table *table, const char *name, const char *value)
{
    if (!value)
        return name;
    table->name.size = 0;
    tm_putf(&table->name, "%s %s=%s", name, table->field, value);
    return tm_text_string(&table->name);
}

/* It holds until `table->name` is used again. */
static const char *safe_value(struct tm_route_table *table, const char *value)
{
    if (table->keeps_paths)
        return value;
    table->name.size = 0;
    tm_put_route_value(&table->name, value);
    return tm_text_string(&table->name);
}

static uint32_t number_value(struct tm_route_table *table, const char *value)
{
    uint32_t id = intern_up_to(&table->values, value, TM_MOST_FIELD_VALUES);
    table->other_values += !id;
    return id ? id : tm_intern_string(&table->values, TM_OTHER_VALUES);
}

static bool chooses_request(struct tm_route_table *table, const struct tm_route_request *request)
{
    return tm_route_table_chooses(table, request->name) || tm_route_table_chooses(table, request->label) ||
           tm_route_table_chooses(table, with_value(table, request->name, request->value)) ||
           (request->operation && tm_route_table_chooses(table, request->operation));
}

struct tm_route_id tm_route_table_find(struct tm_route_table *table, const struct tm_route_request *request)
{
    TM_COVER(table->pool, &table->logs_routing, request->process.index);
    table->logs_routing.at[request->process.index] |= request->has_endpoint;
    bool is_from_path = request->source == TM_ROUTE_FROM_PATH || request->source == TM_ROUTE_FROM_UNROUTED;
    bool may_be_renamed = request->source != TM_ROUTE_FROM_NAME && !table->keeps_paths;
    if (may_be_renamed && is_from_path && table->paths.keys.count <= TM_MOST_ROUTES)
        tm_intern_string(&table->paths, request->name);
    struct route_key key = {
        .process = request->process,
        .source = may_be_renamed ? (uint8_t)request->source : TM_ROUTE_FROM_NAME,
        .doubt = table->filters.count ? TM_DOUBT_NONE : (uint8_t)request->doubt,
        .is_chosen = chooses_request(table, request),
    };
    if (!key.is_chosen && !(may_be_renamed && may_choose_last_names(table)))
        return (struct tm_route_id){TM_ROUTE_LEFT_OUT};
    if (request->operation)
        key.operation = intern_up_to(&table->operations, safe_operation(table, request->operation), TM_MOST_ROUTES);
    if (request->value)
        key.value = number_value(table, *request->value ? safe_value(table, request->value) : "\"\"");

    size_t *used = is_from_path ? &table->path_routes : &table->named_routes;
    set_key(table, key, request->name);
    if (*used >= TM_MOST_ROUTES && tm_interner_find(&table->keys, table->key.data, table->key.size) == TM_ABSENT) {
        table->overflowed++;
        key = (struct route_key){.process = key.process, .is_chosen = key.is_chosen};
        set_key(table, key, TM_OTHER_ROUTES);
    }
    uint32_t id = tm_intern(&table->keys, table->key.data, table->key.size);
    struct tm_route_id route = {TM_FIRST_ROUTE + id - 1};
    if (route.index == table->requests->routes.count) {
        ++*used;
        TM_PUSH(table->pool, &table->requests->routes,
                (struct tm_route){.name = tm_interned(&table->keys, id) + sizeof key, .process = key.process});
    }
    return route;
}

/* A name on its way to its last form, one segment at a time. */
struct renaming {
    struct tm_text name; /* so far */
    size_t method_size;  /* siblings count together, whatever their methods */
    const char *rest;    /* from the next slash on */
    uint32_t parent;
};

static size_t most_siblings(const char *parent)
{
    parent += tm_starts_with(parent, "/api") ? strlen("/api") : 0;
    return !*parent || fnmatch("/v[0-9]", parent, 0) == 0 ? MOST_SIBLINGS_AT_TOP : MOST_SIBLINGS;
}

/* False if no name had a segment left. */
static bool rename_next_segments(struct tm_pool *pool, struct renaming *all, size_t count)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_interner parents = tm_interner_make(scratch), children = tm_interner_make(scratch);
    size_t *siblings = TM_ARRAY(scratch, size_t, count + 1);
    bool has_more = false;
    for (struct renaming *one = all; one < all + count; one++) {
        if (!*one->rest)
            continue;
        has_more = true;
        one->parent = tm_intern_string(&parents, tm_text_string(&one->name) + one->method_size);
        size_t known = children.keys.count;
        int size = 1 + (int)strcspn(one->rest + 1, "/");
        tm_intern_string(&children, tm_format(scratch, "%u%.*s", one->parent, size, one->rest));
        siblings[one->parent] += children.keys.count > known;
    }
    for (struct renaming *one = all; one < all + count; one++) {
        if (!*one->rest)
            continue;
        size_t size = 1 + strcspn(one->rest + 1, "/");
        if (size > 1 && siblings[one->parent] > most_siblings(tm_text_string(&one->name) + one->method_size))
            tm_put(&one->name, "/" TM_ID_SEGMENT);
        else
            tm_put_bytes(&one->name, one->rest, size);
        one->rest += size;
    }
    tm_pool_destroy(scratch);
    return has_more;
}

/* The last forms of `paths`, by their ids. */
static struct renaming *rename_paths(struct tm_route_table *table)
{
    size_t count = table->paths.keys.count;
    struct renaming *all = TM_ARRAY(table->pool, struct renaming, count);
    for (uint32_t id = 0; id < count; id++) {
        const char *name = id ? tm_interned(&table->paths, id) : "";
        size_t method_size = strcspn(name, "/");
        all[id] = (struct renaming){.name.pool = table->pool, .method_size = method_size, .rest = name + method_size};
        tm_put_bytes(&all[id].name, name, method_size);
    }
    while (rename_next_segments(table->pool, all, count))
        continue;
    return all;
}

static struct route_key key_of(const struct tm_route_table *table, struct tm_route_id route)
{
    struct route_key key;
    memcpy(&key, tm_interned(&table->keys, route.index - TM_FIRST_ROUTE + 1), sizeof key);
    return key;
}

/* What only the whole table shows. */
struct survey {
    struct renaming *paths;
    size_t *display_names; /* by operation */
    bool has_more_than_calls;
};

static struct survey survey_routes(struct tm_route_table *table)
{
    struct survey survey = {.paths = rename_paths(table),
                            .display_names = TM_ARRAY(table->pool, size_t, table->operations.keys.count + 1)};
    struct tm_interner seen = tm_interner_make(table->pool);
    for (struct tm_route_id id = {TM_FIRST_ROUTE}; id.index < table->requests->routes.count; id.index++) {
        struct route_key key = key_of(table, id);
        survey.has_more_than_calls |= key.doubt != TM_DOUBT_CALL;
        set_key(table, (struct route_key){.operation = key.operation}, tm_requests_route(table->requests, id)->name);
        size_t known = seen.keys.count;
        tm_intern(&seen, table->key.data, table->key.size);
        survey.display_names[key.operation] += seen.keys.count > known;
    }
    return survey;
}

static const char *last_name(struct tm_route_table *table, const struct survey *survey, struct route_key key,
                             const char *name)
{
    if (key.source == TM_ROUTE_FROM_SPAN && key.operation && survey->display_names[key.operation] > MOST_DISPLAY_NAMES)
        return tm_format(table->pool, "%s " TM_ID_SEGMENT, tm_interned(&table->operations, key.operation));
    if (key.source == TM_ROUTE_FROM_NAME || key.source == TM_ROUTE_FROM_SPAN)
        return name;
    if (key.source == TM_ROUTE_FROM_UNROUTED && table->logs_routing.at[key.process.index])
        return tm_format(table->pool, "%.*s " NO_ENDPOINT, (int)strcspn(name, " "), name);
    uint32_t id = tm_interner_find(&table->paths, name, strlen(name));
    return id == TM_ABSENT ? TM_OTHER_ROUTES : tm_text_string(&survey->paths[id].name);
}

static bool is_of_requests(const struct tm_route_table *table, const struct survey *survey, struct route_key key)
{
    if (key.doubt == TM_DOUBT_CALL)
        return !survey->has_more_than_calls;
    if (key.doubt == TM_DOUBT_NONE || !key.operation)
        return true;
    const char *operation = tm_interned(&table->operations, key.operation);
    return tm_interner_find(&table->steps, operation, strlen(operation)) == TM_ABSENT;
}

void tm_route_table_finish(struct tm_route_table *table)
{
    struct survey survey = survey_routes(table);
    struct tm_interner names = tm_interner_make(table->pool);
    struct tm_route_id *first_with_name = TM_ARRAY(table->pool, struct tm_route_id, table->requests->routes.count);
    for (struct tm_route_id id = {0}; id.index < table->requests->routes.count; id.index++) {
        TM_PUSH(table->pool, &table->final, id);
        if (!tm_route_is_real(id))
            continue;
        struct tm_route *route = tm_requests_route(table->requests, id);
        struct route_key key = key_of(table, id);
        const char *undivided = route->name = last_name(table, &survey, key, route->name);
        if (key.value)
            route->name =
                tm_copy_string(table->pool, with_value(table, undivided, tm_interned(&table->values, key.value)));
        bool is_chosen =
            key.is_chosen || tm_route_table_chooses(table, undivided) || tm_route_table_chooses(table, route->name);
        struct tm_route_id into = {TM_ROUTE_LEFT_OUT};
        if (is_chosen && is_of_requests(table, &survey, key)) {
            set_key(table, (struct route_key){.process = key.process}, route->name);
            struct tm_route_id *first = &first_with_name[tm_intern(&names, table->key.data, table->key.size)];
            if (!first->index)
                *first = id;
            into = *first;
        }
        if (into.index != id.index)
            tm_requests_merge(table->pool, table->requests, id, into);
        table->final.at[id.index] = into;
    }
}
