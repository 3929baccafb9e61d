#include "pipeline/perfcollect.h"

#include "base/text.h"
#include "decode/perf_script/perf_script.h"

/* In the order of preference. The last two were made from perf.data, and perf-jit.data maps files that are gone. */
static const char *const forms[] = {"perf.data.txt", "perf.data", "perf.data.merged", "perf-jit.data"};
enum { TEXT_FORM = 0, NO_FORM = TM_COUNT(forms) };

enum { TEXT_JUDGED = 16 << 20 };

static size_t form_of(const char *path)
{
    size_t form = 0;
    while (form < NO_FORM && strcmp(tm_base_name(path), forms[form]) != 0)
        form++;
    return form;
}

static const char *folder_of(struct tm_pool *pool, const char *path)
{
    return tm_copy(pool, path, (size_t)(tm_base_name(path) - path));
}

bool tm_is_perfcollect_form(const char *path)
{
    return form_of(path) != NO_FORM;
}

static int by_form(const void *left, const void *right, void *unused)
{
    const struct tm_member *const *a = left, *const *b = right;
    return TM_COMPARE(form_of((*a)->name), form_of((*b)->name));
}

void tm_perfcollect_order(struct tm_pool *pool, struct tm_recording *recording,
                          bool (*matches)(const struct tm_member *, const char *), const char *glob)
{
    size_t kept = 0;
    TM_EACH(const struct tm_member *const, member, &recording->members)
        if (matches(*member, glob))
            recording->members.at[kept++] = *member;
    if (kept)
        recording->members.count = kept;
    TM_SORT(pool, &recording->members, by_form, NULL);
    recording->name = recording->members.at[0]->name;
    recording->reader = recording->members.at[0]->reader;
}

static size_t count_of(struct tm_span text, const char *part)
{
    size_t count = 0;
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memmem(at, (size_t)(end - at), part, strlen(part))); at++)
        count++;
    return count;
}

/* Where .NET maps its code twice and wrote no jitdump, the text has neither the names nor the addresses of methods. */
static bool text_has_names(struct tm_source *text)
{
    if (!text || !tm_perf_script_recognize(text))
        return false;
    struct tm_span head = tm_source_peek(text, TEXT_JUDGED);
    return count_of(head, "[unknown] (/memfd:doublemapper") <= count_of(head, "/jitted-") + count_of(head, ".map)");
}

static void warn_of_lttng(struct tm_pool *pool, const struct tm_input *input, const struct tm_member *form,
                          struct tm_notes *notes)
{
    const char *folder = tm_format(pool, "%s" TM_LTTNG_FOLDER, folder_of(pool, form->name));
    for (size_t i = 0; i < form->archive->member_count; i++) {
        if (tm_starts_with(input->members.at[form->archive->first_member + i].name, folder)) {
            tm_warn(notes, "the LTTng data in " TM_LTTNG_FOLDER " is not read, so the runtime's events, such as "
                           "collections and exceptions, are missing; `tracemill record` records those");
            return;
        }
    }
}

const struct tm_recording *tm_perfcollect_choose(struct tm_pool *pool, struct tm_input *input,
                                                 const struct tm_recording *recording, struct tm_notes *notes)
{
    const struct tm_member **member = recording->members.at;
    if (!(*member)->archive || !tm_is_perfcollect_form((*member)->name))
        return recording;
    warn_of_lttng(pool, input, *member, notes);
    if (recording->members.count > 1 && form_of((*member)->name) == TEXT_FORM) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_error ignored;
        if (!text_has_names(tm_member_open(input, *member, scratch, &ignored)))
            member++;
        tm_pool_destroy(scratch);
    }
    struct tm_recording chosen = {.name = (*member)->name,
                                  .reader = (*member)->reader,
                                  .last = recording->last,
                                  .members = {.at = member, .count = 1}};
    return tm_copy(pool, &chosen, sizeof chosen);
}

bool tm_perfcollect_is_spare(struct tm_pool *pool, const struct tm_interner *listed, const char *path)
{
    if (!tm_is_perfcollect_form(path))
        return false;
    struct tm_pool *scratch = tm_pool_child(pool);
    tm_strings present = {0};
    for (size_t form = 0; form < NO_FORM; form++) {
        const char *other = tm_format(scratch, "%s%s", folder_of(scratch, path), forms[form]);
        if (tm_interner_find(listed, other, strlen(other)) != TM_ABSENT)
            TM_PUSH(scratch, &present, other);
    }
    bool is_spare = false;
    if (present.count > 1) {
        struct tm_error ignored;
        bool skips_text =
            form_of(present.at[0]) == TEXT_FORM && !text_has_names(tm_source_open(scratch, present.at[0], &ignored));
        is_spare = strcmp(present.at[skips_text ? 1 : 0], path) != 0;
    }
    tm_pool_destroy(scratch);
    return is_spare;
}
