#include "transform/filter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "model/route_totals.h"

enum { LONGEST_LIST = 1500 };

static bool matches(const tm_strings *filters, uint32_t id, const char *name)
{
    TM_EACH(const char *const, filter, filters) {
        char *end;
        unsigned long long number = strtoull(*filter, &end, 10);
        if (end > *filter && !*end && number == id)
            return true;
        size_t size = strlen(*filter) - (tm_ends_with(*filter, ".exe") || tm_ends_with(*filter, ".dll") ? 4 : 0);
        if (name && (fnmatch(*filter, name, FNM_CASEFOLD) == 0 ||
                     (strlen(name) == size && strncasecmp(*filter, name, size) == 0)))
            return true;
    }
    return false;
}

bool tm_filters_take(const tm_strings *filters, uint32_t id, const char *name)
{
    return !filters->count || matches(filters, id, name);
}

static void list(struct tm_text *text, const char *name, uint32_t id)
{
    if (text->size < LONGEST_LIST)
        tm_putf(text, "%s%s (%u)", text->size ? ", " : "", name, id);
    else if (text->data[text->size - 1] != '.')
        tm_put(text, ", ...");
}

static bool fail_to_match(const char *what, const tm_strings *filters, struct tm_text *present, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "no %s matches '%s'; it has: %s", what, filters->at[0],
                   present->size ? tm_text_string(present) : "none");
}

bool tm_choose_processes(struct tm_pool *pool, struct tm_chosen *choice, const tm_strings *filters,
                         struct tm_error *error)
{
    if (!filters->count)
        return true;
    struct tm_text present = {.pool = pool};
    bool any = false;
    const struct tm_summary *summary = choice->summary;
    bool *chosen = TM_ARRAY(pool, bool, summary->processes.count);
    choice->processes = chosen;
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct tm_process *process = &summary->processes.at[i];
        bool real = tm_process_is_real(summary, process);
        bool has_only_a_name = process->pid == UINT32_MAX && process->name; /* as in perf's text without pids */
        chosen[i] = (real || has_only_a_name) && (matches(filters, process->pid, process->name) ||
                                                  matches(filters, process->pid, process->host_name));
        any |= chosen[i];
        if (real)
            list(&present, tm_process_name(process), process->pid);
        else if (has_only_a_name && present.size < LONGEST_LIST)
            tm_put_item(&present, process->name);
    }
    return any || fail_to_match("process", filters, &present, error);
}

bool tm_choose_threads(struct tm_pool *pool, struct tm_chosen *choice, const tm_strings *filters,
                       struct tm_error *error)
{
    if (!filters->count)
        return true;
    struct tm_text present = {.pool = pool};
    bool any = false;
    const struct tm_summary *summary = choice->summary;
    bool *chosen = TM_ARRAY(pool, bool, summary->threads.count);
    choice->threads = chosen;
    for (size_t i = 1; i < summary->threads.count; i++) {
        const struct tm_thread *thread = &summary->threads.at[i];
        bool eligible = tm_process_is_chosen(choice, thread->process);
        chosen[i] = eligible && matches(filters, thread->tid, thread->name);
        any |= chosen[i];
        if (eligible)
            list(&present, tm_thread_name(thread), thread->tid);
    }
    return any || fail_to_match("thread", filters, &present, error);
}

const tm_collections *tm_collections_of_chosen(struct tm_pool *pool, const struct tm_chosen *choice,
                                               const tm_collections *rows)
{
    if (!choice->processes)
        return rows;
    tm_collections *chosen = TM_NEW(pool, tm_collections);
    TM_EACH(const struct tm_collection, row, rows)
        if (tm_process_is_chosen(choice, row->process))
            TM_PUSH(pool, chosen, *row);
    return chosen;
}
