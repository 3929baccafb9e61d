/* top_n.c: the layout of `dotnet-trace report topN`, for scripts that read it. */
#include <stdio.h>

#include "names/frame_name.h"
#include "table/fit.h"
#include "topics/functions/top.h"

enum { NAME_WIDTH = 70, GAP = 4, FIGURE_WIDTH = 20, NARROW_FIGURE_WIDTH = 10 };

/* Of the columns. */
struct widths {
    int number, name, figure;
};

static struct widths choose_widths(const struct tm_report *report, uint32_t rows)
{
    struct widths widths = {.number = snprintf(NULL, 0, "%u. ", rows), .name = NAME_WIDTH, .figure = FIGURE_WIDTH};
    int terminal = (int)tm_report_width(report);
    if (terminal && terminal < widths.number + NAME_WIDTH + GAP + 2 * FIGURE_WIDTH) {
        widths.figure = NARROW_FIGURE_WIDTH;
        widths.name = TM_MIN(NAME_WIDTH, terminal - widths.number - GAP - 2 * NARROW_FIGURE_WIDTH);
    }
    return widths;
}

/* Type.Method(arguments), without the module and namespace. */
static const char *last_two_parts(const char *name)
{
    struct tm_span bare = tm_bare_name(name);
    size_t dots = 0, depth = 0;
    for (size_t i = bare.size; i-- > 1;) {
        if (bare.data[i] == ']')
            depth++;
        else if (depth && bare.data[i] == '[')
            depth--;
        if (!depth && bare.data[i] == '.' && bare.data[i - 1] != '.' && ++dots == 2)
            return (const char *)bare.data + i + 1;
    }
    return dots ? (const char *)bare.data : name;
}

/* Two decimals at most, and no zeros at the end. */
static const char *percent_text(struct tm_pool *pool, double percent)
{
    return tm_format(pool, "%g%%", (double)tm_round(percent * 100) / 100);
}

static void print_function(struct tm_report *report, const struct tm_view *view,
                           const struct tm_function_weight *function, const char *number, struct widths widths,
                           bool verbose)
{
    const char *name = last_two_parts(tm_view_text(view, function->name));
    if (tm_report_width(report) && !verbose)
        name = tm_fit_name(view->pool, tm_value_text(view->pool, tm_string(name)), (size_t)widths.name);
    struct tm_span rest = tm_span_of(name);
    const char *inclusive = percent_text(view->pool, tm_percent(function->total, view->total)),
               *exclusive = percent_text(view->pool, tm_percent(function->self, view->total));
    do {
        const uint8_t *start = rest.data;
        int room = widths.name;
        for (; room && rest.size; room--)
            tm_next_rune(&rest);
        tm_report_say(report, "%-*s%.*s%*s    %-*s%-*s", widths.number, number, (int)(rest.data - start), start,
                      *number ? room : 0, "", widths.figure, inclusive, widths.figure, exclusive);
        number = inclusive = exclusive = "";
    } while (verbose && rest.size);
}

void tm_print_top_n(struct tm_report *report, const void *answer)
{
    static const struct tm_report_column columns[] = {
        {.key = "name", .title = "function"},
        {.key = "inclusive_percent", .title = "inclusive"},
        {.key = "exclusive_percent", .title = "exclusive"},
    };
    const struct tm_top_n *top = answer;
    const struct tm_view *view = &top->view;
    uint32_t count = TM_MIN(top->functions.count, view->options.rows);
    struct widths widths = choose_widths(report, count);
    bool is_text = tm_report_format(report) == TM_TABLE_TEXT;
    if (is_text)
        tm_report_say(
            report, "%-*s%-*s%-*s", widths.number + widths.name + GAP,
            tm_format(view->pool, "Top %u Functions (%s)", count, top->asked.inclusive ? "Inclusive" : "Exclusive"),
            widths.figure, "Inclusive", widths.figure, "Exclusive");
    tm_report_main(report, "functions");
    TM_REPORT_TABLE(report, "functions", NULL, columns);
    for (uint32_t i = 0; i < count; i++) {
        const struct tm_function_weight *function = tm_table_row(&top->functions, i);
        if (!is_text)
            TM_REPORT_ROW(report, tm_string(tm_view_text(view, function->name)),
                          tm_share(tm_percent(function->total, view->total)),
                          tm_share(tm_percent(function->self, view->total)));
        else
            print_function(report, view, function, tm_format(view->pool, "%u.", i + 1), widths, top->asked.verbose);
    }
    tm_report_end(report);
}
