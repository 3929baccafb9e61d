/* test_etl_schemas.c: TraceLogging schemas, manifests and merged schemas, whole and damaged. */
#include "support.h"

#include "base/text.h"
#include "decode/etl/schemas.h"

#define BYTES(literal) ((struct tm_span){(const uint8_t *)(literal), sizeof(literal) - 1})

static const uint8_t provider[] = "provider's guid.", class[] = "classic guid....";

static const char manifest[] =
    "<instrumentationManifest><provider name='Shop'><events>"
    "<event value='1' version='2' task='Order' opcode='win:Start' symbol='OrderStart' template='T'/>"
    "<event value='2' task='Order' opcode='win:Info'/><event value='3' symbol='Bare' template='absent'/>"
    "</events><templates><template tid='T'><data name='id' inType='win:Int64'/><data name='n' inType='win:UInt32'/>"
    "<data name='blob' inType='win:Binary' length='n'/><struct name='items' count='n'>"
    "<data name='code' inType='win:UnicodeString' length='3'/></struct>"
    "<data name='lost' inType='win:Int8' count='nowhere'/></template></templates></provider></instrumentationManifest>";

static const char schema[] = "\xFF\xFF\x81\x00Sale\0"
                             "ok\0\x84\x83\x80\x00"  /* a boolean with tags */
                             "pair\0\x27\x02\x00"    /* two of Int32 */
                             "rows\0\xD8\x01k\0\x01" /* an array of structs */
                             "own\0\x6E\x01\x00?"    /* a custom encoding */
                             "last\0\x0C";

/* Checks what every consumer relies on, and returns the depth. */
static size_t checked_depth(struct tm_fields fields)
{
    size_t depth = 0;
    for (size_t i = 0; i < fields.count; i++) {
        const struct tm_field *field = &fields.at[i];
        assert_non_null(field->name);
        assert_true(field->type != TM_FIELD_ARRAY || field->children.count == 1);
        assert_true(field->length_kind != TM_LENGTH_IN_FIELD || field->length < i);
        size_t below = checked_depth(field->children);
        depth = TM_MAX(depth, below + 1);
    }
    assert_true(depth <= TM_MAX_FIELD_NESTING);
    return depth;
}

static const struct tm_field *element_of(const struct tm_field *array, enum tm_field_length kind, uint32_t length)
{
    assert_int_equal(array->type, TM_FIELD_ARRAY);
    assert_int_equal(array->length_kind, kind);
    assert_int_equal(array->length, length);
    return array->children.at;
}

/* In memory of exactly its size, so that a sanitizer sees a read past the end. */
static struct tm_span cut(struct tm_pool *pool, const void *data, size_t size)
{
    return (struct tm_span){size ? memcpy(tm_resize(pool, NULL, size, 1), data, size) : NULL, size};
}

static struct tm_span chunk(struct tm_pool *pool, uint8_t index, uint8_t count, const char *xml, size_t size)
{
    struct tm_text out = {.pool = pool};
    tm_put_bytes(&out, (uint8_t[]){1, 1, 0, 0x5B, count, 0, index, 0}, 8);
    tm_put_bytes(&out, xml, size);
    return tm_text_span(&out);
}

static struct tm_event_type described(struct tm_etl_schemas *schemas, const uint8_t *guid, uint32_t id, uint8_t version)
{
    struct tm_event_type type = {.id = id, .version = version};
    bool known = tm_etl_describe(schemas, guid, &type);
    assert_int_equal(known, type.name != NULL);
    checked_depth(type.fields);
    return type;
}

static struct tm_notes *notes_in(struct tm_pool *pool)
{
    return tm_copy(pool, &(struct tm_notes){.pool = pool}, sizeof(struct tm_notes));
}

static struct tm_etl_schemas *with_manifest(struct tm_pool *pool, const char *xml)
{
    struct tm_etl_schemas *schemas = tm_etl_schemas_create(pool, notes_in(pool));
    tm_etl_learn_manifest(schemas, provider, 1, chunk(pool, 0, 1, xml, strlen(xml)));
    return schemas;
}

static struct tm_etl_schemas *with_info(struct tm_pool *pool, const void *info, size_t size)
{
    struct tm_etl_schemas *schemas = tm_etl_schemas_create(pool, notes_in(pool));
    tm_etl_learn_event_info(schemas, cut(pool, info, size));
    return schemas;
}

/* Event 7, version 1, opcode 9: a count, and that many structs of two bytes. Indexes are half the offsets. */
enum { INFO_WORDS = 104 };
static void make_info(uint16_t *words)
{
    static const uint16_t info[INFO_WORDS] = {
        [16] = 7,   [17] = 1,   [18] = 9 << 8, [26] = 184, [34] = 188, [36] = 194,  [50] = 3, [52] = 2, /* header */
        [58] = 198, [60] = 6,                                                                           /* n */
        [68] = 5,   [70] = 202, [72] = 2,      [73] = 1,                                                /* s */
        [84] = 14,  [89] = 2,                                                                           /* its member */
        [92] = 'P', [94] = 'T', [95] = ' ',    [97] = 'O', [99] = 'n', [101] = 's',
    };
    memcpy(words, info, sizeof info);
    memcpy(words, provider, 16);
    memcpy(words + 8, class, 16);
}

POOL_TEST(tracelogging_gives_names_arrays_and_structs)
{
    struct tm_event_type type = {0};
    tm_etl_describe_tracelogging(pool, BYTES("\x07\0Shop\0"), BYTES(schema), &type);
    assert_string_equal(type.provider, "Shop");
    assert_string_equal(type.name, "Sale");
    assert_int_equal(type.fields.count, 5);
    const struct tm_field *field = type.fields.at;
    assert_int_equal(field[0].type, TM_FIELD_BOOL8);
    assert_int_equal(element_of(field + 1, TM_LENGTH_FIXED, 2)->type, TM_FIELD_I32);
    assert_string_equal(element_of(field + 2, TM_LENGTH_COUNTED, 0)->children.at->name, "k");
    assert_int_equal(element_of(field + 3, TM_LENGTH_SIZED, 0)->type, TM_FIELD_BYTE);
    assert_int_equal(field[4].type, TM_FIELD_DOUBLE);
}

POOL_TEST(a_manifest_gives_names_and_templates)
{
    struct tm_etl_schemas *schemas = with_manifest(pool, manifest);
    assert_string_equal(tm_etl_provider_name(schemas, provider), "Shop");
    assert_string_equal(described(schemas, provider, 2, 0).name, "Order");
    assert_string_equal(described(schemas, provider, 3, 0).name, "Bare");
    assert_null(described(schemas, provider, 1, 0).name);
    struct tm_event_type type = described(schemas, provider, 1, 2);
    assert_string_equal(type.name, "Order/Start");
    assert_string_equal(type.alias, "OrderStart");
    assert_int_equal(type.fields.count, 5);
    assert_int_equal(element_of(type.fields.at + 2, TM_LENGTH_IN_FIELD, 1)->type, TM_FIELD_BYTE);
    const struct tm_field *item = element_of(type.fields.at + 3, TM_LENGTH_IN_FIELD, 1);
    assert_int_equal(element_of(item->children.at, TM_LENGTH_FIXED, 3)->type, TM_FIELD_CHAR16);
    assert_int_equal(type.fields.at[4].type, TM_FIELD_UNKNOWN);
}

POOL_TEST(chunks_join_by_process_and_repeats_cost_nothing)
{
    struct tm_etl_schemas *schemas = tm_etl_schemas_create(pool, notes_in(pool));
    struct tm_span head = chunk(pool, 0, 2, manifest, 99),
                   tail = chunk(pool, 1, 2, manifest + 99, sizeof manifest - 100);
    tm_etl_learn_manifest(schemas, provider, 1, tail);
    tm_etl_learn_manifest(schemas, provider, 2, head);
    assert_null(tm_etl_provider_name(schemas, provider));
    tm_etl_learn_manifest(schemas, provider, 1, head);
    assert_int_equal(described(schemas, provider, 1, 2).fields.count, 5);
    size_t headroom = tm_pool_headroom(pool);
    for (int i = 0; i < 2000; i++)
        tm_etl_learn_manifest(schemas, provider, 1, i % 2 ? tail : head);
    assert_int_equal(tm_pool_headroom(pool), headroom);
}

POOL_TEST(a_manifest_that_declares_entities_is_refused)
{
    const char *xml = tm_format(pool, "<!DOCTYPE a [<!ENTITY e 'x'>]>%s", manifest);
    assert_null(tm_etl_provider_name(with_manifest(pool, xml), provider));
}

POOL_TEST(merged_schemas_go_by_id_and_classic_ones_by_opcode)
{
    uint16_t info[INFO_WORDS];
    make_info(info);
    struct tm_event_type type = described(with_info(pool, info, sizeof info), provider, 7, 1);
    assert_string_equal(type.name, "T/O");
    assert_int_equal(type.fields.count, 2);
    const struct tm_field *item = element_of(type.fields.at + 1, TM_LENGTH_IN_FIELD, 0);
    assert_int_equal(element_of(item->children.at, TM_LENGTH_FIXED, 2)->type, TM_FIELD_BYTE);
    info[24] = 1;
    struct tm_etl_schemas *schemas = with_info(pool, info, sizeof info);
    assert_string_equal(tm_etl_provider_name(schemas, class), "P");
    assert_string_equal(described(schemas, class, 9, 1).name, "T/O");
    assert_null(described(schemas, provider, 7, 1).name);
}

POOL_TEST(nesting_is_bounded)
{
    struct tm_text bytes = {.pool = pool}, xml = {.pool = pool};
    tm_put_bytes(&bytes, "\xFF\xFF\0e", 5);
    tm_put(&xml, "<provider><event value='1' template='T'/><template tid='T'>");
    for (int i = 0; i < 200; i++) {
        tm_put_bytes(&bytes, "s\0\xD8\x01", 4);
        tm_put(&xml, i < 100 ? "<struct count='2'>" : "</struct>");
    }
    tm_put(&xml, "</template></provider>");
    struct tm_event_type type = {0};
    tm_etl_describe_tracelogging(pool, BYTES(""), tm_text_span(&bytes), &type);
    assert_true(checked_depth(type.fields) > 8);
    assert_true(checked_depth(described(with_manifest(pool, tm_text_string(&xml)), provider, 1, 0).fields) > 8);

    uint16_t info[INFO_WORDS];
    make_info(info);
    info[68] = info[72] = 1; /* a struct that is its own member */
    assert_int_equal(described(with_info(pool, info, sizeof info), provider, 7, 1).fields.count, 2);
}

POOL_TEST(every_cut_keeps_what_came_before_it)
{
    size_t fields = 0;
    for (size_t size = 0; size < sizeof schema; size++) {
        struct tm_event_type type = {0};
        tm_etl_describe_tracelogging(pool, cut(pool, schema, size), cut(pool, schema, size), &type);
        checked_depth(type.fields);
        assert_in_range(type.fields.count, fields, fields + 1);
        fields = type.fields.count;
    }
    assert_int_equal(fields, 5);

    struct tm_span whole = chunk(pool, 0, 1, manifest, sizeof manifest - 1);
    size_t template_end = 8 + (size_t)(strstr(manifest, "</templates>") - manifest);
    for (size_t size = 0; size <= whole.size; size++) {
        struct tm_etl_schemas *schemas = tm_etl_schemas_create(pool, notes_in(pool));
        tm_etl_learn_manifest(schemas, provider, 1, cut(pool, whole.data, size));
        assert_int_equal(described(schemas, provider, 1, 2).fields.count, size < template_end ? 0 : 5);
    }

    uint16_t info[INFO_WORDS];
    make_info(info);
    for (size_t size = 0; size <= sizeof info; size++)
        assert_int_equal(described(with_info(pool, info, size), provider, 7, 1).fields.count,
                         (size >= 136) + (size >= 160));
}

POOL_TEST(a_merged_name_that_is_cut_says_so)
{
    enum { PROVIDER_NAME_WORD = 26, KEPT = 256, LENGTH = 300 };
    uint16_t words[INFO_WORDS + LENGTH + 1] = {0};
    make_info(words);
    words[PROVIDER_NAME_WORD] = INFO_WORDS * sizeof *words;
    for (size_t i = 0; i < LENGTH; i++)
        words[INFO_WORDS + i] = 'P';
    assert_string_equal(tm_etl_provider_name(with_info(pool, words, sizeof words), provider) + KEPT, "[cut]");
}

POOL_TEST(fields_past_the_limit_get_a_warning)
{
    enum { MOST_FIELDS = 1024 };
    for (size_t count = MOST_FIELDS; count <= MOST_FIELDS + 1; count++) {
        struct tm_text xml = {.pool = pool};
        tm_put(&xml, "<provider name='P'><event value='1' template='T'/><template tid='T'>");
        for (size_t i = 0; i < count; i++)
            tm_put(&xml, "<data name='f' inType='win:Int8'/>");
        tm_put(&xml, "</template></provider>");
        struct tm_notes notes = {.pool = pool};
        struct tm_etl_schemas *schemas = tm_etl_schemas_create(pool, &notes);
        tm_etl_learn_manifest(schemas, provider, 1, chunk(pool, 0, 1, xml.data, xml.size));
        struct tm_event_type type = {.id = 1};
        assert_true(tm_etl_describe(schemas, provider, &type));
        assert_int_not_equal(type.fields.at[MOST_FIELDS - 1].type, TM_FIELD_UNKNOWN);
        assert_int_equal(notes.lines.count, count - MOST_FIELDS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracelogging_gives_names_arrays_and_structs),
        cmocka_unit_test(a_manifest_gives_names_and_templates),
        cmocka_unit_test(chunks_join_by_process_and_repeats_cost_nothing),
        cmocka_unit_test(a_manifest_that_declares_entities_is_refused),
        cmocka_unit_test(merged_schemas_go_by_id_and_classic_ones_by_opcode),
        cmocka_unit_test(a_merged_name_that_is_cut_says_so),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(fields_past_the_limit_get_a_warning),
        cmocka_unit_test(every_cut_keeps_what_came_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
