#include "unwind/jit_files.h"

#include "base/text.h"

struct source {
    struct tm_symbol_file *file; /* NULL if there is none */
    uint64_t first_method;       /* 0 if it lists none */
    bool is_of_process;
};

struct tm_jit_sources {
    struct source dump, map;
};

/* The runtime reports many stubs as one block, and what holds for its start says nothing of the others. */
static bool is_compiled_method(struct tm_span name)
{
    return name.size && memmem(name.data, name.size, "::", 2) && !memmem(name.data, name.size, "[PreJIT]", 8);
}

static void note_first_method(void *context, const struct tm_jitdump_record *record)
{
    struct source *dump = context;
    if (!dump->first_method && is_compiled_method(record->name))
        dump->first_method = record->start;
}

static bool take_jitdump(void *context, struct tm_pool *pool, struct tm_region region)
{
    struct source *dump = context;
    struct tm_error error;
    dump->file = tm_jitdump_open(pool, region, &error);
    if (dump->file)
        tm_jitdump_each_record(dump->file, note_first_method, dump);
    else
        tm_pool_destroy(pool);
    return dump->file != NULL;
}

static bool take_map(void *context, struct tm_pool *pool, struct tm_region region)
{
    struct source *map = context;
    struct tm_error error;
    map->file = tm_map_file_open(pool, region, &error);
    if (!map->file) {
        tm_pool_destroy(pool);
        return false;
    }
    const struct tm_jit_code *code = map->file->jit_code(map->file);
    TM_EACH(const struct tm_code_event, range, &code->ranges.events) {
        if (!map->first_method && is_compiled_method(tm_span_of(range->detail)))
            map->first_method = range->start;
    }
    return true;
}

/* The path of a jitdump tells the runtime's folder, and the id that the process has in its own namespace. */
static struct tm_jit_sources *open_sources(const struct tm_address_space *space, struct tm_unwind_files *files)
{
    struct tm_pool *pool = space->pool;
    struct tm_jit_sources *sources = TM_NEW(pool, struct tm_jit_sources);
    const char *dump = space->jitdump ? space->jitdump : tm_format(pool, "/tmp/jit-%u.dump", space->pid);
    uint32_t pid = tm_pid_of_jitdump(dump);
    struct tm_symbol_request request = tm_jit_request(pool, TM_SYMBOLS_JITDUMP, pid);
    request.recorded[0] = dump;
    if (space->jitdump)
        tm_library_offer(tm_unwind_files_library(files), pool, &request, take_jitdump, &sources->dump);
    request = tm_jit_request(pool, TM_SYMBOLS_PERF_MAP, pid);
    request.recorded[0] = tm_format(pool, "%.*s%s", (int)(tm_base_name(dump) - dump), dump, request.name);
    tm_library_offer(tm_unwind_files_library(files), pool, &request, take_map, &sources->map);
    return sources;
}

/* Whether the file has just turned out to be that of the process, which may not have compiled anything before. */
static bool verify(struct source *source, struct tm_address_space *space)
{
    if (source->is_of_process || !source->first_method)
        return false;
    const struct tm_code_range *range = tm_code_range_at(space, source->first_method);
    source->is_of_process = range && range->is_managed;
    return source->is_of_process;
}

static void add_record(void *space, const struct tm_jitdump_record *record)
{
    if (is_compiled_method(record->name))
        tm_address_space_add_method(space, record->start, record->size, TM_TIER_UNOPTIMIZED, record->first_bytes);
}

static enum tm_method_tier tier_of(const char *name)
{
    if (tm_ends_with(name, "OSR]"))
        return TM_TIER_REPLACEMENT;
    return strstr(name, ")[Optimized") ? TM_TIER_OPTIMIZED : TM_TIER_UNOPTIMIZED;
}

void tm_add_method_of_jit_files(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address)
{
    if (!space->jit_files)
        space->jit_files = open_sources(space, files);
    struct source *dump = &space->jit_files->dump, *map = &space->jit_files->map;
    if (verify(dump, space))
        tm_jitdump_each_record(dump->file, add_record, space);
    verify(map, space);
    if (!map->is_of_process || tm_method_around(space, address))
        return;
    struct tm_code_map *ranges = &map->file->jit_code(map->file)->ranges;
    const struct tm_code_event *found = tm_code_map_find(ranges, (struct tm_process_id){0}, address, INT64_MAX).event;
    if (found && is_compiled_method(tm_span_of(found->detail)))
        tm_address_space_add_method(space, found->start, found->size, tier_of(found->detail), (struct tm_span){0});
}
