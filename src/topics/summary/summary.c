#include "topics/summary/summary.h"

#include "model/route_totals.h"
#include "topics/findings/finder.h"
#include "topics/functions/own.h"
#include "topics/functions/suspects.h"
#include "topics/summary/blind_spots.h"
#include "transform/roots.h"

/* Of the tables in the answers that findings are made from. */
enum { ROWS = 10 };

/* A finding is prose, so it spells names for a person in every format. */
static struct tm_question question_for_finders(const struct tm_question *question, const struct tm_read_options *read)
{
    enum tm_name_style style = read->naming.style;
    return (struct tm_question){
        .profile = {.by = TM_BY_NONE,
                    .frame_rules = question->profile.frame_rules,
                    .shaping.source_names = style == TM_STYLE_DEFAULT || style == TM_STYLE_SOURCE},
        .view = {.rows = ROWS, .for_text = true},
    };
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_question *asked = TM_NEW(pool, struct tm_question);
    *asked = question_for_finders(question, read);
    tm_plan_profile(pool, &asked->profile, read);
    for (const struct tm_finder *const *finder = tm_finders; *finder; finder++)
        if ((*finder)->plan)
            (*finder)->plan(pool, asked, read);
    read->takes_stored_profiles = true;
}

static int by_rank(const void *left, const void *right, void *unused)
{
    const struct tm_finding *a = left, *b = right;
    if (tm_finding_is_alarm(a->kind) != tm_finding_is_alarm(b->kind))
        return tm_finding_is_alarm(a->kind) ? -1 : 1;
    return TM_COMPARE(tm_finding_stake(b), tm_finding_stake(a));
}

tm_findings tm_rank_findings(struct tm_pool *pool, const tm_findings *found)
{
    tm_findings sorted = {0}, kept = {0};
    TM_EACH(const struct tm_finding, finding, found)
        TM_PUSH(pool, &sorted, *finding);
    TM_SORT(pool, &sorted, by_rank, NULL);
    bool is_kept[TM_FINDING_KINDS] = {0};
    TM_EACH(const struct tm_finding, finding, &sorted) {
        if (!is_kept[finding->kind])
            TM_PUSH(pool, &kept, *finding);
        is_kept[finding->kind] = true;
    }
    return kept;
}

static void run_finders(struct tm_search *search)
{
    bool is_recorded = search->trace->kind == TM_TRACE_RECORDED;
    for (const struct tm_finder *const *finder = tm_finders; *finder; finder++)
        if (is_recorded || (*finder)->takes_stored_profiles)
            (*finder)->find(search);
}

/* Of the stack last loaded. */
static uint32_t place_of_stack(struct tm_view *view)
{
    if (view->type)
        return view->type;
    uint32_t words = view->steps.at[view->leaf].named ? 0 : tm_words_for_unnamed(view);
    return words ? words : tm_view_self(view);
}

static struct tm_heaviest find_heaviest(struct tm_search *search)
{
    const struct tm_profile *profile = tm_search_profile(search, NULL);
    if (!profile)
        return (struct tm_heaviest){0};
    struct tm_view view = tm_view_make(search->pool, profile, search->question.view);
    struct tm_table ranking = tm_ranking_make(search->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_view_load(&view, sample->key.stack);
        tm_ranking_add(&ranking, place_of_stack(&view), 0, sample, sample->values[view.column]);
    }
    if (!ranking.count || view.total <= 0)
        return (struct tm_heaviest){0};
    tm_ranking_sort(&view, &ranking);
    const struct tm_rank *first = tm_table_row(&ranking, 0);
    return (struct tm_heaviest){.profile = profile->name,
                                .name = tm_view_text(&view, first->name),
                                .percent = tm_percent(first->weight, view.total),
                                .command = TM_COMMAND(search, "top", NULL)};
}

/* Only gaps in a profile that the reader is shown can mislead. The requests were planned for other findings, so the
 * profile is not to warn of them. */
static void warn_of_gaps(struct tm_trace *trace, struct tm_search *search, const struct tm_digest *digest)
{
    struct tm_read_options options = *trace->options;
    options.session.needs &= ~(unsigned)TM_NEED_REQUESTS;
    struct tm_trace without_requests = *trace;
    without_requests.options = &options;
    tm_strings shown = {0};
    if (digest->heaviest.name)
        TM_PUSH(trace->pool, &shown, NULL);
    TM_EACH(const struct tm_finding, finding, &digest->findings)
        if (finding->place.profile && finding->place.function)
            TM_PUSH(trace->pool, &shown, finding->place.profile);
    TM_EACH(const char *, name, &shown) {
        const struct tm_profile *profile = tm_search_profile(search, *name);
        if (profile)
            tm_warn_of_gaps(&without_requests, profile);
    }
}

static void warn_of_unmatched_own(struct tm_trace *trace, struct tm_search *search)
{
    const struct tm_profile *profile = trace->options->own.count ? tm_search_profile(search, NULL) : NULL;
    if (!profile)
        return;
    struct tm_view view = tm_view_make(trace->pool, profile, (struct tm_view_options){.own = trace->options->own});
    tm_warn_of_unmatched_own(&view, trace->notes);
}

/* A process with a runtime goes before any without. */
static bool is_busier(const struct tm_process *process, const struct tm_process *other)
{
    if (!process->runtime != !other->runtime)
        return process->runtime;
    return process->cpu_time > other->cpu_time;
}

static void describe_recording(struct tm_trace *trace, struct tm_digest *digest)
{
    const struct tm_summary *summary = trace->summary;
    const struct tm_read_options *options = trace->options;
    digest->summary = summary;
    digest->duration = summary->events ? TM_MAX(summary->to - summary->from, 0) : TM_UNKNOWN;
    digest->is_filtered = options->processes.count || options->threads.count || options->session.from.given ||
                          options->session.to.given || options->session.request_filters.count;
    digest->profiles = tm_trace_profiles(trace);
    digest->collections = trace->collections->count;
    for (uint32_t i = 0; i < summary->processes.count; i++) {
        const struct tm_process *process = &summary->processes.at[i];
        if (!tm_process_is_real(summary, process) || !tm_process_is_chosen(trace->choice, (struct tm_process_id){i}))
            continue;
        digest->processes++;
        if (!digest->process || is_busier(process, digest->process))
            digest->process = process;
    }
    if (summary->requests)
        TM_EACH(const struct tm_route, route, &summary->requests->routes)
            if (tm_process_is_chosen(trace->choice, route->process))
                digest->requests += route->count;
}

static void describe_stored_profile(const struct tm_trace *trace, struct tm_digest *digest)
{
    const struct tm_profile *profile = trace->imported;
    digest->duration = profile->duration ? profile->duration : TM_UNKNOWN;
    for (size_t i = 0; i < profile->column_count && !tm_profile_is_untyped(profile); i++)
        TM_PUSH(trace->pool, &digest->profiles, profile->columns[i].type);
}

static const char *shareable_loss(const struct tm_trace *trace)
{
    if (!trace->notes->first_loss)
        return NULL;
    struct tm_notes only = {.pool = trace->pool, .local_paths = trace->notes->local_paths};
    tm_warn(&only, "%s", trace->notes->first_loss);
    return tm_shareable_warnings(trace->pool, &only).at[0];
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_digest *digest = TM_NEW(trace->pool, struct tm_digest);
    /* Each topic warns of what it lacks, and the blind spots say that once. */
    struct tm_trace *muted = tm_copy(trace->pool, trace, sizeof *trace);
    muted->notes = tm_copy(trace->pool, trace->notes, sizeof *trace->notes);
    muted->notes->lines = muted->notes->local_paths = (tm_strings){0};
    muted->notes->pool = trace->pool;
    struct tm_search search = {
        .pool = trace->pool, .trace = muted, .question = question_for_finders(question, trace->options)};
    const struct tm_summary_question *details = question->details;
    if (details) {
        search.options_for = details->options_for;
        search.context = details->context;
    }
    run_finders(&search);
    digest->title = trace->title;
    digest->findings = tm_rank_findings(trace->pool, &search.findings);
    if (!digest->findings.count)
        digest->heaviest = find_heaviest(&search);
    if (trace->kind == TM_TRACE_RECORDED)
        describe_recording(muted, digest);
    else
        describe_stored_profile(trace, digest);
    digest->blind_spots = tm_find_blind_spots(muted);
    digest->loss = shareable_loss(trace);
    warn_of_gaps(trace, &search, digest);
    warn_of_unmatched_own(trace, &search);
    return digest;
}

const struct tm_topic tm_summary_topic = {
    .name = "summary",
    .needs = TM_NEED_COLLECTIONS | TM_NEED_REQUESTS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_summary,
};
