/* merged.c: the sums of the folder, and the ways into its merged page. */
#include <sys/stat.h>

#include "base/escape.h"
#include "base/table.h"
#include "fleet/page/markup.h"
#include "fleet/page/sections.h"
#include "fleet/run/merged_page.h"
#include "fleet/survey/wording.h"

enum { MOST_LINKED_VALUES = 24 };

static bool is_older_than_results(const struct tm_index_page *page, const char *name)
{
    struct stat merged, parts;
    return stat(tm_path_in(page->pool, page->folder, name), &merged) == 0 &&
           stat(tm_path_in(page->pool, page->folder, TM_PARTS_FOLDER), &parts) == 0 &&
           (merged.st_mtim.tv_sec != parts.st_mtim.tv_sec ? merged.st_mtim.tv_sec < parts.st_mtim.tv_sec
                                                          : merged.st_mtim.tv_nsec < parts.st_mtim.tv_nsec);
}

static tm_strings values_of(const struct tm_index_page *page, const char *key)
{
    struct tm_interner seen = tm_interner_make(page->pool);
    tm_strings values = {0};
    TM_EACH(const struct tm_surveyed_trace, trace, &page->survey->traces) {
        const char *value = trace->counts ? tm_entry_label(&trace->entry, key) : NULL;
        if (value && tm_intern_string(&seen, value) > values.count)
            TM_PUSH(page->pool, &values, value);
    }
    TM_SORT(page->pool, &values, tm_by_string, NULL);
    return values;
}

/* The page's `labels` is a query of its own, so it is encoded twice. */
static const char *view_of_label(struct tm_pool *pool, const char *key, const char *value)
{
    const char *query = tm_format(pool, "%s=%s", tm_percent_encoded(pool, key), tm_percent_encoded(pool, value));
    return tm_format(pool, "labels=%s", tm_percent_encoded(pool, query));
}

static void put_label_links(const struct tm_index_page *page, const char *name)
{
    struct tm_text *out = page->out;
    tm_put(out, "<dl>");
    TM_EACH(const char *const, key, &page->survey->label_keys) {
        tm_strings values = values_of(page, *key);
        tm_put_element(out, "dt", *key);
        tm_put(out, "<dd>");
        if (values.count > MOST_LINKED_VALUES) {
            tm_putf(out, "%zu values; choose one on the merged page", values.count);
            values.count = 0;
        }
        TM_EACH(const char *const, value, &values) {
            tm_put_link(page->pool, out, name, view_of_label(page->pool, *key, *value), *value);
            tm_put_char(out, ' ');
        }
        tm_put(out, "</dd>\n");
    }
    tm_put(out, "</dl>");
}

void tm_put_merged_profiles(const struct tm_index_page *page)
{
    struct tm_text *out = page->out;
    const char *name = tm_find_merged_page(page->pool, page->folder);
    const char *command = "<code>tracemill batch -o . -f html --merge</code>";
    tm_put(out, "<section id=\"merged\"><h2>Merged profiles</h2><p>");
    if (name) {
        tm_put_link(page->pool, out, name, NULL, "Open the flame graph of all traces");
        if (is_older_than_results(page, name))
            tm_putf(out, ". <span class=\"alert\">It is older than some results.</span> %s renews it.", command);
        tm_put(out, "</p>");
        put_label_links(page, name);
    } else {
        tm_putf(out, "%s adds a flame graph of all traces.</p>", command);
    }
    tm_put(out, "<ul>");
    tm_survey_findings sums = tm_word_sums(page->pool, page->survey);
    TM_EACH(const struct tm_survey_finding, sum, &sums) {
        tm_put(out, "<li class=\"note\">");
        tm_put_element(out, "p", sum->message);
        tm_put_element(out, "code", sum->command);
        tm_put(out, "</li>\n");
    }
    tm_put(out, "</ul></section>\n");
}
