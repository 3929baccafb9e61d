#include "write/overview.h"

#include "topics/gc/gc.h"
#include "topics/requests/requests.h"
#include "topics/topic.h"

void tm_plan_overview(struct tm_read_options *read)
{
    read->needs_if_recorded |=
        TM_NEED_THREADS | TM_NEED_TIMELINE | TM_NEED_COLLECTIONS | TM_NEED_REQUESTS | TM_NEED_PAUSED_CPU;
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        read->needs_if_recorded |= kind->needs;
    read->session.cuts_requests = true;
    tm_plan_gc_findings(read);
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
    struct tm_request_options details = {.is_beside_profiles = true};
    struct tm_question question = {.profile = options, .details = &details};
    overview->requests = tm_ask_topic(&tm_requests_topic, trace, &question, &error);
    if (!overview->requests && error.kind != TM_ERROR_MISSING) {
        tm_warn(trace->notes, "the routes are left out: %s", error.message);
        return;
    }
    if (trace->options->session.from.given || trace->options->session.to.given)
        tm_warn(trace->notes, "the routes' waits and pauses count only what lies between --from and --to; "
                              "`tracemill requests` follows each request to its end");
}

const struct tm_overview *tm_gather_overview(const struct tm_trace *trace, const struct tm_profile_options *options,
                                             const struct tm_profile *chosen)
{
    struct tm_overview *overview = TM_NEW(trace->pool, struct tm_overview);
    overview->notes.pool = trace->pool;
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
    const tm_collections *shown = tm_chosen_collections(trace);
    if (shown->count) {
        struct tm_collections_by_process split = tm_split_collections(trace->pool, trace->summary, shown);
        overview->gc_findings = tm_find_in_gc(&quiet, &split, true);
    }
    return overview;
}
