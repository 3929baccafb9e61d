#include "fleet/store/manifest.h"

#include "fleet/store/copies.h"
#include "fleet/store/likeness.h"
#include "fleet/store/migration.h"
#include "io/sink.h"

static void index_line(void *context, struct tm_pool *scratch, struct tm_entry *entry, struct tm_line place)
{
    struct tm_manifest *manifest = context;
    struct tm_pool *pool = manifest->loaded;
    tm_migrate_entry(scratch, manifest->text.folder, entry);
    uint32_t id = tm_intern_string(&manifest->line_names, entry->name);
    uint32_t name = tm_intern_string(&manifest->names, entry->file);
    TM_COVER(pool, &manifest->lines, id);
    manifest->lines.at[id] = (struct tm_manifest_line){
        .place = place,
        .name = tm_interned(&manifest->line_names, id),
        .file = name,
        .index = entry->index,
        .has_result = tm_entry_has_result(entry),
        .has_loss = entry->loss != NULL,
        .fingerprint = entry->fingerprint ? tm_copy_string(pool, entry->fingerprint) : NULL,
        .likeness_keys = tm_likeness_keys(pool, entry),
        .method = entry->method,
        .revision = entry->revision,
        .may_be_shaped = entry->may_be_shaped,
        .is_earlier = entry->version < TM_MANIFEST_VERSION,
        .was_copy = entry->same_as != NULL,
        .original = id,
    };
    TM_COVER(pool, &manifest->files, name);
    struct tm_manifest_file *file = &manifest->files.at[name];
    if (!file->name || file->traces != entry->traces || strcmp(file->stamp, entry->stamp) != 0)
        *file = (struct tm_manifest_file){.name = tm_interned(&manifest->names, name),
                                          .stamp = tm_copy_string(pool, entry->stamp),
                                          .traces = entry->traces};
    uint32_t input = tm_intern_string(&manifest->inputs, entry->input);
    file->input = tm_interned(&manifest->inputs, input);
    TM_COVER(pool, &file->lines, entry->index);
    file->lines.at[entry->index] = id;
    bool is_displaced = !*entry->stamp;
    TM_COVER(pool, &manifest->name_of_input, input);
    if (!is_displaced)
        manifest->name_of_input.at[input] = name;
}

static bool is_last_seen(const struct tm_manifest *manifest, const struct tm_manifest_line *line)
{
    return tm_manifest_line_of(manifest, &manifest->files.at[line->file], line->index) == line;
}

/* An input's last line tells how it was last seen, so what it no longer holds comes first. */
static int by_place(const void *left, const void *right, void *context)
{
    const struct tm_manifest *manifest = context;
    const struct tm_manifest_line *a = &manifest->lines.at[*(const uint32_t *)left];
    const struct tm_manifest_line *b = &manifest->lines.at[*(const uint32_t *)right];
    if (a->file != b->file)
        return strcmp(manifest->files.at[a->file].name, manifest->files.at[b->file].name);
    if (is_last_seen(manifest, a) != is_last_seen(manifest, b))
        return is_last_seen(manifest, a) ? 1 : -1;
    return is_last_seen(manifest, a) ? TM_COMPARE(a->index, b->index) : strcmp(a->name, b->name);
}

static void begin_index(struct tm_manifest *manifest)
{
    if (manifest->loaded)
        tm_pool_destroy(manifest->loaded);
    struct tm_pool *pool = manifest->loaded = tm_pool_child(manifest->pool);
    manifest->names = tm_interner_make(pool);
    manifest->inputs = tm_interner_make(pool);
    manifest->line_names = tm_interner_make(pool);
    manifest->keys = tm_interner_make(pool);
    manifest->files = (tm_manifest_files){0};
    manifest->lines = (tm_manifest_lines){0};
    manifest->originals_by_key = (tm_id_lists){0};
    manifest->name_of_input = manifest->order = (tm_ids){0};
    manifest->lacks_fingerprints = false;
}

/* The failure of a trace that its input no longer holds is forgotten. */
static void end_index(struct tm_manifest *manifest)
{
    for (uint32_t id = 1; id < manifest->lines.count; id++)
        if (manifest->lines.at[id].has_result || is_last_seen(manifest, &manifest->lines.at[id]))
            TM_PUSH(manifest->loaded, &manifest->order, id);
    TM_SORT(manifest->loaded, &manifest->order, by_place, manifest);
    tm_find_copies(manifest);
}

bool tm_manifest_load(struct tm_manifest *manifest, struct tm_error *error)
{
    begin_index(manifest);
    if (!tm_lines_load(&manifest->text, index_line, manifest, error))
        return false;
    end_index(manifest);
    return true;
}

struct tm_manifest *tm_manifest_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    struct tm_manifest *manifest = TM_NEW(pool, struct tm_manifest);
    *manifest = (struct tm_manifest){.pool = pool, .text = tm_lines_of(pool, folder), .warnings = {.pool = pool}};
    return tm_make_parents(pool, manifest->text.path, error) && tm_manifest_load(manifest, error) ? manifest : NULL;
}

bool tm_manifest_lock(struct tm_manifest *manifest, struct tm_error *error)
{
    if (!manifest->lock.path && !tm_lock_open(manifest->pool, manifest->text.folder, &manifest->lock, error))
        return false;
    return tm_lock_take(&manifest->lock, error);
}

void tm_manifest_unlock(const struct tm_manifest *manifest)
{
    tm_lock_release(&manifest->lock);
}

static struct tm_manifest_file *file_at(const struct tm_manifest *manifest, uint32_t name)
{
    return name < manifest->files.count && manifest->files.at[name].name ? &manifest->files.at[name] : NULL;
}

struct tm_manifest_file *tm_manifest_by_name(const struct tm_manifest *manifest, const char *name)
{
    return file_at(manifest, tm_interner_find(&manifest->names, name, strlen(name)));
}

const struct tm_manifest_file *tm_manifest_by_input(const struct tm_manifest *manifest, const char *input)
{
    uint32_t id = tm_interner_find(&manifest->inputs, input, strlen(input));
    const struct tm_manifest_file *file =
        id < manifest->name_of_input.count ? file_at(manifest, manifest->name_of_input.at[id]) : NULL;
    return file && strcmp(file->input, input) == 0 ? file : NULL;
}

struct tm_manifest_line *tm_manifest_line_named(const struct tm_manifest *manifest, const char *name)
{
    uint32_t id = tm_interner_find(&manifest->line_names, name, strlen(name));
    return id && id < manifest->lines.count ? &manifest->lines.at[id] : NULL;
}

const struct tm_manifest_line *tm_manifest_line_of(const struct tm_manifest *manifest,
                                                   const struct tm_manifest_file *file, uint32_t index)
{
    uint32_t id = index < file->lines.count ? file->lines.at[index] : 0;
    return id && manifest->lines.at[id].index == index ? &manifest->lines.at[id] : NULL;
}

const struct tm_manifest_line *tm_manifest_next_copy(const struct tm_manifest *manifest,
                                                     const struct tm_manifest_line *line)
{
    return line->next_copy ? &manifest->lines.at[line->next_copy] : NULL;
}

static bool is_copy(const struct tm_manifest *manifest, const struct tm_manifest_line *line)
{
    return line != &manifest->lines.at[line->original];
}

/* Full copies go before pieces, which then add only what none of those has. */
static void absorb_copies(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                          struct tm_entry *original, bool of_pieces)
{
    while ((line = tm_manifest_next_copy(manifest, line))) {
        struct tm_entry copy;
        if (line->is_piece == of_pieces && tm_manifest_parse(manifest, line, pool, &copy))
            tm_absorb_copy(pool, original, &copy, line->is_piece);
    }
}

bool tm_manifest_entry(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry)
{
    if (!tm_manifest_parse(manifest, line, pool, entry))
        return false;
    entry->same_as = is_copy(manifest, line) ? tm_copy_string(pool, manifest->lines.at[line->original].name) : NULL;
    if (!entry->same_as) {
        absorb_copies(manifest, line, pool, entry, false);
        absorb_copies(manifest, line, pool, entry, true);
    }
    return true;
}

bool tm_manifest_append(struct tm_manifest *manifest, struct tm_pool *scratch, const struct tm_entry *entry,
                        struct tm_error *error)
{
    return tm_lines_append(&manifest->text, entry, error);
}

static void put_final_line(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_text *out)
{
    struct tm_pool *scratch = tm_pool_child(manifest->pool);
    bool has_kin = line->was_copy || line->next_copy || is_copy(manifest, line);
    struct tm_entry entry;
    if (has_kin && tm_manifest_entry(manifest, line, scratch, &entry))
        tm_put_line(out, &entry);
    else
        tm_lines_copy(&manifest->text, line->place, out);
    tm_pool_destroy(scratch);
}

bool tm_manifest_compact(struct tm_manifest *manifest, struct tm_error *error)
{
    struct tm_sink *sink = tm_manifest_load(manifest, error) ? tm_lines_rewrite(&manifest->text, error) : NULL;
    if (!sink)
        return false;
    tm_lines_warn(&manifest->text, &manifest->warnings);
    TM_EACH(const uint32_t, id, &manifest->order)
        put_final_line(manifest, &manifest->lines.at[*id], tm_sink_text(sink));
    return tm_sink_commit(sink, error);
}
