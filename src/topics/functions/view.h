/* view.h: a profile as analyses see it: a stack is a list of rows' names, some of which are the user's own code. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

#define TM_NO_OWN_CODE "[no own code]"
#define TM_INLINED_HANDLER "inlined code of request handlers"
#define TM_UNNAMED_CODE "[unnamed code]"

enum tm_grouping { TM_BY_FUNCTION, TM_BY_MODULE, TM_BY_NAMESPACE };

struct tm_view_options {
    tm_strings own; /* prefixes of names or modules; without any, names/own_code.h decides */
    enum tm_grouping group;
    uint32_t rows;
    bool for_text;       /* a frame that is only `?` is named after its caller */
    bool with_libraries; /* steps know their library, as they do with prefixes */
};

struct tm_step {
    uint32_t name;     /* a text of the tree: the function, its group, or as in `Caller [native code]` */
    uint32_t function; /* likewise: the frame's own name */
    uint32_t library;  /* the module, or else namespace, of managed code outside the core library; or 0 */
    uint32_t frame;
    bool own;
    bool code;  /* something that ran, which includes [native code] and [GC] but no other mark */
    bool named; /* a function whose name is known */
};

struct tm_view {
    struct tm_pool *pool;
    const struct tm_profile *profile;
    struct tm_view_options options;
    size_t column;
    int64_t total;
    /* Of the stack last loaded: root first, without its type. */
    TM_VEC(struct tm_step) steps;
    uint32_t type; /* or 0 */
    size_t leaf;   /* the step that gets the self weight */
    tm_ids path;   /* its frames, with the type */
    /* Private. */
    TM_VEC(struct tm_frame_view) frames;
    bool ends_in_event; /* each stack ends in the runtime's way of raising the event */
    struct tm_table joined_names;
};

struct tm_view tm_view_make(struct tm_pool *pool, const struct tm_profile *profile, struct tm_view_options options);
/* Turns to a profile of the same tree and columns, and keeps what is known of the frames. */
void tm_view_set_profile(struct tm_view *view, const struct tm_profile *profile);
/* Replaces the view's steps with those of `stack`. There is always at least one. */
void tm_view_load(struct tm_view *view, struct tm_node_id stack);
/* Whether the stack last loaded is blocked, or ends in a known wait. */
bool tm_view_waits(struct tm_view *view);
/* Whether it has a known wait below its own code. A thread that runs there is on its way into a wait, or out of one. */
bool tm_view_is_inside_wait(const struct tm_view *view);
/* Whether it is at work for the thread pool. */
bool tm_view_serves_pool(const struct tm_view *view);
/* The innermost own function among the first `count` steps, or the outermost of all; else a name that says so. */
uint32_t tm_view_innermost_own(struct tm_view *view, size_t count);
uint32_t tm_view_outermost_own(struct tm_view *view);
/* The own code that answers for the first `count` steps: the innermost, unless that is a middleware which only passed
 * the request on. */
struct tm_owner {
    uint32_t name; /* a text of the tree, or 0 if there is none */
    size_t step;
    bool is_inlined; /* a handler without a frame of its own; the name is TM_INLINED_HANDLER */
};
struct tm_owner tm_view_owner(struct tm_view *view, size_t count);
/* The row that gets the self weight of the stack last loaded: with --own the innermost own frame, else the leaf. */
uint32_t tm_view_self(struct tm_view *view);

static inline const char *tm_view_text(const struct tm_view *view, uint32_t text)
{
    return tm_tree_text(view->profile->tree, text);
}
