#include "transform/shape.h"

#include <regex.h>

#include "names/frame_name.h"
#include "names/source_name.h"
#include "transform/rekey.h"
#include "transform/rename.h"

enum { INCLUDED = 1, EXCLUDED = 2, HIDDEN = 4, ROOT = 8, LEAF = 16 };

struct shaper {
    const struct tm_shaping *shaping;
    uint8_t *marks; /* by text */
    tm_ids path;
    struct tm_text spelling;
};

static void release_regex(void *regex)
{
    regfree(regex);
}

static regex_t *compile(struct tm_pool *pool, const char *pattern, struct tm_error *error)
{
    regex_t *regex = TM_NEW(pool, regex_t);
    int status = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (status == 0) {
        tm_pool_defer(pool, release_regex, regex);
        return regex;
    }
    char cause[128];
    regerror(status, regex, cause, sizeof cause);
    tm_error_set(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                 "'%s' is no regular expression (%s); put a backslash before ( [ + and the like", pattern, cause);
    return NULL;
}

bool tm_check_regex(struct tm_pool *pool, const char *pattern, struct tm_error *error)
{
    return compile(pool, pattern, error);
}

/* A name matches in either spelling, so that the style of the output never changes which stacks are kept. */
static const char *source_spelling(struct shaper *shaper, const struct tm_stack_tree *tree, uint32_t text)
{
    shaper->spelling.size = 0;
    tm_put_source_name(&shaper->spelling, tm_tree_text(tree, text));
    return tm_text_string(&shaper->spelling);
}

static bool mark_names(struct shaper *shaper, const struct tm_stack_tree *tree, const tm_strings *patterns,
                       uint8_t mark, struct tm_error *error)
{
    TM_EACH(const char *const, pattern, patterns) {
        const regex_t *regex = compile(tree->pool, *pattern, error);
        if (!regex)
            return false;
        for (uint32_t text = 1; text < tree->strings.keys.count; text++)
            if (regexec(regex, tm_tree_text(tree, text), 0, NULL, 0) == 0 ||
                regexec(regex, source_spelling(shaper, tree, text), 0, NULL, 0) == 0)
                shaper->marks[text] |= mark;
    }
    return true;
}

static void mark_text(struct shaper *shaper, const struct tm_stack_tree *tree, const char *part, uint8_t mark)
{
    for (uint32_t text = 1; part && text < tree->strings.keys.count; text++)
        if (strstr(tm_tree_text(tree, text), part) || strstr(source_spelling(shaper, tree, text), part))
            shaper->marks[text] |= mark;
}

static unsigned marks_at(const struct shaper *shaper, const struct tm_stack_tree *tree, size_t depth)
{
    struct tm_frame frame = tm_tree_frame(tree, shaper->path.at[depth]);
    return shaper->marks[frame.name] | shaper->marks[frame.recorded];
}

static bool reshape(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    struct shaper *shaper = context;
    const struct tm_shaping *shaping = shaper->shaping;
    struct tm_stack_tree *tree = profile->tree;
    tm_tree_path(tree, key->stack, &shaper->path);
    size_t first = 0, end = shaper->path.count;
    unsigned seen = 0;
    for (size_t depth = 0; depth < end; depth++)
        seen |= marks_at(shaper, tree, depth);
    if (seen & EXCLUDED || (shaping->include.count && !(seen & INCLUDED)))
        return false;
    while (shaping->root && first < end && !(marks_at(shaper, tree, first) & ROOT))
        first++;
    while (shaping->leaf && first < end && !(marks_at(shaper, tree, end - 1) & LEAF))
        end--;
    if ((shaping->root || shaping->leaf) && first == end)
        return false;
    struct tm_node_id stack = {0};
    for (size_t depth = first; depth < end; depth++)
        if (!(marks_at(shaper, tree, depth) & HIDDEN))
            stack = tm_tree_push(tree, stack, shaper->path.at[depth]);
    key->stack = stack.index ? stack : tm_tree_push_named(tree, (struct tm_node_id){0}, "[hidden]");
    return true;
}

bool tm_profile_shape(struct tm_profile *profile, const struct tm_shaping *shaping, struct tm_error *error)
{
    const struct tm_stack_tree *tree = profile->tree;
    profile->repaired = shaping->repair;
    if (shaping->repair && profile->timelines.count)
        tm_profile_repair(profile);
    if (shaping->source_names)
        tm_profile_rename(profile);
    bool has_patterns = shaping->include.count || shaping->exclude.count || shaping->hide.count;
    if (!has_patterns && !shaping->root && !shaping->leaf)
        return true;
    struct shaper shaper = {.shaping = shaping,
                            .marks = TM_ARRAY(tree->pool, uint8_t, tree->strings.keys.count),
                            .spelling.pool = tree->pool};
    mark_text(&shaper, tree, shaping->root, ROOT);
    mark_text(&shaper, tree, shaping->leaf, LEAF);
    if (!mark_names(&shaper, tree, &shaping->include, INCLUDED, error) ||
        !mark_names(&shaper, tree, &shaping->exclude, EXCLUDED, error) ||
        !mark_names(&shaper, tree, &shaping->hide, HIDDEN, error))
        return false;
    tm_profile_rekey(profile, reshape, &shaper);
    return profile->samples.count ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "--include, --exclude%s leave nothing of %s; `tracemill top` lists its functions",
                   shaping->leaf ? ", --root and --leaf" : " and --root", profile->name);
}
