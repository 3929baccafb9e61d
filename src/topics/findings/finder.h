/* finder.h: how a topic brings its findings to the summary.
 *
 * A finder has a row in finders.c. The summary plans all of them, reads the trace once, and lets each one search it. */
#pragma once

#include "model/finding.h"
#include "topics/topic.h"

/* One summary's search through one trace. */
struct tm_search {
    struct tm_pool *pool; /* the trace's */
    struct tm_trace *trace;
    /* The user's naming and own code, and a few rows. Copy it, and set the profile's name or the details. */
    struct tm_question question;
    tm_findings findings;
    /* Private. */
    tm_strings (*options_for)(void *context, const char *command); /* see tm_summary_question; may be NULL */
    void *context;
    TM_VEC(struct tm_known_profile) profiles;
    TM_VEC(struct tm_known_answer) answers;
};

struct tm_finder {
    /* Adds to `read` what `find` needs, with tm_plan_topic or tm_plan_profile. `question` is that of the search. What
     * the pass keeps a pointer to must be static or in `pool`. Every summary pays for it, so ask for little. */
    void (*plan)(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read);
    /* Adds what it finds, which may be several of one kind: the summary keeps the one with the most at stake. A trace
     * that has nothing on the subject is no failure. Warnings that arise here are dropped. */
    void (*find)(struct tm_search *search);
    bool takes_stored_profiles; /* otherwise `find` sees only recorded traces */
};

/* Ends with NULL. */
extern const struct tm_finder *const tm_finders[];

void tm_add_finding(struct tm_search *search, struct tm_finding finding);

/* The topic's answer to `question`, or for NULL to the search's own, which is worked out once for all finders. NULL if
 * the trace has none. */
const void *tm_search_ask(struct tm_search *search, const struct tm_topic *topic, const struct tm_question *question);
/* The profile of that name, or the default for NULL, with time or bytes as its text column where it has them. It is
 * made once for all finders. NULL if the trace lacks it. Folded stacks have no unit, and count as `cpu`. */
const struct tm_profile *tm_search_profile(struct tm_search *search, const char *name);

/* Nanoseconds of the recording that the filters chose; 0 if that is unknown. */
int64_t tm_search_duration(const struct tm_search *search);

/* `tracemill COMMAND TRACE`, the options that chose what the summary is about, and then `arguments`, which end with
 * NULL. Each word is quoted for a shell as needed. NULL if the input cannot be read again, as with a pipe. */
const char *tm_search_command(const struct tm_search *search, const char *command, const char *const *arguments);
/* As in TM_COMMAND(search, "top", "-p", "alloc"), or TM_COMMAND(search, "gc", NULL). */
#define TM_COMMAND(search, command, ...) tm_search_command(search, command, (const char *const[]){__VA_ARGS__, NULL})

/* "--process" if the summary is about several processes, and otherwise NULL, which ends the arguments. So a command
 * about one process ends with TM_IN_PROCESS(search, pid). */
const char *tm_process_option(const struct tm_search *search);
#define TM_IN_PROCESS(search, pid) tm_process_option(search), tm_format((search)->pool, "%u", pid)

/* Figures as all findings write them: "412 ms" or "2.4 s", "69 MB", and "2,345". */
const char *tm_time_in_words(struct tm_pool *pool, int64_t nanoseconds);
const char *tm_bytes_in_words(struct tm_pool *pool, int64_t bytes);
const char *tm_count_in_words(struct tm_pool *pool, int64_t count);
