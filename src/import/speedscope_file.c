#include "import/speedscope_file.h"

#include <math.h>

#include "io/json_reader.h"
#include "io/spool.h"

#define TOTAL_PREFIX "All threads ("
/* Stands for an index that is none. TM_ABSENT cannot, since it is the frame in the empty stack's key. */
#define INVALID_FRAME (TM_ABSENT - 1)

enum { MOST_HELD_BYTES = 1 << 20 };

static const struct unit {
    const char *name;
    enum tm_measure measure;
    double scale;
} units[] = {
    {.name = "none", .measure = TM_MEASURE_NUMBER, .scale = 1},
    {.name = "bytes", .measure = TM_MEASURE_BYTES, .scale = 1},
    {.name = "nanoseconds", .measure = TM_MEASURE_TIME, .scale = 1},
    {.name = "microseconds", .measure = TM_MEASURE_TIME, .scale = 1e3},
    {.name = "milliseconds", .measure = TM_MEASURE_TIME, .scale = 1e6},
    {.name = "seconds", .measure = TM_MEASURE_TIME, .scale = 1e9},
};

/* A sampled profile has an array of stacks and one of weights. The first of them waits here, on disk if it is long. */
struct waiting_array {
    struct tm_text held;
    struct tm_spool spool;
    struct tm_source *replay; /* NULL until the array has been read */
};

struct parser {
    struct tm_pool *pool;
    struct tm_json_reader *json;
    struct tm_speedscope_file *file;
    const struct unit *unit; /* of the latest profile that had one */
    tm_ids weighed;          /* the stacks with a pending weight */
    tm_ids last_stack;       /* by depth, since samples that follow each other share most of their frames */
};

static bool is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

static void count_fault(struct parser *parser, const char *cause)
{
    if (!tm_json_failed(parser->json) && !parser->file->faults++)
        parser->file->first_fault = cause;
}

static uint32_t read_index(struct parser *parser)
{
    double number = tm_json_read_number(parser->json);
    bool is_index = number >= 0 && number < UINT32_MAX && number == floor(number);
    return is_index ? (uint32_t)number : TM_ABSENT;
}

static const char *keep_string(struct parser *parser)
{
    return tm_copy_string(parser->pool, tm_json_read_string(parser->json));
}

/* An empty stack is an idle gap, and has no weight. */
static void weigh(struct parser *parser, uint32_t row, double weight)
{
    if (weight < 0)
        count_fault(parser, "a weight is negative or time goes back");
    if (!row || weight <= 0)
        return;
    struct tm_speedscope_stack *stack = tm_speedscope_stack(parser->file, row);
    if (stack->pending == 0)
        TM_PUSH(parser->pool, &parser->weighed, row);
    stack->pending += weight;
}

static uint32_t push_frame(struct parser *parser, uint32_t caller, uint32_t frame)
{
    if (frame == TM_ABSENT) {
        count_fault(parser, "a frame has no valid index");
        frame = INVALID_FRAME;
    }
    return tm_table_index(&parser->file->stacks, &(struct tm_speedscope_call){.caller = caller, .frame = frame});
}

static double read_stack(struct parser *parser)
{
    tm_ids *last = &parser->last_stack;
    uint32_t row = 0;
    tm_json_enter(parser->json, '[');
    for (size_t depth = 0; tm_json_next_item(parser->json); depth++) {
        uint32_t frame = read_index(parser);
        bool is_shared = depth < last->count && tm_speedscope_stack(parser->file, last->at[depth])->call.frame == frame;
        if (!is_shared) {
            last->count = depth;
            TM_PUSH(parser->pool, last, push_frame(parser, row, frame));
        }
        row = last->at[depth];
    }
    return row;
}

static void spill(struct parser *parser, struct waiting_array *waiting)
{
    struct tm_error error;
    if (!tm_spool_write(&waiting->spool, waiting->held.data, waiting->held.size, &error))
        parser->json->error = error;
    waiting->held.size = 0;
}

static double read_half(struct parser *parser, bool of_stacks)
{
    return of_stacks ? read_stack(parser) : tm_json_read_number(parser->json);
}

static void read_first_array(struct parser *parser, struct waiting_array *waiting, bool of_stacks)
{
    tm_json_enter(parser->json, '[');
    while (tm_json_next_item(parser->json)) {
        double half = read_half(parser, of_stacks);
        tm_put_bytes(&waiting->held, &half, sizeof half);
        parser->file->entries++;
        if (waiting->held.size >= MOST_HELD_BYTES)
            spill(parser, waiting);
    }
    struct tm_pool *pool = waiting->spool.pool;
    if (waiting->spool.open) {
        spill(parser, waiting);
        waiting->replay =
            tm_source_of_region(pool, (struct tm_region){.fd = waiting->spool.fd, .size = waiting->spool.size});
    } else {
        waiting->replay = tm_source_of_bytes(pool, tm_text_span(&waiting->held));
    }
}

static bool take_waiting(struct waiting_array *waiting, double *half)
{
    struct tm_span bytes = tm_source_peek(waiting->replay, sizeof *half);
    if (bytes.size < sizeof *half)
        return false;
    memcpy(half, bytes.data, sizeof *half);
    tm_source_take(waiting->replay, sizeof *half);
    return true;
}

static void read_second_array(struct parser *parser, struct waiting_array *waiting, bool of_stacks)
{
    tm_json_enter(parser->json, '[');
    while (tm_json_next_item(parser->json)) {
        double second = read_half(parser, of_stacks);
        double first;
        if (tm_json_failed(parser->json))
            return;
        if (take_waiting(waiting, &first)) {
            weigh(parser, (uint32_t)(of_stacks ? second : first), of_stacks ? first : second);
        } else {
            parser->file->entries++;
            count_fault(parser, "samples and weights differ in number");
        }
    }
}

struct event {
    bool opens, closes;
    uint32_t frame;
    double at;
};

static struct event read_event(struct parser *parser)
{
    struct event event = {.frame = TM_ABSENT, .at = NAN};
    tm_json_enter(parser->json, '{');
    for (const char *key; (key = tm_json_next_key(parser->json));) {
        if (is(key, "type")) {
            const char *type = tm_json_read_string(parser->json);
            event.opens = is(type, "O");
            event.closes = is(type, "C");
        } else if (is(key, "frame")) {
            event.frame = read_index(parser);
        } else if (is(key, "at")) {
            event.at = tm_json_read_number(parser->json);
        } else {
            tm_json_skip(parser->json);
        }
    }
    return event;
}

static void read_events(struct parser *parser)
{
    uint32_t row = 0;
    double now = -INFINITY;
    tm_json_enter(parser->json, '[');
    while (tm_json_next_item(parser->json)) {
        struct event event = read_event(parser);
        if (tm_json_failed(parser->json))
            return;
        parser->file->entries++;
        if (isnan(event.at) || !(event.opens || event.closes)) {
            count_fault(parser, "an event lacks its time or type");
            continue;
        }
        weigh(parser, row, event.at - now);
        now = TM_MAX(now, event.at);
        struct tm_speedscope_call top = tm_speedscope_stack(parser->file, row)->call;
        if (event.closes && (!row || top.frame != event.frame))
            count_fault(parser, "a frame is closed that is not the innermost");
        row = event.opens ? push_frame(parser, row, event.frame) : top.caller;
    }
    if (row)
        count_fault(parser, "a frame is never closed");
}

static void read_unit(struct parser *parser)
{
    const char *name = tm_json_read_string(parser->json);
    if (tm_json_failed(parser->json))
        return;
    for (size_t i = 0; i < TM_COUNT(units); i++) {
        if (is(name, units[i].name)) {
            parser->unit = &units[i];
            return;
        }
    }
    parser->unit = &units[0];
    if (!parser->file->unknown_unit)
        parser->file->unknown_unit = tm_copy_string(parser->pool, name);
}

static void read_first_name(struct parser *parser)
{
    const char *name = tm_json_read_string(parser->json);
    if (tm_starts_with(name, TOTAL_PREFIX) && tm_ends_with(name, ")")) {
        const char *type = name + strlen(TOTAL_PREFIX);
        parser->file->total_type = tm_copy(parser->pool, type, strlen(type) - 1);
    }
}

static void finish_weights(struct parser *parser)
{
    struct tm_speedscope_file *file = parser->file;
    enum tm_measure measure = parser->unit->measure;
    bool is_new = parser->weighed.count || file->total_type;
    for (size_t i = 0; i < file->measure_count; i++)
        is_new &= file->measures[i] != measure;
    if (is_new)
        file->measures[file->measure_count++] = measure;
    TM_EACH(uint32_t, row, &parser->weighed) {
        struct tm_speedscope_stack *stack = tm_speedscope_stack(file, *row);
        stack->totals[measure] += stack->pending * parser->unit->scale;
        stack->pending = 0;
    }
    parser->weighed.count = 0;
}

static void read_profile(struct parser *parser, bool is_first)
{
    struct tm_pool *scratch = tm_pool_child(parser->pool);
    struct waiting_array waiting = {.held.pool = scratch, .spool.pool = scratch};
    bool has_stacks = false;
    bool has_weights = false;
    tm_json_enter(parser->json, '{');
    for (const char *key; (key = tm_json_next_key(parser->json));) {
        bool are_stacks = is(key, "samples") && !has_stacks;
        bool are_weights = is(key, "weights") && !has_weights;
        has_stacks |= are_stacks;
        has_weights |= are_weights;
        if ((are_stacks || are_weights) && !waiting.replay)
            read_first_array(parser, &waiting, are_stacks);
        else if (are_stacks || are_weights)
            read_second_array(parser, &waiting, are_stacks);
        else if (is(key, "events"))
            read_events(parser);
        else if (is(key, "unit"))
            read_unit(parser);
        else if (is(key, "name") && is_first)
            read_first_name(parser);
        else
            tm_json_skip(parser->json);
    }
    for (double unpaired; waiting.replay && take_waiting(&waiting, &unpaired);)
        count_fault(parser, "samples and weights differ in number");
    finish_weights(parser);
    tm_pool_destroy(scratch);
}

static void read_profiles(struct parser *parser)
{
    tm_json_enter(parser->json, '[');
    for (bool is_first = true; tm_json_next_item(parser->json); is_first = false) {
        if (parser->file->total_type)
            tm_json_skip(parser->json);
        else
            read_profile(parser, is_first);
    }
}

static uint32_t read_line_number(struct parser *parser)
{
    if (tm_json_skip_null(parser->json))
        return 0;
    uint32_t line = read_index(parser);
    return line == TM_ABSENT ? 0 : line;
}

static void read_frames(struct parser *parser)
{
    tm_json_enter(parser->json, '[');
    while (tm_json_next_item(parser->json)) {
        struct tm_speedscope_frame frame = {.name = "", .file = ""};
        tm_json_enter(parser->json, '{');
        for (const char *key; (key = tm_json_next_key(parser->json));) {
            if (is(key, "name"))
                frame.name = keep_string(parser);
            else if (is(key, "file"))
                frame.file = keep_string(parser);
            else if (is(key, "line"))
                frame.line = read_line_number(parser);
            else
                tm_json_skip(parser->json);
        }
        if (!tm_json_failed(parser->json))
            TM_PUSH(parser->pool, &parser->file->frames, frame);
    }
}

static void read_shared(struct parser *parser)
{
    tm_json_enter(parser->json, '{');
    for (const char *key; (key = tm_json_next_key(parser->json));) {
        if (is(key, "frames"))
            read_frames(parser);
        else
            tm_json_skip(parser->json);
    }
}

struct tm_speedscope_file *tm_speedscope_parse(struct tm_pool *pool, struct tm_source *source)
{
    struct tm_speedscope_file *file = TM_NEW(pool, struct tm_speedscope_file);
    file->exporter = "";
    file->stacks = tm_table_make(pool, sizeof(struct tm_speedscope_call), sizeof(struct tm_speedscope_stack));
    tm_table_index(&file->stacks, &(struct tm_speedscope_call){.frame = TM_ABSENT});
    struct parser parser = {.pool = pool, .json = tm_json_reader_open(pool, source), .file = file, .unit = &units[0]};
    tm_json_enter(parser.json, '{');
    for (const char *key; (key = tm_json_next_key(parser.json));) {
        if (is(key, "profiles"))
            read_profiles(&parser);
        else if (is(key, "shared"))
            read_shared(&parser);
        else if (is(key, "exporter"))
            file->exporter = keep_string(&parser);
        else
            tm_json_skip(parser.json);
    }
    tm_json_expect_end(parser.json);
    file->end = parser.json->error;
    file->has_shortened_text = parser.json->has_shortened_text;
    return file;
}
