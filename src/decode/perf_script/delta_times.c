#include "decode/perf_script/delta_times.h"

#include "decode/perf_script/syntax.h"
#include "io/line_reader.h"

enum { BYTES_JUDGED = 1 << 20, TIMES_JUDGED = 256 };
enum { MOST_RISES_PER_FALL = 4 };
#define SECOND UINT64_C(1000000000)

/* perf prints in order of time, so a clock falls only at a stray sample or where texts were joined. Gaps fall about as
 * often as they rise, and start at 0. */
bool tm_script_has_delta_times(struct tm_source *source)
{
    struct tm_pool *scratch = tm_pool_child(source->pool);
    struct tm_source *head = tm_source_of_bytes(scratch, tm_source_peek(source, BYTES_JUDGED));
    head->encoding = source->encoding;
    struct tm_lines *lines = tm_lines_open(scratch, head, false);
    uint64_t previous = 0, least = UINT64_MAX;
    size_t judged = 0, rises = 0, falls = 0;
    for (const char *line; judged < TIMES_JUDGED && (line = tm_lines_next(lines));) {
        if (*line == '\t')
            continue;
        struct tm_script_heading heading = tm_script_heading_of(tm_span_of(line));
        bool was_there_before = heading.record.size && !heading.time;
        if (!heading.has_time || was_there_before)
            continue;
        rises += judged && heading.time > previous;
        falls += heading.time < previous;
        least = TM_MIN(least, heading.time);
        previous = heading.time;
        judged++;
    }
    tm_pool_destroy(scratch);
    return least < SECOND && falls && rises <= falls * MOST_RISES_PER_FALL;
}
