#include "symbols/packed.h"

#include "io/containers/archive.h"
#include "io/containers/decompress.h"
#include "io/spool.h"

#define CABINET_SIGNATURE "MSCF\0\0\0\0"

/* A store's cabinet holds one file. Its name is not used, since the file's own id says whether it is the right one. */
static struct tm_source *open_cabinet(struct tm_pool *pool, struct tm_source *source, struct tm_error *error)
{
    struct tm_spool spool = {.pool = pool};
    struct tm_region region;
    if (!tm_spool_region(&spool, source, &region, error))
        return NULL;
    if (source->error.kind) {
        *error = source->error;
        return NULL;
    }
    const char *name;
    struct tm_source *member =
        tm_archive_open(tm_archive_create(pool, region, TM_CONTENT_CAB, NULL), pool, 0, &name, error);
    if (!member && !error->kind)
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "the cabinet holds no file");
    /* Expansion is measured against the outermost layer. */
    if (member && source->packed_size)
        member->packed_size = source->packed_size;
    return member;
}

struct tm_source *tm_unpack_symbols(struct tm_pool *pool, struct tm_source *source, struct tm_error *error)
{
    struct tm_sniffed found;
    if (tm_sniff_signature(source, &found) && found.content == TM_CONTENT_GZIP)
        source = tm_source_decompress(pool, source, TM_CONTENT_GZIP);
    struct tm_span head = tm_source_peek(source, sizeof CABINET_SIGNATURE);
    return TM_SPAN_HAS(head, 0, CABINET_SIGNATURE) ? open_cabinet(pool, source, error) : source;
}
