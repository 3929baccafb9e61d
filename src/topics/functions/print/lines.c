#include "topics/functions/print/lines.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "io/encoding.h"
#include "io/line_reader.h"
#include "topics/functions/lines.h"
#include "topics/functions/print/heading.h"

enum { LONGEST_GAP = 12 };

/* The longest end of `path` that exists in `folder`. No path from a symbol file leads out of it. */
static tm_strings read_source(struct tm_pool *pool, const struct tm_lines_options *options, const char *path,
                              struct tm_notes *notes)
{
    const char *folder = options->source;
    tm_strings text = {0};
    for (const char *rest = path; folder && *rest; rest += strcspn(rest, "/"), rest += *rest == '/') {
        const char *candidate = tm_format(pool, "%s/%s", folder, rest);
        struct stat status;
        struct tm_error ignored;
        struct tm_source *source =
            !strstr(candidate + strlen(folder), "/../") && stat(candidate, &status) == 0 && S_ISREG(status.st_mode)
                ? tm_source_open(pool, candidate, &ignored)
                : NULL;
        if (!source)
            continue;
        source->encoding = options->encoding;
        bool is_readable = true;
        struct tm_lines *lines = tm_lines_open(pool, source, false);
        for (const char *line; (line = tm_lines_next(lines));) {
            is_readable &= tm_is_utf8(tm_span_of(line));
            struct tm_text expanded = {.pool = pool};
            for (; *line; line++)
                tm_put_bytes(&expanded, *line == '\t' ? "    " : line, *line == '\t' ? 4 : 1);
            TM_PUSH(pool, &text, tm_text_string(&expanded));
        }
        if (!is_readable)
            tm_warn(notes, "%s has bytes that are not valid text, which were replaced; " TM_ENCODING_ADVICE, candidate);
        break;
    }
    return text;
}

struct listing {
    struct tm_report *report;
    const struct tm_profile *profile;
    size_t column;
    int64_t total;
    tm_strings source;
};

static struct tm_value source_line(const struct listing *listing, uint32_t line)
{
    if (line && line <= listing->source.count)
        return tm_string(listing->source.at[line - 1]);
    return tm_string(tm_report_is_data(listing->report) ? NULL : "");
}

static void list_spot(const struct listing *listing, const struct tm_spot *spot, uint32_t line_before, bool addresses)
{
    const struct tm_stack_tree *tree = listing->profile->tree;
    struct tm_value blank = tm_string("");
    if (!tm_report_is_data(listing->report) && line_before && spot->key.line <= listing->source.count &&
        spot->key.line - line_before <= LONGEST_GAP)
        for (uint32_t line = line_before + 1; line < spot->key.line; line++)
            TM_REPORT_ROW(listing->report, blank, blank, blank, blank, blank, blank, tm_int(line),
                          source_line(listing, line));
    TM_REPORT_ROW(
        listing->report, tm_string(tm_tree_text(tree, spot->key.name)),
        tm_string(spot->key.file ? tm_tree_text(tree, spot->key.file) : NULL),
        tm_weight_value(listing->profile, spot->self), tm_weight_value(listing->profile, spot->total),
        tm_share(tm_percent(spot->total, listing->total)),
        tm_string(addresses ? tm_format(tm_report_pool(listing->report), "0x%" PRIx64, spot->key.address) : NULL),
        tm_int(spot->key.line ? spot->key.line : TM_UNKNOWN), source_line(listing, spot->key.line));
}

bool tm_report_lines(struct tm_report *report, const struct tm_profile *profile, struct tm_lines_options options,
                     struct tm_notes *notes, struct tm_error *error)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_stack_tree *tree = profile->tree;
    struct listing listing = {.report = report, .profile = profile, .column = tm_profile_text_column(profile)};
    listing.total = tm_profile_total(profile, listing.column);
    struct tm_table spots = tm_weigh_spots(pool, profile, options.focus, options.addresses);
    if (!spots.count)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "no function in %s has '%s' in its name; `tracemill top` lists them", profile->name,
                       options.focus);
    tm_report_profile(report, profile);
    const struct tm_report_column columns[] = {
        {.key = "function"},
        {.key = "file"},
        {.key = "self", .title = "self"},
        {.key = "total", .title = "total"},
        {.key = "total_percent", .title = "share"},
        {.key = "address", .title = options.addresses ? "address" : NULL},
        {.key = "line", .title = "line"},
        {.key = "source", .title = options.source ? "source" : NULL, .is_prose = true},
    };
    tm_report_main(report, "lines");
    const struct tm_spot *before = NULL;
    TM_EACH_ROW(const struct tm_spot, spot, &spots) {
        const char *name = tm_tree_text(tree, spot->key.name), *file = tm_tree_text(tree, spot->key.file);
        bool continues = before && before->key.name == spot->key.name && before->key.file == spot->key.file;
        if (!before || (!continues && !tm_report_is_data(report))) {
            if (before)
                tm_report_end(report);
            TM_REPORT_TABLE(report, "lines", *file ? tm_format(pool, "%s in %s", name, file) : name, columns);
        }
        if (!before || before->key.file != spot->key.file)
            listing.source = read_source(pool, &options, file, notes);
        if (!spot->key.line && !options.addresses)
            tm_warn(notes,
                    *file ? "some frames have no line: they are precompiled, or the trace lacks their IL maps (runtime "
                            "keyword 0x20000)"
                          : "some frames have no line: name their symbols with --symbols PATH, or use --addresses");
        if (*file && options.source && !listing.source.count)
            tm_warn(notes, "%s was not found in %s", file, options.source);
        list_spot(&listing, spot, continues ? before->key.line : 0, options.addresses);
        before = spot;
    }
    tm_report_end(report);
    return true;
}
