#include "profiles/cpu/builder.h"

#include "model/cpu_mix.h"
#include "model/intervals.h"
#include "names/frame_name.h"
#include "names/recorder_frames.h"
#include "profiles/cpu/working_stack.h"

/* What the runs of a total claim of its processor time: all of them, and those that are already in a timeline. */
struct run_claims {
    double all, so_far;
};

struct cpu_builder {
    struct tm_builder base;
    const struct tm_result *result;
    const struct tm_cpu_estimate *estimate;
    struct tm_stack_trimmer trimmer;
    struct tm_recorder_frames recorder;
    struct run_claims *claims;                              /* by total */
    tm_figures guessed_work, guessed_waits, at_safe_points; /* times by frame; see tm_estimate_facts */
};

static const struct tm_cpu_estimate *estimate_for(const struct tm_profile_context *context,
                                                  const struct tm_selection *selection)
{
    return tm_estimate_cpu(context, &selection->frame_rules);
}

static bool is_sample_or_pause(const struct tm_total *total)
{
    return total->key.origin == TM_FROM_THREAD_SAMPLES || total->key.origin == TM_FROM_PAUSES;
}

bool tm_has_cpu(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    if (!tm_uses_origin(context, selection, TM_FROM_THREAD_SAMPLES))
        return tm_has_totals(context, selection);
    const struct tm_cpu_estimate *estimate = estimate_for(context, selection);
    const struct tm_result *result = context->result;
    for (uint32_t i = 0; i < result->tally.totals.count; i++) {
        const struct tm_total *total = tm_table_row(&result->tally.totals, i);
        if (estimate->amounts[i].time && is_sample_or_pause(total) &&
            tm_origin_for(context, selection, tm_process_of_total(result, total)) == TM_FROM_THREAD_SAMPLES)
            return true;
    }
    bool has_clocked_time = result->clock_log && estimate->unsampled.count;
    return has_clocked_time || tm_uses_origin(context, selection, TM_FROM_CPU_SAMPLES);
}

uint32_t tm_label_thread_state(struct tm_profile *profile, uint32_t labels, const struct tm_cpu_estimate *estimate,
                               const struct tm_total *total)
{
    const char *state = total->key.flags & TM_TALLY_EXTERNAL ? "external" : "managed";
    labels = tm_profile_label_text(profile, labels, "state", state);
    return tm_profile_label_text(profile, labels, "verdict", tm_verdicts[tm_verdict_of(estimate, total)].key);
}

static bool wants_estimate_of(const struct cpu_builder *builder, const struct tm_total *total)
{
    struct tm_process_id process = tm_process_of_total(builder->result, total);
    return is_sample_or_pause(total) && builder->base.origins[process.index] == TM_FROM_THREAD_SAMPLES &&
           tm_builder_is_chosen(&builder->base, process, total->key.thread) &&
           tm_builder_takes_route(&builder->base, total->key.route);
}

static void add_doubt(struct cpu_builder *builder, struct tm_doubt *doubt, tm_figures *by_frame,
                      struct tm_node_id stack, int64_t time)
{
    uint32_t frame = tm_working_function(&builder->trimmer, stack);
    doubt->total = tm_add(doubt->total, time);
    if (tm_tree_frame(builder->trimmer.tree, frame).kind == TM_FRAME_UNNAMED) /* those have their own warning */
        return;
    TM_COVER(builder->base.scratch, by_frame, frame);
    by_frame->at[frame] = tm_add(by_frame->at[frame], time);
    if (by_frame->at[frame] > doubt->time) {
        doubt->frame = frame;
        doubt->time = by_frame->at[frame];
    }
}

/* Keeps the figures that warnings and reports give about the estimate. */
static void note_facts(struct cpu_builder *builder, const struct tm_total *total, int64_t time)
{
    struct tm_profile *profile = builder->base.profile;
    struct tm_estimate_facts *facts = &profile->estimate;
    facts->time = tm_add(facts->time, time);
    if (total->key.origin != TM_FROM_THREAD_SAMPLES)
        return;
    enum tm_verdict verdict = tm_verdict_of(builder->estimate, total);
    profile->offered += total->count;
    facts->kept += tm_verdicts[verdict].is_work ? total->count : 0;
    if (!time && verdict != TM_VERDICT_LONG_CALLS)
        return;
    struct tm_node_id stack = tm_namer_stack(builder->base.context->namer, total->key.site);
    if (verdict == TM_VERDICT_LONG_CALLS)
        add_doubt(builder, &facts->guessed_wait, &builder->guessed_waits, stack, total->weight);
    else if (tm_stopped_at_poll(&builder->trimmer, stack))
        add_doubt(builder, &facts->at_safe_point, &builder->at_safe_points, stack, time);
    else if (tm_verdicts[verdict].is_guess && verdict != TM_VERDICT_COUNTED_AS_WORK)
        add_doubt(builder, &facts->guessed_work, &builder->guessed_work, stack, time);
}

static void add_estimate(struct cpu_builder *builder, uint32_t index)
{
    const struct tm_total *total = tm_table_row(&builder->result->tally.totals, index);
    struct tm_cpu_amount amount = builder->estimate->amounts[index];
    note_facts(builder, total, amount.time);
    if (!amount.time)
        return;
    bool is_pause = total->key.origin == TM_FROM_PAUSES;
    struct tm_node_id stack = tm_namer_stack(builder->base.context->namer, total->key.site);
    struct tm_charge charge = {.count = amount.count, .weight = amount.time};
    if (builder->base.selection->as_sampled && !is_pause)
        charge.count = total->count;
    if (is_pause)
        charge.stack = tm_pause_stack(&builder->trimmer, stack);
    else
        charge.stack = tm_mark_recorder(&builder->recorder, tm_working_stack(&builder->trimmer, stack), false);
    charge.labels = tm_builder_labels(&builder->base, total);
    if (builder->base.selection->with_state && !is_pause)
        charge.labels = tm_label_thread_state(builder->base.profile, charge.labels, builder->estimate, total);
    tm_builder_add(&builder->base, index, charge);
}

static void add_kernel_samples(struct cpu_builder *builder, uint32_t index)
{
    const struct tm_total *total = tm_table_row(&builder->result->tally.totals, index);
    struct tm_charge charge = tm_builder_charge(&builder->base, total);
    charge.stack = tm_mark_recorder(&builder->recorder, charge.stack, total->key.flags & TM_TALLY_RECORDER);
    tm_builder_add(&builder->base, index, charge);
}

/* A run claims its length, or with clocks what its thread then got of a processor. */
static double claim_of(const struct cpu_builder *builder, struct tm_thread_id thread, const struct tm_run *run)
{
    const struct tm_result *result = builder->result;
    if (!result->clock_log || !builder->estimate->amounts[run->sample].time)
        return (double)run->weight;
    /* A total may have time though all its runs border on idle readings, so none claims nothing. */
    return 1 + tm_clocked_time(result, &builder->estimate->clock_shares, thread, run);
}

static void add_up_claims(struct cpu_builder *builder)
{
    const struct tm_tally *tally = &builder->result->tally;
    const tm_timelines *timelines = builder->base.timelines;
    builder->claims = TM_ARRAY(builder->base.scratch, struct run_claims, tally->timeline ? tally->totals.count : 0);
    for (struct tm_thread_id thread = {0}; thread.index < timelines->count; thread.index++)
        TM_EACH(const struct tm_run, run, &timelines->at[thread.index])
            builder->claims[run->sample].all += claim_of(builder, thread, run);
}

/* An estimate gives a total less than its runs add up to. Each run then gets its part, and the parts add up exactly. */
static void scale_run(void *state, struct tm_run *run, const tm_runs *earlier)
{
    struct cpu_builder *builder = state;
    const struct tm_total *total = tm_table_row(&builder->result->tally.totals, run->sample);
    if (!is_sample_or_pause(total))
        return;
    struct tm_cpu_amount whole = builder->estimate->amounts[run->sample];
    struct run_claims *claims = &builder->claims[run->sample];
    struct tm_thread_id thread = {(uint32_t)builder->base.profile->timelines.count}; /* the one being added */
    double before = claims->so_far / claims->all;
    claims->so_far += claim_of(builder, thread, run);
    double after = claims->so_far / claims->all;
    double microseconds = (double)whole.time / 1000;
    run->weight = 1000 * (tm_round(after * microseconds) - tm_round(before * microseconds));
    run->count = (uint32_t)(tm_round(after * (double)whole.count) - tm_round(before * (double)whole.count));
    if (earlier->count) { /* a sample follows the pause that fell in its interval */
        const struct tm_run *last = &earlier->at[earlier->count - 1];
        run->start = TM_MAX(run->start, last->start + last->weight);
    }
}

static void add_pieces(struct tm_pool *pool, tm_runs *pieces, struct tm_run run, struct tm_intervals intervals)
{
    size_t last = tm_interval_at(intervals, tm_add(run.start, run.weight - 1));
    for (size_t i = tm_interval_at(intervals, run.start); i < last; i++) {
        struct tm_run piece = {
            .start = run.start, .weight = tm_interval_end(intervals, i) - run.start, .sample = run.sample};
        TM_PUSH(pool, pieces, piece);
        run.start += piece.weight;
        run.weight -= piece.weight;
    }
    TM_PUSH(pool, pieces, run);
}

/* The estimate shortens a run and keeps its start. A long run is therefore cut at the intervals' ends first, or all of
 * its processor time would seem to fall in its first part. */
static const tm_timelines *cut_working_runs(const struct cpu_builder *builder, struct tm_intervals intervals)
{
    struct tm_pool *pool = builder->base.scratch;
    tm_timelines *timelines = TM_NEW(pool, tm_timelines);
    TM_EACH(const tm_runs, runs, &builder->result->tally.timelines) {
        tm_runs pieces = {0};
        TM_EACH(const struct tm_run, run, runs) {
            if (builder->estimate->amounts[run->sample].time)
                add_pieces(pool, &pieces, *run, intervals);
            else
                TM_PUSH(pool, &pieces, *run);
        }
        TM_PUSH(pool, timelines, pieces);
    }
    return timelines;
}

static void add_unsampled_time(struct cpu_builder *builder, const struct tm_unsampled *unsampled)
{
    struct tm_profile *profile = builder->base.profile;
    const struct tm_result *result = builder->result;
    const char *process_name = tm_process_name(tm_summary_process(&result->summary, unsampled->process));
    struct tm_sample_key key = {.stack = tm_tree_push_named(profile->tree, (struct tm_node_id){0}, TM_UNSAMPLED_MARK),
                                .labels = tm_profile_label_text(profile, 0, "process", process_name),
                                .process = unsampled->process};
    bool is_recorder = tm_is_recorder_thread(tm_summary_thread(&result->summary, unsampled->thread)->name);
    key.stack = tm_mark_recorder(&builder->recorder, key.stack, is_recorder);
    if (result->tally.by_thread)
        key.thread = unsampled->thread;
    struct tm_cpu_amount amount = unsampled->amount;
    uint32_t sample = tm_profile_add(profile, key, (int64_t[]){amount.count, amount.time});
    profile->estimate.unsampled = tm_add(profile->estimate.unsampled, amount.time);
    profile->estimate.time = tm_add(profile->estimate.time, amount.time);
    if (!profile->timelines.count)
        return;
    TM_COVER(profile->tree->pool, &profile->timelines, unsampled->thread.index);
    TM_PUSH(profile->tree->pool, &profile->timelines.at[unsampled->thread.index],
            (struct tm_run){
                .start = unsampled->start, .weight = amount.time, .sample = sample, .count = (uint32_t)amount.count});
}

/* Puts the runs in time order, and moves each behind the one before. */
static void line_up(struct tm_pool *pool, tm_runs *runs)
{
    TM_SORT(pool, runs, tm_by_i64, NULL);
    for (size_t i = 1; i < runs->count; i++)
        runs->at[i].start = TM_MAX(runs->at[i].start, tm_add(runs->at[i - 1].start, runs->at[i - 1].weight));
}

/* What was measured beyond the samples belongs to no request. */
static void add_unsampled(struct cpu_builder *builder)
{
    if (!tm_builder_takes_route(&builder->base, (struct tm_route_id){0}))
        return;
    TM_EACH(const struct tm_unsampled, unsampled, &builder->estimate->unsampled)
        if (builder->base.origins[unsampled->process.index] != TM_FROM_CPU_SAMPLES &&
            tm_builder_is_chosen(&builder->base, unsampled->process, unsampled->thread))
            add_unsampled_time(builder, unsampled);
    if (builder->result->clock_log)
        TM_EACH(tm_runs, runs, &builder->base.profile->timelines)
            line_up(builder->base.scratch, runs);
}

static struct tm_profile *finish_measured(struct cpu_builder *builder)
{
    tm_builder_add_timelines(&builder->base, NULL);
    struct tm_profile *profile = tm_builder_finish(&builder->base);
    TM_PUSH(profile->tree->pool, &profile->comments, TM_CPU_MEASURED);
    return profile;
}

struct tm_profile *tm_build_cpu(const struct tm_profile_context *context, const struct tm_selection *selection,
                                struct tm_error *error)
{
    bool is_estimated = tm_uses_origin(context, selection, TM_FROM_THREAD_SAMPLES);
    const struct tm_tally *tally = &context->result->tally;
    struct cpu_builder builder = {
        .result = context->result,
        .estimate = is_estimated ? estimate_for(context, selection) : NULL,
        .recorder = {.tree = context->tree},
        .trimmer = {.tree = context->tree, .names_are_whole = context->result->summary.has_rundown},
    };
    builder.base = tm_builder_start(context, selection);
    for (uint32_t i = 0; i < tally->totals.count; i++) {
        const struct tm_total *total = tm_table_row(&tally->totals, i);
        if (is_estimated && wants_estimate_of(&builder, total))
            add_estimate(&builder, i);
        else if (tm_builder_wants(&builder.base, total))
            add_kernel_samples(&builder, i);
    }
    if (!is_estimated)
        return finish_measured(&builder);
    if (selection->intervals)
        builder.base.timelines = cut_working_runs(&builder, *selection->intervals);
    add_up_claims(&builder);
    tm_builder_add_timelines(&builder.base, &(struct tm_run_adjuster){.adjust = scale_run, .state = &builder});
    add_unsampled(&builder);
    struct tm_profile *profile = tm_builder_finish(&builder.base);
    profile->estimate.counters = builder.estimate->counters;
    profile->estimate.is_crowded = builder.estimate->is_crowded;
    profile->period = builder.estimate->period;
    TM_PUSH(profile->tree->pool, &profile->comments, TM_CPU_ESTIMATED);
    return profile;
}
