/* pprof.c: tables may follow the samples that use them, so the message is walked once for each layer. */
#include <inttypes.h>

#include "base/text.h"
#include "base/wire.h"
#include "import/import.h"
#include "names/own_code.h"

enum { MOST_COLUMNS = 64, MOST_LABELS = 64, MOST_FRAMES = 16384 };

/* The field numbers of proto/profile.proto. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME = 9, DURATION, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE, FIELDS };
enum { ID = 1 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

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
    uint64_t numbers[FIELDS];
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

/* A field that is absent is 0. */
struct numbers {
    uint64_t of[MAPPING_BUILD_ID + 1];
};

static struct numbers read_numbers(struct reader *reader, struct tm_wire_field message)
{
    struct numbers numbers = {0};
    for (struct tm_wire_field field; tm_wire_next(&message.body, &field);)
        if (field.number < TM_COUNT(numbers.of) && field.wire == TM_WIRE_VARINT)
            numbers.of[field.number] = field.value;
    if (message.body.failed || message.wire != TM_WIRE_BYTES)
        refuse(reader, "a field is malformed");
    return numbers;
}

static uint32_t text_at(struct reader *reader, uint64_t index)
{
    if (index < reader->strings.count)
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
    struct numbers numbers = read_numbers(reader, field);
    struct tm_value_type type = {.type = tm_tree_text(reader->tree, text_at(reader, numbers.of[TYPE_NAME])),
                                 .unit = tm_tree_text(reader->tree, text_at(reader, numbers.of[TYPE_UNIT]))};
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

static int64_t scaled(uint64_t value, int64_t scale)
{
    int64_t product;
    if (__builtin_mul_overflow((int64_t)value, scale, &product) || product == INT64_MIN)
        return (int64_t)value < 0 ? -INT64_MAX : INT64_MAX;
    return product;
}

static void read_mapping(struct reader *reader, struct tm_wire_field field)
{
    struct numbers numbers = read_numbers(reader, field);
    struct mapping *mapping = add_row(reader, &reader->mappings, numbers.of[ID]);
    mapping->bias = numbers.of[MAPPING_START] - numbers.of[MAPPING_OFFSET];
    mapping->file = text_at(reader, numbers.of[MAPPING_FILE]);
    mapping->build_id = text_at(reader, numbers.of[MAPPING_BUILD_ID]);
    mapping->relative = !numbers.of[MAPPING_START] && !numbers.of[MAPPING_LIMIT];
}

static void read_function(struct reader *reader, struct tm_wire_field field)
{
    struct numbers numbers = read_numbers(reader, field);
    struct function *function = add_row(reader, &reader->functions, numbers.of[ID]);
    const char *name = tm_tree_text(reader->tree, text_at(reader, numbers.of[FUNCTION_NAME]));
    const char *system_name = tm_tree_text(reader->tree, text_at(reader, numbers.of[FUNCTION_SYSTEM_NAME]));
    /* In our own files it is the name with its arguments. In others it is a mangled symbol. */
    bool adds_arguments = tm_starts_with(system_name, name) && system_name[strlen(name)] == '(';
    function->frame = tm_frame_named(reader->tree, !*name || adds_arguments ? system_name : name);
    function->frame.file = text_at(reader, numbers.of[FUNCTION_FILE]);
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

static void read_location(struct reader *reader, struct tm_wire_field message)
{
    if (message.number != LOCATION)
        return;
    struct numbers numbers = read_numbers(reader, message);
    struct location *location = add_row(reader, &reader->locations, numbers.of[ID]);
    const struct mapping *mapping = NULL;
    if (numbers.of[LOCATION_MAPPING])
        mapping = find_row(reader, &reader->mappings, numbers.of[LOCATION_MAPPING], "a mapping id is unknown");
    location->first = reader->lines.count;
    struct tm_frame frame = {0};
    for (struct tm_wire_field field; !reader->failed && tm_wire_next(&message.body, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        /* A further line shows that the one before it was inlined. */
        frame.inlined = true;
        if (location->count++)
            add_line(reader, frame, mapping, numbers.of[LOCATION_ADDRESS]);
        struct numbers line = read_numbers(reader, field);
        const struct function *function = NULL;
        if (line.of[LINE_FUNCTION])
            function = find_row(reader, &reader->functions, line.of[LINE_FUNCTION], "a function id is unknown");
        frame = function ? function->frame : (struct tm_frame){0};
        frame.line = line.of[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)line.of[LINE_NUMBER] : 0;
    }
    add_line(reader, frame, mapping, numbers.of[LOCATION_ADDRESS]);
    location->count = reader->lines.count - location->first;
}

/* Stops at one frame too many. */
static void add_frames(struct reader *reader, uint64_t id)
{
    const struct location *location = find_row(reader, &reader->locations, id, "a location id is unknown");
    for (size_t i = 0; location && i < location->count && reader->frames.count <= MOST_FRAMES; i++)
        TM_PUSH(reader->pool, &reader->frames, reader->lines.at[location->first + i]);
}

static struct tm_node_id make_stack(struct reader *reader)
{
    struct tm_stack_tree *tree = reader->tree;
    tm_ids *frames = &reader->frames;
    if (!frames->count)
        return tm_tree_push_named(tree, (struct tm_node_id){0}, TM_NO_STACK_MARK);
    if (frames->count > MOST_FRAMES) {
        frames->count = MOST_FRAMES;
        frames->at[MOST_FRAMES - 1] = tm_tree_add_frame(tree, tm_frame_named(tree, TM_TRUNCATED_MARK));
        tm_warn(reader->notes, "stacks of more than %d frames lost their outermost ones", MOST_FRAMES);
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

static struct tm_label read_label(struct reader *reader, struct tm_wire_field field)
{
    struct numbers numbers = read_numbers(reader, field);
    struct tm_label label = {.number = (int64_t)numbers.of[LABEL_NUMBER]};
    label.key = text_at(reader, numbers.of[LABEL_KEY]);
    label.text = text_at(reader, numbers.of[LABEL_TEXT]);
    label.unit = text_at(reader, numbers.of[LABEL_UNIT]);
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

static void read_sample(struct reader *reader, struct tm_wire_field message)
{
    int64_t values[MOST_COLUMNS];
    struct tm_label labels[MOST_LABELS];
    size_t value_count = 0, label_count = 0;
    reader->frames.count = 0;
    for (struct tm_wire_field field; tm_wire_next(&message.body, &field);) {
        bool is_list = field.number == SAMPLE_LOCATION || field.number == SAMPLE_VALUE;
        while (is_list && tm_left(&field.body)) {
            uint64_t number = tm_read_varint(&field.body);
            if (field.number == SAMPLE_LOCATION)
                add_frames(reader, number);
            else if (value_count++ < reader->column_count)
                values[value_count - 1] = scaled(number, reader->scales[value_count - 1]);
        }
        if (field.body.failed || (is_list && field.wire != TM_WIRE_VARINT && field.wire != TM_WIRE_BYTES))
            tm_cursor_fail(&message.body);
        else if (field.number == SAMPLE_LABEL && label_count < MOST_LABELS)
            labels[label_count++] = read_label(reader, field);
        else if (field.number == SAMPLE_LABEL)
            tm_warn(reader->notes, "only the first %d labels of a sample were kept", MOST_LABELS);
    }
    if (message.body.failed)
        refuse(reader, "a sample is malformed");
    if (value_count != reader->column_count)
        refuse(reader, "a sample does not have one value for each sample type");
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
        const char *comment = tm_tree_text(reader->tree, text_at(reader, tm_read_varint(&field.body)));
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
        reader->numbers[field.number] = field.value;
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
    if (has_data(profile, profile->shown) && !has_data(profile, tm_profile_text_column(profile)))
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
