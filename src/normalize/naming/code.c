#include "normalize/naming/code.h"

void tm_code_init(struct tm_code *code, struct tm_pool *pool)
{
    *code = (struct tm_code){
        .methods.pool = pool,
        .modules.pool = pool,
        .images.pool = pool,
        .jit_memory.pool = pool,
        .pdbs.pool = pool,
        .il_maps.pool = pool,
        .mapping_metadata.pool = pool,
        .aot_images.pool = pool,
        .mapping_owners = tm_table_make(pool, sizeof(uint64_t), sizeof(struct tm_mapping_owner)),
    };
}
