#include "fleet/page/index_page.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "fleet/page/sections.h"
#include "fleet/survey/wording.h"
#include "io/sink.h"
#include "write/html/head.h"

/* The Makefile makes these from index.css and index.js. */
extern const unsigned char tm_index_styles[], tm_index_script[];

/* The page is known by this beginning, also to later releases. */
static const char MARK[] = "<!doctype html>\n<!-- tracemill writes this index anew whenever the folder changes. -->\n";

bool tm_has_index_page(struct tm_pool *pool, const char *folder)
{
    int fd = open(tm_path_in(pool, folder, TM_INDEX_PAGE_NAME), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[sizeof MARK] = {0};
    ssize_t size = pread(fd, start, sizeof start - 1, 0);
    close(fd);
    return size > 0 && strcmp(start, MARK) == 0;
}

static void put_page(const struct tm_index_page *page, const tm_strings *warnings)
{
    struct tm_text *out = page->out;
    const char *title = tm_traces_in_words(page->pool, page->survey->counted);
    tm_put(out, MARK);
    tm_put_page_head(out, title, (const char *)tm_index_styles);
    tm_putf(out, "<header><h1>%s</h1><nav aria-label=\"Sections\">", title);
    tm_put(out, "<a href=\"#steps\">Steps and drifts</a> <a href=\"#outliers\">Traces that stand out</a> "
                "<a href=\"#merged\">Merged profiles</a> <a href=\"#traces\">Traces</a></nav></header>\n<main>\n");
    tm_put_folder_facts(page, warnings);
    tm_put_steps(page);
    tm_put_outliers(page);
    tm_put_merged_profiles(page);
    tm_put_trace_table(page);
    tm_put(out, "</main>\n<script>\n");
    tm_put(out, (const char *)tm_index_script);
    tm_put(out, "</script>\n</body>\n</html>\n");
}

bool tm_write_index_page(struct tm_pool *pool, const char *folder, tm_strings own, struct tm_notes *notes,
                         struct tm_error *error)
{
    const char *path = tm_path_in(pool, folder, TM_INDEX_PAGE_NAME);
    struct stat status;
    if (lstat(path, &status) == 0 && !tm_has_index_page(pool, folder)) {
        tm_warn(notes, "%s is not tracemill's, so it stays as it is; move it away and run this again to get an index",
                TM_INDEX_PAGE_NAME);
        return true;
    }
    /* The folder may be moved or passed on, so the page does not say where it lies. */
    struct tm_notes of_survey = {.pool = pool};
    tm_note_local_path(&of_survey, folder);
    const struct tm_survey *survey = tm_survey_folder(pool, folder, ".", own, &of_survey, error);
    struct tm_sink *sink = survey ? tm_sink_open(pool, path, TM_PACK_NONE, error) : NULL;
    if (!sink)
        return false;
    tm_strings warnings = tm_shareable_warnings(pool, &of_survey);
    put_page(&(struct tm_index_page){.pool = pool, .folder = folder, .survey = survey, .out = tm_sink_text(sink)},
             &warnings);
    return tm_sink_commit(sink, error);
}
