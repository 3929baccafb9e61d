#include "names/frame_category.h"

#include "base/text.h"
#include "names/frame_name.h"
#include "names/known_frames.h"
#include "names/own_code.h"
#include "names/platform.h"

static const struct {
    const char *name;
    enum tm_frame_category category;
} marks[] = {
    {.name = TM_GC_MARK, .category = TM_CATEGORY_GC},    {.name = TM_NATIVE_MARK, .category = TM_CATEGORY_NATIVE},
    {.name = "[blocked]", .category = TM_CATEGORY_WAIT}, {.name = "[await]", .category = TM_CATEGORY_WAIT},
    {.name = "[queued]", .category = TM_CATEGORY_WAIT},
};

/* The runtime's workstation and server collectors are in the first two namespaces. */
static const char *const collector_prefixes[] = {
    "WKS::", "SVR::", "GCToEEInterface::", "GCScan::", "System.GC.Collect"};

static bool is_collector(const char *function)
{
    for (size_t i = 0; i < TM_COUNT(collector_prefixes); i++)
        if (tm_starts_with(function, collector_prefixes[i]))
            return true;
    return false;
}

static enum tm_frame_category category_of_type(const struct tm_stack_tree *tree, const char *type)
{
    bool is_named = *type != '?' && *type != '[';
    if (!is_named)
        return TM_CATEGORY_OTHER;
    return tm_is_own_type(tree, type) ? TM_CATEGORY_OWN : TM_CATEGORY_LIBRARY;
}

enum tm_frame_category tm_frame_category(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    const char *name = tm_recorded_name(tree, frame);
    for (size_t i = 0; i < TM_COUNT(marks); i++)
        if (strcmp(name, marks[i].name) == 0)
            return marks[i].category;
    if (tm_starts_with(name, TM_TYPE_MARK))
        return category_of_type(tree, name + strlen(TM_TYPE_MARK));
    if (frame.kind == TM_FRAME_MARK || *name == '[')
        return TM_CATEGORY_OTHER;
    if (frame.kind == TM_FRAME_UNNAMED) {
        const char *module = tm_tree_text(tree, frame.module);
        if (!*module || strcmp(module, "?") == 0)
            return TM_CATEGORY_OTHER;
        return tm_is_platform_module(module) ? TM_CATEGORY_LIBRARY : TM_CATEGORY_NATIVE;
    }
    struct tm_span bare = tm_bare_name(name);
    const char *function = (const char *)bare.data;
    if (is_collector(function))
        return TM_CATEGORY_GC;
    struct tm_known_frame known = tm_known_frame(name);
    bool starts_thread = known.thread != NULL; /* its loop waits, and what it calls works */
    if (known.call == TM_CALL_WAIT && !starts_thread)
        return TM_CATEGORY_WAIT;
    if (tm_is_own_frame(tree, frame))
        return TM_CATEGORY_OWN;
    return tm_frame_is_managed(tree, frame) ? TM_CATEGORY_LIBRARY : TM_CATEGORY_NATIVE;
}

const char *tm_category_name(enum tm_frame_category category)
{
    static const char *const names[TM_CATEGORIES] = {
        [TM_CATEGORY_OTHER] = "Other",          [TM_CATEGORY_OWN] = "Own code",
        [TM_CATEGORY_LIBRARY] = "Libraries",    [TM_CATEGORY_NATIVE] = "Native code",
        [TM_CATEGORY_GC] = "Garbage collector", [TM_CATEGORY_WAIT] = "Waiting",
    };
    return names[category];
}
