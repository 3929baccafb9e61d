/* fingerprint.h: what a recording is known by, under any name or packing. A fingerprint is a line of ASCII text, which
 * batches store, so its form must never change. Two of them can be compared when both recordings are gone.
 *
 * It has one word for each file of the recording: `SIZE-ENDING-DIGEST-MARKS`. ENDING is `whole` or `cut`. DIGEST is the
 * XXH3 of the unpacked bytes. MARKS has six hexadecimal digits of the XXH3 of each prefix at growing sizes: four for
 * each doubling from 128 bytes to 64 KiB, and then one. A cut file is a piece of a longer one if all its marks agree,
 * so what follows its last mark is not compared. A whole file is a piece of nothing. */
#pragma once

#include "base/vec.h"
#include "io/source.h"

/* How one recording stands to another. */
enum tm_kinship {
    TM_KIN_DIFFERENT,
    TM_KIN_SAME,
    TM_KIN_SHORTER, /* It is a piece of the other, or lacks some of its files. */
    TM_KIN_LONGER,
};

/* Takes the fingerprint of one file. It lives as long as its pool. */
struct tm_hasher;

/* Hashes what passes through `source`, from which nothing must have been taken yet. */
struct tm_hasher *tm_hasher_watch(struct tm_source *source);
/* Reads what the reader left of the source, up to TM_LONGEST_WASTE, and gives the file's word. */
const char *tm_hasher_finish(struct tm_pool *pool, struct tm_hasher *hasher, bool is_whole);

/* The word of a file whose first `head_size` bytes are rewritten when it is closed. In the marks, `lasting` stands for
 * them: up to 128 bytes of them that stay. */
const char *tm_fingerprint_region(struct tm_pool *pool, struct tm_region region, uint64_t head_size,
                                  struct tm_span lasting, bool is_whole);
/* The fingerprint of a recording of several files, whatever their order. It sorts `words`. */
const char *tm_fingerprint_join(struct tm_pool *pool, tm_strings *words);

/* How `one` stands to `other`. NULL, and text that is no fingerprint, is different from everything. */
enum tm_kinship tm_compare_fingerprints(const char *one, const char *other);

/* For finding kin among many. Two fingerprints that are not different have a key in common between the filing keys of
 * either and the search keys of the other. Whole recordings that only begin alike have none. */
tm_strings tm_fingerprint_filing_keys(struct tm_pool *pool, const char *fingerprint);
tm_strings tm_fingerprint_search_keys(struct tm_pool *pool, const char *fingerprint);
