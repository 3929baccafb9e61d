#include "profiles/gaps.h"

#include "names/platform.h"

/* Shares of all frames, in percent. Stubs leave a few frames unnamed in every trace. */
static const double least_gap = 0.05, most_stubs = 2;

/* Shares of all frames, by weight, in percent. */
struct unnamed_frames {
    double in_modules; /* which a symbol file can name */
    double leaves;     /* outside any module, and without a callee */
    double callers;    /* the others outside any module */
};

static struct unnamed_frames weigh_unnamed_frames(const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    size_t column = tm_profile_text_column(profile);
    double all = 0, in_modules = 0, leaves = 0, callers = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        double weight = (double)sample->values[column];
        bool has_named_callee = false;
        for (struct tm_node_id stack = sample->key.stack; stack.index; stack = tm_tree_node(tree, stack).parent) {
            struct tm_frame frame = tm_tree_leaf(tree, stack);
            if (frame.kind == TM_FRAME_MARK)
                continue;
            all += weight;
            if (frame.kind == TM_FRAME_CODE)
                has_named_callee = true;
            else if (frame.module)
                in_modules += weight;
            else if (has_named_callee)
                callers += weight;
            else
                leaves += weight;
        }
    }
    double scale = all > 0 ? 100 / all : 0;
    return (struct unnamed_frames){
        .in_modules = in_modules * scale, .leaves = leaves * scale, .callers = callers * scale};
}

static bool is_recorded_by_tracemill(const struct tm_profile *profile)
{
    return profile->summary && profile->summary->traits.recorder == TM_RECORDER_TRACEMILL;
}

/* Our recorder's stacks go through the runtime's stubs, and through the libraries of the runtime and the system, which
 * ship without most names. Nothing is amiss there, and the module and the caller tell what such a frame does. */
static bool is_usual_gap(const struct tm_profile *profile, struct tm_frame frame)
{
    if (frame.kind != TM_FRAME_UNNAMED || !is_recorded_by_tracemill(profile))
        return false;
    if (!frame.module)
        return profile->summary->has_rundown;
    return tm_is_native_platform(tm_tree_text(profile->tree, frame.module));
}

/* The share of the self weight. Deep stacks have few unnamed frames even if none of their work has a name. */
static double percent_of_unnamed_leaves(const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    size_t column = tm_profile_text_column(profile);
    int64_t unnamed = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct tm_node_id stack = sample->key.stack;
        while (stack.index &&
               (tm_tree_leaf(tree, stack).kind == TM_FRAME_MARK || is_usual_gap(profile, tm_tree_leaf(tree, stack))))
            stack = tm_tree_node(tree, stack).parent;
        if (tm_tree_leaf(tree, stack).kind == TM_FRAME_UNNAMED)
            unnamed = tm_add(unnamed, sample->values[column]);
    }
    return tm_percent(unnamed, tm_profile_total(profile, column));
}

/* The word as a shell needs it between single quotes. */
static const char *escape_quotes(struct tm_pool *pool, const char *word)
{
    struct tm_text escaped = {.pool = pool};
    for (; *word; word++) {
        if (*word == '\'')
            tm_put(&escaped, "'\\''");
        else
            tm_put_char(&escaped, *word);
    }
    return tm_text_string(&escaped);
}

/* Adds a space and one word, quoted if a shell needs that. */
static void put_word(struct tm_text *command, const char *word)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    const char *quote = word[strspn(word, harmless)] ? "'" : "";
    tm_putf(command, " %s%s%s", quote, escape_quotes(command->pool, word), quote);
}

static void put_option(struct tm_text *command, const char *option, const char *value)
{
    put_word(command, option);
    put_word(command, value);
}

/* The places of --symbols are not repeated, since a server's address may hold a password. */
static const char *symbols_advice(const struct tm_trace_arguments *arguments, const struct tm_profile *profile)
{
    struct tm_text command = {.pool = profile->tree->pool};
    put_word(&command, arguments->path);
    put_option(&command, "-p", profile->name);
    if (*arguments->member)
        put_option(&command, "--member", arguments->member);
    TM_EACH(const char *const, process, &arguments->processes)
        put_option(&command, "--process", *process);
    TM_EACH(const char *const, thread, &arguments->threads)
        put_option(&command, "--thread", *thread);
    return tm_format(profile->tree->pool, "`tracemill info%s --symbols` says what is missing%s",
                     tm_text_string(&command),
                     arguments->has_symbol_paths ? " if you add the same places to look" : "");
}

/* NULL if the frames are the runtime's stubs, which nothing can name. */
static const char *naming_advice(const struct tm_profile_context *context, const struct tm_trace_arguments *arguments,
                                 const struct tm_profile *profile)
{
    struct unnamed_frames unnamed = weigh_unnamed_frames(profile);
    if (profile->summary->jit_advice && unnamed.leaves + unnamed.callers > most_stubs)
        return profile->summary->jit_advice;
    if (profile->summary->traits.windows_images || tm_has_linux_stacks(&profile->summary->traits))
        return symbols_advice(arguments, profile);
    if (profile->summary->aot_advice)
        return profile->summary->aot_advice;
    bool most_are_outside_modules = unnamed.leaves + unnamed.callers > unnamed.in_modules;
    if (!profile->summary->has_rundown && most_are_outside_modules)
        return context->tool == TM_TOOL_TRACEMILL
                   ? "the trace has no rundown; `tracemill record PID` has the names from its start"
                   : "the trace has no rundown; let dotnet-trace finish after Ctrl-C, and leave --rundown on";
    if (!most_are_outside_modules || unnamed.in_modules >= least_gap)
        return symbols_advice(arguments, profile);
    if (unnamed.callers > most_stubs)
        return tm_format(context->result->pool, "they are stubs or unloaded methods; `%s` names the latter",
                         tm_recipe_command(context->result->pool, TM_RECIPE_CPU, context->tool));
    return NULL;
}

static void warn_of_unnamed_frames(const struct tm_profile_context *context, const struct tm_trace_arguments *arguments,
                                   const struct tm_profile *profile, const char *finding)
{
    const char *advice = naming_advice(context, arguments, profile);
    if (!advice)
        return;
    tm_note_local_path(context->notes, escape_quotes(profile->tree->pool, arguments->path));
    tm_warn(context->notes, "%s: %s", finding, advice);
}

static size_t count_name(const struct tm_stack_tree *tree, const tm_ids *path, uint32_t name)
{
    size_t count = 0;
    TM_EACH(const uint32_t, frame, path)
        count += tm_tree_frame(tree, *frame).name == name;
    return count;
}

/* The place of the frame below [truncated], or 0 if the stack is whole. */
static size_t find_cut(const struct tm_stack_tree *tree, const tm_ids *path)
{
    for (size_t i = 0; i + 1 < path->count && tm_tree_frame(tree, path->at[i]).kind == TM_FRAME_MARK; i++)
        if (strcmp(tm_frame_name(tree, path->at[i]), TM_TRUNCATED_MARK) == 0)
            return i + 1;
    return 0;
}

/* Repair joins a truncated stack to a whole one at its outermost function, which each of them must have exactly once.
 */
static bool may_be_repaired(const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    bool *is_joint = TM_ARRAY(tree->pool, bool, tree->strings.keys.count);
    tm_ids path = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_tree_path(tree, sample->key.stack, &path);
        size_t cut = find_cut(tree, &path);
        if (!cut)
            continue;
        struct tm_frame outermost = tm_tree_frame(tree, path.at[cut]);
        if (outermost.kind == TM_FRAME_CODE && count_name(tree, &path, outermost.name) == 1)
            is_joint[outermost.name] = true;
    }
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_tree_path(tree, sample->key.stack, &path);
        if (find_cut(tree, &path))
            continue;
        TM_EACH(const uint32_t, frame, &path) {
            uint32_t name = tm_tree_frame(tree, *frame).name;
            if (is_joint[name] && count_name(tree, &path, name) == 1)
                return true;
        }
    }
    return false;
}

static void warn_of_truncated_stacks(const struct tm_profile_context *context, const struct tm_profile *profile,
                                     double percent)
{
    bool repair_may_help = !profile->repaired && may_be_repaired(profile);
    tm_warn(context->notes, "%.1f%% of %s is on stacks %s, under " TM_TRUNCATED_MARK "%s", percent, profile->name,
            is_recorded_by_tracemill(profile) ? "whose start was not recorded" : "too deep to record",
            repair_may_help ? "; --repair-stacks may mend some" : "");
}

static void warn_of_unnamed_types(const struct tm_profile_context *context, const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    size_t column = tm_profile_text_column(profile);
    double all = 0, unnamed = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        all += (double)sample->values[column];
        if (sample->key.stack.index &&
            strstr(tm_tree_text(tree, tm_tree_leaf(tree, sample->key.stack).name), TM_UNNAMED_TYPE))
            unnamed += (double)sample->values[column];
    }
    if (unnamed > 0 && 100 * unnamed / all >= TM_NOTABLE_PERCENT)
        tm_warn(context->notes, "%.1f%% of %s is in types that have only an id: %s", 100 * unnamed / all, profile->name,
                profile->summary->aot_advice);
}

/* NULL if too little lacks a name. Our recorder's stacks start in the host, so the share of frames says nothing. */
static const char *describe_unnamed(const struct tm_profile *profile, struct tm_profile_quality quality)
{
    struct tm_pool *pool = profile->tree->pool;
    double of_weight = percent_of_unnamed_leaves(profile);
    bool is_ours = is_recorded_by_tracemill(profile);
    if (is_ours && of_weight >= TM_NOTABLE_PERCENT)
        return tm_format(pool, "%.1f%% of %s is in functions that have no name", of_weight, profile->name);
    if (!is_ours && (of_weight >= TM_NOTABLE_PERCENT || quality.unnamed_frames >= TM_NOTABLE_PERCENT))
        return tm_format(pool, "%.1f%% of the frames in %s have no name", quality.unnamed_frames, profile->name);
    return NULL;
}

void tm_warn_of_stacks(const struct tm_profile_context *context, const struct tm_trace_arguments *arguments,
                       const struct tm_profile *profile)
{
    struct tm_profile_quality quality = tm_profile_quality(profile);
    const char *unnamed = describe_unnamed(profile, quality);
    if (unnamed)
        warn_of_unnamed_frames(context, arguments, profile, unnamed);
    else if (profile->summary && profile->summary->aot_advice)
        warn_of_unnamed_types(context, profile);
    if (quality.truncated_stacks >= TM_NOTABLE_PERCENT && !context->notes->explains_truncation)
        warn_of_truncated_stacks(context, profile, quality.truncated_stacks);
}
