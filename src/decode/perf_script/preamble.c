#include "decode/perf_script/preamble.h"

#include <stdlib.h>

#include "base/text.h"

enum { MOST_PROCESSORS = UINT16_MAX };

struct tm_script_preamble tm_script_preamble_make(struct tm_pool *pool)
{
    return (struct tm_script_preamble){.pool = pool, .events = tm_interner_make(pool)};
}

/* What follows `label` in `line`, or NULL. */
static const char *after(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? found + strlen(label) : NULL;
}

static uint64_t number_after(const char *line, const char *label)
{
    const char *digits = after(line, label);
    return digits ? strtoull(digits, NULL, 10) : 0;
}

static void read_event(struct tm_script_preamble *preamble, const char *name)
{
    const char *end = strstr(name, ", ");
    if (!end || tm_starts_with(name, "dummy")) /* that one only carries mappings and names */
        return;
    uint32_t id = tm_intern(&preamble->events, name, (size_t)(end - name));
    TM_COVER(preamble->pool, &preamble->rates, id);
    uint64_t rate = number_after(end, "sample_freq } = ");
    if (number_after(end, ", freq = "))
        preamble->rates.at[id].frequency = rate;
    else
        preamble->rates.at[id].period = rate;
}

static void read_command_line(struct tm_script_preamble *preamble, const char *line)
{
    const char *program = strstr(line, " -- ");
    const char *frequency = strstr(line, " -F");
    if (frequency && (!program || frequency < program))
        preamble->asked.frequency = number_after(frequency, " -F");
}

void tm_script_preamble_read(struct tm_script_preamble *preamble, const char *line, struct tm_stream *stream)
{
    if (tm_starts_with(line, "# event : name = "))
        read_event(preamble, after(line, " = "));
    else if (tm_starts_with(line, "# cmdline : "))
        read_command_line(preamble, line);
    else if (tm_starts_with(line, "# nrcpus online : "))
        stream->header.processors = (unsigned)TM_MIN(number_after(line, " : "), (uint64_t)MOST_PROCESSORS);
    else if (tm_starts_with(line, "# arch : "))
        stream->header.system =
            tm_format(stream->pool, "Linux %s", tm_from_utf8(stream->pool, tm_span_of(after(line, " : "))));
}

struct tm_script_rate tm_script_preamble_rate(const struct tm_script_preamble *preamble, const char *event)
{
    uint32_t id = tm_interner_find(&preamble->events, event, strlen(event));
    if (id < preamble->rates.count && (preamble->rates.at[id].frequency || preamble->rates.at[id].period))
        return preamble->rates.at[id];
    return preamble->asked;
}

const char *tm_script_preamble_only_event(const struct tm_script_preamble *preamble)
{
    return preamble->rates.count == 2 ? tm_interned(&preamble->events, 1) : NULL;
}
