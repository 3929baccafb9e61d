/* heap_dumps.c: collects the objects, references and roots that a collection logs into a snapshot. */
#include "base/recording_tool.h"
#include "event/clr_gc.h"
#include "event/clr_heap_dump.h"
#include "model/heap_graph.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct object {
    uint64_t address;
    uint32_t node;
};

/* One that no object's own list has: from a group of roots, or from the key of a dependent handle. */
struct reference {
    uint64_t from, to;
    const char *group;
};

struct dump {
    struct tm_heap_graph graph; /* `edges_end` counts in `targets`, and `type` is a leaf of the tally */
    TM_VEC(struct object) objects;
    tm_addresses targets;
    TM_VEC(struct reference) references;
    uint32_t next_nodes, next_edges, next_roots;
    bool gaps;
    bool in_collection; /* its collection was seen to start, and not yet to end */
    bool is_young;      /* that collection leaves the dead objects of generation 2 in the dump */
    int64_t time;
};

struct state {
    TM_VEC(struct dump) open; /* by process */
    TM_VEC(struct tm_heap_graph *) graphs;
    bool has_full_dump;
};

static void take_objects(struct tm_session *session, struct dump *dump, struct tm_heap_batch *batch)
{
    dump->gaps |= batch->index != dump->next_nodes++;
    struct tm_process_id process = tm_process_of(session, batch->event);
    for (uint32_t i = 0; i < batch->count; i++) {
        struct tm_heap_object object;
        if (!tm_heap_object_next(batch, &object))
            return;
        uint32_t node = (uint32_t)dump->graph.nodes.count;
        uint32_t edges_end = (uint32_t)(tm_first_edge(&dump->graph, node) + object.edge_count);
        uint32_t type = tm_tally_type_id_leaf(&session->tally, process, object.type);
        TM_PUSH(session->pool, &dump->objects, (struct object){.address = object.address, .node = node});
        TM_PUSH(session->pool, &dump->graph.nodes,
                (struct tm_heap_node){.size = object.size, .type = type, .edges_end = edges_end});
    }
    dump->time = batch->event->time;
}

static void take_edges(struct tm_session *session, struct dump *dump, struct tm_heap_batch *batch)
{
    dump->gaps |= batch->index != dump->next_edges++;
    for (uint32_t i = 0; i < batch->count && !batch->in.failed; i++)
        TM_PUSH(session->pool, &dump->targets, tm_heap_edge_next(batch));
}

/* NULL for a dependent handle, whose target hangs from its key. */
static const char *group_of(struct tm_pool *pool, const struct tm_heap_root *root)
{
    switch (root->kind) {
    case TM_ROOT_STACK:
        return "[local vars]";
    case TM_ROOT_FINALIZER_QUEUE:
        return "[finalizer queue]";
    case TM_ROOT_HANDLE:
        return "[handles]";
    case TM_ROOT_STATIC:
        return tm_format(pool, TM_STATIC_FIELD_MARK "%s]", tm_from_utf16(pool, root->field));
    default:
        return NULL;
    }
}

static void take_roots(struct tm_session *session, struct dump *dump, struct tm_heap_batch *batch)
{
    if (batch->event->type->kind == TM_EVENT_HEAP_ROOTS)
        dump->gaps |= batch->index != dump->next_roots++;
    struct tm_heap_root root;
    for (uint32_t i = 0; i < batch->count && tm_heap_root_next(batch, &root); i++)
        if (root.target && !root.is_weak)
            TM_PUSH(session->pool, &dump->references,
                    (struct reference){.from = root.key, .to = root.target, .group = group_of(session->pool, &root)});
}

static uint32_t node_at(const struct dump *dump, uint64_t address)
{
    size_t count = TM_COUNT_UP_TO(&dump->objects, address);
    return count && dump->objects.at[count - 1].address == address ? dump->objects.at[count - 1].node : TM_ABSENT;
}

/* Gives each reference its two nodes, in order of the first. Groups of roots, and the root of those, follow the
 * objects. */
static void add_roots(struct tm_session *session, struct dump *dump)
{
    struct tm_heap_graph *graph = &dump->graph;
    struct tm_interner groups = tm_interner_make(session->pool);
    uint32_t edges = tm_first_edge(graph, graph->root = (uint32_t)graph->nodes.count);
    TM_PUSH(session->pool, &graph->nodes,
            (struct tm_heap_node){.type = tm_tally_mark_leaf(&session->tally, "[roots]"), .edges_end = edges});
    for (size_t i = 0, count = dump->references.count; i < count; i++) {
        struct reference old = dump->references.at[i];
        uint32_t from = old.group ? graph->root + tm_intern_string(&groups, old.group) : node_at(dump, old.from);
        dump->references.at[i] = (struct reference){.from = from, .to = node_at(dump, old.to)};
        if (from == graph->nodes.count) {
            TM_PUSH(session->pool, &graph->nodes,
                    (struct tm_heap_node){.type = tm_tally_mark_leaf(&session->tally, old.group), .edges_end = edges});
            TM_PUSH(session->pool, &dump->references, (struct reference){.from = graph->root, .to = from});
        }
    }
    TM_SORT(session->pool, &dump->references, tm_by_u64, NULL);
}

static enum tm_heap_lack lack_of(const struct tm_session *session, const struct dump *dump)
{
    bool events_were_lost = dump->gaps || session->stream.events_lost || session->stream.buffers_lost;
    if (dump->in_collection)
        return events_were_lost ? TM_HEAP_LOST : TM_HEAP_CUT;
    bool has_every_edge = tm_first_edge(&dump->graph, (uint32_t)dump->graph.nodes.count) == dump->targets.count;
    return dump->gaps || !has_every_edge ? TM_HEAP_LOST : TM_HEAP_WHOLE;
}

static const char *buffer_option(const struct tm_session *session)
{
    enum tm_tool tool = tm_tool_for(session->stream.header.traits.recorder, session->summary.system);
    if (tool == TM_TOOL_PERFVIEW)
        return "PerfView /BufferSizeMB";
    return tool == TM_TOOL_DOTNET_TRACE ? "dotnet-trace --buffersize" : "tracemill record PID -p heap --buffersize MB";
}

static void warn_of_lack(struct tm_session *session, const struct dump *dump)
{
    const char *cause = "lacks some of its events";
    const char *advice = tm_format(session->pool, "record with a buffer of 100 MB for each million objects (%s)",
                                   buffer_option(session));
    if (dump->graph.lack == TM_HEAP_CUT) {
        cause = "ends before its collection does";
        advice = "copy the file again, or record for longer";
    }
    tm_warn_loss(session->stream.notes,
                 tm_format(session->pool,
                           "the heap snapshot at %.3f ms %s, so objects are missing and `retained` may be wrong; %s",
                           (double)dump->time / 1e6, cause, advice));
}

/* While tracemill waits for the collection that it forces, and until its session has stopped, every other collection
 * dumps the heap too. Those of young generations are kept only for want of a full one. */
static bool admit_dump(struct tm_session *session, struct state *state, const struct dump *dump)
{
    if (session->stream.header.traits.recorder != TM_RECORDER_TRACEMILL)
        return true;
    if (dump->is_young)
        return !state->has_full_dump;
    if (!state->has_full_dump)
        state->graphs.count = session->summary.snapshots.count = 0;
    state->has_full_dump = true;
    return true;
}

static void close_dump(struct tm_session *session, struct state *state, struct tm_process_id process)
{
    struct dump *dump = &state->open.at[process.index];
    struct tm_heap_graph *graph = &dump->graph;
    if (graph->nodes.count && admit_dump(session, state, dump)) {
        graph->lack = lack_of(session, dump);
        if (graph->lack != TM_HEAP_WHOLE)
            warn_of_lack(session, dump);
        TM_SORT(session->pool, &dump->objects, tm_by_u64, NULL);
        add_roots(session, dump);
        for (size_t node = 0, target = 0, reference = 0; node < graph->nodes.count; node++) {
            for (; target < graph->nodes.at[node].edges_end && target < dump->targets.count; target++)
                if (node_at(dump, dump->targets.at[target]) != TM_ABSENT)
                    TM_PUSH(session->pool, &graph->edges, node_at(dump, dump->targets.at[target]));
            for (; reference < dump->references.count && dump->references.at[reference].from == node; reference++)
                if (dump->references.at[reference].to != TM_ABSENT)
                    TM_PUSH(session->pool, &graph->edges, (uint32_t)dump->references.at[reference].to);
            graph->nodes.at[node].edges_end = (uint32_t)graph->edges.count;
        }
        TM_PUSH(session->pool, &state->graphs, tm_copy(session->pool, graph, sizeof *graph));
        TM_PUSH(session->pool, &session->summary.snapshots,
                (struct tm_snapshot){
                    .time = dump->time, .process = process, .graph = state->graphs.at[state->graphs.count - 1]});
    }
    tm_release(session->pool, dump->objects.at);
    tm_release(session->pool, dump->targets.at);
    tm_release(session->pool, dump->references.at);
    *dump = (struct dump){0};
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    enum tm_event_kind kind = event->type->kind;
    struct tm_process_id process = tm_process_of(session, event);
    TM_COVER(session->pool, &state->open, process.index);
    struct dump *dump = &state->open.at[process.index];
    if (kind == TM_EVENT_GC_START || kind == TM_EVENT_GC_END) {
        if (kind == TM_EVENT_GC_END)
            dump->in_collection = false;
        close_dump(session, state, process);
        dump->in_collection = kind == TM_EVENT_GC_START;
        struct tm_gc_start start;
        dump->is_young = dump->in_collection && tm_gc_start_parse(event, &start) && start.generation < 2;
        return;
    }
    struct tm_heap_batch batch = tm_heap_batch_open(event);
    if (kind == TM_EVENT_HEAP_NODES)
        take_objects(session, dump, &batch);
    else if (kind == TM_EVENT_HEAP_EDGES)
        take_edges(session, dump, &batch);
    else
        take_roots(session, dump, &batch);
    dump->gaps |= batch.in.failed;
    tm_session_check(session, event, !batch.in.failed);
}

/* A type's name may come after its objects. */
static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    for (struct tm_process_id process = {0}; process.index < state->open.count; process.index++)
        close_dump(session, state, process);
    for (size_t i = 0; i < state->graphs.count; i++) {
        struct tm_heap_graph *graph = state->graphs.at[i];
        if (i)
            graph->types = state->graphs.at[0]->types;
        for (size_t leaf = 0; !i && leaf < session->tally.leaves.count; leaf++) {
            const char *name = leaf ? session->tally.leaves.at[leaf] : "?";
            TM_PUSH(session->pool, &graph->types,
                    (struct tm_heap_type){
                        .name = name + (tm_starts_with(name, TM_TYPE_MARK) ? strlen(TM_TYPE_MARK) : 0), .scale = 1});
        }
    }
}

const struct tm_collector tm_heap_dump_collector = {
    .needs = TM_NEED_SNAPSHOTS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_GC_START, TM_EVENT_GC_END, TM_EVENT_HEAP_NODES, TM_EVENT_HEAP_EDGES, TM_EVENT_HEAP_ROOTS,
                      TM_EVENT_HEAP_DEPENDENT_ROOTS, TM_EVENT_HEAP_STATIC_ROOTS),
    .kinds_using_stream = TM_KINDS(TM_EVENT_HEAP_NODES),
    .take = take,
    .finish = finish,
};
