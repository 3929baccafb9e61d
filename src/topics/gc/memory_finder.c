/* memory_finder.c: what the summary says of allocation, pauses, and growth in the heap and outside it. */
#include <ctype.h>
#include <inttypes.h>

#include "base/time_units.h"
#include "event/request_events.h"
#include "topics/findings/finder.h"
#include "topics/functions/suspects.h"
#include "topics/gc/gc.h"
#include "topics/heap/heap.h"
#include "transform/compare.h"

enum {
    /* Any program allocates a few megabytes while it starts. */
    LEAST_ALLOCATED_BYTES = 10 * 1000 * 1000,
    /* The usual bound for a healthy program's time in pauses. */
    PAUSED_PERCENT = 10,
    /* Collections that are induced, or set off by large objects, can be avoided. So less is enough, if they recur. */
    AVOIDABLE_PERCENT = 2,
    AVOIDABLE_COUNT = 5,
    /* A background collection hardly pauses, but takes the processor: this much of the process's CPU time. */
    COLLECTOR_CPU_PERCENT = 40,
    /* A share of a very short trace is not worth acting on. */
    LEAST_PAUSED_MS = 50,
    /* One pause that users notice. */
    LONG_PAUSE_MS = 200,
    /* A cause or a method is named if it has this much of the pauses or the bytes. */
    BLAMED_PERCENT = 20,
};

static bool has_several_processes(const struct tm_search *search)
{
    return search->trace->kind == TM_TRACE_RECORDED && search->trace->summary->processes.count > 2;
}

/* " in Shop (1234)", where the trace has others too. */
static const char *in_process(const struct tm_search *search, const struct tm_process *process)
{
    if (!process || !has_several_processes(search))
        return "";
    return tm_format(search->pool, " in %s", tm_gc_process_title(search->pool, process));
}

/* `profile` and `option` may be NULL. */
static const char *command_for(const struct tm_search *search, const struct tm_process *process, const char *command,
                               const char *profile, const char *option)
{
    tm_strings words = {0};
    if (process && process->pid != UINT32_MAX && has_several_processes(search)) {
        TM_PUSH(search->pool, &words, "--process");
        TM_PUSH(search->pool, &words, tm_format(search->pool, "%" PRIu32, process->pid));
    }
    if (profile) {
        TM_PUSH(search->pool, &words, "-p");
        TM_PUSH(search->pool, &words, profile);
    }
    if (option)
        TM_PUSH(search->pool, &words, option);
    TM_PUSH(search->pool, &words, NULL);
    return tm_search_command(search, command, words.at);
}

static const char *capitalized(struct tm_pool *pool, const char *text)
{
    return tm_format(pool, "%c%s", toupper((unsigned char)text[0]), text + 1);
}

/* The samples of one process, or of all for NULL. NULL if there are none. */
static const struct tm_profile *profile_of(struct tm_search *search, const char *name, const struct tm_process *process)
{
    const struct tm_profile *all = tm_search_profile(search, name);
    if (!all || !process || !has_several_processes(search))
        return all;
    struct tm_profile *own = tm_copy(search->pool, all, sizeof *all);
    own->samples = tm_table_make(search->pool, sizeof(struct tm_sample_key), all->samples.row_size);
    TM_EACH_ROW(const struct tm_sample, sample, &all->samples)
        if (tm_summary_process(search->trace->summary, sample->key.process) == process)
            tm_profile_add(own, sample->key, sample->values);
    return own->samples.count ? own : NULL;
}

/* The own method with the most of a profile, and the heaviest type that it allocated. Either may be NULL. */
struct culprit {
    const char *method, *type;
    int64_t weight, total;
};

static struct culprit culprit_in(struct tm_search *search, const struct tm_profile *profile)
{
    if (!profile)
        return (struct culprit){0};
    struct tm_suspects suspects = tm_find_suspects(search->pool, profile, search->question.view);
    const struct tm_suspect *own = tm_own_suspect(&suspects, NULL);
    if (!own)
        return (struct culprit){.total = suspects.total};
    return (struct culprit){.method = own->name, .type = own->type, .weight = own->weight, .total = suspects.total};
}

static bool is_blamed(int64_t part, int64_t whole)
{
    return part > 0 && tm_percent(part, whole) >= BLAMED_PERCENT;
}

struct type_weight {
    const char *name; /* NULL if the profile has no types */
    int64_t bytes;
};

static struct type_weight heaviest_type(struct tm_search *search, const struct tm_profile *profile)
{
    struct tm_view view = tm_view_make(search->pool, profile, search->question.view);
    struct tm_table types = tm_ranking_make(search->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_view_load(&view, sample->key.stack);
        if (view.type)
            tm_ranking_add(&types, view.type, 0, sample, sample->values[view.column]);
    }
    if (!types.count)
        return (struct type_weight){0};
    tm_ranking_sort(&view, &types);
    const struct tm_rank *first = tm_table_row(&types, 0);
    return (struct type_weight){.name = tm_view_text(&view, first->name), .bytes = first->weight};
}

/* NULL for a stored profile, which does not tell processes apart. */
static const struct tm_process *heaviest_process(const struct tm_search *search, const struct tm_profile *profile)
{
    if (!has_several_processes(search))
        return NULL;
    int64_t *weights = TM_ARRAY(search->pool, int64_t, search->trace->summary->processes.count);
    size_t column = tm_profile_text_column(profile);
    struct tm_process_id heaviest = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct tm_process_id process = sample->key.process;
        weights[process.index] = tm_add(weights[process.index], sample->values[column]);
        if (weights[process.index] > weights[heaviest.index])
            heaviest = process;
    }
    return tm_summary_process(search->trace->summary, heaviest);
}

static void find_allocation(struct tm_search *search)
{
    struct tm_pool *pool = search->pool;
    const struct tm_profile *all = tm_search_profile(search, "alloc");
    if (!all || strcmp(all->columns[tm_profile_text_column(all)].unit, "bytes") != 0)
        return;
    const struct tm_process *process = heaviest_process(search, all);
    const struct tm_profile *profile = profile_of(search, "alloc", process);
    struct culprit culprit = culprit_in(search, profile);
    if (culprit.total < LEAST_ALLOCATED_BYTES)
        return;
    struct tm_text message = {.pool = pool};
    tm_putf(&message, "%s were allocated%s", tm_bytes_in_words(pool, culprit.total), in_process(search, process));
    int64_t time = tm_search_duration(search);
    if (time > 0)
        tm_putf(&message, ", %s a second",
                tm_bytes_in_words(pool, tm_round((double)culprit.total * 1e9 / (double)time)));
    tm_put_char(&message, '.');
    if (!is_blamed(culprit.weight, culprit.total)) {
        struct type_weight type = heaviest_type(search, profile);
        if (type.name)
            tm_putf(&message, " %.0f%% is %s.", tm_percent(type.bytes, culprit.total), type.name);
    }
    bool names_method = culprit.method && tm_percent(culprit.weight, culprit.total) >= 1;
    if (names_method) {
        bool is_phrase = strcmp(culprit.method, TM_INLINED_HANDLER) == 0;
        tm_putf(&message, " %s allocates %.0f%%%s.", is_phrase ? capitalized(pool, culprit.method) : culprit.method,
                tm_percent(culprit.weight, culprit.total),
                culprit.type ? tm_format(pool, ", above all %s", culprit.type) : "");
    }
    tm_add_finding(search, (struct tm_finding){
                               .kind = TM_FINDING_ALLOCATION,
                               .bytes = culprit.total,
                               .message = tm_text_string(&message),
                               .advice = "If collections cost too much, reuse these objects or make fewer of them.",
                               .command = command_for(search, process, "top", "alloc", NULL),
                               .place = {.profile = "alloc", .function = names_method ? culprit.method : NULL},
                           });
}

/* What the findings of `gc` say of one process's collections. */
struct pause_evidence {
    const struct tm_gc_cause *cause; /* with the longest pauses, or NULL */
    const struct tm_gc_cpu_share *cpu_share;
    int64_t paused, longest;
};

/* A tool that takes a snapshot induces collections, and so does BenchmarkDotNet between its iterations. Those are no
 * fault of the program. */
static bool has_inducing_tool(const struct tm_summary *summary, const struct tm_process *process)
{
    TM_EACH(const struct tm_snapshot, snapshot, &summary->snapshots)
        if (snapshot->graph && tm_summary_process(summary, snapshot->process) == process)
            return true;
    TM_EACH(const struct tm_event_count, events, &summary->counts)
        if (strcmp(events->provider, TM_BENCHMARK_PROVIDER) == 0)
            return true;
    return false;
}

static struct pause_evidence weigh_pauses(const struct tm_gc_answer *answer, const struct tm_gc_statistics *statistics)
{
    bool excuses_induced = has_inducing_tool(answer->summary, statistics->process);
    struct pause_evidence evidence = {0};
    TM_EACH_ROW(const struct tm_gc_group, group, &statistics->by_reason) {
        if (excuses_induced && tm_reason_in((uint32_t)group->key, TM_REASONS_INDUCED))
            continue;
        evidence.paused = tm_add(evidence.paused, group->pause);
        evidence.longest = TM_MAX(evidence.longest, group->longest_pause);
    }
    TM_EACH(const struct tm_gc_finding, finding, &answer->findings) {
        if (finding->process != statistics->process)
            continue;
        if (finding->cpu_share && !excuses_induced)
            evidence.cpu_share = finding->cpu_share;
        const struct tm_gc_cause *cause = finding->cause;
        if (!cause || (excuses_induced && cause->is_induced) || !is_blamed(cause->pause, evidence.paused))
            continue;
        if (!evidence.cause || cause->pause > evidence.cause->pause)
            evidence.cause = cause;
    }
    return evidence;
}

static bool takes_processor(const struct tm_gc_cpu_share *share, int64_t time)
{
    return share && share->percent >= COLLECTOR_CPU_PERCENT && tm_percent(share->collecting, time) >= PAUSED_PERCENT;
}

static bool is_alarming(const struct pause_evidence *evidence, int64_t time)
{
    if (evidence->paused < LEAST_PAUSED_MS * (int64_t)TM_MILLISECOND)
        return false;
    const struct tm_gc_cause *cause = evidence->cause;
    bool is_avoidable = cause && cause->count >= AVOIDABLE_COUNT && tm_percent(cause->pause, time) >= AVOIDABLE_PERCENT;
    return is_avoidable || tm_percent(evidence->paused, time) >= PAUSED_PERCENT ||
           evidence->longest >= LONG_PAUSE_MS * (int64_t)TM_MILLISECOND || takes_processor(evidence->cpu_share, time);
}

static void blame_cause(struct tm_search *search, const struct tm_process *process, const struct tm_gc_cause *cause,
                        struct tm_text *message, struct tm_finding *finding)
{
    struct tm_pool *pool = search->pool;
    struct culprit culprit = culprit_in(search, cause->stacks.profile);
    tm_putf(message, " %s %s %s (%s)", tm_count_in_words(pool, cause->count), cause->count == 1 ? "was" : "were",
            cause->how, tm_time_in_words(pool, cause->pause));
    if (is_blamed(culprit.weight, culprit.total)) {
        tm_putf(message, ", %s%s %s", culprit.weight < culprit.total ? "above all " : "",
                cause->is_induced ? "by" : "from", culprit.method);
        finding->place.function = culprit.method;
    }
    tm_put_char(message, '.');
    finding->advice = tm_format(pool, "%s.", capitalized(pool, cause->remedy));
    finding->place.profile = cause->profile;
    if (cause->profile)
        finding->command = command_for(search, process, "top", cause->profile, cause->option);
}

static void blame_allocation(struct tm_search *search, const struct tm_process *process, struct tm_text *message,
                             struct tm_finding *finding)
{
    struct culprit culprit = culprit_in(search, profile_of(search, "alloc", process));
    if (!is_blamed(culprit.weight, culprit.total))
        return;
    tm_putf(message, " %.0f%% of the allocations are by %s.", tm_percent(culprit.weight, culprit.total),
            culprit.method);
    if (!finding->place.function)
        finding->place = (struct tm_finding_place){.profile = "alloc", .function = culprit.method};
}

static void find_pauses(struct tm_search *search, const struct tm_gc_answer *answer,
                        const struct tm_gc_statistics *statistics)
{
    struct tm_pool *pool = search->pool;
    const struct tm_process *process = statistics->process;
    struct pause_evidence evidence = weigh_pauses(answer, statistics);
    int64_t time = tm_search_duration(search);
    if (time <= 0 || !is_alarming(&evidence, time))
        return;
    struct tm_finding finding = {
        .kind = TM_FINDING_GC_PAUSES,
        .time = evidence.paused,
        .advice = "Allocate less, and keep fewer objects alive: a pause grows with what survives it.",
        .command = command_for(search, process, "gc", NULL, NULL),
    };
    struct tm_text message = {.pool = pool};
    tm_putf(&message, "%s collection%s%s paused for %s, %.0f%% of the time and up to %s at once.",
            tm_count_in_words(pool, (int64_t)statistics->count), statistics->count == 1 ? "" : "s",
            in_process(search, process), tm_time_in_words(pool, statistics->pauses.total), statistics->paused_percent,
            tm_time_in_words(pool, statistics->pauses.max));
    if (statistics->paused_percent < PAUSED_PERCENT && takes_processor(evidence.cpu_share, time)) {
        tm_putf(&message, " The collector has %.0f%% of the CPU time.", evidence.cpu_share->percent);
        finding.time = TM_MAX(finding.time, evidence.cpu_share->collecting);
    }
    if (evidence.cause)
        blame_cause(search, process, evidence.cause, &message, &finding);
    if (!evidence.cause || evidence.cause->pause < evidence.paused / 2)
        blame_allocation(search, process, &message, &finding);
    finding.message = tm_text_string(&message);
    tm_add_finding(search, finding);
}

static struct tm_finding growth_finding(struct tm_search *search, enum tm_finding_kind kind,
                                        const struct tm_gc_finding *found, const struct tm_growth *growth)
{
    struct tm_pool *pool = search->pool;
    const char *message = found->message;
    if (has_several_processes(search))
        message = tm_format(pool, "In %s, %s", tm_gc_process_title(pool, found->process), message);
    return (struct tm_finding){
        .kind = kind,
        .bytes = growth->after - growth->before,
        .message = capitalized(pool, message),
        .advice = capitalized(pool, found->advice),
        .command = command_for(search, found->process, "gc", NULL, NULL),
        .place = {.from = growth->from, .to = growth->to},
    };
}

/* Says what fills the heap, from the best witness that the trace has. */
static void name_what_grows(struct tm_search *search, const struct tm_process *process, struct tm_finding *finding)
{
    struct tm_pool *pool = search->pool;
    const struct tm_profile *live = profile_of(search, "live", process);
    const struct tm_profile *heap = profile_of(search, "heap", process);
    struct culprit survivor = culprit_in(search, live);
    struct type_weight largest = heap ? heaviest_type(search, heap) : (struct type_weight){0};
    const char *evidence = NULL;
    if (is_blamed(survivor.weight, survivor.total)) {
        evidence =
            tm_format(pool, "%.0f%% of what stays alive is from %s%s.", tm_percent(survivor.weight, survivor.total),
                      survivor.method, survivor.type ? tm_format(pool, ", above all %s", survivor.type) : "");
        finding->place.profile = "live";
        finding->place.function = survivor.method;
        finding->command = command_for(search, process, "top", "live", NULL);
    } else if (largest.name) {
        evidence = tm_format(pool, "The snapshot's largest type is %s, with %s.", largest.name,
                             tm_bytes_in_words(pool, largest.bytes));
        finding->place.profile = "heap";
        finding->command = command_for(search, process, "heap", NULL, NULL);
    } else if (survivor.method) {
        evidence = tm_format(pool, "The samples explain little of it; of own code, %s has the most survivors.",
                             survivor.method);
        finding->place.profile = "live";
        finding->place.function = survivor.method;
        finding->command = command_for(search, process, "top", "live", NULL);
    } else if (search->trace->collections->count) {
        finding->command = command_for(search, process, "gc", NULL, "--list");
    }
    if (evidence)
        finding->message = tm_format(pool, "%s %s", finding->message, evidence);
}

/* Snapshots hold only what is alive, so two of them are enough. */
static void find_snapshot_growth(struct tm_search *search)
{
    struct tm_pool *pool = search->pool;
    if (search->trace->summary->snapshots.count < 2)
        return;
    const struct tm_heaps *heaps = tm_search_ask(search, &tm_heap_topic, NULL);
    if (!heaps || heaps->all.count < 2 || !heaps->all.at[1].change)
        return;
    const struct tm_heap *last = &heaps->all.at[1];
    int64_t before = tm_profile_total(last->change, TM_OLD), after = tm_profile_total(last->change, TM_NEW);
    if (!tm_is_notable_growth(before, after))
        return;
    struct tm_text message = {.pool = pool};
    tm_putf(&message, "The %s heap grew from %s to %s between its snapshots.",
            last->contents.is_managed ? "managed" : "native", tm_bytes_in_words(pool, before),
            tm_bytes_in_words(pool, after));
    struct type_weight type = heaviest_type(search, tm_difference(last->change));
    if (type.name)
        tm_putf(&message, " %s of that is %s.", tm_bytes_in_words(pool, type.bytes), type.name);
    tm_add_finding(search, (struct tm_finding){
                               .kind = last->contents.is_managed ? TM_FINDING_HEAP_GROWTH : TM_FINDING_NATIVE_GROWTH,
                               .bytes = after - before,
                               .message = tm_text_string(&message),
                               .advice = "See what grew and what holds it, and let go of what is no longer needed.",
                               .command = TM_COMMAND(search, "heap", NULL),
                               .place = {.profile = "heap"},
                           });
}

static void find(struct tm_search *search)
{
    find_allocation(search);
    if (search->trace->kind != TM_TRACE_RECORDED)
        return;
    find_snapshot_growth(search);
    const struct tm_gc_answer *answer = tm_search_ask(search, &tm_gc_topic, NULL);
    if (!answer)
        return;
    TM_EACH(const struct tm_gc_statistics, statistics, &answer->processes)
        find_pauses(search, answer, statistics);
    TM_EACH(const struct tm_gc_finding, found, &answer->findings) {
        if (found->heap_growth) {
            struct tm_finding finding = growth_finding(search, TM_FINDING_HEAP_GROWTH, found, found->heap_growth);
            name_what_grows(search, found->process, &finding);
            tm_add_finding(search, finding);
        }
        if (found->native_growth)
            tm_add_finding(search, growth_finding(search, TM_FINDING_NATIVE_GROWTH, found, found->native_growth));
    }
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    static const char *const profiles[] = {"alloc", "live"};
    tm_plan_topic(pool, &tm_gc_topic, question, read);
    tm_plan_topic(pool, &tm_heap_topic, question, read);
    for (size_t i = 0; i < TM_COUNT(profiles); i++) {
        struct tm_profile_options options = question->profile;
        options.name = profiles[i];
        tm_plan_profile(pool, &options, read);
    }
}

const struct tm_finder tm_memory_finder = {.plan = plan, .find = find, .takes_stored_profiles = true};
