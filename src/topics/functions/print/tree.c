/* tree.c: the call tree, or its inverse. */
#include "topics/functions/call_tree.h"
#include "topics/functions/print/heading.h"

/* Deeper nodes are indented no further, so that the output does not grow with the square of the depth. */
enum { DEEPEST_INDENT = 200 };
/* What the figures and a readable name need of a terminal's width. */
enum { ROW_WITHOUT_INDENT = 64 };
/* Up to this depth, every level is indented on any terminal. */
enum { SHALLOW_TREE = 4 };

struct walk {
    struct tm_report *report;
    const struct tm_profile *profile;
    const struct tm_call_tree *calls;
    bool compact; /* only branches are indented */
};

static void report_children(struct walk *walk, struct tm_call_node *parent, int depth)
{
    bool is_branch = parent->children.count > 1;
    const char *mark = walk->compact && is_branch ? "+ " : "";
    int next_depth = walk->compact && !is_branch ? depth : depth + 1;
    struct tm_report *report = walk->report;
    struct tm_pool *pool = tm_report_pool(report);
    TM_EACH(uint32_t, child, &parent->children) {
        struct tm_call_node *node = tm_call_tree_node(walk->calls, *child);
        const char *name = tm_tree_text(walk->profile->tree, node->name);
        struct tm_value total = tm_weight_value(walk->profile, node->total),
                        self = tm_weight_value(walk->profile, node->self),
                        share = tm_share(tm_percent(node->total, walk->calls->total));
        if (tm_report_format(report) != TM_TABLE_JSON) {
            TM_REPORT_ROW(report, tm_int(depth), tm_string(name), total, share, self,
                          tm_string(tm_format(pool, "%*s%s%s", TM_MIN(2 * depth, DEEPEST_INDENT), "", mark, name)));
            report_children(walk, node, next_depth);
            continue;
        }
        tm_report_section(report, NULL, NULL);
        tm_report_fact(report, "name", NULL, tm_string(name));
        tm_report_fact(report, "total", NULL, total);
        tm_report_fact(report, "total_percent", NULL, share);
        tm_report_fact(report, "self", NULL, self);
        tm_report_list(report, "children", NULL);
        report_children(walk, node, next_depth);
        tm_report_end(report);
        tm_report_end(report);
    }
}

static bool is_too_deep(const struct tm_report *report, size_t depth)
{
    size_t width = tm_report_width(report);
    return width && depth > SHALLOW_TREE && 2 * depth + ROW_WITHOUT_INDENT > width;
}

void tm_print_tree(struct tm_report *report, const void *answer)
{
    const struct tm_call_tree *calls = answer;
    const struct tm_profile *profile = calls->profile;
    struct walk walk = {.report = report, .profile = profile, .calls = calls};
    const struct tm_report_column columns[] = {
        {.key = "depth"},
        {.key = "name"},
        {.key = "total", .title = "total"},
        {.key = "total_percent", .title = "share"},
        {.key = "self", .title = "self"},
        {.title = calls->callers ? "function, then its callers" : "function, then its callees"},
    };
    tm_report_profile(report, profile);
    walk.compact = is_too_deep(report, calls->depth);
    if (walk.compact)
        tm_report_say(report,
                      "To fit the terminal, only branches (+) are indented. Any other row is the only %s shown "
                      "for the row above.",
                      calls->callers ? "caller" : "callee");
    tm_report_main(report, "tree");
    TM_REPORT_TABLE(report, "tree", NULL, columns);
    report_children(&walk, tm_call_tree_node(calls, 0), 0);
    tm_report_end(report);
}
