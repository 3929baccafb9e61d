#include "fleet/survey/survey.h"

#include <math.h>

#include "base/time_units.h"
#include "fleet/store/results.h"
#include "fleet/store/vintage.h"
#include "fleet/survey/commands.h"
#include "fleet/survey/outliers.h"
#include "fleet/survey/trends.h"
#include "topics/functions/view.h"

struct surveying {
    struct tm_pool *pool;
    struct tm_index *index;
    struct tm_notes *notes;
    struct tm_survey *survey;
    struct tm_interner names; /* the id of a trace's name is its place, from 1 */
    tm_strings own;
};

/* One profile on its way to a sum. */
struct adding {
    const struct surveying *surveying;
    const struct tm_peer_figure *figure; /* or NULL */
    const char *unit;                    /* of the first trace */
    size_t traces, unlike;
    double total, timed_total, seconds; /* the last two are of the traces that give the figure */
    double *self;                       /* by function */
};

static void add_once(struct tm_pool *pool, struct tm_interner *seen, tm_strings *list, const char *text)
{
    if (text && tm_intern_string(seen, text) > list->count)
        TM_PUSH(pool, list, text);
}

static void describe_traces(struct tm_pool *pool, struct tm_survey *survey, struct tm_notes *notes)
{
    struct tm_interner processes = tm_interner_make(pool), keys = tm_interner_make(pool);
    struct tm_vintages vintages = {0};
    TM_EACH(const struct tm_surveyed_trace, trace, &survey->traces) {
        const struct tm_entry *entry = &trace->entry;
        if (!trace->counts) {
            survey->copies += entry->same_as != NULL;
            survey->failed += entry->same_as == NULL;
            continue;
        }
        survey->counted++;
        survey->with_loss += entry->loss || entry->status == TM_STATUS_PARTIAL;
        if (entry->covered != TM_UNKNOWN)
            survey->covered = tm_add(survey->covered, entry->covered);
        if (entry->start_utc != TM_UNKNOWN) {
            bool is_first = survey->first_utc == TM_UNKNOWN;
            survey->first_utc = is_first ? entry->start_utc : TM_MIN(survey->first_utc, entry->start_utc);
            survey->last_utc = is_first ? entry->start_utc : TM_MAX(survey->last_utc, entry->start_utc);
        }
        add_once(pool, &processes, &survey->processes, entry->process);
        TM_EACH(const struct tm_entry_label, label, &entry->labels)
            add_once(pool, &keys, &survey->label_keys, label->key);
        tm_vintages_add(&vintages, entry->method, entry->may_be_shaped);
    }
    tm_warn_of_vintages(&vintages, notes);
}

static bool list_traces(struct surveying *surveying, const char *folder, struct tm_error *error)
{
    struct tm_survey *survey = surveying->survey;
    const struct tm_results *results = tm_results_open(surveying->pool, folder, error);
    if (!results)
        return false;
    for (size_t place = 0; place < results->places.count; place++) {
        struct tm_stored_result result;
        bool counts = tm_results_read(results, place, surveying->pool, &result);
        if (!result.entry.name || tm_intern_string(&surveying->names, result.entry.name) <= survey->traces.count)
            continue;
        struct tm_surveyed_trace trace = {.entry = result.entry, .counts = counts};
        for (size_t i = 0; i < TM_FIGURES; i++)
            trace.figures[i].per_second = NAN;
        TM_PUSH(surveying->pool, &survey->traces, trace);
    }
    describe_traces(surveying->pool, survey, surveying->notes);
    return true;
}

/* NULL if there is no figure, or a running batch has changed the manifest since the index was opened. */
static struct tm_trace_figure *figure_of(const struct adding *adding, const struct tm_indexed_trace *indexed)
{
    uint32_t id = tm_interner_find(&adding->surveying->names, indexed->name, strlen(indexed->name));
    if (!adding->figure || !id || id == TM_ABSENT)
        return NULL;
    return &adding->surveying->survey->traces.at[id - 1].figures[adding->figure - tm_peer_figures];
}

static void add_rate(struct adding *adding, const struct tm_indexed_trace *indexed, struct tm_amount amount)
{
    struct tm_trace_figure *figure = figure_of(adding, indexed);
    bool has_length = indexed->covered != TM_UNKNOWN && indexed->covered > 0;
    if (!figure || !has_length || amount.value < 0 || strcmp(amount.unit, adding->figure->unit) != 0)
        return;
    double seconds = (double)indexed->covered / (double)TM_SECOND;
    figure->per_second = amount.value / seconds;
    adding->timed_total += amount.value;
    adding->seconds += seconds;
}

static bool is_function(const char *name)
{
    return !tm_is_charged_to_nobody(name) && strcmp(name, TM_NO_OWN_CODE) != 0;
}

static const char *heaviest_function(const struct tm_index *index, const struct tm_indexed_profile *profile)
{
    const char *heaviest = NULL;
    int64_t most = 0;
    TM_EACH(const struct tm_indexed_weight, weight, &profile->functions) {
        if (weight->self > most && is_function(tm_index_function_name(index, weight->function))) {
            heaviest = tm_index_function_name(index, weight->function);
            most = weight->self;
        }
    }
    return heaviest;
}

static void add_profile(void *context, const struct tm_indexed_profile *profile)
{
    struct adding *adding = context;
    struct tm_amount one = tm_amount_of(1, profile->unit), total = tm_amount_of((double)profile->total, profile->unit);
    add_rate(adding, profile->trace, total);
    struct tm_trace_figure *figure = figure_of(adding, profile->trace);
    const char *function = heaviest_function(adding->surveying->index, profile);
    if (figure && function)
        figure->function = function;
    if (!adding->unit)
        adding->unit = one.unit;
    if (strcmp(adding->unit, one.unit) != 0) {
        adding->unlike++;
        return;
    }
    adding->traces++;
    adding->total += total.value;
    TM_EACH(const struct tm_indexed_weight, weight, &profile->functions)
        adding->self[weight->function] += (double)weight->self * one.value;
}

static bool add_up(const struct surveying *surveying, const char *profile, tm_strings own, struct adding *adding,
                   struct tm_error *error)
{
    *adding = (struct adding){.surveying = surveying,
                              .figure = tm_figure_of_profile(profile),
                              .self = TM_ARRAY(surveying->pool, double, tm_index_function_count(surveying->index))};
    struct tm_index_scan scan = {.profile = profile, .own = own, .visit = add_profile, .context = adding};
    return tm_index_scan(surveying->index, &scan, error);
}

static struct tm_function_share largest_share(const struct adding *adding, bool only_own)
{
    const struct tm_index *index = adding->surveying->index;
    struct tm_function_share largest = {0};
    for (uint32_t function = 0; function < tm_index_function_count(index) && adding->total > 0; function++) {
        const char *name = tm_index_function_name(index, function);
        double percent = 100 * adding->self[function] / adding->total;
        bool is_foreign = only_own && !is_function(name);
        if (percent > largest.percent && !is_foreign)
            largest = (struct tm_function_share){.name = name, .percent = percent};
    }
    return largest;
}

static struct tm_survey_sum sum_of(const struct adding *adding, const char *profile)
{
    return (struct tm_survey_sum){.profile = profile,
                                  .figure = adding->figure,
                                  .traces = adding->traces,
                                  .per_second = adding->seconds > 0 ? adding->timed_total / adding->seconds : NAN};
}

/* Own code is scanned last, so that a trace's function is an own one where it has any. */
static bool sum_profile(const struct surveying *surveying, const char *profile, struct tm_error *error)
{
    struct adding adding;
    if (!add_up(surveying, profile, (tm_strings){0}, &adding, error))
        return false;
    if (adding.unlike)
        tm_warn(surveying->notes, "%zu traces have %s in another unit than the first, and are left out of its shares",
                adding.unlike, profile);
    struct tm_survey_sum sum = sum_of(&adding, profile);
    sum.heaviest = largest_share(&adding, false);
    if (surveying->own.count) {
        if (!add_up(surveying, profile, surveying->own, &adding, error))
            return false;
        sum.heaviest_own = largest_share(&adding, true);
    }
    TM_PUSH(surveying->pool, &surveying->survey->sums, sum);
    return true;
}

static void sum_pauses(const struct surveying *surveying)
{
    struct adding adding = {.surveying = surveying, .figure = &tm_peer_figures[TM_FIGURE_PAUSES]};
    TM_EACH(const struct tm_indexed_trace, indexed, tm_index_traces(surveying->index)) {
        if (indexed->gc_pause == TM_UNKNOWN)
            continue;
        adding.traces++;
        add_rate(&adding, indexed, tm_amount_of((double)indexed->gc_pause, "nanoseconds"));
    }
    if (adding.timed_total <= 0)
        return;
    TM_PUSH(surveying->pool, &surveying->survey->sums, sum_of(&adding, TM_GC_PART));
}

static tm_strings profiles_not_stored(struct tm_pool *pool, const struct tm_survey *survey)
{
    bool was_asked[TM_FIGURES] = {[TM_FIGURE_PAUSES] = true}; /* no option leaves them out */
    TM_EACH(const struct tm_survey_sum, sum, &survey->sums)
        if (sum->figure)
            was_asked[sum->figure - tm_peer_figures] = true;
    TM_EACH(const struct tm_surveyed_trace, trace, &survey->traces) {
        TM_EACH(const char *const, skipped, &trace->entry.skipped) {
            const struct tm_peer_figure *figure = tm_figure_of_profile(*skipped);
            if (figure)
                was_asked[figure - tm_peer_figures] = true;
        }
    }
    tm_strings profiles = {0};
    for (size_t i = 0; i < TM_FIGURES; i++)
        if (!was_asked[i])
            TM_PUSH(pool, &profiles, tm_peer_figures[i].profile);
    return profiles;
}

static bool is_host(const char *process)
{
    return strcmp(process, "dotnet") == 0 || strcmp(process, "w3wp") == 0 || strcmp(process, "System") == 0;
}

/* A process is named after its entry assembly, or else after the host that runs it. */
static tm_strings entry_assemblies(const struct surveying *surveying)
{
    tm_strings modules = {0};
    TM_EACH(const char *const, process, &surveying->survey->processes)
        if (!is_host(*process) && tm_index_has_module(surveying->index, *process))
            TM_PUSH(surveying->pool, &modules, *process);
    return modules;
}

const struct tm_survey *tm_survey_folder(struct tm_pool *pool, const char *folder, const char *folder_in_commands,
                                         tm_strings own, struct tm_notes *notes, struct tm_error *error)
{
    struct tm_survey *survey = TM_NEW(pool, struct tm_survey);
    *survey = (struct tm_survey){.folder = folder_in_commands, .first_utc = TM_UNKNOWN, .last_utc = TM_UNKNOWN};
    struct surveying surveying = {.pool = pool, .notes = notes, .survey = survey, .names = tm_interner_make(pool)};
    surveying.index = tm_index_open(pool, folder, notes, error);
    if (!surveying.index || !list_traces(&surveying, folder, error))
        return NULL;
    surveying.own = own.count ? own : entry_assemblies(&surveying);
    TM_EACH(const char *const, profile, tm_index_profiles(surveying.index))
        if (!sum_profile(&surveying, *profile, error))
            return NULL;
    bool has_own_code = false;
    TM_EACH(const struct tm_survey_sum, sum, &survey->sums)
        has_own_code |= sum->heaviest_own.name != NULL;
    if (own.count && !has_own_code)
        tm_warn(notes, "--own %s matches no function; `tracemill top` on this folder lists the names", own.at[0]);
    if (!has_own_code)
        own = (tm_strings){0};
    sum_pauses(&surveying);
    survey->not_stored = profiles_not_stored(pool, survey);
    tm_survey_trends(pool, surveying.index, own, survey);
    tm_find_outliers(pool, survey);
    TM_EACH(struct tm_outlier, outlier, &survey->outliers)
        outlier->command = tm_stored_report_command(pool, survey->folder, tm_peer_figures[outlier->figure].profile,
                                                    outlier->trace->entry.name, &own);
    TM_EACH(struct tm_survey_sum, sum, &survey->sums)
        sum->command = tm_stored_report_command(pool, survey->folder, sum->profile, NULL, &own);
    return survey;
}
