/* comparison.c: what a diff's page says of its inputs, beside their profile. */
#include "topics/diff/print.h"
#include "write/html/data.h"

static void put_inputs(const struct tm_diff *diff, struct tm_json *comparison)
{
    struct tm_json list = tm_json_array(comparison, "inputs", TM_JSON_COMPACT);
    for (size_t i = 0; i <= diff->baselines; i++) {
        const struct tm_diff_input *input = &diff->inputs[i];
        struct tm_json row = tm_json_object(&list, NULL, TM_JSON_COMPACT);
        tm_json_string(&row, "name", input->name);
        tm_json_value(&row, "duration", tm_ms(input->duration));
        tm_json_int(&row, "total", tm_profile_display(diff->pair, TM_NEW, input->total));
        tm_json_int(&row, "work", input->work);
        tm_json_end(&row);
    }
    tm_json_end(&list);
}

void tm_put_page_comparison(struct tm_pool *pool, const struct tm_diff *diff, struct tm_json *page)
{
    if (!diff) {
        tm_json_value(page, "comparison", tm_string(NULL));
        return;
    }
    tm_strings lines = tm_comparison_lines(pool, diff);
    struct tm_json comparison = tm_json_object(page, "comparison", TM_JSON_COMPACT);
    put_inputs(diff, &comparison);
    tm_json_value(&comparison, "per", tm_string(tm_work_unit_name(diff->question.per)));
    tm_json_value(&comparison, "isNormalized", tm_bool(diff->question.how.normalize));
    tm_json_string(&comparison, "scaling", tm_scaling_text(pool, diff));
    tm_json_value(&comparison, "hasVerdict", tm_bool(diff->question.has_limit));
    tm_json_value(&comparison, "lines", tm_list(&lines));
    tm_json_end(&comparison);
}
