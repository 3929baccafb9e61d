#include "fleet/store/stored_profile.h"

#include "base/text.h"
#include "import/import.h"
#include "pipeline/recordings.h"

static struct tm_profile *read_file(struct tm_stack_tree *tree, const char *path, struct tm_notes *notes,
                                    struct tm_error *error)
{
    struct tm_input *input = tm_input_open(tree->pool, path, NULL, error);
    if (!input)
        return NULL;
    if (!input->stream) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "is not what tracemill wrote");
        return NULL;
    }
    if (tm_ends_with(path, ".json"))
        return tm_speedscope_read(input->stream, tree, notes, error);
    if (tm_ends_with(path, ".folded"))
        return tm_folded_read(input->stream, tree, notes, error);
    return tm_pprof_read(input->stream, tree, notes, error);
}

struct tm_profile *tm_read_stored_profile(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    struct tm_notes notes = {.pool = pool};
    struct tm_profile *profile = read_file(tm_tree_create(pool), path, &notes, error);
    if (!profile)
        return NULL;
    if (notes.first_loss) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "%s", notes.first_loss);
        return NULL;
    }
    profile->shown_by_user = true;
    return profile;
}
