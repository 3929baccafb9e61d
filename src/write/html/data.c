#include "write/html/data.h"

#include "write/html/cells.h"
#include "write/html/lines.h"
#include "write/html/routes.h"

static void put_columns(const struct tm_profile *profile, struct tm_json *object)
{
    struct tm_json columns = tm_json_array(object, "columns", TM_JSON_COMPACT);
    for (size_t i = 0; i < profile->column_count; i++) {
        struct tm_json column = tm_json_object(&columns, NULL, TM_JSON_COMPACT);
        tm_json_string(&column, "type", profile->columns[i].type);
        tm_json_string(&column, "unit", *profile->columns[i].unit ? tm_profile_display_unit(profile, i) : "");
        tm_json_end(&column);
    }
    tm_json_end(&columns);
    tm_json_int(object, "shown", (int64_t)profile->shown);
}

static void put_profile(struct tm_page_stacks *stacks, const struct tm_shown_profile *shown, struct tm_json *list,
                        struct tm_notes *notes)
{
    struct tm_pool *scratch = tm_pool_child(stacks->pool);
    struct tm_json object = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&object, "name", shown->profile->name);
    tm_json_string(&object, "summary", shown->summary);
    put_columns(shown->profile, &object);
    tm_page_stacks_begin_profile(stacks, shown->profile);
    struct tm_page_labels labels = tm_page_labels_make(scratch, shown->profile, notes);
    tm_put_page_labels(&labels, &object);
    struct tm_page_samples samples = tm_page_samples_make(scratch, stacks, shown->profile, &labels);
    tm_put_page_samples(&samples, &object);
    tm_put_page_lines(scratch, shown->profile, &object);
    tm_put_page_cells(scratch, &samples, &object, notes);
    tm_put_page_charges(stacks, &object);
    tm_json_end(&object);
    tm_pool_destroy(scratch);
}

/* There is always one. For a trace that has only collections, it is empty. */
static tm_shown_profiles profiles_of(struct tm_pool *pool, const struct tm_output *output)
{
    static const struct tm_value_type samples = {.type = "samples", .unit = "count"};
    if (output->overview && output->overview->profiles.count)
        return output->overview->profiles;
    if (output->profiles.count)
        return output->profiles;
    struct tm_shown_profile only = {.profile = output->profile, .summary = ""};
    if (!only.profile) {
        only.profile = tm_profile_create(tm_tree_create(pool), "none", &samples, 1);
        only.summary = "the trace has collections, but no stacks";
    }
    tm_shown_profiles profiles = {0};
    TM_PUSH(pool, &profiles, only);
    return profiles;
}

static void put_profiles(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page,
                         struct tm_notes *notes)
{
    tm_shown_profiles profiles = profiles_of(pool, output);
    struct tm_page_stacks stacks = tm_page_stacks_make(pool, profiles.at[0].profile->tree, output);
    size_t opens = 0;
    struct tm_json list = tm_json_array(page, "profiles", TM_JSON_COMPACT);
    for (size_t i = 0; i < profiles.count; i++) {
        put_profile(&stacks, &profiles.at[i], &list, notes);
        if (profiles.at[i].profile == output->profile)
            opens = i;
    }
    tm_json_end(&list);
    tm_json_int(page, "opens", (int64_t)opens);
    tm_put_page_stacks(&stacks, page);
}

static void copy_warnings(struct tm_notes *notes, const tm_strings *lines)
{
    TM_EACH(const char *const, line, lines)
        tm_warn(notes, "%s", *line);
}

void tm_put_page_data(struct tm_pool *pool, const struct tm_output *output, struct tm_text *out)
{
    struct tm_notes notes = {.pool = pool};
    copy_warnings(&notes, &output->warnings);
    if (output->overview) {
        tm_strings of_other_parts = tm_shareable_warnings(pool, &output->overview->notes);
        copy_warnings(&notes, &of_other_parts);
    }

    struct tm_json top = tm_json_top(out);
    struct tm_json page = tm_json_object(&top, NULL, TM_JSON_COMPACT);
    tm_json_string(&page, "title", output->title);
    tm_json_value(&page, "isDiff", tm_bool(output->paired));
    tm_put_page_comparison(pool, output->diff, &page);
    tm_put_page_tables(pool, output, &page);
    put_profiles(pool, output, &page, &notes);
    tm_put_page_routes(pool, output, &page, &notes);
    tm_json_value(&page, "warnings", tm_list(&notes.lines));
    tm_json_end(&page);
}
