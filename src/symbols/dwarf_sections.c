#include "symbols/dwarf_sections.h"

#include <libdeflate.h>

#include "base/background.h"
#include "base/text.h"

/* A smaller section is inflated sooner than a thread starts. */
enum { WORTH_A_THREAD = 256 << 10 };

struct inflation {
    Elf_Scn *section;
    GElf_Shdr header; /* as it will be */
    Elf_Data *data, *raw;
    struct tm_span packed;
    void *inflated;
    bool succeeded;
};

/* NULL if the section is left to libdw. */
static struct inflation *plan_inflation(struct tm_pool *pool, Elf *elf, Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr packing;
    if (!(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &packing) || packing.ch_type != ELFCOMPRESS_ZLIB)
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || !raw || raw->d_size < skipped || !packing.ch_size || packing.ch_size > tm_pool_headroom(pool) / 8)
        return NULL;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = packing.ch_size;
    struct inflation inflation = {.section = section,
                                  .header = header,
                                  .data = data,
                                  .raw = raw,
                                  .packed = {(const uint8_t *)raw->d_buf + skipped, raw->d_size - skipped},
                                  .inflated = tm_resize(pool, NULL, packing.ch_size, 1)};
    return tm_copy(pool, &inflation, sizeof inflation);
}

/* It calls nothing of libelf, so it may run on any thread. */
static void inflate_section(void *job)
{
    struct inflation *inflation = job;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decompressor, inflation->packed.data, inflation->packed.size, inflation->inflated,
                                   inflation->header.sh_size, NULL);
    inflation->succeeded = result == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
}

static void hand_to_libelf(struct tm_pool *pool, struct inflation *inflation)
{
    if (!inflation->succeeded || !gelf_update_shdr(inflation->section, &inflation->header)) {
        tm_release(pool, inflation->inflated);
        return;
    }
    /* libdw may read either of the two. */
    inflation->data->d_buf = inflation->raw->d_buf = inflation->inflated;
    inflation->data->d_size = inflation->raw->d_size = inflation->header.sh_size;
    inflation->data->d_type = inflation->raw->d_type = ELF_T_BYTE;
}

void tm_prepare_dwarf_sections(struct tm_pool *pool, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_background *background = tm_background_create(scratch);
    TM_VEC(struct inflation *) inflations = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type != SHT_PROGBITS || !tm_starts_with(name, ".debug_"))
            continue;
        if (tm_starts_with(name, ".debug_loc") || tm_starts_with(name, ".debug_mac")) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
            continue;
        }
        struct inflation *inflation = plan_inflation(pool, elf, section, header);
        if (!inflation)
            continue;
        TM_PUSH(scratch, &inflations, inflation);
        if (strcmp(name, ".debug_info") == 0 && inflation->packed.size >= WORTH_A_THREAD) /* more than all the rest */
            tm_background_add(background, inflate_section, inflation);
        else
            inflate_section(inflation);
    }
    tm_background_wait(background, 0);
    TM_EACH(struct inflation *, inflation, &inflations)
        hand_to_libelf(pool, *inflation);
    tm_pool_destroy(scratch);
}
