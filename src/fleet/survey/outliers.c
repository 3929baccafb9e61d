#include "fleet/survey/outliers.h"

#include <math.h>

#include "base/table.h"
#include "base/time_units.h"
#include "fleet/trend/levels.h"

static const double LEAST_RATIO = 2;
static const double DEVIATION_PER_MAD = 1.4826; /* for a normal distribution */
/* The largest of n normal values lies about sqrt(2 ln n) deviations up. An outlier lies this many beyond that. */
static const double MARGIN = 2;

typedef TM_VEC(const struct tm_surveyed_trace *) trace_list;

/* In a cut trace waits look like work, and a shaped one may have been filtered. */
static bool is_comparable(const struct tm_surveyed_trace *trace)
{
    const struct tm_entry *entry = &trace->entry;
    return trace->counts && entry->status != TM_STATUS_PARTIAL && !entry->may_be_shaped &&
           entry->covered != TM_UNKNOWN && entry->covered > 0;
}

static bool was_looked_for(const struct tm_entry *entry, const char *profile)
{
    TM_EACH(const char *const, skipped, &entry->skipped)
        if (strcmp(*skipped, profile) == 0)
            return true;
    return false;
}

/* NAN if it is unknown. A trace without such events had none only if it would have recorded them. */
static double rate_of(const struct tm_surveyed_trace *trace, enum tm_figure_id figure)
{
    const struct tm_entry *entry = &trace->entry;
    const struct tm_peer_figure *kind = &tm_peer_figures[figure];
    double rate = trace->figures[figure].per_second;
    if (!entry->has_default_events)
        return figure == TM_FIGURE_PAUSES && rate <= 0 ? NAN : rate;
    return isnan(rate) && kind->may_be_absent && was_looked_for(entry, kind->profile) ? 0 : rate;
}

/* Load multiplies figures, so they are compared as logarithms. The addend keeps small ones from counting. */
static double level_of(double rate, enum tm_figure_id figure)
{
    return log(rate + tm_peer_figures[figure].least_excess);
}

/* `rates` is overwritten. */
static double least_outlying_ratio(double *rates, size_t count, double median, enum tm_figure_id figure)
{
    for (size_t i = 0; i < count; i++)
        rates[i] = fabs(level_of(rates[i], figure) - level_of(median, figure));
    double deviation = DEVIATION_PER_MAD * tm_median(rates, count);
    return fmax(LEAST_RATIO, exp(deviation * (sqrt(2 * log((double)count)) + MARGIN)));
}

static void compare(struct tm_pool *pool, const trace_list *peers, enum tm_figure_id figure, tm_outliers *outliers)
{
    double *rates = TM_ARRAY(pool, double, peers->count);
    size_t count = 0;
    for (size_t i = 0; i < peers->count; i++)
        if (!isnan(rate_of(peers->at[i], figure)))
            rates[count++] = rate_of(peers->at[i], figure);
    if (count < TM_FEWEST_COMPARED)
        return;
    double median = tm_median(rates, count), least_excess = tm_peer_figures[figure].least_excess;
    double least_ratio = least_outlying_ratio(rates, count, median, figure);
    for (size_t i = 0; i < peers->count; i++) {
        const struct tm_surveyed_trace *trace = peers->at[i];
        double rate = rate_of(trace, figure), seconds = (double)trace->entry.covered / (double)TM_SECOND;
        double ratio = (rate + least_excess) / (median + least_excess);
        bool is_more_than_a_blip = (rate - median) * seconds >= least_excess;
        if (ratio >= least_ratio && is_more_than_a_blip)
            TM_PUSH(pool, outliers,
                    (struct tm_outlier){
                        .trace = trace, .figure = figure, .median = median, .peers = count - 1, .ratio = ratio});
    }
}

static int farthest_first(const void *left, const void *right, void *unused)
{
    const struct tm_outlier *a = left, *b = right;
    return TM_COMPARE(b->ratio, a->ratio);
}

void tm_find_outliers(struct tm_pool *pool, struct tm_survey *survey)
{
    struct tm_interner kinds = tm_interner_make(pool);
    TM_VEC(trace_list) groups = {0};
    TM_EACH(const struct tm_surveyed_trace, trace, &survey->traces) {
        if (!is_comparable(trace))
            continue;
        const char *process = trace->entry.process ? trace->entry.process : "";
        uint32_t kind = tm_intern_string(&kinds, tm_format(pool, "%u %s", trace->entry.method, process));
        TM_COVER(pool, &groups, kind);
        trace_list *peers = &groups.at[kind];
        TM_PUSH(pool, peers, trace);
    }
    TM_EACH(const trace_list, peers, &groups) {
        if (peers->count < TM_FEWEST_COMPARED)
            continue;
        survey->compared += peers->count;
        for (enum tm_figure_id figure = 0; figure < TM_FIGURES; figure++)
            compare(pool, peers, figure, &survey->outliers);
    }
    TM_SORT(pool, &survey->outliers, farthest_first, NULL);
}
