#include "topics/functions/types.h"

#include "transform/rekey.h"

struct tm_type_weights tm_weigh_types(struct tm_view *view)
{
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
    return (struct tm_type_weights){.by_type = types, .by_type_and_own_frame = pairs};
}

static bool has_type(struct tm_profile *profile, struct tm_sample_key *key, void *part)
{
    struct tm_frame leaf = tm_tree_leaf(profile->tree, key->stack);
    const char *shown = tm_tree_text(profile->tree, leaf.name), *recorded = tm_recorded_name(profile->tree, leaf);
    size_t mark = strlen(TM_TYPE_MARK);
    return tm_starts_with(shown, TM_TYPE_MARK) && (strstr(shown + mark, part) || strstr(recorded + mark, part));
}

bool tm_keep_type(struct tm_profile *profile, const char *part, struct tm_error *error)
{
    tm_profile_rekey(profile, has_type, (void *)part);
    return profile->samples.count ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no type in %s has '%s' in its name; leave out --type to list them", profile->name, part);
}
