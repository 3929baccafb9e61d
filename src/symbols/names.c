#include "symbols/names.h"

const char *tm_module_name(struct tm_pool *pool, const char *path)
{
    const char *name = tm_base_name(path);
    size_t size = strlen(name);
    bool extension =
        size > 4 && (tm_ends_with(name, ".dll") || tm_ends_with(name, ".exe") || tm_ends_with(name, ".sys"));
    return tm_copy(pool, name, extension ? size - 4 : size);
}

const char *tm_kernel_module_name(struct tm_pool *pool, const char *path)
{
    const char *file = tm_base_name(path);
    if (tm_starts_with(path, TM_PERF_KERNEL_PATH) || tm_starts_with(file, TM_KERNEL_MODULE))
        return TM_KERNEL_MODULE;
    file += *file == '[';
    const char *extension = strstr(file, ".ko");
    char *name = tm_copy(pool, file, extension ? (size_t)(extension - file) : strcspn(file, "]"));
    for (char *dash = name; (dash = strchr(dash, '-'));) /* as the kernel itself spells it */
        *dash = '_';
    return name;
}

/* Types are written with their assembly in front, `[System.Runtime]System.String`; the runtime's events leave that out.
 */
static void put_without_assemblies(struct tm_text *out, const char *at, const char *end)
{
    for (const char *start = at; at < end; at++) {
        const char *close =
            *at == '[' && (at == start || strchr(" (,<[", at[-1])) ? memchr(at, ']', (size_t)(end - at)) : NULL;
        if (close && close > at + 1 && close + 1 < end && !strchr(",)]>&*[ :", close[1]))
            at = close;
        else
            tm_put_char(out, *at);
    }
}

struct tm_function_name tm_parse_perf_map_name(struct tm_pool *pool, const char *symbol)
{
    /* The method's own assembly is the only one that a space follows. */
    const char *open = symbol, *close = NULL;
    while ((open = strchr(open, '[')) && (close = open + 1 + strcspn(open + 1, "[]")) &&
           !((open == symbol || open[-1] == ' ') && close > open + 1 && tm_starts_with(close, "] ")))
        open++;
    const char *colons = open ? strstr(close, "::") : NULL, *arguments = colons ? strchr(colons, '(') : NULL;
    const char *end = arguments ? strrchr(arguments, ')') : NULL;
    if (!end)
        return (struct tm_function_name){.name = symbol};
    struct tm_text name = {.pool = pool}, list = {.pool = pool};
    put_without_assemblies(&name, close + 2, colons);
    tm_put_char(&name, '.');
    put_without_assemblies(&name, colons + 2, arguments);
    put_without_assemblies(&list, arguments, end + 1);
    return (struct tm_function_name){tm_copy(pool, open + 1, (size_t)(close - open - 1)), tm_text_string(&name),
                                     tm_text_string(&list)};
}

const char *tm_pdb_key(struct tm_pool *pool, const uint8_t *guid, uint32_t age)
{
    struct tm_span bytes = {guid, 16};
    return tm_format(pool, "%08X%04X%04X%016llX%X", tm_u32_at(bytes, 0), tm_u16_at(bytes, 4), tm_u16_at(bytes, 6),
                     (unsigned long long)__builtin_bswap64(tm_u64_at(bytes, 8)), age);
}

struct tm_function_name tm_parse_ngen_name(struct tm_pool *pool, const char *symbol)
{
    const char *token = strstr(symbol, "$#");
    const char *name = token ? tm_copy(pool, symbol, (size_t)(token - symbol)) : symbol, *open = strchr(name, '('),
               *close = strrchr(name, ')');
    if (!open || open == name || close < open)
        return (struct tm_function_name){NULL, name, ""};
    return (struct tm_function_name){NULL, tm_copy(pool, name, (size_t)(open - name)),
                                     tm_copy(pool, open, (size_t)(close + 1 - open))};
}

struct tm_function_name tm_parse_r2r_name(struct tm_pool *pool, const char *symbol)
{
    struct tm_function_name name = tm_parse_perf_map_name(pool, symbol);
    if (name.arguments)
        return name;
    struct tm_text bare = {.pool = pool};
    put_without_assemblies(&bare, symbol, symbol + strlen(symbol));
    return tm_parse_ngen_name(pool, tm_text_string(&bare));
}
