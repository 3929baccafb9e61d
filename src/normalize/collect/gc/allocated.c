/* allocated.c: what a process allocated between one collection and the next.
 *
 * Between blocking collections, the heap's growth is what was allocated. A background collection frees
 * objects while the program allocates. Around one, allocation ticks or random samples are counted, and without them
 * the sizes give an estimate:
 *
 * - Its "before" of the large and pinned heaps includes all that they are given until it ends. So their total is known,
 *   and only its split among the rows is not.
 * - It sweeps generation 0 after its final pause, and does not say how much it freed there. But the generation keeps
 *   its space, so it was given at least what it grew by, and at most that and its free list. */
#include "normalize/collect/gc/sizes.h"

enum { TICK_BYTES = 100 * 1024 }; /* what each heap may allocate before its next tick */

/* Bytes that are taken to be allocated at an even rate, and that no row has been given yet. */
struct spread {
    int64_t bytes, from, to;
};

struct process {
    const struct tm_gc_draft *previous;
    const struct tm_gc_draft *background; /* until the first collection after its end */
    struct spread large;
    double recent_bytes, recent_time; /* of generation 0 while nothing swept it */
};

struct young_moment {
    int64_t time;
    struct tm_young_space space;
};

struct young_bytes {
    int64_t least, likely;
};

static int64_t end_of(const struct tm_gc_draft *draft)
{
    return tm_add(draft->row.start, draft->row.duration);
}

/* The background collection that ended between the start of the previous collection and this one, or NULL. */
static const struct tm_gc_draft *ended_before(const struct process *process, const struct tm_gc_draft *draft)
{
    return process->background && end_of(process->background) <= draft->row.start ? process->background : NULL;
}

static int64_t growth(int64_t before, int64_t after)
{
    return TM_MAX(after - before, 0);
}

static int64_t take_until(struct spread *spread, int64_t time)
{
    int64_t bytes = spread->bytes;
    if (time <= spread->from && time < spread->to)
        return 0;
    if (time < spread->to) {
        double share = ((double)time - (double)spread->from) / ((double)spread->to - (double)spread->from);
        bytes = TM_MIN(bytes, tm_round(share * (double)bytes));
    }
    spread->bytes -= bytes;
    spread->from = time;
    return bytes;
}

static void add_young(struct process *process, struct young_moment from, struct young_moment to,
                      struct young_bytes *total)
{
    const struct tm_gc_draft *background = process->background;
    double time = TM_MAX((double)to.time - (double)from.time, 0);
    int64_t least = growth(from.space.objects, to.space.objects), likely = least;
    bool was_swept = background && from.time < background->sweep_start && background->sweep_start <= to.time;
    if (was_swept) {
        int64_t grown = growth(from.space.size, to.space.size), most = tm_add(grown, from.space.free_list);
        double running = time - (double)background->row.later_pauses;
        double rate = process->recent_time > 0 ? process->recent_bytes / process->recent_time : 0;
        least = TM_MAX(least, grown);
        likely = TM_MAX(least, TM_MIN(tm_round(rate * running), most));
    } else {
        process->recent_bytes += (double)least;
        process->recent_time += time;
    }
    total->least = tm_add(total->least, least);
    total->likely = tm_add(total->likely, likely);
}

/* Generation 0 as the program got it back from the pause in which the collection began. */
static struct young_moment left_by(const struct tm_gc_draft *draft)
{
    if (!draft)
        return (struct young_moment){0};
    if (draft->is_concurrent)
        return (struct young_moment){.time = draft->row.start, .space = draft->young_before};
    return (struct young_moment){.time = end_of(draft), .space = draft->young_after};
}

static struct young_bytes young_allocated(struct process *process, const struct tm_gc_draft *draft)
{
    const struct tm_gc_draft *ended = ended_before(process, draft);
    struct young_bytes total = {0};
    struct young_moment from = left_by(process->previous);
    if (ended) {
        struct young_moment end = {.time = end_of(ended), .space = ended->young_after};
        add_young(process, from, end, &total);
        from = end;
    }
    add_young(process, from, (struct young_moment){.time = draft->row.start, .space = draft->young_before}, &total);
    return total;
}

static int64_t large_allocated(struct process *process, const struct tm_gc_draft *draft)
{
    const struct tm_gc_draft *ended = ended_before(process, draft);
    int64_t bytes = take_until(&process->large, draft->row.start);
    if (process->background && !ended)
        return bytes;
    const struct tm_gc_draft *last = ended ? ended : process->previous;
    int64_t grown = growth(last ? last->large_after : 0, draft->large_before);
    if (!draft->is_concurrent)
        return tm_add(bytes, grown);
    process->large = (struct spread){.bytes = grown, .from = last ? end_of(last) : 0, .to = end_of(draft)};
    return tm_add(bytes, take_until(&process->large, draft->row.start));
}

static bool has_sizes_since_previous(const struct process *process, const struct tm_gc_draft *draft)
{
    const struct tm_gc_draft *previous = process->previous, *background = process->background;
    if (!draft->histories || (background && !background->histories))
        return false;
    return previous ? previous->histories && previous->row.number + 1 == draft->row.number : draft->row.number == 1;
}

static int64_t allocated_before(struct process *process, const struct tm_gc_draft *draft)
{
    if (!has_sizes_since_previous(process, draft)) {
        take_until(&process->large, draft->row.start);
        return TM_UNKNOWN;
    }
    struct young_bytes young = young_allocated(process, draft);
    int64_t from_sizes = tm_add(young.likely, large_allocated(process, draft));
    bool is_exact = !process->background && !draft->is_concurrent;
    if (is_exact || !draft->ticked)
        return from_sizes;
    int64_t ticked = draft->ticked - (process->previous ? process->previous->ticked : 0);
    int64_t tolerance = young.least / 10 + (int64_t)draft->histories * TICK_BYTES;
    bool ticks_were_lost = ticked < young.least - tolerance;
    return ticks_were_lost ? from_sizes : ticked;
}

void tm_gc_drafts_count_allocated(struct tm_pool *pool, tm_gc_drafts *drafts)
{
    TM_VEC(struct process) processes = {0};
    TM_EACH(struct tm_gc_draft, draft, drafts) {
        TM_COVER(pool, &processes, draft->row.process.index);
        struct process *process = &processes.at[draft->row.process.index];
        draft->row.allocated = allocated_before(process, draft);
        process->previous = draft;
        if (ended_before(process, draft)) {
            process->background = NULL;
            process->recent_bytes /= 2; /* so that the rate follows the program's phases */
            process->recent_time /= 2;
        }
        if (draft->is_concurrent)
            process->background = draft;
    }
    tm_release(pool, processes.at);
}
