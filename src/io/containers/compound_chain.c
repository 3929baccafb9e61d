#include "io/containers/compound_chain.h"

#include "base/vec.h"

/* The first entry of the directory has the mini stream's first sector in this word. */
enum { START_WORD = 29 };
#define NO_SECTOR UINT32_MAX

struct tables {
    struct tm_region file;
    unsigned shift;
    uint32_t words; /* in a sector */
    tm_ids fat_sectors;
};

/* NO_SECTOR past the end of the file. */
static uint32_t word_in(const struct tables *tables, uint32_t sector, uint32_t index)
{
    uint8_t bytes[sizeof(uint32_t)];
    uint64_t offset = (((uint64_t)sector + 1) << tables->shift) + index * sizeof bytes;
    struct tm_span word = {bytes, tm_region_read(tables->file, offset, bytes, sizeof bytes)};
    return word.size == sizeof bytes ? tm_u32_at(word, 0) : NO_SECTOR;
}

/* As libolecf does, this passes over unused entries. */
static void add_fat_sector(struct tm_pool *pool, struct tables *tables, uint32_t sector)
{
    if (sector != NO_SECTOR)
        TM_PUSH(pool, &tables->fat_sectors, sector);
}

static void list_fat_sectors(struct tm_pool *pool, struct tables *tables, struct tm_span header)
{
    for (size_t at = FIRST_FAT_SECTORS_AT; at < header.size; at += sizeof(uint32_t))
        add_fat_sector(pool, tables, tm_u32_at(header, at));
    uint32_t sector = tm_u32_at(header, DIFAT_AT), link = tables->words - 1;
    for (uint32_t left = tm_u32_at(header, DIFAT_SECTORS_AT); left && sector != NO_SECTOR; left--) {
        for (uint32_t index = 0; index < link; index++)
            add_fat_sector(pool, tables, word_in(tables, sector, index));
        sector = word_in(tables, sector, link);
    }
}

static uint32_t successor(const struct tables *tables, uint32_t sector)
{
    uint32_t part = sector / tables->words;
    if (part >= tables->fat_sectors.count)
        return NO_SECTOR;
    return word_in(tables, tables->fat_sectors.at[part], sector % tables->words);
}

/* A circle comes back to a mark, which moves up after each power of two of steps. */
static bool runs_in_a_circle(const struct tables *tables, uint32_t sector)
{
    uint32_t mark = NO_SECTOR;
    for (uint64_t steps = 1; sector != NO_SECTOR; steps++) {
        if (sector == mark)
            return true;
        if ((steps & (steps - 1)) == 0)
            mark = sector;
        sector = successor(tables, sector);
    }
    return false;
}

bool tm_mini_stream_is_circular(struct tm_pool *pool, struct tm_region file, struct tm_span header, unsigned shift)
{
    struct tables tables = {.file = file, .shift = shift, .words = (UINT32_C(1) << shift) / sizeof(uint32_t)};
    list_fat_sectors(pool, &tables, header);
    bool is_circular = runs_in_a_circle(&tables, word_in(&tables, tm_u32_at(header, DIRECTORY_AT), START_WORD));
    tm_release(pool, tables.fat_sectors.at);
    return is_circular;
}
