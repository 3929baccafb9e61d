/* readers.h: the table of input formats. A new format is its own folder and one row in readers.c.
 * What a recording of events gives can depend on its version, so its decoder declares that, as `struct tm_traits`. */
#pragma once

#include "pipeline/recordings.h"

struct tm_profile;
struct tm_stack_tree;
struct tm_stream;
struct tm_session;

enum tm_reader_kind {
    TM_READS_EVENTS,
    TM_READS_SNAPSHOT, /* one heap, which becomes a trace without events */
    TM_READS_PROFILE,  /* totals that were made from a trace earlier */
};

enum { TM_MOST_EXTENSIONS = 3 };

struct tm_reader {
    const char *name;
    const char *description; /* follows "is" in a message */
    enum tm_reader_kind kind;
    /* The usual ones. They serve to name outputs and to warn; only the content decides how a file is read. */
    const char *extensions[TM_MOST_EXTENSIONS];
    /* It takes nothing from `source`. A reader with a signature is asked before compression and archives are looked
     * for, and the others afterwards. */
    bool (*recognize)(struct tm_source *source);
    bool has_signature;
    bool is_batch_input; /* a batch takes these profiles as it takes traces */
    /* Set where a recording can be several files. It gives the name of the main file that `name` belongs to. */
    const char *(*main_name)(struct tm_pool *pool, const char *name);
    /* A reader sets one of these. */
    bool (*decode)(struct tm_source *source, struct tm_stream *stream, struct tm_error *error);
    /* This one opens the files itself, so it also gives the fingerprint, unless that is NULL. */
    bool (*decode_parts)(struct tm_input *input, const struct tm_recording *recording, struct tm_stream *stream,
                         const char **fingerprint, struct tm_error *error);
    bool (*take_snapshot)(struct tm_session *session, struct tm_source *source, struct tm_error *error);
    struct tm_profile *(*import)(struct tm_source *source, struct tm_stack_tree *tree, struct tm_notes *notes,
                                 struct tm_error *error);
};

/* The reader whose extension `path` ends with, or NULL. */
const struct tm_reader *tm_reader_of_extension(const char *path);
/* Tells the reader or the container of a file, or else why it has none. It takes nothing from `source`. */
struct tm_sniffed tm_recognize(struct tm_source *source);

/* Both accept NULL, which stands for a file that no reader knows. */
static inline bool tm_reads_traces(const struct tm_reader *reader)
{
    return reader && reader->kind != TM_READS_PROFILE;
}

static inline bool tm_reads_profiles(const struct tm_reader *reader)
{
    return reader && reader->kind == TM_READS_PROFILE;
}
