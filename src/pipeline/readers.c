#include "pipeline/readers.h"

#include "base/text.h"
#include "decode/etl/etl.h"
#include "decode/nettrace/nettrace.h"
#include "decode/perf/perf_data.h"
#include "decode/perf_script/perf_script.h"
#include "import/gcdump.h"
#include "import/import.h"
#include "normalize/pass.h"
#include "pipeline/etl_parts.h"

static bool take_gcdump(struct tm_session *session, struct tm_source *source, struct tm_error *error)
{
    const struct tm_stream *stream = tm_session_stream(session);
    struct tm_gcdump dump = {.pid = TM_NO_ID};
    if (!tm_gcdump_read(stream->pool, source, &dump, stream->notes, error))
        return false;
    struct tm_heap_dump_file file = {.format = "gcdump",
                                     .graph = dump.graph,
                                     .pid = dump.pid,
                                     .pointer_size = dump.pointer_size,
                                     .process_name = dump.process_name,
                                     .aot_path = dump.aot_path};
    tm_session_take_dump(session, &file);
    return true;
}

/* In the order in which they are asked. Nettrace is first: a live stream must not wait for more than it has sent. */
static const struct tm_reader readers[] = {
    {.name = "nettrace",
     .description = "a nettrace file",
     .kind = TM_READS_EVENTS,
     .extensions = {".nettrace", ".netperf"},
     .recognize = tm_nettrace_recognize,
     .has_signature = true,
     .decode = tm_nettrace_decode},
    {.name = "gcdump",
     .description = "a heap snapshot",
     .kind = TM_READS_SNAPSHOT,
     .extensions = {".gcdump"},
     .recognize = tm_gcdump_recognize,
     .has_signature = true,
     .take_snapshot = take_gcdump},
    {.name = "perf.data",
     .description = "a perf.data file",
     .kind = TM_READS_EVENTS,
     .extensions = {"perf.data"},
     .recognize = tm_perf_data_recognize,
     .has_signature = true,
     .decode = tm_perf_data_decode},
    {.name = "etl",
     .description = "an ETL file",
     .kind = TM_READS_EVENTS,
     .extensions = {".etl", ".diagsession"},
     .recognize = tm_etl_recognize,
     .main_name = tm_etl_main_name,
     .decode_parts = tm_decode_etl_recording},
    {.name = "speedscope",
     .description = "a speedscope profile",
     .kind = TM_READS_PROFILE,
     .extensions = {".speedscope.json"},
     .recognize = tm_speedscope_recognize,
     .is_batch_input = true,
     .import = tm_speedscope_read},
    {.name = "pprof",
     .description = "a pprof profile",
     .kind = TM_READS_PROFILE,
     .extensions = {".pb"},
     .recognize = tm_pprof_recognize,
     .import = tm_pprof_read},
    {.name = "perf script",
     .description = "the text of `perf script`",
     .kind = TM_READS_EVENTS,
     .extensions = {".perf"},
     .recognize = tm_perf_script_recognize,
     .decode = tm_perf_script_decode},
    {.name = "folded",
     .description = "a text file of folded stacks",
     .kind = TM_READS_PROFILE,
     .extensions = {".folded"},
     .recognize = tm_folded_recognize,
     .import = tm_folded_read},
};

const struct tm_reader *tm_reader_of_extension(const char *path)
{
    for (size_t i = 0; i < TM_COUNT(readers); i++)
        for (size_t k = 0; k < TM_MOST_EXTENSIONS && readers[i].extensions[k]; k++)
            if (tm_ends_with(path, readers[i].extensions[k]))
                return &readers[i];
    return NULL;
}

static const struct tm_reader *ask_readers(struct tm_source *source, bool with_signature)
{
    for (size_t i = 0; i < TM_COUNT(readers); i++)
        if (readers[i].has_signature == with_signature && readers[i].recognize(source))
            return &readers[i];
    return NULL;
}

struct tm_sniffed tm_recognize(struct tm_source *source)
{
    struct tm_sniffed found = {.reader = ask_readers(source, true)};
    if (found.reader || tm_sniff_signature(source, &found))
        return found;
    found.reader = ask_readers(source, false);
    if (!found.reader)
        found.what = tm_describe_unknown(source);
    return found;
}
