#include "fleet/store/overlap.h"

#include "fleet/store/copies.h"
#include "fleet/store/likeness.h"

struct member {
    struct tm_entry entry;
    size_t folder;
    bool is_repeat;
};

struct tm_overlap {
    struct tm_pool *pool;
    struct tm_interner names, keys;
    TM_VEC(struct member) members; /* by name */
    tm_id_lists members_by_key;
};

struct tm_overlap *tm_overlap_make(struct tm_pool *pool)
{
    struct tm_overlap *overlap = TM_NEW(pool, struct tm_overlap);
    *overlap = (struct tm_overlap){.pool = pool, .names = tm_interner_make(pool), .keys = tm_interner_make(pool)};
    return overlap;
}

static const char *name_across_folders(struct tm_pool *pool, size_t folder, const char *name)
{
    return tm_format(pool, "%zu/%s", folder, name);
}

/* Either entry of a pair may lack a fingerprint, so each is also known by its likeness. */
static tm_strings with_likeness(struct tm_pool *scratch, tm_strings keys, const struct tm_entry *entry)
{
    tm_strings likeness_keys = tm_likeness_keys(scratch, entry);
    TM_EACH(const char *, key, &likeness_keys)
        TM_PUSH(scratch, &keys, *key);
    return keys;
}

/* Marks either `member` or the shorter pieces of it as repeats. */
static void find_repeats(struct tm_overlap *overlap, struct tm_pool *scratch, struct member *member)
{
    const struct tm_entry *entry = &member->entry;
    tm_strings keys = with_likeness(scratch, tm_fingerprint_search_keys(scratch, entry->fingerprint), entry);
    TM_EACH(const char *, text, &keys) {
        uint32_t key = tm_interner_find(&overlap->keys, *text, strlen(*text));
        if (key >= overlap->members_by_key.count)
            continue;
        TM_EACH(const uint32_t, id, &overlap->members_by_key.at[key]) {
            struct member *other = &overlap->members.at[*id];
            if (other->is_repeat || other->folder == member->folder)
                continue;
            enum tm_kinship kinship = tm_entry_kinship(entry, &other->entry);
            other->is_repeat = kinship == TM_KIN_LONGER;
            member->is_repeat = kinship == TM_KIN_SAME || kinship == TM_KIN_SHORTER;
            if (member->is_repeat)
                return;
        }
    }
}

void tm_overlap_add(struct tm_overlap *overlap, size_t folder, const struct tm_entry *entry)
{
    struct tm_pool *scratch = tm_pool_child(overlap->pool);
    struct member member = {.entry = tm_entry_identity(overlap->pool, entry), .folder = folder};
    find_repeats(overlap, scratch, &member);
    uint32_t id = tm_intern_string(&overlap->names, name_across_folders(scratch, folder, entry->name));
    TM_COVER(overlap->pool, &overlap->members, id);
    overlap->members.at[id] = member;
    tm_strings keys = with_likeness(scratch, tm_fingerprint_filing_keys(scratch, entry->fingerprint), entry);
    TM_EACH(const char *, text, &keys) {
        uint32_t key = tm_intern_string(&overlap->keys, *text);
        TM_COVER(overlap->pool, &overlap->members_by_key, key);
        TM_PUSH(overlap->pool, &overlap->members_by_key.at[key], id);
    }
    tm_pool_destroy(scratch);
}

bool tm_overlap_is_repeat(const struct tm_overlap *overlap, struct tm_pool *scratch, size_t folder, const char *name)
{
    const char *text = name_across_folders(scratch, folder, name);
    uint32_t id = tm_interner_find(&overlap->names, text, strlen(text));
    return id < overlap->members.count && overlap->members.at[id].is_repeat;
}
