#include "unwind/files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"
#include "io/containers/companions.h"
#include "io/spool.h"
#include "symbols/mapped_file.h"

struct tm_unwind_files {
    struct tm_pool *pool;
    unsigned elf_machine;
    struct tm_symbol_store *store;
    struct tm_input *archives; /* or NULL */
    const char *folder;        /* of the recording, with its slash; or NULL */
    struct tm_spool spool;
    struct tm_interner identities;
    TM_VEC(struct tm_unwind_file *) by_identity;
    struct tm_text build_id, identity; /* of the last mapping */
};

struct search {
    struct tm_unwind_files *files;
    struct tm_pool *parent;
    tm_region_taker *take;
    void *context;
    const struct tm_unwind_file *with_inode_of; /* or NULL */
};

struct table_search {
    struct tm_unwind_files *files;
    struct tm_unwind_file *file;
};

struct tm_unwind_files *tm_unwind_files_create(struct tm_pool *pool, enum tm_unwind_machine machine,
                                               const tm_strings *symbol_paths, struct tm_notes *notes)
{
    /* A recorder cannot wait for a server. */
    tm_strings *local_paths = TM_NEW(pool, tm_strings);
    for (size_t i = 0; symbol_paths && i < symbol_paths->count; i++)
        if (!strstr(symbol_paths->at[i], "://"))
            TM_PUSH(pool, local_paths, symbol_paths->at[i]);
    struct tm_unwind_files *files = TM_NEW(pool, struct tm_unwind_files);
    *files = (struct tm_unwind_files){.pool = pool,
                                      .elf_machine = machine == TM_UNWIND_ARM64 ? EM_AARCH64 : EM_X86_64,
                                      .store = tm_symbol_store_create(pool, local_paths, notes),
                                      .spool.pool = pool,
                                      .identities = tm_interner_make(pool),
                                      .build_id.pool = pool,
                                      .identity.pool = pool};
    elf_version(EV_CURRENT);
    return files;
}

struct tm_unwind_file *tm_unwind_file_of(struct tm_unwind_files *files, const struct tm_unwind_mapping *mapping)
{
    files->build_id.size = 0;
    tm_put_hex(&files->build_id, mapping->build_id);
    const char *build_id = tm_text_string(&files->build_id);
    files->identity.size = 0;
    tm_putf(&files->identity, "%s %llu %llu %s", build_id, (unsigned long long)mapping->inode,
            (unsigned long long)mapping->inode_generation, mapping->path);
    uint32_t id = tm_intern_string(&files->identities, tm_text_string(&files->identity));
    TM_COVER(files->pool, &files->by_identity, id);
    if (!files->by_identity.at[id]) {
        struct tm_unwind_file *file = TM_NEW(files->pool, struct tm_unwind_file);
        *file = (struct tm_unwind_file){.path = tm_copy_string(files->pool, mapping->path),
                                        .build_id = tm_copy_string(files->pool, build_id),
                                        .inode = mapping->inode,
                                        .inode_generation = mapping->inode_generation};
        files->by_identity.at[id] = file;
    }
    return files->by_identity.at[id];
}

void tm_unwind_files_use_input(struct tm_unwind_files *files, struct tm_input *input, bool may_open_members)
{
    files->archives = may_open_members ? input : NULL;
    if (strcmp(input->path, "-") != 0)
        files->folder = tm_format(files->pool, "%.*s", (int)(tm_base_name(input->path) - input->path), input->path);
}

/* A path from a recording may name a device or a pipe, which is not even opened. Files in /proc have no size. */
static bool offer_path(void *context, const char *path)
{
    const struct search *search = context;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    struct tm_pool *pool = tm_pool_child(search->parent);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0)
        tm_close_with(pool, fd);
    const struct tm_unwind_file *wanted = search->with_inode_of;
    if (fd < 0 || (wanted && !tm_is_same_inode(fd, wanted->inode, wanted->inode_generation))) {
        tm_pool_destroy(pool);
        return false;
    }
    return search->take(search->context, pool, (struct tm_region){.fd = fd, .size = (uint64_t)status.st_size});
}

static bool offer_members(const struct search *search, tm_member_list members)
{
    struct tm_unwind_files *files = search->files;
    TM_EACH(const struct tm_member *const, member, &members) {
        struct tm_pool *pool = tm_pool_child(search->parent);
        struct tm_error error;
        struct tm_region region;
        struct tm_source *source = tm_companion_open(files->archives, *member, pool, &error);
        if (!source || !tm_spool_region(&files->spool, source, &region, &error))
            tm_pool_destroy(pool);
        else if (search->take(search->context, pool, region))
            return true;
    }
    return false;
}

bool tm_unwind_files_search(struct tm_unwind_files *files, struct tm_pool *parent,
                            const struct tm_symbol_request *request, tm_region_taker *take, void *context)
{
    struct search search = {files, parent, take, context};
    if (files->archives && (offer_members(&search, tm_companions_near(files->archives, request->name)) ||
                            offer_members(&search, tm_companions_named(files->archives, request->name))))
        return true;
    if (files->folder && offer_path(&search, tm_format(parent, "%s%s", files->folder, request->name)))
        return true;
    const char *why = NULL;
    bool found = tm_symbol_store_search(files->store, request, offer_path, &search, &why);
    for (size_t i = 0; i < TM_COUNT(request->recorded) && !found; i++)
        found = request->recorded[i] && request->recorded[i][0] == '/' && offer_path(&search, request->recorded[i]);
    return found;
}

void tm_unwind_file_offer_same_inode(struct tm_unwind_files *files, const struct tm_unwind_file *file,
                                     tm_region_taker *take, void *context)
{
    struct search search = {
        .files = files, .parent = files->pool, .take = take, .context = context, .with_inode_of = file};
    if (file->path[0] == '/')
        offer_path(&search, file->path);
}

struct tm_pool *tm_unwind_files_pool(const struct tm_unwind_files *files)
{
    return files->pool;
}

/* Never mapped, so a file that shrinks gives no signal. libelf reads only from the start of a file. */
static Elf *begin_elf(struct tm_pool *pool, struct tm_region region)
{
    if (!region.start)
        return elf_begin(region.fd, ELF_C_READ, NULL);
    char *bytes = tm_resize(pool, NULL, region.size + 1, 1);
    return elf_memory(bytes, tm_region_read(region, 0, bytes, region.size));
}

static void end_elf(void *elf)
{
    elf_end(elf);
}

/* perf pads a shorter id with zeros where it does not record the length. */
static bool has_build_id(struct tm_pool *pool, Elf *elf, const char *wanted)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size <= 0)
        return false;
    struct tm_text id = {.pool = pool};
    tm_put_hex(&id, (struct tm_span){bytes, (size_t)size});
    if (!tm_starts_with(wanted, tm_text_string(&id)))
        return false;
    const char *padding = wanted + id.size;
    return strspn(padding, "0") == strlen(padding);
}

/* Takes `elf`, which may be NULL, and `pool`, which is kept only if the file is the right one and has tables. */
static bool take_elf(const struct table_search *search, struct tm_pool *pool, Elf *elf)
{
    struct tm_unwind_file *file = search->file;
    tm_pool_defer(pool, end_elf, elf);
    GElf_Ehdr header;
    bool fits = gelf_getehdr(elf, &header) && header.e_machine == search->files->elf_machine &&
                header.e_ident[EI_CLASS] == ELFCLASS64;
    if (fits && (!*file->build_id || has_build_id(pool, elf, file->build_id)))
        file->tables = tm_unwind_tables_read(pool, elf);
    if (file->tables)
        elf_cntl(elf, ELF_C_FDDONE);
    else
        tm_pool_destroy(pool);
    return file->tables != NULL;
}

/* The file is closed at once, as there may be many. */
static bool take_region(void *context, struct tm_pool *opened, struct tm_region region)
{
    const struct table_search *search = context;
    bool fits_in_memory = !region.start || region.size < tm_pool_headroom(opened) / 2;
    bool found = false;
    if (fits_in_memory) {
        struct tm_pool *pool = tm_pool_child(search->files->pool);
        found = take_elf(search, pool, begin_elf(pool, region));
    }
    tm_pool_destroy(opened);
    return found;
}

/* Our own is that of the recording if the kernel is the same. Its section headers come last. */
static bool take_own_vdso(const struct table_search *search)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header)
        return false;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct tm_pool *pool = tm_pool_child(search->files->pool);
    return take_elf(search, pool, elf_memory(tm_copy(pool, header, size), size));
}

/* `perf record` keeps there the files that had samples, and `perf archive` carries them to another machine. */
static const char *path_in_perf_cache(struct tm_pool *pool, const char *id, const char *name)
{
    const char *home = getenv("HOME");
    return home ? tm_format(pool, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, name) : NULL;
}

static void search_by_build_id(struct table_search *search)
{
    const struct tm_unwind_file *file = search->file;
    struct tm_pool *pool = search->files->pool;
    bool is_vdso = strcmp(file->path, "[vdso]") == 0;
    if (is_vdso && take_own_vdso(search))
        return;
    struct tm_symbol_request request = {
        .kind = TM_SYMBOLS_ELF,
        .name = tm_base_name(file->path),
        .id = file->build_id,
        .recorded = {file->path, path_in_perf_cache(pool, file->build_id, is_vdso ? "vdso" : "elf")}};
    tm_unwind_files_search(search->files, pool, &request, take_region, search);
}

struct tm_unwind_tables *tm_unwind_file_tables(struct tm_unwind_files *files, struct tm_unwind_file *file)
{
    if (file->was_searched)
        return file->tables;
    file->was_searched = true;
    struct table_search search = {files, file};
    if (*file->build_id)
        search_by_build_id(&search);
    else
        tm_unwind_file_offer_same_inode(files, file, take_region, &search);
    return file->tables;
}
