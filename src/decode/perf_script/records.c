#include "decode/perf_script/records.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

/* Each of these steps over what it reads. After a failure `*text` is NULL, and the others read nothing. */
static void skip_past(const char **text, const char *mark)
{
    const char *found = *text ? strstr(*text, mark) : NULL;
    *text = found ? found + strlen(mark) : NULL;
}

static uint64_t read_number(const char **text, int base)
{
    if (!*text)
        return 0;
    char *end;
    uint64_t number = strtoull(*text, &end, base);
    *text = end == *text ? NULL : end;
    return number;
}

/* -1 becomes TM_NO_ID. */
static void read_ids(const char **text, const char *separator, uint32_t *pid, uint32_t *tid)
{
    *pid = (uint32_t)read_number(text, 10);
    skip_past(text, separator);
    *tid = (uint32_t)read_number(text, 10);
}

static size_t read_build_id(const char *hex, uint8_t *out)
{
    size_t size = 0;
    for (; size < TM_SCRIPT_LONGEST_BUILD_ID && isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]); hex += 2)
        out[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return size;
}

/* MMAP2 PID/TID: [START(SIZE) @ OFFSET DEVICE INODE GENERATION]: r-xp PATH. The build id may replace the three, in
 * angle brackets, and MMAP has neither, and only `x` or `r`. */
static bool parse_mapping(const char *text, struct tm_script_record *out)
{
    skip_past(&text, " ");
    read_ids(&text, "/", &out->pid, &out->tid);
    skip_past(&text, "[");
    out->mapping.start = read_number(&text, 16);
    skip_past(&text, "(");
    out->mapping.size = read_number(&text, 16);
    skip_past(&text, "@");
    out->mapping.file_offset = read_number(&text, 16);
    if (text && tm_starts_with(text, " <"))
        out->mapping.build_id = (struct tm_span){.data = out->build_id, .size = read_build_id(text + 2, out->build_id)};
    skip_past(&text, "]: ");
    bool is_executable = text && memchr(text, 'x', strcspn(text, " "));
    skip_past(&text, " ");
    if (text)
        out->mapping.path = tm_span_of(text);
    return text && is_executable;
}

/* COMM: NAME:PID/TID, or COMM exec: and the same. */
static bool parse_name(const char *text, struct tm_script_record *out)
{
    out->is_exec = tm_starts_with(text, "COMM exec");
    skip_past(&text, ": ");
    const char *ids = text ? strrchr(text, ':') : NULL;
    if (!ids)
        return false;
    out->name = (struct tm_span){.data = (const uint8_t *)text, .size = (size_t)(ids++ - text)};
    read_ids(&ids, "/", &out->pid, &out->tid);
    return ids != NULL;
}

/* FORK(PID:TID):(PARENT_PID:PARENT_TID), and EXIT likewise. */
static bool parse_task(const char *text, struct tm_script_record *out)
{
    skip_past(&text, "(");
    read_ids(&text, ":", &out->pid, &out->tid);
    skip_past(&text, "(");
    read_ids(&text, ":", &out->parent_pid, &out->parent_tid);
    return text != NULL;
}

/* SWITCH OUT or SWITCH IN, which may be SWITCH_CPU_WIDE and go on with the other thread. */
static bool parse_switch(const char *text, struct tm_script_record *out)
{
    out->goes_out = strstr(text, " OUT") != NULL;
    return out->goes_out || strstr(text, " IN");
}

/* LOST lost COUNT, or LOST_SAMPLES with the count at its end too. */
static bool parse_lost(const char *text, struct tm_script_record *out)
{
    out->is_lost_samples = tm_starts_with(text, "LOST_SAMPLES");
    skip_past(&text, "lost");
    text = text ? strpbrk(text, "0123456789") : NULL;
    out->lost = read_number(&text, 10);
    return text != NULL;
}

static const struct syntax {
    const char *start;
    enum tm_script_record_kind kind;
    bool (*parse)(const char *text, struct tm_script_record *out);
} syntaxes[] = {
    {.start = "SWITCH", .kind = TM_SCRIPT_SWITCH, .parse = parse_switch},
    {.start = "MMAP", .kind = TM_SCRIPT_MAPPING, .parse = parse_mapping},
    {.start = "COMM", .kind = TM_SCRIPT_NAME, .parse = parse_name},
    {.start = "FORK", .kind = TM_SCRIPT_FORK, .parse = parse_task},
    {.start = "EXIT", .kind = TM_SCRIPT_EXIT, .parse = parse_task},
    {.start = "LOST", .kind = TM_SCRIPT_LOST, .parse = parse_lost},
};

void tm_script_record_parse(const char *text, struct tm_script_record *out)
{
    *out = (struct tm_script_record){.pid = TM_NO_ID, .tid = TM_NO_ID};
    for (size_t i = 0; i < TM_COUNT(syntaxes); i++)
        if (tm_starts_with(text, syntaxes[i].start) && syntaxes[i].parse(text, out))
            out->kind = syntaxes[i].kind;
}

bool tm_script_next_thread_parse(const char *details, uint32_t *tid)
{
    skip_past(&details, "==> ");
    const char *digits = details;
    if (details && tm_starts_with(details, "next_comm=")) {
        skip_past(&digits, " next_pid=");
    } else if (details) {
        digits = strrchr(details, ':');
        skip_past(&digits, ":");
    }
    *tid = (uint32_t)read_number(&digits, 10);
    return digits != NULL;
}
