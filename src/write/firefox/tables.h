/* tables.h: the strings, functions, frames and stacks that all threads share. They hold only what was asked for. */
#pragma once

#include "base/json.h"
#include "names/frame_category.h"

struct tm_firefox_tables {
    struct tm_pool *pool;
    const struct tm_stack_tree *tree;
    struct tm_interner strings;
    struct tm_table sources, functions, frames, stacks;
    tm_ids stack_of_node; /* plus one; 0 means not yet */
    tm_node_ids pending;
};

/* `tree` must not grow while the tables are in use. */
struct tm_firefox_tables tm_firefox_tables_make(struct tm_pool *pool, const struct tm_stack_tree *tree);
/* The row of a stack, which is added with its callers if it is new. */
uint32_t tm_firefox_stack(struct tm_firefox_tables *tables, struct tm_node_id node);
/* That of the innermost frame. It adds the stack too. */
enum tm_frame_category tm_firefox_category(struct tm_firefox_tables *tables, struct tm_node_id node);
void tm_firefox_put_tables(const struct tm_firefox_tables *tables, struct tm_json *file);
