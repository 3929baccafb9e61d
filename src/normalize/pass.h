/* pass.h: runs one pass over a trace. Create a session, give its stream to a decoder, finish it, and take its result.
 */
#pragma once

#include "model/heap_graph.h"
#include "normalize/naming/namer.h"

/* A heap dump, which has one snapshot and no events. */
struct tm_heap_dump_file {
    const char *format;
    struct tm_heap_graph *graph;
    uint32_t pid, pointer_size;
    const char *process_name;
    const char *aot_path; /* of the program, if it is Native AOT; else NULL */
};

struct tm_session *tm_session_create(struct tm_pool *pool, struct tm_session_options options, struct tm_notes *notes);
struct tm_stream *tm_session_stream(struct tm_session *session);
/* In the place of a decoder. */
void tm_session_take_dump(struct tm_session *session, const struct tm_heap_dump_file *dump);
/* Hands on what has waited for a live stream: what is sure to be in order or, if the stream is `idle`, everything. */
void tm_session_tick(struct tm_session *session, bool idle);
bool tm_session_finish(struct tm_session *session, struct tm_error *error);
/* The last step. It names threads and Native AOT types, for which it makes `*namer`, the first namer of `tree`. */
const struct tm_result *tm_session_result(struct tm_session *session, struct tm_symbol_library *library,
                                          struct tm_stack_tree *tree, struct tm_naming naming, struct tm_namer **namer);
/* Call before the pass. The library is then for the collectors alone, which read the jitdumps of perf recordings. */
void tm_session_give_jitdumps(struct tm_session *session, struct tm_symbol_library *library);
