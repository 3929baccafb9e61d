#include "pipeline/recordings.h"

#include <fnmatch.h>

#include "base/table.h"
#include "base/text.h"
#include "io/containers/companions.h"
#include "pipeline/perfcollect.h"
#include "pipeline/readers.h"

enum { MOST_LISTED = 20 };

struct tm_input *tm_input_of_source(struct tm_pool *pool, struct tm_source *source, const char *path,
                                    struct tm_error *error)
{
    return tm_input_list(pool, source, path, tm_recognize, (struct tm_spool){.pool = pool}, error);
}

struct tm_input *tm_input_open_with_spool(struct tm_pool *pool, const char *path, const char *encoding,
                                          struct tm_spool spool, struct tm_error *error)
{
    struct tm_source *source = tm_source_open(pool, path, error);
    if (!source)
        return NULL;
    source->encoding = encoding;
    return tm_input_list(pool, source, path, tm_recognize, spool, error);
}

struct tm_input *tm_input_open(struct tm_pool *pool, const char *path, const char *encoding, struct tm_error *error)
{
    return tm_input_open_with_spool(pool, path, encoding, (struct tm_spool){.pool = pool}, error);
}

static bool matches(const struct tm_member *member, const char *glob)
{
    return !glob || !member->archive || strcmp(glob, member->name) == 0 ||
           fnmatch(glob, member->name, FNM_CASEFOLD) == 0 ||
           fnmatch(glob, tm_base_name(member->name), FNM_CASEFOLD) == 0;
}

static bool is_perfcollect_form(const struct tm_member *member)
{
    return member->reader && member->archive && tm_is_perfcollect_form(member->name);
}

/* A .diagsession has a metadata.xml at its top, and all of its ETL files are one recording. Else the name decides. */
static const char *group_of(struct tm_pool *pool, const struct tm_member *member, const struct tm_table *sessions)
{
    if (!member->reader->main_name) /* the forms of a perfcollect recording share a folder */
        return tm_format(pool, "%p/%.*s", (const void *)member->archive,
                         (int)(tm_base_name(member->name) - member->name), member->name);
    if (tm_table_find(sessions, &member->archive))
        return tm_format(pool, "%p", (const void *)member->archive);
    return tm_format(pool, "%p/%s", (const void *)member->archive,
                     tm_lower_case(pool, member->reader->main_name(pool, member->name)));
}

static tm_recordings group_members(struct tm_input *input, bool with_unreadable)
{
    struct tm_pool *pool = input->pool;
    struct tm_table sessions = tm_table_make(pool, sizeof(void *), sizeof(void *));
    TM_EACH(const struct tm_member, member, &input->members)
        if (member->at_top && strcmp(tm_base_name(member->name), "metadata.xml") == 0)
            tm_table_index(&sessions, &member->archive);
    struct tm_interner groups = tm_interner_make(pool);
    tm_ids recording_of = {0}; /* by group, plus one */
    tm_recordings all = {0};
    TM_EACH(const struct tm_member, member, &input->members) {
        if (!tm_reads_traces(member->reader) && !(with_unreadable && member->failure))
            continue;
        bool has_parts = (member->reader && member->reader->main_name) || is_perfcollect_form(member);
        uint32_t group = has_parts ? tm_intern_string(&groups, group_of(pool, member, &sessions)) : 0;
        TM_COVER(pool, &recording_of, group);
        if (!group || !recording_of.at[group]) {
            TM_PUSH(pool, &all, (struct tm_recording){.name = member->name, .reader = member->reader});
            recording_of.at[group] = (uint32_t)all.count;
        }
        struct tm_recording *recording = &all.at[recording_of.at[group] - 1];
        TM_PUSH(pool, &recording->members, member);
        if (strlen(member->name) < strlen(recording->name))
            recording->name = member->name;
    }
    return all;
}

tm_recordings tm_find_recordings(struct tm_input *input, const char *glob, bool with_unreadable)
{
    tm_recordings all = group_members(input, with_unreadable);
    if (all.count)
        all.at[all.count - 1].last = true;
    size_t kept = 0;
    TM_EACH(struct tm_recording, recording, &all) {
        if (is_perfcollect_form(recording->members.at[0]))
            tm_perfcollect_order(input->pool, recording, matches, glob);
        bool chosen = false;
        TM_EACH(const struct tm_member *const, member, &recording->members)
            chosen |= matches(*member, glob);
        if (chosen)
            all.at[kept++] = *recording;
    }
    all.count = kept;
    return all;
}

static int by_place(const void *left, const void *right, void *context)
{
    const struct tm_member *const *a = left, *const *b = right;
    return (*a > *b) - (*a < *b);
}

void tm_prepare_to_read_all(struct tm_input *input, const tm_recordings *recordings)
{
    input->serves_many_traces = recordings->count > 1;
    tm_member_list strays = {0};
    for (size_t i = 0; i + 1 < recordings->count; i++) {
        const struct tm_member *start_of_next = recordings->at[i + 1].members.at[0];
        TM_EACH(const struct tm_member *const, part, &recordings->at[i].members)
            if (*part > start_of_next)
                TM_PUSH(input->pool, &strays, *part);
    }
    if (!strays.count)
        return;
    TM_SORT(input->pool, &strays, by_place, NULL);
    tm_companions_keep(input, strays);
}

tm_recordings tm_find_batch_profiles(struct tm_input *input, const char *glob)
{
    tm_recordings found = {0};
    if (group_members(input, false).count)
        return found;
    TM_EACH(const struct tm_member, member, &input->members) {
        if (!member->reader || !member->reader->is_batch_input || !matches(member, glob))
            continue;
        struct tm_recording profile = {.name = member->name, .reader = member->reader};
        TM_PUSH(input->pool, &profile.members, member);
        TM_PUSH(input->pool, &found, profile);
    }
    return found;
}

static const char *list_names(struct tm_pool *pool, const tm_strings *names)
{
    struct tm_text list = {.pool = pool};
    for (size_t i = 0; i < names->count && i < MOST_LISTED; i++)
        tm_put_item(&list, names->at[i]);
    if (names->count > MOST_LISTED)
        tm_putf(&list, " and %zu more", names->count - MOST_LISTED);
    return names->count ? tm_text_string(&list) : "nothing";
}

static const char *list_recordings(struct tm_pool *pool, const tm_recordings *recordings)
{
    tm_strings names = {0};
    TM_EACH(const struct tm_recording, recording, recordings)
        TM_PUSH(pool, &names, recording->name);
    return list_names(pool, &names);
}

static bool fail_without_traces(struct tm_input *input, struct tm_error *error)
{
    tm_strings names = {0};
    TM_EACH(const struct tm_member, member, &input->members) {
        if (!member->archive)
            return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET, "%s", member->what);
        if (member->failure)
            return tm_fail(error, member->failure->kind, member->failure->offset, "%s: %s", member->name,
                           member->failure->message);
        if (strstr(member->name, TM_LTTNG_FOLDER) && !input->notes.first_loss)
            return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                           "has LTTng data, which tracemill does not read, and no recording of perf; see whether "
                           "perfcollect.log tells why, or record with `tracemill record`");
        TM_PUSH(input->pool, &names, member->name);
    }
    if (input->notes.first_loss)
        return tm_fail(error, TM_ERROR_CUT, TM_NO_OFFSET, "the archive is %s before any trace; copy the file again",
                       input->notes.cut ? "cut short" : "damaged");
    if (names.count == 1)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET, "is an archive with no trace in it: %s %s",
                       names.at[0], input->members.at[0].what);
    return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET, "is an archive with no trace in it; it holds %s%s",
                   list_names(input->pool, &names), input->has_garbled_names ? "; " TM_GARBLED_NAMES : "");
}

const struct tm_recording *tm_only_recording(struct tm_input *input, const char *glob, struct tm_error *error)
{
    tm_recordings found = tm_find_recordings(input, glob, false);
    bool has_traces = found.count;
    TM_EACH(const struct tm_member, member, &input->members) {
        if (has_traces || !tm_reads_profiles(member->reader) || !matches(member, glob) ||
            (member->archive && !glob && input->members.count > 1))
            continue;
        struct tm_recording profile = {.name = member->name, .reader = member->reader};
        TM_PUSH(input->pool, &profile.members, member);
        TM_PUSH(input->pool, &found, profile);
    }
    if (found.count == 1)
        return found.at;
    tm_recordings all = found.count ? found : tm_find_recordings(input, NULL, false);
    if (found.count)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "holds %zu traces; choose one with --member GLOB: %s",
                     found.count, list_recordings(input->pool, &found));
    else if (all.count)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "no trace matches --member '%s'; it holds %s", glob,
                     list_recordings(input->pool, &all));
    else
        fail_without_traces(input, error);
    return NULL;
}
