#include "io/containers/companions.h"

#include <strings.h>

#include "base/table.h"
#include "base/text.h"

/* Going back in an archive this many times costs less than keeping its files. */
enum { FEW_TRACES = 8 };

struct copy {
    struct tm_region region;
    const struct tm_error *ending; /* why it ends early, or NULL */
};

struct namesakes {
    tm_member_list in_order, by_path;
};

struct tm_companions {
    struct tm_interner names; /* in lower case */
    TM_VEC(struct namesakes) by_name;
    struct copy **copies; /* by member; NULL until it is unpacked */
    struct tm_spool own_spool;
    bool is_done_with_spool; /* that of the input, which gets the PDBs last */
};

static int by_path(const void *left, const void *right, void *context)
{
    const struct tm_member *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static struct tm_companions *companions_of(struct tm_input *input)
{
    if (input->companions)
        return input->companions;
    struct tm_pool *pool = input->pool;
    struct tm_companions *all = TM_NEW(pool, struct tm_companions);
    *all = (struct tm_companions){.names = tm_interner_make(pool),
                                  .copies = TM_ARRAY(pool, struct copy *, input->members.count),
                                  .own_spool.pool = pool};
    TM_EACH(const struct tm_member, member, &input->members) {
        if (!member->archive)
            continue;
        uint32_t id = tm_intern_string(&all->names, tm_lower_case(pool, tm_base_name(member->name)));
        TM_COVER(pool, &all->by_name, id);
        TM_PUSH(pool, &all->by_name.at[id].in_order, member);
        TM_PUSH(pool, &all->by_name.at[id].by_path, member);
    }
    TM_EACH(struct namesakes, namesakes, &all->by_name)
        TM_SORT(pool, &namesakes->by_path, by_path, NULL);
    return input->companions = all;
}

static struct namesakes namesakes_of(struct tm_input *input, const char *name)
{
    const struct tm_companions *all = companions_of(input);
    struct tm_pool *scratch = tm_pool_child(input->pool);
    uint32_t id = tm_interner_find(&all->names, tm_lower_case(scratch, name), strlen(name));
    tm_pool_destroy(scratch);
    return id < all->by_name.count ? all->by_name.at[id] : (struct namesakes){0};
}

tm_member_list tm_companions_named(struct tm_input *input, const char *name)
{
    return namesakes_of(input, name).in_order;
}

/* How many of the sorted members have a path that comes before this text. */
static size_t count_before(tm_member_list sorted, const char *text)
{
    size_t low = 0, high = sorted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(sorted.at[middle]->name, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Paths below a folder sort from its name with a slash up to its name with the next character. */
static tm_member_list below_folder(struct tm_pool *pool, tm_member_list sorted, const char *folder)
{
    size_t first = count_before(sorted, tm_format(pool, "%s/", folder));
    size_t end = count_before(sorted, tm_format(pool, "%s%c", folder, '/' + 1));
    return (tm_member_list){.at = sorted.at + first, .count = end - first};
}

tm_member_list tm_companions_near(struct tm_input *input, const char *name)
{
    tm_member_list sorted = namesakes_of(input, name).by_path, near = {0};
    if (!input->last_trace || !sorted.count)
        return near;
    struct tm_pool *scratch = tm_pool_child(input->pool);
    char *folder = tm_copy(scratch, input->last_trace->name, strlen(input->last_trace->name));
    for (char *slash; !near.count && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        near = below_folder(scratch, sorted, folder);
    }
    tm_pool_destroy(scratch);
    return near.count < sorted.count ? near : (tm_member_list){0};
}

static const struct copy *copy_member(struct tm_input *input, const struct tm_member *member, struct tm_spool *spool,
                                      struct tm_pool *pool, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_source *source = tm_member_open(input, member, scratch, error);
    struct tm_region region;
    struct copy *copy = NULL;
    if (source && tm_spool_region(spool, source, &region, error)) {
        copy = TM_NEW(input->pool, struct copy);
        copy->region = region;
        if (source->error.kind)
            copy->ending = tm_copy(input->pool, &source->error, sizeof source->error);
        input->companions->copies[member - input->members.at] = copy;
    }
    tm_pool_destroy(scratch);
    return copy;
}

static bool is_pdb(const struct tm_member *member)
{
    const char *extension = strrchr(member->name, '.');
    return extension && strcasecmp(extension, ".pdb") == 0 && !member->failure;
}

/* Whether it is in a nested archive with a trace of its own, as in an .etl.zip. Other traces seldom need it. */
static bool comes_with_its_trace(const struct tm_member *member)
{
    const struct tm_listed_archive *archive = member->archive;
    return archive->level && archive->readable_members && archive->readable_members <= FEW_TRACES;
}

/* Each trace may have a PDB of its own, so all are taken in one pass. After a failure, each is tried when needed. */
static void copy_pdbs(struct tm_input *input, struct tm_pool *pool)
{
    struct tm_error ignored;
    input->companions->is_done_with_spool = true;
    TM_EACH(const struct tm_member, member, &input->members)
        if (is_pdb(member) && !comes_with_its_trace(member) &&
            !copy_member(input, member, &input->spool, pool, &ignored))
            return;
}

void tm_companions_keep(struct tm_input *input, tm_member_list members)
{
    struct tm_companions *all = companions_of(input);
    struct tm_error ignored;
    TM_EACH(const struct tm_member *const, member, &members) {
        if (!comes_with_its_trace(*member) && !copy_member(input, *member, &input->spool, input->pool, &ignored)) {
            all->is_done_with_spool = true; /* those who share it may now differ on where it ends */
            return;
        }
    }
}

bool tm_companion_is_kept(const struct tm_input *input, const struct tm_member *member)
{
    return input->companions && input->companions->copies[member - input->members.at];
}

struct tm_source *tm_companion_open(struct tm_input *input, const struct tm_member *member, struct tm_pool *pool,
                                    struct tm_error *error)
{
    struct tm_companions *all = companions_of(input);
    if (input->last_trace && input->last_trace->archive == member->archive && comes_with_its_trace(member))
        return tm_member_open(input, member, pool, error);
    if (input->serves_many_traces && is_pdb(member) && !all->is_done_with_spool)
        copy_pdbs(input, pool);
    const struct copy *copy = all->copies[member - input->members.at];
    if (!copy)
        copy = copy_member(input, member, &all->own_spool, pool, error);
    if (!copy)
        return NULL;
    struct tm_source *source = tm_source_of_region(pool, copy->region);
    if (copy->ending)
        source->error = *copy->ending;
    return source;
}
