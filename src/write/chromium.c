/* chromium.c: Trace Event JSON. A stack is nested slices, and none may be of zero length, or a viewer pairs them
 * wrongly. */
#include "base/json.h"
#include "model/sample_order.h"
#include "topics/gc/table.h"
#include "write/formats.h"

/* Two tracks for collections, since a background one overlaps others. No system has such thread ids. */
enum { PAUSE_TRACK = 2000000000, BACKGROUND_TRACK, MICROSECOND = 1000 };

enum edge { EDGE_BEGIN, EDGE_END, EDGES };

struct slice_heads {
    struct tm_span of_edge[EDGES];
};

struct writer {
    struct tm_pool *pool;
    const struct tm_output *output;
    struct tm_json events;
    bool *process_named;
    tm_ids open, path;
    /* The members that many events repeat are spelled once, as JSON objects. */
    struct slice_heads *heads; /* by the text of the name */
    struct tm_span track;
};

static struct tm_span spell_head(struct writer *writer, const char *phase, const char *name)
{
    struct tm_text text = {.pool = writer->pool};
    struct tm_json top = tm_json_top(&text);
    struct tm_json head = tm_json_object(&top, NULL, TM_JSON_COMPACT);
    tm_json_string(&head, "ph", phase);
    tm_json_string(&head, "name", name);
    tm_json_end(&head);
    return tm_text_span(&text);
}

static struct tm_span spell_track(struct writer *writer, uint32_t pid, uint32_t tid)
{
    struct tm_text text = {.pool = writer->pool};
    struct tm_json top = tm_json_top(&text);
    struct tm_json track = tm_json_object(&top, NULL, TM_JSON_COMPACT);
    tm_json_int(&track, "pid", pid);
    tm_json_int(&track, "tid", tid);
    tm_json_end(&track);
    return tm_text_span(&text);
}

static inline struct tm_json begin_event(struct writer *writer, struct tm_span head)
{
    struct tm_json event = tm_json_object(&writer->events, NULL, TM_JSON_COMPACT);
    tm_json_copy_members(&event, head);
    tm_json_copy_members(&event, writer->track);
    return event;
}

static void put_name(struct writer *writer, const char *kind, const char *name)
{
    struct tm_json event = begin_event(writer, spell_head(writer, "M", kind));
    struct tm_json args = tm_json_object(&event, "args", TM_JSON_COMPACT);
    tm_json_string(&args, "name", name);
    tm_json_end(&args);
    tm_json_end(&event);
}

static void select_track(struct writer *writer, struct tm_process_id id, uint32_t tid, const char *name)
{
    const struct tm_process *process = tm_summary_process(writer->output->summary, id);
    writer->track = spell_track(writer, process->pid == UINT32_MAX ? 0 : process->pid, tid);
    if (!writer->process_named[id.index])
        put_name(writer, "process_name", tm_process_name(process));
    writer->process_named[id.index] = true;
    put_name(writer, "thread_name", name);
}

static void put_edge(struct writer *writer, enum edge edge, uint32_t name, int64_t time)
{
    struct tm_span *head = &writer->heads[name].of_edge[edge];
    if (!head->size)
        *head = spell_head(writer, edge == EDGE_BEGIN ? "B" : "E", tm_tree_text(writer->output->profile->tree, name));
    struct tm_json event = begin_event(writer, *head);
    tm_json_int(&event, "ts", time / MICROSECOND);
    tm_json_end(&event);
}

static void move_to(struct writer *writer, struct tm_node_id stack, int64_t time)
{
    const struct tm_stack_tree *tree = writer->output->profile->tree;
    tm_tree_path(tree, stack, &writer->path);
    size_t shared = 0;
    while (shared < writer->open.count && shared < writer->path.count &&
           writer->open.at[shared] == tm_tree_frame(tree, writer->path.at[shared]).name)
        shared++;
    while (writer->open.count > shared)
        put_edge(writer, EDGE_END, writer->open.at[--writer->open.count], time);
    for (; shared < writer->path.count; shared++) {
        TM_PUSH(writer->pool, &writer->open, tm_tree_frame(tree, writer->path.at[shared]).name);
        put_edge(writer, EDGE_BEGIN, writer->open.at[shared], time);
    }
}

/* What has no duration, such as an allocation, is drawn a microsecond wide. */
static void write_thread(struct writer *writer, struct tm_thread_id id)
{
    const struct tm_profile *profile = writer->output->profile;
    const struct tm_thread *thread = tm_summary_thread(profile->summary, id);
    bool timed = tm_profile_is_time(profile, profile->column_count - 1);
    select_track(writer, thread->process, thread->tid, tm_thread_name(thread));
    int64_t now = 0;
    TM_EACH(const struct tm_run, run, &profile->timelines.at[id.index]) {
        int64_t start = tm_whole_microseconds(run->start);
        if (start > now)
            move_to(writer, (struct tm_node_id){0}, now);
        now = TM_MAX(now, start);
        move_to(writer, tm_profile_sample(profile, run->sample)->key.stack, now);
        now = tm_add(now, timed ? TM_MAX(run->weight, MICROSECOND) : MICROSECOND);
    }
    move_to(writer, (struct tm_node_id){0}, now);
}

/* The times are in microseconds. */
static void put_collection(struct writer *writer, const struct tm_collection *row, int64_t start, int64_t duration)
{
    const char *name = tm_format(writer->pool, "GC gen %d", (int)row->generation);
    struct tm_value cells[TM_GC_COLUMNS];
    tm_collection_cells(writer->output->summary, row, cells);
    struct tm_json event = begin_event(writer, spell_head(writer, "X", name));
    tm_json_string(&event, "cat", "gc");
    tm_json_int(&event, "ts", start);
    tm_json_int(&event, "dur", duration);
    tm_json_record(&event, "args", tm_gc_column_names, cells, TM_GC_COLUMNS);
    tm_json_end(&event);
}

/* The rows are of one process. */
static void write_collections(struct writer *writer, const tm_collections *rows, bool background)
{
    bool selected = false;
    int64_t now = 0;
    TM_EACH(const struct tm_collection, row, rows) {
        if ((row->type == TM_GC_BACKGROUND) != background)
            continue;
        if (!selected)
            select_track(writer, row->process, background ? BACKGROUND_TRACK : PAUSE_TRACK,
                         background ? "GC (background)" : "GC (pauses)");
        selected = true;
        bool paused = !background && row->pause != TM_UNKNOWN;
        int64_t start = paused ? row->pause_start : row->start;
        int64_t end = start + (paused ? row->pause : row->duration);
        start = TM_MAX(now, start / MICROSECOND);
        now = TM_MAX(start + 1, end / MICROSECOND);
        put_collection(writer, row, start, now - start);
    }
}

static void put_heap_size(struct writer *writer, struct tm_span head, int64_t time, int64_t bytes)
{
    if (bytes == TM_UNKNOWN)
        return;
    struct tm_json event = begin_event(writer, head);
    tm_json_int(&event, "ts", time / MICROSECOND);
    struct tm_json args = tm_json_object(&event, "args", TM_JSON_COMPACT);
    tm_json_int(&args, "bytes", bytes);
    tm_json_end(&args);
    tm_json_end(&event);
}

/* A counter with the size before and after each collection. It belongs to the process of the track last selected. */
static void write_heap(struct writer *writer, const tm_collections *rows)
{
    struct tm_span head = spell_head(writer, "C", "GC heap");
    TM_EACH(const struct tm_collection, row, rows) {
        put_heap_size(writer, head, row->start, row->heap_before);
        put_heap_size(writer, head, tm_add(row->start, TM_MAX(row->duration, MICROSECOND)), row->heap_after);
    }
}

void tm_chromium_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    size_t processes = output->summary->processes.count;
    struct writer writer = {.pool = scratch, .output = output, .process_named = TM_ARRAY(scratch, bool, processes)};
    struct tm_json top = tm_json_top(out);
    struct tm_json file = tm_json_object(&top, NULL, TM_JSON_COMPACT);
    writer.events = tm_json_array(&file, "traceEvents", TM_JSON_LINES);
    if (output->profile) {
        writer.heads = TM_ARRAY(scratch, struct slice_heads, output->profile->tree->strings.keys.count);
        tm_thread_ids threads = tm_sorted_threads(scratch, output->profile);
        TM_EACH(struct tm_thread_id, thread, &threads)
            write_thread(&writer, *thread);
    }
    struct tm_collections_by_process split = tm_split_collections(scratch, output->summary, output->collections);
    TM_EACH(const struct tm_process_id, process, &split.processes) {
        const tm_collections *rows = &split.rows[process->index];
        write_collections(&writer, rows, false);
        write_collections(&writer, rows, true);
        write_heap(&writer, rows);
    }
    tm_json_end(&writer.events);
    tm_json_end(&file);
    tm_put_char(out, '\n');
}
