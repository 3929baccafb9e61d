#include "write/html/lines.h"

#include "topics/functions/lines.h"
#include "topics/topic.h"

static bool has_lines(const struct tm_stack_tree *tree)
{
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        if (tm_tree_frame(tree, frame).line)
            return true;
    return false;
}

/* Every column gives the same spots in the same order. NULL if the profile has no functions. */
static const struct tm_line_weights *weigh_column(struct tm_pool *pool, const struct tm_profile *profile, size_t column)
{
    struct tm_profile by_column = *profile;
    by_column.shown = column;
    by_column.shown_by_user = true;
    struct tm_notes advice_on_symbols = {.pool = pool};
    struct tm_error no_functions = {0};
    return tm_lines_topic.answer_profile(pool, tm_copy(pool, &by_column, sizeof by_column), &(struct tm_question){0},
                                         &advice_on_symbols, &no_functions);
}

static void put_spot(const struct tm_line_weights *const *columns, uint32_t index, struct tm_json *list)
{
    const struct tm_profile *profile = columns[0]->profile;
    const struct tm_spot *spot = tm_table_row(&columns[0]->spots, index);
    if (!spot->key.file)
        return;
    struct tm_json object = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&object, "name", tm_tree_text(profile->tree, spot->key.name));
    /* A page is passed on, so it does not tell the folders of the machine that built the program. */
    tm_json_string(&object, "file", tm_base_name(tm_tree_text(profile->tree, spot->key.file)));
    tm_json_int(&object, "line", spot->key.line);
    struct tm_json weights = tm_json_array(&object, "weights", TM_JSON_COMPACT);
    for (size_t column = 0; column < profile->column_count; column++) {
        const struct tm_spot *weighed = tm_table_row(&columns[column]->spots, index);
        struct tm_json pair = tm_json_object(&weights, NULL, TM_JSON_COMPACT);
        tm_json_int(&pair, "self", tm_profile_display(profile, column, weighed->self));
        tm_json_int(&pair, "total", tm_profile_display(profile, column, weighed->total));
        tm_json_end(&pair);
    }
    tm_json_end(&weights);
    tm_json_end(&object);
}

static void put_spots(struct tm_pool *pool, const struct tm_profile *profile, struct tm_json *list)
{
    const struct tm_line_weights *first = weigh_column(pool, profile, 0);
    if (!first)
        return;
    const struct tm_line_weights **columns = TM_ARRAY(pool, const struct tm_line_weights *, profile->column_count);
    columns[0] = first;
    for (size_t column = 1; column < profile->column_count; column++)
        columns[column] = weigh_column(pool, profile, column);
    for (uint32_t index = 0; index < first->spots.count; index++)
        put_spot(columns, index, list);
}

void tm_put_page_lines(struct tm_pool *scratch, const struct tm_profile *profile, struct tm_json *object)
{
    struct tm_json list = tm_json_array(object, "lines", TM_JSON_COMPACT);
    if (has_lines(profile->tree))
        put_spots(scratch, profile, &list);
    tm_json_end(&list);
}
