#include "fleet/run/merged_page.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "fleet/store/shareable.h"
#include "profiles/kinds.h"
#include "transform/merge.h"

enum { MOST_WARNINGS = 50 };

static const char *without_figures(struct tm_pool *pool, const char *text)
{
    struct tm_text kept = {.pool = pool};
    for (; *text; text++)
        if (!isdigit((unsigned char)*text) && !strchr(".,", *text))
            tm_put_char(&kept, *text);
    return tm_text_string(&kept);
}

void tm_add_trace_warnings(struct tm_trace_warnings *warnings, struct tm_pool *scratch, const char *folder,
                           const struct tm_entry *entry)
{
    struct tm_pool *pool = warnings->kinds.pool;
    tm_strings lines = tm_shareable_problems(scratch, folder, entry);
    warnings->traces++;
    TM_EACH(const char *const, line, &lines) {
        uint32_t kind = tm_intern_string(&warnings->kinds, without_figures(scratch, *line));
        TM_COVER(pool, &warnings->by_kind, kind);
        struct tm_like_warnings *like = &warnings->by_kind.at[kind];
        if (!like->traces) {
            like->trace = tm_copy_string(pool, entry->name);
            like->text = tm_copy_string(pool, *line);
        }
        like->traces += like->last != warnings->traces;
        like->last = warnings->traces;
    }
}

static int most_common_first(const void *left, const void *right, void *unused)
{
    const struct tm_like_warnings *a = left, *b = right;
    return TM_COMPARE(b->traces, a->traces);
}

static void list_warnings(struct tm_pool *pool, struct tm_trace_warnings *warnings, tm_strings *lines)
{
    TM_SORT(pool, &warnings->by_kind, most_common_first, NULL);
    size_t kinds = 0;
    TM_EACH(const struct tm_like_warnings, like, &warnings->by_kind) {
        if (!like->traces || ++kinds > MOST_WARNINGS)
            continue;
        const char *whose = like->trace;
        if (like->traces > 1)
            whose = tm_format(pool, "%zu of %zu traces, such as %s", like->traces, warnings->traces, like->trace);
        TM_PUSH(pool, lines, tm_format(pool, "%s: %s", whose, like->text));
    }
    if (kinds > MOST_WARNINGS)
        TM_PUSH(pool, lines,
                tm_format(pool, "%zu rarer warnings are left out; the batch's index.html has those of each trace",
                          kinds - MOST_WARNINGS));
}

static size_t rank_of(const struct tm_profile *profile, const tm_strings *asked)
{
    for (size_t i = 0; i < asked->count; i++)
        if (strcmp(tm_part_name(profile->tree->pool, asked->at[i]), profile->name) == 0)
            return i;
    const struct tm_profile_kind *kind = tm_profile_kind_named(profile->name);
    return kind ? asked->count + (size_t)(kind - tm_profile_kinds) : SIZE_MAX;
}

static int by_rank(const void *left, const void *right, void *asked)
{
    return TM_COMPARE(rank_of(*(struct tm_profile *const *)left, asked),
                      rank_of(*(struct tm_profile *const *)right, asked));
}

static const struct tm_profile *copy_to_tree(struct tm_stack_tree *tree, const struct tm_profile *profile)
{
    struct tm_merger merger = {.tree = tree};
    struct tm_error unused; /* a first profile is unlike no other */
    tm_merger_add(&merger, profile, &unused);
    return tm_merger_finish(&merger);
}

void tm_prepare_merged_page(struct tm_pool *pool, tm_merged_profiles profiles, const tm_strings *asked,
                            struct tm_trace_warnings *warnings, struct tm_output *output)
{
    tm_strings order = *asked;
    TM_SORT(pool, &profiles, by_rank, &order);
    output->profile = profiles.at[0];
    for (size_t i = 0; i < profiles.count; i++) {
        const struct tm_profile_kind *kind = tm_profile_kind_named(profiles.at[i]->name);
        struct tm_shown_profile shown = {
            .profile = i ? copy_to_tree(output->profile->tree, profiles.at[i]) : output->profile,
            .summary = kind ? kind->summary : "",
        };
        if (shown.profile)
            TM_PUSH(pool, &output->profiles, shown);
    }
    tm_strings lines = {0};
    TM_EACH(const char *const, line, &output->warnings)
        TM_PUSH(pool, &lines, *line);
    list_warnings(pool, warnings, &lines);
    output->warnings = lines;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* The page of a trace that is called `merged.x` has one more dot. */
static bool is_merged_page(const char *name)
{
    return fnmatch("merged.*.html", name, 0) == 0 && fnmatch("merged.*.*.html", name, 0) != 0;
}

const char *tm_find_merged_page(struct tm_pool *pool, const char *folder)
{
    DIR *files = opendir(folder);
    if (!files)
        return NULL;
    tm_pool_defer(pool, close_folder, files);
    const char *newest = NULL;
    time_t written = 0;
    for (const struct dirent *file; (file = readdir(files));) {
        struct stat status;
        if (!is_merged_page(file->d_name) || fstatat(dirfd(files), file->d_name, &status, 0) != 0)
            continue;
        if (!newest || status.st_mtime > written) {
            newest = tm_copy_string(pool, file->d_name);
            written = status.st_mtime;
        }
    }
    return newest;
}
