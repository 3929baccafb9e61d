#include "pipeline/trace.h"

#include "decode/nettrace/nettrace.h"
#include "pipeline/etl_parts.h"
#include "transform/filter.h"

static bool decode(struct tm_trace *trace, struct tm_input *input, const struct tm_recording *recording,
                   struct tm_error *error)
{
    if (recording->content == TM_CONTENT_ETL)
        return tm_decode_etl_recording(input, recording, &trace->session->stream, error);
    struct tm_source *source = tm_member_open(input, recording->members.at[0], trace->pool, error);
    if (!source)
        return false;
    if (recording->content != TM_CONTENT_NETTRACE)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "is a heap snapshot, which this tracemill does not read");
    return tm_nettrace_decode(source, &trace->session->stream, error);
}

/* Damage to an archive may have cost a part of the recording. A cut that the trace itself met is not told twice. */
static void take_over_damage(struct tm_trace *trace, const struct tm_input *input)
{
    if (trace->notes->first_loss)
        return;
    TM_EACH(const char *const, line, &input->notes.lines)
        tm_warn_loss(trace->notes, *line);
    trace->notes->damaged |= input->notes.damaged;
}

static bool apply_filters(struct tm_trace *trace, struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    const struct tm_session *session = trace->session;
    if (session->from > trace->summary->duration || session->to < 0 || session->from > session->to) {
        struct tm_text span = {.pool = trace->pool};
        tm_put_ms(&span, trace->summary->duration);
        tm_put(&span, " ms");
        if (trace->summary->start_utc != TM_UNKNOWN) {
            tm_put(&span, " from ");
            tm_put_utc(&span, trace->summary->start_utc);
        }
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "--from and --to leave nothing; the trace covers %s",
                       tm_text_string(&span));
    }
    if (!tm_choose_processes(trace->pool, trace->summary, &options->processes, error) ||
        !tm_choose_threads(trace->pool, trace->summary, &options->threads, error))
        return false;
    tm_keep_chosen_collections(trace->summary, trace->collections);
    return true;
}

struct tm_trace *tm_trace_read(struct tm_pool *pool, struct tm_input *input, const struct tm_recording *recording,
                               const struct tm_read_options *options, struct tm_notes *notes, struct tm_error *error)
{
    struct tm_session_options wanted = options->session;
    if (options->threads.count)
        wanted.needs |= TM_NEED_THREADS | TM_NEED_TOTALS;
    struct tm_session *session = tm_session_create(pool, wanted, notes);
    struct tm_trace *trace = TM_NEW(pool, struct tm_trace);
    *trace = (struct tm_trace){
        .pool = pool,
        .title = tm_base_name(*recording->name ? recording->name : input->path),
        .options = options,
        .notes = notes,
        .session = session,
        .tree = tm_tree_create(pool),
        .summary = &session->summary,
        .collections = &session->collections,
    };
    if (!decode(trace, input, recording, error))
        return NULL;
    take_over_damage(trace, input);
    if (!tm_session_finish(session, error))
        return NULL;
    if (!trace->summary->events && (notes->cut || notes->damaged)) {
        tm_error_set(error, notes->cut ? TM_ERROR_CUT : TM_ERROR_DAMAGED, TM_NO_OFFSET,
                     "the trace is %s before its first event; copy the file again, or record anew",
                     notes->cut ? "cut short" : "damaged");
        return NULL;
    }
    if (options->strict && notes->first_loss) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                     "is not whole, and --strict was given; leave that out to keep what is readable");
        return NULL;
    }
    trace->namer = tm_namer_create(session, trace->tree, options->naming);
    if (session->tally.by_thread || session->tally.timeline)
        tm_name_threads(session, trace->namer, trace->tree);
    return apply_filters(trace, error) ? trace : NULL;
}

struct tm_trace *tm_trace_open(struct tm_pool *pool, const char *path, const struct tm_read_options *options,
                               struct tm_notes *notes, struct tm_error *error)
{
    struct tm_input *input = tm_input_open(pool, path, error);
    const struct tm_recording *recording = input ? tm_only_recording(input, options->member, error) : NULL;
    return recording ? tm_trace_read(pool, input, recording, options, notes, error) : NULL;
}
