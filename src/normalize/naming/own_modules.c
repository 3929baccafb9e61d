/* own_modules.c: some modules are surely the program's: its entry assembly, and those that run where they were built.
 * Others join them by the start of their name, or by the folder in which the compiler wrote their PDB. */
#include "normalize/naming/own_modules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "event/clr.h"
#include "names/own_code.h"
#include "names/platform.h"
#include "symbols/names.h"

enum { LINUX_NAME_SIZE = 15 }; /* Linux cuts the name of a process there */

struct source_root {
    const char *folder;
    bool is_common; /* unrelated projects are built there too */
};

struct module {
    struct tm_process_id process;
    const char *name;
    const char *path, *pdb_path; /* in lower case, with forward slashes */
    struct source_root root;     /* of `pdb_path` */
    bool has_only_name;
};

/* What the sure modules of each process have in common with the rest of their program. */
struct kinship {
    struct tm_pool *pool;
    struct tm_interner families, builds; /* each starts with the index of its process */
    bool *has_program;                   /* by process */
};

/* The first glob that matches the start of a path gives the folder that holds all the sources of a build. */
static const struct {
    const char *glob;
    bool is_common;
} source_roots[] = {
    /* A deterministic build calls its repository /_. */
    {.glob = "/_", .is_common = true},
    {.glob = "/_[0-9]", .is_common = true},
    /* Azure Pipelines numbers its folders. */
    {.glob = "*/*/[0-9]*/s", .is_common = true},
    {.glob = "*/*/*/[0-9]*/s", .is_common = true},
    {.glob = "*/*/*/*/[0-9]*/s", .is_common = true},
    /* GitHub Actions and AppVeyor name theirs after the repository. */
    {.glob = "/*/runner/work/*"},
    {.glob = "/__w/*"},
    {.glob = "?:/a/*"},
    {.glob = "?:/projects/*"},
    {.glob = "/home/*"},
    {.glob = "*/users/*"},
    {.glob = "*/*"},
};

static const char *normal_path(struct tm_pool *pool, const char *path)
{
    char *normal = tm_copy(pool, path, strlen(path));
    for (char *c = normal; *c; c++)
        *c = (char)(*c == '\\' ? '/' : tolower((unsigned char)*c));
    return normal;
}

/* As many names from the start of `path` as `glob` has. */
static const char *start_like(struct tm_pool *pool, const char *path, const char *glob)
{
    const char *end = strchrnul(path, '/');
    for (; *glob; glob++)
        if (*glob == '/' && *end)
            end = strchrnul(end + 1, '/');
    return tm_copy(pool, path, (size_t)(end - path));
}

/* The path of an embedded PDB has no folder. */
static struct source_root source_root_of(struct tm_pool *pool, const char *path)
{
    for (size_t i = 0; i < TM_COUNT(source_roots); i++)
        if (fnmatch(source_roots[i].glob, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return (struct source_root){.folder = start_like(pool, path, source_roots[i].glob),
                                        .is_common = source_roots[i].is_common};
    return (struct source_root){.folder = "", .is_common = *path != '\0'};
}

static const char *of_process(struct tm_pool *pool, const struct module *module, const char *text)
{
    return tm_format(pool, "%u %s", module->process.index, text);
}

/* Acme for Acme.Api and for Acme-Job-1, but Microsoft.Shop for Microsoft.Shop.Web. */
static const char *family_of(struct tm_pool *pool, const struct module *module)
{
    const char *start = tm_is_platform_module(module->name) ? strchrnul(module->name, '.') : module->name;
    size_t size = (size_t)(start - module->name) + strspn(start, ".");
    size += strcspn(module->name + size, ".-");
    return of_process(pool, module, tm_copy(pool, module->name, size));
}

/* Under a common root, only the layout is left to compare: the PDB's path without the names of its project. */
static const char *build_of(struct tm_pool *pool, const struct module *module)
{
    if (!module->root.is_common)
        return of_process(pool, module, module->root.folder);
    const char *name = normal_path(pool, module->name);
    struct tm_text layout = {.pool = pool};
    tm_put(&layout, "layout ");
    for (const char *part = module->pdb_path, *slash; (slash = strchr(part, '/')); part = slash + 1) {
        size_t size = (size_t)(slash - part);
        bool is_project = size == strlen(name) && memcmp(part, name, size) == 0;
        tm_put_bytes(&layout, part, is_project ? 0 : size);
        tm_put_char(&layout, '/');
    }
    return of_process(pool, module, tm_text_string(&layout));
}

static bool is_entry(const struct module *module, const char *process)
{
    bool is_cut = strlen(process) == LINUX_NAME_SIZE && tm_starts_with(module->name, process);
    return is_cut || strcasecmp(module->name, process) == 0;
}

static bool runs_where_it_was_built(struct tm_pool *pool, const struct module *module)
{
    return *module->root.folder && !module->root.is_common &&
           strcmp(module->root.folder, source_root_of(pool, module->path).folder) == 0;
}

static bool is_surely_own(struct tm_pool *pool, const struct tm_summary *summary, const struct module *module)
{
    const char *process = tm_summary_process(summary, module->process)->name;
    if (process && tm_starts_with(process, "testhost")) {
        if (tm_ends_with(module->name, "Tests") || tm_ends_with(module->name, ".Test"))
            return true;
    } else if (process ? is_entry(module, process) : tm_ends_with(module->path, ".exe")) {
        return true;
    }
    return !tm_is_platform_module(module->name) && !tm_is_core_module(module->name) &&
           runs_where_it_was_built(pool, module);
}

static void add_to_program(struct kinship *kinship, const struct module *module)
{
    kinship->has_program[module->process.index] = true;
    tm_intern_string(&kinship->families, family_of(kinship->pool, module));
    /* Packages have the usual layout too, so it counts only where names such as Web and Core cannot. */
    bool has_family_name = strchr(module->name, '.');
    if (!module->has_only_name && (!module->root.is_common || !has_family_name))
        tm_intern_string(&kinship->builds, build_of(kinship->pool, module));
}

static bool has_text(const struct tm_interner *texts, const char *text)
{
    return tm_interner_find(texts, text, strlen(text)) != TM_ABSENT;
}

static bool is_of_program(const struct kinship *kinship, const struct module *module)
{
    if (tm_is_core_module(module->name))
        return false;
    if (has_text(&kinship->families, family_of(kinship->pool, module)))
        return true;
    return !tm_is_platform_module(module->name) && has_text(&kinship->builds, build_of(kinship->pool, module));
}

static bool read_module(struct tm_pool *pool, const struct tm_summary *summary, const struct tm_code_event *code,
                        struct module *module)
{
    struct tm_event event = tm_code_record_event(code->detail);
    struct tm_module said;
    if (!tm_module_parse(&event, &said))
        return false;
    const char *path = tm_from_utf16(pool, said.path);
    const char *file = tm_module_name(pool, path), *name = tm_copy(pool, file, tm_size_of_assembly(file));
    const char *pdb_path = normal_path(pool, tm_from_utf16(pool, said.pdb_path));
    *module = (struct module){.process = tm_summary_process(summary, code->process)->same_as,
                              .name = name,
                              .path = normal_path(pool, path),
                              .pdb_path = pdb_path,
                              .root = source_root_of(pool, pdb_path)};
    return *name != '\0';
}

/* Linux names a process after its executable. */
static void note_native_programs(const struct tm_summary *summary, const bool *has_managed_program,
                                 struct tm_stack_tree *tree)
{
    for (size_t i = 1; i < summary->processes.count; i++) {
        const struct tm_process *process = &summary->processes.at[i];
        bool is_managed = has_managed_program[i] || process->runtime_major || process->host_name;
        if (process->name && !is_managed && strcmp(process->name, "dotnet") != 0)
            tm_note_native_program(tree, process->name);
    }
}

void tm_find_own_modules(struct tm_session *session, struct tm_stack_tree *tree)
{
    struct tm_pool *pool = tm_pool_child(session->pool);
    const struct tm_summary *summary = &session->summary;
    struct kinship kinship = {.pool = pool,
                              .families = tm_interner_make(pool),
                              .builds = tm_interner_make(pool),
                              .has_program = TM_ARRAY(pool, bool, summary->processes.count)};
    TM_VEC(struct module) modules = {0};
    TM_EACH(const struct tm_code_event, code, &session->code.modules.events) {
        struct module module;
        if (read_module(pool, summary, code, &module))
            TM_PUSH(pool, &modules, module);
    }
    TM_EACH(const struct tm_jit_assembly, assembly, &session->code.jit_assemblies) {
        struct module module = {.process = assembly->process,
                                .name = assembly->name,
                                .path = "",
                                .pdb_path = "",
                                .root.folder = "",
                                .has_only_name = true};
        TM_PUSH(pool, &modules, module);
    }
    TM_EACH(const struct module, module, &modules)
        if (is_surely_own(pool, summary, module))
            add_to_program(&kinship, module);

    /* Frames do not tell their process, so a module that is own code in one is so in all. */
    struct tm_interner own = tm_interner_make(pool);
    TM_EACH(const struct module, module, &modules)
        if (is_of_program(&kinship, module))
            tm_intern_string(&own, module->name);
    TM_EACH(const struct module, module, &modules)
        if (kinship.has_program[module->process.index])
            tm_note_module(tree, module->name, has_text(&own, module->name));
    if (tm_has_linux_stacks(&summary->traits) || summary->traits.recorder == TM_RECORDER_TRACEMILL)
        for (uint32_t id = 1; id < own.keys.count; id++)
            tm_note_host(tree, tm_interned(&own, id));
    if (summary->traits.recorder == TM_RECORDER_PERF)
        note_native_programs(summary, kinship.has_program, tree);
    tm_pool_destroy(pool);
}
