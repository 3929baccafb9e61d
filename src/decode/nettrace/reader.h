/* reader.h: what the parts of the nettrace decoder share.
 * A block's reader takes all that it can from the cursor, and leaves it failed where it could not go on. */
#pragma once

#include "event/nettrace.h"
#include "event/stream.h"

/* Ids from a file are nearly always small and dense, so those index an array, and only the others are hashed. */
struct tm_id_map {
    tm_ids small;
    struct tm_table large;
};

struct tm_id_map tm_id_map_make(struct tm_pool *pool);
void tm_id_map_set(struct tm_id_map *map, uint64_t id, uint32_t value);
uint32_t tm_id_map_get_large(const struct tm_id_map *map, uint64_t id);
void tm_id_map_clear(struct tm_id_map *map);

/* 0 if it was not set. */
static inline uint32_t tm_id_map_get(const struct tm_id_map *map, uint64_t id)
{
    return id < map->small.count ? map->small.at[id] : map->large.count ? tm_id_map_get_large(map, id) : 0;
}

struct tm_nettrace_thread {
    uint64_t key; /* its id before version 6, then its index */
    uint32_t pid, tid, sequence;
    bool logged; /* `sequence` is known */
};

struct tm_nettrace {
    struct tm_stream *stream;
    unsigned version;
    struct tm_interner definitions;       /* metadata without its id */
    TM_VEC(struct tm_event_type *) types; /* by definition */
    struct tm_id_map metadata;            /* to definitions */
    struct tm_id_map stacks;              /* to handles */
    struct tm_id_map label_versions;      /* to the event version that a label list sets, plus one */
    struct tm_id_map label_activities;    /* to an index in `activities`, plus one */
    TM_VEC(struct tm_activity_ids) activities;
    struct tm_table threads;
    size_t stack_limit;
    uint64_t undefined_events, first_undefined;
};

/* A length, then UTF-8. */
static inline struct tm_span tm_nettrace_read_string(struct tm_cursor *in)
{
    return tm_read_span(in, tm_read_varint(in));
}

void tm_nettrace_read_events(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_metadata(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_stacks(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_sequence_point(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_threads(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_removed_threads(struct tm_nettrace *reader, struct tm_cursor *in);
void tm_nettrace_read_labels(struct tm_nettrace *reader, struct tm_cursor *in);

/* One metadata record. False if it is damaged. */
bool tm_nettrace_define(struct tm_nettrace *reader, struct tm_cursor record);
/* The fields that a metadata record describes from `in` on. None if the description is damaged. */
struct tm_fields tm_nettrace_read_schema(struct tm_pool *pool, struct tm_cursor in, unsigned version,
                                         const char *provider);
/* Notes that a thread has used the sequence numbers up to `sequence`, and counts those that were not seen. */
struct tm_nettrace_thread *tm_nettrace_checkpoint(struct tm_nettrace *reader, uint64_t key, uint32_t sequence);
