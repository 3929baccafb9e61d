#include "unwind/files.h"

#include <stdlib.h>
#include <sys/auxv.h>

#include "base/table.h"
#include "base/text.h"
#include "symbols/mapped_file.h"

struct tm_unwind_files {
    struct tm_pool *pool;
    unsigned elf_machine;
    struct tm_notes *notes;
    tm_strings *local_paths;
    struct tm_symbol_library *library;
    struct tm_interner identities;
    TM_VEC(struct tm_unwind_file *) by_identity;
    struct tm_text build_id, identity; /* of the last mapping */
};

struct inode_search {
    const struct tm_unwind_file *file;
    tm_region_taker *take;
    void *context;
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
                                      .notes = notes,
                                      .local_paths = local_paths,
                                      .library = tm_library_create(pool, local_paths, NULL, notes),
                                      .identities = tm_interner_make(pool),
                                      .build_id.pool = pool,
                                      .identity.pool = pool};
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
    files->library = tm_library_create(files->pool, files->local_paths, input, files->notes);
    if (!may_open_members)
        tm_library_leave_archive(files->library);
}

static const char *path_in_root(struct tm_pool *pool, const struct tm_running_process *process, const char *path)
{
    return process && path[0] == '/' ? tm_format(pool, "%s%s", process->root, path) : "";
}

static bool take_same_inode(void *context, struct tm_pool *pool, struct tm_region region)
{
    const struct inode_search *search = context;
    if (tm_is_same_inode(region.fd, search->file->inode, search->file->inode_generation))
        return search->take(search->context, pool, region);
    tm_pool_destroy(pool);
    return false;
}

void tm_unwind_file_offer_same_inode(struct tm_unwind_files *files, const struct tm_unwind_file *file,
                                     const struct tm_running_process *process, tm_region_taker *take, void *context)
{
    struct inode_search search = {file, take, context};
    const char *in_root = path_in_root(files->pool, process, file->path);
    if (!tm_library_offer_path(files->library, files->pool, in_root, take_same_inode, &search))
        tm_library_offer_path(files->library, files->pool, file->path, take_same_inode, &search);
}

struct tm_symbol_library *tm_unwind_files_library(const struct tm_unwind_files *files)
{
    return files->library;
}

struct tm_pool *tm_unwind_files_pool(const struct tm_unwind_files *files)
{
    return files->pool;
}

/* perf pads a shorter id with zeros where it does not record the length. */
static bool is_wanted_build(const char *id, const char *wanted)
{
    if (!*wanted)
        return true;
    if (!*id || !tm_starts_with(wanted, id))
        return false;
    const char *padding = wanted + strlen(id);
    return strspn(padding, "0") == strlen(padding);
}

/* Takes `pool`, which is kept only if `handle` is of the right file and that has tables. `handle` may be NULL. */
static bool take_elf(const struct table_search *search, struct tm_pool *pool, const struct tm_elf_handle *handle)
{
    struct tm_unwind_file *file = search->file;
    bool fits = handle && handle->header.e_machine == search->files->elf_machine &&
                handle->header.e_ident[EI_CLASS] == ELFCLASS64;
    file->tables =
        fits && is_wanted_build(handle->build_id, file->build_id) ? tm_unwind_tables_read(pool, handle) : NULL;
    if (!file->tables) {
        tm_pool_destroy(pool);
        return false;
    }
    elf_cntl(handle->elf, ELF_C_FDDONE);
    return true;
}

/* The file is closed at once, as there may be many. */
static bool take_region(void *context, struct tm_pool *opened, struct tm_region region)
{
    const struct table_search *search = context;
    struct tm_error error;
    struct tm_pool *pool = tm_pool_child(search->files->pool);
    bool found = take_elf(search, pool, tm_elf_handle_open(pool, region, &error));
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
    return take_elf(search, pool, tm_elf_handle_of_bytes(pool, header, size));
}

/* `perf record` keeps there the files that had samples, and `perf archive` carries them to another machine. */
static const char *path_in_perf_cache(struct tm_pool *pool, const char *id, const char *name)
{
    const char *home = getenv("HOME");
    return home ? tm_format(pool, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, name) : NULL;
}

static void search_by_build_id(struct table_search *search, const struct tm_running_process *process, bool is_vdso)
{
    const struct tm_unwind_file *file = search->file;
    struct tm_pool *pool = search->files->pool;
    struct tm_symbol_request request = {
        .kind = TM_SYMBOLS_ELF,
        .name = tm_base_name(file->path),
        .id = file->build_id,
        .recorded = {path_in_root(pool, process, file->path), file->path,
                     path_in_perf_cache(pool, file->build_id, is_vdso ? "vdso" : "elf")},
        .may_lie_beside = true};
    tm_library_offer(search->files->library, pool, &request, take_region, search);
}

struct tm_unwind_tables *tm_unwind_file_tables(struct tm_unwind_files *files, struct tm_unwind_file *file,
                                               const struct tm_running_process *process)
{
    if (file->was_searched)
        return file->tables;
    file->was_searched = true;
    struct table_search search = {files, file};
    bool is_vdso = strcmp(file->path, "[vdso]") == 0;
    if (is_vdso && (process || *file->build_id) && take_own_vdso(&search))
        return file->tables;
    if (*file->build_id)
        search_by_build_id(&search, process, is_vdso);
    else
        tm_unwind_file_offer_same_inode(files, file, process, take_region, &search);
    return file->tables;
}
