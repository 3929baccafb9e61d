#include "topics/functions/lines.h"

#include <sys/stat.h>

#include "base/number.h"
#include "io/encoding.h"
#include "io/line_reader.h"
#include "topics/topic.h"

static int by_place(const void *left, const void *right, void *tree)
{
    const struct tm_spot_key *a = left, *b = right;
    if (a->name != b->name)
        return strcmp(tm_tree_text(tree, a->name), tm_tree_text(tree, b->name));
    if (a->file != b->file)
        return strcmp(tm_tree_text(tree, a->file), tm_tree_text(tree, b->file));
    return a->line != b->line ? TM_COMPARE(a->line, b->line) : TM_COMPARE(a->address, b->address);
}

static struct tm_table weigh_spots(struct tm_pool *pool, const struct tm_profile *profile, const char *focus,
                                   bool by_address)
{
    size_t column = tm_profile_text_column(profile);
    const struct tm_stack_tree *tree = profile->tree;
    bool *focused = TM_ARRAY(pool, bool, tree->frames.count);
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        focused[frame] = tm_tree_frame(tree, frame).kind != TM_FRAME_MARK &&
                         tm_frame_has_text(tree, tm_tree_frame(tree, frame), focus);
    struct tm_table spots = tm_table_make(pool, sizeof(struct tm_spot_key), sizeof(struct tm_spot));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct tm_sample *sample = tm_profile_sample(profile, i);
        bool innermost = true;
        for (struct tm_node_id stack = sample->key.stack; stack.index; stack = tm_tree_node(tree, stack).parent) {
            struct tm_frame frame = tm_tree_leaf(tree, stack);
            if (focused[tm_tree_node(tree, stack).frame]) {
                struct tm_spot_key key = {.address = by_address ? frame.address : 0,
                                          .name = frame.name,
                                          .file = frame.file,
                                          .line = frame.line};
                struct tm_spot *spot = tm_table_put(&spots, &key);
                spot->self = tm_add(spot->self, innermost ? sample->values[column] : 0);
                spot->total = tm_add(spot->total, spot->last_sample == i + 1 ? 0 : sample->values[column]);
                spot->last_sample = i + 1;
            }
            innermost &= frame.kind == TM_FRAME_MARK;
        }
    }
    tm_sort(pool, spots.rows, spots.count, spots.row_size, by_place, profile->tree);
    return spots;
}

/* The longest end of `path` that exists in `folder`. No path from a symbol file leads out of it. */
static tm_strings read_source(struct tm_pool *pool, const struct tm_lines_question *options, const char *path,
                              struct tm_notes *notes)
{
    const char *folder = options->source;
    tm_strings text = {0};
    for (const char *rest = path; folder && *rest; rest += strcspn(rest, "/"), rest += *rest == '/') {
        const char *candidate = tm_format(pool, "%s/%s", folder, rest);
        struct stat status;
        struct tm_error ignored;
        struct tm_source *source =
            !strstr(candidate + strlen(folder), "/../") && stat(candidate, &status) == 0 && S_ISREG(status.st_mode)
                ? tm_source_open(pool, candidate, &ignored)
                : NULL;
        if (!source)
            continue;
        source->encoding = options->encoding;
        bool is_readable = true;
        struct tm_lines *lines = tm_lines_open(pool, source, false);
        for (const char *line; (line = tm_lines_next(lines));) {
            is_readable &= tm_is_utf8(tm_span_of(line));
            struct tm_text expanded = {.pool = pool};
            for (; *line; line++)
                tm_put_bytes(&expanded, *line == '\t' ? "    " : line, *line == '\t' ? 4 : 1);
            TM_PUSH(pool, &text, tm_text_string(&expanded));
        }
        if (!is_readable)
            tm_warn(notes, "%s has bytes that are not valid text, which were replaced; " TM_ENCODING_ADVICE, candidate);
        break;
    }
    return text;
}

static const void *answer(struct tm_pool *pool, struct tm_profile *profile, const struct tm_question *question,
                          struct tm_notes *notes, struct tm_error *error)
{
    static const struct tm_lines_question all = {.focus = ""};
    const struct tm_lines_question *asked = question->details ? question->details : &all;
    struct tm_line_weights lines = {.profile = profile,
                                    .asked = *asked,
                                    .total = tm_profile_total(profile, tm_profile_text_column(profile)),
                                    .spots = weigh_spots(pool, profile, asked->focus, asked->addresses)};
    if (!lines.spots.count) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "no function in %s has '%s' in its name; `tracemill top` lists them", profile->name, asked->focus);
        return NULL;
    }
    const struct tm_spot *before = NULL;
    TM_EACH_ROW(struct tm_spot, spot, &lines.spots) {
        const char *file = tm_tree_text(profile->tree, spot->key.file);
        bool is_same_file = before && before->key.file == spot->key.file;
        spot->source = is_same_file ? before->source : read_source(pool, asked, file, notes);
        if (!spot->key.line && !asked->addresses)
            tm_warn(notes,
                    *file ? "some frames have no line: they are precompiled, or the trace lacks their IL maps, which "
                            "`tracemill record` writes"
                          : "some frames have no line: name their symbols with --symbols PATH, or use --addresses");
        if (*file && asked->source && !spot->source.count)
            tm_warn(notes, "%s was not found in %s", file, asked->source);
        before = spot;
    }
    return tm_copy(pool, &lines, sizeof lines);
}

const struct tm_topic tm_lines_topic = {
    .name = "lines",
    .needs = TM_NEED_LINES,
    .answer_profile = answer,
    .print = tm_print_lines,
};
