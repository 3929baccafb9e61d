#include "fleet/trend/gather.h"

#include "base/number.h"
#include "fleet/store/vintage.h"
#include "record/recipes.h"
#include "topics/functions/view.h"
#include "transform/common.h"

static const double LEAST_PERCENT = 0.5, LEAST_PAUSE_PERCENT = 0.1;
static const char NO_GROUP[] = "[none]";

struct gathering {
    struct tm_pool *pool;
    const struct tm_index *index;
    struct tm_trend_choice *choice;
    struct tm_trend_question *question;
    struct tm_vintages of_all, of_used;
    struct tm_common common;
    struct tm_error refusal; /* of the first profile that is unlike those before it */
    size_t seen, undated, empty, other_unit, cut;
    bool has_focus, has_function;
};

static const char *label_value(const struct tm_indexed_trace *trace, const char *key)
{
    size_t size = strlen(key);
    TM_EACH(const char *const, label, &trace->labels)
        if (tm_starts_with(*label, key) && (*label)[size] == '=')
            return *label + size + 1;
    return NULL;
}

static const char *group_of(const struct gathering *gathering, const struct tm_indexed_trace *trace)
{
    const char *key = gathering->choice->label;
    if (!key)
        return "all";
    const char *value = label_value(trace, key);
    if (!value && strcmp(key, "process") == 0)
        value = trace->process;
    return value ? value : NO_GROUP;
}

/* NULL if the trace is left out. */
static struct tm_trend_trace *add_trace(struct gathering *gathering, const struct tm_indexed_trace *trace,
                                        const char *unit, int64_t total)
{
    gathering->seen++;
    if (trace->start_utc == TM_UNKNOWN || trace->start_utc < 0) {
        gathering->undated++;
        return NULL;
    }
    if (total <= 0) {
        gathering->empty++;
        return NULL;
    }
    const char *known = gathering->choice->unit;
    bool only_one_is_folded = known && (*known == '\0') != (*unit == '\0');
    if (only_one_is_folded) {
        gathering->other_unit++;
        return NULL;
    }
    if (gathering->refusal.kind)
        return NULL;
    struct tm_value_type type = {.type = gathering->choice->profile, .unit = unit};
    if (!tm_common_add_type(&gathering->common, type, &gathering->refusal)) {
        tm_error_locate(&gathering->refusal, trace->name);
        return NULL;
    }
    gathering->choice->unit = gathering->common.shown.unit;
    struct tm_trend_question *question = gathering->question;
    tm_vintages_add(&gathering->of_used, (uint32_t)trace->method, trace->may_be_shaped);
    bool is_older_method = tm_is_older_vintage(&gathering->of_all, (uint32_t)trace->method);
    struct tm_trend_trace added = {.group = group_of(gathering, trace),
                                   .start_utc = trace->start_utc,
                                   .total = total,
                                   .is_older_method = is_older_method,
                                   .is_partial = trace->is_partial,
                                   .has_lost_events = trace->loss && !trace->is_partial};
    TM_PUSH(gathering->pool, &question->traces, added);
    return &question->traces.at[question->traces.count - 1];
}

static void add_profile(void *context, const struct tm_indexed_profile *profile)
{
    struct gathering *gathering = context;
    struct tm_trend_trace *trace = add_trace(gathering, profile->trace, profile->unit, profile->total);
    if (!trace)
        return;
    trace->focused = profile->focused;
    size_t count = 0;
    TM_EACH(const struct tm_indexed_weight, function, &profile->functions)
        count += function->self > 0;
    struct tm_trend_weight *weights = TM_ARRAY(gathering->pool, struct tm_trend_weight, count);
    TM_EACH(const struct tm_indexed_weight, function, &profile->functions) {
        if (function->self > 0)
            weights[trace->weight_count++] = (struct tm_trend_weight){function->function, function->self};
    }
    trace->weights = weights;
    gathering->has_focus |= profile->focused > 0;
    /* Names in brackets, such as [no own code] and [recorder], are there whatever --own says. */
    for (size_t i = 0; i < count && !gathering->has_function; i++)
        gathering->has_function = *tm_index_function_name(gathering->index, weights[i].function) != '[';
}

static bool gather_pauses(struct gathering *gathering, const tm_indexed_traces *traces, struct tm_error *error)
{
    if (gathering->choice->focus || gathering->choice->own.count)
        return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "pauses have no functions; leave out --focus and --own");
    gathering->question->focus = "GC pause";
    gathering->question->least_percent = LEAST_PAUSE_PERCENT;
    TM_EACH(const struct tm_indexed_trace, indexed, traces) {
        if (indexed->gc_pause == TM_UNKNOWN || indexed->covered == TM_UNKNOWN)
            continue;
        struct tm_trend_trace *trace = add_trace(gathering, indexed, "nanoseconds", indexed->covered);
        if (trace)
            trace->focused = indexed->gc_pause;
    }
    return gathering->seen || tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                                      "no trace shows that it recorded collections; record with `%s`",
                                      tm_recipe_command(gathering->pool, TM_RECIPE_GC, TM_TOOL_TRACEMILL));
}

/* The function's whole name, if only one has the text. */
static const char *name_of_focus(const tm_strings *names, const char *focus)
{
    const char *only = NULL;
    TM_EACH(const char *const, name, names) {
        if (!strstr(*name, focus))
            continue;
        if (only)
            return focus;
        only = *name;
    }
    return only ? only : focus;
}

static bool fail_for_profile(struct tm_pool *pool, const char *name, const tm_strings *profiles, struct tm_error *error)
{
    struct tm_text list = {.pool = pool};
    TM_EACH(const char *const, profile, profiles)
        tm_put_item(&list, *profile);
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no trace has the profile %s; run `tracemill batch` with -p %s, or choose from: %s", name, name,
                   list.size ? tm_text_string(&list) : TM_GC_TREND);
}

/* Most names come at the end of a trace, so in a cut one the weight of functions goes to `?`, and waits look like work.
 * Cut traces are like each other in that, so a group that has no others keeps them. */
static void leave_out_cut_traces(struct gathering *gathering)
{
    struct tm_trend_question *question = gathering->question;
    struct tm_interner groups = tm_interner_make(gathering->pool);
    bool *has_whole = TM_ARRAY(gathering->pool, bool, question->traces.count + 1); /* by group */
    TM_EACH(const struct tm_trend_trace, trace, &question->traces) {
        uint32_t group = tm_intern_string(&groups, trace->group);
        has_whole[group] |= !trace->is_partial;
    }
    size_t kept = 0;
    TM_EACH(const struct tm_trend_trace, trace, &question->traces)
        if (!trace->is_partial || !has_whole[tm_intern_string(&groups, trace->group)])
            question->traces.at[kept++] = *trace;
    gathering->cut = question->traces.count - kept;
    question->traces.count = kept;
}

static bool gather_profiles(struct gathering *gathering, struct tm_index *index, struct tm_error *error)
{
    struct tm_trend_choice *choice = gathering->choice;
    struct tm_trend_question *question = gathering->question;
    struct tm_index_scan scan = {.profile = choice->profile,
                                 .focus = choice->focus,
                                 .own = choice->own,
                                 .visit = add_profile,
                                 .context = gathering};
    if (!tm_index_scan(index, &scan, error))
        return false;
    if (gathering->refusal.kind) {
        *error = gathering->refusal;
        return false;
    }
    if (!gathering->seen)
        return fail_for_profile(gathering->pool, choice->profile, tm_index_profiles(index), error);
    if (question->traces.count && choice->focus && !gathering->has_focus)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "no function of %s has '%s' in its name; `tracemill top` on this folder lists the names",
                       choice->profile, choice->focus);
    if (question->traces.count && choice->own.count && !gathering->has_function)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "--own %s matches no function of %s; `tracemill top` on this folder lists the names",
                       choice->own.at[0], choice->profile);
    leave_out_cut_traces(gathering);
    for (uint32_t function = 0; function < tm_index_function_count(index); function++)
        TM_PUSH(gathering->pool, &question->names, tm_index_function_name(index, function));
    question->focus = choice->focus ? name_of_focus(&question->names, choice->focus) : NULL;
    question->counts_samples = choice->unit && strcmp(choice->unit, "count") == 0;
    question->least_percent = LEAST_PERCENT;
    return true;
}

static void warn_of_left_out(const struct gathering *gathering, size_t all, struct tm_notes *notes)
{
    const struct tm_trend_choice *choice = gathering->choice;
    size_t lacking = all - gathering->seen + gathering->empty;
    if (lacking && strcmp(choice->profile, TM_GC_TREND) == 0)
        tm_warn(notes, "%zu of %zu traces do not show that they recorded collections, and are left out", lacking, all);
    else if (lacking)
        tm_warn(notes, "%zu of %zu traces have no %s, and are left out", lacking, all, choice->profile);
    if (gathering->cut)
        tm_warn(notes,
                "%zu of %zu traces were cut or damaged, and are left out, as missing names would look like steps",
                gathering->cut, all);
    if (gathering->undated)
        tm_warn(notes, "%zu of %zu traces do not say when they started, and are left out", gathering->undated, all);
    if (gathering->other_unit)
        tm_warn(notes, "%zu of %zu traces have %s in another unit than %s, and are left out", gathering->other_unit,
                all, choice->profile, choice->unit);
}

/* Of the traces that are used, those that may mislead. */
struct doubts {
    size_t unlabelled, partial, lossy;
};

static struct doubts count_doubts(const struct tm_trend_question *question)
{
    struct doubts doubts = {0};
    TM_EACH(const struct tm_trend_trace, trace, &question->traces) {
        doubts.unlabelled += trace->group == NO_GROUP;
        doubts.partial += trace->is_partial;
        doubts.lossy += trace->has_lost_events;
    }
    return doubts;
}

static void warn_of_doubts(struct doubts doubts, size_t used, const char *label, struct tm_notes *notes)
{
    if (doubts.partial)
        tm_warn(notes, "%zu of %zu traces were cut or damaged, and count with what could be read", doubts.partial,
                used);
    if (doubts.lossy)
        tm_warn(notes, "%zu of %zu traces lost events while they were recorded, so their shares may be wrong",
                doubts.lossy, used);
    if (doubts.unlabelled)
        tm_warn(notes, "%zu of %zu traces have no label %s, and are in the group %s", doubts.unlabelled, used, label,
                NO_GROUP);
}

static bool fail_for_label(struct tm_pool *pool, const char *key, const tm_indexed_traces *traces,
                           struct tm_error *error)
{
    struct tm_text list = {.pool = pool};
    tm_strings labels = traces->at ? traces->at[0].labels : (tm_strings){0};
    TM_EACH(const char *const, label, &labels)
        tm_put_item(&list, tm_format(pool, "%.*s", (int)strcspn(*label, "="), *label));
    tm_put_item(&list, "process");
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no trace has the label %s; `tracemill batch --label-from` sets labels, and --by now takes: %s", key,
                   tm_text_string(&list));
}

bool tm_gather_trend(struct tm_pool *pool, struct tm_index *index, struct tm_trend_choice *choice,
                     struct tm_trend_question *question, struct tm_notes *notes, struct tm_error *error)
{
    const tm_indexed_traces *traces = tm_index_traces(index);
    const tm_strings *profiles = tm_index_profiles(index);
    if (!choice->profile)
        choice->profile = profiles->count ? profiles->at[0] : TM_GC_TREND;
    struct gathering gathering = {
        .pool = pool, .index = index, .choice = choice, .question = question, .common.pool = pool};
    TM_EACH(const struct tm_indexed_trace, trace, traces)
        tm_vintages_add(&gathering.of_all, (uint32_t)trace->method, trace->may_be_shaped);
    bool is_gc = strcmp(choice->profile, TM_GC_TREND) == 0;
    if (!(is_gc ? gather_pauses(&gathering, traces, error) : gather_profiles(&gathering, index, error)))
        return false;
    if (!question->traces.count)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "no trace has both a time of its start and some %s; speedscope files have no such time, so run "
                       "`tracemill batch -p %s` on the nettrace or ETL files",
                       choice->profile, choice->profile);
    struct doubts doubts = count_doubts(question);
    if (doubts.unlabelled == question->traces.count)
        return fail_for_label(pool, choice->label, traces, error);
    warn_of_left_out(&gathering, traces->count, notes);
    warn_of_doubts(doubts, question->traces.count, choice->label, notes);
    tm_warn_of_vintages(&gathering.of_used, notes);
    return true;
}
