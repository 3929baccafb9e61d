/* lines.c: the weight of each source line, or address, of some functions. */
#include <inttypes.h>

#include "topics/functions/lines.h"
#include "topics/functions/print/heading.h"

enum { LONGEST_GAP = 12 };

static struct tm_value source_line(const struct tm_report *report, const struct tm_spot *spot, uint32_t line)
{
    if (line && line <= spot->source.count)
        return tm_string(spot->source.at[line - 1]);
    return tm_string(tm_report_is_data(report) ? NULL : "");
}

static void list_spot(struct tm_report *report, const struct tm_line_weights *lines, const struct tm_spot *spot,
                      uint32_t line_before)
{
    const struct tm_stack_tree *tree = lines->profile->tree;
    struct tm_value blank = tm_string("");
    if (!tm_report_is_data(report) && line_before && spot->key.line <= spot->source.count &&
        spot->key.line - line_before <= LONGEST_GAP)
        for (uint32_t line = line_before + 1; line < spot->key.line; line++)
            TM_REPORT_ROW(report, blank, blank, blank, blank, blank, blank, tm_int(line),
                          source_line(report, spot, line));
    TM_REPORT_ROW(
        report, tm_string(tm_tree_text(tree, spot->key.name)),
        tm_string(spot->key.file ? tm_tree_text(tree, spot->key.file) : NULL),
        tm_weight_value(lines->profile, spot->self), tm_weight_value(lines->profile, spot->total),
        tm_share(tm_percent(spot->total, lines->total)),
        tm_string(lines->asked.addresses ? tm_format(tm_report_pool(report), "0x%" PRIx64, spot->key.address) : NULL),
        tm_int(spot->key.line ? spot->key.line : TM_UNKNOWN), source_line(report, spot, spot->key.line));
}

void tm_print_lines(struct tm_report *report, const void *answer)
{
    const struct tm_line_weights *lines = answer;
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_stack_tree *tree = lines->profile->tree;
    tm_report_profile(report, lines->profile);
    const struct tm_report_column columns[] = {
        {.key = "function"},
        {.key = "file"},
        {.key = "self", .title = "self"},
        {.key = "total", .title = "total"},
        {.key = "total_percent", .title = "share"},
        {.key = "address", .title = lines->asked.addresses ? "address" : NULL},
        {.key = "line", .title = "line"},
        {.key = "source", .title = lines->asked.source ? "source" : NULL, .is_prose = true},
    };
    tm_report_main(report, "lines");
    const struct tm_spot *before = NULL;
    TM_EACH_ROW(const struct tm_spot, spot, &lines->spots) {
        const char *name = tm_tree_text(tree, spot->key.name), *file = tm_tree_text(tree, spot->key.file);
        bool continues = before && before->key.name == spot->key.name && before->key.file == spot->key.file;
        if (!before || (!continues && !tm_report_is_data(report))) {
            if (before)
                tm_report_end(report);
            TM_REPORT_TABLE(report, "lines", *file ? tm_format(pool, "%s in %s", name, file) : name, columns);
        }
        list_spot(report, lines, spot, continues ? before->key.line : 0);
        before = spot;
    }
    tm_report_end(report);
}
