/* stacks.h: the page's stack tree. It has only the stacks in use, and each of its frames is one row of `top`. */
#pragma once

#include "base/json.h"
#include "topics/functions/view.h"
#include "transform/rename.h"
#include "write/formats.h"

struct tm_page_stacks {
    struct tm_pool *pool;
    struct tm_stack_tree *tree;
    /* Private. */
    bool takes_source_names;
    struct tm_view_options options;
    struct tm_renamer renamer;
    struct tm_table frames, spellings, nodes;
    TM_VEC(struct tm_placed_stack) placed; /* by the index of a stack in `tree` */
    tm_node_ids pending;
    /* Of the profile at hand. */
    uint32_t profile_number;
    struct tm_view view;
    struct tm_table charges;
};

struct tm_page_stacks tm_page_stacks_make(struct tm_pool *pool, struct tm_stack_tree *tree,
                                          const struct tm_output *output);
/* Says which profile the next stacks are of, since its kind decides which frame answers for their weight. */
void tm_page_stacks_begin_profile(struct tm_page_stacks *stacks, const struct tm_profile *profile);
/* Finds or adds the stack, and gives its index on the page. */
uint32_t tm_page_stack(struct tm_page_stacks *stacks, struct tm_node_id stack);
/* Adds the member `charges`, for the stacks of the profile at hand. */
void tm_put_page_charges(const struct tm_page_stacks *stacks, struct tm_json *profile);
/* Adds the members `categories`, `frames` and `stacks`. */
void tm_put_page_stacks(const struct tm_page_stacks *stacks, struct tm_json *page);
