/* map_file.c: text files whose lines are `START SIZE NAME`, in hex: perf maps and ReadyToRun maps. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "io/line_reader.h"
#include "symbols/symbol_file.h"

/* A ReadyToRun map starts with lines at these addresses, which describe the image. */
#define FIRST_HEADER_ADDRESS 0xFFFFFFFBU
#define SIGNATURE_ADDRESS 0xFFFFFFFFU

struct map_file {
    struct tm_symbol_file file;
    struct tm_region region;
    struct tm_jit_code code;
    bool loaded;
};

struct entry {
    uint64_t start, size;
    const char *name;
};

static bool take_hex(const char **text, uint64_t *out)
{
    char *end;
    errno = 0;
    *out = strtoull(*text, &end, 16);
    size_t gap = strspn(end, " \t");
    bool sound = isxdigit((unsigned char)**text) && !errno && gap;
    *text = end + gap;
    return sound;
}

static bool parse(const char *line, struct entry *out)
{
    out->name = line + strspn(line, " \t");
    return take_hex(&out->name, &out->start) && take_hex(&out->name, &out->size) && *out->name;
}

static bool is_header(struct entry entry)
{
    return entry.start >= FIRST_HEADER_ADDRESS && entry.start <= SIGNATURE_ADDRESS;
}

static void load(struct map_file *map)
{
    struct tm_pool *pool = map->code.ranges.pool, *scratch = tm_pool_child(pool);
    struct tm_source *source = tm_source_of_region(scratch, map->region);
    struct tm_lines *lines = tm_lines_open(scratch, source, false);
    const char *line;
    for (int64_t number = 1; (line = tm_lines_next(lines)); number++) {
        struct entry entry;
        if (!parse(line, &entry)) {
            if (*line && !map->file.damage.kind)
                tm_error_set(&map->file.damage, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                             "line %lld is not an address, a size and a name", (long long)number);
        } else if (!is_header(entry)) {
            tm_code_map_add(&map->code.ranges,
                            (struct tm_code_event){entry.start, entry.size, number,
                                                   tm_from_utf8(pool, tm_span_of(entry.name)), .begins = true});
        }
    }
    if (source->error.kind)
        map->file.damage = source->error;
    tm_pool_destroy(scratch);
    map->loaded = true;
}

static struct tm_jit_code *jit_code(struct tm_symbol_file *file)
{
    struct map_file *map = (struct map_file *)file;
    if (!map->loaded)
        load(map);
    return &map->code;
}

static bool read_header(struct tm_lines *lines, struct tm_text *signature)
{
    for (const char *line; (line = tm_lines_next(lines));) {
        struct entry entry;
        if (!*line)
            continue;
        if (!parse(line, &entry))
            return signature->size > 0;
        if (!is_header(entry))
            break;
        for (; entry.start == SIGNATURE_ADDRESS && *entry.name; entry.name++)
            if (isxdigit((unsigned char)*entry.name))
                tm_put_char(signature, *entry.name);
    }
    return true;
}

struct tm_symbol_file *tm_map_file_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    struct tm_text signature = {.pool = pool};
    struct tm_pool *scratch = tm_pool_child(pool);
    bool sound = read_header(tm_lines_open(scratch, tm_source_of_region(scratch, region), false), &signature);
    tm_pool_destroy(scratch);
    if (!sound) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "it does not start with an address, a size and a name");
        return NULL;
    }
    struct map_file *map = TM_NEW(pool, struct map_file);
    map->file.id = tm_text_string(&signature);
    map->file.find = tm_find_in_jit_code;
    map->region = region;
    map->file.jit_code = jit_code;
    map->code.ranges.pool = pool;
    return &map->file;
}
