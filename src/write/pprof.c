/* pprof.c: samples go out in small Profile messages, then one with the tables. Joined, they are one message. */
#include "model/sample_order.h"
#include "names/frame_name.h"
#include "names/own_code.h"
#include "names/platform.h"
#include "profile.pb-c.h"
#include "write/formats.h"

enum { BATCH = 1000 };

struct writer {
    struct tm_pool *pool;
    const struct tm_profile *profile;
    struct tm_stack_tree *tree;
    bool moves_arguments; /* from a function's name to its system_name */
    /* Ids are given out in the order of first use, from 1. */
    struct tm_interner strings, locations; /* a location is its frames, innermost first */
    struct tm_table functions, mappings;
    tm_ids location_of;   /* by frame, where a location is that one frame */
    uint32_t native_mark; /* the text */
    tm_ids native_under;  /* by the caller's frame; 0 until it is needed */
    TM_VEC(Pprof__Sample *) batch;
    struct tm_pool *batch_pool;
    tm_ids frames;
    TM_VEC(uint64_t) ids;
};

static int64_t string_id(struct writer *writer, const char *string)
{
    return tm_intern_string(&writer->strings, string);
}

static int64_t text_id(struct writer *writer, uint32_t text)
{
    return string_id(writer, tm_tree_text(writer->tree, text));
}

#define NEW_MESSAGE(pool, type, init) ((type *)tm_copy(pool, &(type)init, sizeof(type)))

static void put_message(const Pprof__Profile *message, struct tm_text *out)
{
    tm_text_reserve(out, pprof__profile__get_packed_size(message));
    out->size += pprof__profile__pack(message, (uint8_t *)out->data + out->size);
}

static void flush_batch(struct writer *writer, struct tm_text *out)
{
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.sample = writer->batch.at;
    message.n_sample = writer->batch.count;
    put_message(&message, out);
    writer->batch.count = 0;
    tm_pool_destroy(writer->batch_pool);
    writer->batch_pool = tm_pool_child(writer->pool);
}

static size_t size_of_name(const struct writer *writer, const char *name)
{
    return writer->moves_arguments ? tm_size_without_arguments(name) : strlen(name);
}

/* A bare [native code] would lead pprof's list of functions and say nothing, so it takes its caller's name, as in
 * `top`. */
static uint32_t frame_to_write(struct writer *writer, struct tm_stack_node node)
{
    struct tm_frame frame = tm_tree_frame(writer->tree, node.frame);
    if (frame.name != writer->native_mark || !node.parent.index)
        return node.frame;
    uint32_t caller = tm_tree_node(writer->tree, node.parent).frame;
    if (tm_tree_frame(writer->tree, caller).kind == TM_FRAME_MARK)
        return node.frame;
    TM_COVER(writer->pool, &writer->native_under, caller);
    if (!writer->native_under.at[caller]) {
        const char *name = tm_frame_name(writer->tree, caller);
        name = tm_format(writer->pool, "%.*s " TM_NATIVE_MARK, (int)size_of_name(writer, name), name);
        frame.recorded = frame.name;
        frame.name = tm_tree_add_text(writer->tree, name);
        writer->native_under.at[caller] = tm_tree_add_frame(writer->tree, frame);
    }
    return writer->native_under.at[caller];
}

static void add_locations(struct writer *writer, struct tm_node_id stack, Pprof__Sample *sample)
{
    writer->ids.count = writer->frames.count = 0;
    while (stack.index) {
        struct tm_stack_node node = tm_tree_node(writer->tree, stack);
        stack = node.parent;
        node.frame = frame_to_write(writer, node);
        TM_COVER(writer->pool, &writer->location_of, node.frame);
        uint32_t location = writer->frames.count ? 0 : writer->location_of.at[node.frame];
        if (!location) {
            bool inlined = tm_tree_frame(writer->tree, node.frame).inlined;
            TM_PUSH(writer->pool, &writer->frames, node.frame);
            if (inlined && stack.index)
                continue;
            location = tm_intern(&writer->locations, writer->frames.at, writer->frames.count * sizeof(uint32_t));
            if (writer->frames.count == 1 && !inlined)
                writer->location_of.at[node.frame] = location;
            writer->frames.count = 0;
        }
        TM_PUSH(writer->pool, &writer->ids, location);
    }
    sample->location_id = tm_copy(writer->batch_pool, writer->ids.at, writer->ids.count * sizeof(uint64_t));
    sample->n_location_id = writer->ids.count;
}

static Pprof__Sample *new_sample(struct writer *writer, struct tm_sample_key key)
{
    struct tm_pool *pool = writer->batch_pool;
    Pprof__Sample *sample = NEW_MESSAGE(pool, Pprof__Sample, PPROF__SAMPLE__INIT);
    add_locations(writer, key.stack, sample);
    sample->n_value = writer->profile->column_count;
    sample->value = TM_ARRAY(pool, int64_t, sample->n_value);
    const struct tm_label *labels = tm_profile_labels(writer->profile, key.labels, &sample->n_label);
    sample->label = TM_ARRAY(pool, Pprof__Label *, sample->n_label);
    for (size_t i = 0; i < sample->n_label; i++) {
        Pprof__Label *label = sample->label[i] = NEW_MESSAGE(pool, Pprof__Label, PPROF__LABEL__INIT);
        label->key = text_id(writer, labels[i].key);
        label->str = text_id(writer, labels[i].text);
        label->num = labels[i].number;
        label->num_unit = text_id(writer, labels[i].unit);
    }
    return sample;
}

static void write_samples(struct writer *writer, struct tm_text *out)
{
    tm_ids order = tm_sorted_samples(writer->pool, writer->profile);
    Pprof__Sample *sample = NULL;
    struct tm_sample_key last = {0};
    TM_EACH(uint32_t, index, &order) {
        const struct tm_sample *from = tm_profile_sample(writer->profile, *index);
        if (!sample || from->key.stack.index != last.stack.index || from->key.labels != last.labels) {
            if (writer->batch.count == BATCH)
                flush_batch(writer, out);
            sample = new_sample(writer, last = from->key);
            TM_PUSH(writer->pool, &writer->batch, sample);
        }
        for (size_t i = 0; i < sample->n_value; i++)
            sample->value[i] = tm_add(sample->value[i], from->values[i]);
    }
    flush_batch(writer, out);
}

struct pair_row {
    uint32_t first, second;
    bool has_lines, has_own_code; /* of a mapping */
    bool is_native_mark;          /* of a function */
};

static Pprof__Location *new_location(struct writer *writer, uint32_t id)
{
    struct tm_span frames = writer->locations.keys.at[id];
    Pprof__Location *location = NEW_MESSAGE(writer->pool, Pprof__Location, PPROF__LOCATION__INIT);
    location->id = id;
    location->n_line = frames.size / sizeof(uint32_t);
    location->line = TM_ARRAY(writer->pool, Pprof__Line *, location->n_line);
    struct tm_frame frame = {0};
    for (size_t i = 0; i < location->n_line; i++) {
        frame = tm_tree_frame(writer->tree, tm_u32_at(frames, i * sizeof(uint32_t)));
        Pprof__Line *line = location->line[i] = NEW_MESSAGE(writer->pool, Pprof__Line, PPROF__LINE__INIT);
        uint32_t function = tm_table_index(&writer->functions, (uint32_t[]){frame.name, frame.file});
        if (frame.recorded == writer->native_mark)
            ((struct pair_row *)tm_table_row(&writer->functions, function))->is_native_mark = true;
        line->function_id = 1 + function;
        line->line = frame.line;
    }
    uint32_t mapping = tm_table_index(&writer->mappings, (uint32_t[]){frame.module, frame.build_id});
    struct pair_row *row = tm_table_row(&writer->mappings, mapping);
    row->has_lines |= frame.line != 0;
    row->has_own_code = row->has_own_code || (frame.module && tm_is_own_frame(writer->tree, frame));
    location->mapping_id = 1 + mapping;
    location->address = frame.address;
    return location;
}

/* pprof shortens a name at its last dot, even one among the arguments, so only system_name has those. That stays empty
 * where it would equal the name, or pprof would strip every bracket from the name. */
static Pprof__Function *new_function(struct writer *writer, uint32_t index)
{
    const struct pair_row *row = tm_table_row(&writer->functions, index);
    Pprof__Function *function = NEW_MESSAGE(writer->pool, Pprof__Function, PPROF__FUNCTION__INIT);
    function->id = index + 1;
    const char *name = tm_tree_text(writer->tree, row->first);
    size_t size = size_of_name(writer, name);
    function->name = tm_intern(&writer->strings, name, size);
    if (row->is_native_mark)
        function->system_name = string_id(writer, TM_NATIVE_MARK);
    else if (name[size])
        function->system_name = string_id(writer, name);
    function->filename = text_id(writer, row->second);
    return function;
}

/* Without has_functions, pprof goes looking for the binary. */
static Pprof__Mapping *new_mapping(struct writer *writer, uint32_t index)
{
    const struct pair_row *row = tm_table_row(&writer->mappings, index);
    Pprof__Mapping *mapping = NEW_MESSAGE(writer->pool, Pprof__Mapping, PPROF__MAPPING__INIT);
    mapping->id = index + 1;
    mapping->filename = text_id(writer, row->first);
    mapping->build_id = text_id(writer, row->second);
    mapping->has_functions = true;
    mapping->has_filenames = mapping->has_line_numbers = row->has_lines;
    return mapping;
}

static void swap_with_first(Pprof__Profile *message, uint32_t index)
{
    Pprof__Mapping *first = message->mapping[0], *other = message->mapping[index];
    message->mapping[0] = other;
    message->mapping[index] = first;
    other->id = 1;
    first->id = index + 1;
    for (size_t i = 0; i < message->n_location; i++) {
        Pprof__Location *location = message->location[i];
        if (location->mapping_id == 1)
            location->mapping_id = index + 1;
        else if (location->mapping_id == index + 1)
            location->mapping_id = 1;
    }
}

/* pprof takes the first mapping for the program, and titles its pages with it. Parca wants the ids to count
 * up from 1 all the same. */
static void put_program_first(struct writer *writer, Pprof__Profile *message)
{
    uint32_t program = TM_ABSENT;
    for (uint32_t i = 0; i < writer->mappings.count; i++) {
        const struct pair_row *row = tm_table_row(&writer->mappings, i);
        if (row->has_own_code) {
            program = i;
            break;
        }
        if (program == TM_ABSENT && row->first && !tm_is_platform_module(tm_tree_text(writer->tree, row->first)))
            program = i;
    }
    if (program != TM_ABSENT)
        swap_with_first(message, program);
}

static void add_comments(struct writer *writer, Pprof__Profile *message)
{
    tm_strings modules = {0};
    TM_EACH_ROW(const struct pair_row, mapping, &writer->mappings)
        TM_PUSH(writer->pool, &modules, tm_tree_text(writer->tree, mapping->first));
    tm_strings own = tm_own_code_comments(writer->pool, writer->tree, &modules);
    message->comment = TM_ARRAY(writer->pool, int64_t, writer->profile->comments.count + own.count);
    TM_EACH(const char *, comment, &writer->profile->comments)
        message->comment[message->n_comment++] = string_id(writer, *comment);
    TM_EACH(const char *, comment, &own)
        message->comment[message->n_comment++] = string_id(writer, *comment);
}

static Pprof__ValueType *new_type(struct writer *writer, struct tm_value_type from)
{
    Pprof__ValueType *type = NEW_MESSAGE(writer->pool, Pprof__ValueType, PPROF__VALUE_TYPE__INIT);
    type->type = string_id(writer, from.type);
    type->unit = string_id(writer, from.unit);
    return type;
}

static void write_tables(struct writer *writer, struct tm_text *out)
{
    const struct tm_profile *profile = writer->profile;
    struct tm_pool *pool = writer->pool;
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.location = TM_ARRAY(pool, Pprof__Location *, writer->locations.keys.count);
    for (uint32_t id = 1; id < writer->locations.keys.count; id++)
        message.location[message.n_location++] = new_location(writer, id);
    message.function = TM_ARRAY(pool, Pprof__Function *, writer->functions.count);
    for (uint32_t i = 0; i < writer->functions.count; i++)
        message.function[message.n_function++] = new_function(writer, i);
    message.mapping = TM_ARRAY(pool, Pprof__Mapping *, writer->mappings.count);
    for (uint32_t i = 0; i < writer->mappings.count; i++)
        message.mapping[message.n_mapping++] = new_mapping(writer, i);
    put_program_first(writer, &message);
    message.period_type = new_type(writer, profile->period_type);
    message.period = profile->period;
    message.time_nanos = profile->start_utc;
    message.duration_nanos = profile->duration;
    message.default_sample_type = string_id(writer, profile->columns[profile->shown].type);
    add_comments(writer, &message);
    message.string_table = TM_ARRAY(pool, ProtobufCBinaryData, writer->strings.keys.count);
    TM_EACH(struct tm_span, string, &writer->strings.keys)
        message.string_table[message.n_string_table++] = (ProtobufCBinaryData){string->size, (uint8_t *)string->data};
    put_message(&message, out);
}

void tm_pprof_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    const struct tm_profile *profile = output->profile;
    struct writer writer = {.pool = scratch,
                            .profile = profile,
                            .tree = profile->tree,
                            .moves_arguments = output->style == TM_STYLE_DEFAULT,
                            .strings = tm_interner_make(scratch),
                            .locations = tm_interner_make(scratch)};
    writer.functions = writer.mappings = tm_table_make(scratch, 2 * sizeof(uint32_t), sizeof(struct pair_row));
    writer.native_mark = tm_tree_add_text(profile->tree, TM_NATIVE_MARK);
    writer.batch_pool = tm_pool_child(scratch);
    Pprof__Profile head = PPROF__PROFILE__INIT;
    head.sample_type = TM_ARRAY(scratch, Pprof__ValueType *, profile->column_count);
    for (size_t i = 0; i < profile->column_count; i++)
        head.sample_type[head.n_sample_type++] = new_type(&writer, profile->columns[i]);
    put_message(&head, out);
    write_samples(&writer, out);
    write_tables(&writer, out);
}
