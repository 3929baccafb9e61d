#include "topics/findings/finder.h"

#include <sys/stat.h>

#include "base/escape.h"

struct tm_known_profile {
    const char *name; /* empty for the default */
    const struct tm_profile *profile;
};

struct tm_known_answer {
    const struct tm_topic *topic;
    const void *answer;
};

void tm_add_finding(struct tm_search *search, struct tm_finding finding)
{
    if (finding.place.function && strcmp(finding.place.function, TM_INLINED_HANDLER) == 0)
        finding.place.function = NULL; /* no view has such a frame */
    TM_PUSH(search->pool, &search->findings, finding);
}

/* A stored profile is shaped in place, so each question gets a copy of it. NULL if it cannot be the one named. */
static struct tm_trace *trace_for(const struct tm_search *search, const char *name)
{
    if (search->trace->kind == TM_TRACE_RECORDED)
        return search->trace;
    const struct tm_profile *stored = search->trace->imported;
    if (tm_profile_is_untyped(stored) && name && strcmp(name, "cpu") != 0)
        return NULL;
    struct tm_profile *copy = tm_copy(search->pool, stored, sizeof *stored);
    copy->samples = tm_table_make(search->pool, sizeof(struct tm_sample_key), stored->samples.row_size);
    copy->timelines = (tm_timelines){0};
    TM_EACH_ROW(const struct tm_sample, sample, &stored->samples)
        tm_profile_add(copy, sample->key, sample->values);
    struct tm_trace *trace = tm_copy(search->pool, search->trace, sizeof *trace);
    trace->imported = copy;
    return trace;
}

static const void *ask(const struct tm_search *search, const struct tm_topic *topic, const struct tm_question *question)
{
    struct tm_error ignored = {0};
    struct tm_trace *trace = trace_for(search, question->profile.name);
    return trace ? tm_ask_topic(topic, trace, question, &ignored) : NULL;
}

const void *tm_search_ask(struct tm_search *search, const struct tm_topic *topic, const struct tm_question *question)
{
    if (question)
        return ask(search, topic, question);
    TM_EACH(const struct tm_known_answer, known, &search->answers)
        if (known->topic == topic)
            return known->answer;
    struct tm_known_answer made = {.topic = topic, .answer = ask(search, topic, &search->question)};
    TM_PUSH(search->pool, &search->answers, made);
    return made.answer;
}

static const struct tm_profile *make_profile(const struct tm_search *search, const char *name)
{
    struct tm_error ignored = {0};
    struct tm_profile_options options = search->question.profile;
    options.name = name;
    struct tm_trace *trace = trace_for(search, name);
    struct tm_profile *profile = trace ? tm_trace_profile(trace, &options, &ignored) : NULL;
    if (profile && !tm_profile_choose(profile, TM_WEIGHT_TIME, &ignored))
        tm_profile_choose(profile, TM_WEIGHT_BYTES, &ignored);
    return profile;
}

const struct tm_profile *tm_search_profile(struct tm_search *search, const char *name)
{
    const char *key = name ? name : "";
    TM_EACH(const struct tm_known_profile, known, &search->profiles)
        if (strcmp(known->name, key) == 0)
            return known->profile;
    struct tm_known_profile made = {.name = key, .profile = make_profile(search, name)};
    TM_PUSH(search->pool, &search->profiles, made);
    return made.profile;
}

int64_t tm_search_duration(const struct tm_search *search)
{
    const struct tm_trace *trace = search->trace;
    int64_t duration =
        trace->kind == TM_TRACE_RECORDED ? trace->summary->to - trace->summary->from : trace->imported->duration;
    return TM_MAX(duration, 0);
}

static void put_word(struct tm_text *line, const char *word)
{
    tm_put_char(line, ' ');
    tm_put_shell_word(line, word);
}

static bool can_be_read_again(const char *path)
{
    bool is_descriptor = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
                         tm_starts_with(path, "/dev/fd/") || tm_starts_with(path, "/proc/self/");
    struct stat status;
    return !is_descriptor && stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool has_word(const char *const *words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

const char *tm_search_command(const struct tm_search *search, const char *command, const char *const *arguments)
{
    if (!can_be_read_again(search->trace->path))
        return NULL;
    struct tm_text line = {.pool = search->pool};
    tm_putf(&line, "tracemill %s ", command);
    tm_put_shell_path(&line, search->trace->path);
    tm_strings options = search->options_for ? search->options_for(search->context, command) : (tm_strings){0};
    for (size_t i = 0; i + 1 < options.count; i += 2) {
        /* A second filter of one kind would widen the finder's choice. */
        if (has_word(arguments, options.at[i]))
            continue;
        put_word(&line, options.at[i]);
        put_word(&line, options.at[i + 1]);
    }
    for (; *arguments; arguments++)
        put_word(&line, *arguments);
    return tm_text_string(&line);
}

const char *tm_process_option(const struct tm_search *search)
{
    const struct tm_summary *summary = search->trace->summary;
    size_t count = 0;
    for (struct tm_process_id id = {0}; id.index < summary->processes.count; id.index++)
        count += tm_process_is_real(summary, tm_summary_process(summary, id)) &&
                 tm_process_is_chosen(search->trace->choice, id);
    return count > 1 ? "--process" : NULL;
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
