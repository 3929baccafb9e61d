/* heap.h: what fills a heap, and what grew between its snapshots. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"

struct tm_question;
struct tm_trace;

/* A type of a managed heap, or a frame that allocations on a native heap cross. */
struct tm_heap_part {
    uint32_t name; /* a text of the tree; that of a type starts with TM_TYPE_MARK */
    int64_t allocations, bytes;
};

struct tm_heap_contents {
    bool is_managed;
    int64_t allocations, bytes, stacks;
    /* Holds tm_heap_part. Types are sorted by their bytes, and frames by their allocations. */
    struct tm_table parts;
};

struct tm_heap {
    const char *path, *title;
    const struct tm_profile *profile;
    uint32_t pid;      /* or UINT32_MAX */
    uint32_t snapshot; /* from 1; 0 if the file has none */
    bool is_baseline;  /* it is only there for the next to be compared with, and has no contents */
    struct tm_heap_contents contents;
    const struct tm_profile *change; /* from the heap before it, as tm_compare gives it; or NULL */
};

/* The answer of tm_heap_topic, which has a file's last snapshot and the growth since its first. The heaps of several
 * files or snapshots are added to a zeroed one; their traces must share a pool. */
struct tm_heaps {
    TM_VEC(struct tm_heap) all;
    uint32_t rows; /* 0 for the defaults */
};

/* The numbers of the snapshots to take from a lone file: the last, after its baseline if it has one. */
tm_ids tm_default_snapshots(const struct tm_trace *trace);
/* `number` is 0 for the last snapshot. */
bool tm_add_heap(struct tm_heaps *heaps, struct tm_trace *trace, const struct tm_question *question, uint32_t number,
                 bool is_baseline, struct tm_error *error);
/* Sets the change of `new`. */
bool tm_compare_heaps(struct tm_pool *pool, const struct tm_heap *old, struct tm_heap *new, bool source_names,
                      struct tm_notes *notes, struct tm_error *error);
