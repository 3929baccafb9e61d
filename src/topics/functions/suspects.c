#include "topics/functions/suspects.h"

#include "names/frame_name.h"
#include "topics/functions/own.h"

/* Users can change their own code, so it is named even where a library on threads of its own has this many times its
 * weight. */
enum { OWN_CODE_BIAS = 4 };

/* Each has a suspect as its `name`. */
struct rankings {
    struct tm_table suspects, callers, callees, processes, types;
};

/* A suspect's `second`. */
enum standing { UNNAMED, FUNCTION, OWN_METHOD, INLINED_HANDLER };

struct blame {
    uint32_t name, caller, callee;
    enum standing standing;
};

static bool is_gc(const struct tm_view *view, size_t step)
{
    return strcmp(tm_view_text(view, view->steps.at[step].function), TM_GC_MARK) == 0;
}

uint32_t tm_words_for_unnamed(struct tm_view *view)
{
    struct tm_stack_tree *tree = view->profile->tree;
    const struct tm_step *leaf = &view->steps.at[view->leaf];
    if (is_gc(view, view->leaf))
        return tm_tree_add_text(tree, "the garbage collector");
    uint32_t module = leaf->code ? tm_tree_frame(tree, leaf->frame).module : 0;
    if (!module)
        return 0;
    const char *name = tm_tree_text(tree, module);
    if (strstr(name, "clrjit"))
        return tm_tree_add_text(tree, "the JIT compiler");
    if (strstr(name, "coreclr"))
        return tm_tree_add_text(tree, "the runtime's native code");
    return tm_tree_add_text(tree, tm_format(view->pool, "unnamed code of %s", name));
}

/* The function that tells what the steps from `first` on were doing, or 0 if none has a name. */
static uint32_t named_callee(const struct tm_view *view, size_t first)
{
    const struct tm_step *steps = view->steps.at;
    size_t telling = tm_telling_step(view, first);
    if (is_gc(view, telling))
        return 0;
    if (steps[telling].named)
        return steps[telling].function;
    /* A native function further out, such as the start of a thread, would say nothing. */
    const struct tm_stack_tree *tree = view->profile->tree;
    for (size_t i = telling; i-- > first;)
        if (steps[i].named && tm_frame_is_managed(tree, tm_tree_frame(tree, steps[i].frame)))
            return steps[i].function;
    return steps[view->leaf].named ? steps[view->leaf].function : 0;
}

static struct blame blame_stack(struct tm_view *view)
{
    struct tm_owner owner = tm_view_owner(view, view->steps.count);
    if (!owner.name) {
        uint32_t function = named_callee(view, 0);
        return (struct blame){.name = function ? function : tm_words_for_unnamed(view),
                              .standing = function ? FUNCTION : UNNAMED};
    }
    struct blame blame = {.name = owner.name, .standing = owner.is_inlined ? INLINED_HANDLER : OWN_METHOD};
    struct tm_owner caller = owner;
    while (caller.name == owner.name)
        caller = tm_view_owner(view, caller.step);
    blame.caller = caller.is_inlined ? 0 : caller.name;
    size_t first = owner.step + 1;
    if (first <= view->leaf) {
        uint32_t function = named_callee(view, first);
        blame.callee = function ? function : tm_words_for_unnamed(view);
    }
    return blame;
}

/* Returns whether the samples are of several processes. */
static bool weigh(struct tm_view *view, struct rankings *rankings)
{
    bool has_several = false;
    const struct tm_sample *previous = NULL;
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        tm_view_load(view, sample->key.stack);
        if (tm_is_charged_to_nobody(tm_view_text(view, view->steps.at[view->leaf].function)))
            continue;
        struct blame blame = blame_stack(view);
        if (!blame.name)
            blame.name = tm_tree_add_text(view->profile->tree, "code without a name");
        int64_t weight = sample->values[view->column];
        tm_ranking_add(&rankings->suspects, blame.name, blame.standing, sample, weight);
        tm_ranking_add(&rankings->callers, blame.name, blame.caller, sample, weight);
        tm_ranking_add(&rankings->callees, blame.name, blame.callee, sample, weight);
        tm_ranking_add(&rankings->types, blame.name, view->type, sample, weight);
        tm_ranking_add(&rankings->processes, blame.name, sample->key.process.index, sample, weight);
        has_several |= previous && previous->key.process.index != sample->key.process.index;
        previous = sample;
    }
    return has_several;
}

static struct tm_rank heaviest_of(const struct tm_table *ranking, uint32_t name)
{
    struct tm_rank heaviest = {0};
    TM_EACH_ROW(const struct tm_rank, rank, ranking)
        if (rank->name == name && rank->second && rank->weight > heaviest.weight)
            heaviest = *rank;
    return heaviest;
}

/* The `second` that has at least half of the suspect's weight, or 0. */
static uint32_t most_of(const struct tm_table *ranking, const struct tm_rank *suspect)
{
    struct tm_rank heaviest = heaviest_of(ranking, suspect->name);
    return heaviest.weight >= suspect->weight - heaviest.weight ? heaviest.second : 0;
}

static const char *text_or_null(const struct tm_view *view, uint32_t text)
{
    return text ? tm_view_text(view, text) : NULL;
}

static const char *process_in_words(const struct tm_view *view, struct tm_process_id id)
{
    if (!id.index || !view->profile->summary)
        return NULL;
    const struct tm_process *process = tm_summary_process(view->profile->summary, id);
    return tm_format(view->pool, "%s (%u)", tm_process_name(process), process->pid);
}

static int heaviest_first(const void *left, const void *right, void *view)
{
    const struct tm_rank *a = left, *b = right;
    if (a->weight != b->weight)
        return TM_COMPARE(b->weight, a->weight);
    return strcmp(tm_view_text(view, a->name), tm_view_text(view, b->name));
}

struct tm_suspects tm_find_suspects(struct tm_pool *pool, const struct tm_profile *profile,
                                    struct tm_view_options options)
{
    options.with_libraries = true;
    struct tm_view view = tm_view_make(pool, profile, options);
    struct rankings rankings = {.suspects = tm_ranking_make(pool),
                                .callers = tm_ranking_make(pool),
                                .callees = tm_ranking_make(pool),
                                .processes = tm_ranking_make(pool),
                                .types = tm_ranking_make(pool)};
    bool has_several_processes = weigh(&view, &rankings);
    TM_VEC(struct tm_rank) ranks = {0};
    TM_EACH_ROW(const struct tm_rank, rank, &rankings.suspects)
        if (rank->weight > 0)
            TM_PUSH(pool, &ranks, *rank);
    TM_SORT(pool, &ranks, heaviest_first, &view);
    struct tm_suspects suspects = {.total = view.total};
    for (size_t i = 0; i < ranks.count && i < TM_MOST_SUSPECTS; i++) {
        const struct tm_rank *rank = &ranks.at[i];
        struct tm_rank type = heaviest_of(&rankings.types, rank->name);
        struct tm_process_id process = {has_several_processes ? most_of(&rankings.processes, rank) : 0};
        struct tm_suspect suspect = {
            .name = tm_view_text(&view, rank->name),
            .is_own = rank->second == OWN_METHOD || rank->second == INLINED_HANDLER,
            .is_function = rank->second == FUNCTION || rank->second == OWN_METHOD,
            .weight = rank->weight,
            .caller = text_or_null(&view, most_of(&rankings.callers, rank)),
            .callee = text_or_null(&view, most_of(&rankings.callees, rank)),
            .process = process_in_words(&view, process),
            .type = text_or_null(&view, type.second),
            .type_weight = type.weight,
        };
        TM_PUSH(pool, &suspects.heaviest, suspect);
    }
    return suspects;
}

const struct tm_suspect *tm_own_suspect(const struct tm_suspects *suspects, const struct tm_suspect *other)
{
    TM_EACH(const struct tm_suspect, suspect, &suspects->heaviest)
        if (suspect->is_own && suspect != other)
            return suspect;
    return NULL;
}

const struct tm_suspect *tm_main_suspect(const struct tm_suspects *suspects)
{
    if (!suspects->heaviest.count)
        return NULL;
    const struct tm_suspect *first = &suspects->heaviest.at[0], *own = tm_own_suspect(suspects, NULL);
    return own && own->weight >= first->weight / OWN_CODE_BIAS ? own : first;
}

const char *tm_suspect_in_words(struct tm_pool *pool, const struct tm_suspect *suspect)
{
    struct tm_text details = {.pool = pool};
    if (suspect->caller)
        tm_put_item(&details, tm_format(pool, "called from %s", suspect->caller));
    if (suspect->process)
        tm_put_item(&details, tm_format(pool, "mainly in the process %s", suspect->process));
    return details.size ? tm_format(pool, "%s (%s)", suspect->name, tm_text_string(&details)) : suspect->name;
}
