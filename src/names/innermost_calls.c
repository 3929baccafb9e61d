#include "names/innermost_calls.h"

#include <ctype.h>

#include "names/frame_name.h"

enum tm_call_kind tm_call_of_frame(const struct tm_stack_tree *tree, uint32_t id)
{
    struct tm_frame frame = tm_tree_frame(tree, id);
    if (frame.kind == TM_FRAME_UNNAMED)
        return TM_CALL_WRAPPER;
    const char *name = tm_recorded_name(tree, frame);
    return strcmp(name, TM_BLOCKED_MARK) == 0 ? TM_CALL_WAIT : tm_known_frame(name).call;
}

bool tm_caller_decides(enum tm_call_kind call)
{
    return call == TM_CALL_WRAPPER || call == TM_CALL_IO || call == TM_CALL_SPIN || call == TM_CALL_THREADING;
}

/* These are patterns over a method's own name, in any case. A P/Invoke is mostly named after its C function. */
static const char *const words_of_waiting[] = {
    "*sleep*", "*wait*",     "*poll*",    "*recv*", "*receive*", "*accept*", "*listen*", "*idle*",    "*pause*",
    "*futex*", "*blocking*", "*blocked*", "nap*",   "park*",     "read",     "select",   "*dequeue*", "*nextevent*",
};

static const char *const words_of_work[] = {
    "*compress*", "*flate*", "*crc*",    "*hash*",   "*crypt*",  "*encode*", "*decode*",
    "*comput*",   "*calc*",  "*crunch*", "*render*", "*resize*", "*infer*",  "*predict*",
    "*sort*",     "*gemm*",  "*fft*",    "*memset*", "*memcpy*",
};

static bool matches_any(struct tm_span name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tm_name_fits(patterns[i], name))
            return true;
    return false;
}

enum { LONGEST_TELLING_NAME = 512 };

/* What follows the last dot, in lower case. Only the start of a longer name is looked at. */
static struct tm_span lowered_method(struct tm_span bare, uint8_t letters[LONGEST_TELLING_NAME])
{
    const uint8_t *last_dot = memrchr(bare.data, '.', bare.size);
    const uint8_t *method = last_dot ? last_dot + 1 : bare.data;
    size_t size = TM_MIN((size_t)(bare.data + bare.size - method), LONGEST_TELLING_NAME);
    for (size_t i = 0; i < size; i++)
        letters[i] = (uint8_t)tolower(method[i]);
    return (struct tm_span){.data = letters, .size = size};
}

enum tm_call_kind tm_call_suggested_by(const char *name)
{
    uint8_t letters[LONGEST_TELLING_NAME];
    struct tm_span method = lowered_method(tm_bare_name(name), letters);
    if (matches_any(method, words_of_waiting, TM_COUNT(words_of_waiting)))
        return TM_CALL_WAIT;
    if (matches_any(method, words_of_work, TM_COUNT(words_of_work)))
        return TM_CALL_WORK;
    return TM_CALL_UNKNOWN;
}
