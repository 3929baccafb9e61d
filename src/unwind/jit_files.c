#include "unwind/jit_files.h"

#include "base/text.h"
#include "symbols/symbol_file.h"

struct answer {
    uint64_t address;
    bool is_replacement;
};

struct tm_perf_map_cache {
    struct tm_symbol_file *file; /* NULL if there is none */
    struct tm_table answers;
};

static void add_method(void *space, const struct tm_jitdump_record *record)
{
    /* The runtime reports many stubs as one block, and its first bytes say nothing of the others. */
    if (record->name.size && memmem(record->name.data, record->name.size, "::", 2))
        tm_address_space_add_method(space, record->start, record->size, record->first_bytes);
}

static bool take_jitdump(void *space, struct tm_pool *pool, struct tm_region region)
{
    struct tm_error error;
    struct tm_symbol_file *file = tm_jitdump_open(pool, region, &error);
    bool is_jitdump = file != NULL;
    if (is_jitdump)
        tm_jitdump_each_record(file, add_method, space);
    tm_pool_destroy(pool);
    return is_jitdump;
}

void tm_read_jitdump_methods(struct tm_address_space *space, struct tm_unwind_files *files, const char *path)
{
    if (space->jitdump)
        return;
    space->jitdump = path;
    struct tm_symbol_request request = {
        .kind = TM_SYMBOLS_JITDUMP, .name = tm_base_name(path), .id = "", .recorded = {path}};
    tm_unwind_files_search(files, space->pool, &request, take_jitdump, space);
}

static bool take_map(void *context, struct tm_pool *pool, struct tm_region region)
{
    struct tm_perf_map_cache *cache = context;
    struct tm_error error;
    cache->file = tm_map_file_open(pool, region, &error);
    if (!cache->file)
        tm_pool_destroy(pool);
    return cache->file != NULL;
}

/* The path of a jitdump tells the runtime's folder, and the id that the process has in its own namespace. */
static struct tm_perf_map_cache *open_map(const struct tm_address_space *space, struct tm_unwind_files *files)
{
    struct tm_pool *pool = space->pool;
    const char *dump = space->jitdump ? space->jitdump : tm_format(pool, "/tmp/jit-%u.dump", space->pid);
    const char *dump_name = tm_base_name(dump);
    const char *name = tm_format(pool, "perf-%u.map", tm_pid_of_jitdump(dump));
    struct tm_symbol_request request = {.kind = TM_SYMBOLS_PERF_MAP,
                                        .name = name,
                                        .id = "",
                                        .recorded = {tm_format(pool, "%.*s%s", (int)(dump_name - dump), dump, name)}};
    struct tm_perf_map_cache *cache = TM_NEW(pool, struct tm_perf_map_cache);
    cache->answers = tm_table_make(pool, sizeof(uint64_t), sizeof(struct answer));
    tm_unwind_files_search(files, pool, &request, take_map, cache);
    return cache;
}

bool tm_map_lists_replacement(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address)
{
    if (!space->perf_map)
        space->perf_map = open_map(space, files);
    struct tm_perf_map_cache *cache = space->perf_map;
    if (!cache->file)
        return false;
    struct answer *answer = tm_table_find(&cache->answers, &address);
    if (!answer) {
        struct tm_symbol symbol = {0};
        answer = tm_table_put(&cache->answers, &address);
        answer->is_replacement =
            cache->file->find(cache->file, address, &symbol) && symbol.name && tm_ends_with(symbol.name, "OSR]");
    }
    return answer->is_replacement;
}
