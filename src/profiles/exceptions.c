/* exceptions.c: the builder of `exceptions`, which can leave out rethrows and label throws with their messages. */

#include "names/frame_name.h"
#include "normalize/naming/stack_ends.h"
#include "profiles/builder.h"

#define DISPATCH_INFO_THROW "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"

static bool is_of_runtime(struct tm_frame frame, const char *name)
{
    return frame.kind != TM_FRAME_CODE || frame.source == TM_NAMED_AS_NATIVE ||
           tm_starts_with((const char *)tm_bare_name(name).data, "System.Runtime.EH.");
}

/* The runtime flags `throw;`, but not the throw with which an await passes an exception on. */
static bool is_rethrow(const struct tm_profile_context *context, const struct tm_total *total)
{
    if (total->key.flags & TM_TALLY_RETHROWN)
        return true;
    const struct tm_stack_tree *tree = context->tree;
    for (struct tm_node_id stack = tm_total_stack(context->namer, total->key); stack.index;
         stack = tm_tree_node(tree, stack).parent) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        const char *name = tm_recorded_name(tree, frame);
        const char *bare = (const char *)tm_bare_name(name).data;
        if (!is_of_runtime(frame, bare))
            return tm_starts_with(bare, DISPATCH_INFO_THROW);
    }
    return false;
}

static const char *message_of(const struct tm_result *result, const struct tm_total *total)
{
    return total->key.leaf < result->messages.count ? result->messages.at[total->key.leaf] : NULL;
}

struct tm_profile *tm_build_exceptions(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error)
{
    const struct tm_table *totals = &context->result->tally.totals;
    struct tm_builder builder = tm_builder_start(context, selection);
    int64_t rethrows = 0, without_message = 0, without_stack = 0;
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        if (!tm_builder_wants(&builder, total))
            continue;
        if (selection->no_rethrows && is_rethrow(context, total)) {
            rethrows += total->count;
            continue;
        }
        struct tm_charge charge = tm_builder_charge(&builder, total);
        struct tm_frame thrower = tm_tree_leaf(context->tree, tm_namer_stack(context->namer, total->key.site));
        if (thrower.kind == TM_FRAME_MARK)
            without_stack += total->count;
        if (selection->with_details) {
            const char *message = message_of(context->result, total);
            without_message += message ? 0 : total->count;
            charge.labels = tm_profile_label_text(builder.profile, charge.labels, TM_MESSAGE_LABEL,
                                                  message ? message : "[other messages]");
        }
        tm_builder_add(&builder, i, charge);
    }
    tm_builder_add_timelines(&builder, NULL);
    struct tm_profile *profile = tm_builder_finish(&builder);
    int64_t throws = tm_profile_total(profile, 0);
    if (rethrows && !throws) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has only rethrows; leave out --no-rethrows to see them");
        return NULL;
    }
    if (without_message)
        tm_warn(context->notes,
                "there are too many distinct messages to keep, so %.1f%% of the throws are under [other messages]; "
                "`tracemill events --match Exception/Start` lists every one",
                tm_percent(without_message, throws));
    if (selection->no_rethrows && without_stack)
        tm_warn(context->notes, "%.1f%% of the throws have no stack, so they count even if an await rethrew them",
                tm_percent(without_stack, throws));
    return profile;
}
