/* firefox.c: the Firefox Profiler's processed format. Perfetto reads it too, and knows it by `meta` coming first. */
#include "names/frame_category.h"
#include "write/firefox/columns.h"
#include "write/firefox/markers.h"
#include "write/firefox/samples.h"
#include "write/formats.h"

enum { PROCESSED_VERSION = 60, GECKO_VERSION = 32 };
/* Tracks that are not threads count up from an id that no system has. */
enum { FIRST_MADE_TID = 2000000000 };
enum { THREADS_SHOWN_AT_FIRST = 20 };

enum track_kind { TRACK_UNTIMED, TRACK_PROCESS, TRACK_THREAD };

/* What the format calls a thread. */
struct track {
    enum track_kind kind;
    const char *name, *process_name;
    uint32_t pid, tid;
    const tm_runs *runs; /* or NULL */
    tm_firefox_markers markers;
};

struct writer {
    struct tm_pool *pool;
    const struct tm_output *output;
    struct tm_firefox_tables tables;
    struct tm_firefox_sampler sampler;
    TM_VEC(struct track) tracks;
    int64_t start, end; /* of all that is shown */
};

static const char *const colours[TM_CATEGORIES] = {
    [TM_CATEGORY_OTHER] = "grey",    [TM_CATEGORY_OWN] = "green", [TM_CATEGORY_LIBRARY] = "blue",
    [TM_CATEGORY_NATIVE] = "yellow", [TM_CATEGORY_GC] = "orange", [TM_CATEGORY_WAIT] = "transparent",
};

static void cover(struct writer *writer, int64_t start, int64_t end)
{
    writer->start = TM_MIN(writer->start, start);
    writer->end = TM_MAX(writer->end, end);
}

static void add_marker(struct writer *writer, struct track *track, struct tm_firefox_marker marker)
{
    TM_PUSH(writer->pool, &track->markers, marker);
    cover(writer, marker.start, marker.end);
}

static void keep_if_used(struct writer *writer, struct track track, struct tm_process_id id)
{
    const struct tm_summary *summary = writer->output->summary;
    const struct tm_process *process = tm_summary_process(summary, tm_summary_process(summary, id)->same_as);
    track.pid = process->pid == UINT32_MAX ? 0 : process->pid;
    track.process_name = tm_process_name(process);
    if (track.markers.count || (track.runs && track.runs->count))
        TM_PUSH(writer->pool, &writer->tracks, track);
}

static void add_recorded_tracks(struct writer *writer)
{
    const struct tm_output *output = writer->output;
    const struct tm_summary *summary = output->summary;
    struct track *processes = TM_ARRAY(writer->pool, struct track, summary->processes.count);
    struct track *threads = TM_ARRAY(writer->pool, struct track, summary->threads.count);
    writer->start = summary->from;
    writer->end = TM_MAX(summary->from, summary->to);
    if (output->markers) {
        TM_EACH(const struct tm_collection, row, output->collections)
            add_marker(writer, &processes[row->process.index], tm_firefox_marker_of(row));
        TM_EACH(const struct tm_marker, marker, &output->markers->all)
            add_marker(writer,
                       marker->thread.index ? &threads[marker->thread.index] : &processes[marker->process.index],
                       (struct tm_firefox_marker){.start = marker->start, .end = marker->end, .marker = marker});
    }
    for (size_t i = 0; output->profile && i < output->profile->timelines.count && i < summary->threads.count; i++) {
        threads[i].runs = &output->profile->timelines.at[i];
        TM_EACH(const struct tm_run, run, threads[i].runs)
            cover(writer, run->start, tm_add(run->start, writer->sampler.runs_are_times ? run->weight : 0));
    }
    for (struct tm_process_id id = {0}; id.index < summary->processes.count; id.index++) {
        struct track track = {.kind = TRACK_PROCESS,
                              .name = "Collections and requests",
                              .tid = FIRST_MADE_TID + 1 + id.index,
                              .markers = processes[id.index].markers};
        keep_if_used(writer, track, id);
    }
    for (size_t i = 0; i < summary->threads.count; i++) {
        const struct tm_thread *thread = &summary->threads.at[i];
        threads[i].kind = TRACK_THREAD;
        threads[i].name = tm_thread_name(thread);
        threads[i].tid = thread->tid;
        keep_if_used(writer, threads[i], thread->process);
    }
}

/* The viewer refuses a file without a thread. */
static void add_untimed_track(struct writer *writer)
{
    struct track track = {
        .kind = TRACK_UNTIMED,
        .name = "Totals without times",
        .process_name = writer->output->title ? writer->output->title : "tracemill",
        .tid = FIRST_MADE_TID,
    };
    if (writer->sampler.untimed.count || !writer->tracks.count)
        TM_PUSH(writer->pool, &writer->tracks, track);
}

struct activity {
    size_t track;
    int64_t work;
};

static int by_most_work(const void *left, const void *right, void *unused)
{
    const struct activity *a = left, *b = right;
    return (a->work < b->work) - (a->work > b->work);
}

/* The weight that is not spent waiting. A track with any samples ranks above one without. */
static int64_t work_of(struct writer *writer, const struct track *track)
{
    if (!track->runs || !track->runs->count)
        return track->kind == TRACK_UNTIMED;
    int64_t work = 1;
    TM_EACH(const struct tm_run, run, track->runs) {
        struct tm_node_id stack = tm_profile_sample(writer->output->profile, run->sample)->key.stack;
        if (tm_firefox_category(&writer->tables, stack) != TM_CATEGORY_WAIT)
            work = tm_add(work, run->weight);
    }
    return work;
}

/* Left to itself, the viewer would hide the tracks that have only markers. */
static void put_first_view(struct writer *writer, struct tm_json *meta)
{
    size_t count = writer->tracks.count;
    struct activity *ranks = TM_ARRAY(writer->pool, struct activity, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct activity){.track = i, .work = work_of(writer, &writer->tracks.at[i])};
    tm_sort(writer->pool, ranks, count, sizeof *ranks, by_most_work, NULL);
    struct tm_json list = tm_json_array(meta, "initialVisibleThreads", TM_JSON_COMPACT);
    for (size_t i = 0; i < count; i++)
        if (i < THREADS_SHOWN_AT_FIRST || writer->tracks.at[ranks[i].track].kind != TRACK_THREAD)
            tm_json_int(&list, NULL, (int64_t)ranks[i].track);
    tm_json_end(&list);
    list = tm_json_array(meta, "initialSelectedThreads", TM_JSON_COMPACT);
    tm_json_int(&list, NULL, (int64_t)ranks[0].track);
    tm_json_end(&list);
}

static void put_categories(struct tm_json *meta)
{
    struct tm_json list = tm_json_array(meta, "categories", TM_JSON_COMPACT);
    for (enum tm_frame_category i = 0; i < TM_CATEGORIES; i++) {
        struct tm_json category = tm_json_object(&list, NULL, TM_JSON_COMPACT);
        tm_json_string(&category, "name", tm_category_name(i));
        tm_json_string(&category, "color", colours[i]);
        tm_firefox_put_literal(&category, "subcategories", "[\"Other\"]");
        tm_json_end(&category);
    }
    tm_json_end(&list);
}

static void put_meta(struct writer *writer, struct tm_json *file)
{
    const struct tm_output *output = writer->output;
    const char *product = output->title ? output->title : "tracemill";
    if (output->profile && output->profile->name)
        product = tm_format(writer->pool, "%s (%s)", product, output->profile->name);
    int64_t start_utc = output->profile ? output->profile->start_utc : 0;
    if (output->summary)
        start_utc = output->summary->start_utc == TM_UNKNOWN ? 0 : output->summary->start_utc;
    struct tm_json meta = tm_json_object(file, "meta", TM_JSON_COMPACT);
    tm_json_int(&meta, "preprocessedProfileVersion", PROCESSED_VERSION);
    tm_json_int(&meta, "version", GECKO_VERSION);
    tm_json_string(&meta, "product", product);
    tm_json_string(&meta, "importedFrom", "tracemill");
    tm_firefox_put_ms(&meta, "interval", writer->sampler.tick);
    tm_firefox_put_ms(&meta, "startTime", start_utc);
    tm_firefox_put_ms(&meta, "profilingStartTime", writer->start);
    tm_firefox_put_ms(&meta, "profilingEndTime", tm_add(writer->end, writer->sampler.tick));
    tm_json_int(&meta, "processType", 0);
    tm_json_int(&meta, "stackwalk", 0);
    tm_firefox_put_literal(&meta, "symbolicated", "true"); /* so that the viewer asks no server for names */
    tm_firefox_put_literal(&meta, "symbolicationNotSupported", "true");
    tm_firefox_put_literal(&meta, "usesOnlyOneStackType", "true");
    tm_firefox_put_literal(&meta, "sourceCodeIsNotOnSearchfox", "true");
    put_categories(&meta);
    tm_firefox_put_schemas(&meta);
    put_first_view(writer, &meta);
    tm_json_end(&meta);
}

static const char *pid_text(struct writer *writer, const struct track *track)
{
    return tm_format(writer->pool, "%u", track->pid);
}

static void put_track(struct writer *writer, struct track *track, struct tm_json *threads)
{
    struct tm_json thread = tm_json_object(threads, NULL, TM_JSON_COMPACT);
    tm_json_string(&thread, "name", track->name);
    tm_json_string(&thread, "processName", track->process_name);
    tm_json_string(&thread, "processType", "default");
    tm_json_string(&thread, "pid", pid_text(writer, track));
    tm_json_int(&thread, "tid", track->tid);
    tm_firefox_put_literal(&thread, "isMainThread", track->kind == TRACK_PROCESS ? "true" : "false");
    tm_firefox_put_literal(&thread, "showMarkersInTimeline", track->markers.count ? "true" : "false");
    tm_json_int(&thread, "processStartupTime", 0);
    tm_json_int(&thread, "registerTime", 0);
    tm_firefox_put_literal(&thread, "processShutdownTime", "null");
    tm_firefox_put_literal(&thread, "unregisterTime", "null");
    tm_firefox_put_literal(&thread, "pausedRanges", "[]");
    if (track->runs)
        tm_firefox_take_runs(&writer->sampler, track->runs);
    if (track->kind == TRACK_UNTIMED)
        tm_firefox_take_untimed(&writer->sampler, writer->start);
    tm_firefox_put_samples(&writer->sampler, &writer->tables, &thread);
    tm_firefox_put_markers(&track->markers, &writer->tables, &thread);
    tm_json_end(&thread);
}

void tm_firefox_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    const struct tm_stack_tree *tree = output->profile ? output->profile->tree : output->markers->tree;
    struct writer writer = {.pool = scratch,
                            .output = output,
                            .tables = tm_firefox_tables_make(scratch, tree),
                            .sampler = tm_firefox_sampler_make(scratch, output->profile)};
    if (output->summary)
        add_recorded_tracks(&writer);
    add_untimed_track(&writer);

    struct tm_json top = tm_json_top(out);
    struct tm_json file = tm_json_object(&top, NULL, TM_JSON_LINES);
    put_meta(&writer, &file);
    tm_firefox_put_literal(&file, "libs", "[]");
    struct tm_json threads = tm_json_array(&file, "threads", TM_JSON_LINES);
    TM_EACH(struct track, track, &writer.tracks)
        put_track(&writer, track, &threads);
    tm_json_end(&threads);
    struct tm_json counters = tm_json_array(&file, "counters", TM_JSON_LINES);
    for (size_t i = 0; i < writer.tracks.count; i++)
        tm_firefox_put_heap(scratch, &writer.tracks.at[i].markers, pid_text(&writer, &writer.tracks.at[i]), i,
                            &counters);
    tm_json_end(&counters);
    tm_firefox_put_tables(&writer.tables, &file);
    tm_json_end(&file);
    tm_put_char(out, '\n');
}
