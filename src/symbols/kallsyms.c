/* kallsyms.c: the kernel's list of its symbols, whose lines are `ADDRESS TYPE NAME`, and then `[MODULE]` for a
 * module's. It has no sizes, so a function reaches to the next symbol. */
#include <ctype.h>
#include <stdlib.h>

#include "io/line_reader.h"
#include "symbols/symbol_file.h"

struct kernel_symbol {
    uint64_t address;
    const char *name, *module;
    int rank; /* among aliases, the highest is used; 0 for data */
};

struct kallsyms {
    struct tm_symbol_file file;
    TM_VEC(struct kernel_symbol) symbols;
};

static int rank_of(char type, const char *name)
{
    if (!strchr("tTwW", type))
        return 0;
    return 1 + (type == 'T' ? 4 : 0) + (name[0] != '_' ? 2 : 0);
}

static bool parse(struct tm_pool *pool, const char *line, struct kernel_symbol *out)
{
    char *end;
    uint64_t address = strtoull(line, &end, 16);
    if (!isxdigit((unsigned char)*line) || end[0] != ' ' || !end[1] || end[2] != ' ' || !end[3])
        return false;
    const char *name = end + strlen(" T ");
    struct tm_span text = {(const uint8_t *)name, strcspn(name, " \t")};
    const char *bracket = strchr(name + text.size, '[');
    *out = (struct kernel_symbol){.address = address, .name = tm_from_utf8(pool, text), .rank = rank_of(end[1], name)};
    if (bracket)
        out->module = tm_from_utf8(pool, (struct tm_span){(const uint8_t *)bracket + 1, strcspn(bracket + 1, "]")});
    return text.size > 0;
}

static int compare_symbols(const void *left, const void *right, void *unused)
{
    const struct kernel_symbol *a = left, *b = right;
    return a->address != b->address ? TM_COMPARE(a->address, b->address) : TM_COMPARE(a->rank, b->rank);
}

static bool find(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out)
{
    struct kallsyms *self = (struct kallsyms *)file;
    size_t count = TM_COUNT_UP_TO(&self->symbols, address);
    if (!count || !self->symbols.at[count - 1].rank)
        return false;
    out->name = self->symbols.at[count - 1].name;
    out->kernel_module = self->symbols.at[count - 1].module;
    out->start = self->symbols.at[count - 1].address;
    out->size = (count < self->symbols.count ? self->symbols.at[count].address : UINT64_MAX) - out->start;
    return true;
}

static void each_symbol(struct tm_symbol_file *file, tm_symbol_visitor *visit, void *context)
{
    TM_EACH(const struct kernel_symbol, symbol, &((struct kallsyms *)file)->symbols)
        if (!symbol->module)
            visit(context, symbol->address, symbol->name);
}

struct tm_symbol_file *tm_kallsyms_read(struct tm_pool *pool, struct tm_source *source, struct tm_error *error)
{
    struct kallsyms *self = TM_NEW(pool, struct kallsyms);
    self->file = (struct tm_symbol_file){.id = "", .find = find, .each_symbol = each_symbol};
    struct tm_lines *lines = tm_lines_open(pool, source, false);
    for (const char *line; (line = tm_lines_next(lines));) {
        struct kernel_symbol symbol;
        if (!*line)
            continue;
        if (!parse(pool, line, &symbol)) {
            tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "a line is not an address, a type and a name");
            return NULL;
        }
        if (symbol.address)
            TM_PUSH(pool, &self->symbols, symbol);
    }
    if (source->error.kind) {
        *error = source->error;
        return NULL;
    }
    if (!self->symbols.count) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "it has no addresses, which Linux shows only to root");
        return NULL;
    }
    TM_SORT(pool, &self->symbols, compare_symbols, NULL);
    return &self->file;
}

struct tm_symbol_file *tm_kallsyms_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    return tm_kallsyms_read(pool, tm_source_of_region(pool, region), error);
}
