/* elf.c: ELF symbols and DWARF lines. libdwfl is avoided, since it needs dlopen and so cannot be linked statically. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/radix_sort.h"
#include "base/table.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_sections.h"
#include "symbols/elf_handle.h"
#include "symbols/inlines.h"
#include "symbols/symbol_file.h"

struct function {
    uint64_t start, end;
    const char *raw, *name; /* `name` once asked for */
    int rank;               /* among aliases, the highest is used */
};

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct path {
    const char *raw, *directory; /* the key: libdw's own pointers */
    const char *full;
};

struct elf_file {
    struct tm_symbol_file file;
    struct tm_pool *pool;
    const struct tm_elf_handle *handle;
    Dwarf *dwarf;
    TM_VEC(struct function) functions;
    TM_VEC(struct unit_range) units;
    struct tm_table paths;
    struct tm_inlines *inlines;
    tm_inlined_calls calls;
    bool indexed;
};

static void release(void *resource)
{
    struct elf_file *self = resource;
    dwarf_end(self->dwarf);
}

static void note_damage(struct elf_file *self, const char *what)
{
    if (!self->file.damage.kind)
        tm_error_set(&self->file.damage, TM_ERROR_DAMAGED, TM_NO_OFFSET, "its %s cannot be read", what);
}

static int compare_functions(const void *left, const void *right, void *unused)
{
    const struct function *a = left, *b = right;
    return a->start != b->start ? TM_COMPARE(a->start, b->start) : TM_COMPARE(a->rank, b->rank);
}

static void add_function(struct elf_file *self, const GElf_Sym *symbol, const char *name, uint64_t start)
{
    uint64_t end = start + symbol->st_size;
    GElf_Shdr section;
    /* Assembly code often has no size, and then reaches to the next function of its section. */
    if (!symbol->st_size && gelf_getshdr(elf_getscn(self->handle->elf, symbol->st_shndx), &section))
        end = section.sh_addr + section.sh_size;
    int binding = GELF_ST_BIND(symbol->st_info);
    int rank =
        (symbol->st_size ? 8 : 0) + (binding != STB_LOCAL ? 4 : 0) + (name[0] != '_' ? 2 : 0) + (binding == STB_GLOBAL);
    TM_PUSH(self->pool, &self->functions, (struct function){start, end, name, NULL, rank});
}

static void index_functions(struct elf_file *self)
{
    GElf_Shdr section;
    Elf_Data *data = elf_getdata(self->handle->symbols, NULL);
    if (!data || !gelf_getshdr(self->handle->symbols, &section)) {
        note_damage(self, "symbol table");
        return;
    }
    uint64_t thumb_bit = self->handle->header.e_machine == EM_ARM;
    GElf_Sym symbol;
    for (int i = 0; i < INT32_MAX && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(self->handle->elf, section.sh_link, symbol.st_name);
        if (!name)
            note_damage(self, "symbol names");
        else if (*name)
            add_function(self, &symbol, name, symbol.st_value & ~thumb_bit);
    }
    /* By start first, which leaves only the aliases to compare. */
    tm_radix_sort(self->pool, self->functions.at, (uint32_t)self->functions.count, sizeof *self->functions.at);
    TM_SORT(self->pool, &self->functions, compare_functions, NULL);
}

/* libdw 0.188 reads past the end of a section whose last string is not ended. It has unpacked the sections by now. */
static bool strings_are_ended(Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        bool has_strings =
            name && (strstr(name, "debug_str") || strstr(name, "debug_line_str")) && !strstr(name, "debug_str_offsets");
        Elf_Data *data = has_strings ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
            return false;
    }
    return true;
}

/* From the units themselves, because clang writes no .debug_aranges. */
static void index_units(struct elf_file *self)
{
    tm_prepare_dwarf_sections(self->pool, self->handle->elf);
    self->dwarf = dwarf_begin_elf(self->handle->elf, DWARF_C_READ, NULL);
    if (!strings_are_ended(self->handle->elf)) {
        note_damage(self, "DWARF strings");
        return;
    }
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    int status = -1;
    while (self->dwarf && (status = dwarf_get_units(self->dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
        Dwarf_Addr base, start, end;
        ptrdiff_t next = die.addr ? 0 : -1;
        while (next >= 0 && (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0)
            if (start && start < end) /* the linker leaves discarded code at zero */
                TM_PUSH(self->pool, &self->units, (struct unit_range){start, end, die});
        if (next < 0)
            note_damage(self, "DWARF ranges");
    }
    if (status < 0)
        note_damage(self, "DWARF units");
    TM_SORT(self->pool, &self->units, tm_by_u64, NULL);
}

static const char *full_path(struct elf_file *self, Dwarf_Die *unit, const char *raw)
{
    Dwarf_Attribute attribute;
    const char *directory = raw[0] == '/' ? NULL : dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    struct path *path = tm_table_put(&self->paths, &(struct path){raw, directory});
    if (!path->full) {
        /* libdw has already put a relative directory in front of the files that lie directly in it. */
        bool join = directory && *directory && !(tm_starts_with(raw, directory) && raw[strlen(directory)] == '/');
        path->full = tm_from_utf8(self->pool, tm_span_of(join ? tm_format(self->pool, "%s/%s", directory, raw) : raw));
    }
    return path->full;
}

static void find_line(struct elf_file *self, Dwarf_Die *unit, uint64_t address, struct tm_symbol *out)
{
    size_t line_count;
    Dwarf_Lines *lines;
    if (dwarf_getsrclines(unit, &lines, &line_count) != 0) {
        if (dwarf_hasattr(unit, DW_AT_stmt_list))
            note_damage(self, "DWARF lines");
        return;
    }
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    const char *raw = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (raw && dwarf_lineno(line, &number) == 0 && number > 0) {
        out->file = full_path(self, unit, raw);
        out->line = (uint32_t)number;
    }
}

/* Each function gets the line of the call that was inlined into it, and the innermost that of the address. */
static void find_source(struct elf_file *self, uint64_t address, struct tm_symbol *out)
{
    size_t count = TM_COUNT_UP_TO(&self->units, address);
    if (!count || address >= self->units.at[count - 1].end)
        return;
    Dwarf_Die *unit = &self->units.at[count - 1].unit;
    if (!tm_inlines_find(self->inlines, unit, address, &self->calls))
        note_damage(self, "DWARF functions");
    TM_EACH(const struct tm_inlined_call, call, &self->calls) {
        struct tm_symbol *callee = TM_NEW(self->pool, struct tm_symbol);
        callee->name = call->callee;
        out->file = call->file ? full_path(self, unit, call->file) : NULL;
        out->line = call->line;
        out->inlined = callee;
        out = callee;
    }
    find_line(self, unit, address, out);
}

static bool find(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out)
{
    struct elf_file *self = (struct elf_file *)file;
    if (!self->indexed && self->handle->symbols)
        index_functions(self);
    if (!self->indexed && file->has_lines)
        index_units(self);
    self->indexed = true;
    size_t count = TM_COUNT_UP_TO(&self->functions, address);
    if (count && address < self->functions.at[count - 1].end) {
        struct function *function = &self->functions.at[count - 1];
        if (!function->name)
            function->name = tm_readable_name(self->pool, function->raw);
        out->name = function->name;
        bool reaches_next = count < self->functions.count && function[1].start < function->end;
        out->start = function->start;
        out->size = (reaches_next ? function[1].start : function->end) - function->start;
    }
    find_source(self, address, out);
    return out->name || out->file;
}

static void each_symbol(struct tm_symbol_file *file, tm_symbol_visitor *visit, void *context)
{
    struct elf_file *self = (struct elf_file *)file;
    GElf_Shdr section;
    GElf_Sym symbol;
    Elf_Data *data = gelf_getshdr(self->handle->symbols, &section) ? elf_getdata(self->handle->symbols, NULL) : NULL;
    for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(self->handle->elf, section.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            visit(context, symbol.st_value, name);
    }
}

static uint64_t address_of_offset(struct tm_symbol_file *file, uint64_t offset)
{
    struct elf_file *self = (struct elf_file *)file;
    uint64_t address;
    if (tm_elf_code_address(self->handle, offset, &address))
        return address;
    /* A separate debug file keeps no offsets for code. Linkers put each segment at the first offset that agrees with
     * its address, modulo its alignment. */
    uint64_t end = 0, bias = 0;
    TM_EACH(const GElf_Phdr, segment, &self->handle->segments) {
        uint64_t start = end + (segment->p_vaddr - end) % TM_MAX(segment->p_align, 1);
        end = start + segment->p_memsz;
        bias = segment->p_vaddr - start;
        if (segment->p_flags & PF_X && offset < end)
            break;
    }
    return offset + bias;
}

struct tm_symbol_file *tm_elf_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    const struct tm_elf_handle *handle = tm_elf_handle_open(pool, region, error);
    if (!handle)
        return NULL;
    if (!handle->has_sections) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "its ELF section headers are missing or damaged");
        return NULL;
    }
    struct elf_file *self = TM_NEW(pool, struct elf_file);
    self->file = (struct tm_symbol_file){.id = handle->build_id,
                                         .find = find,
                                         .address_of_offset = address_of_offset,
                                         .each_symbol = each_symbol,
                                         .has_lines = handle->has_debug_line};
    self->pool = pool;
    self->handle = handle;
    self->paths = tm_table_make(pool, offsetof(struct path, full), sizeof(struct path));
    self->inlines = tm_inlines_create(pool);
    tm_pool_defer(pool, release, self);
    return &self->file;
}
