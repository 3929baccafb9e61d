#include "io/input.h"

#include "base/text.h"
#include "io/containers/archive.h"
#include "io/containers/decompress.h"

/* This is far above any collection of traces. */
enum { MOST_MEMBERS = 4000000 };
/* Archives in archives can multiply without end. Past the free number, their members must be in proportion to the file.
 */
enum { FREE_NESTED_MEMBERS = 30000, BYTES_PER_NESTED_MEMBER = 4 };
/* The copies of the first few archives stay, so that the workers of a batch share them. Each later one gives way to the
 * next, and is made again when it is needed. */
enum { MOST_KEPT_COPIES = 8 };

/* At each level of nesting one archive is open, since a reader takes 100 KB. */
struct tm_open_archive {
    const struct tm_listed_archive *listed; /* NULL if none is open */
    struct tm_pool *pool;
    struct tm_archive *reader;
    struct tm_spool spool; /* for its copy, unless that is kept */
};

struct listing {
    struct tm_input *input;
    const struct tm_source *file;
    size_t copies, nested_members;
    uint64_t nested_bytes;
};

static bool fail_for_nesting(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                   "is packed deeper than the nesting limit of %d layers; unpack the outer ones first", TM_MAX_NESTING);
}

/* Takes off layers of compression. NULL on failure. */
static struct tm_source *peel(const struct tm_input *input, struct tm_pool *pool, struct tm_source *source,
                              unsigned *depth, struct tm_sniffed *found, struct tm_error *error)
{
    for (;;) {
        *found = input->recognize(source);
        if (found->content == TM_CONTENT_PLAIN && !found->reader && source->error.kind) {
            *error = source->error;
            if (error->kind == TM_ERROR_CUT || error->kind == TM_ERROR_DAMAGED)
                tm_error_set(error, error->kind, error->offset,
                             "%s, before anything that can be used; copy the file again", error->message);
            return NULL;
        }
        if (!tm_is_compressed(found->content) && !tm_is_archive(found->content))
            return source;
        if (++*depth > TM_MAX_NESTING) {
            fail_for_nesting(error);
            return NULL;
        }
        if (tm_is_archive(found->content))
            return source;
        const char *encoding = source->encoding;
        source = tm_source_decompress(pool, source, found->content);
        source->encoding = encoding;
    }
}

static void close_from_level(struct tm_input *input, unsigned first)
{
    for (unsigned level = first; level < TM_MAX_NESTING; level++) {
        struct tm_open_archive *open = &input->open_archives[level];
        tm_pool_destroy(open->pool);
        *open = (struct tm_open_archive){.spool = open->spool};
    }
}

static bool copy_for_now(struct tm_input *input, unsigned level, struct tm_source *source, struct tm_region *region,
                         struct tm_error *error)
{
    struct tm_spool *spool = &input->open_archives[level].spool;
    close_from_level(input, level);
    return tm_spool_rewind(spool, error) && tm_spool_region(spool, source, region, error);
}

static struct tm_archive *start_reader(struct tm_input *input, const struct tm_listed_archive *listed,
                                       struct tm_region region)
{
    close_from_level(input, listed->level);
    struct tm_open_archive *open = &input->open_archives[listed->level];
    open->pool = tm_pool_child(input->pool);
    open->reader = tm_archive_create(open->pool, region, listed->content, input->encoding);
    open->listed = listed;
    return open->reader;
}

static struct tm_source *open_member(struct tm_input *input, const struct tm_member *member, struct tm_pool *pool,
                                     struct tm_error *error);

/* NULL on failure. */
static struct tm_archive *reader_of(struct tm_input *input, const struct tm_listed_archive *listed,
                                    struct tm_error *error)
{
    const struct tm_open_archive *open = &input->open_archives[listed->level];
    if (open->listed == listed)
        return open->reader;
    if (listed->is_kept)
        return start_reader(input, listed, listed->region);
    struct tm_pool *scratch = tm_pool_child(input->pool);
    struct tm_source *source = open_member(input, &listed->as_member, scratch, error);
    struct tm_region region;
    bool copied = source && copy_for_now(input, listed->level, source, &region, error);
    tm_pool_destroy(scratch);
    return copied ? start_reader(input, listed, region) : NULL;
}

static struct tm_source *open_member(struct tm_input *input, const struct tm_member *member, struct tm_pool *pool,
                                     struct tm_error *error)
{
    struct tm_archive *reader = reader_of(input, member->archive, error);
    const char *name;
    struct tm_source *source = reader ? tm_archive_open(reader, pool, member->number, &name, error) : NULL;
    if (!source && !error->kind)
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "changed while it was being read; try again");
    unsigned depth = member->depth;
    struct tm_sniffed found;
    return source ? peel(input, pool, source, &depth, &found, error) : NULL;
}

struct tm_source *tm_member_open(struct tm_input *input, const struct tm_member *member, struct tm_pool *pool,
                                 struct tm_error *error)
{
    if (!member->archive)
        return input->stream;
    if (member->reader)
        input->last_trace = member;
    return open_member(input, member, pool, error);
}

/* A pipe has been read to its end by the time that an archive in it is listed. */
static uint64_t size_of_file(const struct listing *listing)
{
    return listing->file->seekable ? listing->file->region.size : listing->file->offset;
}

static bool count_member(struct listing *listing, const struct tm_listed_archive *archive, struct tm_error *error)
{
    listing->nested_members += archive->level > 0;
    uint64_t most_nested = TM_MAX(FREE_NESTED_MEMBERS, size_of_file(listing) / BYTES_PER_NESTED_MEMBER);
    if (listing->nested_members > most_nested)
        return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                       "is past the limit on the members of nested archives, which is 30,000 or one for each %d bytes "
                       "of the file; if it is no archive bomb, unpack it and the archives in it, and give the folder "
                       "to `tracemill batch`",
                       BYTES_PER_NESTED_MEMBER);
    if (TM_MAX(listing->input->members.count + 1, listing->nested_members) > MOST_MEMBERS)
        return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                       "is past the limit of 4 million members; unpack it, and give the folder to `tracemill batch`");
    return true;
}

static bool list_archive(struct listing *listing, struct tm_source *source, struct tm_listed_archive found,
                         struct tm_error *error);

/* macOS adds a file of attributes for each real one. */
static bool is_resource_fork(const char *name)
{
    return tm_starts_with(name, "__MACOSX/") || tm_starts_with(tm_base_name(name), "._");
}

static bool list_member(struct listing *listing, struct tm_source *source, struct tm_member member,
                        struct tm_error *error)
{
    struct tm_input *input = listing->input;
    struct tm_sniffed found = {0};
    struct tm_error failure;
    unsigned depth = member.depth;
    source = peel(input, source->pool, source, &depth, &found, &failure);
    if (source && tm_is_archive(found.content)) {
        struct tm_listed_archive inner = {
            .as_member = member, .content = found.content, .level = member.archive->level + 1, .depth = depth};
        return list_archive(listing, source, inner, error);
    }
    member.reader = source ? found.reader : NULL;
    member.what = found.what;
    member.failure = source ? NULL : tm_copy(input->pool, &failure, sizeof failure);
    TM_PUSH(input->pool, &input->members, member);
    return true;
}

/* `broken` says why the archive ends early, if it does. */
static bool list_members(struct listing *listing, struct tm_listed_archive *archive, struct tm_error *broken,
                         struct tm_archive *reader, struct tm_error *error)
{
    struct tm_input *input = listing->input;
    const char *path = archive->as_member.name;
    archive->first_member = input->members.count;
    for (size_t number = 0;; number++) {
        struct tm_pool *scratch = tm_pool_child(input->pool);
        const char *name;
        struct tm_source *packed = tm_archive_open(reader, scratch, number, &name, broken);
        bool listed = !packed || count_member(listing, archive, error);
        if (packed && listed && !is_resource_fork(name)) {
            input->has_garbled_names |= tm_archive_name_is_garbled(reader);
            struct tm_member member = {.name = tm_format(input->pool, "%s%s%s", path, *path ? "/" : "", name),
                                       .archive = archive,
                                       .number = number,
                                       .depth = archive->depth,
                                       .at_top = !strchr(name, '/')};
            listed = list_member(listing, packed, member, error);
        }
        tm_pool_destroy(scratch);
        archive->member_count = input->members.count - archive->first_member;
        if (!packed || !listed)
            return listed;
    }
}

/* Office documents and installers are compound files too. One that is cut may have only its name to tell by. */
static bool is_foreign_compound(const struct tm_input *input, const struct tm_listed_archive *archive)
{
    const char *path = archive->level ? archive->as_member.name : input->path;
    if (archive->content != TM_CONTENT_COMPOUND || strcasestr(tm_base_name(path), ".diagsession"))
        return false;
    for (size_t i = 0; i < archive->member_count; i++) {
        const struct tm_member *member = &input->members.at[archive->first_member + i];
        if (member->reader || strcmp(tm_base_name(member->name), "metadata.xml") == 0)
            return false;
    }
    return true;
}

/* Lists it as one file that is no trace. Whatever is wrong with it then costs the traces beside it nothing. */
static void list_as_plain_file(struct tm_input *input, const struct tm_listed_archive *archive,
                               const struct tm_error *broken)
{
    struct tm_member member = archive->as_member;
    member.what = "is a compound file, such as an Office document, with no trace in it";
    if (broken->kind)
        member.what = tm_format(input->pool, "shows no trace, since %s%s", broken->message,
                                broken->kind == TM_ERROR_LIMIT ? "" : "; if it is a .diagsession, copy the file again");
    input->members.count = archive->first_member;
    TM_PUSH(input->pool, &input->members, member);
}

static bool copy_archive(struct listing *listing, struct tm_listed_archive *archive, struct tm_source *source,
                         struct tm_error *error)
{
    struct tm_input *input = listing->input;
    archive->is_kept = listing->copies++ < MOST_KEPT_COPIES;
    bool copied = archive->is_kept ? tm_spool_region(&input->spool, source, &archive->region, error)
                                   : copy_for_now(input, archive->level, source, &archive->region, error);
    if (!copied || !archive->level)
        return copied;
    listing->nested_bytes += archive->region.size;
    return tm_check_unpacked_size(size_of_file(listing), listing->nested_bytes, error);
}

static bool list_archive(struct listing *listing, struct tm_source *source, struct tm_listed_archive found,
                         struct tm_error *error)
{
    struct tm_input *input = listing->input;
    struct tm_listed_archive *archive = tm_copy(input->pool, &found, sizeof found);
    if (!copy_archive(listing, archive, source, error))
        return false;
    if (source->error.kind)
        tm_warn_damage(&input->notes, &source->error);
    struct tm_error broken;
    if (!list_members(listing, archive, &broken, start_reader(input, archive, archive->region), error))
        return false;
    bool is_foreign = is_foreign_compound(input, archive);
    if (is_foreign && (archive->level || broken.kind)) {
        list_as_plain_file(input, archive, &broken);
        return true;
    }
    input->is_foreign_compound = is_foreign;
    if (broken.kind == TM_ERROR_LIMIT) {
        *error = broken;
        return false;
    }
    if (broken.kind && !source->error.kind)
        tm_warn_damage(&input->notes, &broken);
    for (size_t i = 0; i < archive->member_count; i++)
        archive->readable_members += input->members.at[archive->first_member + i].reader != NULL;
    return true;
}

struct tm_input *tm_input_list(struct tm_pool *pool, struct tm_source *source, const char *path,
                               tm_recognizer *recognize, struct tm_spool spool, struct tm_error *error)
{
    struct tm_input *input = TM_NEW(pool, struct tm_input);
    *input = (struct tm_input){.pool = pool,
                               .recognize = recognize,
                               .path = path,
                               .encoding = source->encoding,
                               .notes.pool = pool,
                               .spool = spool,
                               .open_archives = TM_ARRAY(pool, struct tm_open_archive, TM_MAX_NESTING)};
    for (unsigned level = 0; level < TM_MAX_NESTING; level++)
        input->open_archives[level].spool.pool = pool;
    struct listing listing = {.input = input, .file = source};
    struct tm_member whole = {.name = ""};
    struct tm_sniffed found;
    if (!(source = peel(input, pool, source, &whole.depth, &found, error)))
        return NULL;
    if (tm_is_archive(found.content)) {
        struct tm_listed_archive archive = {.as_member = whole, .content = found.content, .depth = whole.depth};
        return list_archive(&listing, source, archive, error) ? input : NULL;
    }
    whole.reader = found.reader;
    whole.what = found.what;
    input->stream = source;
    TM_PUSH(pool, &input->members, whole);
    return input;
}
