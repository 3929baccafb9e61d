/* finding.c: finds a recording that cost so much that it changed what it measured. */
#include "base/time_units.h"
#include "names/own_code.h"
#include "names/recorder_frames.h"
#include "profiles/figures.h"
#include "topics/findings/finder.h"
#include "topics/recorder/collect.h"

/* Writing events slows the program's own threads. From this share of their time on, it distorts the other figures. */
static const double least_writing_percent = 20;
/* The first events of a provider are slow, since their code has to be compiled. That alone stays below this. */
static const int64_t least_writing = 300 * TM_MILLISECOND;
/* The recorder's threads and its process only compete for processors, so they are measured against the machine. */
static const double least_machine_percent = 25;
/* In a short recording, reading symbols and listing the methods at the end take most of the time. */
static const int64_t least_beside = TM_SECOND;

#define RECORDER_PATTERN "\\[recorder\\]"

/* Processor time, in nanoseconds. */
struct costs {
    int64_t process;    /* all that the recorded processes used */
    int64_t marked;     /* the part that ends in [recorder] */
    int64_t writing;    /* the part of that in which the program's threads wrote events */
    int64_t tracemill;  /* outside those processes */
    const char *method; /* the own method that caused the most writing, or NULL */
    int64_t method_time;
};

struct method_time {
    uint32_t name;
    int64_t time;
};

static void add_writing(struct costs *costs, struct tm_table *methods, const struct tm_stack_tree *tree,
                        struct tm_node_id stack, int64_t time)
{
    costs->writing = tm_add(costs->writing, time);
    stack = tm_innermost_own_node(tree, stack);
    if (!stack.index)
        return;
    struct method_time *method = tm_table_put(methods, &(uint32_t){tm_tree_leaf(tree, stack).name});
    method->time = tm_add(method->time, time);
    if (method->time > costs->method_time) {
        costs->method = tm_tree_text(tree, method->name);
        costs->method_time = method->time;
    }
}

static void weigh(struct tm_pool *pool, const struct tm_profile *cpu, struct costs *costs)
{
    struct tm_recorder_frames frames = {.tree = cpu->tree};
    struct tm_table methods = tm_table_make(pool, sizeof(uint32_t), sizeof(struct method_time));
    TM_EACH_ROW(const struct tm_sample, sample, &cpu->samples) {
        int64_t time = tm_sample_time(cpu, sample);
        costs->process = tm_add(costs->process, time);
        if (!tm_is_recorder_stack(cpu->tree, sample->key.stack))
            continue;
        costs->marked = tm_add(costs->marked, time);
        if (tm_recorder_role_of_stack(&frames, sample->key.stack) == TM_RECORDER_ROLE_WRITING)
            add_writing(costs, &methods, cpu->tree, sample->key.stack, time);
    }
}

static bool slows_the_program(const struct costs *costs)
{
    int64_t on_program_threads = costs->process - costs->marked + costs->writing;
    return costs->writing >= least_writing && tm_percent(costs->writing, on_program_threads) >= least_writing_percent;
}

static double machine_percent(const struct tm_result *result, int64_t time)
{
    return tm_percent(time, result->summary.to - result->summary.from) / tm_result_processors(result);
}

static void add_writing_finding(struct tm_search *search, const struct costs *costs)
{
    struct tm_pool *pool = search->pool;
    struct tm_text message = {.pool = pool};
    tm_putf(&message,
            "The recorder took %.0f%% of the CPU time (%s), so the program ran slower than it does unrecorded.",
            tm_percent(costs->marked, costs->process), tm_time_in_words(pool, costs->marked));
    if (costs->method)
        tm_putf(&message, " Writing events under %s took %s.", costs->method,
                tm_time_in_words(pool, costs->method_time));
    tm_add_finding(
        search, (struct tm_finding){
                    .kind = TM_FINDING_RECORDER_COST,
                    .time = costs->marked,
                    .message = tm_text_string(&message),
                    .advice = "Trust the counts more than the times; for true times, record again with only `-p cpu`.",
                    .command = TM_COMMAND(search, "top", "-p", "cpu", "--include", RECORDER_PATTERN),
                    .place = {.profile = "cpu", .function = TM_RECORDER_MARK}});
}

static void add_machine_finding(struct tm_search *search, const struct costs *costs)
{
    struct tm_pool *pool = search->pool;
    int64_t all = tm_add(costs->marked, costs->tracemill);
    bool is_mostly_inside = costs->marked > costs->tracemill;
    tm_add_finding(
        search,
        (struct tm_finding){
            .kind = TM_FINDING_RECORDER_COST,
            .time = all,
            .message = tm_format(
                pool, "Recording took %.0f%% of the machine's processors: %s inside the process, and %s in tracemill.",
                machine_percent(search->trace->result, all), tm_time_in_words(pool, costs->marked),
                tm_time_in_words(pool, costs->tracemill)),
            .advice = "Record fewer profiles with -p, fewer --providers, or at a lower --rate.",
            .command = is_mostly_inside ? TM_COMMAND(search, "threads", NULL)
                                        : TM_COMMAND(search, "events", "--match", "Tracemill/ProcessUsage"),
            .place = {.profile = is_mostly_inside ? "cpu" : NULL}});
}

static void find(struct tm_search *search)
{
    const struct tm_result *result = search->trace->result;
    struct costs costs = {.tracemill = tm_recorder_cpu_of(result)};
    const struct tm_profile *cpu = tm_search_profile(search, "cpu");
    if (cpu)
        weigh(search->pool, cpu, &costs);
    int64_t all = tm_add(costs.marked, costs.tracemill);
    if (slows_the_program(&costs))
        add_writing_finding(search, &costs);
    else if (all >= least_beside && machine_percent(result, all) >= least_machine_percent)
        add_machine_finding(search, &costs);
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, "cpu", read);
    tm_add_collector(&read->session, &tm_recorder_usage_collector, NULL);
}

const struct tm_finder tm_recorder_cost_finder = {.plan = plan, .find = find};
