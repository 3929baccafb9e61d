#include "record/kernel/native_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "record/process.h"
#include "symbols/mapped_file.h"
#include "symbols/names.h"
#include "symbols/symbol_file.h"

enum { RECENT_ADDRESSES = 8191, STAND_IN_SIZE = 16, LONGEST_BUILD_ID = 64 };

/* No processor has such an address. */
#define UNSAMPLED_START (UINT64_C(0x7f) << 56)

struct native_file {
    struct tm_symbol_file *image;   /* NULL if it is no ELF file, or is gone */
    struct tm_symbol_file *symbols; /* the image, or its debug file */
};

struct mapping {
    struct tm_pool *pool;
    struct tm_unwind_mapping range;
    const struct native_file *file; /* NULL until the mapping is written */
    struct tm_table written;        /* the starts of functions */
};

struct tm_native_names {
    struct tm_pool *pool;
    struct tm_trace_writer *writer;
    uint32_t pid;
    int root;                        /* of the process; it outlasts the process */
    TM_VEC(struct mapping) mappings; /* the later hide the earlier */
    struct tm_interner identities;
    TM_VEC(struct native_file *) by_identity;
    bool has_kernel_mapping, has_read_kernel, has_stand_in[TM_STAND_INS];
    struct tm_symbol_file *kernel; /* NULL if its addresses are hidden */
    struct tm_table written_of_kernel;
    uint64_t recent[RECENT_ADDRESSES]; /* addresses that need nothing more, by their remainder */
};

static struct tm_table make_address_set(struct tm_pool *pool)
{
    return tm_table_make(pool, sizeof(uint64_t), sizeof(uint64_t));
}

struct tm_native_names *tm_native_names_create(struct tm_pool *pool, uint32_t pid, struct tm_trace_writer *writer)
{
    struct tm_native_names *self = TM_NEW(pool, struct tm_native_names);
    self->pool = pool;
    self->writer = writer;
    self->pid = pid;
    self->identities = tm_interner_make(pool);
    self->written_of_kernel = make_address_set(pool);
    self->root = open(tm_running_path(pool, pid, "root"), O_PATH | O_CLOEXEC);
    if (self->root >= 0)
        tm_close_with(pool, self->root);
    return self;
}

static bool overlap(const struct tm_unwind_mapping *a, const struct tm_unwind_mapping *b)
{
    return a->start < b->start + b->size && b->start < a->start + a->size;
}

static bool contains(const struct tm_unwind_mapping *outer, const struct tm_unwind_mapping *inner)
{
    return outer->start <= inner->start && inner->start + inner->size <= outer->start + outer->size;
}

void tm_native_names_map(struct tm_native_names *names, const struct tm_unwind_mapping *mapping)
{
    bool hides_another = false;
    size_t kept = 0;
    TM_EACH(struct mapping, old, &names->mappings) {
        hides_another |= overlap(&old->range, mapping);
        if (contains(mapping, &old->range))
            tm_pool_destroy(old->pool);
        else
            names->mappings.at[kept++] = *old;
    }
    names->mappings.count = kept;
    /* The runtime names the code that it compiles, and maps memory for it all the time. */
    if (tm_is_jit_memory(mapping->path) && !hides_another)
        return;
    struct tm_pool *pool = tm_pool_child(names->pool);
    struct mapping added = {.pool = pool, .range = *mapping, .written = make_address_set(pool)};
    added.range.path = tm_copy_string(pool, mapping->path);
    TM_PUSH(names->pool, &names->mappings, added);
    memset(names->recent, 0, sizeof names->recent);
}

void tm_native_names_forget(struct tm_native_names *names)
{
    TM_EACH(const struct mapping, mapping, &names->mappings)
        tm_pool_destroy(mapping->pool);
    names->mappings.count = 0;
    memset(names->recent, 0, sizeof names->recent);
}

/* Takes the region's descriptor. With `id`, the file must have that build id. */
static struct tm_symbol_file *read_elf(struct tm_native_names *self, struct tm_region region, const char *id)
{
    struct tm_pool *pool = tm_pool_child(self->pool);
    tm_close_with(pool, region.fd);
    struct tm_error error;
    struct tm_symbol_file *file = tm_elf_open(pool, region, &error);
    if (!file || (id && strcmp(file->id, id) != 0)) {
        tm_pool_destroy(pool);
        return NULL;
    }
    file->has_lines = false; /* They are not written, and take long to index. */
    return file;
}

/* A device or a pipe is not even opened. `inode` is 0 if any will do. */
static struct tm_symbol_file *open_elf(struct tm_native_names *self, int folder, const char *path, uint64_t inode,
                                       const char *id)
{
    struct stat status;
    if (fstatat(folder, path, &status, 0) != 0 || !S_ISREG(status.st_mode) || (inode && status.st_ino != inode))
        return NULL;
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? NULL : read_elf(self, (struct tm_region){.fd = fd, .size = (uint64_t)status.st_size}, id);
}

/* Every process has the same one. */
static struct tm_symbol_file *open_vdso(struct tm_native_names *self, uint64_t size)
{
    int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    return read_elf(self, (struct tm_region){.fd = fd, .start = getauxval(AT_SYSINFO_EHDR), .size = size}, NULL);
}

static struct tm_symbol_file *open_image(struct tm_native_names *self, const struct mapping *mapping)
{
    const struct tm_unwind_mapping *range = &mapping->range;
    if (strcmp(range->path, "[vdso]") == 0)
        return open_vdso(self, range->size);
    if (range->path[0] != '/' || tm_is_jit_memory(range->path))
        return NULL;
    struct tm_symbol_file *image = open_elf(self, self->root, range->path + 1, range->inode, NULL);
    /* After a chroot, /proc gives paths from our root. */
    if (!image)
        image = open_elf(self, AT_FDCWD, range->path, range->inode, NULL);
    /* Root can still open a file that was deleted or replaced. */
    const char *mapped = tm_format(mapping->pool, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, self->pid, range->start,
                                   range->start + range->size);
    return image ? image : open_elf(self, AT_FDCWD, mapped, 0, NULL);
}

/* Distributions install debug files by their build ids, and dotnet-symbol puts them beside the libraries. */
static struct tm_symbol_file *open_debug_file(struct tm_native_names *self, const struct mapping *mapping,
                                              const char *id)
{
    if (strlen(id) <= 2)
        return NULL;
    const char *installed = tm_format(mapping->pool, "usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    struct tm_symbol_file *file = open_elf(self, self->root, installed, 0, id);
    return file ? file : open_elf(self, self->root, tm_format(mapping->pool, "%s.dbg", mapping->range.path + 1), 0, id);
}

static const struct native_file *file_of(struct tm_native_names *self, const struct mapping *mapping)
{
    const char *identity = tm_format(mapping->pool, "%" PRIu64 " %s", mapping->range.inode, mapping->range.path);
    uint32_t index = tm_intern_string(&self->identities, identity);
    TM_COVER(self->pool, &self->by_identity, index);
    if (!self->by_identity.at[index]) {
        struct native_file *file = TM_NEW(self->pool, struct native_file);
        file->image = open_image(self, mapping);
        struct tm_symbol_file *debug_file = file->image ? open_debug_file(self, mapping, file->image->id) : NULL;
        file->symbols = debug_file ? debug_file : file->image;
        self->by_identity.at[index] = file;
    }
    return self->by_identity.at[index];
}

static void write_mapping(struct tm_native_names *self, struct mapping *mapping, int64_t time)
{
    mapping->file = file_of(self, mapping);
    const char *hex = mapping->file->image ? mapping->file->image->id : "";
    uint8_t id[LONGEST_BUILD_ID];
    size_t size = TM_MIN(strlen(hex) / 2, sizeof id);
    for (size_t i = 0; i < size; i++)
        id[i] = (uint8_t)strtoul((const char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    struct tm_recorded_mapping recorded = {.start = mapping->range.start,
                                           .size = mapping->range.size,
                                           .file_offset = mapping->range.file_offset,
                                           .path = tm_from_utf8(mapping->pool, tm_span_of(mapping->range.path)),
                                           .build_id = {id, size}};
    tm_trace_writer_add_mapping(self->writer, time, &recorded);
}

static void write_symbol(struct tm_native_names *self, struct tm_table *written, int64_t time, uint64_t start,
                         const struct tm_symbol *symbol)
{
    uint32_t count = written->count;
    if (tm_table_index(written, &start) == count)
        tm_trace_writer_add_symbol(self->writer, time, start, symbol->size, symbol->name);
}

static void cover_user_address(struct tm_native_names *self, int64_t time, uint64_t address)
{
    size_t end = self->mappings.count;
    while (end && address - self->mappings.at[end - 1].range.start >= self->mappings.at[end - 1].range.size)
        end--;
    if (!end)
        return;
    struct mapping *mapping = &self->mappings.at[end - 1];
    if (!mapping->file)
        write_mapping(self, mapping, time);
    struct tm_symbol_file *image = mapping->file->image, *symbols = mapping->file->symbols;
    if (!image)
        return;
    uint64_t in_file = image->address_of_offset(image, address - mapping->range.start + mapping->range.file_offset);
    struct tm_symbol symbol = {0};
    if (symbols->find(symbols, in_file, &symbol) && symbol.name)
        write_symbol(self, &mapping->written, time, address - (in_file - symbol.start), &symbol);
}

static void write_kernel_mapping(struct tm_native_names *self)
{
    struct tm_recorded_mapping mapping = {
        .start = TM_KERNEL_START, .size = UINT64_MAX - TM_KERNEL_START, .path = TM_PERF_KERNEL_PATH};
    if (!self->has_kernel_mapping)
        tm_trace_writer_add_mapping(self->writer, 0, &mapping);
    self->has_kernel_mapping = true;
}

static void cover_kernel_address(struct tm_native_names *self, int64_t time, uint64_t address)
{
    if (!self->has_read_kernel) {
        self->has_read_kernel = true;
        write_kernel_mapping(self);
        struct tm_error error;
        struct tm_source *source = tm_source_open(self->pool, "/proc/kallsyms", &error);
        self->kernel = source ? tm_kallsyms_read(self->pool, source, &error) : NULL;
    }
    struct tm_symbol symbol = {0};
    if (self->kernel && self->kernel->find(self->kernel, address, &symbol))
        write_symbol(self, &self->written_of_kernel, time, symbol.start, &symbol);
}

void tm_native_names_cover(struct tm_native_names *names, const struct tm_recorded_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        /* A return address may lie just past the function that made the call. */
        uint64_t address = i ? sample->addresses[i] - 1 : sample->addresses[i];
        uint64_t *recent = &names->recent[address % RECENT_ADDRESSES];
        if (*recent == address)
            continue;
        *recent = address;
        if (address >= TM_KERNEL_START)
            cover_kernel_address(names, sample->time, address);
        else
            cover_user_address(names, sample->time, address);
    }
}

uint64_t tm_native_names_stand_in(struct tm_native_names *names, enum tm_stand_in frame)
{
    bool is_kernel = frame == TM_STAND_IN_KERNEL;
    uint64_t start = is_kernel ? TM_KERNEL_START : UNSAMPLED_START;
    const char *name = is_kernel ? "[kernel]" : "[unsampled]";
    if (names->has_stand_in[frame])
        return start;
    names->has_stand_in[frame] = true;
    if (is_kernel)
        write_kernel_mapping(names);
    tm_trace_writer_add_symbol(names->writer, 0, start, STAND_IN_SIZE, name);
    return start;
}
