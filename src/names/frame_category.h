/* frame_category.h: the kinds of frame that viewers tell apart by colour. */
#pragma once

#include "model/stack_tree.h"

enum tm_frame_category {
    TM_CATEGORY_OTHER,   /* a mark that is not code, such as a thread, and code without a name or module */
    TM_CATEGORY_OWN,     /* code and types that names/own_code.h takes for the user's */
    TM_CATEGORY_LIBRARY, /* other managed code and types, of .NET or of a package */
    TM_CATEGORY_NATIVE,
    TM_CATEGORY_GC,
    TM_CATEGORY_WAIT,
    TM_CATEGORIES,
};

/* It goes by the frame alone, and matches its name against many patterns, so ask once for each frame. */
enum tm_frame_category tm_frame_category(const struct tm_stack_tree *tree, struct tm_frame frame);
/* The words for a legend, such as "Own code". */
const char *tm_category_name(enum tm_frame_category category);
