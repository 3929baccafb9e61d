#include "fleet/run/label_template.h"

#define ANY_FOLDERS "**/"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static bool refuse(const char *text, const char *cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                   "--label-from does not take '%s': %s; give one like '{service}/{host}/*'", text, cause);
}

bool tm_label_template_check(struct tm_pool *pool, const char *text, struct tm_error *error)
{
    if (*text == '/' || tm_starts_with(text, "./") || tm_ends_with(text, "/"))
        return refuse(text, "it must lead from below the inputs' folder to a file's name", error);
    tm_entry_labels keys = {0};
    for (const char *at = strpbrk(text, "{}"); at; at = strpbrk(at, "{}")) {
        struct tm_span key = {.data = (const uint8_t *)at + 1, .size = strspn(at + 1, KEY_CHARACTERS)};
        if (*at != '{' || !key.size || at[key.size + 1] != '}')
            return refuse(text, "braces must hold a key of letters, digits, '_', '-' and '.'", error);
        size_t known = keys.count;
        tm_labels_set(pool, &keys, key, key);
        if (keys.count == known)
            return refuse(text, "a key comes twice", error);
        at += key.size + strlen("{}");
        if (*at == '{' || *at == '*')
            return refuse(text, "some text must mark where a label ends", error);
    }
    return keys.count || refuse(text, "it has no {KEY}", error);
}

/* A label is set only once all that follows it has matched, so a failure leaves none behind. */
struct matcher {
    struct tm_pool *pool;
    tm_entry_labels *labels;
};

static bool match(const struct matcher *matcher, const char *pattern, const char *path);

/* Takes as little as it can. */
static bool match_label(const struct matcher *matcher, const char *pattern, const char *path)
{
    struct tm_span key = {.data = (const uint8_t *)pattern + 1, .size = strcspn(pattern + 1, "}")};
    size_t most = strcspn(path, "/");
    for (size_t size = 1; size <= most; size++) {
        if (match(matcher, pattern + key.size + strlen("{}"), path + size)) {
            tm_labels_set(matcher->pool, matcher->labels, key,
                          (struct tm_span){.data = (const uint8_t *)path, .size = size});
            return true;
        }
    }
    return false;
}

/* Takes as much as it can. */
static bool match_stars(const struct matcher *matcher, const char *pattern, const char *path)
{
    size_t stars = strspn(pattern, "*");
    size_t most = stars > 1 ? strlen(path) : strcspn(path, "/");
    for (size_t size = most + 1; size--;)
        if (match(matcher, pattern + stars, path + size))
            return true;
    return tm_starts_with(pattern, ANY_FOLDERS) && match(matcher, pattern + strlen(ANY_FOLDERS), path);
}

static bool match(const struct matcher *matcher, const char *pattern, const char *path)
{
    for (; *pattern && !strchr("{*", *pattern); pattern++, path++)
        if (*pattern != *path)
            return false;
    if (*pattern == '{')
        return match_label(matcher, pattern, path);
    return *pattern ? match_stars(matcher, pattern, path) : !*path;
}

static size_t count_parts(const char *path)
{
    size_t parts = 1;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        parts++;
    return parts;
}

/* The fewest that a path which fits can have. */
static size_t parts_needed(const char *pattern)
{
    size_t parts = count_parts(pattern);
    for (const char *at = strstr(pattern, ANY_FOLDERS); at; at = strstr(at + strlen(ANY_FOLDERS), ANY_FOLDERS))
        parts--;
    return parts;
}

/* Moves `below`, which points into the absolute `path`, up by folders until it has enough parts or cannot go on. */
static const char *widen(const char *path, const char *below, size_t parts)
{
    while (count_parts(below) < parts && below > path + 1) {
        below--;
        while (below > path && below[-1] != '/')
            below--;
    }
    return below;
}

bool tm_label_template_apply(struct tm_pool *pool, struct tm_label_template pattern, const char *input,
                             const char *member, tm_entry_labels *labels)
{
    if (*input != '/' || !tm_starts_with(input, pattern.root))
        return false;
    tm_strings paths = {0};
    if (member) { /* as if the archive were unpacked where it lies */
        while (tm_starts_with(member, "./"))
            member += strlen("./");
        TM_PUSH(pool, &paths, tm_format(pool, "%.*s/%s", (int)(strrchr(input, '/') - input), input, member));
    }
    TM_PUSH(pool, &paths, input);
    struct matcher matcher = {.pool = pool, .labels = labels};
    size_t root_size = strlen(pattern.root);
    TM_EACH(const char *, path, &paths)
        if (match(&matcher, pattern.text, *path + root_size))
            return true;
    TM_EACH(const char *, path, &paths)
        if (match(&matcher, pattern.text, widen(*path, *path + root_size, parts_needed(pattern.text))))
            return true;
    return false;
}
