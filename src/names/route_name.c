#include "names/route_name.h"

enum { SHORTEST_HEX_ID = 16, GUID_SIZE = 36 };

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static bool is_guid(const char *segment, size_t size)
{
    return size == GUID_SIZE && strspn(segment, HEX_DIGITS "-") == size && segment[8] == '-' && segment[13] == '-' &&
           segment[18] == '-' && segment[23] == '-';
}

static bool is_id(const char *segment, size_t size)
{
    bool is_number = size && strspn(segment, DIGITS) == size;
    bool is_hex = size >= SHORTEST_HEX_ID && strspn(segment, HEX_DIGITS) == size;
    return is_number || is_hex || is_guid(segment, size);
}

void tm_put_path_route(struct tm_text *text, const char *path)
{
    if (!*path)
        tm_put_char(text, '/');
    for (;;) {
        size_t size = strcspn(path, "/?");
        if (is_id(path, size))
            tm_put(text, "{id}");
        else
            tm_put_bytes(text, path, size);
        if (path[size] != '/')
            return;
        tm_put_char(text, '/');
        path += size + 1;
    }
}

static const char *after(const char *string, const char *prefix)
{
    return tm_starts_with(string, prefix) ? string + strlen(prefix) : NULL;
}

static const char *cut_at(const char *start, const char *end, const char *mark)
{
    const char *found = strstr(start, mark);
    return found && found < end ? found : end;
}

static void put_pattern(struct tm_text *text, const char *start, const char *end)
{
    if (*start != '/')
        tm_put_char(text, '/');
    tm_put_bytes(text, start, (size_t)(end - start));
}

/* The name is `HTTP: GET, POST /a/{b} => Handler`, with the methods and the handler optional, or `/a/{b} HTTP: GET`. */
static void put_endpoint(struct tm_text *text, const char *name)
{
    const char *start = after(name, "HTTP: ");
    if (start) {
        do {
            start = strchrnul(start, ' ');
            start += *start == ' ';
        } while (*start && start[-2] == ',');
    } else if (*name == '/') {
        start = name;
    } else {
        return;
    }
    const char *end = strrchr(start, '\'');
    if (end)
        put_pattern(text, start, cut_at(start, cut_at(start, end, " => "), " HTTP: "));
}

enum tm_routing_news tm_put_template(struct tm_text *text, const char *message)
{
    const char *endpoint = after(message, "Executing endpoint '");
    if (endpoint) {
        put_endpoint(text, endpoint);
        return TM_ROUTING_CHOSEN;
    }
    static const char opening[] = "' with route pattern '";
    const char *start = after(message, "Endpoint '") ? strstr(message, opening) : NULL;
    if (!start)
        return TM_ROUTING_NOTHING;
    start += strlen(opening);
    const char *end = strstr(start, "' is valid for the request path");
    /* One conventional pattern serves many actions, which their paths tell apart better. */
    if (!end || cut_at(start, end, "{action") < end || cut_at(start, end, "' was rejected") < end)
        return TM_ROUTING_NOTHING;
    put_pattern(text, start, end);
    return TM_ROUTING_CANDIDATE;
}
