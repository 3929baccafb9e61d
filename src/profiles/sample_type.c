#include "profiles/sample_type.h"

#include <strings.h>

#include "base/text.h"
#include "profiles/kinds.h"

static const char *sample_type_of(const struct tm_profile_kind *kind)
{
    return kind->weight.type ? kind->weight.type : kind->count.type;
}

struct tm_profile *tm_choose_sample_type(struct tm_profile *profile, const char *name, struct tm_error *error)
{
    if (!name || tm_profile_is_untyped(profile))
        return profile;
    const struct tm_profile_kind *kind = tm_profile_kind_named(name);
    const char *wanted = kind ? sample_type_of(kind) : name;
    struct tm_text types = {.pool = profile->tree->pool};
    for (size_t column = profile->column_count; column--;) { /* so that `waits` finds its delay before its count */
        const char *type = profile->columns[column].type;
        if (strcasecmp(type, wanted) == 0 || strcasecmp(type, name) == 0) {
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
