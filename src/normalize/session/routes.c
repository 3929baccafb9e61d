#include "normalize/session/routes.h"

#include <fnmatch.h>

#include "names/route_name.h"

#define NO_ENDPOINT "[no endpoint]"

/* More different words in one place are values. A service has more names of its own at its top than further down. */
enum { MOST_SIBLINGS = 16, MOST_SIBLINGS_AT_TOP = 64 };

struct route_key {
    struct tm_process_id process;
    uint16_t source;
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

struct tm_route_id tm_route_table_find(struct tm_route_table *table, const struct tm_route_request *request)
{
    TM_COVER(table->pool, &table->logs_routing, request->process.index);
    table->logs_routing.at[request->process.index] |= request->has_endpoint;
    bool is_from_path = request->source != TM_ROUTE_FROM_NAME;
    bool may_be_renamed = is_from_path && !table->keeps_paths;
    if (may_be_renamed && table->paths.keys.count <= TM_MOST_ROUTES)
        tm_intern_string(&table->paths, request->name);
    struct route_key key = {
        .process = request->process,
        .source = may_be_renamed ? (uint16_t)request->source : TM_ROUTE_FROM_NAME,
        .is_chosen = tm_route_table_chooses(table, request->name) || tm_route_table_chooses(table, request->label),
    };
    if (!key.is_chosen && !(may_be_renamed && may_choose_last_names(table)))
        return (struct tm_route_id){TM_ROUTE_LEFT_OUT};

    size_t *used = is_from_path ? &table->path_routes : &table->named_routes;
    set_key(table, key, request->name);
    if (*used >= TM_MOST_ROUTES && tm_interner_find(&table->keys, table->key.data, table->key.size) == TM_ABSENT) {
        table->overflowed++;
        key.source = TM_ROUTE_FROM_NAME;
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

static const char *last_name(struct tm_route_table *table, struct renaming *paths, struct route_key key,
                             const char *name)
{
    if (key.source == TM_ROUTE_FROM_NAME)
        return name;
    if (key.source == TM_ROUTE_FROM_UNROUTED && table->logs_routing.at[key.process.index])
        return tm_format(table->pool, "%.*s " NO_ENDPOINT, (int)strcspn(name, " "), name);
    uint32_t id = tm_interner_find(&table->paths, name, strlen(name));
    return id == TM_ABSENT ? TM_OTHER_ROUTES : tm_text_string(&paths[id].name);
}

void tm_route_table_finish(struct tm_route_table *table)
{
    struct renaming *paths = rename_paths(table);
    struct tm_interner names = tm_interner_make(table->pool);
    struct tm_route_id *first_with_name = TM_ARRAY(table->pool, struct tm_route_id, table->requests->routes.count);
    for (struct tm_route_id id = {0}; id.index < table->requests->routes.count; id.index++) {
        TM_PUSH(table->pool, &table->final, id);
        struct tm_route *route = tm_requests_route(table->requests, id);
        if (strcmp(route->name, TM_NO_REQUEST) == 0)
            continue;
        struct route_key key;
        memcpy(&key, tm_interned(&table->keys, id.index - TM_FIRST_ROUTE + 1), sizeof key);
        route->name = last_name(table, paths, key, route->name);
        struct tm_route_id into = {TM_ROUTE_LEFT_OUT};
        if (key.is_chosen || tm_route_table_chooses(table, route->name)) {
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
