#include "decode/nettrace/reader.h"

enum { DENSE_GAP = 1024 };

struct row {
    uint64_t id;
    uint32_t value;
};

struct tm_id_map tm_id_map_make(struct tm_pool *pool)
{
    return (struct tm_id_map){.large = tm_table_make(pool, sizeof(uint64_t), sizeof(struct row))};
}

void tm_id_map_set(struct tm_id_map *map, uint64_t id, uint32_t value)
{
    /* Once an id is hashed the array stays as it is, or it could grow over that id. */
    if (id < map->small.count || (!map->large.count && id < map->small.count + DENSE_GAP)) {
        TM_COVER(map->large.pool, &map->small, id);
        map->small.at[id] = value;
    } else {
        ((struct row *)tm_table_put(&map->large, &id))->value = value;
    }
}

uint32_t tm_id_map_get_large(const struct tm_id_map *map, uint64_t id)
{
    const struct row *row = tm_table_find(&map->large, &id);
    return row ? row->value : 0;
}

void tm_id_map_clear(struct tm_id_map *map)
{
    map->small.count = 0;
    tm_table_clear(&map->large);
}
