#include "io/containers/diagsession.h"

#include <expat.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/containers/compound.h"
#include "io/containers/diagsession_chunks.h"

/* A resource takes some 300 bytes. Those that are listed after this go by the names of their streams. */
enum { MOST_METADATA = 16 << 20 };

struct resource {
    const char *name; /* or NULL */
    bool is_packed;
};

struct tm_diagsession {
    struct tm_pool *pool;
    struct tm_compound *file;
    TM_VEC(struct resource) resources;
};

struct metadata_reader {
    struct tm_diagsession *session;
    XML_Parser parser;
    const char **attributes; /* of the current element */
    bool out_of_memory;
};

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static void add_resource(void *context)
{
    const struct metadata_reader *reader = context;
    struct tm_pool *pool = reader->session->pool;
    const char *folder = attribute(reader->attributes, "ResourcePackageUriPrefix");
    const char *name = tm_base_name(attribute(reader->attributes, "Name"));
    struct resource resource = {.is_packed = strcmp(attribute(reader->attributes, "CompressionOption"), "norm") == 0};
    if (*name)
        resource.name = tm_format(pool, "%s%s%s", tm_base_name(folder), *tm_base_name(folder) ? "/" : "", name);
    TM_PUSH(pool, &reader->session->resources, resource);
}

static void on_start_tag(void *context, const char *tag, const char **attributes)
{
    struct metadata_reader *reader = context;
    reader->attributes = attributes;
    if (strcmp(tag, "Resource") != 0 || reader->out_of_memory)
        return;
    reader->out_of_memory = !tm_pool_shield(reader->session->pool, add_resource, reader);
}

/* Only a document type can declare entities, which could expand without end. */
static void refuse_doctype(void *context, const char *name, const char *system_id, const char *public_id, int subset)
{
    XML_StopParser(((struct metadata_reader *)context)->parser, XML_FALSE);
}

/* Members are told by their bytes, so metadata that breaks off costs only their names. */
static void read_metadata(struct tm_diagsession *session, size_t number)
{
    struct tm_pool *scratch = tm_pool_child(session->pool);
    struct tm_span xml = tm_source_peek(tm_compound_stream(session->file, scratch, number), MOST_METADATA);
    struct metadata_reader reader = {.session = session, .parser = XML_ParserCreate(NULL)};
    if (!reader.parser)
        tm_pool_exhausted(session->pool);
    XML_SetUserData(reader.parser, &reader);
    XML_SetStartElementHandler(reader.parser, on_start_tag);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    XML_Parse(reader.parser, (const char *)xml.data, (int)xml.size, XML_TRUE);
    XML_ParserFree(reader.parser);
    if (reader.out_of_memory)
        tm_pool_resume_failure(session->pool);
    tm_pool_destroy(scratch);
}

struct tm_diagsession *tm_diagsession_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    struct tm_diagsession *session = TM_NEW(pool, struct tm_diagsession);
    *session = (struct tm_diagsession){.pool = pool, .file = tm_compound_open(pool, region, error)};
    if (!session->file)
        return NULL;
    tm_strings paths = tm_compound_paths(session->file);
    for (size_t number = 0; number < paths.count; number++) {
        if (strcmp(paths.at[number], "metadata.xml") == 0) {
            read_metadata(session, number);
            break;
        }
    }
    return session;
}

static struct resource resource_in(const struct tm_diagsession *session, const char *path)
{
    if (path[0] != 'E')
        return (struct resource){0};
    char *end;
    unsigned long place = strtoul(path + 1, &end, 10);
    bool is_listed = !*end && place >= 1 && place <= session->resources.count;
    return is_listed ? session->resources.at[place - 1] : (struct resource){0};
}

struct tm_source *tm_diagsession_member(struct tm_diagsession *session, struct tm_pool *pool, size_t number,
                                        const char **name)
{
    tm_strings paths = tm_compound_paths(session->file);
    if (number >= paths.count)
        return NULL;
    struct resource resource = resource_in(session, paths.at[number]);
    *name = resource.name ? resource.name : paths.at[number];
    struct tm_source *stream = tm_compound_stream(session->file, pool, number);
    return resource.is_packed || tm_starts_with_chunk(stream) ? tm_source_of_chunks(pool, stream) : stream;
}
