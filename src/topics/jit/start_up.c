#include "topics/jit/start_up.h"

#include "base/time_units.h"
#include "names/frame_name.h"
#include "names/own_code.h"
#include "names/recorder_frames.h"
#include "profiles/figures.h"
#include "topics/jit/collect.h"
#include "topics/jit/collect_loads.h"

/* A start is over once nothing was compiled or loaded for so long, apart from the time in static constructors. */
static const int64_t quiet_time = TM_SECOND;

/* A compilation or a load. */
struct step {
    int64_t start, end;
    const struct tm_compilation *compilation;
    const struct tm_assembly_load *load;
};
typedef TM_VEC(struct step) steps;

static struct tm_process_id real_process(const struct tm_trace *trace, struct tm_process_id process)
{
    return tm_summary_process(trace->summary, process)->same_as;
}

static void add_step(const struct tm_trace *trace, steps *by_process, struct tm_thread_id thread, struct step step)
{
    struct tm_process_id process = real_process(trace, tm_summary_thread(trace->summary, thread)->process);
    if (tm_thread_is_chosen(trace->choice, thread))
        TM_PUSH(trace->pool, &by_process[process.index], step);
}

static steps *steps_by_process(const struct tm_trace *trace)
{
    steps *by_process = TM_ARRAY(trace->pool, steps, trace->summary->processes.count);
    TM_EACH(const struct tm_compilation, one, tm_compilations_of(trace->result))
        if (one->is_awaited && one->time != TM_UNKNOWN)
            add_step(trace, by_process, one->thread,
                     (struct step){.start = one->start, .end = one->end, .compilation = one});
    TM_EACH(const struct tm_assembly_load, load, &tm_load_log_of(trace->result)->loads)
        add_step(trace, by_process, load->thread, (struct step){.start = load->start, .end = load->end, .load = load});
    return by_process;
}

static bool is_static_constructor(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    return tm_name_fits("*..cctor", tm_bare_name(tm_recorded_name(tree, frame)));
}

/* By node: the node of the static constructor that answers for it. That is the innermost own one, or else the
 * outermost. */
static const struct tm_node_id *find_constructors(struct tm_pool *pool, const struct tm_stack_tree *tree)
{
    bool *is_constructor = TM_ARRAY(pool, bool, tree->frames.count);
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        is_constructor[frame] = is_static_constructor(tree, tm_tree_frame(tree, frame));
    struct tm_node_id *constructors = TM_ARRAY(pool, struct tm_node_id, tree->nodes.count);
    for (struct tm_node_id id = {1}; id.index < tree->nodes.count; id.index++) {
        struct tm_stack_node node = tm_tree_node(tree, id);
        struct tm_node_id outer = constructors[node.parent.index];
        bool answers = is_constructor[node.frame] && (!outer.index || tm_is_own_frame(tree, tm_tree_leaf(tree, id)));
        constructors[id.index] = answers ? id : outer;
    }
    return constructors;
}

/* A constructor may wait, which only `wall` shows. */
static const struct tm_profile *sampled_time(struct tm_trace *trace, const struct tm_question *question)
{
    struct tm_profile_options options = {.frame_rules = question->profile.frame_rules};
    const struct tm_profile *profile;
    struct tm_error ignored = {0}; /* the rest of the answer holds without samples */
    if (tm_trace_figures(trace, &options, "wall", &profile, &ignored) && profile)
        return profile;
    return tm_trace_figures(trace, &options, "cpu", &profile, &ignored) ? profile : NULL;
}

static void add_constructors(struct tm_caller_namer *namer, const struct tm_profile *profile,
                             struct tm_start_up *by_process)
{
    const struct tm_trace *trace = namer->trace;
    const struct tm_node_id *constructors = find_constructors(trace->pool, trace->tree);
    struct tm_recorder_frames recorder = {.tree = trace->tree};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct tm_node_id constructor = constructors[sample->key.stack.index];
        struct tm_start_up *start = &by_process[sample->key.process.index];
        if (!constructor.index || !start->process.index || tm_recorder_role_of_stack(&recorder, sample->key.stack))
            continue;
        const char *caller = tm_own_caller(namer, tm_tree_node(trace->tree, constructor).parent);
        struct tm_time_share *share = tm_shares_add(&start->constructors, tm_name_of_leaf(namer, constructor),
                                                    tm_sample_time(profile, sample), caller);
        share->is_own = tm_is_own_frame(trace->tree, tm_tree_leaf(trace->tree, constructor));
    }
}

/* Without its version, culture and key. */
static const char *short_name(struct tm_stack_tree *tree, const char *assembly)
{
    return tm_tree_text(tree, tm_intern(&tree->strings, assembly, strcspn(assembly, ",")));
}

static void count_step(struct tm_caller_namer *namer, struct tm_start_up *start, const struct step *step)
{
    struct tm_trace *trace = namer->trace;
    struct tm_site_id site = step->load ? step->load->caller : step->compilation->caller;
    const char *caller = tm_own_caller(namer, tm_namer_stack(trace->namer, site));
    if (step->load) {
        tm_shares_add(&start->assemblies, short_name(trace->tree, step->load->name), step->end - step->start, caller);
        return;
    }
    start->methods++;
    start->compiling = tm_add(start->compiling, step->compilation->time);
    if (caller)
        tm_shares_add(&start->callers, caller, step->compilation->time, NULL);
}

/* A program may generate code all its life, so that does not prolong its start. */
static int64_t end_of_start(const struct tm_start_up *start, const steps *sorted)
{
    int64_t end = start->from, longest_gap = tm_add(quiet_time, start->constructors.time);
    TM_EACH(const struct step, step, sorted) {
        if (step->start > tm_add(end, longest_gap))
            break;
        if (step->load || !step->compilation->is_generated)
            end = TM_MAX(end, step->end);
    }
    return end;
}

static void add_steps(struct tm_caller_namer *namer, struct tm_start_up *start, steps *all)
{
    TM_SORT(namer->trace->pool, all, tm_by_i64, NULL);
    start->to = end_of_start(start, all);
    int64_t covered = start->from;
    TM_EACH(const struct step, step, all) {
        if (step->start > start->to)
            break;
        count_step(namer, start, step);
        if (step->end > covered && !(step->compilation && step->compilation->is_generated)) {
            start->preparing += step->end - TM_MAX(covered, step->start);
            covered = step->end;
        }
    }
    tm_shares_sort(&start->callers);
    tm_shares_sort(&start->assemblies);
    tm_shares_sort(&start->constructors);
}

/* By process; one without a start has the process 0. NULL if none has one. */
static struct tm_start_up *find_starts(const struct tm_trace *trace)
{
    struct tm_pool *pool = trace->pool;
    struct tm_start_up *by_process = NULL;
    TM_EACH(const struct tm_runtime_start, runtime, &tm_load_log_of(trace->result)->starts) {
        struct tm_process_id process = real_process(trace, runtime->process);
        if (!tm_process_is_chosen(trace->choice, process) || !tm_result_covers(trace->result, runtime->time))
            continue;
        if (!by_process)
            by_process = TM_ARRAY(pool, struct tm_start_up, trace->summary->processes.count);
        if (!by_process[process.index].process.index)
            by_process[process.index] = (struct tm_start_up){.process = process,
                                                             .from = TM_MAX(runtime->time, 0),
                                                             .callers = tm_shares_make(pool),
                                                             .assemblies = tm_shares_make(pool),
                                                             .constructors = tm_shares_make(pool)};
    }
    return by_process;
}

static int64_t cost_of(const struct tm_start_up *start)
{
    return tm_add(start->preparing, start->constructors.time);
}

const struct tm_start_up *tm_measure_start_up(struct tm_caller_namer *namer, const struct tm_question *question)
{
    struct tm_trace *trace = namer->trace;
    struct tm_start_up *by_process = find_starts(trace), *worst = NULL;
    if (!by_process)
        return NULL;
    const struct tm_profile *profile = sampled_time(trace, question);
    if (profile)
        add_constructors(namer, profile, by_process);
    steps *all_steps = steps_by_process(trace);
    for (size_t i = 0; i < trace->summary->processes.count; i++) {
        struct tm_start_up *start = &by_process[i];
        if (!start->process.index)
            continue;
        start->profile = profile ? profile->name : NULL;
        add_steps(namer, start, &all_steps[i]);
        if (!worst || cost_of(start) > cost_of(worst))
            worst = start;
    }
    return worst;
}

void tm_plan_start_up(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_add_collector(&read->session, &tm_load_collector, NULL);
    tm_plan_figures(pool, &question->profile, "wall", read);
    tm_plan_figures(pool, &question->profile, "cpu", read);
}
