#include "fleet/run/maps.h"

#include <sys/stat.h>

#include "io/source.h"

/* NAME/SIZE of the file beside the input, or else in a folder of --symbols. */
static const char *state_of(struct tm_pool *pool, const struct tm_batch_options *options, const char *input,
                            const char *name)
{
    const char *slash = strrchr(input, '/');
    tm_strings folders = {0};
    TM_PUSH(pool, &folders, slash ? tm_copy(pool, input, (size_t)(slash + 1 - input)) : ".");
    TM_EACH(const char *const, list, &options->read.symbol_paths)
        tm_split(pool, *list, ';', &folders);
    TM_EACH(const char *, folder, &folders) {
        struct stat status;
        if (stat(tm_path_in(pool, *folder, name), &status) == 0)
            return tm_format(pool, "%s/%lld", name, (long long)status.st_size);
    }
    return tm_format(pool, "%s/", name);
}

void tm_note_maps(struct tm_pool *pool, const struct tm_batch_options *options, const struct tm_summary *summary,
                  struct tm_entry *entry)
{
    TM_EACH(const char *const, name, &summary->used_maps)
        TM_PUSH(pool, &entry->used_maps, state_of(pool, options, entry->input, *name));
    TM_EACH(const char *const, name, &summary->lacked_maps)
        TM_PUSH(pool, &entry->lacked_maps, state_of(pool, options, entry->input, *name));
}

static const char *name_in(struct tm_pool *pool, const char *state)
{
    return tm_copy(pool, state, strcspn(state, "/"));
}

bool tm_has_new_maps(struct tm_pool *scratch, const struct tm_batch_options *options, const char *input,
                     const struct tm_entry *entry)
{
    bool has_new = false;
    TM_EACH(const char *const, then, &entry->lacked_maps) {
        const char *now = state_of(scratch, options, input, name_in(scratch, *then));
        has_new |= !tm_ends_with(now, "/") && strcmp(now, *then) != 0;
    }
    if (!has_new)
        return false;
    TM_EACH(const char *const, then, &entry->used_maps)
        if (strcmp(state_of(scratch, options, input, name_in(scratch, *then)), *then) != 0)
            return false;
    return true;
}
