/* pdb.c: names and lines from a Windows PDB. Opening reads the identity and the layout; symbols wait for an address. */
#include "symbols/demangle.h"
#include "symbols/names.h"
#include "symbols/pdb/codeview.h"
#include "symbols/pdb/msf.h"
#include "symbols/symbol_file.h"

enum { INFO_STREAM = 1, DBI_STREAM = 3, DBI_HEADER_SIZE = 64 };
/* The parts of the DBI stream, in their order. */
enum { MODULES, CONTRIBUTIONS, SECTION_MAP, SOURCE_FILES, TYPE_SERVERS, EDIT_AND_CONTINUE, EXTRA_STREAMS, PARTS };
/* Positions in EXTRA_STREAMS. */
enum { OMAP_TO_SOURCE = 3, SECTION_HEADERS = 5, ORIGINAL_SECTION_HEADERS = 10 };

#define PAGE 0x1000U
#define MACHINE_X86 0x14C
#define HEADER_IS_CODE 0x20000020U
#define MAP_IS_CODE 0x4
#define MAP_IS_ABSOLUTE 0x200
#define CONTRIBUTIONS_V2 0xF13151E4U
#define NGEN_COLD "[COLD] " /* before the name of a method, for its rarely run part */
#define NAMES_MAGIC 0xEFFEEFFEU

struct section {
    uint64_t address;
    uint32_t size;
    uint16_t number;
};

/* What one object file put into a section. */
struct contribution {
    uint64_t place;
    uint32_t size;
    uint16_t module;
};

/* From an address of an image that was rearranged after linking to the linker's; 0 for code that was added. */
struct move {
    uint64_t address, original;
};

struct module {
    uint16_t stream;
    uint32_t symbols_size, old_lines_size, lines_size;
    bool loaded;
    tm_cv_symbols procedures;
    tm_cv_lines lines;
};

struct pdb {
    struct tm_symbol_file file;
    struct tm_pool *pool;
    struct tm_msf msf;
    bool is_x86, publics_loaded, names_loaded, methods_loaded;
    uint16_t publics_stream;
    uint32_t names_stream;
    TM_VEC(struct section) code;
    TM_VEC(struct contribution) contributions;
    TM_VEC(struct move) moves;
    TM_VEC(struct module) modules;
    tm_cv_symbols publics;
    tm_cv_methods methods; /* by token */
    struct tm_span names;
};

static void check(struct pdb *pdb, bool sound, const char *what)
{
    if (!sound && !pdb->file.damage.kind)
        tm_error_set(&pdb->file.damage, TM_ERROR_DAMAGED, TM_NO_OFFSET, "cannot read the PDB's %s", what);
}

static const char *file_name(struct pdb *pdb, uint32_t offset)
{
    if (!pdb->names_loaded) {
        struct tm_cursor in = tm_msf_read_all(&pdb->msf, pdb->names_stream);
        if (tm_read_u32(&in) == NAMES_MAGIC) {
            tm_skip(&in, 4);
            pdb->names = tm_read_span(&in, tm_read_u32(&in));
        }
        pdb->names_loaded = true;
    }
    struct tm_cursor in = tm_cursor_at(pdb->names, offset);
    struct tm_span name = tm_read_utf8z(&in);
    check(pdb, !in.failed, "file names");
    if (!name.size)
        return NULL;
    /* Nearly every name is valid as it stands, and needs no copy for each address. */
    for (struct tm_span rest = name; rest.size;)
        if (tm_next_rune(&rest) == TM_BAD_RUNE)
            return tm_from_utf8(pdb->pool, name);
    return (const char *)name.data;
}

static const char *shown_name(struct pdb *pdb, struct tm_cv_symbol *symbol)
{
    if (!symbol->name) {
        symbol->name = tm_from_utf8(pdb->pool, symbol->raw_name);
        if (tm_starts_with(symbol->name, NGEN_COLD))
            symbol->name += strlen(NGEN_COLD);
        else if (!symbol->size)
            symbol->name = tm_undecorate(pdb->pool, symbol->name, pdb->is_x86);
    }
    return symbol->name;
}

static struct tm_cursor symbol_records(struct pdb *pdb, const struct module *module)
{
    struct tm_cursor records = tm_msf_read(&pdb->msf, module->stream, 0, module->symbols_size);
    tm_skip(&records, module->symbols_size ? 4 : 0); /* a version */
    return records;
}

static void load_lines(struct pdb *pdb, struct module *module)
{
    uint64_t start = (uint64_t)module->symbols_size + module->old_lines_size;
    struct tm_cursor lines = tm_msf_read(&pdb->msf, module->stream, start, module->lines_size);
    check(pdb, tm_cv_read_lines(pdb->pool, lines, &module->lines), "line tables");
}

static void find_in_module(struct pdb *pdb, struct module *module, uint64_t place, struct tm_symbol *out)
{
    if (!module->loaded && module->stream != TM_MSF_NO_STREAM) {
        check(pdb, tm_cv_read_symbols(pdb->pool, symbol_records(pdb, module), &module->procedures), "procedures");
        load_lines(pdb, module);
    }
    module->loaded = true;
    size_t n = TM_COUNT_UP_TO(&module->procedures, place);
    if (n && place - module->procedures.at[n - 1].place < module->procedures.at[n - 1].size)
        out->name = shown_name(pdb, &module->procedures.at[n - 1]);
    n = TM_COUNT_UP_TO(&module->lines, place);
    /* Of lines that start together, the first has that one address, as in LLVM. */
    if (n > 1 && module->lines.at[n - 2].place == place)
        n = TM_COUNT_UP_TO(&module->lines, place - 1) + 1;
    if (n && place < module->lines.at[n - 1].end && module->lines.at[n - 1].number) {
        out->file = file_name(pdb, module->lines.at[n - 1].file);
        out->line = out->file ? module->lines.at[n - 1].number : 0;
    }
}

/* A public symbol has no size, so it is the nearest one between `floor` and `place`. */
static const char *find_public(struct pdb *pdb, uint64_t floor, uint64_t place)
{
    if (!pdb->publics_loaded) {
        struct tm_cursor in = tm_msf_read_all(&pdb->msf, pdb->publics_stream);
        check(pdb, tm_cv_read_symbols(pdb->pool, in, &pdb->publics), "public symbols");
        /* With some missing, their neighbours would take their addresses. */
        if (pdb->file.damage.kind)
            pdb->publics.count = 0;
        pdb->publics_loaded = true;
    }
    size_t n = TM_COUNT_UP_TO(&pdb->publics, place);
    return n && pdb->publics.at[n - 1].place >= floor ? shown_name(pdb, &pdb->publics.at[n - 1]) : NULL;
}

static bool find(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out)
{
    struct pdb *pdb = (struct pdb *)file;
    if (pdb->moves.count) {
        size_t moves = TM_COUNT_UP_TO(&pdb->moves, address);
        if (!moves || !pdb->moves.at[moves - 1].original)
            return false;
        address += pdb->moves.at[moves - 1].original - pdb->moves.at[moves - 1].address;
    }
    size_t n = TM_COUNT_UP_TO(&pdb->code, address);
    if (!n || address - pdb->code.at[n - 1].address >= pdb->code.at[n - 1].size)
        return false;
    uint64_t floor = tm_cv_place(pdb->code.at[n - 1].number, 0), place = floor + address - pdb->code.at[n - 1].address;

    n = TM_COUNT_UP_TO(&pdb->contributions, place);
    if (n && place - pdb->contributions.at[n - 1].place < pdb->contributions.at[n - 1].size) {
        const struct contribution *contribution = &pdb->contributions.at[n - 1];
        floor = TM_MAX(floor, contribution->place);
        if (contribution->module < pdb->modules.count)
            find_in_module(pdb, &pdb->modules.at[contribution->module], place, out);
    }
    if (!out->name)
        out->name = find_public(pdb, floor, place);
    return out->name || out->file;
}

static const struct tm_cv_method *method_of(struct pdb *pdb, uint32_t token)
{
    if (!pdb->methods_loaded) {
        for (uint32_t i = 0; i < pdb->modules.count; i++) {
            const struct module *module = &pdb->modules.at[i];
            if (module->stream != TM_MSF_NO_STREAM)
                check(pdb, tm_cv_read_methods(pdb->pool, symbol_records(pdb, module), i, &pdb->methods), "methods");
        }
        TM_SORT(pdb->pool, &pdb->methods, tm_by_u64, NULL);
        pdb->methods_loaded = true;
    }
    size_t n = TM_COUNT_UP_TO(&pdb->methods, token);
    return n && pdb->methods.at[n - 1].token == token ? &pdb->methods.at[n - 1] : NULL;
}

/* The last visible line at or before `il`; in a method that starts hidden, as state machines do, the first. */
static const struct tm_cv_line *visible_line(const tm_cv_lines *lines, const struct tm_cv_method *method, uint32_t il)
{
    const struct tm_cv_line *found = NULL;
    size_t first = method->place ? TM_COUNT_UP_TO(lines, method->place - 1) : 0;
    for (size_t i = first; i < lines->count; i++) {
        uint64_t offset = lines->at[i].place - method->place;
        if (offset >= method->size || (offset > il && found))
            break;
        if (lines->at[i].number)
            found = &lines->at[i];
    }
    return found;
}

static bool find_managed(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out)
{
    struct pdb *pdb = (struct pdb *)file;
    const struct tm_cv_method *method = method_of(pdb, (uint32_t)(address >> 32));
    if (!method)
        return false;
    struct module *module = &pdb->modules.at[method->module];
    if (!module->loaded)
        load_lines(pdb, module);
    module->loaded = true;
    const struct tm_cv_line *line = visible_line(&module->lines, method, (uint32_t)address);
    out->file = line ? file_name(pdb, line->file) : NULL;
    out->line = out->file ? line->number : 0;
    return out->file;
}

/* `in` stands at a hash table from the names of streams to their numbers. */
static uint32_t find_names_stream(struct tm_cursor in)
{
    struct tm_span names = tm_read_span(&in, tm_read_u32(&in));
    uint32_t count = tm_read_u32(&in);
    tm_skip(&in, 4);
    for (int bit_sets = 0; bit_sets < 2; bit_sets++)
        tm_skip(&in, (uint64_t)tm_read_u32(&in) * 4);
    for (size_t left = tm_checked_count(&in, count, 8); left; left--) {
        uint32_t name = tm_read_u32(&in), stream = tm_read_u32(&in);
        if (TM_SPAN_HAS(names, name, "/names\0"))
            return stream;
    }
    return TM_MSF_NO_STREAM;
}

static void read_modules(struct pdb *pdb, struct tm_cursor in)
{
    while (tm_left(&in)) {
        struct tm_span fixed = tm_read_span(&in, 64);
        tm_read_utf8z(&in);
        tm_read_utf8z(&in);
        tm_skip(&in, TM_MIN(-tm_offset(&in) % 4, tm_left(&in)));
        struct module module = {tm_u16_at(fixed, 34), tm_u32_at(fixed, 36), tm_u32_at(fixed, 40), tm_u32_at(fixed, 44)};
        pdb->file.has_lines |= module.stream != TM_MSF_NO_STREAM && module.lines_size;
        TM_PUSH(pdb->pool, &pdb->modules, module);
    }
    check(pdb, !in.failed, "modules");
}

static void read_contributions(struct pdb *pdb, struct tm_cursor in)
{
    size_t size = tm_left(&in) && tm_read_u32(&in) == CONTRIBUTIONS_V2 ? 32 : 28;
    while (tm_left(&in)) {
        struct tm_span row = tm_read_span(&in, size);
        struct contribution contribution = {tm_cv_place(tm_u16_at(row, 0), tm_u32_at(row, 4)), tm_u32_at(row, 8),
                                            tm_u16_at(row, 16)};
        if (contribution.size)
            TM_PUSH(pdb->pool, &pdb->contributions, contribution);
    }
    TM_SORT(pdb->pool, &pdb->contributions, tm_by_u64, NULL);
    check(pdb, !in.failed, "section contributions");
}

static void read_moves(struct pdb *pdb, struct tm_cursor in)
{
    while (tm_left(&in)) {
        struct tm_span row = tm_read_span(&in, 8);
        TM_PUSH(pdb->pool, &pdb->moves, (struct move){tm_u32_at(row, 0), tm_u32_at(row, 4)});
    }
    TM_SORT(pdb->pool, &pdb->moves, tm_by_u64, NULL);
    check(pdb, !in.failed, "address map");
}

static void read_section_headers(struct pdb *pdb, struct tm_cursor in)
{
    for (uint16_t number = 1; tm_left(&in); number++) {
        struct tm_span row = tm_read_span(&in, 40);
        if (tm_u32_at(row, 36) & HEADER_IS_CODE)
            TM_PUSH(pdb->pool, &pdb->code, (struct section){tm_u32_at(row, 12), tm_u32_at(row, 8), number});
    }
    check(pdb, !in.failed, "section headers");
}

/* The map has only lengths. Sections follow the image's header and each other on page boundaries. */
static void read_section_map(struct pdb *pdb, struct tm_cursor in)
{
    uint64_t address = PAGE;
    tm_skip(&in, tm_left(&in) ? 4 : 0);
    for (uint16_t number = 1; tm_left(&in); number++) {
        struct tm_span row = tm_read_span(&in, 20);
        uint32_t flags = tm_u16_at(row, 0), size = tm_u32_at(row, 16);
        if (flags & MAP_IS_ABSOLUTE)
            continue;
        if (flags & MAP_IS_CODE)
            TM_PUSH(pdb->pool, &pdb->code, (struct section){address, size, number});
        address += ((uint64_t)size + PAGE - 1) / PAGE * PAGE;
    }
    check(pdb, !in.failed, "section map");
}

static struct tm_cursor read_extra(struct pdb *pdb, struct tm_span streams, size_t position)
{
    return tm_msf_read_all(&pdb->msf,
                           position < streams.size / 2 ? tm_u16_at(streams, position * 2) : TM_MSF_NO_STREAM);
}

static void read_layout(struct pdb *pdb, struct tm_span header)
{
    static const uint8_t size_at[PARTS] = {24, 28, 32, 36, 40, 52, 48};
    struct tm_cursor parts[PARTS];
    uint64_t offset = DBI_HEADER_SIZE;
    for (int i = 0; i < PARTS; i++) {
        uint32_t size = tm_u32_at(header, size_at[i]);
        parts[i] = tm_msf_read(&pdb->msf, DBI_STREAM, offset, i <= SECTION_MAP || i == EXTRA_STREAMS ? size : 0);
        check(pdb, !parts[i].failed, "layout");
        offset += size;
    }
    read_modules(pdb, parts[MODULES]);
    read_contributions(pdb, parts[CONTRIBUTIONS]);
    struct tm_span extra = tm_read_rest(&parts[EXTRA_STREAMS]);
    read_moves(pdb, read_extra(pdb, extra, OMAP_TO_SOURCE));
    read_section_headers(pdb, read_extra(pdb, extra, pdb->moves.count ? ORIGINAL_SECTION_HEADERS : SECTION_HEADERS));
    if (!pdb->code.count)
        read_section_map(pdb, parts[SECTION_MAP]);
    TM_SORT(pdb->pool, &pdb->code, tm_by_u64, NULL);
}

struct tm_symbol_file *tm_pdb_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    struct pdb *pdb = TM_NEW(pool, struct pdb);
    pdb->pool = pool;
    if (!tm_msf_open(&pdb->msf, pool, region, error))
        return NULL;
    struct tm_cursor info = tm_msf_read_all(&pdb->msf, INFO_STREAM);
    struct tm_cursor dbi = tm_msf_read(&pdb->msf, DBI_STREAM, 0, DBI_HEADER_SIZE);
    struct tm_span header = tm_read_rest(&dbi);
    uint8_t guid[16];
    tm_skip(&info, 8);
    uint32_t age = tm_read_u32(&info);
    tm_read_into(&info, guid, sizeof guid);
    check(pdb, !info.failed && tm_u32_at(header, 0) == UINT32_MAX, "identity");
    read_layout(pdb, header);
    if (pdb->file.damage.kind) {
        *error = pdb->file.damage;
        return NULL;
    }
    /* Tools that edit a PDB raise the first age; the DBI stream keeps the one that the image has. */
    pdb->file.id = tm_pdb_key(pool, guid, tm_u32_at(header, 8) ? tm_u32_at(header, 8) : age);
    pdb->file.find = find;
    pdb->names_stream = find_names_stream(info);
    pdb->publics_stream = tm_u16_at(header, 20);
    pdb->is_x86 = tm_u16_at(header, 58) == MACHINE_X86;
    return &pdb->file;
}

struct tm_symbol_file *tm_managed_pdb_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    uint8_t first[16];
    struct tm_span head = {.data = first, .size = tm_region_read(region, 0, first, sizeof first)};
    if (!TM_SPAN_HAS(head, 0, "Microsoft C/C++"))
        return tm_portable_pdb_open(pool, region, error);
    struct tm_symbol_file *file = tm_pdb_open(pool, region, error);
    if (file)
        file->find = find_managed;
    return file;
}
