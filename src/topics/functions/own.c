#include "topics/functions/own.h"

#include "names/frame_name.h"

enum { SUGGESTIONS = 5 };

size_t tm_telling_step(const struct tm_view *view, size_t first)
{
    const struct tm_step *steps = view->steps.at;
    if (strcmp(tm_view_text(view, steps[view->leaf].function), TM_GC_MARK) == 0)
        return view->leaf;
    for (size_t i = view->leaf + 1; i-- > first;)
        if (tm_is_callee_mark(tm_view_text(view, steps[i].function)))
            return i;
    size_t innermost = view->leaf;
    while (innermost > first && !steps[innermost].library)
        innermost--;
    /* Without own code or a library, the first step is only the start of a thread, and the leaf tells more. */
    bool is_runtime_alone = !steps[innermost].library && !(first && steps[first - 1].own);
    if (is_runtime_alone)
        return view->leaf;
    size_t entry = first;
    while (steps[entry].library != steps[innermost].library)
        entry++;
    return entry;
}

static uint32_t telling_callee(const struct tm_view *view, size_t first)
{
    const struct tm_step *step = &view->steps.at[tm_telling_step(view, first)];
    bool is_under_own_code = first && view->steps.at[first - 1].own;
    if (!is_under_own_code && !step->library)
        return step->name;
    bool is_bare = strcmp(tm_view_text(view, step->function), "?") == 0;
    return is_bare ? tm_tree_add_text(view->profile->tree, TM_UNNAMED_CODE) : step->function;
}

struct tm_table tm_weigh_library_callees(struct tm_view *view)
{
    struct tm_table callees = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        tm_view_load(view, sample->key.stack);
        size_t first = view->steps.count;
        while (first && !view->steps.at[first - 1].own)
            first--;
        while (first <= view->leaf && !view->steps.at[first].code)
            first++;
        if (first <= view->leaf)
            tm_ranking_add(&callees, tm_view_self(view), telling_callee(view, first), sample,
                           sample->values[view->column]);
    }
    tm_ranking_sort(view, &callees);
    return callees;
}

struct tm_table tm_sum_library_use(struct tm_pool *pool, const struct tm_table *callees)
{
    struct tm_table uses = tm_table_make(pool, sizeof(uint32_t), sizeof(struct tm_library_use));
    TM_EACH_ROW(const struct tm_rank, callee, callees) {
        struct tm_library_use *use = tm_table_put(&uses, &callee->name);
        use->weight = tm_add(use->weight, callee->weight);
        if (use->count < TM_HEAVIEST_CALLEES)
            use->heaviest[use->count++] = callee;
    }
    return uses;
}

static bool matches_a_frame(const struct tm_view *view, const char *prefix)
{
    struct tm_view_options options = {0};
    TM_PUSH(view->pool, &options.own, prefix);
    struct tm_view narrowed = tm_view_make(view->pool, view->profile, options);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        tm_view_load(&narrowed, sample->key.stack);
        TM_EACH(const struct tm_step, step, &narrowed.steps)
            if (step->own)
                return true;
    }
    return false;
}

/* The start of a function's name, up to the end of the part that has `text` in any case. 0 if it has none. */
static uint32_t prefix_through(const struct tm_view *view, uint32_t function, const char *text)
{
    struct tm_span bare = tm_bare_name(tm_view_text(view, function));
    const char *name = (const char *)bare.data;
    const char *found = strcasestr(name, text);
    if (!found)
        return 0;
    size_t size = (size_t)(found - name) + strlen(text);
    if (size > bare.size)
        return 0;
    if (size == 0 || name[size - 1] != '.')
        size += strcspn(name + size, ".+:`<[(");
    return tm_intern(&view->profile->tree->strings, name, size);
}

static struct tm_table weigh_prefixes(struct tm_view *view, const char *text, bool with_platform)
{
    struct tm_table prefixes = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        tm_view_load(view, sample->key.stack);
        TM_EACH(const struct tm_step, step, &view->steps) {
            bool is_candidate = step->own || (with_platform && step->named);
            uint32_t prefix = is_candidate ? prefix_through(view, step->function, text) : 0;
            if (prefix)
                tm_ranking_add(&prefixes, prefix, 0, sample, sample->values[view->column]);
        }
    }
    tm_ranking_sort(view, &prefixes);
    return prefixes;
}

/* Best are names like the one that was given, then any outside the platform, then any at all. */
static const char *suggest_prefixes(const struct tm_view *view, const char *given)
{
    struct tm_view plain = tm_view_make(view->pool, view->profile, (struct tm_view_options){0});
    struct tm_table prefixes = weigh_prefixes(&plain, given, false);
    if (!prefixes.count)
        prefixes = weigh_prefixes(&plain, "", false);
    if (!prefixes.count)
        prefixes = weigh_prefixes(&plain, "", true);
    if (!prefixes.count)
        return "none has a name";
    struct tm_text list = {.pool = view->pool};
    for (uint32_t i = 0; i < prefixes.count && i < SUGGESTIONS; i++) {
        const struct tm_rank *rank = tm_table_row(&prefixes, i);
        tm_put_item(&list, tm_format(view->pool, "%s (%.1f%%)", tm_view_text(view, rank->name),
                                     tm_percent(rank->weight, view->total)));
    }
    return tm_format(view->pool, "these prefixes would: %s", tm_text_string(&list));
}

void tm_warn_of_unmatched_own(struct tm_view *view, struct tm_notes *notes)
{
    TM_EACH(const char *const, prefix, &view->options.own)
        if (!matches_a_frame(view, *prefix))
            tm_warn(notes, "--own %s matches no frame of %s; %s", *prefix, view->profile->name,
                    suggest_prefixes(view, *prefix));
}
