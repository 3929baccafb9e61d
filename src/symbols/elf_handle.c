#include "symbols/elf_handle.h"

#include "base/text.h"

/* libelf keeps a copy of each part that is read, so parts that overlap could take the square of the file's size. */
struct parts {
    uint64_t file_size, total_size;
};

/* False once the parts are more than one damaged size explains. libelf refuses a part that is larger than the file. */
static bool admit_part(struct parts *parts, uint64_t size)
{
    if (size <= parts->file_size)
        parts->total_size += size;
    return parts->total_size <= 2 * parts->file_size;
}

static void read_build_id(struct tm_elf_handle *self, struct tm_pool *pool, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, content;
    for (size_t at = 0; notes && !*self->build_id && (at = gelf_getnote(notes, at, &note, &name, &content));) {
        struct tm_span bytes = {notes->d_buf, notes->d_size};
        if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 || !TM_SPAN_HAS(bytes, name, "GNU\0"))
            continue;
        struct tm_cursor in = tm_cursor_at(bytes, content);
        struct tm_text id = {.pool = pool};
        tm_put_hex(&id, tm_read_span(&in, note.n_descsz));
        self->build_id = tm_text_string(&id);
    }
}

static void read_segments(struct tm_elf_handle *self, struct tm_pool *pool, size_t count, uint64_t file_size)
{
    struct parts notes = {.file_size = file_size};
    GElf_Phdr segment;
    for (size_t i = 0; i < TM_MIN(count, UINT16_MAX) && gelf_getphdr(self->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            TM_PUSH(pool, &self->segments, segment);
        else if (segment.p_type == PT_NOTE && !self->has_sections && admit_part(&notes, segment.p_filesz))
            read_build_id(self, pool,
                          elf_getdata_rawchunk(self->elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR));
    }
}

static bool read_sections(struct tm_elf_handle *self, struct tm_pool *pool, uint64_t file_size)
{
    struct parts sections = {.file_size = file_size};
    size_t names;
    if (elf_getshdrstrndx(self->elf, &names) != 0 || !elf_nextscn(self->elf, NULL))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return false;
        if (header.sh_type != SHT_NOBITS && !admit_part(&sections, header.sh_size))
            return false;
        const char *name = elf_strptr(self->elf, names, header.sh_name);
        if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !self->symbols)) {
            self->symbols = section;
        } else if (header.sh_type == SHT_NOTE) {
            read_build_id(self, pool, elf_getdata(section, NULL));
        } else if (name && header.sh_type != SHT_NOBITS) {
            self->has_debug_line |= strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0;
            self->has_debug_frame |= strcmp(name, ".debug_frame") == 0;
        }
    }
    return true;
}

static void end_elf(void *elf)
{
    elf_end(elf);
}

/* Takes `elf`, which may be NULL. */
static struct tm_elf_handle *handle_of(struct tm_pool *pool, Elf *elf, uint64_t file_size)
{
    tm_pool_defer(pool, end_elf, elf);
    struct tm_elf_handle *self = TM_NEW(pool, struct tm_elf_handle);
    *self = (struct tm_elf_handle){.elf = elf, .build_id = ""};
    size_t segments;
    if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &self->header) || elf_getphdrnum(elf, &segments) != 0)
        return NULL;
    self->has_sections = read_sections(self, pool, file_size);
    read_segments(self, pool, segments, file_size);
    return self;
}

/* Never mapped, so a file that shrinks gives a failed read, not a signal. libelf reads only from the start of a file.
 */
static Elf *begin(struct tm_pool *pool, struct tm_region region)
{
    elf_version(EV_CURRENT);
    if (!region.start)
        return elf_begin(region.fd, ELF_C_READ, NULL);
    char *bytes = tm_resize(pool, NULL, region.size + 1, 1);
    return elf_memory(bytes, tm_region_read(region, 0, bytes, region.size));
}

struct tm_elf_handle *tm_elf_handle_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    uint8_t magic[SELFMAG];
    if (tm_region_read(region, 0, magic, SELFMAG) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "it is not an ELF file");
        return NULL;
    }
    if (region.start && region.size > tm_pool_headroom(pool) / 2) {
        tm_error_set(error, TM_ERROR_LIMIT, TM_NO_OFFSET, "it is too large for the memory limit; unpack it first");
        return NULL;
    }
    struct tm_elf_handle *self = handle_of(pool, begin(pool, region), region.size);
    if (!self)
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "its ELF section headers are missing or damaged");
    return self;
}

struct tm_elf_handle *tm_elf_handle_of_bytes(struct tm_pool *pool, const void *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    return handle_of(pool, elf_memory(tm_copy(pool, bytes, size), size), size);
}

bool tm_elf_code_address(const struct tm_elf_handle *handle, uint64_t offset, uint64_t *address)
{
    TM_EACH(const GElf_Phdr, segment, &handle->segments) {
        if (segment->p_flags & PF_X && offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}
