#include "event/perf_counters.h"

#include "base/text.h"

static const struct {
    const char *name;
    enum tm_perf_meaning meaning;
} meanings[] = {
    {"cpu-clock", TM_PERF_CLOCK},
    {"task-clock", TM_PERF_CLOCK},
    {"cycles", TM_PERF_CYCLES},
    {"cpu-cycles", TM_PERF_CYCLES},
    {"cpu_cycles", TM_PERF_CYCLES},
    {"ref-cycles", TM_PERF_CYCLES},
    {"cycles-ct", TM_PERF_CYCLES},
    {"sched:sched_switch", TM_PERF_SCHED_SWITCH},
    {"context-switches", TM_PERF_SWITCH_COUNT},
    {"cs", TM_PERF_SWITCH_COUNT},
};

static enum tm_perf_meaning meaning_of(const char *event)
{
    for (size_t i = 0; i < TM_COUNT(meanings); i++)
        if (strcmp(meanings[i].name, event) == 0)
            return meanings[i].meaning;
    return TM_PERF_OTHER;
}

/* What follows the last colon or slash, if that is modifiers; else the end of the name. */
static const char *find_modifiers(const char *name)
{
    const char *end = name + strlen(name), *start = end;
    while (start > name && strchr("ukhIGHpPSDWebR", start[-1]))
        start--;
    return start > name && strchr(":/", start[-1]) ? start : end;
}

struct tm_perf_event_name tm_perf_parse_event_name(struct tm_pool *pool, const char *name)
{
    const char *modifiers = find_modifiers(name);
    size_t size = (size_t)(modifiers - name);
    while (size && strchr(":/", name[size - 1]))
        size--;
    const char *bare = tm_copy(pool, name, size), *slash = strchrnul(bare, '/');
    struct tm_perf_event_name parsed = {.event = tm_copy(pool, bare, (size_t)(slash - bare)), .unit = ""};
    if (*slash) { /* EVENT/TERMS/ or UNIT/EVENT,TERMS/ */
        const char *inner = tm_copy(pool, slash + 1, strcspn(slash + 1, ",/:"));
        if (!strchr(inner, '=')) {
            parsed.unit = parsed.event;
            parsed.event = meaning_of(parsed.unit) ? parsed.unit : inner;
        }
    }
    parsed.meaning = meaning_of(parsed.event);
    bool chooses_mode = strpbrk(modifiers, "ukh");
    parsed.in_user = !chooses_mode || strchr(modifiers, 'u');
    parsed.in_kernel = !chooses_mode || strchr(modifiers, 'k');
    return parsed;
}

bool tm_perf_events_overlap(const struct tm_perf_event_name *one, const struct tm_perf_event_name *other)
{
    bool share_a_mode = (one->in_user && other->in_user) || (one->in_kernel && other->in_kernel);
    bool are_cycles = one->meaning == TM_PERF_CYCLES && other->meaning == TM_PERF_CYCLES;
    bool on_other_cores = are_cycles && *one->unit && *other->unit && strcmp(one->unit, other->unit) != 0;
    return share_a_mode && !on_other_cores;
}

static int compare_paces(const void *left, const void *right, void *unused)
{
    return TM_COMPARE(*(const double *)left, *(const double *)right);
}

double tm_perf_common_pace(struct tm_pool *pool, tm_perf_paces *paces)
{
    static const double spread = 1.1, least_share = 0.1;
    enum { FEWEST_ALIKE = 3 };
    TM_SORT(pool, paces, compare_paces, NULL);
    size_t best_first = 0, best_count = 0;
    for (size_t first = 0, end = 0; first < paces->count; first++) {
        while (end < paces->count && paces->at[end] <= paces->at[first] * spread)
            end++;
        if (end - first > best_count) {
            best_first = first;
            best_count = end - first;
        }
    }
    bool is_common = best_count >= FEWEST_ALIKE && (double)best_count >= least_share * (double)paces->count;
    return is_common ? paces->at[best_first + best_count / 2] : 0;
}
