#include "transform/common.h"

#include <strings.h>

#include "base/text.h"
#include "model/sample_types.h"

#define CHOOSE_ONE "choose one profile for all with -p, or give only inputs of one kind"
#define GIVE_TIMES "give the traces or their pprof files, which have times"

static const struct tm_value_type SAMPLES = {.type = "samples", .unit = "count"};

static bool is_same_type(struct tm_value_type a, struct tm_value_type b)
{
    return strcmp(a.type, b.type) == 0 && strcmp(a.unit, b.unit) == 0;
}

size_t tm_column_of(const struct tm_profile *profile, struct tm_value_type type)
{
    size_t column = 0;
    while (column < profile->column_count && !is_same_type(profile->columns[column], type))
        column++;
    return column;
}

struct tm_value_type tm_copy_value_type(struct tm_pool *pool, struct tm_value_type type)
{
    return (struct tm_value_type){.type = tm_copy_string(pool, type.type), .unit = tm_copy_string(pool, type.unit)};
}

static bool has_column(const struct tm_profile *profile, struct tm_value_type type)
{
    return tm_column_of(profile, type) < profile->column_count;
}

static bool is_common(const struct tm_common *common, struct tm_value_type type)
{
    TM_EACH(const struct tm_value_type, column, &common->columns)
        if (is_same_type(*column, type))
            return true;
    return false;
}

/* A trace and a batch name a profile after its kind. A file is only named after one of its sample types. */
static const char *kind_of(const struct tm_profile *profile)
{
    for (size_t i = 0; i < profile->column_count; i++)
        if (strcasecmp(profile->columns[i].type, profile->name) == 0)
            return NULL;
    return profile->name;
}

static enum tm_leaves leaves_of(const struct tm_profile *profile)
{
    size_t types = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct tm_frame leaf = tm_tree_leaf(profile->tree, sample->key.stack);
        types += tm_starts_with(tm_tree_text(profile->tree, leaf.name), TM_TYPE_MARK);
    }
    if (types > profile->samples.count / 2)
        return TM_LEAVES_ARE_TYPES;
    bool may_lack_types = strcmp(profile->columns[profile->shown].unit, "bytes") == 0; /* as a native heap does */
    return types || may_lack_types || !profile->samples.count ? TM_LEAVES_UNKNOWN : TM_LEAVES_ARE_CODE;
}

static bool leaves_differ(enum tm_leaves a, enum tm_leaves b)
{
    return a != TM_LEAVES_UNKNOWN && b != TM_LEAVES_UNKNOWN && a != b;
}

/* The time that one sample stands for. 0 if that is unknown, or if the user asked for the count whatever it means. */
static int64_t interval_of(const struct tm_profile *profile)
{
    bool wants_count = profile->shown_by_user && is_same_type(profile->columns[profile->shown], SAMPLES);
    bool has_interval = has_column(profile, SAMPLES) && strcmp(profile->period_type.unit, "nanoseconds") == 0;
    return has_interval && !wants_count ? profile->period : 0;
}

/* One must have all sample types of the other, or both must show the same. What they share must also say what was
 * measured: `cpu` and `wall` both count samples, and `contention` and `waits` both have a delay. */
static bool are_types_alike(const struct tm_common *common, const struct tm_profile *profile)
{
    size_t shared = 0;
    bool tells_kind = false;
    TM_EACH(const struct tm_value_type, column, &common->columns) {
        if (has_column(profile, *column)) {
            shared++;
            tells_kind |= !tm_sample_type_named(column->type)->is_ambiguous;
        }
    }
    bool is_subset = shared == common->columns.count || shared == profile->column_count;
    if (tells_kind)
        return is_subset || is_same_type(common->shown, profile->columns[profile->shown]);
    bool have_periods = common->period_type.type && *profile->period_type.type;
    return is_subset && (!have_periods || strcmp(common->period_type.type, profile->period_type.type) == 0);
}

static void put_type(struct tm_text *list, struct tm_value_type type)
{
    tm_put_item(list, tm_format(list->pool, "%s in %s", type.type, type.unit));
}

static bool refuse_types(const struct tm_common *common, const struct tm_profile *profile, struct tm_error *error)
{
    struct tm_text own = {.pool = common->pool}, others = {.pool = common->pool};
    for (size_t i = 0; i < profile->column_count; i++)
        put_type(&own, profile->columns[i]);
    TM_EACH(const struct tm_value_type, column, &common->columns)
        put_type(&others, *column);
    return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                   "is another kind of profile, with other units (%s) than the inputs before it (%s); " CHOOSE_ONE,
                   tm_text_string(&own), tm_text_string(&others));
}

static bool refuse_leaves(enum tm_leaves leaves, struct tm_error *error)
{
    bool has_types = leaves == TM_LEAVES_ARE_TYPES;
    return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                   "is another kind of profile: its stacks end in %s, and those of the inputs before it in %s. A "
                   "folded file states no units, so give only inputs that were made with the same -p",
                   has_types ? "types" : "code", has_types ? "code" : "types");
}

static bool refuse_rates(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                   "the inputs were sampled at different rates, and one has only counts of samples; " GIVE_TIMES
                   ", or count samples all the same with --weight count");
}

static bool add_folded(struct tm_common *common, enum tm_leaves leaves, struct tm_error *error)
{
    if (leaves_differ(leaves, common->leaves) || leaves_differ(leaves, common->folded_leaves))
        return refuse_leaves(leaves, error);
    if (common->rates_differ)
        return refuse_rates(error);
    common->has_folded = true;
    if (leaves != TM_LEAVES_UNKNOWN)
        common->folded_leaves = leaves;
    return true;
}

static bool has_time_in_common(const struct tm_common *common, const struct tm_profile *profile)
{
    for (size_t i = 0; i < profile->column_count; i++)
        if (tm_profile_is_time(profile, i) && is_common(common, profile->columns[i]))
            return true;
    return false;
}

static void narrow_columns(struct tm_common *common, const struct tm_profile *profile)
{
    size_t kept = 0;
    TM_EACH(const struct tm_value_type, column, &common->columns)
        if (has_column(profile, *column) && !(common->rates_differ && is_same_type(*column, SAMPLES)))
            common->columns.at[kept++] = *column;
    common->columns.count = kept;
}

static bool add_typed(struct tm_common *common, const struct tm_profile *profile, enum tm_leaves leaves,
                      struct tm_error *error)
{
    const char *kind = kind_of(profile);
    int64_t interval = interval_of(profile);
    bool is_first = !common->columns.count;
    bool is_other_rate = interval && common->interval && interval != common->interval && is_common(common, SAMPLES);
    if (!is_first && !are_types_alike(common, profile))
        return refuse_types(common, profile, error);
    if (kind && common->kind && strcasecmp(kind, common->kind) != 0)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "is another kind of profile (%s) than the inputs before it (%s); " CHOOSE_ONE, kind,
                       common->kind);
    if (leaves_differ(leaves, common->folded_leaves))
        return refuse_leaves(leaves, error);
    if (is_other_rate && (common->has_folded || !has_time_in_common(common, profile)))
        return refuse_rates(error);

    struct tm_pool *pool = common->pool;
    if (is_first) {
        common->shown = tm_copy_value_type(pool, profile->columns[profile->shown]);
        for (size_t i = 0; i < profile->column_count; i++)
            TM_PUSH(pool, &common->columns, tm_copy_value_type(pool, profile->columns[i]));
    }
    if (kind && !common->kind)
        common->kind = tm_copy_string(pool, kind);
    if (*profile->period_type.type && !common->period_type.type)
        common->period_type = tm_copy_value_type(pool, profile->period_type);
    if (interval)
        common->interval = interval;
    common->leaves = TM_MAX(common->leaves, leaves);
    common->rates_differ |= is_other_rate;
    narrow_columns(common, profile);
    return true;
}

bool tm_common_add(struct tm_common *common, const struct tm_profile *profile, struct tm_error *error)
{
    if (tm_profile_is_untyped(profile))
        return add_folded(common, leaves_of(profile), error);
    return add_typed(common, profile, leaves_of(profile), error);
}

bool tm_common_add_type(struct tm_common *common, struct tm_value_type type, struct tm_error *error)
{
    struct tm_profile outline = {
        .name = type.type, .columns = &type, .column_count = 1, .period_type = {.type = "", .unit = ""}};
    return add_typed(common, &outline, TM_LEAVES_UNKNOWN, error);
}

size_t tm_common_column(const struct tm_common *common, const struct tm_profile *profile)
{
    size_t column = common->has_folded ? tm_profile_folded_column(profile) : tm_profile_text_column(profile);
    if (tm_profile_is_untyped(profile) || is_common(common, profile->columns[column]))
        return column;
    return tm_column_of(profile, common->columns.at[common->columns.count - 1]);
}
