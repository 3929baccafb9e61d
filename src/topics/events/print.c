#include "topics/events/print.h"

#include "topics/heap/print.h"

static int by_cpu_time(const void *left, const void *right, void *unused)
{
    const struct tm_process *a = left, *b = right;
    return a->cpu_time != b->cpu_time ? TM_COMPARE(b->cpu_time, a->cpu_time) : TM_COMPARE(a->pid, b->pid);
}

static struct tm_value known(unsigned number)
{
    return tm_int(number ? number : TM_UNKNOWN);
}

static void report_providers(struct tm_report *report, const struct tm_summary *summary)
{
    tm_report_section(report, "events_by_provider", summary->counts.count ? "Events by provider" : NULL);
    int64_t total = 0;
    for (size_t i = 0; i < summary->counts.count; i++) {
        const struct tm_event_count *count = &summary->counts.at[i];
        total += count->count;
        if (i + 1 == summary->counts.count || strcmp(count[1].provider, count->provider) != 0) {
            tm_report_fact(report, count->provider, count->provider, tm_int(total));
            total = 0;
        }
    }
    tm_report_end(report);
}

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

/* The program or library itself was found, but it is stripped of most names. */
static bool lacks_debug_file(const struct tm_summary *summary, const struct tm_module_weight *module)
{
    bool has_elf_files =
        summary && (tm_has_linux_stacks(&summary->traits) || summary->traits.recorder == TM_RECORDER_TRACEMILL);
    return has_elf_files && module->build_id &&
           tm_percent(module->frames - module->named, module->frames) >= TM_NOTABLE_PERCENT;
}

static void report_modules(struct tm_report *report, const struct tm_profile *profile, const struct tm_table *modules)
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
    int64_t total = profile ? tm_profile_total(profile, tm_profile_folded_column(profile)) : 0;
    for (uint32_t i = 0; profile && i < modules->count; i++) {
        const struct tm_module_weight *module = tm_table_row(modules, i);
        const struct tm_symbol_source *source = tm_table_find(&profile->tree->symbol_sources, module);
        const char *where = source ? source->where : NULL, *why = source ? source->why : NULL;
        if (!source && module->named < module->frames)
            why = why_unsought(profile->summary, module);
        const char *said = where ? where : describe_without_file(pool, module, why);
        if (where && lacks_debug_file(profile->summary, module)) {
            why = "lacks names; give --symbols its debug file or a symbol server";
            said = tm_format(pool, "%s %s", where, why);
        }
        TM_REPORT_ROW(report, tm_share(tm_percent(module->weight, total)),
                      tm_share(tm_percent(module->named, module->frames)),
                      tm_string(module->name ? tm_tree_text(profile->tree, module->name) : "?"),
                      tm_string(module->build_id ? tm_tree_text(profile->tree, module->build_id) : NULL),
                      tm_string(where), tm_string(why), tm_string(said));
    }
    tm_report_end(report);
}

void tm_print_info(struct tm_report *report, const void *answer)
{
    const struct tm_info *info = answer;
    const struct tm_chosen *choice = info->choice;
    const struct tm_profile *profile = info->profile;
    const struct tm_summary *summary = choice->summary;
    struct tm_pool *pool = tm_report_pool(report);
    TM_VEC(struct tm_process) processes = {0};
    TM_EACH(const struct tm_process, process, &summary->processes)
        if (tm_process_is_chosen(choice, (struct tm_process_id){(uint32_t)(process - summary->processes.at)}) &&
            tm_process_is_real(summary, process))
            TM_PUSH(pool, &processes, *process);
    TM_SORT(pool, &processes, by_cpu_time, NULL);
    struct tm_process busiest = {0};
    TM_EACH(const struct tm_process, process, &processes)
        if (!busiest.runtime && (process->runtime || !busiest.gc_mode))
            busiest = *process;
    struct tm_profile_quality quality = profile ? tm_profile_quality(profile) : (struct tm_profile_quality){0};

    tm_report_fact(report, "format", "Format", tm_string(summary->format));
    tm_report_fact(report, "format_version", "Format version", known(summary->version));
    bool is_ours = summary->traits.recorder == TM_RECORDER_TRACEMILL;
    tm_report_fact(report, "recorder", is_ours ? "Recorder" : NULL, tm_string(is_ours ? "tracemill" : NULL));
    tm_report_fact(report, "system", "System", tm_string(summary->system));
    tm_report_fact(report, "pointer_size", "Pointer size", known(summary->pointer_size));
    tm_report_fact(report, "processors", "Processors", known(summary->processors));
    tm_report_fact(report, "runtime_version", "Runtime", tm_string(busiest.runtime));
    tm_report_fact(report, "gc_mode", "GC mode", tm_string(busiest.gc_mode));
    tm_report_fact(report, "start_utc", "Start", tm_utc(summary->start_utc));
    tm_report_fact(report, "duration_ms", "Duration", tm_ms(summary->duration));
    tm_report_fact(report, "events", "Events", tm_int(summary->events));
    tm_report_fact(report, "events_lost", "Events lost", tm_int(summary->events_lost));
    tm_report_fact(report, "collections_lost", summary->collections_lost ? "Collections lost" : NULL,
                   tm_int(summary->collections_lost));
    tm_report_fact(report, "buffers_lost", summary->buffers_lost ? "Buffers lost" : NULL,
                   tm_int(summary->buffers_lost));
    tm_report_fact(report, "truncated", "Cut short", tm_bool(summary->truncated));
    tm_report_fact(report, "damaged", "Damaged", tm_bool(summary->damaged));
    tm_report_fact(report, "rundown", "Rundown", tm_bool(summary->has_rundown));
    tm_report_fact(report, "collections", "Collections", tm_int((int64_t)info->collections));
    tm_report_fact(report, "profiles", "Profiles", tm_list(&info->profiles));
    tm_report_fact(report, "unresolved_frames_percent", "Frames without names", tm_share(quality.unnamed_frames));
    tm_report_fact(report, "truncated_stacks_percent", "Truncated stacks", tm_share(quality.truncated_stacks));

    tm_report_snapshots(report, summary);

    bool timed = processes.count && processes.at[0].cpu_time;
    const struct tm_report_column columns[] = {{"pid", "pid"},
                                               {"name", "name"},
                                               {"cpu_ms", timed ? "CPU" : NULL},
                                               {"runtime_version", NULL},
                                               {"gc_mode", NULL},
                                               {.key = "command_line", .title = "command line", .is_prose = true}};
    TM_REPORT_TABLE(report, "processes", "Processes", columns);
    TM_EACH(const struct tm_process, process, &processes)
        TM_REPORT_ROW(report, tm_int(process->pid), tm_string(tm_process_name(process)),
                      tm_ms(timed ? process->cpu_time : TM_UNKNOWN), tm_string(process->runtime),
                      tm_string(process->gc_mode), tm_string(process->command_line));
    tm_report_end(report);
    report_providers(report, summary);
    if (info->lists_modules)
        report_modules(report, profile, &info->modules);
}

void tm_print_event_counts(struct tm_report *report, const void *answer)
{
    static const struct tm_report_column table[] = {
        {.key = "count", .title = "Count"},
        {.key = "provider", .title = "Provider"},
        {.key = "name", .title = "Name"},
    };
    const struct tm_summary *summary = answer;
    tm_report_fact(report, "events", "Events", tm_int(summary->events));
    tm_report_main(report, "counts");
    TM_REPORT_TABLE(report, "counts", "By provider and name", table);
    TM_EACH(const struct tm_event_count, row, &summary->counts)
        if (row->count)
            TM_REPORT_ROW(report, tm_int(row->count), tm_string(row->provider), tm_string(row->name));
    tm_report_end(report);
}
