#include "topics/functions/samples.h"

#include "model/verdicts.h"
#include "names/frame_name.h"
#include "names/known_frames.h"
#include "topics/functions/own.h"
#include "topics/topic.h"
#include "transform/roots.h"

static bool is_managed(const struct tm_view *view, const struct tm_sample *sample)
{
    uint32_t state = tm_profile_label_value(view->profile, sample->key.labels, "state");
    if (state)
        return strcmp(tm_view_text(view, state), "managed") == 0;
    const struct tm_stack_tree *tree = view->profile->tree;
    return tm_frame_is_managed(tree, tm_tree_frame(tree, view->steps.at[view->leaf].frame));
}

static bool is_known_wait(struct tm_view *view, const struct tm_sample *sample)
{
    uint32_t key = tm_profile_label_value(view->profile, sample->key.labels, "verdict");
    if (!key)
        return tm_view_waits(view);
    const struct tm_verdict_info *verdict = &tm_verdicts[tm_verdict_with_key(tm_view_text(view, key))];
    return !verdict->is_work && !verdict->is_guess;
}

static struct tm_sample_sides split_samples(struct tm_view *view)
{
    struct tm_sample_side empty = {.by_leaf = tm_ranking_make(view->pool), .by_own_frame = tm_ranking_make(view->pool)};
    struct tm_sample_sides sides = {.managed = empty, .external = empty};
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        int64_t weight = sample->values[view->column];
        tm_view_load(view, sample->key.stack);
        const struct tm_step *leaf = &view->steps.at[view->leaf];
        bool managed = is_managed(view, sample);
        struct tm_sample_side *side = managed ? &sides.managed : &sides.external;
        side->weight += weight;
        side->waiting += is_known_wait(view, sample) ? weight : 0;
        tm_ranking_add(&side->by_leaf, leaf->name, 0, sample, weight);
        tm_ranking_add(&side->by_own_frame, tm_view_innermost_own(view, view->steps.count), 0, sample, weight);
    }
    tm_ranking_sort(view, &sides.managed.by_leaf);
    tm_ranking_sort(view, &sides.managed.by_own_frame);
    tm_ranking_sort(view, &sides.external.by_leaf);
    tm_ranking_sort(view, &sides.external.by_own_frame);
    return sides;
}

/* The function that made the call, which is what --wait-frame and --work-frame take. */
static uint32_t innermost_function(const struct tm_view *view)
{
    const struct tm_stack_tree *tree = view->profile->tree;
    for (size_t i = view->steps.count; i--;) {
        const struct tm_step *step = &view->steps.at[i];
        bool is_gc_poll = tm_frame_role(tm_recorded_name(tree, tm_tree_frame(tree, step->frame))) == TM_ROLE_GC_POLL;
        if (step->named && !is_gc_poll)
            return step->function;
    }
    return view->steps.at[view->leaf].name;
}

static struct tm_verdict_weights weigh_verdicts(struct tm_view *view)
{
    struct tm_table known = tm_ranking_make(view->pool), guessed = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        uint32_t key = tm_profile_label_value(view->profile, sample->key.labels, "verdict");
        if (!key || !sample->values[view->column])
            continue;
        tm_view_load(view, sample->key.stack);
        bool is_guess = tm_verdicts[tm_verdict_with_key(tm_view_text(view, key))].is_guess;
        tm_ranking_add(is_guess ? &guessed : &known, innermost_function(view), key, sample,
                       sample->values[view->column]);
    }
    tm_ranking_sort(view, &known);
    tm_ranking_sort(view, &guessed);
    return (struct tm_verdict_weights){.known = known, .guessed = guessed};
}

static struct tm_profile_options with_states(struct tm_profile_options options)
{
    options.with_state = true;
    options.by = TM_BY_NONE;
    return options;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_profile_options wanted = with_states(question->profile);
    tm_plan_profile(pool, &wanted, read);
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_profile_options wanted = with_states(question->profile);
    wanted.name = tm_result_count(trace->result, TM_EVENT_THREAD_SAMPLE) ? "wall" : "cpu";
    struct tm_profile *profile = tm_trace_profile(trace, &wanted, error);
    if (!profile || !tm_profile_choose(profile, TM_WEIGHT_COUNT, error))
        return NULL;
    tm_warn_of_gaps(trace, profile);
    struct tm_sample_account *account = TM_NEW(trace->pool, struct tm_sample_account);
    account->view = tm_view_make(trace->pool, profile, question->view);
    tm_warn_of_unmatched_own(&account->view, trace->notes);
    account->sides = split_samples(&account->view);
    account->verdicts = weigh_verdicts(&account->view);
    return account;
}

const struct tm_topic tm_samples_topic = {
    .name = "samples",
    .needs = TM_NEED_COLLECTIONS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_samples,
};
