#include "unwind/files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"
#include "io/source.h"
#include "symbols/store.h"

struct tm_unwind_files {
    struct tm_pool *pool;
    unsigned elf_machine;
    struct tm_symbol_store *store;
    struct tm_interner identities;
    TM_VEC(struct tm_unwind_file *) by_identity;
    struct tm_text build_id, identity; /* of the last mapping */
};

struct search {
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

/* A path from a recording may name a device or a pipe, which is not even opened. Files in /proc have no size. */
static int open_regular(struct tm_pool *pool, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0)
        tm_close_with(pool, fd);
    return fd;
}

int tm_unwind_file_open_same_inode(struct tm_pool *pool, const struct tm_unwind_file *file)
{
    struct stat status;
    int fd = file->path[0] == '/' ? open_regular(pool, file->path) : -1;
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_ino != file->inode)
        return -1;
    /* A rebuilt program often gets the number of the old one, in a new generation. */
    long generation = 0;
    bool has_generation = file->inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;
    return has_generation && (uint32_t)generation != (uint32_t)file->inode_generation ? -1 : fd;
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
static bool consider(struct search *search, struct tm_pool *pool, Elf *elf)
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

/* The file is read and not mapped, so one that shrinks gives no signal. It is closed at once, as there may be many. */
static bool consider_path(void *context, const char *path)
{
    struct search *search = context;
    struct tm_pool *opened = tm_pool_child(search->files->pool);
    int fd =
        *search->file->build_id ? open_regular(opened, path) : tm_unwind_file_open_same_inode(opened, search->file);
    bool found = false;
    if (fd >= 0) {
        struct tm_pool *pool = tm_pool_child(search->files->pool);
        found = consider(search, pool, elf_begin(fd, ELF_C_READ, NULL));
    }
    tm_pool_destroy(opened);
    return found;
}

/* Our own is that of the recording if the kernel is the same. Its section headers come last. */
static bool consider_own_vdso(struct search *search)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header)
        return false;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct tm_pool *pool = tm_pool_child(search->files->pool);
    return consider(search, pool, elf_memory(tm_copy(pool, header, size), size));
}

/* `perf record` keeps there the files that had samples, and `perf archive` carries them to another machine. */
static bool search_perf_cache(struct search *search, const char *name)
{
    const char *home = getenv("HOME"), *id = search->file->build_id;
    return home && consider_path(search, tm_format(search->files->pool, "%s/.debug/.build-id/%.2s/%s/%s", home, id,
                                                   id + 2, name));
}

static bool search_by_build_id(struct search *search)
{
    const struct tm_unwind_file *file = search->file;
    if (strcmp(file->path, "[vdso]") == 0)
        return consider_own_vdso(search) || search_perf_cache(search, "vdso");
    struct tm_symbol_request request = {.kind = TM_SYMBOLS_ELF, .name = tm_base_name(file->path), .id = file->build_id};
    const char *why = NULL;
    return (file->path[0] == '/' && consider_path(search, file->path)) || search_perf_cache(search, "elf") ||
           tm_symbol_store_search(search->files->store, &request, consider_path, search, &why);
}

struct tm_unwind_tables *tm_unwind_file_tables(struct tm_unwind_files *files, struct tm_unwind_file *file)
{
    if (file->was_searched)
        return file->tables;
    file->was_searched = true;
    struct search search = {files, file};
    if (*file->build_id)
        search_by_build_id(&search);
    else
        consider_path(&search, file->path);
    return file->tables;
}
