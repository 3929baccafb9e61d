#include "write/overview.h"

#include "topics/requests/requests.h"
#include "topics/topic.h"

/* As a command asks it, without the options that shape or choose the page's profiles. */
static struct tm_question plain_question(const struct tm_profile_options *options)
{
    return (struct tm_question){.profile = {.frame_rules = options->frame_rules, .shaping.source_names = true}};
}

void tm_plan_overview(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read)
{
    struct tm_question *question = TM_NEW(pool, struct tm_question);
    *question = plain_question(options);
    struct tm_read_options planned = *read;
    tm_plan_topic(pool, &tm_summary_topic, question, &planned);
    tm_plan_topic(pool, &tm_gc_topic, question, &planned);
    tm_plan_topic(pool, &tm_requests_topic, question, &planned);
    planned.session.needs |= TM_NEED_THREADS | TM_NEED_TIMELINE | TM_NEED_EXTENTS;
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        planned.session.needs |= kind->needs;

    /* None of these needs is a reason to refuse an input. */
    read->needs_if_recorded |= planned.needs_if_recorded | planned.session.needs;
    planned.session.needs = read->session.needs;
    read->session = planned.session;
    read->session.cuts_requests = true;
}

/* The summary has no filter of collections. Its warnings are dropped, since the page's profiles give them too. */
static const struct tm_digest *ask_summary(const struct tm_trace *trace, const struct tm_question *question)
{
    struct tm_read_options *unfiltered = tm_copy(trace->pool, trace->options, sizeof *unfiltered);
    unfiltered->gc_filter = (struct tm_gc_filter){0};
    struct tm_notes muted = *trace->notes;
    muted.pool = trace->pool;
    muted.lines = muted.local_paths = (tm_strings){0};
    struct tm_trace asked = *trace;
    asked.options = unfiltered;
    asked.notes = &muted;
    struct tm_error never = {0};
    return tm_ask_topic(&tm_summary_topic, &asked, question, &never);
}

static const struct tm_gc_answer *ask_gc(struct tm_trace *trace, const struct tm_question *question)
{
    struct tm_error error = {0};
    const struct tm_gc_answer *answer = tm_ask_topic(&tm_gc_topic, trace, question, &error);
    if (!answer && tm_gc_filter_is_set(&trace->options->gc_filter))
        tm_warn(trace->notes, "%s", error.message);
    return answer;
}

static void list_profile(struct tm_pool *pool, struct tm_overview *overview, const struct tm_profile *profile)
{
    const struct tm_profile_kind *kind = tm_profile_kind_named(profile->name);
    TM_PUSH(pool, &overview->profiles,
            (struct tm_shown_profile){.profile = profile, .summary = kind ? kind->summary : ""});
}

static void add_profile(struct tm_overview *overview, struct tm_trace *trace, struct tm_profile_options options,
                        const char *name)
{
    struct tm_error error = {0};
    options.name = name;
    const struct tm_profile *profile = tm_trace_profile(trace, &options, &error);
    if (!profile) {
        tm_warn(trace->notes, "%s is left out: %s", name, error.message);
        return;
    }
    tm_warn_of_gaps(trace, profile);
    list_profile(trace->pool, overview, profile);
}

static void add_requests(struct tm_overview *overview, struct tm_trace *trace, struct tm_profile_options options)
{
    struct tm_error error = {0};
    struct tm_request_options details = {.is_beside_profiles = true, .over_time = true};
    struct tm_question question = {.profile = options, .details = &details};
    overview->requests = tm_ask_topic(&tm_requests_topic, trace, &question, &error);
    if (!overview->requests && error.kind != TM_ERROR_MISSING) {
        tm_warn(trace->notes, "the routes are left out: %s", error.message);
        return;
    }
    if (trace->options->session.from.given || trace->options->session.to.given)
        tm_warn(trace->notes, "the routes' waits and pauses count only what lies between --from and --to, also in "
                              "findings; `tracemill requests` and `summary` follow each request to its end");
}

const struct tm_overview *tm_gather_overview(const struct tm_trace *trace, const struct tm_profile_options *options,
                                             const struct tm_profile *chosen)
{
    struct tm_overview *overview = TM_NEW(trace->pool, struct tm_overview);
    struct tm_question question = plain_question(options);
    *overview = (struct tm_overview){.read = trace->options,
                                     .options = *options,
                                     .digest = ask_summary(trace, &question),
                                     .notes.pool = trace->pool};
    if (trace->kind != TM_TRACE_RECORDED)
        return overview;
    struct tm_trace quiet = *trace;
    quiet.notes = &overview->notes;
    struct tm_profile_options others = *options;
    others.weight = TM_WEIGHT_DEFAULT;

    bool is_chosen_listed = false;
    tm_strings names = tm_trace_profiles(&quiet);
    TM_EACH(const char *, name, &names) {
        if (chosen && strcmp(*name, chosen->name) == 0) {
            list_profile(trace->pool, overview, chosen);
            is_chosen_listed = true;
        } else {
            add_profile(overview, &quiet, others, *name);
        }
    }
    if (chosen && !is_chosen_listed)
        list_profile(trace->pool, overview, chosen);
    if (trace->summary->requests->count)
        add_requests(overview, &quiet, others);
    overview->gc = ask_gc(&quiet, &question);
    return overview;
}
