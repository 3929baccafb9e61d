/* pprof.c: tables may follow the samples that use them, so the message is walked once for each layer.
 * protobuf-c unpacks one of its fields at a time, since it gives nothing of a message that is cut. */
#include <inttypes.h>

#include "base/text.h"
#include "base/wire.h"
#include "import/import.h"
#include "names/frame_name.h"
#include "names/own_code.h"
#include "profile.pb-c.h"

enum { MOST_COLUMNS = 64, MOST_LABELS = 64, MOST_UNPACKED_BYTES = 32768 };

/* The field numbers of Profile in proto/profile.proto. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME = 9, DURATION, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE, FIELDS };

struct mapping {
    uint64_t id, bias;
    uint32_t file, build_id;
    bool relative; /* no place in memory, as in our own files, which have addresses only if they were asked for */
};

struct function {
    uint64_t id;
    struct tm_frame frame;
};

struct location {
    uint64_t id;
    size_t first, count; /* in `lines` */
};

struct reader {
    struct tm_pool *pool;
    struct tm_stack_tree *tree;
    struct tm_notes *notes;
    struct tm_error *error;
    struct tm_profile *profile;
    bool failed;
    uint64_t offset; /* of the field at hand */
    int64_t numbers[FIELDS];
    struct tm_pool *unpacked; /* the last few messages */
    size_t unpacked_bytes;
    struct tm_text text;
    tm_ids strings, lines; /* as texts and frames of the tree */
    struct tm_table mappings, functions, locations;
    struct tm_value_type columns[MOST_COLUMNS], period_type;
    int64_t scales[MOST_COLUMNS], period_scale;
    size_t column_count;
    tm_ids frames;                     /* of the sample at hand, leaf first */
    TM_VEC(struct tm_stack_node) last; /* the previous stack, root first; `parent` is the stack down to `frame` */
    struct tm_interner label_lists;
    tm_ids label_sets; /* by list */
};

static void refuse(struct reader *reader, const char *what)
{
    if (!reader->failed)
        tm_error_set(reader->error, TM_ERROR_DAMAGED, reader->offset,
                     "is a damaged pprof file: %s; copy or write it again", what);
    reader->failed = true;
}

/* All that protobuf-c holds is in this pool, so a failed allocation may jump out of it. */
static void *allocate(void *context, size_t size)
{
    struct reader *reader = context;
    reader->unpacked_bytes += size;
    return tm_alloc(reader->unpacked, 1, size);
}

static void leave_to_pool(void *context, void *block)
{
    (void)context;
    (void)block;
}

/* The message holds until the next call. NULL if it is malformed. */
static const void *unpack(struct reader *reader, const ProtobufCMessageDescriptor *type, struct tm_wire_field field)
{
    if (reader->unpacked_bytes > MOST_UNPACKED_BYTES) {
        tm_pool_destroy(reader->unpacked);
        reader->unpacked = tm_pool_child(reader->pool);
        reader->unpacked_bytes = 0;
    }
    ProtobufCAllocator allocator = {.alloc = allocate, .free = leave_to_pool, .allocator_data = reader};
    struct tm_span bytes = tm_read_rest(&field.body);
    const void *message = NULL;
    if (field.wire == TM_WIRE_BYTES)
        message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
    if (!message)
        refuse(reader, field.number == SAMPLE ? "a sample is malformed" : "a field is malformed");
    return message;
}

static uint32_t text_at(struct reader *reader, int64_t index)
{
    if ((uint64_t)index < reader->strings.count)
        return reader->strings.at[index];
    refuse(reader, "a string index is outside the string table");
    return 0;
}

static void *add_row(struct reader *reader, struct tm_table *table, uint64_t id)
{
    if (!id || tm_table_find(table, &id))
        refuse(reader, "an id is 0 or is used twice");
    return tm_table_put(table, &id);
}

/* Ids nearly always run 1, 2, 3... */
static const void *find_row(struct reader *reader, const struct tm_table *table, uint64_t id, const char *unknown)
{
    const uint64_t *row = id && id <= table->count ? tm_table_row(table, (uint32_t)(id - 1)) : NULL;
    if (!row || *row != id)
        row = tm_table_find(table, &id);
    if (!row)
        refuse(reader, unknown);
    return row;
}

static void read_string(struct reader *reader, struct tm_wire_field field)
{
    reader->text.size = 0;
    tm_put_utf8(&reader->text, tm_read_rest(&field.body));
    if (!reader->strings.count && reader->text.size)
        refuse(reader, "the first string is not empty");
    TM_PUSH(reader->pool, &reader->strings, tm_tree_add_text(reader->tree, tm_text_string(&reader->text)));
}

static struct tm_value_type read_type(struct reader *reader, struct tm_wire_field field, int64_t *scale)
{
    static const struct {
        const char *name, *symbol;
        int64_t nanoseconds;
    } times[] = {{"nanosecond", "ns", 1},     {"microsecond", "us", 1000},    {"millisecond", "ms", 1000000},
                 {"second", "s", 1000000000}, {"minute", "min", 60000000000}, {"hour", "hr", 3600000000000}};
    const Pprof__ValueType *message = unpack(reader, &pprof__value_type__descriptor, field);
    if (!message)
        return (struct tm_value_type){.type = "", .unit = ""};
    struct tm_value_type type = {.type = tm_tree_text(reader->tree, text_at(reader, message->type)),
                                 .unit = tm_tree_text(reader->tree, text_at(reader, message->unit))};
    *scale = 1;
    for (size_t i = 0; i < TM_COUNT(times); i++) {
        const char *rest = tm_starts_with(type.unit, times[i].name) ? type.unit + strlen(times[i].name) : "?";
        if (!*rest || strcmp(rest, "s") == 0 || strcmp(type.unit, times[i].symbol) == 0) {
            *scale = times[i].nanoseconds;
            return (struct tm_value_type){.type = type.type, .unit = "nanoseconds"};
        }
    }
    return type;
}

static int64_t scaled(int64_t value, int64_t scale)
{
    int64_t product;
    if (__builtin_mul_overflow(value, scale, &product) || product == INT64_MIN)
        return value < 0 ? -INT64_MAX : INT64_MAX;
    return product;
}

static void read_mapping(struct reader *reader, struct tm_wire_field field)
{
    const Pprof__Mapping *message = unpack(reader, &pprof__mapping__descriptor, field);
    if (!message)
        return;
    struct mapping *mapping = add_row(reader, &reader->mappings, message->id);
    mapping->bias = message->memory_start - message->file_offset;
    mapping->file = text_at(reader, message->filename);
    mapping->build_id = text_at(reader, message->build_id);
    mapping->relative = !message->memory_start && !message->memory_limit;
}

static void read_function(struct reader *reader, struct tm_wire_field field)
{
    const Pprof__Function *message = unpack(reader, &pprof__function__descriptor, field);
    if (!message)
        return;
    struct function *function = add_row(reader, &reader->functions, message->id);
    const char *name = tm_tree_text(reader->tree, text_at(reader, message->name));
    const char *system_name = tm_tree_text(reader->tree, text_at(reader, message->system_name));
    /* In our own files it is the name with its arguments, or a mark without its caller. In others it is a mangled
     * symbol. */
    bool adds_arguments = tm_starts_with(system_name, name) && system_name[strlen(name)] == '(';
    bool is_native_mark = strcmp(system_name, TM_NATIVE_MARK) == 0;
    function->frame = tm_frame_named(reader->tree, !*name || adds_arguments || is_native_mark ? system_name : name);
    function->frame.file = text_at(reader, message->filename);
}

static void read_tables(struct reader *reader, struct tm_wire_field field)
{
    if (field.number == SAMPLE_TYPE && reader->column_count == MOST_COLUMNS) {
        tm_error_set(reader->error, TM_ERROR_LIMIT, reader->offset,
                     "has more than %d sample types; write it with fewer", MOST_COLUMNS);
        reader->failed = true;
    } else if (field.number == SAMPLE_TYPE) {
        size_t column = reader->column_count++;
        reader->columns[column] = read_type(reader, field, &reader->scales[column]);
    } else if (field.number == PERIOD_TYPE) {
        reader->period_type = read_type(reader, field, &reader->period_scale);
    } else if (field.number == MAPPING) {
        read_mapping(reader, field);
    } else if (field.number == FUNCTION) {
        read_function(reader, field);
    }
}

/* `frame` has no name where the location has no function. */
static void add_line(struct reader *reader, struct tm_frame frame, const struct mapping *mapping, uint64_t address)
{
    if (mapping) {
        address -= mapping->bias;
        frame.module = mapping->file;
        frame.build_id = mapping->build_id;
        frame.address = mapping->relative ? address : 0;
    }
    if (!frame.name) {
        const char *module = tm_base_name(tm_tree_text(reader->tree, frame.module));
        reader->text.size = 0;
        tm_putf(&reader->text, "%s%s0x%" PRIx64, module, *module ? "+" : "", address);
        frame.name = tm_tree_add_text(reader->tree, tm_text_string(&reader->text));
        frame.kind = TM_FRAME_UNNAMED;
    }
    TM_PUSH(reader->pool, &reader->lines, tm_tree_add_frame(reader->tree, frame));
}

static struct tm_frame frame_of_line(struct reader *reader, const Pprof__Line *line)
{
    const struct function *function = NULL;
    if (line->function_id)
        function = find_row(reader, &reader->functions, line->function_id, "a function id is unknown");
    struct tm_frame frame = function ? function->frame : (struct tm_frame){0};
    frame.line = (uint64_t)line->line <= UINT32_MAX ? (uint32_t)line->line : 0;
    return frame;
}

static void read_location(struct reader *reader, struct tm_wire_field field)
{
    const Pprof__Location *message =
        field.number == LOCATION ? unpack(reader, &pprof__location__descriptor, field) : NULL;
    if (!message)
        return;
    struct location *location = add_row(reader, &reader->locations, message->id);
    const struct mapping *mapping = NULL;
    if (message->mapping_id)
        mapping = find_row(reader, &reader->mappings, message->mapping_id, "a mapping id is unknown");
    location->first = reader->lines.count;
    for (size_t i = 0; i < message->n_line; i++) {
        struct tm_frame frame = frame_of_line(reader, message->line[i]);
        frame.inlined = i + 1 < message->n_line;
        add_line(reader, frame, mapping, message->address);
    }
    if (!message->n_line)
        add_line(reader, (struct tm_frame){0}, mapping, message->address);
    location->count = reader->lines.count - location->first;
}

/* Stops at one frame too many. */
static void add_frames(struct reader *reader, uint64_t id)
{
    const struct location *location = find_row(reader, &reader->locations, id, "a location id is unknown");
    for (size_t i = 0; location && i < location->count && reader->frames.count <= TM_MOST_IMPORTED_FRAMES; i++)
        TM_PUSH(reader->pool, &reader->frames, reader->lines.at[location->first + i]);
}

static struct tm_node_id make_stack(struct reader *reader)
{
    struct tm_stack_tree *tree = reader->tree;
    tm_ids *frames = &reader->frames;
    if (!frames->count)
        return tm_tree_push_named(tree, (struct tm_node_id){0}, TM_NO_STACK_MARK);
    if (frames->count > TM_MOST_IMPORTED_FRAMES) {
        frames->count = TM_MOST_IMPORTED_FRAMES;
        frames->at[TM_MOST_IMPORTED_FRAMES - 1] = tm_tree_add_frame(tree, tm_frame_named(tree, TM_TRUNCATED_MARK));
        tm_warn(reader->notes, "stacks of more than %d frames lost their outermost ones", TM_MOST_IMPORTED_FRAMES);
    }
    /* Neighbours tend to share their outer frames, which then need no search. */
    struct tm_node_id stack = {0};
    for (size_t depth = 0; depth < frames->count; depth++) {
        uint32_t frame = frames->at[frames->count - 1 - depth];
        if (depth == reader->last.count || reader->last.at[depth].frame != frame) {
            reader->last.count = depth;
            TM_PUSH(reader->pool, &reader->last,
                    (struct tm_stack_node){.parent = tm_tree_push(tree, stack, frame), .frame = frame});
        }
        stack = reader->last.at[depth].parent;
    }
    return stack;
}

static struct tm_label read_label(struct reader *reader, const Pprof__Label *message)
{
    struct tm_label label = {.number = message->num};
    label.key = text_at(reader, message->key);
    label.text = text_at(reader, message->str);
    label.unit = text_at(reader, message->num_unit);
    return label.text ? (struct tm_label){.key = label.key, .text = label.text} : label;
}

static uint32_t make_labels(struct reader *reader, const struct tm_label *labels, size_t count)
{
    if (!count)
        return 0;
    uint32_t list = tm_intern(&reader->label_lists, labels, count * sizeof *labels);
    TM_COVER(reader->pool, &reader->label_sets, list);
    uint32_t *set = &reader->label_sets.at[list];
    for (size_t i = *set ? count : 0; i < count; i++)
        *set = tm_profile_label(reader->profile, *set, labels[i], false);
    return *set;
}

static void read_sample(struct reader *reader, struct tm_wire_field field)
{
    const Pprof__Sample *message = unpack(reader, &pprof__sample__descriptor, field);
    if (!message)
        return;
    if (message->n_value != reader->column_count) {
        refuse(reader, "a sample does not have one value for each sample type");
        return;
    }
    int64_t values[MOST_COLUMNS];
    for (size_t i = 0; i < message->n_value; i++)
        values[i] = scaled(message->value[i], reader->scales[i]);
    reader->frames.count = 0;
    for (size_t i = 0; i < message->n_location_id; i++)
        add_frames(reader, message->location_id[i]);
    struct tm_label labels[MOST_LABELS];
    size_t label_count = TM_MIN(message->n_label, (size_t)MOST_LABELS);
    for (size_t i = 0; i < label_count; i++)
        labels[i] = read_label(reader, message->label[i]);
    if (label_count < message->n_label)
        tm_warn(reader->notes, "only the first %d labels of a sample were kept", MOST_LABELS);
    if (reader->failed)
        return;
    struct tm_sample_key key = {.stack = make_stack(reader)};
    key.labels = make_labels(reader, labels, label_count);
    tm_profile_add(reader->profile, key, values);
}

/* The field holds one index of a string, or a packed list of them. */
static void read_comments(struct reader *reader, struct tm_wire_field field)
{
    while (tm_left(&field.body) && !reader->failed) {
        const char *comment = tm_tree_text(reader->tree, text_at(reader, (int64_t)tm_read_varint(&field.body)));
        if (!tm_read_own_code_comment(reader->tree, comment))
            TM_PUSH(reader->tree->pool, &reader->profile->comments, comment);
    }
}

static void read_sample_or_comment(struct reader *reader, struct tm_wire_field field)
{
    if (field.number == SAMPLE)
        read_sample(reader, field);
    else if (field.number == COMMENT)
        read_comments(reader, field);
}

static void read_plain(struct reader *reader, struct tm_wire_field field)
{
    bool is_number =
        field.number == TIME || field.number == DURATION || field.number == PERIOD || field.number == DEFAULT_TYPE;
    bool is_bytes = field.number <= STRING;
    if ((is_number && field.wire != TM_WIRE_VARINT) || (is_bytes && field.wire != TM_WIRE_BYTES))
        refuse(reader, "a field has the wrong type");
    else if (is_number)
        reader->numbers[field.number] = (int64_t)field.value;
    else if (field.number == STRING)
        read_string(reader, field);
}

/* Stops quietly at a field that is not whole, and gives the cursor as it stands there. */
static struct tm_cursor walk(struct reader *reader, struct tm_cursor in,
                             void (*read)(struct reader *, struct tm_wire_field))
{
    reader->offset = tm_offset(&in);
    for (struct tm_wire_field field; !reader->failed && tm_wire_next(&in, &field); reader->offset = tm_offset(&in))
        read(reader, field);
    return in;
}

static void make_profile(struct reader *reader)
{
    uint32_t shown = text_at(reader, reader->numbers[DEFAULT_TYPE]);
    if (!reader->column_count)
        refuse(reader, "it has no sample type");
    if (reader->failed)
        return;
    struct tm_profile *profile = tm_profile_create(reader->tree, "", reader->columns, reader->column_count);
    for (size_t i = reader->column_count; shown && i--;)
        if (strcmp(reader->columns[i].type, tm_tree_text(reader->tree, shown)) == 0)
            profile->shown = i;
    profile->period_type = reader->period_type;
    profile->period = scaled(reader->numbers[PERIOD], reader->period_scale);
    profile->start_utc = scaled(reader->numbers[TIME], 1);
    profile->duration = scaled(reader->numbers[DURATION], 1);
    reader->profile = profile;
}

static bool has_data(const struct tm_profile *profile, size_t column)
{
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        if (sample->values[column])
            return true;
    return false;
}

/* The file's own default stands unless it is all zero. Then the last type that has data takes its place. */
static void show_a_column_with_data(struct tm_profile *profile)
{
    if (!has_data(profile, profile->shown)) {
        for (size_t column = 0; column < profile->column_count; column++)
            if (has_data(profile, column))
                profile->shown = column;
    }
    /* Text outputs would prefer a count of samples, even an empty one. */
    if (has_data(profile, profile->shown) && !has_data(profile, tm_profile_folded_column(profile)))
        profile->shown_by_user = true;
    profile->name = profile->columns[profile->shown].type;
}

struct tm_profile *tm_pprof_read(struct tm_source *source, struct tm_stack_tree *tree, struct tm_notes *notes,
                                 struct tm_error *error)
{
    struct tm_cursor in = tm_cursor_over(tm_source_peek(source, SIZE_MAX), source->offset);
    struct tm_error cut = source->error;
    if (cut.kind && cut.kind != TM_ERROR_CUT) {
        *error = cut;
        return NULL;
    }
    struct tm_pool *pool = tm_pool_child(tree->pool);
    struct reader reader = {.pool = pool,
                            .tree = tree,
                            .notes = notes,
                            .error = error,
                            .unpacked = tm_pool_child(pool),
                            .text = {.pool = pool},
                            .mappings = tm_table_make(pool, sizeof(uint64_t), sizeof(struct mapping)),
                            .functions = tm_table_make(pool, sizeof(uint64_t), sizeof(struct function)),
                            .locations = tm_table_make(pool, sizeof(uint64_t), sizeof(struct location)),
                            .period_type = {.type = "", .unit = ""},
                            .period_scale = 1,
                            .label_lists = tm_interner_make(pool)};
    bool whole = !walk(&reader, in, read_plain).failed;
    if (!cut.kind && !reader.failed && (!whole || !reader.strings.count))
        tm_error_set(&cut, TM_ERROR_CUT, reader.offset,
                     "is a pprof file that is cut short or damaged here; copy or write it again");
    walk(&reader, in, read_tables);
    walk(&reader, in, read_location);
    make_profile(&reader);
    walk(&reader, in, read_sample_or_comment);
    if (!reader.failed)
        show_a_column_with_data(reader.profile);
    tm_source_take(source, tm_left(&in));
    tm_pool_destroy(pool);
    /* After a cut, a missing table is only the consequence. */
    if (cut.kind && reader.failed)
        *error = cut;
    else if (cut.kind)
        tm_warn_damage(notes, &cut);
    return reader.failed ? NULL : reader.profile;
}
