/* plot.c: shares over time, as SVG. */
#include <math.h>

#include "base/escape.h"
#include "fleet/trend/report.h"

enum { WIDTH = 960, LEFT = 70, RIGHT = 760, TOP = 45, BASE = 245, PANEL_HEIGHT = 290, FOOTER_HEIGHT = 30 };
enum { MOST_PANELS = 8, Y_TICKS = 4, X_TICKS = 4, LEGEND_LINE = 18 };

static const char *const colours[] = {"#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
static const char GREY[] = "#c4c4c4";

/* The series of one function. */
struct chart {
    struct tm_text *out;
    const struct tm_trend_series *series;
    size_t count;
    int64_t first, last;
    double highest; /* percent */
};

static double x_of(const struct chart *chart, int64_t time)
{
    if (chart->first == chart->last)
        return (LEFT + RIGHT) / 2.0;
    return LEFT + (RIGHT - LEFT) * (double)(time - chart->first) / (double)(chart->last - chart->first);
}

static double y_of(const struct chart *chart, double percent)
{
    return BASE - (BASE - TOP) * percent / chart->highest;
}

static void measure(struct chart *chart)
{
    chart->first = INT64_MAX;
    double highest = 0.01;
    for (const struct tm_trend_series *series = chart->series; series < chart->series + chart->count; series++) {
        for (size_t i = 0; i < series->group->points.count; i++) {
            chart->first = TM_MIN(chart->first, series->group->points.at[i].start_utc);
            chart->last = TM_MAX(chart->last, series->group->points.at[i].start_utc);
            highest = fmax(highest, 100 * series->shares[i]);
        }
    }
    double power = pow(10, floor(log10(highest / Y_TICKS)));
    chart->highest = fmin(ceil(highest / Y_TICKS / power) * power * Y_TICKS, fmax(100, highest));
}

static void draw_axes(struct tm_pool *pool, const struct chart *chart)
{
    for (int i = 0; i <= Y_TICKS; i++) {
        double percent = chart->highest * i / Y_TICKS, y = y_of(chart, percent);
        tm_putf(chart->out, "<path d='M%d %.1fH%d' stroke='%s'/><text x='%d' y='%.1f' text-anchor='end'>%g%%</text>\n",
                LEFT, y, RIGHT, i ? "#e2e2e2" : "#555", LEFT - 8, y + 4, percent);
    }
    /* Ticks are at points of the longest series, so that they have round times. */
    const struct tm_trend_group *longest = chart->series->group;
    for (size_t i = 1; i < chart->count; i++)
        if (chart->series[i].group->points.count > longest->points.count)
            longest = chart->series[i].group;
    double free_from = 0;
    TM_EACH(const struct tm_trend_point, point, &longest->points) {
        double x = x_of(chart, point->start_utc);
        if (x < free_from)
            continue;
        free_from = x + (RIGHT - LEFT) / (X_TICKS + 1.0) - 1;
        tm_putf(chart->out,
                "<path d='M%.1f %dv5' stroke='#555'/><text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", x, BASE,
                x, BASE + 19, tm_trend_time(pool, point->start_utc));
    }
}

static void draw_line(const struct chart *chart, const struct tm_trend_series *series, const char *colour)
{
    size_t count = series->group->points.count;
    double width = series->has_change ? 2.5 : 1.2;
    tm_putf(chart->out, "<path class='share' fill='none' stroke='%s' stroke-width='%g' stroke-linecap='round' d='",
            colour, count == 1 ? 6 : width);
    for (size_t i = 0; i < count; i++)
        tm_putf(chart->out, "%c%.1f %.1f\n", i ? 'L' : 'M', x_of(chart, series->group->points.at[i].start_utc),
                y_of(chart, 100 * series->shares[i]));
    tm_put(chart->out, "h0.1'><title>");
    tm_put_xml(chart->out, series->group->name);
    tm_put(chart->out, "</title></path>\n");
}

static void put_legend(const struct chart *chart, size_t place, const char *colour, const char *label)
{
    size_t y = TOP + LEGEND_LINE * place;
    tm_putf(chart->out, "<rect x='%d' y='%zu' width='10' height='10' fill='%s'/><text x='%d' y='%zu'>", RIGHT + 20, y,
            colour, RIGHT + 35, y + 9);
    tm_put_xml(chart->out, label);
    tm_put(chart->out, "</text>\n");
}

static double last_share(const struct tm_trend_series *series)
{
    return series->shares[series->group->points.count - 1];
}

static int by_interest(const void *left, const void *right, void *unused)
{
    const struct tm_trend_series *a = left, *b = right;
    if (a->has_change != b->has_change)
        return TM_COMPARE(b->has_change, a->has_change);
    return TM_COMPARE(last_share(b), last_share(a));
}

/* The colours go to groups with a change, then to those that end highest. The others lie under them in grey. */
static void draw_lines(struct tm_pool *pool, const struct chart *chart)
{
    struct tm_trend_series *sorted = tm_copy(pool, chart->series, chart->count * sizeof *sorted);
    tm_sort(pool, sorted, chart->count, sizeof *sorted, by_interest, NULL);
    for (size_t i = chart->count; i--;) {
        bool has_colour = i < TM_COUNT(colours);
        draw_line(chart, &sorted[i], has_colour ? colours[i] : GREY);
        if (has_colour)
            put_legend(chart, i, colours[i], sorted[i].group->name);
    }
    if (chart->count > TM_COUNT(colours))
        put_legend(chart, TM_COUNT(colours), GREY, tm_format(pool, "%zu more", chart->count - TM_COUNT(colours)));
}

void tm_plot_trend(struct tm_pool *pool, struct tm_text *out, const struct tm_trend *trend,
                   const struct tm_trend_heading *heading)
{
    TM_VEC(struct chart) charts = {0};
    TM_EACH(const struct tm_trend_series, series, &trend->series) {
        if (!charts.count || charts.at[charts.count - 1].series->function != series->function)
            TM_PUSH(pool, &charts, (struct chart){.out = out, .series = series});
        charts.at[charts.count - 1].count++;
    }
    size_t shown = TM_MIN(charts.count, MOST_PANELS), height = PANEL_HEIGHT * shown + FOOTER_HEIGHT;
    tm_putf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu' "
            "font-family='sans-serif' font-size='12'>\n<title>Shares over time</title>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
    for (size_t i = 0; i < shown; i++) {
        struct chart *chart = &charts.at[i];
        tm_putf(out, "<g transform='translate(0 %zu)'>\n<text x='%d' y='26' font-size='15'>", i * PANEL_HEIGHT, LEFT);
        tm_put_xml(out, tm_format(pool, "%s: %s", heading->profile, chart->series->function));
        tm_put(out, "</text>\n");
        measure(chart);
        draw_axes(pool, chart);
        draw_lines(pool, chart);
        tm_put(out, "</g>\n");
    }
    tm_putf(out, "<text x='%d' y='%zu'>", LEFT, height - 12);
    if (!shown)
        tm_put(out, "No share made a lasting step or drifted.");
    else if (shown < charts.count)
        tm_putf(out, "Functions with smaller changes: %zu. --focus draws any of them.", charts.count - shown);
    else
        tm_put(out, "Times are in UTC. A thick line has a step or a drift.");
    tm_put(out, "</text>\n</svg>\n");
}
