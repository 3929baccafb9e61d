#include "io/fingerprint.h"

#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

enum { FIRST_MARK = 128, DENSE_UNTIL = 64 << 10, MARKS_PER_DOUBLING = 4, MOST_MARKS = 84 };
enum { MARK_DIGITS = 6, MARK_MASK = 0xFFFFFF, DIGEST_DIGITS = 16 };
enum { REGION_PIECE = 128 << 10 };

#define WHOLE "-whole-"
#define CUT "-cut-"

struct tm_hasher {
    XXH3_state_t *state;
    uint64_t size, next_mark;
    uint32_t marks[MOST_MARKS];
    size_t mark_count;
    struct tm_source *source;
    size_t (*fill)(struct tm_source *source, uint8_t *out, size_t room); /* the source's own */
};

static void free_state(void *state)
{
    XXH3_freeState(state);
}

static struct tm_hasher *create_hasher(struct tm_pool *pool)
{
    struct tm_hasher *hasher = TM_NEW(pool, struct tm_hasher);
    hasher->next_mark = FIRST_MARK;
    hasher->state = XXH3_createState();
    if (!hasher->state)
        tm_pool_exhausted(pool);
    tm_pool_defer(pool, free_state, hasher->state);
    XXH3_64bits_reset(hasher->state);
    return hasher;
}

static void set_mark(struct tm_hasher *hasher)
{
    hasher->marks[hasher->mark_count++] = XXH3_64bits_digest(hasher->state) & MARK_MASK;
    uint64_t power_of_two = UINT64_C(1) << (63 - __builtin_clzll(hasher->size));
    hasher->next_mark += hasher->size < DENSE_UNTIL ? power_of_two / MARKS_PER_DOUBLING : power_of_two;
    if (hasher->mark_count == MOST_MARKS)
        hasher->next_mark = UINT64_MAX;
}

/* It allocates nothing, since it may run on the thread that reads ahead. */
static void add_bytes(struct tm_hasher *hasher, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t step = TM_MIN(size - done, hasher->next_mark - hasher->size);
        XXH3_64bits_update(hasher->state, bytes + done, step);
        hasher->size += step;
        done += step;
        if (hasher->size == hasher->next_mark)
            set_mark(hasher);
    }
}

static const char *word_of(struct tm_pool *pool, const struct tm_hasher *hasher, uint64_t size, bool is_whole)
{
    struct tm_text word = {.pool = pool};
    tm_putf(&word, "%" PRIu64 "%s%0*" PRIx64 "-", size, is_whole ? WHOLE : CUT, DIGEST_DIGITS,
            (uint64_t)XXH3_64bits_digest(hasher->state));
    for (size_t i = 0; i < hasher->mark_count; i++)
        tm_putf(&word, "%0*" PRIx32, MARK_DIGITS, hasher->marks[i]);
    return tm_text_string(&word);
}

static size_t fill_and_hash(struct tm_source *source, uint8_t *out, size_t room)
{
    size_t size = source->hasher->fill(source, out, room);
    add_bytes(source->hasher, out, size);
    return size;
}

struct tm_hasher *tm_hasher_watch(struct tm_source *source)
{
    struct tm_hasher *hasher = create_hasher(source->pool);
    struct tm_span at_hand = tm_source_peek_some(source);
    add_bytes(hasher, at_hand.data, at_hand.size);
    hasher->source = source;
    hasher->fill = source->fill;
    source->hasher = hasher;
    source->fill = fill_and_hash;
    return hasher;
}

const char *tm_hasher_finish(struct tm_pool *pool, struct tm_hasher *hasher, bool is_whole)
{
    struct tm_source *source = hasher->source;
    uint64_t start = source->offset;
    while (!source->ended && source->offset - start < TM_LONGEST_WASTE)
        tm_source_take(source, tm_source_peek_some(source).size);
    return word_of(pool, hasher, hasher->size, is_whole && source->ended);
}

static void add_stretch(struct tm_hasher *hasher, struct tm_region region, uint64_t from, uint64_t to, uint8_t *piece)
{
    while (from < to) {
        size_t size = tm_region_read(region, from, piece, TM_MIN(to - from, (uint64_t)REGION_PIECE));
        if (!size)
            return;
        add_bytes(hasher, piece, size);
        from += size;
    }
}

const char *tm_fingerprint_region(struct tm_pool *pool, struct tm_region region, uint64_t head_size,
                                  struct tm_span lasting, bool is_whole)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_hasher *hasher = create_hasher(scratch);
    uint8_t *piece = tm_resize(scratch, NULL, REGION_PIECE, 1);
    uint8_t stand_in[FIRST_MARK] = {0};
    memcpy(stand_in, lasting.data, TM_MIN(lasting.size, sizeof stand_in));
    add_bytes(hasher, stand_in, sizeof stand_in);
    add_stretch(hasher, region, head_size, region.size, piece);
    hasher->next_mark = UINT64_MAX; /* the head goes into the digest alone */
    add_stretch(hasher, region, 0, head_size, piece);
    const char *word = word_of(pool, hasher, region.size, is_whole);
    tm_pool_destroy(scratch);
    return word;
}

const char *tm_fingerprint_join(struct tm_pool *pool, tm_strings *words)
{
    TM_SORT(pool, words, tm_by_string, NULL);
    struct tm_text all = {.pool = pool};
    TM_EACH(const char *, word, words)
        tm_putf(&all, "%s%s", all.size ? " " : "", *word);
    return tm_text_string(&all);
}

/* One word. It points into the fingerprint. */
struct file {
    uint64_t size;
    bool is_whole;
    const char *digest, *marks;
    size_t mark_digits;
};

/* Reads the word at `*text` and steps over it. False at the end, and for what is no word. */
static bool next_file(const char **text, struct file *file)
{
    static const char digits[] = "0123456789abcdef";
    char *ending;
    file->size = strtoull(*text, &ending, 10);
    file->is_whole = tm_starts_with(ending, WHOLE);
    if (!file->is_whole && !tm_starts_with(ending, CUT))
        return false;
    file->digest = ending + strlen(file->is_whole ? WHOLE : CUT);
    if (strspn(file->digest, digits) != DIGEST_DIGITS || file->digest[DIGEST_DIGITS] != '-')
        return false;
    file->marks = file->digest + DIGEST_DIGITS + 1;
    file->mark_digits = strspn(file->marks, digits);
    *text = file->marks + file->mark_digits;
    return true;
}

static bool is_same(const struct file *one, const struct file *other)
{
    return one->size == other->size && memcmp(one->digest, other->digest, DIGEST_DIGITS) == 0;
}

/* A log that is closed without another event keeps its size. */
static bool is_piece(const struct file *piece, const struct file *of)
{
    bool is_less = piece->size < of->size || (piece->size == of->size && of->is_whole);
    return !piece->is_whole && is_less && piece->mark_digits && piece->mark_digits <= of->mark_digits &&
           memcmp(piece->marks, of->marks, piece->mark_digits) == 0;
}

/* How the files of one recording are found in another. */
struct overlap {
    uint64_t size;
    size_t files, whole, same, related;
};

static struct overlap find_overlap(const char *one, const char *other)
{
    struct overlap overlap = {0};
    for (struct file file; next_file(&one, &file);) {
        bool has_same = false, has_piece = false;
        const char *rest = other;
        for (struct file candidate; next_file(&rest, &candidate);) {
            has_same |= is_same(&file, &candidate);
            has_piece |= is_piece(&file, &candidate) || is_piece(&candidate, &file);
        }
        overlap.size += file.size;
        overlap.files++;
        overlap.whole += file.is_whole;
        overlap.same += has_same;
        overlap.related += has_same || has_piece;
    }
    return overlap;
}

enum tm_kinship tm_compare_fingerprints(const char *one, const char *other)
{
    if (!one || !other)
        return TM_KIN_DIFFERENT;
    struct overlap ours = find_overlap(one, other), theirs = find_overlap(other, one);
    if (!ours.related || (ours.related < ours.files && theirs.related < theirs.files))
        return TM_KIN_DIFFERENT;
    if (ours.same == ours.files && theirs.same == theirs.files)
        return TM_KIN_SAME;
    bool is_shorter = ours.size == theirs.size ? ours.whole < theirs.whole : ours.size < theirs.size;
    return is_shorter ? TM_KIN_SHORTER : TM_KIN_LONGER;
}

/* Each file has its digest as a key, and its first mark after `of_any`. A cut one has that mark after `of_cut` too. */
static tm_strings keys_of(struct tm_pool *pool, const char *fingerprint, const char *of_any, const char *of_cut)
{
    tm_strings keys = {0};
    for (struct file file; fingerprint && next_file(&fingerprint, &file);) {
        TM_PUSH(pool, &keys, tm_copy(pool, file.digest, DIGEST_DIGITS));
        if (file.mark_digits < MARK_DIGITS)
            continue;
        TM_PUSH(pool, &keys, tm_format(pool, "%s %.*s", of_any, MARK_DIGITS, file.marks));
        if (!file.is_whole)
            TM_PUSH(pool, &keys, tm_format(pool, "%s %.*s", of_cut, MARK_DIGITS, file.marks));
    }
    return keys;
}

tm_strings tm_fingerprint_filing_keys(struct tm_pool *pool, const char *fingerprint)
{
    return keys_of(pool, fingerprint, "any", "cut");
}

/* Any file looks for the cut ones that begin as it does, and a cut one for all that do. */
tm_strings tm_fingerprint_search_keys(struct tm_pool *pool, const char *fingerprint)
{
    return keys_of(pool, fingerprint, "cut", "any");
}
