#include "symbols/kernel.h"

#include <elf.h>
#include <inttypes.h>

#include "base/text.h"

enum { MOST_NOTE_BYTES = 4096 };

struct anchor_search {
    const char *name;
    uint64_t address;
};

static void visit_symbol(void *context, uint64_t address, const char *name)
{
    struct anchor_search *search = context;
    if (!search->address && strcmp(name, search->name) == 0)
        search->address = address;
}

/* 0 if the file lacks it. */
static uint64_t anchor_in(struct tm_symbol_file *file, const struct tm_recorded_kernel *kernel)
{
    struct anchor_search search = {.name = kernel->anchor};
    file->each_symbol(file, visit_symbol, &search);
    return search.address;
}

static const char *object_to_vmlinux(const void *kernel, struct tm_pool *pool, const struct tm_candidate *candidate)
{
    return anchor_in(candidate->file, kernel) ? NULL : "has no symbols";
}

/* A kallsyms file has no build id, but perf's cache files it under one. */
static const char *object_to_kallsyms(const void *context, struct tm_pool *pool, const struct tm_candidate *candidate)
{
    const struct tm_recorded_kernel *kernel = context;
    uint64_t anchor = anchor_in(candidate->file, kernel);
    bool is_filed_by_build = strlen(kernel->build_id) > 2 && strstr(candidate->where, kernel->build_id + 2);
    if (anchor && (anchor == kernel->anchor_address || is_filed_by_build))
        return NULL;
    return tm_format(pool, "is of another kernel or boot (%s is at 0x%" PRIx64 ", not 0x%" PRIx64 ")", kernel->anchor,
                     anchor, kernel->anchor_address);
}

static struct tm_span read_note_field(struct tm_cursor *in, uint32_t size)
{
    struct tm_span field = tm_read_span(in, size);
    tm_skip(in, -(size_t)size % sizeof(uint32_t));
    return field;
}

/* Files in /proc and /sys do not know their sizes, so they are read as streams. */
static bool is_running(struct tm_pool *pool, const struct tm_recorded_kernel *kernel)
{
    struct tm_error error;
    struct tm_source *source = *kernel->build_id ? tm_source_open(pool, "/sys/kernel/notes", &error) : NULL;
    if (!source)
        return false;
    for (struct tm_cursor in = tm_cursor_over(tm_source_peek(source, MOST_NOTE_BYTES), 0); tm_left(&in);) {
        uint32_t name_size = tm_read_u32(&in), size = tm_read_u32(&in), type = tm_read_u32(&in);
        struct tm_span name = read_note_field(&in, name_size), content = read_note_field(&in, size);
        if (type == NT_GNU_BUILD_ID && TM_SPAN_HAS(name, 0, "GNU\0")) {
            struct tm_text id = {.pool = pool};
            tm_put_hex(&id, content);
            return strcmp(tm_text_string(&id), kernel->build_id) == 0;
        }
    }
    return false;
}

/* NULL unless this is the recorded kernel, at the recorded address. */
static const struct tm_found_symbols *symbols_of_running_kernel(struct tm_pool *parent,
                                                                const struct tm_recorded_kernel *kernel)
{
    static const char path[] = "/proc/kallsyms";
    struct tm_pool *pool = tm_pool_child(parent);
    struct tm_error error;
    struct tm_source *source = is_running(pool, kernel) ? tm_source_open(pool, path, &error) : NULL;
    struct tm_found_symbols found = {.file = source ? tm_kallsyms_read(pool, source, &error) : NULL, .where = path};
    if (found.file && anchor_in(found.file, kernel) == kernel->anchor_address)
        return tm_copy(pool, &found, sizeof found);
    tm_pool_destroy(pool);
    return NULL;
}

static struct tm_kernel_symbols placed(const struct tm_found_symbols *found, const struct tm_recorded_kernel *kernel)
{
    return (struct tm_kernel_symbols){.found = found, .bias = anchor_in(found->file, kernel) - kernel->anchor_address};
}

static struct tm_kernel_symbols not_found(struct tm_pool *pool, const char *why)
{
    struct tm_found_symbols found = {
        .why = tm_format(pool, "%s; copy /proc/kallsyms, as root and before a reboot, to beside the recording", why)};
    return (struct tm_kernel_symbols){.found = tm_copy(pool, &found, sizeof found)};
}

struct tm_kernel_symbols tm_find_kernel_symbols(struct tm_pool *pool, struct tm_symbol_library *library,
                                                const struct tm_recorded_kernel *kernel, bool for_modules)
{
    if (!kernel->anchor_address)
        return not_found(pool, "the kernel's address was hidden from perf; record as root");
    if (*kernel->build_id && !for_modules) {
        struct tm_symbol_request vmlinux = tm_elf_request(pool, "vmlinux", kernel->build_id);
        vmlinux.check = (struct tm_symbol_check){.object = object_to_vmlinux, .context = kernel};
        const struct tm_found_symbols *found = tm_library_find(library, &vmlinux);
        if (found->file)
            return placed(found, kernel);
    }
    struct tm_symbol_request kallsyms = {.kind = TM_SYMBOLS_KALLSYMS,
                                         .name = "kallsyms",
                                         .id = kernel->build_id,
                                         .may_lie_beside = true,
                                         .check = {.object = object_to_kallsyms, .context = kernel}};
    const struct tm_found_symbols *found = tm_library_find(library, &kallsyms);
    const char *why = found->file ? "the kallsyms file is of another boot" : found->why;
    if (!found->file || (for_modules && placed(found, kernel).bias))
        found = symbols_of_running_kernel(pool, kernel);
    return found ? placed(found, kernel) : not_found(pool, why);
}
