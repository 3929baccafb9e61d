#include "topics/functions/print/modules.h"

#include "topics/functions/modules.h"

/* Why no symbol file was looked for. */
static const char *why_unsought(const struct tm_summary *summary, const struct tm_module_weight *module)
{
    if (module->name && summary && summary->traits.recorder == TM_RECORDER_ETW)
        return "the trace does not identify its build; merge it with PerfView or WPR";
    if (module->name)
        return "the trace does not identify its build, so no symbol file can be matched to it";
    if (summary && summary->has_rundown && !summary->traits.windows_images)
        return "outside any module or method that the trace tells of; the runtime's stubs are, and have no symbol file";
    return "outside any module or method that the trace tells of";
}

static const char *describe_without_file(struct tm_pool *pool, const struct tm_module_weight *module, const char *why)
{
    if (!module->named)
        return why;
    return why ? tm_format(pool, "named by the trace; %s", why) : "named by the trace";
}

void tm_report_modules(struct tm_report *report, const struct tm_profile *profile)
{
    static const struct tm_report_column columns[] = {
        {.key = "samples_percent", .title = "samples"},
        {.key = "named_percent", .title = "named"},
        {.key = "module", .title = "module"},
        {.key = "build_id"},
        {.key = "found"},
        {.key = "reason"},
        {.title = "symbols", .is_prose = true},
    };
    struct tm_pool *pool = tm_report_pool(report);
    const char *name = profile ? profile->name : NULL;
    tm_report_fact(report, "symbols_profile", NULL, tm_string(name));
    TM_REPORT_TABLE(report, "symbols",
                    tm_format(pool, "Modules, by the samples of %s that have them on their stack", name ? name : ""),
                    columns);
    size_t column = profile ? tm_profile_text_column(profile) : 0;
    struct tm_table modules = profile ? tm_weigh_modules(pool, profile, column) : (struct tm_table){0};
    int64_t total = profile ? tm_profile_total(profile, column) : 0;
    TM_EACH_ROW(const struct tm_module_weight, module, &modules) {
        const struct tm_symbol_source *source = tm_table_find(&profile->tree->symbol_sources, module);
        const char *where = source ? source->where : NULL, *why = source ? source->why : NULL;
        if (!source && module->named < module->frames)
            why = why_unsought(profile->summary, module);
        const char *said = where ? where : describe_without_file(pool, module, why);
        TM_REPORT_ROW(report, tm_share(tm_percent(module->weight, total)),
                      tm_share(tm_percent(module->named, module->frames)),
                      tm_string(module->name ? tm_tree_text(profile->tree, module->name) : "?"),
                      tm_string(module->build_id ? tm_tree_text(profile->tree, module->build_id) : NULL),
                      tm_string(where), tm_string(why), tm_string(said));
    }
    tm_report_end(report);
}
