/* perf_script.c: decides what each line is, and gives samples and records to the feed. */
#include "decode/perf_script/perf_script.h"

#include <inttypes.h>

#include "decode/perf_script/delta_times.h"
#include "decode/perf_script/frames.h"
#include "decode/perf_script/preamble.h"
#include "decode/perf_script/records.h"
#include "decode/perf_script/syntax.h"
#include "io/line_reader.h"

#define USUAL_EVENT "cycles"
#define NOTABLE_STEP_BACK INT64_C(1000000000)
#define LONGEST_RECORDING (UINT64_C(1) << 60)

struct counter {
    struct tm_perf_counter *handle;
    uint64_t fixed_period;
    bool is_switch;
};

struct thread {
    uint32_t tid, pid;
    uint32_t name; /* in `thread_names` */
};

/* What may follow the lines so far. */
enum place {
    BETWEEN_SAMPLES,
    AFTER_DOUBTFUL_HEADING,
    AFTER_HEADING, /* a stack, which replaces a frame in the heading: that was the address of the data */
    IN_STACK,
};

struct reader {
    struct tm_pool *pool;
    struct tm_stream *stream;
    struct tm_perf_feed *feed;
    struct tm_script_frames *frames;
    struct tm_script_preamble preamble;
    struct tm_interner event_names, thread_names;
    TM_VEC(struct counter) counters; /* by event name */
    struct tm_table threads;
    uint32_t only_pid; /* the one process that records have told of, or TM_NO_ID */
    bool has_told_pid, has_headings, has_time, is_cut;
    int64_t time;
    bool has_delta_times;
    uint64_t sum_of_deltas;
    enum place place;
    struct tm_perf_sample sample; /* the one at hand */
    bool has_heading_frame;
    struct tm_text details, doubtful_heading;
    uint64_t line_number, doubtful_line, samples, bad_lines, first_bad_line, line_of_step_back;
};

static int64_t time_of(struct reader *reader, const struct tm_script_heading *heading)
{
    /* What perf found when it started has the time 0. */
    if (!heading->has_time || (!heading->time && heading->record.size))
        return reader->time;
    struct tm_trace_header *header = &reader->stream->header;
    uint64_t ticks = TM_MIN(heading->time, LONGEST_RECORDING);
    if (!reader->has_time)
        header->start_ticks = (int64_t)ticks;
    reader->has_time = true;
    int64_t time = (int64_t)ticks - header->start_ticks;
    if (reader->time - time > NOTABLE_STEP_BACK && !reader->line_of_step_back)
        reader->line_of_step_back = reader->line_number;
    reader->time = TM_MAX(reader->time, time);
    return reader->time;
}

static struct thread *thread_of(struct reader *reader, uint32_t tid)
{
    uint32_t known = reader->threads.count;
    struct thread *thread = tm_table_put(&reader->threads, &tid);
    if (reader->threads.count > known)
        thread->pid = reader->only_pid;
    return thread;
}

/* By default, headings have no pid. Records have, so those tell the threads' processes. */
static void learn_process(struct reader *reader, uint32_t pid, uint32_t tid)
{
    if (pid == TM_NO_ID)
        return;
    reader->only_pid = !reader->has_told_pid || reader->only_pid == pid ? pid : TM_NO_ID;
    reader->has_told_pid = true;
    struct thread *thread = thread_of(reader, tid);
    if (thread->pid != pid)
        *thread = (struct thread){.tid = tid, .pid = pid};
}

/* perf calls a thread `:TID` if it has no name for it. */
static bool is_real_name(struct tm_span name)
{
    return name.size && !(name.size > 1 && name.data[0] == ':' && strchr("-0123456789", name.data[1]));
}

static struct tm_perf_origin origin_of(struct reader *reader, const struct tm_script_heading *heading)
{
    struct tm_perf_origin origin = {.time = time_of(reader, heading), .pid = heading->pid, .tid = heading->tid};
    if (heading->processor <= UINT16_MAX)
        origin.processor = (uint16_t)heading->processor;
    if (origin.tid == TM_NO_ID)
        return origin;
    struct thread *thread = thread_of(reader, origin.tid);
    if (origin.pid != TM_NO_ID && origin.pid != thread->pid)
        *thread = (struct thread){.tid = origin.tid, .pid = origin.pid};
    origin.pid = thread->pid;
    struct tm_span name = heading->thread_name;
    uint32_t name_id = is_real_name(name) ? tm_intern(&reader->thread_names, name.data, name.size) : thread->name;
    if (name_id != thread->name)
        tm_perf_add_name(reader->feed, origin, name, false);
    thread->name = name_id;
    return origin;
}

static void read_record(struct reader *reader, const struct tm_script_heading *heading)
{
    struct tm_script_record record;
    tm_script_record_parse((const char *)heading->record.data, &record);
    if (record.kind == TM_SCRIPT_OTHER)
        return;
    learn_process(reader, record.pid, record.tid);
    struct tm_perf_origin origin = {.time = time_of(reader, heading), .pid = record.pid, .tid = record.tid};
    bool was_there_before = heading->has_time && !heading->time;
    switch (record.kind) {
    case TM_SCRIPT_MAPPING:
        tm_perf_add_mapping(reader->feed, origin, &record.mapping);
        tm_script_frames_map(reader->frames, record.pid, &record.mapping);
        break;
    case TM_SCRIPT_NAME:
        tm_perf_add_name(reader->feed, origin, record.name, record.is_exec);
        break;
    case TM_SCRIPT_FORK:
        thread_of(reader, record.tid)->name = 0;
        if (!was_there_before)
            tm_perf_add_fork(reader->feed, origin, record.parent_pid, record.parent_tid);
        break;
    case TM_SCRIPT_EXIT:
        tm_perf_add_exit(reader->feed, origin);
        break;
    case TM_SCRIPT_SWITCH:
        tm_perf_add_switch(reader->feed, origin_of(reader, heading), record.goes_out);
        break;
    case TM_SCRIPT_LOST:
        tm_perf_add_lost(reader->feed, record.lost, record.is_lost_samples);
        break;
    case TM_SCRIPT_OTHER:
        break;
    }
}

static const char *name_of_unnamed_event(struct reader *reader)
{
    const char *listed = tm_script_preamble_only_event(&reader->preamble);
    if (listed)
        return listed;
    tm_warn(reader->stream->notes, "the text does not say which event was sampled, so it is taken as " USUAL_EVENT
                                   "; add `event` to the fields of `perf script -F`");
    return USUAL_EVENT;
}

static const struct counter *counter_of(struct reader *reader, struct tm_span event)
{
    uint32_t id = event.size ? tm_intern(&reader->event_names, event.data, event.size) : 0;
    TM_COVER(reader->pool, &reader->counters, id);
    struct counter *counter = &reader->counters.at[id];
    if (counter->handle)
        return counter;
    const char *name = tm_from_utf8(reader->pool, id ? event : tm_span_of(name_of_unnamed_event(reader)));
    struct tm_script_rate rate = tm_script_preamble_rate(&reader->preamble, name);
    *counter = (struct counter){.handle = tm_perf_counter(reader->feed, name, rate.frequency),
                                .fixed_period = rate.period,
                                .is_switch = strstr(name, "sched_switch") != NULL};
    return counter;
}

static void end_sample(struct reader *reader)
{
    if (reader->place != AFTER_HEADING && reader->place != IN_STACK)
        return;
    struct tm_perf_sample *sample = &reader->sample;
    if (sample->origin.pid == TM_NO_ID && sample->origin.tid != TM_NO_ID)
        sample->origin.pid = thread_of(reader, sample->origin.tid)->pid = tm_script_frames_pid(reader->frames);
    if (reader->stream->consumer.wants_stacks)
        sample->stack = tm_script_frames_stack(reader->frames, sample->origin.pid, reader->place == IN_STACK);
    tm_perf_add_sample(reader->feed, sample);
    tm_script_frames_clear(reader->frames);
    reader->samples++;
    reader->place = BETWEEN_SAMPLES;
}

static void start_sample(struct reader *reader, const struct tm_script_heading *heading)
{
    const struct counter *counter = counter_of(reader, heading->event);
    reader->details.size = 0;
    tm_put_bytes(&reader->details, heading->details.data, heading->details.size);
    struct tm_perf_sample *sample = &reader->sample;
    *sample = (struct tm_perf_sample){.origin = origin_of(reader, heading),
                                      .counter = counter->handle,
                                      .period = heading->has_period ? heading->period : counter->fixed_period};
    if (counter->is_switch)
        sample->has_next = tm_script_next_thread_parse(tm_text_string(&reader->details), &sample->next_tid);
    sample->details = tm_text_span(&reader->details);
    reader->has_heading_frame = heading->frame.size && tm_script_frames_add(reader->frames, heading->frame);
    reader->place = AFTER_HEADING;
}

static void read_heading(struct reader *reader, struct tm_script_heading *heading)
{
    end_sample(reader);
    if (reader->has_delta_times && heading->has_time) {
        reader->sum_of_deltas += TM_MIN(heading->time, LONGEST_RECORDING - reader->sum_of_deltas);
        heading->time = reader->sum_of_deltas;
    }
    reader->has_headings = true;
    if (heading->record.size)
        read_record(reader, heading);
    else
        start_sample(reader, heading);
}

static void skip_line(struct reader *reader, uint64_t number)
{
    if (!reader->bad_lines++)
        reader->first_bad_line = number;
}

static void drop_doubtful_heading(struct reader *reader)
{
    if (reader->place != AFTER_DOUBTFUL_HEADING)
        return;
    if (reader->doubtful_heading.size)
        skip_line(reader, reader->doubtful_line);
    reader->place = BETWEEN_SAMPLES;
}

/* With few fields, a heading can be almost any line, even an empty one. So it counts only if a stack follows. */
static void keep_doubtful_heading(struct reader *reader, struct tm_span line)
{
    drop_doubtful_heading(reader);
    end_sample(reader);
    reader->doubtful_line = reader->line_number;
    reader->doubtful_heading.size = 0;
    tm_put_bytes(&reader->doubtful_heading, line.data, line.size);
    reader->place = AFTER_DOUBTFUL_HEADING;
}

static void read_blank_line(struct reader *reader)
{
    if (reader->has_headings || reader->doubtful_heading.size) {
        drop_doubtful_heading(reader);
        end_sample(reader);
    } else {
        keep_doubtful_heading(reader, tm_span_of(""));
    }
}

static bool read_stack_frame(struct reader *reader, struct tm_span line)
{
    struct tm_script_frame frame;
    if (reader->place == BETWEEN_SAMPLES || (reader->place != IN_STACK && !tm_script_frame_parse(line, &frame)))
        return false;
    if (reader->place == AFTER_DOUBTFUL_HEADING) {
        struct tm_script_heading heading = tm_script_heading_of(tm_span_of(tm_text_string(&reader->doubtful_heading)));
        start_sample(reader, &heading);
    }
    if (reader->place == AFTER_HEADING)
        tm_script_frames_clear(reader->frames);
    reader->place = IN_STACK;
    return tm_script_frames_add(reader->frames, line);
}

/* For a line that does not look like a heading. False if it is nothing else either. */
static bool read_part_of_sample(struct reader *reader, struct tm_span line)
{
    bool is_source_code = line.data[0] == '|';
    if (is_source_code || tm_script_frames_add_source(reader->frames, line))
        return true;
    bool may_have_lost_tab = reader->place != AFTER_HEADING || !reader->has_heading_frame;
    return may_have_lost_tab && read_stack_frame(reader, line);
}

static void read_line(struct reader *reader, struct tm_span line)
{
    bool has_tab = line.data[0] == '\t';
    if (has_tab && read_stack_frame(reader, line))
        return;
    struct tm_script_heading heading = tm_script_heading_of(line);
    bool is_certain = tm_script_heading_is_certain(&heading);
    bool ends_in_frame = heading.frame.size && !has_tab && !reader->has_time && reader->place != IN_STACK;
    bool continues_list = ends_in_frame && reader->place == AFTER_HEADING && reader->has_heading_frame;
    if (line.data[0] == '#' && !heading.has_time) {
        drop_doubtful_heading(reader);
        tm_script_preamble_read(&reader->preamble, (const char *)line.data, reader->stream);
    } else if (!is_certain && !continues_list && read_part_of_sample(reader, line)) {
        return;
    } else if (is_certain || ends_in_frame) {
        drop_doubtful_heading(reader);
        read_heading(reader, &heading);
    } else if (has_tab || reader->has_time) {
        drop_doubtful_heading(reader);
        skip_line(reader, reader->line_number);
    } else {
        keep_doubtful_heading(reader, line);
    }
}

/* An editor may have taken the end of the last line, so a line without one is cut only if it lacks a field. */
static bool is_whole(const struct reader *reader, struct tm_span line)
{
    struct tm_script_source_line source;
    struct tm_script_heading heading = tm_script_heading_of(line);
    if (!tm_script_heading_is_certain(&heading))
        return tm_script_frames_is_whole(reader->frames, line) ||
               tm_script_frames_is_whole(reader->frames, heading.frame) || tm_script_source_line_parse(line, &source);
    if (heading.record.size || heading.frame.size)
        return heading.record.size || tm_script_frames_is_whole(reader->frames, heading.frame);
    return reader->place == AFTER_HEADING && !reader->has_heading_frame && heading.event.size;
}

static void read_lines(struct reader *reader, struct tm_lines *lines)
{
    for (const char *text; (text = tm_lines_next(lines));) {
        reader->line_number++;
        struct tm_span line = tm_span_of(text);
        if (reader->place == IN_STACK && tm_script_frames_add_known(reader->frames, line))
            continue;
        bool ends_stack = reader->place == IN_STACK && *text == ' ';
        bool is_blank = !tm_script_trimmed(ends_stack ? tm_script_without_machine_state(line) : line).size;
        if (tm_lines_lacked_end(lines) && line.size && (is_blank ? *text == '\t' : !is_whole(reader, line)))
            reader->is_cut = true;
        else if (is_blank)
            read_blank_line(reader);
        else
            read_line(reader, line);
    }
    drop_doubtful_heading(reader);
}

static void warn(const struct reader *reader, const struct tm_error *cut)
{
    struct tm_notes *notes = reader->stream->notes;
    if (cut->kind)
        tm_warn_damage(notes, cut);
    if (reader->bad_lines)
        tm_warn_loss(notes, tm_format(notes->pool,
                                      "skipped %" PRIu64 " of %" PRIu64 " lines that are neither samples nor frames; "
                                      "the first is line %" PRIu64,
                                      reader->bad_lines, reader->line_number, reader->first_bad_line));
    if (reader->line_of_step_back)
        tm_warn(notes,
                "time goes back on line %" PRIu64 ", so such samples count at the latest time before them; if "
                "recordings were joined, give them as separate files",
                reader->line_of_step_back);
    tm_script_frames_warn(reader->frames);
}

static bool finish(struct reader *reader, const struct tm_source *source, struct tm_error *error)
{
    struct tm_error end = source->error;
    if (!end.kind && reader->is_cut)
        tm_error_set(&end, TM_ERROR_CUT, TM_NO_OFFSET, "the text is cut short in line %" PRIu64, reader->line_number);
    /* A stack that is cut lacks its callers. */
    if (!end.kind || (reader->place == AFTER_HEADING && reader->has_heading_frame))
        end_sample(reader);
    tm_perf_feed_finish(reader->feed);
    bool keeps_samples = end.kind == TM_ERROR_CUT || end.kind == TM_ERROR_DAMAGED;
    if (end.kind && !keeps_samples) {
        *error = end;
        return false;
    }
    if (end.kind && !reader->samples)
        return tm_fail(error, end.kind, end.offset,
                       "is `perf script` text that is cut before the end of its first "
                       "sample; copy the file again");
    if (!reader->samples && !reader->has_headings)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                       "has frames but no sample; give tracemill all that `perf script` prints, or the perf.data file");
    warn(reader, &end);
    return true;
}

bool tm_perf_script_decode(struct tm_source *source, struct tm_stream *stream, struct tm_error *error)
{
    stream->header = (struct tm_trace_header){.format = "perf script",
                                              .pointer_size = sizeof(uint64_t),
                                              .system = "Linux",
                                              .pid = TM_NO_ID,
                                              .start_utc = TM_UNKNOWN,
                                              .tick = 1,
                                              .traits = TM_PERF_TRAITS};
    struct tm_pool *pool = tm_pool_child(stream->pool);
    struct tm_perf_feed *feed = tm_perf_feed_create(stream);
    struct reader reader = {.pool = pool,
                            .stream = stream,
                            .feed = feed,
                            .frames = tm_script_frames_create(pool, stream, feed),
                            .preamble = tm_script_preamble_make(pool),
                            .event_names = tm_interner_make(pool),
                            .thread_names = tm_interner_make(pool),
                            .threads = tm_table_make(pool, sizeof(uint32_t), sizeof(struct thread)),
                            .only_pid = TM_NO_ID,
                            .has_delta_times = tm_script_has_delta_times(source),
                            .details = {.pool = pool},
                            .doubtful_heading = {.pool = pool}};
    read_lines(&reader, tm_lines_open(pool, source, false));
    bool is_read = finish(&reader, source, error);
    tm_pool_destroy(pool);
    return is_read;
}
