#include "fleet/store/shareable.h"

#include <unistd.h>

#include "base/notes.h"

/* The manifest does not say which words of a warning are paths, so any that begins in a folder of this machine is
 * taken for a local one. A route stays whole. */
static void note_absolute_paths(struct tm_notes *notes, const char *line)
{
    for (const char *at = strchr(line, '/'); at; at = strchr(at + 1, '/')) {
        if (at != line && !strchr(" '\"(", at[-1]))
            continue;
        const char *path = tm_copy(notes->pool, at, strcspn(at, " '\",;:)"));
        const char *second = strchr(path + 1, '/');
        if (second && access(tm_copy(notes->pool, path, (size_t)(second - path)), F_OK) == 0)
            tm_note_local_path(notes, path);
    }
}

tm_strings tm_shareable_problems(struct tm_pool *pool, const char *folder, const struct tm_entry *entry)
{
    struct tm_notes notes = {.pool = pool};
    if (entry->error)
        tm_warn(&notes, "%s", entry->error);
    if (entry->loss)
        tm_warn(&notes, "%s", entry->loss);
    TM_EACH(const char *const, warning, &entry->warnings)
        tm_warn(&notes, "%s", *warning);
    tm_note_local_path(&notes, folder);
    if (entry->input)
        tm_note_local_path(&notes, entry->input);
    TM_EACH(const char *const, line, &notes.lines)
        note_absolute_paths(&notes, *line);
    return tm_shareable_warnings(pool, &notes);
}
