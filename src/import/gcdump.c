/* gcdump.c: a GCHeapDump object of the FastSerialization format, which starts with a MemoryGraph. */
#include "import/gcdump.h"

#include "base/clock.h"
#include "io/sniff.h"
#include "model/static_fields.h"

enum { NULL_TAG = 1, REFERENCE_TAG = 2, BEGIN_TAG = 4, END_TAG = 6, BYTE_TAG = 8, SERIALIZER_SIZE = 24 };

static unsigned bytes_after(unsigned first_byte)
{
    if (first_byte < 0x80)
        return 0;
    return first_byte < 0xE0 ? 1 : 2;
}

/* A count of UTF-16 units, or -1, then each unit as one to three bytes. */
static const char *read_string(struct tm_pool *pool, struct tm_cursor *in)
{
    uint32_t size = tm_read_u32(in);
    size_t count = size == UINT32_MAX ? 0 : tm_checked_count(in, size, 1);
    uint16_t *units = tm_resize(pool, NULL, count, sizeof *units);
    for (size_t i = 0; i < count; i++) {
        unsigned unit = tm_read_u8(in);
        unsigned more = bytes_after(unit);
        for (unit &= more ? 0x3FU >> more : 0x7F; more; more--)
            unit = unit << 6 | (tm_read_u8(in) & 0x3FU);
        units[i] = (uint16_t)unit;
    }
    const char *string = tm_from_utf16(pool, (struct tm_span){(const uint8_t *)units, count * sizeof *units});
    tm_release(pool, units);
    return string;
}

struct versions {
    uint32_t version, oldest_reader;
};

/* False for a null. A type that came before is only referred to, and `type` then stays as it is. */
static bool begin_object(struct tm_cursor *in, struct versions *type)
{
    uint8_t tag = tm_read_u8(in);
    if ((tag | 1) != (BEGIN_TAG | 1)) {
        if (tag != NULL_TAG)
            tm_cursor_fail(in);
        return false;
    }
    if (tm_read_u8(in) == REFERENCE_TAG) {
        tm_skip(in, 4);
        return true;
    }
    tm_skip(in, 1);
    type->version = tm_read_u32(in);
    type->oldest_reader = tm_read_u32(in);
    tm_skip(in, tm_read_u32(in) + UINT64_C(1));
    return true;
}

static void end_object(struct tm_cursor *in)
{
    if (tm_read_u8(in) != END_TAG)
        tm_cursor_fail(in);
}

/* Signed, seven bits to a byte, highest first. */
static int64_t read_packed(struct tm_cursor *in)
{
    uint8_t byte = tm_read_u8(in);
    int64_t value = (byte & 0x3F) - (byte & 0x40);
    for (int i = 0; i < 4 && byte & 0x80; i++)
        value = value * 128 + ((byte = tm_read_u8(in)) & 0x7F);
    return value;
}

/* Large objects are filed as `T (Bytes > 1K)`, which would split a type and move its objects as they grow. PerfView
 * also describes every array, as in `T[] (NoPtrs,ElemSize=1)` and `T[] (Bytes > 1K,Ptrs,ElemSize=8)`. */
static const char *without_size_class(struct tm_pool *pool, const char *name)
{
    static const char *const suffixes[] = {" (Bytes > ", " (NoPtrs,ElemSize=", " (Ptrs,ElemSize="};
    for (size_t i = 0; i < TM_COUNT(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            return tm_copy(pool, name, (size_t)(suffix - name));
    }
    return *name ? name : "?";
}

static bool read_node(struct tm_pool *pool, struct tm_cursor in, const tm_ids *sizes, size_t count,
                      struct tm_heap_graph *graph)
{
    int64_t head = read_packed(&in), type = head / 2, index = (int64_t)graph->nodes.count;
    if (head < 0 || !sizes->at || type >= (int64_t)sizes->count)
        return false;
    bool has_own_size = head % 2;
    uint32_t size_of_type = sizes->at[type] == UINT32_MAX ? 0 : sizes->at[type];
    int64_t size = has_own_size ? (uint32_t)read_packed(&in) : size_of_type;
    for (size_t edges = tm_checked_count(&in, (uint64_t)read_packed(&in), 1); edges; edges--) {
        int64_t child = index + read_packed(&in);
        if (child >= 0 && child < (int64_t)count)
            TM_PUSH(pool, &graph->edges, (uint32_t)child);
    }
    TM_PUSH(pool, &graph->nodes, (struct tm_heap_node){size, (uint32_t)type, (uint32_t)graph->edges.count});
    return !in.failed;
}

static void read_graph(struct tm_pool *pool, struct tm_cursor *in, struct tm_heap_graph *graph)
{
    tm_skip(in, 8); /* the total size */
    graph->root = tm_read_u32(in);
    tm_ids sizes = {0};
    for (size_t types = tm_checked_count(in, tm_read_u32(in), 12); types && !in->failed; types--) {
        TM_PUSH(pool, &graph->types, (struct tm_heap_type){without_size_class(pool, read_string(pool, in)), 1});
        TM_PUSH(pool, &sizes, tm_read_u32(in));
        read_string(pool, in); /* its module */
    }
    size_t count = tm_checked_count(in, tm_read_u32(in), 4);
    struct tm_span offsets = tm_read_span(in, 4 * count), records = tm_read_span(in, tm_read_u32(in));
    /* Each edge takes a byte, unless records are made to overlap. */
    for (size_t i = 0; i < count && !in->failed; i++)
        if (!read_node(pool, tm_cursor_at(records, tm_u32_at(offsets, 4 * i)), &sizes, count, graph) ||
            graph->edges.count > records.size)
            tm_cursor_fail(in);
    if (graph->root >= count)
        tm_cursor_fail(in);
}

/* In `[static var T.field]`, where the field starts if T is the type of the object that it points to; else NULL. */
static const char *field_after_value_type(const struct tm_heap_graph *graph, uint32_t node)
{
    uint32_t edge = tm_first_edge(graph, node);
    if (edge == graph->nodes.at[node].edges_end)
        return NULL;
    const char *value_type = graph->types.at[graph->nodes.at[graph->edges.at[edge]].type].name;
    const char *name = graph->types.at[graph->nodes.at[node].type].name + strlen(TM_STATIC_FIELD_MARK);
    if (!tm_starts_with(name, value_type) || name[strlen(value_type)] != '.')
        return NULL;
    return name + strlen(value_type) + 1;
}

/* CoreCLR logs the type of a static field's value, where Mono and PerfView give the class that declares the field.
 * `System.Action.Changed` would send a reader to the wrong class, so a dump in which most are like that loses them. */
static void drop_value_types_from_fields(struct tm_pool *pool, struct tm_heap_graph *graph)
{
    size_t field_count = 0;
    tm_ids misnamed = {0};
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        if (!tm_is_static_field(graph, node))
            continue;
        field_count++;
        if (field_after_value_type(graph, node))
            TM_PUSH(pool, &misnamed, node);
    }
    if (misnamed.count <= field_count / 2)
        return;
    TM_EACH(uint32_t, node, &misnamed) {
        const char *field = field_after_value_type(graph, *node);
        if (field)
            graph->types.at[graph->nodes.at[*node].type].name = tm_format(pool, TM_STATIC_FIELD_MARK "%s", field);
    }
}

/* Gives the path of a module. */
static const char *read_module(struct tm_pool *pool, struct tm_cursor *in)
{
    const char *path = read_string(pool, in);
    tm_skip(in, 20);       /* its base, size and time */
    read_string(pool, in); /* its PDB */
    tm_skip(in, 20);       /* the PDB's GUID and age */
    end_object(in);
    return path;
}

/* The types of a Native AOT program are offsets in its module. False if they cannot be read, or are of several. */
static bool read_type_offsets(struct tm_pool *pool, struct tm_cursor *in, struct tm_heap_graph *graph,
                              struct tm_gcdump *out)
{
    const char *path = NULL;
    tm_skip(in, 4); /* a reference to the end of this part */
    size_t count = tm_read_u32(in);
    for (size_t i = 0; i < count && i < graph->types.count && !in->failed; i++) {
        uint32_t offset = tm_read_u32(in);
        struct versions module = {0};
        bool has_module = tm_left(in) && *in->at != NULL_TAG;
        if (has_module && *in->at == REFERENCE_TAG) {
            tm_skip(in, 5);
        } else if (begin_object(in, &module)) {
            if (path)
                return false;
            path = read_module(pool, in);
        }
        graph->types.at[i].offset = has_module ? offset : 0;
        read_string(pool, in); /* its size class */
    }
    end_object(in);
    if (in->failed || count > graph->types.count)
        return false;
    out->aot_path = path;
    return true;
}

static void skip_heap_infos(struct tm_cursor *in)
{
    struct versions type = {0}, segment = {0};
    if (begin_object(in, &type)) /* of JavaScript */
        end_object(in);
    if (!begin_object(in, &type))
        return;
    tm_skip(in, 8);
    for (uint32_t count = tm_read_u32(in); count && begin_object(in, &segment); count--) {
        tm_skip(in, segment.version ? 56 : 48);
        end_object(in);
    }
    end_object(in);
}

/* Gives the log of the tool that took the snapshot. */
static const char *read_details(struct tm_pool *pool, struct tm_cursor *in, struct tm_heap_graph *graph,
                                struct tm_gcdump *out)
{
    tm_skip(in, 8 * (uint64_t)tm_read_u32(in)); /* addresses */
    if (tm_left(in) && *in->at == BYTE_TAG)
        out->pointer_size = tm_read_u16(in) >> 8 ? 8 : 4;
    end_object(in);
    tm_skip(in, 9); /* a flag, and the average multipliers */
    skip_heap_infos(in);
    const char *log = read_string(pool, in);
    tm_skip(in, 8);        /* a local time, of no known zone */
    read_string(pool, in); /* the machine */
    const char *name = read_string(pool, in);
    uint32_t pid = tm_read_u32(in);
    tm_skip(in, 16);
    for (size_t i = 0, count = tm_checked_count(in, tm_read_u32(in), 4); i < count && i < graph->types.count; i++) {
        double scale = tm_read_f32(in);
        graph->types.at[i].scale = scale > 1 ? scale : 1;
    }
    if (!in->failed && pid)
        out->pid = pid;
    if (!in->failed && *name)
        out->process_name = name;
    return log;
}

bool tm_gcdump_recognize(struct tm_source *source)
{
    return tm_sniff_serialized(source) == TM_SERIALIZED_HEAP;
}

bool tm_gcdump_read(struct tm_pool *pool, struct tm_source *source, struct tm_gcdump *out, struct tm_notes *notes,
                    struct tm_error *error)
{
    struct tm_span bytes = tm_source_peek(source, SIZE_MAX);
    struct tm_cursor in = tm_cursor_at(bytes, SERIALIZER_SIZE);
    struct versions dump = {0}, graph_type = {0};
    if (begin_object(&in, &dump) && !in.failed && (dump.version < 9 || dump.oldest_reader > 10))
        return tm_fail(
            error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
            "has gcdump version %u, and tracemill reads 9 and 10; take it again with a current dotnet-gcdump",
            dump.version);
    struct tm_heap_graph *graph = TM_NEW(pool, struct tm_heap_graph);
    if (!begin_object(&in, &graph_type))
        tm_cursor_fail(&in);
    read_graph(pool, &in, graph);
    if (in.failed)
        return tm_fail(error, TM_ERROR_DAMAGED, tm_offset(&in),
                       "the heap snapshot is cut short or damaged inside its graph of objects; copy the file again, or "
                       "take it anew");
    drop_value_types_from_fields(pool, graph);
    out->graph = graph;
    if (graph_type.oldest_reader && !read_type_offsets(pool, &in, graph, out)) {
        tm_warn(notes, "this snapshot leaves some types to be named from PDBs; those stay unnamed, and if it was "
                       "thinned out, its counts are not scaled up");
        tm_judge_gcdump(pool, graph, "", notes);
        return true;
    }
    tm_judge_gcdump(pool, graph, read_details(pool, &in, graph, out), notes);
    if (source->error.kind || !tm_cursor_check(&in, "the end of the heap snapshot", error))
        tm_warn_damage(notes, source->error.kind ? &source->error : error);
    return true;
}
