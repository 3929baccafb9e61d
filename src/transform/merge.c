#include "transform/merge.h"

#include "base/text.h"
#include "names/own_code.h"
#include "transform/rekey.h"

/* Carries stacks and labels from one tree to another. Each array is by the old id, and 0 means not yet. */
struct carrier {
    const struct tm_profile *from;
    struct tm_profile *to;
    uint32_t *texts, *frames, *labels;
    struct tm_node_id *stacks;
    struct tm_pool *pool;
    tm_node_ids missing;
};

static uint32_t carry_text(struct carrier *carrier, uint32_t text)
{
    if (text && !carrier->texts[text])
        carrier->texts[text] = tm_tree_add_text(carrier->to->tree, tm_tree_text(carrier->from->tree, text));
    return carrier->texts[text];
}

static uint32_t carry_frame(struct carrier *carrier, uint32_t id)
{
    if (!carrier->frames[id]) {
        struct tm_frame frame = tm_tree_frame(carrier->from->tree, id);
        uint32_t *const texts[] = {&frame.name, &frame.module, &frame.build_id, &frame.file};
        for (size_t i = 0; i < TM_COUNT(texts); i++)
            *texts[i] = carry_text(carrier, *texts[i]);
        frame.address = 0;               /* it differs between processes */
        frame.source = TM_NAMED_SOMEHOW; /* a stored profile does not have it */
        frame.recorded = 0;
        carrier->frames[id] = tm_tree_add_frame(carrier->to->tree, frame);
    }
    return carrier->frames[id];
}

static struct tm_node_id carry_stack(struct carrier *carrier, struct tm_node_id stack)
{
    for (struct tm_node_id at = stack; at.index && !carrier->stacks[at.index].index;
         at = tm_tree_node(carrier->from->tree, at).parent)
        TM_PUSH(carrier->pool, &carrier->missing, at);
    while (carrier->missing.count) {
        struct tm_node_id at = carrier->missing.at[--carrier->missing.count];
        struct tm_stack_node node = tm_tree_node(carrier->from->tree, at);
        carrier->stacks[at.index] =
            tm_tree_push(carrier->to->tree, carrier->stacks[node.parent.index], carry_frame(carrier, node.frame));
    }
    return carrier->stacks[stack.index];
}

static uint32_t carry_labels(struct carrier *carrier, uint32_t set)
{
    size_t count = 0;
    const struct tm_label *labels = carrier->labels[set] ? NULL : tm_profile_labels(carrier->from, set, &count);
    for (size_t i = 0; i < count; i++) {
        struct tm_label label = {.number = labels[i].number,
                                 .key = carry_text(carrier, labels[i].key),
                                 .text = carry_text(carrier, labels[i].text),
                                 .unit = carry_text(carrier, labels[i].unit)};
        carrier->labels[set] = tm_profile_label(carrier->to, carrier->labels[set], label, false);
    }
    return carrier->labels[set];
}

/* A column that `from` lacks is that of a folded file, and gets its only value times `scale`. */
static void add_samples(struct tm_profile *to, const struct tm_profile *from, int64_t scale)
{
    struct tm_pool *pool = tm_pool_child(to->tree->pool);
    const struct tm_stack_tree *tree = from->tree;
    struct carrier carrier = {.from = from,
                              .to = to,
                              .texts = TM_ARRAY(pool, uint32_t, tree->strings.keys.count),
                              .frames = TM_ARRAY(pool, uint32_t, tree->frames.count),
                              .stacks = TM_ARRAY(pool, struct tm_node_id, tree->nodes.count),
                              .labels = TM_ARRAY(pool, uint32_t, from->label_sets.keys.count),
                              .pool = pool};
    size_t *columns = TM_ARRAY(pool, size_t, to->column_count);
    int64_t *values = TM_ARRAY(pool, int64_t, to->column_count);
    for (size_t i = 0; i < to->column_count; i++)
        columns[i] = tm_column_of(from, to->columns[i]) % from->column_count;
    TM_EACH_ROW(const struct tm_sample, sample, &from->samples) {
        for (size_t i = 0; i < to->column_count; i++)
            if (__builtin_mul_overflow(sample->values[columns[i]], scale, &values[i]))
                values[i] = INT64_MAX;
        tm_profile_add(to,
                       (struct tm_sample_key){.stack = carry_stack(&carrier, sample->key.stack),
                                              .labels = carry_labels(&carrier, sample->key.labels)},
                       values);
    }
    tm_pool_destroy(pool);
}

static void add_comments(struct tm_merger *merger, const struct tm_profile *from)
{
    TM_EACH(const char *const, comment, &from->comments)
        TM_PUSH(merger->tree->pool, &merger->comments, tm_copy_string(merger->tree->pool, *comment));
}

/* Sorted, so that the order of the inputs does not show, and without duplicates. */
static void set_comments(struct tm_profile *sum, tm_strings *comments)
{
    struct tm_pool *pool = sum->tree->pool;
    TM_SORT(pool, comments, tm_by_string, NULL);
    sum->comments.count = 0;
    for (size_t i = 0; i < comments->count; i++)
        if (i == 0 || strcmp(comments->at[i - 1], comments->at[i]) != 0)
            TM_PUSH(pool, &sum->comments, comments->at[i]);
}

static void add_profile(struct tm_profile *to, const struct tm_profile *from)
{
    add_samples(to, from, 1);
    int order = strcmp(from->period_type.type, to->period_type.type);
    if (order > 0 || (order == 0 && strcmp(from->period_type.unit, to->period_type.unit) > 0))
        to->period_type = tm_copy_value_type(to->tree->pool, from->period_type);
    to->period = TM_MAX(to->period, from->period);
    to->duration = tm_add(to->duration, from->duration);
    if (from->start_utc && (!to->start_utc || from->start_utc < to->start_utc))
        to->start_utc = from->start_utc;
    size_t shown = tm_column_of(to, from->columns[from->shown]);
    to->shown = TM_MAX(to->shown, TM_MIN(shown, to->column_count - 1));
    to->shown_by_user |= from->shown_by_user;
}

static struct tm_profile *create_empty(struct tm_stack_tree *tree, const char *name,
                                       const struct tm_value_type *columns, size_t count)
{
    struct tm_value_type *copies = TM_ARRAY(tree->pool, struct tm_value_type, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = tm_copy_value_type(tree->pool, columns[i]);
    struct tm_profile *profile = tm_profile_create(tree, tm_copy_string(tree->pool, name), copies, count);
    profile->shown = 0;
    return profile;
}

static void narrow(struct tm_merger *merger, const struct tm_value_type *columns, size_t count)
{
    struct tm_profile *wide = merger->typed;
    merger->typed = create_empty(merger->tree, wide->name, columns, count);
    add_profile(merger->typed, wide);
    tm_table_deinit(&wide->samples);
}

bool tm_merger_add(struct tm_merger *merger, const struct tm_profile *profile, struct tm_error *error)
{
    struct tm_common *common = &merger->common;
    common->pool = merger->tree->pool;
    if (!tm_common_add(common, profile, error))
        return false;
    struct tm_profile **sum = tm_profile_is_untyped(profile) ? &merger->untyped : &merger->typed;
    if (!*sum)
        *sum = create_empty(merger->tree, profile->name, profile->columns, profile->column_count);
    if (merger->typed && merger->typed->column_count > common->columns.count)
        narrow(merger, common->columns.at, common->columns.count);
    add_profile(*sum, profile);
    add_comments(merger, profile);
    tm_carry_own_code(merger->tree, profile->tree);
    return true;
}

struct tm_profile *tm_merger_finish(struct tm_merger *merger)
{
    if (merger->typed && merger->untyped) {
        narrow(merger, &merger->typed->columns[tm_profile_folded_column(merger->typed)], 1);
        add_samples(merger->typed, merger->untyped, tm_profile_is_time(merger->typed, 0) ? 1000 : 1);
    }
    struct tm_profile *sum = merger->typed ? merger->typed : merger->untyped;
    if (sum)
        set_comments(sum, &merger->comments);
    return sum;
}

struct tagging {
    const tm_strings *labels;
    uint32_t *tagged; /* by label set */
};

static bool tag(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    struct tagging *tagging = context;
    struct tm_pool *pool = profile->tree->pool;
    uint32_t *tagged = &tagging->tagged[key->labels];
    for (size_t i = 0, count = *tagged ? 0 : tagging->labels->count; i < count; i++) {
        const char *label = tm_from_utf8(pool, tm_span_of(tagging->labels->at[i])), *equals = strchrnul(label, '=');
        *tagged = tm_profile_label_text(profile, i ? *tagged : key->labels,
                                        tm_copy(pool, label, (size_t)(equals - label)), equals + (*equals != '\0'));
    }
    key->labels = *tagged;
    return true;
}

void tm_profile_tag(struct tm_profile *profile, const tm_strings *labels)
{
    if (labels->count)
        tm_profile_rekey(
            profile, tag,
            &(struct tagging){.labels = labels,
                              .tagged = TM_ARRAY(profile->tree->pool, uint32_t, profile->label_sets.keys.count)});
}
