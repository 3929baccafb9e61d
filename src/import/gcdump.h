/* gcdump.h: reads a heap snapshot of dotnet-gcdump, PerfView or Visual Studio. */
#pragma once

#include "base/notes.h"
#include "io/source.h"
#include "model/heap_graph.h"
#include "model/summary.h"

struct tm_gcdump {
    struct tm_heap_graph *graph;
    const char *aot_path; /* the program that the offsets of types are in, or NULL */
    unsigned pointer_size;
    /* These are left as they are where the file does not say. */
    uint32_t pid;
    const char *process_name;
};

/* It takes nothing from `source`. */
bool tm_gcdump_recognize(struct tm_source *source);
/* A cut after the graph costs only a warning. */
bool tm_gcdump_read(struct tm_pool *pool, struct tm_source *source, struct tm_gcdump *out, struct tm_notes *notes,
                    struct tm_error *error);

/* Sets `graph->lack` if part of the heap is missing, and warns of it as a loss. `log` is that of the tool;
 * dotnet-gcdump leaves it empty. */
void tm_judge_gcdump(struct tm_pool *pool, struct tm_heap_graph *graph, const char *log, struct tm_notes *notes);
