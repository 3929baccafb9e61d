/* span_tags.h: the tags of a span, which the runtime writes as `key:value, key:value`, escaping nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct tm_tag {
    const char *key, *value; /* both point into the list; `value` is NULL if there is no such tag */
    size_t key_size, value_size;
};

/* The colon after the key if `at` starts `, key:`, as each tag but the first does; otherwise NULL. */
const char *tm_end_of_next_key(const char *at);
/* Takes the first tag off `*tags`. False at the end of the list. */
bool tm_take_tag(const char **tags, struct tm_tag *tag);
/* The first tag with this key. */
struct tm_tag tm_find_tag(const char *tags, const char *key);
