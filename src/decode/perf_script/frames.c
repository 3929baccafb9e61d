#include "decode/perf_script/frames.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "decode/perf_script/syntax.h"
#include "io/encoding.h"

#define DOUBLE_MAPPER "memfd:doublemapper"
#define KERNEL_START UINT64_C(0xffff000000000000)

enum { PERF_STACK_LIMIT = 127 }; /* the default of kernel.perf_event_max_stack, and of --max-stack */

/* The runtime maps its file from front to back, so few ranges ever have to make room for another. */
enum { MOST_RANGES_MOVED = 4096 };

struct frame_line {
    struct tm_script_frame parsed; /* borrows from the interned line */
    bool is_double_mapped;         /* and has no name */
    uint32_t pid;                  /* in the name of its module, or 0 */
    bool has_stand_in;
    uint64_t stand_in; /* its address in stacks, unless it is inlined or has a source line */
};

/* A frame of the sample at hand, by the ids of its lines. */
struct frame {
    uint32_t line, source;
    uint32_t host; /* the line of the frame that it was inlined into, or 0 */
    uint32_t is_inlined;
};

struct detailed_frame {
    struct frame key;
    uint64_t stand_in;
};

struct code_range {
    uint64_t offset, end; /* in the file */
    uint64_t shift;       /* from an offset to its address */
};

struct process_code {
    uint32_t pid;
    TM_VEC(struct code_range) ranges; /* by offset */
};

struct tm_script_frames {
    struct tm_pool *pool;
    struct tm_stream *stream;
    struct tm_perf_feed *feed;
    struct tm_interner texts, sources;
    TM_VEC(struct frame_line) lines; /* by text */
    struct tm_table detailed, processes;
    TM_VEC(struct frame) sample; /* leaf first */
    tm_addresses addresses;
    bool has_module_fields, has_pids;
    uint64_t stacks, unplaced_stacks, garbled_lines;
};

struct tm_script_frames *tm_script_frames_create(struct tm_pool *pool, struct tm_stream *stream,
                                                 struct tm_perf_feed *feed)
{
    struct tm_script_frames *frames = TM_NEW(pool, struct tm_script_frames);
    *frames =
        (struct tm_script_frames){.pool = pool,
                                  .stream = stream,
                                  .feed = feed,
                                  .texts = tm_interner_make(pool),
                                  .sources = tm_interner_make(pool),
                                  .detailed = tm_table_make(pool, sizeof(struct frame), sizeof(struct detailed_frame)),
                                  .processes = tm_table_make(pool, sizeof(uint32_t), sizeof(struct process_code))};
    return frames;
}

static bool contains(struct tm_span text, const char *part)
{
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

/* Of perf-PID.map, and of the jitted-PID-N.so that `perf inject` makes from a jitdump. Otherwise it is 0. */
static uint32_t pid_in(struct tm_span module)
{
    if (!module.size)
        return 0;
    const uint8_t *slash = memrchr(module.data, '/', module.size);
    const char *name = (const char *)(slash ? slash + 1 : module.data); /* the interned line ends in a zero */
    if (!tm_starts_with(name, "perf-") && !tm_starts_with(name, "jitted-"))
        return 0;
    char *end;
    unsigned long pid = strtoul(strchr(name, '-') + 1, &end, 10);
    bool is_whole_name = *name == 'p' ? tm_starts_with(end, ".map") : *end == '-';
    return is_whole_name && pid <= INT32_MAX ? (uint32_t)pid : 0;
}

void tm_script_frames_clear(struct tm_script_frames *frames)
{
    frames->sample.count = 0;
}

static void push(struct tm_script_frames *frames, uint32_t line)
{
    if (frames->sample.count <= TM_MAX_STACK_DEPTH)
        TM_PUSH(frames->pool, &frames->sample,
                (struct frame){.line = line, .is_inlined = frames->lines.at[line].parsed.is_inlined});
}

bool tm_script_frames_add_known(struct tm_script_frames *frames, struct tm_span line)
{
    uint32_t id = tm_interner_find(&frames->texts, line.data, line.size);
    if (!id || id == TM_ABSENT)
        return false;
    push(frames, id);
    return true;
}

bool tm_script_frames_add(struct tm_script_frames *frames, struct tm_span line)
{
    if (tm_script_frames_add_known(frames, line))
        return true;
    struct tm_script_frame parsed;
    if (!tm_script_frame_parse(line, &parsed))
        return false;
    uint32_t id = tm_intern(&frames->texts, line.data, line.size);
    tm_script_frame_parse(frames->texts.keys.at[id], &parsed);
    TM_COVER(frames->pool, &frames->lines, id);
    frames->lines.at[id].parsed = parsed;
    frames->lines.at[id].is_double_mapped = !parsed.symbol.size && contains(parsed.module, DOUBLE_MAPPER);
    frames->lines.at[id].pid = pid_in(parsed.module);
    frames->has_pids |= frames->lines.at[id].pid != 0;
    frames->has_module_fields |= parsed.has_module_field;
    frames->garbled_lines += !tm_is_utf8(line);
    push(frames, id);
    return true;
}

bool tm_script_frames_add_source(struct tm_script_frames *frames, struct tm_span line)
{
    struct frame *last = frames->sample.count ? &frames->sample.at[frames->sample.count - 1] : NULL;
    struct tm_script_source_line source;
    if (!last || last->source || !tm_script_source_line_parse(line, &source))
        return false;
    last->source = tm_intern(&frames->sources, line.data, line.size);
    last->is_inlined |= source.is_inlined;
    return true;
}

bool tm_script_frames_is_whole(const struct tm_script_frames *frames, struct tm_span line)
{
    struct tm_script_frame parsed;
    return tm_script_frame_parse(line, &parsed) && (parsed.has_module_field || !frames->has_module_fields);
}

uint32_t tm_script_frames_pid(const struct tm_script_frames *frames)
{
    for (size_t i = 0; frames->has_pids && i < frames->sample.count; i++)
        if (frames->lines.at[frames->sample.at[i].line].pid)
            return frames->lines.at[frames->sample.at[i].line].pid;
    return TM_NO_ID;
}

/* Memory that no file backs, for which perf prints addresses as they are. */
static bool is_anonymous(struct tm_span module)
{
    bool is_perf_map = contains(module, "/perf-") && contains(module, ".map");
    return !module.size || is_perf_map || TM_SPAN_HAS(module, 0, "//anon") || TM_SPAN_HAS(module, 0, "[JIT]");
}

static bool is_in_kernel(uint64_t address, struct tm_span module)
{
    return address >= KERNEL_START || TM_SPAN_HAS(module, 0, "[kernel.") || contains(module, "/lib/modules/") ||
           contains(module, "/vmlinux");
}

static const char *string_or_null(struct tm_pool *pool, struct tm_span text)
{
    return text.size ? tm_from_utf8(pool, text) : NULL;
}

static uint64_t make_stand_in(const struct tm_script_frames *frames, struct frame frame)
{
    const struct tm_script_frame *parsed = &frames->lines.at[frame.line].parsed;
    struct tm_span module = frames->lines.at[frame.host ? frame.host : frame.line].parsed.module;
    if (!parsed->symbol.size && is_anonymous(module))
        return parsed->address;
    struct tm_script_source_line source = {0};
    if (frame.source)
        tm_script_source_line_parse(frames->sources.keys.at[frame.source], &source);
    struct tm_pool *scratch = tm_pool_child(frames->pool);
    struct tm_named_frame named = {.symbol = string_or_null(scratch, parsed->symbol),
                                   .path = string_or_null(scratch, module),
                                   .file = string_or_null(scratch, source.file),
                                   .line = source.line,
                                   .address = parsed->address,
                                   .is_kernel = is_in_kernel(parsed->address, module),
                                   .is_inlined = frame.host != 0};
    uint64_t stand_in = tm_perf_add_frame(frames->feed, named);
    tm_pool_destroy(scratch);
    return stand_in;
}

static uint64_t stand_in_for(struct tm_script_frames *frames, struct frame frame)
{
    if (frame.host || frame.source) {
        uint32_t known = frames->detailed.count;
        struct detailed_frame *detailed = tm_table_put(&frames->detailed, &frame);
        if (frames->detailed.count > known)
            detailed->stand_in = make_stand_in(frames, frame);
        return detailed->stand_in;
    }
    struct frame_line *line = &frames->lines.at[frame.line];
    if (!line->has_stand_in)
        line->stand_in = make_stand_in(frames, frame);
    line->has_stand_in = true;
    return line->stand_in;
}

void tm_script_frames_map(struct tm_script_frames *frames, uint32_t pid, const struct tm_perf_mapping *mapping)
{
    if (!contains(mapping->path, DOUBLE_MAPPER))
        return;
    struct process_code *code = tm_table_put(&frames->processes, &pid);
    struct code_range range = {.offset = mapping->file_offset,
                               .end = mapping->file_offset + mapping->size,
                               .shift = mapping->start - mapping->file_offset};
    size_t place = TM_COUNT_UP_TO(&code->ranges, range.offset);
    if (place && code->ranges.at[place - 1].shift == range.shift) {
        code->ranges.at[place - 1].end = TM_MAX(code->ranges.at[place - 1].end, range.end);
        return;
    }
    if (code->ranges.count - place > MOST_RANGES_MOVED) {
        tm_warn(frames->stream->notes, "some mappings of " DOUBLE_MAPPER " are too far out of order, so .NET frames in "
                                       "them have no name; give tracemill the perf.data file");
        return;
    }
    TM_PUSH(frames->pool, &code->ranges, range);
    memmove(code->ranges.at + place + 1, code->ranges.at + place, (code->ranges.count - 1 - place) * sizeof range);
    code->ranges.at[place] = range;
}

static bool find_address(const struct tm_script_frames *frames, uint32_t pid, uint64_t offset, uint64_t *address)
{
    const struct process_code *code = tm_table_find(&frames->processes, &pid);
    size_t place = code ? TM_COUNT_UP_TO(&code->ranges, offset) : 0;
    if (!place || offset >= code->ranges.at[place - 1].end)
        return false;
    *address = offset + code->ranges.at[place - 1].shift;
    return true;
}

struct tm_stack_handle tm_script_frames_stack(struct tm_script_frames *frames, uint32_t pid, bool has_offsets)
{
    size_t count = frames->sample.count, inlined = 0;
    if (!count)
        return (struct tm_stack_handle){0};
    TM_RESERVE(frames->pool, &frames->addresses, count);
    uint32_t host = 0;
    bool is_unplaced = false;
    for (size_t i = count; i--;) {
        struct frame frame = frames->sample.at[i];
        const struct frame_line *line = &frames->lines.at[frame.line];
        /* perf also calls a function inlined that only has another name in the symbol table. */
        if (frame.is_inlined && host && frames->lines.at[host].parsed.address == line->parsed.address)
            frame.host = host;
        else
            host = frame.line;
        inlined += frame.host != 0;
        uint64_t *address = &frames->addresses.at[i];
        *address = line->parsed.address;
        if (line->is_double_mapped && (!has_offsets || find_address(frames, pid, *address, address)))
            continue;
        is_unplaced |= line->is_double_mapped;
        *address = stand_in_for(frames, frame);
    }
    frames->stacks++;
    frames->unplaced_stacks += is_unplaced;
    struct tm_span bytes = {.data = (const uint8_t *)frames->addresses.at, .size = count * sizeof(uint64_t)};
    size_t limit = count - inlined == PERF_STACK_LIMIT ? count : SIZE_MAX;
    return tm_stacks_add(&frames->stream->stacks, bytes, sizeof(uint64_t), limit);
}

void tm_script_frames_warn(const struct tm_script_frames *frames)
{
    struct tm_notes *notes = frames->stream->notes;
    if (frames->unplaced_stacks && frames->unplaced_stacks * 100 >= frames->stacks * TM_NOTABLE_PERCENT)
        tm_warn(notes, "perf wrote neither names nor addresses for .NET frames in " DOUBLE_MAPPER "; give tracemill "
                       "the perf.data file, or run `perf script --show-mmap-events`, and keep perf-PID.map beside it");
    if (frames->garbled_lines)
        tm_warn(notes,
                "%" PRIu64 " frames have bytes that are not valid text and were replaced, so different names may have "
                "become one; " TM_ENCODING_ADVICE,
                frames->garbled_lines);
}
