#include "names/span_tags.h"

#include <ctype.h>
#include <string.h>

#define SEPARATOR ", "

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

const char *tm_end_of_next_key(const char *at)
{
    if (strncmp(at, SEPARATOR, strlen(SEPARATOR)) != 0)
        return NULL;
    at += strlen(SEPARATOR);
    while (is_word_char(*at) || (*at && strchr(".-/ ", *at)))
        at++;
    return *at == ':' && is_word_char(at[-1]) ? at : NULL;
}

static const char *end_of_tag(const char *tag)
{
    const char *end = strchrnul(tag, ',');
    while (*end && !tm_end_of_next_key(end))
        end = strchrnul(end + 1, ',');
    return end;
}

bool tm_take_tag(const char **tags, struct tm_tag *tag)
{
    while (**tags) {
        const char *key = *tags, *end = end_of_tag(key), *colon = memchr(key, ':', (size_t)(end - key));
        *tags = *end ? end + strlen(SEPARATOR) : end;
        if (colon) {
            *tag = (struct tm_tag){.key = key,
                                   .key_size = (size_t)(colon - key),
                                   .value = colon + 1,
                                   .value_size = (size_t)(end - colon - 1)};
            return true;
        }
    }
    return false;
}

struct tm_tag tm_find_tag(const char *tags, const char *key)
{
    size_t size = strlen(key);
    for (struct tm_tag tag; tm_take_tag(&tags, &tag);)
        if (tag.key_size == size && memcmp(tag.key, key, size) == 0)
            return tag;
    return (struct tm_tag){0};
}
