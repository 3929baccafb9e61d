#include "normalize/naming/identity.h"

#include <jansson.h>
#include <stdlib.h>

#include "event/system.h"
#include "symbols/library.h"
#include "symbols/mapped_file.h"
#include "symbols/names.h"

static void identify_windows_image(struct tm_pool *pool, struct tm_code *code, const struct tm_code_event *event,
                                   struct tm_image_identity *identity)
{
    const struct tm_image *image = event->detail;
    struct tm_code_hit hit = tm_code_map_find(&code->pdbs, event->process, image->base, image->logged);
    /* An identity has the time of its image's event. Any other belongs to another image at that base. */
    struct tm_event record =
        hit.event && hit.event->time == image->logged ? tm_code_record_event(hit.event->detail) : (struct tm_event){0};
    struct tm_image_pdb pdb;
    if (tm_image_pdb_parse(&record, &pdb))
        identity->request = (struct tm_symbol_request){.kind = TM_SYMBOLS_PDB,
                                                       .name = tm_base_name(tm_from_utf8(pool, pdb.name)),
                                                       .id = tm_pdb_key(pool, pdb.guid.data, pdb.age)};
}

static void release_json(void *json)
{
    json_decref(json);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

static uint64_t number_of(const json_t *object, const char *key)
{
    return text_of(object, key) ? strtoull(text_of(object, key), NULL, 16)
                                : (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *copy_of_name(struct tm_pool *pool, const char *path)
{
    return path ? tm_copy_string(pool, tm_base_name(path)) : NULL;
}

static const char *hex_digits(struct tm_pool *pool, const char *text)
{
    struct tm_text digits = {.pool = pool};
    for (; text && *text; text++)
        if (strchr("0123456789abcdefABCDEF", *text))
            tm_put_char(&digits, *text);
    return tm_text_string(&digits);
}

static void identify_mapping(struct tm_pool *pool, struct tm_code *code, const struct tm_image *image,
                             struct tm_image_identity *identity)
{
    struct tm_code_hit hit = tm_code_map_find(&code->mapping_metadata, TM_EVERY_PROCESS, image->metadata, 0);
    struct tm_event record = hit.event ? tm_code_record_event(hit.event->detail) : (struct tm_event){0};
    struct tm_mapping_metadata metadata;
    struct tm_pool *scratch = tm_pool_child(pool);
    json_t *json = tm_mapping_metadata_parse(&record, &metadata)
                       ? json_loadb((const char *)metadata.symbols.data, metadata.symbols.size, 0, NULL)
                       : NULL;
    tm_pool_defer(scratch, release_json, json);
    const char *build_id = hex_digits(pool, text_of(json, "build_id")), *link = text_of(json, "debug_link"),
               *map = text_of(json, "perfmap_name");
    const char *signature = hex_digits(pool, text_of(json, "signature"));
    if (*build_id) {
        identity->request = tm_elf_request(pool, image->path, build_id);
        identity->request.other_name = copy_of_name(pool, link);
        identity->has_bias = json_object_get(json, "p_vaddr");
        identity->bias = number_of(json, "p_vaddr") - number_of(json, "p_offset");
    } else if (map) {
        identity->request = (struct tm_symbol_request){.kind = TM_SYMBOLS_R2R_MAP,
                                                       .name = copy_of_name(pool, map),
                                                       .id = hex_digits(pool, text_of(json, "perfmap_signature")),
                                                       .version = (unsigned)number_of(json, "perfmap_version")};
        /* As in TraceEvent, this counts from the start of the mapping, not of the file. */
        identity->bias = json_object_get(json, "text_offset") ? number_of(json, "text_offset") - image->file_offset : 0;
    } else if (*signature && text_of(json, "name")) {
        identity->request =
            (struct tm_symbol_request){.kind = TM_SYMBOLS_PDB,
                                       .name = copy_of_name(pool, text_of(json, "name")),
                                       .id = tm_format(pool, "%s%X", signature, (unsigned)number_of(json, "age"))};
    }
    tm_pool_destroy(scratch);
}

static const char *object_to_inode(const void *context, struct tm_pool *pool, const struct tm_candidate *candidate)
{
    const struct tm_image *image = context;
    if (tm_is_same_inode(candidate->fd, image->inode, image->inode_generation) && !candidate->is_newer_than_trace)
        return NULL;
    return "may not be the file that ran, and the recording has no build id for it; record with --buildid-mmap";
}

static struct tm_symbol_request request_by_build_id(struct tm_pool *pool, const struct tm_image *image)
{
    struct tm_symbol_request request = tm_elf_request(pool, image->path, image->build_id);
    request.may_lie_beside = true;
    return request;
}

/* perf writes build ids at the end of its file, so a piped or cut one has none. Then only the very file will do. */
static struct tm_symbol_request request_by_inode(struct tm_pool *pool, const struct tm_image *image)
{
    return (struct tm_symbol_request){.kind = TM_SYMBOLS_ELF,
                                      .name = tm_base_name(image->path),
                                      .id = "",
                                      .recorded = {image->path},
                                      .check = {.object = object_to_inode, .context = image, .subject = image->inode}};
}

const struct tm_image_identity *tm_image_identity(struct tm_pool *pool, struct tm_code *code,
                                                  const struct tm_code_event *event)
{
    struct tm_image *image = (struct tm_image *)event->detail;
    if (image->identity)
        return image->identity;
    struct tm_image_identity *identity = TM_NEW(pool, struct tm_image_identity);
    identity->request.id = "";
    if (image->metadata)
        identify_mapping(pool, code, image, identity);
    else if (image->build_id)
        identity->request = request_by_build_id(pool, image);
    else if (image->inode && !tm_ends_with(image->path, ".dll"))
        identity->request = request_by_inode(pool, image);
    else
        identify_windows_image(pool, code, event, identity);
    return image->identity = identity;
}

struct tm_symbol_request tm_module_request(struct tm_pool *pool, const struct tm_module *module)
{
    if (!module->pdb_guid.size || !(tm_u64_at(module->pdb_guid, 0) | tm_u64_at(module->pdb_guid, 8)) ||
        !module->pdb_path.size)
        return (struct tm_symbol_request){.id = ""};
    const char *path = tm_from_utf16(pool, module->path), *built = tm_from_utf16(pool, module->pdb_path),
               *name = tm_base_name(built);
    const char *beside = tm_format(pool, "%.*s%s", (int)(tm_base_name(path) - path), path, name);
    return (struct tm_symbol_request){.kind = TM_SYMBOLS_MANAGED_PDB,
                                      .name = name,
                                      .id = tm_pdb_key(pool, module->pdb_guid.data, UINT32_MAX),
                                      .windows_id = tm_pdb_key(pool, module->pdb_guid.data, module->pdb_age),
                                      .other_name = tm_base_name(path),
                                      .recorded = {beside, built, path}};
}
