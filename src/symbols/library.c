#include "symbols/library.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"
#include "io/containers/companions.h"
#include "symbols/listings.h"
#include "symbols/packed.h"

struct tm_symbol_library {
    struct tm_pool *pool;
    struct tm_notes *notes;
    struct tm_input *input;
    struct tm_symbol_store *store;
    struct tm_spool spool;
    struct tm_interner requests;
    TM_VEC(struct tm_found_symbols *) answers; /* by request */
    struct tm_listing files_beside;
    bool has_left_archive;
};

struct search {
    struct tm_symbol_library *library;
    const struct tm_symbol_request *request;
    struct tm_found_symbols *found;
    struct tm_pool *parent; /* of each candidate's pool */
    tm_region_taker *take;  /* NULL if the library judges the candidates */
    void *context;
    bool guessing;       /* at a path from the trace, where another build is no surprise */
    const char *trouble; /* with a file that the user supplied */
};

struct tm_symbol_library *tm_library_create(struct tm_pool *pool, const tm_strings *paths, struct tm_input *input,
                                            struct tm_notes *notes)
{
    struct tm_symbol_library *library = TM_NEW(pool, struct tm_symbol_library);
    *library = (struct tm_symbol_library){.pool = pool,
                                          .notes = notes,
                                          .input = input,
                                          .store = tm_symbol_store_create(pool, paths, notes),
                                          .spool.pool = pool,
                                          .requests = tm_interner_make(pool),
                                          .files_beside = tm_listing_make(pool)};
    return library;
}

void tm_library_add_files(struct tm_symbol_library *library, tm_strings files)
{
    TM_EACH(const char *, file, &files)
        tm_listing_add(&library->files_beside, *file);
}

void tm_library_leave_archive(struct tm_symbol_library *library)
{
    library->has_left_archive = true;
}

struct tm_symbol_request tm_jit_request(struct tm_pool *pool, enum tm_symbol_kind kind, uint32_t pid)
{
    const char *name =
        kind == TM_SYMBOLS_JITDUMP ? tm_format(pool, "jit-%u.dump", pid) : tm_format(pool, "perf-%u.map", pid);
    return (struct tm_symbol_request){.kind = kind, .name = name, .id = "", .may_lie_beside = true};
}

struct tm_symbol_request tm_elf_request(struct tm_pool *pool, const char *path, const char *build_id)
{
    const char *installed =
        tm_format(pool, "/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + TM_MIN(strlen(build_id), 2));
    return (struct tm_symbol_request){
        .kind = TM_SYMBOLS_ELF, .name = tm_base_name(path), .id = build_id, .recorded = {installed, path}};
}

static tm_symbol_opener *opener_of(enum tm_symbol_kind kind)
{
    if (kind == TM_SYMBOLS_PDB)
        return tm_pdb_open;
    if (kind == TM_SYMBOLS_MANAGED_PDB)
        return tm_managed_pdb_open;
    if (kind == TM_SYMBOLS_JITDUMP)
        return tm_jitdump_open;
    if (kind == TM_SYMBOLS_KALLSYMS)
        return tm_kallsyms_open;
    return kind == TM_SYMBOLS_ELF ? tm_elf_open : tm_map_file_open;
}

/* The id that `file` must have. That of a portable PDB ends in a fixed mark where a Windows PDB has its age. */
static const char *wanted_id(const struct tm_symbol_request *request, const struct tm_symbol_file *file)
{
    bool is_windows_pdb = request->windows_id && !tm_ends_with(file->id, "FFFFFFFF");
    return is_windows_pdb ? request->windows_id : request->id;
}

static double nanoseconds_of(struct timespec time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Why the file is not the one that was asked for, as words to follow its name; NULL if it is. */
static const char *objection_to(const struct search *search, struct tm_symbol_file *file, struct tm_region region,
                                const char *where)
{
    struct tm_pool *pool = search->library->pool;
    const struct tm_symbol_request *request = search->request;
    /* For these, the caller has its own check. */
    bool any_build = (request->kind == TM_SYMBOLS_ELF && !*request->id) || request->kind == TM_SYMBOLS_KALLSYMS;
    if (!any_build && strcasecmp(file->id, wanted_id(request, file)) != 0)
        return tm_format(pool, "does not match: it is of another build (%s, not %s)", file->id,
                         wanted_id(request, file));
    if (!request->check.object)
        return NULL;
    struct tm_candidate candidate = {.file = file, .where = where, .fd = region.fd, .modified = INT64_MAX};
    struct stat status, trace;
    if (fstat(region.fd, &status) == 0) {
        const char *path = search->library->input->path;
        bool is_temporary_copy = !status.st_nlink;
        candidate.modified = is_temporary_copy ? INT64_MAX : status.st_mtime;
        candidate.is_newer_than_trace = path && stat(path, &trace) == 0 && S_ISREG(trace.st_mode) &&
                                        nanoseconds_of(status.st_mtim) > nanoseconds_of(trace.st_mtim);
    }
    return request->check.object(request->check.context, pool, &candidate);
}

/* True ends the search. An ELF file without lines is kept, while one with them is looked for. */
static bool consider(struct search *search, struct tm_pool *pool, struct tm_source *source, const char *where,
                     struct tm_error *error)
{
    struct tm_symbol_library *library = search->library;
    const struct tm_symbol_request *request = search->request;
    struct tm_found_symbols *found = search->found;
    struct tm_region region;
    bool readable = source && tm_spool_region(&library->spool, source, &region, error);
    if (readable && source->error.kind)
        *error = source->error;
    if (search->take) {
        if (readable && !source->error.kind)
            return search->take(search->context, pool, region);
        tm_pool_destroy(pool);
        return false;
    }
    struct tm_symbol_file *file =
        readable && !source->error.kind ? opener_of(request->kind)(pool, region, error) : NULL;
    const char *objection = file ? objection_to(search, file, region, where) : NULL;
    bool matches = file && !objection, enough = matches && (request->kind != TM_SYMBOLS_ELF || file->has_lines);
    if (enough || (matches && !found->file)) {
        *found = (struct tm_found_symbols){file, tm_copy_string(library->pool, where)};
        return enough;
    }
    if (!found->file && (file || error->kind != TM_ERROR_MISSING)) {
        found->why = file ? tm_format(library->pool, "%s %s", where, objection)
                          : tm_format(library->pool, "%s cannot be used: %s", where, error->message);
        found->was_refused = true;
        search->trouble = search->guessing ? search->trouble : found->why;
    }
    tm_pool_destroy(pool);
    return false;
}

static bool consider_path(void *context, const char *path)
{
    struct search *search = context;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (search->guessing && !status.st_size)) /* as files in /proc are */
        return false;
    struct tm_pool *pool = tm_pool_child(search->parent);
    struct tm_error error;
    struct tm_source *source = tm_source_open(pool, path, &error);
    if (!source && errno == EMFILE) {
        tm_warn(search->library->notes, "more symbol files are needed than may be open at once, so names or lines are "
                                        "missing; raise the limit with `ulimit -n`");
        search->found->why = "too many files are open";
        tm_pool_destroy(pool);
        return true;
    }
    if (source && !search->guessing)
        source = tm_unpack_symbols(pool, source, &error);
    return consider(search, pool, source, path, &error);
}

static bool is_filed_under_key(const struct tm_member *member, const struct tm_symbol_request *request)
{
    return strcasestr(member->name, request->id) ||
           (request->windows_id && strcasestr(member->name, request->windows_id));
}

/* Among these members, either those filed under the request's key or the others. */
static bool search_named(struct search *search, tm_member_list members, bool keyed)
{
    struct tm_input *input = search->library->input;
    TM_EACH(const struct tm_member *const, named, &members) {
        const struct tm_member *member = *named;
        if (is_filed_under_key(member, search->request) != keyed)
            continue;
        struct tm_pool *pool = tm_pool_child(search->parent);
        struct tm_error error;
        if (consider(search, pool, tm_companion_open(input, member, pool, &error),
                     tm_format(pool, "%s in the archive", member->name), &error))
            return true;
    }
    return false;
}

static bool search_members_in(struct search *search, tm_member_list (*find)(struct tm_input *, const char *))
{
    const struct tm_symbol_request *request = search->request;
    struct tm_input *input = search->library->input;
    /* Those filed under the right key first, so that other builds need not be unpacked. */
    for (int keyed = 1; keyed >= 0; keyed--)
        if (search_named(search, find(input, request->name), keyed) ||
            (request->other_name && search_named(search, find(input, request->other_name), keyed)))
            return true;
    return false;
}

/* The nearest first, since thousands of other traces may each have come with a file of that name. */
static bool search_members(struct search *search)
{
    if (!search->library->input || search->library->has_left_archive)
        return false;
    return search_members_in(search, tm_companions_near) || search_members_in(search, tm_companions_named);
}

static bool search_beside(struct search *search)
{
    tm_strings paths = tm_listing_find(&search->library->files_beside, search->request->name);
    TM_EACH(const char *, path, &paths) {
        tm_note_local_path(search->library->notes, *path);
        if (consider_path(search, *path))
            return true;
    }
    const char *trace = search->library->input ? search->library->input->path : NULL;
    if (!search->request->may_lie_beside || !trace || strcmp(trace, "-") == 0)
        return false;
    const char *slash = strrchr(trace, '/');
    const char *path =
        tm_format(search->library->pool, "%.*s%s", slash ? (int)(slash + 1 - trace) : 0, trace, search->request->name);
    tm_note_local_path(search->library->notes, path);
    return consider_path(search, path);
}

/* Gives the last trouble with a server, or NULL. */
static const char *search_everywhere(struct search *search)
{
    const struct tm_symbol_request *request = search->request;
    const char *why = NULL;
    bool done = search_members(search) || search_beside(search) ||
                tm_symbol_store_search(search->library->store, request, consider_path, search, &why);
    search->guessing = true;
    for (size_t i = 0; i < TM_COUNT(request->recorded) && !done; i++)
        done = request->recorded[i] && request->recorded[i][0] == '/' && consider_path(search, request->recorded[i]);
    return why;
}

void tm_library_offer(struct tm_symbol_library *library, struct tm_pool *parent,
                      const struct tm_symbol_request *request, tm_region_taker *take, void *context)
{
    struct tm_found_symbols unused = {0};
    struct search search = {
        .library = library, .request = request, .found = &unused, .parent = parent, .take = take, .context = context};
    search_everywhere(&search);
}

bool tm_library_offer_path(struct tm_symbol_library *library, struct tm_pool *parent, const char *path,
                           tm_region_taker *take, void *context)
{
    struct tm_found_symbols unused = {0};
    struct search search = {
        .library = library, .found = &unused, .parent = parent, .take = take, .context = context, .guessing = true};
    return path[0] == '/' && consider_path(&search, path);
}

const struct tm_found_symbols *tm_library_find(struct tm_symbol_library *library,
                                               const struct tm_symbol_request *request)
{
    const char *build = request->windows_id ? request->windows_id : request->id;
    uint32_t id = tm_intern_string(&library->requests, tm_format(library->pool, "%d %" PRIu64 " %s %s", request->kind,
                                                                 request->check.subject, build, request->name));
    TM_COVER(library->pool, &library->answers, id);
    if (library->answers.at[id])
        return library->answers.at[id];
    struct tm_found_symbols *found = library->answers.at[id] = TM_NEW(library->pool, struct tm_found_symbols);
    struct search search = {.library = library, .request = request, .found = found, .parent = library->pool};
    const char *why = search_everywhere(&search);
    if (!found->file && search.trouble && !request->check.object)
        tm_warn(library->notes, "%s; give --symbols the file of the build that was traced", search.trouble);
    if (!found->file && !found->why)
        found->why = tm_format(library->pool, "%s was not found%s%s", request->name, why ? ": " : "", why ? why : "");
    return found;
}

bool tm_library_look_up(struct tm_symbol_library *library, const struct tm_found_symbols *found, uint64_t address,
                        struct tm_symbol *out)
{
    *out = (struct tm_symbol){0};
    if (!found->file)
        return false;
    bool known = found->file->find(found->file, address, out);
    if (found->file->damage.kind)
        tm_warn(library->notes, "%s is damaged (%s), so names or lines are missing; get the file again", found->where,
                found->file->damage.message);
    return known;
}
