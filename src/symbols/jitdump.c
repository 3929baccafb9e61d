/* jitdump.c: jit-PID.dump, in which a runtime logs each piece of code with its time. The format is described in Linux's
 * tools/perf/Documentation/jitdump-specification.txt. */
#include <stdlib.h>

#include "base/table.h"
#include "base/text.h"
#include "symbols/symbol_file.h"

enum { MAGIC = 0x4A695444, FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, LOAD_SIZE = 56 };
enum { CODE_LOAD = 0, CODE_MOVE = 1 };
enum { COUNTS_PROCESSOR_TICKS = 1 }; /* a flag: the times are not nanoseconds */

struct named_code {
    uint64_t index;
    const char *name;
};

struct jitdump {
    struct tm_symbol_file file;
    struct tm_region region; /* of the records */
    struct tm_jit_code code;
    bool loaded;
};

struct loading {
    struct tm_jit_code *code;
    struct tm_table names;
};

/* False if the record is of another kind, or too short. */
static bool parse_record(struct tm_span bytes, struct tm_jitdump_record *out)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    uint32_t type = tm_read_u32(&in);
    tm_skip(&in, sizeof(uint32_t)); /* size */
    *out = (struct tm_jitdump_record){.time = tm_read_u64(&in), .is_move = type == CODE_MOVE};
    tm_skip(&in, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* process, thread and virtual address */
    if (out->is_move)
        tm_skip(&in, sizeof(uint64_t)); /* the old address */
    out->start = tm_read_u64(&in);
    out->size = tm_read_u64(&in);
    out->index = tm_read_u64(&in);
    if (in.failed || type != CODE_LOAD)
        return !in.failed && out->is_move;
    out->name = tm_read_span(&in, strnlen((const char *)in.at, tm_left(&in)));
    tm_skip(&in, 1); /* the end of the name */
    out->first_bytes = tm_read_span(&in, TM_MIN(out->size, tm_left(&in)));
    return true;
}

static bool skip(struct tm_source *source, uint64_t size)
{
    for (size_t some; size && (some = TM_MIN(size, tm_source_peek_some(source).size)); size -= some)
        tm_source_take(source, some);
    return !size;
}

/* A last record that is cut is no damage: the runtime may still be writing. */
void tm_jitdump_each_record(struct tm_symbol_file *file, tm_jitdump_visitor *visit, void *context)
{
    struct jitdump *dump = (struct jitdump *)file;
    struct tm_pool *scratch = tm_pool_child(dump->code.ranges.pool);
    struct tm_source *source = tm_source_of_region(scratch, dump->region);
    for (;;) {
        struct tm_span header = tm_source_peek(source, RECORD_HEADER_SIZE);
        uint32_t size = tm_u32_at(header, sizeof(uint32_t));
        if (header.size < RECORD_HEADER_SIZE)
            break;
        if (size < RECORD_HEADER_SIZE) {
            tm_error_set(&dump->file.damage, TM_ERROR_DAMAGED, TM_NO_OFFSET, "a record is shorter than its header");
            break;
        }
        size_t wanted = TM_MIN(size, LOAD_SIZE + TM_LONGEST_NAME);
        struct tm_span bytes = tm_source_peek(source, wanted);
        if (bytes.size < wanted)
            break;
        struct tm_jitdump_record record;
        if (parse_record(bytes, &record))
            visit(context, &record);
        if (!skip(source, size))
            break;
    }
    tm_pool_destroy(scratch);
}

static void add_range(void *context, const struct tm_jitdump_record *record)
{
    struct loading *loading = context;
    struct tm_code_map *ranges = &loading->code->ranges;
    struct named_code *named = tm_table_put(&loading->names, &record->index);
    if (!record->is_move)
        named->name = record->name.size ? tm_from_utf8(ranges->pool, record->name) : NULL;
    if (!named->name)
        return;
    uint64_t time = loading->code->has_times ? TM_MIN(record->time, INT64_MAX - 1) : ranges->events.count;
    struct tm_code_event range = {
        .start = record->start, .size = record->size, .time = (int64_t)time, .detail = named->name, .begins = true};
    tm_code_map_add(ranges, range);
}

static void load(struct jitdump *dump)
{
    struct tm_pool *scratch = tm_pool_child(dump->code.ranges.pool);
    struct loading loading = {.code = &dump->code,
                              .names = tm_table_make(scratch, sizeof(uint64_t), sizeof(struct named_code))};
    tm_jitdump_each_record(&dump->file, add_range, &loading);
    tm_pool_destroy(scratch);
    dump->loaded = true;
}

static struct tm_jit_code *jit_code(struct tm_symbol_file *file)
{
    struct jitdump *dump = (struct jitdump *)file;
    if (!dump->loaded)
        load(dump);
    return &dump->code;
}

struct tm_symbol_file *tm_jitdump_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    uint8_t bytes[FILE_HEADER_SIZE];
    struct tm_cursor in = tm_cursor_over((struct tm_span){bytes, tm_region_read(region, 0, bytes, sizeof bytes)}, 0);
    uint32_t magic = tm_read_u32(&in);
    tm_skip(&in, sizeof(uint32_t)); /* version */
    uint32_t size = tm_read_u32(&in);
    tm_skip(&in, 3 * sizeof(uint32_t)); /* machine, padding and process */
    uint64_t created = tm_read_u64(&in), flags = tm_read_u64(&in);
    if (in.failed || magic != MAGIC || size < FILE_HEADER_SIZE || size > region.size) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "it does not start as a jitdump does");
        return NULL;
    }
    struct jitdump *dump = TM_NEW(pool, struct jitdump);
    dump->file = (struct tm_symbol_file){.id = "", .find = tm_find_in_jit_code, .jit_code = jit_code};
    dump->region = (struct tm_region){.fd = region.fd, .start = region.start + size, .size = region.size - size};
    dump->code = (struct tm_jit_code){.ranges.pool = pool,
                                      .has_times = !(flags & COUNTS_PROCESSOR_TICKS),
                                      .created = (int64_t)TM_MIN(created, INT64_MAX)};
    return &dump->file;
}

uint32_t tm_pid_of_jitdump(const char *path)
{
    const char *name = tm_base_name(path);
    if (!tm_starts_with(name, "jit-"))
        return 0;
    char *end;
    unsigned long pid = strtoul(name + strlen("jit-"), &end, 10);
    return tm_starts_with(end, ".dump") && pid <= UINT32_MAX ? (uint32_t)pid : 0;
}
