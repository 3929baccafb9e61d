#include "profiles/profile.h"

#include "base/text.h"
#include "profiles/advice.h"
#include "profiles/builder.h"
#include "profiles/default.h"
#include "transform/roots.h"

void tm_plan_session(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_session_options *session)
{
    const struct tm_profile_kind *kind = options->name ? tm_profile_kind_named(options->name) : NULL;
    session->needs |= TM_NEED_TOTALS | (kind ? kind->needs : tm_needs_of_default());
    if (options->with_details)
        session->needs |= kind ? kind->detail_needs : TM_NEED_MESSAGES;
    if (options->by & TM_BY_THREAD)
        session->needs |= TM_NEED_THREADS;
    if (options->by & TM_BY_REQUEST)
        session->needs |= TM_NEED_REQUESTS;
    if (options->shaping.repair)
        session->needs |= TM_NEED_TIMELINE;
    if (kind && kind->plan)
        kind->plan(pool, options->name, session);
}

static struct tm_selection selection_of(const struct tm_profile_kind *kind, const struct tm_profile_options *options)
{
    struct tm_selection selection = {
        .kind = kind,
        .name = options->name ? options->name : kind->name,
        .snapshot = options->snapshot,
        .with_state = options->with_state,
        .as_sampled = options->as_sampled,
        .no_rethrows = options->no_rethrows,
        .with_details = options->with_details,
        .source_names = options->shaping.source_names,
        .merged_threads = options->merged_threads,
        .intervals = options->intervals,
        .frame_rules = options->frame_rules,
    };
    if (kind->is_of_allocations) {
        selection.heaps = (options->large ? TM_TALLY_LARGE : 0) | (options->pinned ? TM_TALLY_PINNED : 0);
        selection.origin = options->allocation_origin;
    }
    return selection;
}

struct tm_profile *tm_make_profile(const struct tm_profile_context *context, const struct tm_profile_options *options,
                                   struct tm_error *error)
{
    const struct tm_profile_kind *kind =
        options->name ? tm_profile_kind_named(options->name) : tm_default_kind(context, options);
    const struct tm_summary *summary = &context->result->summary;
    bool lacks_time = summary->has_untimed_cpu && (!options->name || kind == tm_profile_kind_named("cpu"));
    struct tm_profile_options of_samples = *options;
    if (summary->sampled_profile && (!kind || lacks_time)) {
        of_samples.name = tm_format(context->result->pool, TM_EVENT_PROFILE "%s", summary->sampled_profile);
        options = &of_samples;
        kind = tm_profile_kind_named(options->name);
    }
    if (lacks_time)
        tm_warn(context->notes,
                "the recording does not tell how long its samples of %s are, so this is %s and has no time; record for "
                "longer, or with -e cpu-clock",
                summary->sampled_profile, options->name);
    if (!kind) {
        tm_explain_no_default(context, error);
        return NULL;
    }
    struct tm_selection selection = selection_of(kind, options);
    struct tm_profile *profile = kind->build(context, &selection, error);
    if (!profile || profile->samples.count)
        return profile;
    if (kind->may_be_empty && kind->may_be_empty(context, &selection))
        return profile;
    tm_explain_empty_profile(context, &selection, profile, error);
    return NULL;
}
