#include "normalize/session/tally.h"

#include "base/text.h"

void tm_tally_init(struct tm_tally *tally, struct tm_pool *pool, bool by_thread, bool timeline)
{
    *tally = (struct tm_tally){
        .pool = pool,
        .by_thread = by_thread,
        .timeline = timeline,
        .names_threads = by_thread || timeline,
        .totals = tm_table_make(pool, sizeof(struct tm_tally_key), sizeof(struct tm_total)),
        .leaf_keys = tm_interner_make(pool),
    };
    TM_PUSH(pool, &tally->leaves, NULL);
}

static void add_run(struct tm_tally *tally, const struct tm_pending_addition *pending, uint32_t total)
{
    struct tm_run run = {.start = pending->start,
                         .weight = pending->weight,
                         .sample = total,
                         .count = (uint32_t)TM_MIN(pending->count, INT32_MAX)};
    TM_COVER(tally->pool, &tally->timelines, pending->thread.index);
    tm_runs_append(tally->pool, &tally->timelines.at[pending->thread.index], run);
}

static void keep_for_naming(struct tm_tally *tally, const struct tm_pending_addition *pending)
{
    TM_COVER(tally->pool, &tally->seen, pending->thread.index);
    uint32_t count = ++tally->seen.at[pending->thread.index];
    bool is_power_of_two = (count & (count - 1)) == 0;
    if (!is_power_of_two)
        return;
    struct tm_tally_key key = pending->key;
    key.thread = pending->thread;
    TM_PUSH(tally->pool, &tally->naming_keys, key);
}

static size_t slot_of_last_total(const struct tm_tally_key *key)
{
    return 2 * (size_t)key->site.index + (key->flags & 1);
}

/* For totals that are not by thread. A site's next event is mostly like its last, so that is tried before hashing.
 * Each step is a loop of its own, so that its reads from memory overlap. */
static void find_totals_by_site(struct tm_tally *tally, uint32_t *indexes)
{
    size_t count = tally->pending_count;
    for (size_t i = 0; i < count; i++) {
        size_t slot = slot_of_last_total(&tally->pending[i].key);
        TM_COVER(tally->pool, &tally->last_totals, slot);
        indexes[i] = tally->last_totals.at[slot];
    }
    if (!tally->totals.count) /* so that the guess for a new site, the first total, can be checked like any other */
        tm_table_index(&tally->totals, &tally->pending[0].key);
    for (size_t i = 0; i < count; i++) {
        const struct tm_total *guess = tm_table_row(&tally->totals, indexes[i]);
        __builtin_prefetch(guess);
        __builtin_prefetch(&guess->weight);
    }
    for (size_t i = 0; i < count; i++) {
        const struct tm_tally_key *key = &tally->pending[i].key;
        const struct tm_total *guess = tm_table_row(&tally->totals, indexes[i]);
        if (memcmp(&guess->key, key, sizeof *key) != 0)
            indexes[i] = tally->last_totals.at[slot_of_last_total(key)] = tm_table_index(&tally->totals, key);
    }
}

void tm_tally_prefetch(const struct tm_tally *tally, struct tm_site_id site)
{
    if (2 * (size_t)site.index < tally->last_totals.count)
        __builtin_prefetch(&tally->last_totals.at[2 * (size_t)site.index]);
}

void tm_tally_flush(struct tm_tally *tally)
{
    size_t count = tally->pending_count;
    if (!count)
        return;
    uint32_t indexes[TM_TABLE_BATCH];
    struct tm_key_batch keys = {.first = &tally->pending->key, .stride = sizeof *tally->pending, .count = count};
    if (tally->by_thread)
        tm_table_index_batch(&tally->totals, keys, indexes);
    else
        find_totals_by_site(tally, indexes);
    for (size_t i = 0; i < count; i++) {
        struct tm_total *total = tm_table_row(&tally->totals, indexes[i]);
        total->count = tm_add(total->count, tally->pending[i].count);
        total->weight = tm_add(total->weight, tally->pending[i].weight);
    }
    for (size_t i = 0; tally->timeline && i < count; i++)
        add_run(tally, &tally->pending[i], indexes[i]);
    for (size_t i = 0; tally->names_threads && i < count; i++)
        keep_for_naming(tally, &tally->pending[i]);
    tally->pending_count = 0;
}

void tm_tally_hold(struct tm_tally *tally, const struct tm_pending_addition *pending)
{
    struct tm_addition addition = {
        .key = pending->key, .start = pending->start, .count = pending->count, .weight = pending->weight};
    addition.key.thread = pending->thread;
    tally->hold(tally->holder, addition);
}

enum { TYPE_ID_KEY_SIZE = 13 }; /* odd, as that of no UTF-16 name is */

static uint32_t find_leaf(struct tm_tally *tally, const void *key, size_t size, bool *added)
{
    uint32_t leaf = tm_intern(&tally->leaf_keys, key, size);
    if ((*added = leaf == tally->leaves.count))
        TM_PUSH(tally->pool, &tally->leaves, TM_TYPE_MARK "?");
    return leaf;
}

void tm_tally_name_type(struct tm_tally *tally, uint32_t leaf, struct tm_span name)
{
    if (name.size && strcmp(tally->leaves.at[leaf], TM_TYPE_MARK "?") == 0)
        tally->leaves.at[leaf] = tm_format(tally->pool, TM_TYPE_MARK "%s", tm_from_utf16(tally->pool, name));
}

uint32_t tm_tally_type_leaf(struct tm_tally *tally, struct tm_span name)
{
    if (!name.size)
        return tm_tally_type_id_leaf(tally, (struct tm_process_id){0}, 0);
    bool added;
    uint32_t leaf = find_leaf(tally, name.data, name.size, &added);
    if (added)
        tm_tally_name_type(tally, leaf, name);
    return leaf;
}

uint32_t tm_tally_find_type_id_leaf(struct tm_tally *tally, struct tm_process_id process, uint64_t id)
{
    uint8_t key[TYPE_ID_KEY_SIZE] = {0};
    memcpy(key, &id, 8);
    memcpy(key + 8, &process.index, 4);
    bool added;
    return find_leaf(tally, key, sizeof key, &added);
}

bool tm_tally_type_id_of(const struct tm_tally *tally, uint32_t leaf, struct tm_process_id *process, uint64_t *id)
{
    struct tm_span key = tally->leaf_keys.keys.at[leaf];
    if (key.size != TYPE_ID_KEY_SIZE)
        return false;
    memcpy(id, key.data, sizeof *id);
    memcpy(&process->index, key.data + sizeof *id, sizeof process->index);
    return true;
}

uint32_t tm_tally_mark_leaf(struct tm_tally *tally, const char *mark)
{
    uint8_t key[sizeof mark + 1] = {0};
    memcpy(key, &mark, sizeof mark);
    bool added;
    uint32_t leaf = find_leaf(tally, key, sizeof key, &added);
    tally->leaves.at[leaf] = mark;
    return leaf;
}
