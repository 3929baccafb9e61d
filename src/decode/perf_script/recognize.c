/* recognize.c: tells `perf script` text, which has no signature, from other text. */
#include "decode/perf_script/perf_script.h"
#include "decode/perf_script/syntax.h"
#include "io/encoding.h"
#include "io/line_reader.h"
#include "io/sniff.h"

/* The comments of `--header` grow with the number of processors. perf's own messages may come first, too. */
enum { LONGEST_PREAMBLE = 4 << 20, LINES_JUDGED = 32 };
enum { PADDED_ADDRESS_END = 17 }; /* a tab or a space, and 16 columns */

enum { LOWEST_CODE = 0x10000 }; /* Linux maps nothing below this, and counts in a table are smaller */

enum verdict { IS_OTHER, IS_SCRIPT, HAS_ONLY_COMMENTS };

static bool has_padded_address(const char *line)
{
    size_t start = strspn(line, " \t"), digits = strspn(line + start, "0123456789abcdef");
    return start && digits && start + digits == PADDED_ADDRESS_END;
}

/* A log can have a time and a word with a colon, so it takes a thread or a frame as well. */
static bool is_sample_line(const char *line, bool *expects_frame)
{
    struct tm_script_frame frame;
    bool is_frame = tm_script_frame_parse(tm_span_of(line), &frame);
    bool is_at_code = frame.address >= LOWEST_CODE && frame.symbol.size;
    if (is_frame &&
        (*expects_frame || (has_padded_address(line) && (*line == '\t' || frame.has_module_field || is_at_code))))
        return true;
    struct tm_script_heading heading = tm_script_heading_of(tm_span_of(line));
    bool has_thread = heading.tid != TM_NO_ID;
    *expects_frame = heading.has_time || (has_thread && heading.event.size);
    if (heading.record.size || (heading.has_time && has_thread && heading.event.size))
        return true;
    bool has_other_field = has_thread || heading.has_time || heading.event.size;
    return tm_script_frame_parse(heading.frame, &frame) &&
           (frame.has_module_field || (has_other_field && !strchr(line, ';')));
}

static enum verdict judge(struct tm_source *source, size_t size)
{
    struct tm_pool *scratch = tm_pool_child(source->pool);
    struct tm_source *head = tm_source_of_bytes(scratch, tm_source_peek(source, size));
    head->encoding = source->encoding;
    struct tm_lines *lines = tm_lines_open(scratch, head, false);
    size_t judged = 0;
    bool is_script = false, expects_frame = false;
    for (const char *line; !is_script && judged < LINES_JUDGED && (line = tm_lines_next(lines));) {
        if (!*line || *line == '#')
            continue;
        is_script = is_sample_line(line, &expects_frame);
        judged++;
    }
    tm_pool_destroy(scratch);
    if (is_script)
        return IS_SCRIPT;
    return judged <= 2 ? HAS_ONLY_COMMENTS : IS_OTHER; /* the head may end within the first sample */
}

bool tm_perf_script_recognize(struct tm_source *source)
{
    if (!tm_is_text(source->pool, tm_source_peek(source, TM_HEAD_SIZE), source->encoding))
        return false;
    enum verdict verdict = judge(source, TM_HEAD_SIZE);
    if (verdict == HAS_ONLY_COMMENTS)
        verdict = judge(source, LONGEST_PREAMBLE);
    return verdict == IS_SCRIPT;
}
