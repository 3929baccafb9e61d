#include "pipeline/trace.h"

#include <sys/stat.h>

#include "io/fingerprint.h"
#include "io/read_ahead.h"
#include "normalize/pass.h"
#include "pipeline/etl_parts.h"
#include "pipeline/jitdumps.h"
#include "pipeline/perfcollect.h"
#include "pipeline/readers.h"
#include "profiles/kinds.h"

static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool run_reader(struct tm_trace *trace, struct tm_session *session, const struct tm_input *input,
                       const struct tm_reader *reader, struct tm_source *source, struct tm_error *error)
{
    if (reader->import) {
        trace->imported = reader->import(source, trace->tree, trace->notes, error);
        return trace->imported != NULL;
    }
    if (reader->take_snapshot)
        return reader->take_snapshot(session, source, error);
    struct tm_pool *reading = tm_pool_child(trace->pool);
    if (source->packed_size && is_regular_file(input->path))
        source = tm_source_read_ahead(reading, source);
    bool decoded = reader->decode(source, tm_session_stream(session), error);
    tm_pool_destroy(reading);
    return decoded;
}

/* Every reader is called from here, so every recording can have a fingerprint. A profile needs no session. */
static bool decode(struct tm_trace *trace, struct tm_session *session, struct tm_input *input,
                   const struct tm_recording *recording, struct tm_error *error)
{
    const struct tm_reader *reader = recording->reader;
    const char **fingerprint = trace->options->takes_fingerprint ? &trace->fingerprint : NULL;
    if (reader->decode_parts)
        return reader->decode_parts(input, recording, tm_session_stream(session), fingerprint, error);
    struct tm_source *source = tm_member_open(input, recording->members.at[0], trace->pool, error);
    if (!source)
        return false;
    struct tm_hasher *hasher = fingerprint ? tm_hasher_watch(source) : NULL;
    if (!run_reader(trace, session, input, reader, source, error))
        return false;
    if (hasher)
        *fingerprint = tm_hasher_finish(trace->pool, hasher, !trace->notes->cut && !trace->notes->damaged);
    return true;
}

/* An archive that broke off may have lost what followed its last trace, so that one tells of it, unless it met the cut
 * itself. */
static void take_over_damage(struct tm_trace *trace, const struct tm_input *input, const struct tm_recording *recording)
{
    if (trace->notes->first_loss || !recording->last)
        return;
    TM_EACH(const char *const, line, &input->notes.lines)
        tm_warn_loss(trace->notes, *line);
    trace->notes->damaged |= input->notes.damaged;
}

static bool check_strictly(const struct tm_trace *trace, struct tm_error *error)
{
    return !trace->options->strict || !trace->notes->first_loss ||
           tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                   "is not whole, and --strict was given; leave that out to keep what is readable");
}

static bool check_needs_of_profile(const struct tm_trace *trace, const struct tm_recording *recording,
                                   struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    const char *kind = recording->reader->description;
    if (!(options->session.needs & TM_NEED_TOTALS) || options->session.needs & TM_NEED_COLLECTIONS)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                       "is %s, which has only totals; this needs the trace that it was made from", kind);
    if (options->session.needs & TM_NEED_EVENTS)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                       "is a profile, which has no events; give the trace that it was made from");
    const struct tm_session_options *asked = &options->session;
    bool is_filtered = options->processes.count || options->threads.count || asked->request_filters.count ||
                       asked->from.given || asked->to.given;
    bool shows_requests = asked->needs & TM_NEED_REQUESTS && !(asked->needs & TM_NEED_LATENCY);
    if (is_filtered || shows_requests || asked->needs & TM_NEED_THREADS)
        return tm_fail(
            error, TM_ERROR_MISSING, TM_NO_OFFSET,
            "is %s, which has no processes, threads, requests or times; give the trace that it was made from", kind);
    return true;
}

static bool import(struct tm_trace *trace, struct tm_input *input, const struct tm_recording *recording,
                   struct tm_error *error)
{
    if (!trace->options->takes_stored_profiles && !check_needs_of_profile(trace, recording, error))
        return false;
    return decode(trace, NULL, input, recording, error) && check_strictly(trace, error);
}

static bool read_events(struct tm_trace *trace, struct tm_input *input, const struct tm_recording *recording,
                        struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    if (options->sample_type)
        return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "there is no profile '%s'; the profiles are %s",
                       options->sample_type, tm_profile_kind_names(trace->pool));
    struct tm_session_options wanted = options->session;
    wanted.needs |= options->needs_if_recorded;
    if (options->threads.count)
        wanted.needs |= TM_NEED_THREADS | TM_NEED_TOTALS;
    if (wanted.request_filters.count)
        wanted.needs |= TM_NEED_REQUESTS;
    if (wanted.route_field && !(wanted.needs & TM_NEED_REQUESTS))
        return tm_fail(
            error, TM_ERROR_USAGE, TM_NO_OFFSET,
            "--route-by needs routes, and this shows none; choose some with --request, or use `tracemill requests`");
    struct tm_session *session = tm_session_create(trace->pool, wanted, trace->notes);
    tm_session_give_jitdumps(session, tm_jitdumps_for_pass(trace->pool, &options->symbol_paths, input, recording));
    tm_session_stream(session)->input = input;
    tm_session_stream(session)->symbol_paths = &options->symbol_paths;
    if (!decode(trace, session, input, recording, error))
        return false;
    take_over_damage(trace, input, recording);
    if (!tm_session_finish(session, error) || !check_strictly(trace, error))
        return false;
    trace->library = tm_library_create(trace->pool, &options->symbol_paths, input, trace->notes);
    tm_library_add_files(trace->library, tm_etl_symbols_beside(trace->pool, input));
    return tm_trace_take_result(trace, session, error);
}

struct tm_trace *tm_trace_read(struct tm_pool *pool, struct tm_input *input, const struct tm_recording *recording,
                               const struct tm_read_options *options, struct tm_notes *notes, struct tm_error *error)
{
    if (input->has_garbled_names)
        tm_warn(notes, TM_GARBLED_NAMES);
    recording = tm_perfcollect_choose(pool, input, recording, notes);
    struct tm_trace *trace = TM_NEW(pool, struct tm_trace);
    *trace = (struct tm_trace){.kind = tm_reads_profiles(recording->reader) ? TM_TRACE_IMPORTED : TM_TRACE_RECORDED,
                               .pool = pool,
                               .title = tm_base_name(*recording->name ? recording->name : input->path),
                               .path = input->path,
                               .member = recording->name,
                               .options = options,
                               .notes = notes,
                               .tree = tm_tree_create(pool)};
    bool is_read = trace->kind == TM_TRACE_IMPORTED ? import(trace, input, recording, error)
                                                    : read_events(trace, input, recording, error);
    if (options->own.count)
        trace->tree->own.prefixes = options->own;
    return is_read ? trace : NULL;
}

struct tm_trace *tm_trace_open(struct tm_pool *pool, const char *path, const struct tm_read_options *options,
                               struct tm_notes *notes, struct tm_error *error)
{
    struct tm_input *input = tm_input_open(pool, path, options->encoding, error);
    const struct tm_recording *recording = input ? tm_only_recording(input, options->member, error) : NULL;
    return recording ? tm_trace_read(pool, input, recording, options, notes, error) : NULL;
}
