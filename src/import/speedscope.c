/* speedscope.c: names the stacks of a speedscope file, and makes one profile of them. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "import/import.h"
#include "import/speedscope_file.h"
#include "names/frame_name.h"

/* An event adds one frame to the file but a whole stack to the profile, and most outputs walk every stack. A file is
 * refused if its stacks pass both limits. The first has room for a weight at each level of the deepest stack. */
enum { MOST_MILLIONS_OF_FRAMES = 150, MOST_MEAN_DEPTH = 1000 };

/* dotnet-trace puts a process and a thread above each stack, and the kind of sample below it. None of them is code. */
enum role { ROLE_CODE, ROLE_PROCESS, ROLE_GROUP, ROLE_KIND_OF_TIME };

struct named_frame {
    uint32_t id; /* in the tree */
    enum role role;
};

/* What is known of a row of the file's stacks. Each is named once, so a deep nest of calls costs only its frames. */
struct named_stack {
    struct tm_node_id node;
    bool is_named, has_unlisted_frame;
};

struct namer {
    struct tm_pool *pool;
    const struct tm_speedscope_file *file;
    struct tm_stack_tree *tree;
    struct tm_notes *notes;
    struct named_frame *frames;
    bool is_from_dotnet_trace;
    size_t processes;
    struct named_stack *stacks; /* by row */
    uint32_t *depths;           /* of the same rows */
    tm_ids path;                /* rows, the innermost first */
};

static enum role role_of(const char *name)
{
    if (strcmp(name, "CPU_TIME") == 0 || strcmp(name, "UNMANAGED_CODE_TIME") == 0)
        return ROLE_KIND_OF_TIME;
    if (tm_starts_with(name, "Process64 ") || tm_starts_with(name, "Process32 ") || tm_starts_with(name, "Process "))
        return ROLE_PROCESS;
    bool is_thread = strcmp(name, "Threads") == 0 || tm_starts_with(name, "Thread (");
    bool is_activity = strcmp(name, "(Non-Activities)") == 0 || strcmp(name, "(Activities)") == 0;
    return is_thread || is_activity ? ROLE_GROUP : ROLE_CODE;
}

static void name_frames(struct namer *namer)
{
    const struct tm_speedscope_file *file = namer->file;
    namer->frames = TM_ARRAY(namer->pool, struct named_frame, file->frames.count);
    namer->is_from_dotnet_trace = tm_starts_with(file->exporter, "Microsoft.Diagnostics.Tracing");
    /* Early versions of dotnet-trace name no exporter, or speedscope itself, as does a file that speedscope saved. */
    bool may_be_from_dotnet_trace = !*file->exporter || tm_starts_with(file->exporter, "speedscope@");
    for (size_t i = 0; i < file->frames.count; i++) {
        const struct tm_speedscope_frame *listed = &file->frames.at[i];
        struct tm_frame frame = tm_frame_named(namer->tree, *listed->name ? listed->name : "?");
        frame.file = tm_tree_add_text(namer->tree, listed->file);
        frame.line = listed->line;
        enum role role = role_of(listed->name);
        namer->frames[i] = (struct named_frame){.id = tm_tree_add_frame(namer->tree, frame), .role = role};
        namer->is_from_dotnet_trace |= role == ROLE_KIND_OF_TIME && may_be_from_dotnet_trace;
        namer->processes += role == ROLE_PROCESS;
    }
}

static struct tm_speedscope_call call_of(const struct namer *namer, uint32_t row)
{
    return tm_speedscope_stack(namer->file, row)->call;
}

/* A caller's row comes before those of its calls. */
static void measure_depths(struct namer *namer)
{
    namer->depths = TM_ARRAY(namer->pool, uint32_t, namer->file->stacks.count);
    for (uint32_t row = 1; row < namer->file->stacks.count; row++)
        namer->depths[row] = namer->depths[call_of(namer, row).caller] + 1;
}

static bool has_weight(const struct tm_speedscope_file *file, uint32_t row)
{
    for (size_t i = 0; i < file->measure_count; i++)
        if (tm_round(tm_speedscope_stack(file, row)->totals[file->measures[i]]))
            return true;
    return false;
}

static bool check_depths(const struct namer *namer, struct tm_error *error)
{
    uint64_t stacks = 0, frames = 0;
    for (uint32_t row = 1; row < namer->file->stacks.count; row++) {
        if (has_weight(namer->file, row)) {
            stacks++;
            frames += TM_MIN(namer->depths[row], TM_MOST_IMPORTED_FRAMES);
        }
    }
    if (frames <= MOST_MILLIONS_OF_FRAMES * UINT64_C(1000000) || frames <= MOST_MEAN_DEPTH * stacks)
        return true;
    return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                   "its calls nest too deeply: %" PRIu64 " stacks have %" PRIu64 " frames together, and the limit is "
                   "%d million, or %d for each stack; export the profile again with a limit on the depth of stacks",
                   stacks, frames, MOST_MILLIONS_OF_FRAMES, MOST_MEAN_DEPTH);
}

static void push_frame(struct namer *namer, struct named_stack *stack, uint32_t index)
{
    if (index >= namer->file->frames.count) {
        struct tm_frame unlisted = tm_frame_named(namer->tree, tm_format(namer->pool, "[frame %" PRIu32 "]", index));
        stack->node = tm_tree_push(namer->tree, stack->node, tm_tree_add_frame(namer->tree, unlisted));
        stack->has_unlisted_frame = true;
        return;
    }
    struct named_frame frame = namer->frames[index];
    bool tells_processes_apart = frame.role == ROLE_PROCESS && namer->processes > 1;
    if (frame.role == ROLE_CODE || !namer->is_from_dotnet_trace || tells_processes_apart)
        stack->node = tm_tree_push(namer->tree, stack->node, frame.id);
}

static struct named_stack name_truncated_stack(struct namer *namer, uint32_t row)
{
    tm_warn(namer->notes, "stacks of more than %d frames lost their outermost ones", TM_MOST_IMPORTED_FRAMES);
    for (; namer->path.count < TM_MOST_IMPORTED_FRAMES - 1; row = call_of(namer, row).caller)
        TM_PUSH(namer->pool, &namer->path, row);
    struct named_stack stack = {.node = tm_tree_push_named(namer->tree, (struct tm_node_id){0}, TM_TRUNCATED_MARK)};
    while (namer->path.count)
        push_frame(namer, &stack, call_of(namer, namer->path.at[--namer->path.count]).frame);
    return stack;
}

static struct named_stack name_stack(struct namer *namer, uint32_t row)
{
    if (namer->depths[row] > TM_MOST_IMPORTED_FRAMES)
        return name_truncated_stack(namer, row);
    for (; !namer->stacks[row].is_named; row = call_of(namer, row).caller)
        TM_PUSH(namer->pool, &namer->path, row);
    struct named_stack stack = namer->stacks[row];
    while (namer->path.count) {
        row = namer->path.at[--namer->path.count];
        push_frame(namer, &stack, call_of(namer, row).frame);
        namer->stacks[row] = stack;
    }
    if (!stack.node.index)
        stack.node = tm_tree_push_named(namer->tree, stack.node, TM_NO_STACK_MARK);
    return stack;
}

static struct tm_value_type column_of(const struct namer *namer, enum tm_measure measure)
{
    static const struct tm_value_type columns[TM_MEASURES] = {
        [TM_MEASURE_NUMBER] = {.type = "value", .unit = ""},
        [TM_MEASURE_TIME] = {.type = "time", .unit = "nanoseconds"},
        [TM_MEASURE_BYTES] = {.type = "space", .unit = "bytes"},
    };
    struct tm_value_type column = columns[measure];
    const char *stated = namer->file->total_type;
    if (stated && *stated && strcmp(stated, column.type) != 0) {
        column.type = tm_copy_string(namer->tree->pool, stated);
        column.unit = *column.unit ? column.unit : "count";
    } else if (namer->is_from_dotnet_trace && measure == TM_MEASURE_TIME) {
        column.type = "wall";
    }
    return column;
}

static struct tm_profile *create_profile(const struct namer *namer)
{
    const struct tm_speedscope_file *file = namer->file;
    size_t count = TM_MAX(file->measure_count, 1);
    struct tm_value_type *columns = TM_ARRAY(namer->tree->pool, struct tm_value_type, count);
    struct tm_text types = {.pool = namer->pool};
    for (size_t i = 0; i < count; i++) {
        columns[i] = column_of(namer, file->measures[i]);
        tm_put_item(&types, columns[i].type);
    }
    if (count > 1)
        tm_warn(namer->notes, "its profiles have units that cannot be added; the first is the default of -p: %s",
                tm_text_string(&types));
    struct tm_profile *profile = tm_profile_create(namer->tree, columns[0].type, columns, count);
    profile->shown = 0;
    return profile;
}

static void add_stacks(struct namer *namer, struct tm_profile *profile)
{
    const struct tm_speedscope_file *file = namer->file;
    int64_t unlisted = 0;
    bool is_rounded = false;
    for (uint32_t row = 1; row < file->stacks.count; row++) {
        int64_t values[TM_MEASURES] = {0};
        for (size_t i = 0; i < file->measure_count; i++) {
            double total = tm_speedscope_stack(file, row)->totals[file->measures[i]];
            values[i] = tm_round(total);
            is_rounded |= file->measures[i] != TM_MEASURE_TIME && total != floor(total);
            if (total - (double)values[i] > 1)
                tm_warn(namer->notes, "weights above 2^60 were lowered to that");
        }
        if (!has_weight(file, row))
            continue;
        struct named_stack stack = name_stack(namer, row);
        tm_profile_add(profile, (struct tm_sample_key){.stack = stack.node}, values);
        unlisted = tm_add(unlisted, stack.has_unlisted_frame ? values[0] : 0);
    }
    if (is_rounded)
        tm_warn(namer->notes, "decimal values were rounded to whole numbers; multiply them first to keep the detail");
    if (unlisted)
        tm_warn_loss(namer->notes, tm_format(namer->pool,
                                             "%.1f%% of the weight is in stacks with frames that the file does not "
                                             "name, shown as [frame N]; copy or export the file again",
                                             tm_percent(unlisted, tm_profile_total(profile, 0))));
}

static bool judge(const struct namer *namer, const struct tm_profile *profile, struct tm_error *error)
{
    const struct tm_speedscope_file *file = namer->file;
    const struct tm_error *end = &file->end;
    if (end->kind && end->kind != TM_ERROR_CUT && end->kind != TM_ERROR_DAMAGED) {
        *error = *end;
        return false;
    }
    if (end->kind && !profile->samples.count)
        return tm_fail(error, end->kind, end->offset,
                       "%s, before the first stack with a weight; copy or export the file again", end->message);
    if (file->faults) {
        struct tm_error damage;
        tm_error_set(&damage, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                     "%" PRIu64 " of %" PRIu64 " samples and events are faulty, the first because %s", file->faults,
                     file->entries, file->first_fault);
        tm_warn_damage(namer->notes, &damage);
    }
    if (file->unknown_unit)
        tm_warn(namer->notes, "the unit '%s' is not one of speedscope's, so its weights are plain numbers",
                file->unknown_unit);
    if (file->has_shortened_text)
        tm_warn(namer->notes, "names were cut after %d bytes", TM_LONGEST_NAME);
    if (end->kind)
        tm_warn_damage(namer->notes, end);
    return true;
}

struct tm_profile *tm_speedscope_read(struct tm_source *source, struct tm_stack_tree *tree, struct tm_notes *notes,
                                      struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(tree->pool);
    struct namer namer = {.pool = pool, .file = tm_speedscope_parse(pool, source), .tree = tree, .notes = notes};
    measure_depths(&namer);
    if (!check_depths(&namer, error)) {
        tm_pool_destroy(pool);
        return NULL;
    }
    name_frames(&namer);
    namer.stacks = TM_ARRAY(namer.pool, struct named_stack, namer.file->stacks.count);
    namer.stacks[0].is_named = true;
    struct tm_profile *profile = create_profile(&namer);
    add_stacks(&namer, profile);
    bool is_usable = judge(&namer, profile, error);
    tm_pool_destroy(pool);
    return is_usable ? profile : NULL;
}
