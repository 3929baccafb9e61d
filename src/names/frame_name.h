/* frame_name.h: the parts of a frame's name, and the frame that a name alone stands for. */
#pragma once

#include "base/text.h"
#include "model/stack_tree.h"

/* A frame that is known only by its name, as in a folded file. Its kind and module are told from the name. */
struct tm_frame tm_frame_named(struct tm_stack_tree *tree, const char *name);
struct tm_node_id tm_tree_push_named(struct tm_stack_tree *tree, struct tm_node_id parent, const char *name);
/* By where its name came from or, where that is not known, by its spelling. */
bool tm_frame_is_managed(const struct tm_stack_tree *tree, struct tm_frame frame);
/* The part of a frame's name between its module and its arguments. */
struct tm_span tm_bare_name(const char *name);

/* The length of `name` without its final list of arguments; all of it if it has none. */
size_t tm_size_without_arguments(const char *name);
/* The runtime writes a type in a dynamic method's signature as its address in that process. This gives `name` with `?`
 * for each such type: `name` itself if it has none, or else a string in `pool`. */
const char *tm_without_addresses(struct tm_pool *pool, const char *name);

/* As tm_name_fits, for a pattern that starts with a star. */
bool tm_name_fits_from_star(const char *pattern, struct tm_span name);

/* Whether all of `name` fits `pattern`, in which `*` stands for any text and nothing else is special. Each function of
 * a trace is held against hundreds of our own patterns, and most differ at once; fnmatch would first widen both texts.
 */
static inline bool tm_name_fits(const char *pattern, struct tm_span name)
{
    size_t same = 0;
    while (same < name.size && name.data[same] == (uint8_t)pattern[same] && pattern[same] != '*' && pattern[same])
        same++;
    if (pattern[same] == '*')
        return tm_name_fits_from_star(pattern + same,
                                      (struct tm_span){.data = name.data + same, .size = name.size - same});
    return !pattern[same] && same == name.size;
}
