#include "profiles/sample_type.h"

#include <strings.h>

#include "base/text.h"
#include "model/sample_types.h"

const char *tm_sample_type_of(const struct tm_profile_kind *kind)
{
    return kind->weight.type ? kind->weight.type : kind->count.type;
}

/* `contention` and `waits` both have a delay, so what they count tells them apart. */
static bool is_delay_of_another(const struct tm_profile *profile, size_t column, const struct tm_profile_kind *kind)
{
    const char *counted = profile->columns[0].type;
    return kind && tm_sample_type_named(profile->columns[column].type)->is_delay &&
           tm_sample_type_named(counted)->ends_in_event && strcmp(counted, kind->count.type) != 0;
}

struct tm_profile *tm_choose_sample_type(struct tm_profile *profile, const char *name, struct tm_error *error)
{
    if (!name || tm_profile_is_untyped(profile))
        return profile;
    const struct tm_profile_kind *kind = tm_profile_kind_named(name);
    const char *wanted = kind ? tm_sample_type_of(kind) : name;
    struct tm_text types = {.pool = profile->tree->pool};
    for (size_t column = profile->column_count; column--;) { /* so that `waits` finds its delay before its count */
        const char *type = profile->columns[column].type;
        bool is_named = strcasecmp(type, wanted) == 0 || strcasecmp(type, name) == 0;
        if (is_named && !is_delay_of_another(profile, column, kind)) {
            profile->name = type;
            profile->shown = column;
            profile->shown_by_user |= !kind;
            return profile;
        }
        tm_put_item(&types, type);
    }
    if (kind && profile->column_count == 1 && strcmp(profile->columns[0].type, kind->count.type) == 0)
        return profile;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no sample type '%s'; it has: %s", name,
                 tm_text_string(&types));
    return NULL;
}
