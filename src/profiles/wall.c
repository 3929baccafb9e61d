/* wall.c: the profile `wall`, from thread samples or from the kernel's context switches. */
#include "profiles/builder.h"

#include "profiles/cpu/builder.h"

/* The time between two switches has any length, so only the second column means something. */
static const struct tm_value_type interval_columns[] = {{.type = "intervals", .unit = "count"},
                                                        {.type = "wall", .unit = "nanoseconds"}};

/* What the merged threads have at one site. */
struct site_sums {
    struct tm_total managed, external;
};

struct wall_builder {
    struct tm_builder base;
    const struct tm_cpu_estimate *estimate; /* NULL unless samples get their state */
    struct site_sums *sums;                 /* by site; NULL if no threads are merged */
};

static struct tm_charge charge_of(struct wall_builder *builder, const struct tm_total *total)
{
    struct tm_charge charge = tm_builder_charge(&builder->base, total);
    if (builder->estimate && total->key.origin == TM_FROM_THREAD_SAMPLES)
        charge.labels = tm_label_thread_state(builder->base.profile, charge.labels, builder->estimate, total);
    return charge;
}

/* Adds the total to a sum of its site, if its thread is merged and it is like what that sum has. */
static bool merge(struct wall_builder *builder, const struct tm_total *total)
{
    if (!builder->sums || !builder->base.selection->merged_threads[total->key.thread.index])
        return false;
    struct site_sums *sums = &builder->sums[total->key.site.index];
    struct tm_total *sum = total->key.flags & TM_TALLY_EXTERNAL ? &sums->external : &sums->managed;
    if (!sum->key.site.index)
        sum->key = total->key;
    bool is_alike = sum->key.route.index == total->key.route.index && sum->key.leaf == total->key.leaf &&
                    sum->key.origin == total->key.origin && sum->key.flags == total->key.flags;
    if (!is_alike)
        return false;
    sum->count = tm_add(sum->count, total->count);
    sum->weight = tm_add(sum->weight, total->weight);
    return true;
}

static void add_sum(struct wall_builder *builder, const struct tm_total *sum)
{
    if (!sum->key.site.index)
        return;
    struct tm_charge charge = charge_of(builder, sum);
    struct tm_sample_key key = {.stack = charge.stack,
                                .labels = charge.labels,
                                .process = tm_process_of_total(builder->base.context->result, sum),
                                .route = sum->key.route};
    tm_profile_add(builder->base.profile, key, (int64_t[]){charge.count, charge.weight});
}

struct tm_profile *tm_build_wall(const struct tm_profile_context *context, const struct tm_selection *selection,
                                 struct tm_error *error)
{
    (void)error;
    const struct tm_result *result = context->result;
    struct wall_builder builder = {0};
    if (selection->with_state && tm_uses_origin(context, selection, TM_FROM_THREAD_SAMPLES))
        builder.estimate = tm_estimate_cpu(context, &selection->frame_rules);
    builder.base = tm_builder_start(context, selection);
    if (tm_uses_origin(context, selection, TM_FROM_SWITCHES))
        builder.base.profile->columns = interval_columns;
    if (result->summary.wall_doubt)
        tm_warn(context->notes, "%s", result->summary.wall_doubt);
    if (selection->merged_threads && !result->tally.timeline) /* a timeline needs a sample for each total */
        builder.sums = TM_ARRAY(builder.base.scratch, struct site_sums, result->sites.all.count);
    for (uint32_t i = 0; i < result->tally.totals.count; i++) {
        const struct tm_total *total = tm_table_row(&result->tally.totals, i);
        if (tm_builder_wants(&builder.base, total) && !merge(&builder, total))
            tm_builder_add(&builder.base, i, charge_of(&builder, total));
    }
    for (size_t site = 0; builder.sums && site < result->sites.all.count; site++) {
        add_sum(&builder, &builder.sums[site].managed);
        add_sum(&builder, &builder.sums[site].external);
    }
    tm_builder_add_timelines(&builder.base, NULL);
    return tm_builder_finish(&builder.base);
}
