#include "topics/findings/finder.h"

#include "base/escape.h"
#include "topics/functions/ranking.h"

void tm_add_finding(struct tm_search *search, struct tm_finding finding)
{
    TM_PUSH(search->pool, &search->findings, finding);
}

const void *tm_search_ask(struct tm_search *search, const struct tm_topic *topic, const struct tm_question *question)
{
    struct tm_error ignored = {0};
    return tm_ask_topic(topic, search->trace, question ? question : &search->question, &ignored);
}

const struct tm_profile *tm_search_profile(struct tm_search *search, const char *name)
{
    struct tm_error ignored = {0};
    struct tm_profile_options options = search->question.profile;
    options.name = name;
    struct tm_profile *profile = tm_trace_profile(search->trace, &options, &ignored);
    if (profile && !tm_profile_choose(profile, TM_WEIGHT_TIME, &ignored))
        tm_profile_choose(profile, TM_WEIGHT_BYTES, &ignored);
    return profile;
}

/* The heaviest `second` that goes with `name` in a sorted ranking, or NULL if that is none or the name itself. */
static const char *heaviest_second(const struct tm_view *view, const struct tm_table *ranking, uint32_t name)
{
    TM_EACH_ROW(const struct tm_rank, rank, ranking)
        if (rank->name == name)
            return rank->second && rank->second != name ? tm_view_text(view, rank->second) : NULL;
    return NULL;
}

struct tm_culprit tm_find_culprit(struct tm_search *search, const struct tm_profile *profile)
{
    struct tm_view view = tm_view_make(search->pool, profile, search->question.view);
    struct tm_table methods = tm_ranking_make(search->pool);
    struct tm_table leaves = tm_ranking_make(search->pool);
    struct tm_table types = tm_ranking_make(search->pool);
    uint32_t nobody = tm_tree_add_text(profile->tree, TM_NO_OWN_CODE);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_view_load(&view, sample->key.stack);
        uint32_t method = tm_view_innermost_own(&view, view.steps.count);
        if (method == nobody)
            continue;
        int64_t weight = sample->values[view.column];
        tm_ranking_add(&methods, method, 0, sample, weight);
        tm_ranking_add(&leaves, method, view.steps.at[view.leaf].name, sample, weight);
        tm_ranking_add(&types, method, view.type, sample, weight);
    }
    if (!methods.count)
        return (struct tm_culprit){.total = view.total};
    tm_ranking_sort(&view, &methods);
    tm_ranking_sort(&view, &leaves);
    tm_ranking_sort(&view, &types);
    const struct tm_rank *heaviest = tm_table_row(&methods, 0);
    return (struct tm_culprit){
        .method = tm_view_text(&view, heaviest->name),
        .leaf = heaviest_second(&view, &leaves, heaviest->name),
        .type = heaviest_second(&view, &types, heaviest->name),
        .weight = heaviest->weight,
        .total = view.total,
    };
}

static void put_word(struct tm_text *line, const char *word)
{
    tm_put_char(line, ' ');
    tm_put_shell_word(line, word);
}

const char *tm_search_command(const struct tm_search *search, const char *command, const char *const *arguments)
{
    if (strcmp(search->trace->path, "-") == 0)
        return NULL;
    struct tm_text line = {.pool = search->pool};
    tm_putf(&line, "tracemill %s", command);
    put_word(&line, search->trace->path);
    for (; *arguments; arguments++)
        put_word(&line, *arguments);
    return tm_text_string(&line);
}

const char *tm_time_in_words(struct tm_pool *pool, int64_t nanoseconds)
{
    double ms = (double)nanoseconds / 1e6;
    if (ms >= 999.5)
        return tm_format(pool, "%.1f s", ms / 1000);
    if (ms >= 9.95)
        return tm_format(pool, "%.0f ms", ms);
    return tm_format(pool, "%.*f ms", ms >= 0.995 ? 1 : 2, ms);
}

const char *tm_bytes_in_words(struct tm_pool *pool, int64_t bytes)
{
    double mb = (double)bytes / 1e6;
    if (mb >= 999.5)
        return tm_format(pool, "%.1f GB", mb / 1000);
    return tm_format(pool, "%.*f MB", mb >= 9.95 ? 0 : 1, mb);
}

const char *tm_count_in_words(struct tm_pool *pool, int64_t count)
{
    const char *digits = tm_format(pool, "%lld", (long long)count);
    struct tm_text text = {.pool = pool};
    for (size_t left = strlen(digits); left; left--, digits++) {
        tm_put_char(&text, *digits);
        if (*digits != '-' && left > 1 && left % 3 == 1)
            tm_put_char(&text, ',');
    }
    return tm_text_string(&text);
}
