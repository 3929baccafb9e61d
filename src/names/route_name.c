#include "names/route_name.h"

enum { SHORTEST_HEX_ID = 16, GUID_SIZE = 36 };
enum { LONGEST_SEGMENT = 32, LONGEST_WORD = 16, MOST_WORDS = 4, MOST_CONSONANTS = 5 };
enum { LONGEST_ACRONYM = 3, SHORTEST_CAPITALIZED = 2, LONGEST_EXTENSION = 4, LONGEST_HEX_WORD = 7 };

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CONSONANTS "bcdfghjklmnpqrstvwxz"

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

/* The size of the word that `text` starts with, such as `orders`, `Orders`, `API` or `v2`; 0 if it looks like none. */
static size_t word_size(const char *text)
{
    size_t capitals = strspn(text, CAPITALS), size = capitals + strspn(text + capitals, SMALL_LETTERS);
    bool is_acronym = size == capitals && size <= LONGEST_ACRONYM;
    bool is_capitalized = capitals == 1 && size >= SHORTEST_CAPITALIZED;
    if (!size || size > LONGEST_WORD || (capitals && !is_acronym && !is_capitalized))
        return 0;
    for (size_t i = 0; i < size; i++)
        if (strspn(text + i, CONSONANTS) > MOST_CONSONANTS)
            return 0;
    bool has_version = strspn(text + size, DIGITS) == 1 && strchr("-_./?", text[size + 1]);
    return size + has_version;
}

/* A few words, as in `order-items` or `GetOrders`, perhaps with a file's extension. */
static bool is_plain(const char *segment, size_t size)
{
    if (size > LONGEST_SEGMENT || (size > LONGEST_HEX_WORD && strspn(segment, HEX_DIGITS) == size))
        return false;
    const char *at = segment + strspn(segment, "._"), *end = segment + size;
    for (int words = 0; at < end && words < MOST_WORDS; words++) {
        size_t word = word_size(at);
        if (!word)
            return false;
        at += word;
        if (*at == '-' || *at == '_' || (*at == '.' && end - at <= 1 + LONGEST_EXTENSION))
            at++;
    }
    return at == end;
}

void tm_put_path_route(struct tm_text *text, const char *path, bool keeps_paths)
{
    if (!*path)
        tm_put_char(text, '/');
    for (;;) {
        size_t size = strcspn(path, "/?");
        if (keeps_paths ? is_id(path, size) : !is_plain(path, size))
            tm_put(text, TM_ID_SEGMENT);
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
