#include "cli/outputs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "fleet/index/index.h"
#include "fleet/store/entry.h"
#include "fleet/store/lines.h"
#include "pipeline/output.h"
#include "pipeline/replacing.h"

#define FOR_A_PICTURE \
    "for a flame graph, use `convert -o NAME.html`, or pipe `convert -f folded -o -` into flamegraph.pl; `gc` and " \
    "`trend` draw with --plot NAME.svg"

/* What a name's ending promises. The first row that has the ending counts. */
static const struct promise {
    const char *endings, *what;
    unsigned kinds; /* of the outputs that keep it */
    const char *advice;
} promises[] = {
    {".svg", "an SVG image", TM_OUTPUT_PLOT, FOR_A_PICTURE},
    {".png .jpg .jpeg .gif .webp .pdf", "a picture", 0, FOR_A_PICTURE},
    {".nettrace", "a trace", TM_OUTPUT_RECORDING, "`watch PID --save NAME.nettrace` records one"},
    {".etl .etlx .netperf .gcdump .diagsession .jfr .dmp", "another recorder's file", 0,
     "`watch PID --save NAME.nettrace` records a trace"},
    {".zip .tar .tgz .7z .xz .bz2", "an archive", 0, "add .gz or .zst to a name to compress"},
    {".xlsx .xls .parquet .sqlite .db .xml .yaml .yml .tsv .markdown .ndjson", "another format", 0,
     "a report can end in .csv, .json, .jsonl or .md"},
    {".html .htm .pb .pprof .folded .collapsed .speedscope.json .firefox.json .chromium.json", "a profile",
     TM_OUTPUT_PROFILE, "`convert` writes those"},
    {".json .csv", "data", TM_OUTPUT_PROFILE | TM_OUTPUT_REPORT, "a report, such as `top`, writes that with -o"},
    {".md .txt .jsonl", "a report", TM_OUTPUT_REPORT, "`top -o NAME.md` writes one"},
};

static const struct promise *promise_of(struct tm_pool *pool, const char *path)
{
    if (tm_packing_of(path) != TM_PACK_NONE)
        path = tm_copy(pool, path, (size_t)(strrchr(path, '.') - path));
    for (size_t i = 0; i < TM_COUNT(promises); i++) {
        for (const char *ending = promises[i].endings; *ending;) {
            size_t size = strcspn(ending, " ");
            if (tm_ends_with(path, tm_copy(pool, ending, size)))
                return &promises[i];
            ending += size + (ending[size] == ' ');
        }
    }
    return NULL;
}

static const char *name_of_content(const struct tm_named_output *output)
{
    switch (output->kind) {
    case TM_OUTPUT_PROFILE:
        return output->format->name;
    case TM_OUTPUT_PLOT:
        return "SVG";
    case TM_OUTPUT_RECORDING:
        return "a .nettrace file";
    default:
        return "a report";
    }
}

static bool check_name(struct tm_pool *pool, const struct tm_named_output *output, struct tm_error *error)
{
    size_t size = strlen(output->path);
    if (size && isspace((unsigned char)output->path[size - 1]))
        return tm_fail_usage(error,
                             "the name '%s' ends in white space, which hides its format; remove that, or save the "
                             "script with Unix line ends",
                             output->path);
    const struct promise *promise = promise_of(pool, output->path);
    if (promise && !(promise->kinds & output->kind))
        return tm_fail_usage(error, "the name %s promises %s, but this would write %s; %s", output->path, promise->what,
                             name_of_content(output), promise->advice);
    const struct tm_format *format = output->format;
    if (format && format->gzipped && tm_packing_of(output->path) == TM_PACK_ZSTD)
        return tm_fail_usage(error, "the name %s promises zstd, but %s is always gzipped; end it in %s", output->path,
                             format->name, format->extension);
    return true;
}

/* Without links and dots, also if the file is not there yet. */
static const char *real_name(struct tm_pool *pool, const char *path)
{
    char resolved[PATH_MAX];
    if (strcmp(path, "-") == 0)
        return path;
    if (realpath(path, resolved))
        return tm_copy_string(pool, resolved);
    const char *name = tm_base_name(path);
    bool has_folder = realpath(tm_format(pool, "%.*s.", (int)(name - path), path), resolved);
    return has_folder ? tm_path_in(pool, resolved, name) : path;
}

static bool is_of_a_store(const char *name)
{
    static const char *const patterns[] = {"*/" TM_MANIFEST_NAME, "*/" TM_INDEX_NAME, "*/" TM_PARTS_FOLDER "/*.stored"};
    for (size_t i = 0; i < TM_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static bool check_place(struct tm_call *call, const char *path, struct tm_error *error)
{
    TM_EACH(const char *, input, &call->operands)
        if (tm_same_file(*input, path))
            return tm_fail_to_replace_input(path, error);
    const char *name = real_name(call->pool, path);
    if (is_of_a_store(name))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "the output %s has the name of a batch's manifest or stored result; choose another name", path);
    TM_EACH(const char *, other, &call->outputs)
        if (strcmp(*other, name) == 0 && strcmp(name, "/dev/null") != 0)
            return tm_fail_usage(error, "two outputs would both go to %s; give one of them another name", path);
    TM_PUSH(call->pool, &call->outputs, name);
    return true;
}

bool tm_call_check_trace_output(struct tm_call *call, const char *path, struct tm_error *error)
{
    struct tm_named_output output = {.path = path, .kind = TM_OUTPUT_RECORDING};
    return check_place(call, path, error) && check_name(call->pool, &output, error) &&
           tm_check_replaceable(call->pool, path, true, error);
}

struct tm_sink *tm_call_open_output(struct tm_call *call, struct tm_named_output output, struct tm_error *error)
{
    const char *path = output.path;
    if (!check_place(call, path, error) || !(output.is_stated || check_name(call->pool, &output, error)))
        return NULL;
    struct tm_sink *sink = NULL;
    if (output.format)
        sink = tm_open_output(call->pool, output.format, path, error);
    else if (tm_check_replaceable(call->pool, path, false, error))
        sink = tm_sink_open(call->pool, path, output.uncompressed ? TM_PACK_NONE : tm_packing_of(path), error);
    if (sink)
        tm_sink_spare_inputs(sink);
    return sink;
}
