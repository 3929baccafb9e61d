#include "normalize/profiles.h"

#include "model/known_frames.h"

enum { TICK_DISTANCE = 102400 };

struct builder {
    struct tm_session *session;
    struct tm_namer *namer;
    struct tm_stack_tree *tree;
    const struct tm_selection *selection;
    bool running_only;
    uint16_t *origins;     /* by process */
    TM_VEC(uint8_t) roles; /* by frame, plus one */
};

static uint32_t process_of(const struct tm_session *session, const struct tm_total *total)
{
    return session->summary.processes.at[session->sites.all.at[total->key.site].process].same_as;
}

/* 0 for the best; past the end if the profile does not use it. */
static size_t rank_of(const struct builder *builder, unsigned origin)
{
    const struct tm_selection *selection = builder->selection;
    const enum tm_origin *origins = selection->kind->origins;
    const tm_strings *patterns = &builder->session->options.event_profiles;
    size_t rank = 0, none = TM_COUNT(selection->kind->origins);
    if (origin >= TM_FROM_EVENTS)
        return origins[0] == TM_FROM_EVENTS &&
                       strcmp(patterns->at[origin - TM_FROM_EVENTS], selection->name + strlen(TM_EVENT_PROFILE)) == 0
                   ? 0
                   : none;
    if (!origin || selection->origin)
        return origin && origin == selection->origin ? 0 : none;
    while (rank < none && origins[rank] != origin)
        rank++;
    return rank;
}

static struct builder start(struct tm_session *session, struct tm_namer *namer, struct tm_stack_tree *tree,
                            const struct tm_selection *selection)
{
    struct builder builder = {session,
                              namer,
                              tree,
                              selection,
                              selection->kind->origins[0] == TM_FROM_CPU_SAMPLES,
                              TM_ARRAY(session->pool, uint16_t, session->summary.processes.count)};
    TM_EACH_ROW(const struct tm_total, total, &session->tally.totals) {
        uint16_t *best = &builder.origins[process_of(session, total)];
        if (total->key.origin != *best && rank_of(&builder, total->key.origin) < rank_of(&builder, *best))
            *best = total->key.origin;
    }
    return builder;
}

static enum tm_frame_role role_of(struct builder *builder, uint32_t frame)
{
    TM_COVER(builder->session->pool, &builder->roles, frame);
    if (!builder->roles.at[frame]) {
        const char *name = tm_frame_name(builder->tree, frame);
        enum tm_frame_role role = tm_frame_role(name);
        TM_EACH(const char *const, part, &builder->selection->wait_frames)
            role = strstr(name, *part) ? TM_ROLE_WAIT : role;
        builder->roles.at[frame] = (uint8_t)(role + 1);
    }
    return builder->roles.at[frame] - 1U;
}

static bool is_candidate(const struct builder *builder, const struct tm_total *total)
{
    if (total->key.origin == TM_FROM_SNAPSHOT &&
        (uint32_t)total->key.flags >> TM_TALLY_SNAPSHOT_SHIFT != builder->selection->snapshot)
        return false;
    return total->key.origin == builder->origins[process_of(builder->session, total)] &&
           (!builder->selection->large || total->key.flags & TM_TALLY_LARGE);
}

/* The stack that a candidate is charged to, or 0 if the profile leaves it out. */
static uint32_t stack_of(struct builder *builder, const struct tm_total *total)
{
    bool must_run = builder->running_only && total->key.origin == TM_FROM_THREAD_SAMPLES;
    if (must_run && (total->key.flags & TM_TALLY_EXTERNAL ||
                     role_of(builder, tm_namer_leaf(builder->namer, total->key.site)) == TM_ROLE_WAIT))
        return 0;
    uint32_t stack = tm_namer_stack(builder->namer, total->key.site);
    while (must_run && role_of(builder, tm_tree_node(builder->tree, stack).frame) == TM_ROLE_GC_POLL &&
           tm_tree_node(builder->tree, stack).parent)
        stack = tm_tree_node(builder->tree, stack).parent;
    if (must_run && role_of(builder, tm_tree_node(builder->tree, stack).frame) == TM_ROLE_WAIT)
        return 0;
    return total->key.leaf
               ? tm_tree_push_named(builder->tree, stack, builder->session->tally.leaves.at[total->key.leaf])
               : stack;
}

bool tm_has_profile(struct tm_session *session, struct tm_namer *namer, struct tm_stack_tree *tree,
                    const struct tm_selection *selection)
{
    struct builder builder = start(session, namer, tree, selection);
    TM_EACH_ROW(const struct tm_total, total, &session->tally.totals)
        if (is_candidate(&builder, total) &&
            (total->key.origin != TM_FROM_THREAD_SAMPLES || !builder.running_only || stack_of(&builder, total)))
            return true;
    return false;
}

static struct tm_profile *create_profile(const struct builder *builder)
{
    const struct tm_profile_kind *kind = builder->selection->kind;
    const struct tm_summary *summary = &builder->session->summary;
    struct tm_value_type columns[] = {kind->count, kind->weight};
    for (size_t process = 0; process < summary->processes.count; process++)
        if (builder->origins[process] == TM_FROM_SWITCHES)
            columns[0].type = "intervals"; /* of any length, so only their time means something */
    struct tm_profile *profile =
        tm_profile_create(builder->tree, kind->origins[0] == TM_FROM_EVENTS ? builder->selection->name : kind->name,
                          columns, kind->weight.type ? 2 : 1);
    profile->summary = summary;
    profile->period_type = kind->period;
    profile->start_utc = summary->start_utc == TM_UNKNOWN ? 0 : summary->start_utc + summary->from;
    profile->duration = summary->to - summary->from;
    return profile;
}

static int64_t period_of(const struct tm_profile *profile)
{
    int64_t count = tm_profile_total(profile, 0);
    if (strcmp(profile->period_type.unit, "nanoseconds") == 0)
        return count > 0 ? tm_whole_microseconds(tm_profile_total(profile, 1) / count) : 0;
    return strcmp(profile->columns[0].type, "alloc_objects") == 0 ? TICK_DISTANCE : 1;
}

static uint32_t labels_of(const struct builder *builder, struct tm_profile *profile, uint32_t *by_process,
                          const struct tm_total *total)
{
    const struct tm_session *session = builder->session;
    uint32_t process = process_of(session, total);
    if (!by_process[process])
        by_process[process] =
            tm_profile_label_text(profile, 0, "process", tm_process_name(&session->summary.processes.at[process]));
    if (builder->selection->with_state && total->key.origin == TM_FROM_THREAD_SAMPLES)
        return tm_profile_label_text(profile, by_process[process], "state",
                                     total->key.flags & TM_TALLY_EXTERNAL ? "external" : "managed");
    const char *leaf = session->tally.leaves.at[total->key.leaf];
    return leaf && tm_starts_with(leaf, TM_TYPE_MARK)
               ? tm_profile_label_text(profile, by_process[process], "type", leaf + strlen(TM_TYPE_MARK))
               : by_process[process];
}

/* Totals on their way into a profile, which looks them up faster many at a time. */
struct batch {
    struct tm_sample_key keys[64];
    uint32_t totals[64];
    size_t count;
};

static void add_batch(const struct tm_session *session, struct tm_profile *profile, struct batch *batch,
                      uint32_t *samples)
{
    tm_table_foresee(&profile->samples, batch->keys, sizeof *batch->keys, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct tm_total *total = tm_table_row(&session->tally.totals, batch->totals[i]);
        samples[batch->totals[i]] =
            1 + tm_profile_add(profile, batch->keys[i], (int64_t[]){total->count, total->weight});
    }
    batch->count = 0;
}

struct tm_profile *tm_build_profile(struct tm_session *session, struct tm_namer *namer, struct tm_stack_tree *tree,
                                    const struct tm_selection *selection)
{
    struct builder builder = start(session, namer, tree, selection);
    struct tm_profile *profile = create_profile(&builder);
    const struct tm_summary *summary = &session->summary;
    struct tm_pool *scratch = tm_pool_child(session->pool);
    uint32_t *samples = TM_ARRAY(scratch, uint32_t, session->tally.totals.count); /* by total, plus one */
    uint32_t *process_labels = TM_ARRAY(scratch, uint32_t, summary->processes.count);
    struct batch batch = {0};
    for (uint32_t i = 0; i < session->tally.totals.count; i++) {
        const struct tm_total *total = tm_table_row(&session->tally.totals, i);
        uint32_t process = process_of(session, total);
        if (!is_candidate(&builder, total) ||
            (!selection->unfiltered &&
             !(summary->processes.at[process].chosen && summary->threads.at[total->key.thread].chosen)))
            continue;
        if (builder.running_only && total->key.origin == TM_FROM_THREAD_SAMPLES) {
            profile->offered += total->count;
            profile->external += total->key.flags & TM_TALLY_EXTERNAL ? total->count : 0;
        }
        uint32_t stack = stack_of(&builder, total);
        if (!stack)
            continue;
        batch.keys[batch.count] = (struct tm_sample_key){stack, labels_of(&builder, profile, process_labels, total),
                                                         process, total->key.thread};
        batch.totals[batch.count++] = i;
        if (batch.count == TM_COUNT(batch.keys))
            add_batch(session, profile, &batch, samples);
    }
    add_batch(session, profile, &batch, samples);
    TM_EACH(const tm_runs, runs, &session->tally.timelines) {
        tm_runs kept = {0};
        TM_RESERVE(tree->pool, &kept, runs->count);
        TM_EACH(const struct tm_run, run, runs)
            if (samples[run->sample])
                kept.at[kept.count++] = (struct tm_run){run->start, run->weight, samples[run->sample] - 1, run->count};
        TM_PUSH(tree->pool, &profile->timelines, kept);
    }
    profile->period = period_of(profile);
    tm_pool_destroy(scratch);
    return profile;
}
