/* plot.c: heap size and pauses over time, as SVG. */
#include <math.h>

#include "base/escape.h"
#include "topics/gc/gc.h"

enum { WIDTH = 960, LEFT = 70, RIGHT = 930, CHART_HEIGHT = 170, PANEL_HEIGHT = 520, HEAP_BASE = 235, PAUSE_BASE = 465 };

/* Ticks are in the unit shown, of which one is `unit` bytes or nanoseconds. */
struct axis {
    double low, high, step, unit;
};

struct chart {
    struct tm_text *out;
    struct axis x, y;
    int base;
};

/* Rounds up to 1, 2 or 5 times a power of ten. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough)));
    if (rough > 5 * power)
        return 10 * power;
    if (rough > 2 * power)
        return 5 * power;
    if (rough > power)
        return 2 * power;
    return power;
}

static struct axis axis_of(int64_t low, int64_t high, double unit, double ticks)
{
    struct axis axis = {(double)low / unit, high > low ? (double)high / unit : (double)low / unit + 1, 0, unit};
    double rough = fmax(axis.high - axis.low, 1e-9) / ticks;
    axis.step = round_step(rough);
    return axis;
}

static double along(const struct axis *axis, double value)
{
    return fmin(1, fmax(0, (value - axis->low) / (axis->high - axis->low)));
}

static double x_of(const struct chart *chart, int64_t time)
{
    return LEFT + (RIGHT - LEFT) * along(&chart->x, (double)time / chart->x.unit);
}

static double y_of(const struct chart *chart, int64_t value)
{
    return chart->base - CHART_HEIGHT * along(&chart->y, (double)value / chart->y.unit);
}

static struct chart begin_chart(struct tm_text *out, const struct tm_summary *summary, int base, const char *title,
                                int64_t highest, double unit)
{
    struct chart chart = {out, axis_of(summary->from, summary->to, 1e9, 10), axis_of(0, highest, unit, 5), base};
    int steps = (int)ceil(chart.y.high / chart.y.step);
    chart.y.high = steps * chart.y.step;
    tm_putf(out, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", LEFT, base - CHART_HEIGHT - 12, title);
    for (int i = 0; i <= steps; i++) {
        double y = base - (double)CHART_HEIGHT * i / steps;
        tm_putf(out, "<path d='M%d %.1fH%d' stroke='%s'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT, y,
                RIGHT, i ? "#e2e2e2" : "#555", LEFT - 8, y + 4, i * chart.y.step);
    }
    for (int i = 0; i <= 10; i++) {
        double tick = (ceil(chart.x.low / chart.x.step) + i) * chart.x.step;
        double x = LEFT + (RIGHT - LEFT) * along(&chart.x, tick);
        if (tick <= chart.x.high)
            tm_putf(out,
                    "<path d='M%.1f %dv5' stroke='#555'/><text x='%.1f' y='%d' text-anchor='middle'>%.9g s</text>\n", x,
                    base, x, base + 19, tick);
    }
    return chart;
}

/* `place` counts from the right. */
static void put_legend(const struct chart *chart, int place, const char *colour, const char *label)
{
    int x = RIGHT - 70 - 80 * place, y = chart->base - CHART_HEIGHT - 12;
    tm_putf(chart->out, "<rect x='%d' y='%d' width='10' height='10' fill='%s'/><text x='%d' y='%d'>%s</text>\n", x,
            y - 9, colour, x + 15, y, label);
}

static void draw_sizes(const struct chart *chart, const tm_collections *rows, bool after)
{
    const char *colour = after ? "#0072b2" : "#999";
    put_legend(chart, !after, colour, after ? "after" : "before");
    for (int dots = 0; dots < 2; dots++) { /* the dots show a size that has no neighbour to draw a line to */
        tm_putf(chart->out, "<path class='%s-%s' fill='none' stroke='%s' stroke-width='%s' stroke-linecap='round' d='",
                after ? "after" : "before", dots ? "dots" : "line", colour, dots ? "4" : "1.2");
        bool begun = false;
        TM_EACH(const struct tm_collection, row, rows) {
            int64_t size = after ? row->heap_after : row->heap_before;
            if (size == TM_UNKNOWN)
                continue;
            tm_putf(chart->out, "%c%.1f %.1f%s\n", dots || !begun ? 'M' : 'L', x_of(chart, row->start),
                    y_of(chart, size), dots ? "h0.1" : "");
            begun = true;
        }
        tm_put(chart->out, "'/>\n");
    }
}

static void draw_pauses(const struct chart *chart, const tm_collections *rows)
{
    static const char *const colours[] = {"#009e73", "#e69f00", "#b2182b"}, *const labels[] = {"gen 0", "gen 1",
                                                                                               "gen 2"};
    for (int generation = TM_GEN0; generation <= TM_GEN2; generation++) {
        put_legend(chart, TM_GEN2 - generation, colours[generation], labels[generation]);
        tm_putf(chart->out, "<path class='pauses' fill='none' stroke='%s' stroke-width='2' d='", colours[generation]);
        TM_EACH(const struct tm_collection, row, rows)
            if (row->generation == generation && row->pause != TM_UNKNOWN)
                tm_putf(chart->out, "M%.1f %dV%.1f\n", x_of(chart, row->start), chart->base,
                        fmin(y_of(chart, row->pause), chart->base - 1));
        tm_put(chart->out, "'/>\n");
    }
}

void tm_plot_gc(struct tm_pool *pool, struct tm_text *out, const struct tm_summary *summary, const tm_collections *rows)
{
    struct tm_collections_by_process split = tm_split_collections(pool, summary, rows);
    size_t height = PANEL_HEIGHT * split.processes.count;
    tm_putf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu' "
            "font-family='sans-serif' font-size='12'>\n<title>Heap size and pauses</title>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
    for (size_t i = 0; i < split.processes.count; i++) {
        struct tm_process_id process = split.processes.at[i];
        tm_collections own = split.rows[process.index];
        tm_putf(out, "<g transform='translate(0 %zu)'>\n<text x='%d' y='26' font-size='16'>", i * PANEL_HEIGHT, LEFT);
        tm_put_xml(out, tm_gc_process_title(pool, tm_summary_process(summary, process)));
        tm_put(out, "</text>\n");
        struct chart heap = begin_chart(out, summary, HEAP_BASE, "Heap size, MB", tm_gc_peak_heap(&own), 1e6);
        draw_sizes(&heap, &own, false);
        draw_sizes(&heap, &own, true);
        int64_t longest = tm_collections_distribution(pool, &own, offsetof(struct tm_collection, pause)).max;
        struct chart pauses = begin_chart(out, summary, PAUSE_BASE, "Pause, ms", longest, 1e6);
        draw_pauses(&pauses, &own);
        tm_put(out, "</g>\n");
    }
    tm_put(out, "</svg>\n");
}
