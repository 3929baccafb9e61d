/* folded.c: lines of `root;...;leaf VALUE`. */
#include <inttypes.h>

#include "base/number.h"
#include "import/import.h"
#include "io/encoding.h"
#include "io/line_reader.h"
#include "names/frame_name.h"

enum { BAD_LINES_NAMED = 5 };

struct reader {
    struct tm_pool *pool;
    struct tm_notes *notes;
    struct tm_profile *profile;
    struct tm_text name;
    struct tm_interner names; /* as the file spells them */
    tm_ids frame_of;          /* by name */
    tm_ids frames;            /* of the line at hand, leaf first */
    uint64_t good, paired, rounded, bad, first_bad[BAD_LINES_NAMED];
    uint64_t line_number, garbled_names, first_garbled_line;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static size_t trimmed(const char *line, size_t size)
{
    while (size && is_blank(line[size - 1]))
        size--;
    return size;
}

struct number {
    size_t rest; /* the size of what precedes it and its blanks; 0 if there is no number */
    int64_t value;
    bool rounded;
};

static struct number final_number(const char *line, size_t size)
{
    size_t start = size, digits = 0, decimals = 0;
    while (start && !is_blank(line[start - 1]))
        start--;
    struct number number = {.rest = trimmed(line, start)};
    bool point = false;
    for (size_t i = start; i < size; i++) {
        int digit = line[i] - '0';
        if (line[i] == '.' && !point) {
            point = true;
            continue;
        }
        if (digit < 0 || digit > 9)
            return (struct number){0};
        digits++;
        if (point) {
            number.value = tm_add(number.value, !decimals++ && digit >= 5);
            number.rounded |= digit != 0;
        } else if (__builtin_mul_overflow(number.value, 10, &number.value) ||
                   __builtin_add_overflow(number.value, digit, &number.value)) {
            return (struct number){0};
        }
    }
    return digits ? number : (struct number){0};
}

static uint32_t frame_for(struct reader *reader, const char *name, size_t size)
{
    uint32_t id = tm_intern(&reader->names, name, size);
    TM_COVER(reader->pool, &reader->frame_of, id);
    if (!reader->frame_of.at[id]) {
        struct tm_stack_tree *tree = reader->profile->tree;
        reader->name.size = 0;
        struct tm_span bytes = {.data = (const uint8_t *)name, .size = size};
        if (!tm_is_utf8(bytes) && !reader->garbled_names++)
            reader->first_garbled_line = reader->line_number;
        tm_put_utf8(&reader->name, bytes);
        reader->frame_of.at[id] = tm_tree_add_frame(tree, tm_frame_named(tree, tm_text_string(&reader->name)));
    }
    return reader->frame_of.at[id];
}

static struct tm_node_id read_stack(struct reader *reader, const char *line, size_t size)
{
    struct tm_stack_tree *tree = reader->profile->tree;
    tm_ids *frames = &reader->frames;
    frames->count = 0;
    while (size && frames->count <= TM_MOST_IMPORTED_FRAMES) {
        const char *mark = memrchr(line, ';', size);
        size_t start = mark ? (size_t)(mark - line) + 1 : 0;
        if (start < size)
            TM_PUSH(reader->pool, frames, frame_for(reader, line + start, size - start));
        size = start ? start - 1 : 0;
    }
    struct tm_node_id stack = {0};
    if (frames->count > TM_MOST_IMPORTED_FRAMES) {
        frames->count = TM_MOST_IMPORTED_FRAMES - 1;
        stack = tm_tree_push_named(tree, (struct tm_node_id){0}, TM_TRUNCATED_MARK);
        tm_warn(reader->notes, "stacks of more than %d frames lost their outermost ones", TM_MOST_IMPORTED_FRAMES);
    }
    while (frames->count)
        stack = tm_tree_push(tree, stack, frames->at[--frames->count]);
    return stack.index ? stack : tm_tree_push_named(tree, (struct tm_node_id){0}, TM_NO_STACK_MARK);
}

static void read_line(struct reader *reader, const char *line)
{
    line += strspn(line, " \t");
    if (!*line || *line == '#')
        return;
    struct number number = final_number(line, trimmed(line, strlen(line)));
    if (!number.rest) {
        if (reader->bad++ < BAD_LINES_NAMED)
            reader->first_bad[reader->bad - 1] = reader->line_number;
        return;
    }
    reader->good++;
    reader->rounded += number.rounded;
    reader->paired += final_number(line, number.rest).rest != 0;
    struct tm_sample_key key = {.stack = read_stack(reader, line, number.rest)};
    tm_profile_add(reader->profile, key, &number.value);
}

static bool finish(const struct reader *reader, const struct tm_error *end, struct tm_error *error)
{
    if (end->kind && (end->kind != TM_ERROR_CUT || !reader->good)) {
        *error = *end;
        return false;
    }
    if (!reader->good)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                       "has no line of folded stacks; each must read `root;leaf VALUE`");
    if (reader->paired == reader->good)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "is a differential folded file, with two numbers on each line; give tracemill the two "
                       "profiles that it was made from");
    for (size_t i = 0; i < TM_MIN(reader->bad, BAD_LINES_NAMED); i++)
        tm_warn_loss(reader->notes,
                     tm_format(reader->notes->pool, "line %" PRIu64 " is not `stack VALUE` and was skipped",
                               reader->first_bad[i]));
    if (reader->bad > BAD_LINES_NAMED)
        tm_warn(reader->notes, "%" PRIu64 " bad lines were skipped in all", reader->bad);
    if (reader->garbled_names)
        tm_warn(reader->notes,
                "%" PRIu64 " of %zu frame names, the first on line %" PRIu64 ", have bytes that are not valid text and "
                "were replaced, so different names may have become one; " TM_ENCODING_ADVICE,
                reader->garbled_names, (size_t)reader->names.keys.count - 1, reader->first_garbled_line);
    if (reader->rounded)
        tm_warn(reader->notes, "decimal values were rounded to whole numbers; multiply them first to keep the detail");
    if (end->kind)
        tm_warn_damage(reader->notes, end);
    return true;
}

struct tm_profile *tm_folded_read(struct tm_source *source, struct tm_stack_tree *tree, struct tm_notes *notes,
                                  struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(tree->pool);
    struct reader reader = {
        .pool = pool,
        .notes = notes,
        .profile = tm_profile_create(tree, "value", &(struct tm_value_type){.type = "value", .unit = ""}, 1),
        .name = {.pool = pool},
        .names = tm_interner_make(pool)};
    struct tm_lines *lines = tm_lines_open(pool, source, false);
    for (const char *line; (line = tm_lines_next(lines));) {
        reader.line_number++;
        read_line(&reader, line);
    }
    bool read = finish(&reader, &source->error, error);
    tm_pool_destroy(pool);
    return read ? reader.profile : NULL;
}
