#include "fleet/store/copies.h"

#include "fleet/store/likeness.h"

enum tm_kinship tm_entry_kinship(const struct tm_entry *one, const struct tm_entry *other)
{
    if (one->fingerprint && other->fingerprint)
        return tm_compare_fingerprints(one->fingerprint, other->fingerprint);
    enum tm_kinship kinship = tm_compare_likeness(one, other);
    bool is_same_input = *one->stamp && strcmp(one->name, other->name) == 0 && strcmp(one->stamp, other->stamp) == 0;
    return is_same_input ? TM_KIN_SAME : kinship;
}

/* A recording whose original is looked for. It has a line or an entry. */
struct sought {
    const char *fingerprint;
    tm_strings likeness_keys;
    const struct tm_manifest_line *line;
    struct tm_entry entry;
};

static enum tm_kinship kinship_with(const struct tm_manifest *manifest, struct tm_pool *scratch, struct sought *sought,
                                    const struct tm_manifest_line *line)
{
    if (sought->fingerprint && line->fingerprint)
        return tm_compare_fingerprints(sought->fingerprint, line->fingerprint);
    if (!sought->entry.name && !tm_manifest_parse(manifest, sought->line, scratch, &sought->entry))
        return TM_KIN_DIFFERENT;
    struct tm_pool *pool = tm_pool_child(scratch);
    struct tm_entry other;
    enum tm_kinship kinship = TM_KIN_DIFFERENT;
    if (tm_manifest_parse(manifest, line, pool, &other))
        kinship = tm_entry_kinship(&sought->entry, &other);
    tm_pool_destroy(pool);
    return kinship;
}

/* Adds the keys by which a line without a fingerprint is found, if the manifest has any such line. */
static tm_strings with_likeness(const struct tm_manifest *manifest, struct tm_pool *scratch, tm_strings keys,
                                const tm_strings *likeness_keys)
{
    for (size_t i = 0; manifest->lacks_fingerprints && i < likeness_keys->count; i++)
        TM_PUSH(scratch, &keys, likeness_keys->at[i]);
    return keys;
}

/* Lines that may have the recording. One may recur, or have become a copy. */
static tm_ids candidates(const struct tm_manifest *manifest, struct tm_pool *scratch, const struct sought *sought)
{
    tm_strings keys = with_likeness(manifest, scratch, tm_fingerprint_search_keys(scratch, sought->fingerprint),
                                    &sought->likeness_keys);
    tm_ids found = {0};
    TM_EACH(const char *, text, &keys) {
        uint32_t key = tm_interner_find(&manifest->keys, *text, strlen(*text));
        if (key < manifest->originals_by_key.count)
            TM_EACH(const uint32_t, id, &manifest->originals_by_key.at[key])
                TM_PUSH(scratch, &found, *id);
    }
    return found;
}

static void file_original(struct tm_manifest *manifest, struct tm_pool *scratch, uint32_t id)
{
    const struct tm_manifest_line *line = &manifest->lines.at[id];
    tm_strings keys =
        with_likeness(manifest, scratch, tm_fingerprint_filing_keys(scratch, line->fingerprint), &line->likeness_keys);
    TM_EACH(const char *, text, &keys) {
        uint32_t key = tm_intern_string(&manifest->keys, *text);
        TM_COVER(manifest->loaded, &manifest->originals_by_key, key);
        TM_PUSH(manifest->loaded, &manifest->originals_by_key.at[key], id);
    }
}

/* The lines before it in precedence have been placed. */
static void place(struct tm_manifest *manifest, struct tm_pool *scratch, uint32_t id)
{
    struct tm_manifest_line *line = &manifest->lines.at[id];
    struct sought sought = {.fingerprint = line->fingerprint, .likeness_keys = line->likeness_keys, .line = line};
    tm_ids others = candidates(manifest, scratch, &sought);
    TM_EACH(const uint32_t, other_id, &others) {
        struct tm_manifest_line *other = &manifest->lines.at[*other_id];
        if (other->original != *other_id)
            continue;
        enum tm_kinship kinship = kinship_with(manifest, scratch, &sought, other);
        if (kinship == TM_KIN_LONGER) {
            other->original = id;
            other->is_piece = true;
        } else if (kinship != TM_KIN_DIFFERENT) {
            line->original = *other_id;
            line->is_piece = kinship == TM_KIN_SHORTER;
            return;
        }
    }
    file_original(manifest, scratch, id);
}

static int by_precedence(const void *left, const void *right, void *context)
{
    const struct tm_manifest *manifest = context;
    const struct tm_manifest_line *a = &manifest->lines.at[*(const uint32_t *)left];
    const struct tm_manifest_line *b = &manifest->lines.at[*(const uint32_t *)right];
    if (a->may_be_shaped != b->may_be_shaped)
        return TM_COMPARE(a->may_be_shaped, b->may_be_shaped);
    if (a->method != b->method)
        return TM_COMPARE(b->method, a->method);
    if (!a->fingerprint != !b->fingerprint)
        return a->fingerprint ? -1 : 1;
    if (a->revision != b->revision)
        return TM_COMPARE(b->revision, a->revision);
    if (a->was_copy != b->was_copy)
        return TM_COMPARE(a->was_copy, b->was_copy);
    return strcmp(a->name, b->name);
}

void tm_find_copies(struct tm_manifest *manifest)
{
    struct tm_pool *pool = tm_pool_child(manifest->loaded);
    tm_ids results = {0};
    TM_EACH(const uint32_t, id, &manifest->order) {
        const struct tm_manifest_line *line = &manifest->lines.at[*id];
        if (line->has_result)
            TM_PUSH(pool, &results, *id);
        manifest->lacks_fingerprints |= line->has_result && !line->fingerprint;
    }
    TM_SORT(pool, &results, by_precedence, manifest);
    TM_EACH(const uint32_t, id, &results) {
        struct tm_pool *scratch = tm_pool_child(pool);
        place(manifest, scratch, *id);
        tm_pool_destroy(scratch);
    }
    struct tm_manifest_line *lines = manifest->lines.at;
    for (size_t i = results.count; i--;) {
        struct tm_manifest_line *line = &lines[results.at[i]];
        for (; lines[line->original].original != line->original; line->original = lines[line->original].original)
            line->is_piece |= lines[line->original].is_piece;
        if (line->original != results.at[i]) {
            line->next_copy = lines[line->original].next_copy;
            lines[line->original].next_copy = results.at[i];
        }
    }
    tm_pool_destroy(pool);
}

const struct tm_manifest_line *tm_find_original(const struct tm_manifest *manifest, struct tm_pool *scratch,
                                                const struct tm_entry *entry, enum tm_kinship *kinship)
{
    struct sought sought = {
        .fingerprint = entry->fingerprint, .likeness_keys = tm_likeness_keys(scratch, entry), .entry = *entry};
    tm_ids others = candidates(manifest, scratch, &sought);
    TM_EACH(const uint32_t, id, &others) {
        const struct tm_manifest_line *other = &manifest->lines.at[*id];
        if (other->original != *id)
            continue;
        *kinship = kinship_with(manifest, scratch, &sought, other);
        if (*kinship != TM_KIN_DIFFERENT)
            return other;
    }
    return NULL;
}

static void replace_part(struct tm_entry *entry, const struct tm_entry *from, const char *name)
{
    for (size_t i = 0; i < entry->part_names.count; i++)
        if (strcmp(entry->part_names.at[i], name) == 0)
            entry->part_paths.at[i] = tm_entry_part(from, name);
    TM_EACH(struct tm_entry_total, total, &entry->totals)
        TM_EACH(const struct tm_entry_total, better, &from->totals)
            if (strcmp(total->profile, name) == 0 && strcmp(better->profile, name) == 0)
                *total = *better;
}

void tm_absorb_copy(struct tm_pool *pool, struct tm_entry *original, const struct tm_entry *copy, bool is_piece)
{
    bool predates_redo = copy->revision < original->revision;
    TM_EACH(const struct tm_entry_label, label, &copy->labels)
        if (!predates_redo && !tm_entry_label(original, label->key))
            tm_labels_set(pool, &original->labels, tm_span_of(label->key), tm_span_of(label->value));
    bool is_as_good =
        !is_piece && !predates_redo && !copy->is_mixed && copy->fingerprint && copy->method == original->method;
    TM_EACH(const char *const, name, &copy->part_names) {
        if (original->is_mixed && is_as_good)
            replace_part(original, copy, *name);
        if (tm_entry_part(original, *name))
            continue;
        tm_entry_take_part(pool, original, copy, *name);
        original->may_be_shaped |= copy->may_be_shaped;
        original->is_mixed |= !is_as_good;
        if (!original->loss)
            original->loss = copy->loss;
    }
}
