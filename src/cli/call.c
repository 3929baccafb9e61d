#include "cli/call.h"

#include <unistd.h>

#include "base/escape.h"
#include "cli/urls.h"
#include "io/file_list.h"
#include "topics/functions/own.h"

static void write_out(struct tm_text *text)
{
    tm_write_all(STDERR_FILENO, text->data, text->size);
    text->size = 0;
}

/* In pieces that always fit the buffer. A piece ends between characters. */
static void put_escaped(struct tm_text *line, const char *string)
{
    while (*string) {
        char piece[520];
        size_t size = strnlen(string, 512);
        while (size < sizeof piece - 1 && (string[size] & 0xC0) == 0x80)
            size++;
        memcpy(piece, string, size);
        piece[size] = '\0';
        tm_put_plain(line, piece);
        string += size;
    }
}

void tm_print_diagnostic(const char *subject, const char *level, const char *message)
{
    char buffer[4096];
    struct tm_text line = {.data = buffer, .capacity = sizeof buffer, .drain = write_out};
    const char *const parts[] = {"tracemill", subject && strcmp(subject, "-") == 0 ? "standard input" : subject, level};
    for (size_t i = 0; i < TM_COUNT(parts); i++) {
        if (parts[i]) {
            put_escaped(&line, parts[i]);
            tm_put(&line, ": ");
        }
    }
    put_escaped(&line, message);
    tm_put_char(&line, '\n');
    write_out(&line);
}

void tm_print_error(const char *subject, const struct tm_error *error)
{
    struct tm_error located = *error;
    tm_error_locate(&located, NULL);
    tm_print_diagnostic(subject, NULL, located.message);
}

void tm_call_about(struct tm_call *call, const char *path)
{
    for (size_t i = 0; i < call->notes.lines.count && !call->quiet; i++)
        tm_print_diagnostic(call->subject, "warning", call->notes.lines.at[i]);
    call->notes = (struct tm_notes){.pool = call->notes.pool};
    call->subject = path;
}

static bool ends_another_operand(const struct tm_call *call, const char *path, const char *tail)
{
    const char *whole_parts = tm_format(call->pool, "/%s", tail);
    TM_EACH(const char *const, other, &call->operands)
        if (strcmp(*other, path) != 0 && (strcmp(*other, tail) == 0 || tm_ends_with(*other, whole_parts)))
            return true;
    return false;
}

const char *tm_call_input_name(const struct tm_call *call, const char *path)
{
    const char *tail = tm_base_name(path);
    while (tail > path && ends_another_operand(call, path, tail)) {
        tail--;
        while (tail > path && tail[-1] != '/')
            tail--;
    }
    return tail;
}

void tm_call_keep_warnings(struct tm_call *call, tm_strings *kept)
{
    tm_strings warnings = tm_shareable_warnings(call->pool, &call->notes);
    TM_EACH(const char *, line, &warnings)
        TM_PUSH(call->pool, kept, tm_format(call->pool, "%s: %s", tm_call_input_name(call, call->subject), *line));
    tm_call_about(call, call->subject);
}

void tm_call_tell(struct tm_call *call, const char *message)
{
    tm_call_about(call, call->subject);
    if (!call->quiet && isatty(STDERR_FILENO))
        tm_print_diagnostic(NULL, NULL, message);
}

struct tm_trace *tm_call_read_into(struct tm_call *call, struct tm_pool *pool, const char *path,
                                   const struct tm_read_options *read, struct tm_error *error)
{
    tm_call_about(call, path);
    struct tm_input *input = tm_input_open(pool, path, read->encoding, error);
    const struct tm_recording *recording = input ? tm_only_recording(input, read->member, error) : NULL;
    if (!recording || !tm_check_input(call, recording, error))
        return NULL;
    return tm_trace_read(pool, input, recording, read, &call->notes, error);
}

struct tm_trace *tm_call_read(struct tm_call *call, const char *path, const struct tm_read_options *read,
                              struct tm_error *error)
{
    return tm_call_read_into(call, call->pool, path, read, error);
}

struct tm_profile *tm_call_profile(struct tm_call *call, struct tm_pool *pool, const char *path,
                                   const struct tm_read_options *read, const struct tm_profile_options *options,
                                   struct tm_error *error)
{
    struct tm_trace *trace = tm_call_read_into(call, pool, path, read, error);
    struct tm_profile *profile = trace ? tm_trace_profile(trace, options, error) : NULL;
    if (!profile || !tm_check_profile(call, profile, error))
        return NULL;
    tm_warn_of_gaps(trace, profile);
    return profile;
}

void tm_call_check_own(struct tm_call *call, const struct tm_profile *profile, struct tm_view_options options)
{
    struct tm_view view = tm_view_make(profile->tree->pool, profile, options);
    tm_warn_of_unmatched_own(&view, &call->notes);
}

bool tm_call_check_operands(struct tm_call *call, struct tm_error *error)
{
    TM_EACH(const char *, word, &call->operands) {
        if (!tm_check_input_is_local(*word, error)) {
            tm_call_about(call, *word);
            return false;
        }
    }
    return true;
}

bool tm_call_gather_inputs(struct tm_call *call, const char *list, const struct tm_read_options *read,
                           struct tm_error *error)
{
    if (!list)
        return call->operands.count || tm_fail_usage(error, "%s needs files, or --files-from", call->command->name);
    tm_call_about(call, list);
    if (!tm_check_input_is_local(list, error) ||
        !tm_file_list_read(call->lasting, list, read->encoding, &call->operands, &call->notes, error))
        return false;
    tm_call_about(call, NULL);
    return tm_call_check_operands(call, error);
}

struct tm_sink *tm_call_open_text(struct tm_call *call, const struct tm_printing_options *options,
                                  struct tm_error *error)
{
    struct tm_named_output output = {.path = options->path ? options->path : "-",
                                     .kind = TM_OUTPUT_REPORT,
                                     .is_stated = options->format_is_given,
                                     .uncompressed = options->uncompressed};
    return tm_call_open_output(call, output, error);
}

bool tm_call_begin_report(struct tm_call *call, const struct tm_printing_options *options, struct tm_printing *printing,
                          struct tm_error *error)
{
    printing->sink = tm_call_open_text(call, options, error);
    if (!printing->sink)
        return false;
    printing->report = tm_report_open(call->pool, tm_sink_text(printing->sink), tm_printed_format(options),
                                      tm_sink_width(printing->sink));
    return true;
}

bool tm_call_end_report(struct tm_call *call, struct tm_printing *printing, struct tm_error *error)
{
    if (call->notes.first_loss)
        tm_report_fact(printing->report, "loss", NULL, tm_string(call->notes.first_loss));
    tm_report_close(printing->report);
    return tm_sink_commit(printing->sink, error);
}

bool tm_call_ask(struct tm_call *call, const struct tm_topic *topic, struct tm_question *question,
                 struct tm_read_options *read, const struct tm_printing_options *options, struct tm_error *error)
{
    struct tm_printing printing;
    if (!tm_call_begin_report(call, options, &printing, error))
        return false;
    question->profile.shaping.source_names |= tm_shows_source_names(read, options);
    tm_plan_topic(call->pool, topic, question, read);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], read, error);
    const void *answer = trace ? topic->answer(trace, question, error) : NULL;
    if (!answer)
        return false;
    topic->print(printing.report, answer);
    return tm_call_end_report(call, &printing, error);
}
