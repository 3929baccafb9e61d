#include "topics/functions/top.h"

#include "model/sample_types.h"
#include "topics/functions/own.h"
#include "topics/topic.h"
#include "transform/by_label.h"
#include "transform/rekey.h"

/* A profile of delays shows this many stacks unasked. */
enum { STACKS_OF_DELAYS = 5 };

static void weigh_types(struct tm_top *top)
{
    struct tm_view *view = &top->view;
    struct tm_table types = tm_ranking_make(view->pool), pairs = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        if (tm_tree_leaf(view->profile->tree, sample->key.stack).kind != TM_FRAME_MARK)
            continue;
        tm_view_load(view, sample->key.stack);
        if (view->type)
            tm_ranking_add(&types, view->type, 0, sample, sample->values[view->column]);
        if (view->type && view->steps.at[view->leaf].code)
            tm_ranking_add(&pairs, view->type, tm_view_innermost_own(view, view->steps.count), sample,
                           sample->values[view->column]);
    }
    tm_ranking_sort(view, &types);
    tm_ranking_sort(view, &pairs);
    top->by_type = types;
    top->by_type_and_own_frame = pairs;
}

static bool has_type(struct tm_profile *profile, struct tm_sample_key *key, void *part)
{
    struct tm_frame leaf = tm_tree_leaf(profile->tree, key->stack);
    const char *shown = tm_tree_text(profile->tree, leaf.name), *recorded = tm_recorded_name(profile->tree, leaf);
    size_t mark = strlen(TM_TYPE_MARK);
    return tm_starts_with(shown, TM_TYPE_MARK) && (strstr(shown + mark, part) || strstr(recorded + mark, part));
}

static bool keep_type(struct tm_profile *profile, const char *part, struct tm_error *error)
{
    tm_profile_rekey(profile, has_type, (void *)part);
    return profile->samples.count ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no type in %s has '%s' in its name; leave out --type to list them", profile->name, part);
}

/* Stack 0 if the sample names no holder. */
static struct tm_node_id holder_of(const struct tm_view *view, const struct tm_sample *sample)
{
    size_t count;
    const struct tm_label *labels = tm_profile_labels(view->profile, sample->key.labels, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(tm_view_text(view, labels[i].key), TM_HOLDER_LABEL) == 0)
            return (struct tm_node_id){(uint32_t)labels[i].number};
    return (struct tm_node_id){0};
}

static uint32_t function_of(struct tm_view *view, struct tm_node_id stack)
{
    tm_view_load(view, stack);
    for (size_t step = view->steps.count; step--;)
        if (view->steps.at[step].own)
            return view->steps.at[step].name;
    return view->steps.at[view->leaf].name;
}

/* A holder or waiter is its innermost own function or, without one, the function that gets its self weight. */
static void weigh_holders(struct tm_top *top)
{
    struct tm_view *view = &top->view;
    top->by_holder = tm_ranking_make(view->pool);
    top->by_holder_and_waiter = tm_ranking_make(view->pool);
    if (!view->profile->summary) /* an imported profile's label of that name is no stack */
        return;
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        struct tm_node_id stack = holder_of(view, sample);
        if (!stack.index)
            continue;
        uint32_t holder = function_of(view, stack), waiter = function_of(view, sample->key.stack);
        tm_ranking_add(&top->by_holder, holder, 0, sample, sample->values[view->column]);
        tm_ranking_add(&top->by_holder_and_waiter, holder, waiter, sample, sample->values[view->column]);
    }
    tm_ranking_sort(view, &top->by_holder);
    tm_ranking_sort(view, &top->by_holder_and_waiter);
}

static struct tm_table weigh_messages(struct tm_view *view)
{
    const struct tm_profile *profile = view->profile;
    struct tm_table ranking = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        uint32_t message = tm_profile_label_value(profile, sample->key.labels, TM_MESSAGE_LABEL);
        if (message)
            tm_ranking_add(&ranking, tm_profile_label_value(profile, sample->key.labels, "type"), message, sample,
                           sample->values[view->column]);
    }
    tm_ranking_sort(view, &ranking);
    return ranking;
}

static int by_weight(const void *left, const void *right, void *unused)
{
    const struct tm_profile_group *a = left, *b = right;
    return a->total != b->total ? TM_COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static tm_profile_groups split_profile(const struct tm_profile *whole, const char *key)
{
    struct tm_stack_tree *tree = whole->tree;
    struct tm_table values = tm_table_make(tree->pool, sizeof(uint32_t), sizeof(uint32_t));
    tm_profile_groups groups = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &whole->samples) {
        uint32_t value = tm_profile_label_value(whole, sample->key.labels, key);
        uint32_t index = tm_table_index(&values, &value);
        TM_COVER(tree->pool, &groups, index);
        struct tm_profile_group *group = &groups.at[index];
        if (!group->profile) {
            group->name = tm_tree_text(tree, value);
            group->profile = tm_profile_create(tree, whole->name, whole->columns, whole->column_count);
            group->profile->shown = whole->shown;
            group->profile->shown_by_user = whole->shown_by_user;
        }
        tm_profile_add(group->profile, (struct tm_sample_key){.stack = sample->key.stack}, sample->values);
    }
    TM_EACH(struct tm_profile_group, group, &groups)
        group->total = tm_profile_total(group->profile, tm_profile_text_column(whole));
    TM_SORT(tree->pool, &groups, by_weight, NULL);
    return groups;
}

static tm_function_weights heaviest(const struct tm_view *view, struct tm_table *functions, enum tm_weight_kind order)
{
    tm_function_weights rows = {0};
    tm_sort_functions(view, functions, order);
    TM_EACH_ROW(const struct tm_function_weight, function, functions) {
        bool is_shown = order == TM_SELF_WEIGHT ? function->self != 0
                                                : strcmp(tm_view_text(view, function->name), TM_NO_OWN_CODE) != 0;
        if (is_shown && rows.count < view->options.rows)
            TM_PUSH(view->pool, &rows, *function);
    }
    return rows;
}

static struct tm_top *weigh(struct tm_pool *pool, const struct tm_profile *profile, struct tm_view_options options,
                            struct tm_top_question asked)
{
    struct tm_top *top = TM_NEW(pool, struct tm_top);
    *top = (struct tm_top){.view = tm_view_make(pool, profile, options), .asked = asked};
    struct tm_view *view = &top->view;
    top->has_states = tm_weigh_states(view, &top->states);
    weigh_types(top);
    top->by_message = weigh_messages(view);
    weigh_holders(top);
    struct tm_table functions = tm_weigh_functions(view);
    top->by_self = heaviest(view, &functions, TM_SELF_WEIGHT);
    top->by_total = heaviest(view, &functions, TM_TOTAL_WEIGHT);
    if (options.own.count) {
        top->library_callees = tm_weigh_library_callees(view);
        top->library_uses = tm_sum_library_use(pool, &top->library_callees);
    }
    if (asked.focus)
        top->focus = tm_weigh_focus(view, asked.focus);
    bool lacks_focus = asked.focus && !top->focus.frames.count;
    bool is_of_delays = tm_sample_type_named(profile->columns[profile->column_count - 1].type)->is_delay;
    if (!lacks_focus && (asked.stacks || is_of_delays))
        top->stacks = tm_rank_stacks(view, asked.stacks ? options.rows : TM_MIN(options.rows, STACKS_OF_DELAYS));
    return top;
}

static struct tm_top *weigh_group(struct tm_pool *pool, const struct tm_top *whole,
                                  const struct tm_profile_group *group)
{
    return weigh(pool, group->profile, whole->view.options, whole->asked);
}

static const void *answer(struct tm_pool *pool, struct tm_profile *profile, const struct tm_question *question,
                          struct tm_notes *notes, struct tm_error *error)
{
    const struct tm_top_question *details = question->details;
    struct tm_top_question asked = details ? *details : (struct tm_top_question){0};
    struct tm_view of_all_types = tm_view_make(pool, profile, question->view);
    tm_warn_of_unmatched_own(&of_all_types, notes);
    if (asked.type && !keep_type(profile, asked.type, error))
        return NULL;
    struct tm_top *top = weigh(pool, profile, question->view, asked);
    if (asked.focus && !top->focus.frames.count) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "no frame in %s has '%s' in its name; leave out --focus to list them", profile->name, asked.focus);
        return NULL;
    }
    top->group_label = question->group_label;
    if (top->group_label) {
        top->groups_are_main = strcmp(top->group_label, TM_GROUP_LABEL) == 0;
        top->weigh_group = weigh_group;
        top->groups = split_profile(profile, top->group_label);
    }
    return top;
}

static void choose_profile(const void *details, struct tm_profile_options *options)
{
    const struct tm_top_question *asked = details;
    if (asked && asked->type && !options->name)
        options->name = "alloc";
    options->with_details = true;
}

const struct tm_topic tm_top_topic = {
    .name = "top",
    .choose_profile = choose_profile,
    .answer_profile = answer,
    .print = tm_print_top,
};

static const void *answer_top_n(struct tm_pool *pool, struct tm_profile *profile, const struct tm_question *question,
                                struct tm_notes *notes, struct tm_error *error)
{
    struct tm_top_n *top = TM_NEW(pool, struct tm_top_n);
    if (question->details)
        top->asked = *(const struct tm_top_n_question *)question->details;
    profile->shown_by_user = true; /* time, not samples */
    top->view = tm_view_make(pool, profile, question->view);
    top->functions = tm_weigh_functions(&top->view);
    tm_sort_functions(&top->view, &top->functions, top->asked.inclusive ? TM_TOTAL_WEIGHT : TM_SELF_WEIGHT);
    return top;
}

static void prefer_wall(const void *details, struct tm_profile_options *options)
{
    options->prefer_wall = true;
}

const struct tm_topic tm_top_n_topic = {
    .name = "topN",
    .choose_profile = prefer_wall,
    .answer_profile = answer_top_n,
    .print = tm_print_top_n,
};
