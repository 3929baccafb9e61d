#include "profiles/cpu/judge.h"

#include "names/innermost_calls.h"
#include "names/source_name.h"
#include "profiles/cpu/behaviour.h"
#include "profiles/cpu/clock_review.h"
#include "profiles/cpu/suspension_times.h"

struct frame_facts {
    bool looked_up;
    enum tm_call_kind kind;
    enum tm_verdict verdict; /* where this frame decides the matter */
};

/* A site that the table leaves open. */
struct open_case {
    struct tm_site_id site;
    enum tm_call_kind hint;
    struct tm_behaviour behaviour;
};

struct judge {
    const struct tm_result *result;
    struct tm_notes *notes;
    struct tm_namer *namer;
    const struct tm_stack_tree *tree;
    const struct tm_frame_rules *rules;
    struct tm_pool *scratch;
    TM_VEC(struct frame_facts) frames;
    TM_VEC(struct open_case) cases;
    uint32_t *case_of_site; /* the index plus one, or 0 */
    struct tm_text source_name;
    struct tm_judgement judgement;
};

/* A user may have copied the name from a report, in its source spelling. */
static bool has_any_part(struct judge *judge, const char *name, const tm_strings *parts)
{
    if (!parts->count)
        return false;
    judge->source_name.size = 0;
    tm_put_source_name(&judge->source_name, name);
    TM_EACH(const char *const, part, parts)
        if (strstr(name, *part) || strstr(tm_text_string(&judge->source_name), *part))
            return true;
    return false;
}

static struct frame_facts look_up(struct judge *judge, uint32_t frame)
{
    const char *name = tm_frame_name(judge->tree, frame);
    struct frame_facts facts = {.looked_up = true, .kind = tm_call_of_frame(judge->tree, frame)};
    if (has_any_part(judge, name, &judge->rules->waits))
        facts.verdict = TM_VERDICT_GIVEN_WAIT;
    else if (has_any_part(judge, name, &judge->rules->work))
        facts.verdict = TM_VERDICT_GIVEN_WORK;
    else if (facts.kind == TM_CALL_WAIT)
        facts.verdict = TM_VERDICT_KNOWN_WAIT;
    else if (facts.kind == TM_CALL_WORK)
        facts.verdict = TM_VERDICT_KNOWN_WORK;
    return facts;
}

static struct frame_facts facts_of(struct judge *judge, uint32_t frame)
{
    TM_COVER(judge->scratch, &judge->frames, frame);
    if (!judge->frames.at[frame].looked_up)
        judge->frames.at[frame] = look_up(judge, frame);
    return judge->frames.at[frame];
}

/* What the innermost frames say: a verdict, or else what is known of the call. */
struct reading {
    enum tm_verdict verdict;
    bool is_io, is_spinning;
    uint32_t frame; /* the innermost that is not a wrapper, whose name may be a hint */
};

/* Returns whether the frame leaves the matter to its caller. */
static bool read_frame(struct judge *judge, struct reading *reading, uint32_t frame)
{
    struct frame_facts facts = facts_of(judge, frame);
    reading->verdict = facts.verdict;
    reading->is_io |= facts.kind == TM_CALL_IO;
    reading->is_spinning |= facts.kind == TM_CALL_SPIN;
    if (!reading->frame && facts.kind != TM_CALL_WRAPPER)
        reading->frame = frame;
    return !facts.verdict && tm_caller_decides(facts.kind);
}

static struct reading read_innermost_frames(struct judge *judge, struct tm_site_id site)
{
    /* Most stacks are decided by their leaf, and a wait's callers then need no names. */
    struct reading reading = {0};
    if (!read_frame(judge, &reading, tm_namer_leaf(judge->namer, site)))
        return reading;
    reading = (struct reading){0};
    struct tm_node_id stack = tm_namer_stack(judge->namer, site);
    while (stack.index && read_frame(judge, &reading, tm_tree_node(judge->tree, stack).frame))
        stack = tm_tree_node(judge->tree, stack).parent;
    if (reading.is_spinning && !reading.verdict)
        reading.verdict = TM_VERDICT_SPINNING;
    return reading;
}

/* What was seen at a site. */
enum { SAMPLED = 1, SAMPLED_EXTERNAL = 2, LOGGED_WAIT = 4 };

static void judge_by_names(struct judge *judge, struct tm_site_id site, unsigned seen)
{
    struct reading reading = read_innermost_frames(judge, site);
    bool was_external = seen & SAMPLED_EXTERNAL;
    if (!reading.verdict && seen & LOGGED_WAIT)
        reading.verdict = TM_VERDICT_LOGGED_WAIT;
    bool is_plainly_managed = !was_external && (!reading.verdict || reading.verdict == TM_VERDICT_KNOWN_WORK);
    judge->judgement.verdicts[site.index] = (uint8_t)(is_plainly_managed ? TM_VERDICT_MANAGED : reading.verdict);
    if (judge->judgement.verdicts[site.index])
        return;
    enum tm_call_kind hint = TM_CALL_IO;
    if (!reading.is_io)
        hint = tm_call_suggested_by(tm_frame_name(judge->tree, reading.frame));
    TM_PUSH(judge->scratch, &judge->cases, (struct open_case){.site = site, .hint = hint});
    judge->case_of_site[site.index] = (uint32_t)judge->cases.count;
}

static void find_clocked_sites(uint8_t *sampled, const struct tm_clock_log *log)
{
    TM_EACH(const struct tm_clock, clock, &log->clocks)
        TM_EACH(const struct tm_stay, stay, &clock->stays)
            if (!stay->is_pause)
                sampled[stay->site.index] |= stay->is_external ? SAMPLED_EXTERNAL : SAMPLED;
}

/* Gives what was seen at each site. The logs also have the samples outside --from and --to. */
static uint8_t *find_sampled_sites(const struct judge *judge)
{
    const struct tm_result *result = judge->result;
    uint8_t *sampled = TM_ARRAY(judge->scratch, uint8_t, result->sites.all.count);
    TM_EACH_ROW(const struct tm_total, total, &result->tally.totals) {
        if (total->key.origin == TM_FROM_THREAD_SAMPLES)
            sampled[total->key.site.index] |= total->key.flags & TM_TALLY_EXTERNAL ? SAMPLED_EXTERNAL : SAMPLED;
        else if (total->key.origin == TM_FROM_CONTENTION || total->key.origin == TM_FROM_WAITS)
            sampled[total->key.site.index] |= LOGGED_WAIT;
    }
    TM_EACH(const struct tm_round_log, log, &result->round_logs)
        TM_EACH(const struct tm_round_sample, sample, &log->samples)
            sampled[sample->site.index] |= sample->managed ? SAMPLED : SAMPLED_EXTERNAL;
    if (result->clock_log)
        find_clocked_sites(sampled, result->clock_log);
    return sampled;
}

static void observe_open_cases(struct judge *judge, const struct tm_round_log *log)
{
    TM_EACH(const struct tm_round, round, &log->rounds) {
        TM_EACH_ROUND_SAMPLE(sample, log, round) {
            uint32_t number = judge->case_of_site[sample->site.index];
            if (number && judge->cases.at)
                tm_behaviour_add(&judge->cases.at[number - 1].behaviour, round, sample);
        }
    }
}

static void judge_by_behaviour(struct judge *judge, const struct open_case *open)
{
    const struct tm_result *result = judge->result;
    struct tm_process_id process = result->sites.all.at[open->site.index].process;
    if (!result->round_logs.at[process.index].flags_managed_code && tm_behaviour_keeps_moving(&open->behaviour)) {
        judge->judgement.verdicts[open->site.index] = TM_VERDICT_MOVING;
        return;
    }
    judge->judgement.verdicts[open->site.index] = (uint8_t)tm_behaviour_verdict(&open->behaviour, open->hint);
    TM_PUSH(result->pool, &judge->judgement.guesses,
            (struct tm_guess){.site = open->site,
                              .time = open->behaviour.time,
                              .call_length = tm_behaviour_call_length(&open->behaviour),
                              .samples = open->behaviour.samples,
                              .is_often_managed = tm_behaviour_is_often_managed(&open->behaviour)});
}

static void drop_decided_guesses(struct tm_judgement *judgement)
{
    size_t kept = 0;
    TM_EACH(const struct tm_guess, guess, &judgement->guesses)
        if (tm_verdicts[judgement->verdicts[guess->site.index]].is_guess)
            judgement->guesses.at[kept++] = *guess;
    judgement->guesses.count = kept;
}

static void warn_of_idle_rules(struct judge *judge, const char *option, const tm_strings *parts)
{
    TM_EACH(const char *, part, parts) {
        tm_strings only = {.at = part, .count = 1};
        bool is_used = false;
        for (uint32_t frame = 0; frame < judge->frames.count && !is_used; frame++)
            is_used =
                judge->frames.at[frame].looked_up && has_any_part(judge, tm_frame_name(judge->tree, frame), &only);
        if (!is_used && judge->frames.count)
            tm_warn(judge->notes, "%s '%s' matches no innermost function; `tracemill samples` lists those", option,
                    *part);
    }
}

struct tm_judgement tm_judge_sites(const struct tm_profile_context *context, const struct tm_frame_rules *rules)
{
    const struct tm_result *result = context->result;
    size_t site_count = result->sites.all.count;
    struct judge judge = {
        .result = result, .notes = context->notes, .namer = context->namer, .tree = context->tree, .rules = rules};
    judge.judgement.verdicts = TM_ARRAY(result->pool, uint8_t, site_count);
    judge.scratch = tm_pool_child(result->pool);
    judge.source_name.pool = judge.scratch;
    judge.case_of_site = TM_ARRAY(judge.scratch, uint32_t, site_count);
    const uint8_t *sampled = find_sampled_sites(&judge);
    for (struct tm_site_id site = {1}; site.index < site_count; site.index++)
        if (sampled[site.index] & (SAMPLED | SAMPLED_EXTERNAL))
            judge_by_names(&judge, site, sampled[site.index]);
    TM_EACH(const struct tm_round_log, log, &result->round_logs)
        observe_open_cases(&judge, log);
    TM_EACH(const struct open_case, open, &judge.cases)
        judge_by_behaviour(&judge, open);
    tm_review_by_suspensions(result, &judge.judgement, judge.scratch);
    tm_review_by_clocks(result, &judge.judgement, judge.scratch);
    drop_decided_guesses(&judge.judgement);
    warn_of_idle_rules(&judge, "--wait-frame", &rules->waits);
    warn_of_idle_rules(&judge, "--work-frame", &rules->work);
    tm_pool_destroy(judge.scratch);
    return judge.judgement;
}
