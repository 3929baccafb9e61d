/* manifest.h: DIR/manifest.jsonl. During a run it is a journal, in which a later line replaces an earlier one; at the
 * end it is sorted. Runs may share it: each change is made under a lock on the folder. Only an index is held in memory.
 */
#pragma once

#include "base/table.h"
#include "fleet/store/entry.h"
#include "io/source.h"

#define TM_MANIFEST_NAME "manifest.jsonl"

struct tm_manifest_line {
    uint64_t offset;
    uint32_t size; /* 0 if that trace has none */
};

/* What the manifest has of one input. */
struct tm_manifest_file {
    const char *name, *input, *stamp;
    uint32_t traces;
    TM_VEC(struct tm_manifest_line) lines; /* by index */
};

struct tm_manifest {
    struct tm_pool *pool;
    const char *path;
    int folder;
    struct tm_region region; /* as it was when last loaded */
    struct tm_interner names, inputs;
    TM_VEC(struct tm_manifest_file) files; /* by name */
    tm_ids name_of_input;
};

/* Makes the folder if need be, and loads. NULL on failure. */
struct tm_manifest *tm_manifest_open(struct tm_pool *pool, const char *folder, struct tm_error *error);
/* Loads again. Earlier pointers to its files are void afterwards. */
bool tm_manifest_load(struct tm_manifest *manifest, struct tm_error *error);
void tm_manifest_lock(const struct tm_manifest *manifest);
void tm_manifest_unlock(const struct tm_manifest *manifest);
/* NULL if there is none. */
struct tm_manifest_file *tm_manifest_by_name(const struct tm_manifest *manifest, const char *name);
const struct tm_manifest_file *tm_manifest_by_input(const struct tm_manifest *manifest, const char *input);
/* False if that trace has no line. The entry lives in `pool`. */
bool tm_manifest_entry(const struct tm_manifest *manifest, const struct tm_manifest_file *file, uint32_t index,
                       struct tm_pool *pool, struct tm_entry *entry);
/* Needs the lock. The index does not change. */
bool tm_manifest_append(struct tm_manifest *manifest, struct tm_pool *scratch, const struct tm_entry *entry,
                        struct tm_error *error);
/* Needs the lock. Loads again and rewrites the file in order. Gives the files in that order. */
bool tm_manifest_settle(struct tm_manifest *manifest, tm_ids *order, struct tm_error *error);
