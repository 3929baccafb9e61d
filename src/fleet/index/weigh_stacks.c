#include "fleet/index/stacks.h"
#include "names/frame_name.h"
#include "topics/functions/view.h"

/* What a frame means for the question asked. */
struct meaning {
    uint32_t function;
    bool is_listed;  /* it gets a total */
    bool takes_self; /* with own code: from the frames below it */
    bool is_focused;
};

struct tally {
    int64_t self, total;
    uint32_t open; /* how often the function is on the current path */
    bool is_met;
};

/* A node on the current path. */
struct level {
    struct meaning meaning;
    uint32_t owner; /* the function that gets self weight here, with own code */
    bool is_in_focus;
    int64_t total; /* so far */
};

struct tm_weigher {
    struct tm_pool *pool;
    struct meaning *meanings; /* by frame */
    uint32_t frame_count;
    bool own_only;
    uint32_t no_own_code;
    struct tally *tallies; /* by function */
    TM_VEC(struct level) path;
    struct tm_indexed_profile result;
};

static bool is_own(tm_strings own, const char *name, const char *module)
{
    TM_EACH(const char *const, prefix, &own)
        if (tm_starts_with((const char *)tm_bare_name(name).data, *prefix) || tm_starts_with(name, *prefix) ||
            tm_starts_with(module, *prefix))
            return true;
    return false;
}

struct tm_weigher *tm_weigher_create(struct tm_pool *pool, struct tm_indexed_frames *frames, tm_strings own,
                                     const char *focus)
{
    struct tm_weigher *weigher = TM_NEW(pool, struct tm_weigher);
    weigher->pool = pool;
    weigher->frame_count = frames->rows.count;
    weigher->own_only = own.count;
    weigher->no_own_code = tm_intern_string(&frames->functions, TM_NO_OWN_CODE);
    weigher->meanings = TM_ARRAY(pool, struct meaning, frames->rows.count);
    weigher->tallies = TM_ARRAY(pool, struct tally, frames->functions.keys.count);
    for (uint32_t i = 0; i < frames->rows.count; i++) {
        const struct tm_indexed_frame *frame = tm_table_row(&frames->rows, i);
        const char *name = tm_interned(&frames->functions, frame->function);
        bool own_code =
            frame->use == TM_USE_FUNCTION && is_own(own, name, tm_interned(&frames->modules, frame->module));
        weigher->meanings[i] = (struct meaning){.function = frame->function,
                                                .is_listed = own.count ? own_code : frame->use != TM_USE_MARK,
                                                .takes_self = own_code || tm_is_charged_to_nobody(name),
                                                .is_focused = focus && strstr(name, focus)};
    }
    return weigher;
}

static struct tally *tally_of(struct tm_weigher *weigher, uint32_t function)
{
    struct tally *tally = &weigher->tallies[function];
    if (!tally->is_met) {
        *tally = (struct tally){.is_met = true};
        TM_PUSH(weigher->pool, &weigher->result.functions, (struct tm_indexed_weight){.function = function});
    }
    return tally;
}

static void enter(struct tm_weigher *weigher, struct meaning meaning, int64_t self, int64_t ending)
{
    const struct level *parent = &weigher->path.at[weigher->path.count - 1];
    struct level level = {.meaning = meaning,
                          .owner = meaning.takes_self ? meaning.function : parent->owner,
                          .is_in_focus = meaning.is_focused || parent->is_in_focus,
                          .total = ending};
    TM_PUSH(weigher->pool, &weigher->path, level);
    if (meaning.is_listed)
        tally_of(weigher, meaning.function)->open++;
    if (level.is_in_focus)
        weigher->result.focused = tm_add(weigher->result.focused, ending);
    int64_t weight = weigher->own_only ? ending : self;
    if (!weight)
        return;
    struct tally *tally = tally_of(weigher, weigher->own_only ? level.owner : meaning.function);
    tally->self = tm_add(tally->self, weight);
    if (!tally->open)
        tally->total = tm_add(tally->total, weight);
}

/* Only the outermost call of a recursive function adds to its total. */
static void leave_until(struct tm_weigher *weigher, size_t levels)
{
    while (weigher->path.count > levels) {
        struct level *level = &weigher->path.at[--weigher->path.count], *parent = level - 1;
        struct tally *tally = &weigher->tallies[level->meaning.function];
        if (level->meaning.is_listed && --tally->open == 0)
            tally->total = tm_add(tally->total, level->total);
        parent->total = tm_add(parent->total, level->total);
    }
}

static bool walk(struct tm_weigher *weigher, struct tm_span nodes)
{
    struct tm_cursor in = tm_cursor_over(nodes, 0);
    while (tm_left(&in)) {
        uint64_t depth = tm_read_varint(&in);
        uint64_t frame = tm_read_varint(&in);
        int64_t self = (int64_t)tm_read_varint(&in);
        int64_t ending = (int64_t)tm_read_varint(&in);
        if (depth >= weigher->path.count || frame >= weigher->frame_count)
            return false;
        leave_until(weigher, depth + 1);
        enter(weigher, weigher->meanings[frame], self, ending);
    }
    leave_until(weigher, 1);
    return true;
}

struct tm_indexed_profile *tm_weigh_stacks(struct tm_weigher *weigher, struct tm_span blob)
{
    if (blob.size < sizeof(uint64_t))
        return NULL;
    struct tm_span nodes = {.data = blob.data, .size = blob.size - sizeof(uint64_t)};
    uint64_t hash = tm_stable_hash(nodes.data, nodes.size);
    if (!tm_span_has(blob, nodes.size, &hash, sizeof hash))
        return NULL;
    struct tm_indexed_profile *result = &weigher->result;
    result->functions.count = weigher->path.count = 0;
    result->focused = 0;
    TM_PUSH(weigher->pool, &weigher->path, (struct level){.owner = weigher->no_own_code});
    bool is_sound = walk(weigher, nodes);
    result->total = weigher->path.at[0].total;
    TM_EACH(struct tm_indexed_weight, weight, &result->functions) {
        struct tally *tally = &weigher->tallies[weight->function];
        weight->self = tally->self;
        weight->total = tally->total;
        tally->is_met = false;
    }
    return is_sound ? result : NULL;
}
