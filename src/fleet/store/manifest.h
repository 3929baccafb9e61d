/* manifest.h: DIR/manifest.jsonl. During a run it is a journal, in which a later line replaces an earlier one; at the
 * end it is sorted. Runs may share it: each change is made under a lock on the folder. Only an index is held in memory.
 */
#pragma once

#include "base/table.h"
#include "fleet/store/entry.h"
#include "fleet/store/lines.h"
#include "fleet/store/lock.h"

/* What is kept in memory of an entry. A line's id is the number of its name, and is never 0. */
struct tm_manifest_line {
    struct tm_line place;
    const char *name;
    uint32_t file, index;
    bool has_result, has_loss;
    bool is_earlier;   /* its text is of an earlier version */
    bool is_displaced; /* this run has moved its result to another name */
    /* What copies.h goes by, and what it finds. */
    const char *fingerprint;
    tm_strings likeness_keys;
    uint32_t method, revision;
    bool may_be_shaped;
    bool was_copy;      /* when the line was written */
    uint32_t original;  /* its own id, unless it is a copy */
    uint32_t next_copy; /* of the same original, or 0 */
    bool is_piece;      /* shorter than its original */
};

/* An input as it was last seen. Lines of traces that it held before belong to it too, but are not among its `lines`. */
struct tm_manifest_file {
    const char *name, *input, *stamp;
    uint32_t traces;
    tm_ids lines; /* by index; 0 if that trace has none */
};

typedef TM_VEC(struct tm_manifest_line) tm_manifest_lines;
typedef TM_VEC(struct tm_manifest_file) tm_manifest_files;
typedef TM_VEC(tm_ids) tm_id_lists;

struct tm_manifest {
    struct tm_pool *pool;
    struct tm_lines text;
    struct tm_notes warnings; /* of the faulty lines that compaction has set aside */
    struct tm_lock lock;      /* opened when it is first taken */
    struct tm_pool *loaded;   /* holds all that follows, until the next load */
    struct tm_interner names, inputs, line_names;
    tm_manifest_files files; /* by name */
    tm_ids name_of_input;
    tm_manifest_lines lines; /* by id */
    tm_ids order;            /* of the lines, by their input's name and their place in it */
    struct tm_interner keys; /* these three belong to copies.h */
    tm_id_lists originals_by_key;
    bool lacks_fingerprints;
};

/* Makes the folder if need be, and loads. NULL on failure. */
struct tm_manifest *tm_manifest_open(struct tm_pool *pool, const char *folder, struct tm_error *error);
/* Loads again. Earlier pointers to its files and lines are void afterwards. */
bool tm_manifest_load(struct tm_manifest *manifest, struct tm_error *error);
bool tm_manifest_lock(struct tm_manifest *manifest, struct tm_error *error);
void tm_manifest_unlock(const struct tm_manifest *manifest);
/* NULL if there is none. */
struct tm_manifest_file *tm_manifest_by_name(const struct tm_manifest *manifest, const char *name);
const struct tm_manifest_file *tm_manifest_by_input(const struct tm_manifest *manifest, const char *input);
struct tm_manifest_line *tm_manifest_line_named(const struct tm_manifest *manifest, const char *name);
const struct tm_manifest_line *tm_manifest_line_of(const struct tm_manifest *manifest,
                                                   const struct tm_manifest_file *file, uint32_t index);
/* The first copy of an original, or the one after a copy. */
const struct tm_manifest_line *tm_manifest_next_copy(const struct tm_manifest *manifest,
                                                     const struct tm_manifest_line *line);
/* The entry as it was written, in `pool`. False if the file can no longer be read. */
bool tm_manifest_parse(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry);
/* Likewise, but as all lines together make it: a copy names its original, which has what its copies add. */
bool tm_manifest_entry(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry);
/* Needs the lock. The index does not change. */
bool tm_manifest_append(struct tm_manifest *manifest, struct tm_pool *scratch, const struct tm_entry *entry,
                        struct tm_error *error);
/* Needs the lock. Loads again and rewrites the file in order. A copy then says which line it repeats. */
bool tm_manifest_compact(struct tm_manifest *manifest, struct tm_error *error);
