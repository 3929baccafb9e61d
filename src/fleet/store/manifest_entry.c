/* manifest_entry.c: reads the whole entry of one line again, since only an index of the lines is held in memory. */
#include "fleet/store/manifest.h"
#include "fleet/store/migration.h"

bool tm_manifest_parse(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry)
{
    struct tm_error error;
    if (!tm_parse_entry(pool, tm_lines_text(&manifest->text, pool, line->place), entry, &error))
        return false;
    tm_migrate_entry(pool, manifest->text.folder, entry);
    return true;
}
