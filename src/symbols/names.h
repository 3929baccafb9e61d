/* names.h: the spelling of modules and managed methods, which must be the same whatever recorded them. */
#pragma once

#include "base/text.h"

#define TM_KERNEL_MODULE "vmlinux"
#define TM_PERF_KERNEL_PATH "[kernel.kallsyms]"

/* A function, in parts that live in the caller's pool. */
struct tm_function_name {
    const char *module;    /* NULL where the name does not say */
    const char *name;      /* Namespace.Type.Method, or a native function */
    const char *arguments; /* with their parentheses; NULL for native code */
};

/* The file name without .dll, .exe or .sys. */
const char *tm_module_name(struct tm_pool *pool, const char *path);
/* `vmlinux` for perf's `[kernel.kallsyms]`, and `ext4` for `[ext4]` or a path that ends in ext4.ko.xz. */
const char *tm_kernel_module_name(struct tm_pool *pool, const char *path);
/* From `void [Assembly] Namespace.Type::Method(arguments)[Tier]`. Any other symbol is native, and is kept as it is. */
struct tm_function_name tm_parse_perf_map_name(struct tm_pool *pool, const char *symbol);
/* A PDB's GUID and age as a symbol store writes them. */
const char *tm_pdb_key(struct tm_pool *pool, const uint8_t *guid, uint32_t age);
/* From an NGEN PDB's `Namespace.Type.Method(arguments)`, which may go on with `{shared}` or `$#assembly#token`. */
struct tm_function_name tm_parse_ngen_name(struct tm_pool *pool, const char *symbol);
/* From a ReadyToRun map's `[Assembly]Namespace.Type.Method(arguments)`. */
struct tm_function_name tm_parse_r2r_name(struct tm_pool *pool, const char *symbol);
