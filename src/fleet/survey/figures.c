#include "fleet/survey/figures.h"

#include "fleet/store/entry.h"

/* The least excesses are a tenth of a processor, a young collection every few seconds, 1% of the time, a twentieth of
 * a thread, and more throws than a few failed requests give. */
const struct tm_peer_figure tm_peer_figures[TM_FIGURES] = {
    [TM_FIGURE_CPU] =
        {.profile = "cpu", .key = "cpu_ms_per_s", .unit = "ms", .words = "of CPU time", .least_excess = 100},
    [TM_FIGURE_ALLOCATION] =
        {.profile = "alloc", .key = "alloc_bytes_per_s", .unit = "bytes", .words = "allocated", .least_excess = 5e6},
    [TM_FIGURE_PAUSES] =
        {.profile = TM_GC_PART, .key = "pause_ms_per_s", .unit = "ms", .words = "of GC pauses", .least_excess = 10},
    [TM_FIGURE_CONTENTION] = {.profile = "contention",
                              .key = "contention_ms_per_s",
                              .unit = "ms",
                              .words = "of waiting for locks",
                              .least_excess = 50,
                              .may_be_absent = true},
    [TM_FIGURE_EXCEPTIONS] = {.profile = "exceptions",
                              .key = "exceptions_per_s",
                              .unit = "count",
                              .words = "exceptions",
                              .least_excess = 10,
                              .may_be_absent = true},
};

const struct tm_peer_figure *tm_figure_of_profile(const char *profile)
{
    for (size_t i = 0; i < TM_FIGURES; i++)
        if (strcmp(tm_peer_figures[i].profile, profile) == 0)
            return &tm_peer_figures[i];
    return NULL;
}

struct tm_amount tm_amount_of(double weight, const char *unit)
{
    static const struct {
        const char *name;
        double milliseconds;
    } times[] = {{"nanoseconds", 1e-6}, {"microseconds", 1e-3}, {"milliseconds", 1}, {"seconds", 1e3}};
    for (size_t i = 0; i < TM_COUNT(times); i++)
        if (strcmp(unit, times[i].name) == 0)
            return (struct tm_amount){.value = weight * times[i].milliseconds, .unit = "ms"};
    return (struct tm_amount){.value = weight, .unit = unit};
}
