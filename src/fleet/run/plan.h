/* plan.h: what a batch is asked to do, and the files that it will read. */
#pragma once

#include "base/table.h"
#include "fleet/run/label_template.h"
#include "fleet/store/entry.h"
#include "pipeline/output.h"
#include "pipeline/readers.h"

typedef TM_VEC(const struct tm_format *) tm_format_list;

struct tm_batch_options {
    const char *folder; /* of the outputs */
    tm_format_list formats;
    tm_strings profiles; /* none for the default */
    struct tm_output_options output;
    struct tm_read_options read;
    const char *fingerprint;       /* of every option that changes an output */
    const char *merge_fingerprint; /* of those that change what a trace gives to a merge */
    tm_strings settings;           /* NAME=VALUE, from which those hashes were made */
    const struct tm_folder *store; /* set by the run, for its workers */
    uint32_t jobs;                 /* 0 for the processors that the process may use */
    struct tm_shard {
        uint32_t index, count;
    } shard;
    const char *name_root;               /* ends with a slash; NULL for the deepest folder that holds all inputs */
    struct tm_label_template label_from; /* without a root, the common folder of the inputs is taken */
    const char *idle_options[TM_READS_PROFILE + 1]; /* by the kind of reader: a warning, or NULL */
    bool merge, redo;
};

/* Whether any of the formats holds a profile. */
bool tm_batch_writes_profiles(const struct tm_batch_options *options);
/* Whether the options choose or judge what a stored result no longer tells apart, such as threads or times. */
bool tm_batch_needs_events(const struct tm_batch_options *options);
/* Whether the options make an output differ in any way from the whole result. */
bool tm_batch_reshapes(const struct tm_batch_options *options);

struct tm_batch_file {
    const char *input; /* absolute */
    const char *name;  /* of its outputs, below the folder; no other file has it */
    const char *root;  /* the deepest folder that holds all inputs, ending with a slash */
    const char *stamp; /* changes when it, or a part beside it, does */
    tm_strings parts;  /* the other ETL files of its recording, and its NGEN PDBs' folder */
    bool is_derived;   /* see tm_batch_is_derived */
};
typedef TM_VEC(struct tm_batch_file) tm_batch_files;

/* The files at and under `paths` that belong to this shard, sorted, without the outputs' own folder and without ETL
 * parts that their main file brings in. A path that cannot be read is listed too, and fails when its turn comes. */
tm_batch_files tm_batch_discover(struct tm_pool *pool, const tm_strings *paths, const struct tm_batch_options *options);

/* `path` as a relative one whose parts are harmless and short enough to take an extension.
 * If that changes it, a hash of `path` is added, so that different paths stay different. */
const char *tm_batch_safe_name(struct tm_pool *pool, const char *path);

/* Whether the absolute `path` is named after another of the `inputs`, as a converter names what it writes, or is an
 * output in the folder of some batch. */
bool tm_batch_is_derived(struct tm_pool *pool, const struct tm_interner *inputs, const char *path);

/* Adds the labels of --label and then those of --label-from. Gives a warning if the path does not fit, else NULL. */
const char *tm_labels_of_trace(struct tm_pool *pool, const struct tm_batch_options *options, const char *input,
                               const char *member, tm_entry_labels *labels);
/* A tag is a label as --label takes it: KEY=VALUE. */
tm_strings tm_labels_as_tags(struct tm_pool *pool, const tm_entry_labels *labels);
