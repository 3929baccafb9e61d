#include "record/kernel/rate.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/time_units.h"
#include "record/process.h"
#include "record/tasks.h"

#define SHORT_RECORDING (10 * TM_SECOND)
/* A program that has only just started tells nothing of its work. */
#define LEAST_TELLING_CPU (TM_SECOND / 2)
/* The mean time between switches below which they cost about a percent at the usual rate. */
#define SHORT_TURN (TM_MILLISECOND / 2)

struct tm_switching tm_read_switching(struct tm_pool *pool, uint32_t pid)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_switching sum = {0};
    tm_ids tids = {0};
    tm_list_threads(scratch, pid, &tids);
    TM_EACH(const uint32_t, tid, &tids) {
        /* The line has the time on a processor, the time spent waiting for one, and the number of turns. */
        const char *line = tm_running_line(scratch, pid, tm_format(scratch, "task/%u/schedstat", *tid));
        const char *turns = line ? strrchr(line, ' ') : NULL;
        if (turns) {
            sum.cpu += strtoll(line, NULL, 10);
            sum.switches += strtoll(turns, NULL, 10);
        }
    }
    tm_pool_destroy(scratch);
    return sum;
}

uint32_t tm_default_sample_rate(struct tm_switching so_far, int64_t duration)
{
    bool is_short = duration && duration < SHORT_RECORDING;
    bool switches_often = so_far.cpu >= LEAST_TELLING_CPU && so_far.switches > so_far.cpu / SHORT_TURN;
    return switches_often && !is_short ? TM_SPARING_SAMPLE_RATE : TM_USUAL_SAMPLE_RATE;
}
