#include "fleet/page/markup.h"

#include <ctype.h>
#include <unistd.h>

#include "base/escape.h"

void tm_put_element(struct tm_text *out, const char *tag, const char *text)
{
    tm_putf(out, "<%s>", tag);
    tm_put_xml(out, text);
    tm_putf(out, "</%s>", tag);
}

const char *tm_percent_encoded(struct tm_pool *pool, const char *text)
{
    struct tm_text encoded = {.pool = pool};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < 0x80 && isalnum(*at)) || strchr("-._~/", *at))
            tm_put_char(&encoded, (char)*at);
        else
            tm_putf(&encoded, "%%%02X", *at);
    }
    return tm_text_string(&encoded);
}

void tm_put_link(struct tm_pool *pool, struct tm_text *out, const char *path, const char *view, const char *text)
{
    if (path)
        tm_putf(out, "<a href=\"%s%s%s\">", tm_percent_encoded(pool, path), view ? "#" : "", view ? view : "");
    tm_put_xml(out, text);
    if (path)
        tm_put(out, "</a>");
}

static const char *first_page(struct tm_pool *pool, const char *folder, const tm_strings *paths)
{
    TM_EACH(const char *const, path, paths)
        if (tm_ends_with(*path, ".html") && tm_stays_inside(*path) &&
            access(tm_path_in(pool, folder, *path), F_OK) == 0)
            return *path;
    return NULL;
}

const char *tm_page_of_entry(struct tm_pool *pool, const char *folder, const struct tm_entry *entry)
{
    const char *page = first_page(pool, folder, &entry->outputs);
    return page ? page : first_page(pool, folder, &entry->earlier_outputs);
}
