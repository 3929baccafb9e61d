#include "symbols/keys.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "base/text.h"
#include "symbols/pointer.h"

enum { MAX_ID_DIGITS = 128, GUID_DIGITS = 32, STORE_BUILD_ID_DIGITS = 40 };

static bool is_file_name(const char *name)
{
    /* Windows, and so some servers, drop final dots and spaces. */
    if (!name || !name[strspn(name, ". ")] || strlen(name) > NAME_MAX)
        return false;
    /* Under this name, a server's answer would lie in the cache as a pointer, which may name any local file. */
    if (strcasecmp(name, TM_POINTER_NAME) == 0)
        return false;
    for (; *name; name++)
        if ((uint8_t)*name < ' ' || strchr("/\\\x7F", *name))
            return false;
    return true;
}

static bool is_id(const char *id)
{
    size_t digits = id ? strspn(id, "0123456789abcdefABCDEF") : 0;
    return digits > 2 && digits <= MAX_ID_DIGITS && !id[digits];
}

static const char *recased(struct tm_pool *pool, const char *text, int (*change)(int))
{
    char *copy = tm_copy(pool, text, strlen(text));
    for (char *c = copy; *c; c++)
        if ((uint8_t)*c < 0x80)
            *c = (char)change(*c);
    return copy;
}

static void add(struct tm_pool *pool, tm_strings *list, const char *key)
{
    TM_EACH(const char *, earlier, list)
        if (strcmp(*earlier, key) == 0)
            return;
    TM_PUSH(pool, list, key);
}

/* Windows' tools keep the case of a name and write the index in capitals; dotnet's write both in lower case. */
static void add_spellings(struct tm_pool *pool, tm_strings *list, const char *name, const char *index,
                          const char *lower_index)
{
    if (!is_file_name(name))
        return;
    const char *lower = recased(pool, name, tolower);
    add(pool, list, tm_format(pool, "%s/%s/%s", name, index, name));
    add(pool, list, tm_format(pool, "%s/%s/%s", lower, lower_index, lower));
}

static void add_elf_keys(struct tm_pool *pool, struct tm_symbol_keys *keys, const char *name, const char *id)
{
    struct tm_text padded = {.pool = pool};
    tm_put(&padded, id);
    while (padded.size < STORE_BUILD_ID_DIGITS)
        tm_put_char(&padded, '0');
    add(pool, &keys->store, tm_format(pool, "_.debug/elf-buildid-sym-%s/_.debug", tm_text_string(&padded)));
    const char *index = tm_format(pool, "elf-buildid-%s", tm_text_string(&padded));
    add_spellings(pool, &keys->store, name, index, index);
    add(pool, &keys->debuginfod, tm_format(pool, "buildid/%s/debuginfo", id));
    add(pool, &keys->debuginfod, tm_format(pool, "buildid/%s/executable", id));
    add(pool, &keys->tree, tm_format(pool, ".build-id/%.2s/%s.debug", id, id + 2));
    add(pool, &keys->tree, tm_format(pool, ".build-id/%.2s/%s", id, id + 2));
    /* In perf's build-id cache, that is a folder. */
    static const char *const cached[] = {"debug", "elf", "vdso"};
    for (size_t i = 0; i < TM_COUNT(cached); i++)
        add(pool, &keys->tree, tm_format(pool, ".build-id/%.2s/%s/%s", id, id + 2, cached[i]));
}

const char *tm_cabinet_key(struct tm_pool *pool, const char *key)
{
    return tm_format(pool, "%.*s_", (int)strlen(key) - 1, key);
}

const char *tm_pointer_key(struct tm_pool *pool, const char *key)
{
    return tm_format(pool, "%.*s" TM_POINTER_NAME, (int)(tm_base_name(key) - key), key);
}

struct tm_symbol_keys tm_symbol_keys_of(struct tm_pool *pool, const struct tm_symbol_request *request)
{
    struct tm_symbol_keys keys = {.has_stand_ins =
                                      request->kind == TM_SYMBOLS_PDB || request->kind == TM_SYMBOLS_MANAGED_PDB};
    const char *name = request->name;
    if (is_file_name(name))
        add(pool, &keys.names, name);
    if (is_file_name(request->other_name))
        add(pool, &keys.names, request->other_name);
    if (is_file_name(name) && request->kind == TM_SYMBOLS_ELF) {
        add(pool, &keys.names, tm_format(pool, "%s.debug", name));
        add(pool, &keys.names, tm_format(pool, "%s.dbg", name));
    }
    if (!is_id(request->id))
        return keys;
    const char *lower = recased(pool, request->id, tolower), *upper = recased(pool, request->id, toupper);
    if (request->kind == TM_SYMBOLS_PDB) {
        add_spellings(pool, &keys.store, name, upper, lower);
    } else if (request->kind == TM_SYMBOLS_MANAGED_PDB) {
        add_spellings(pool, &keys.store, name, upper, tm_format(pool, "%.*sFFFFFFFF", GUID_DIGITS, lower));
        if (is_id(request->windows_id))
            add_spellings(pool, &keys.store, name, recased(pool, request->windows_id, toupper),
                          recased(pool, request->windows_id, tolower));
    } else if (request->kind == TM_SYMBOLS_R2R_MAP) {
        const char *index = tm_format(pool, "r2rmap-v%u-%s", request->version, lower);
        add_spellings(pool, &keys.store, name, index, index);
    } else if (request->kind == TM_SYMBOLS_ELF) {
        add_elf_keys(pool, &keys, name, lower);
    } else if (request->kind == TM_SYMBOLS_KALLSYMS) {
        add(pool, &keys.tree, tm_format(pool, ".build-id/%.2s/%s/kallsyms", lower, lower + 2));
    }
    return keys;
}
