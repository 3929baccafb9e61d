#include "names/frame_name.h"

/* The place of the bracket that the one at `close` closes, or 0. */
static size_t opening_bracket(const char *name, size_t close)
{
    const char *open = name + close, *unmatched = open;
    for (;;) {
        open = memrchr(name, '(', (size_t)(open - name));
        if (!open)
            return 0;
        /* Each further closing bracket on the way takes up one more opening one. */
        unmatched = memrchr(open, ')', (size_t)(unmatched - open));
        if (!unmatched)
            return (size_t)(open - name);
    }
}

size_t tm_size_without_arguments(const char *name)
{
    size_t size = strlen(name);
    size_t end = tm_ends_with(name, ") const") ? size - strlen(" const") : size;
    if (!end || name[end - 1] != ')')
        return size;
    size_t open = opening_bracket(name, end - 1);
    bool is_remark = !open || name[open - 1] == ' '; /* as in `[thread] main (13)` */
    size_t keyword = strlen("operator");
    bool is_call_operator = open >= keyword && strcmp(name + open - keyword, "operator()") == 0;
    return is_remark || is_call_operator ? size : open;
}

/* As memmem, which takes longer to prepare for a search than a name takes to read. Patterns' pieces are short. */
static const uint8_t *find_piece(const uint8_t *at, const uint8_t *end, const char *piece, size_t size)
{
    if (!size)
        return at;
    for (; (at = memchr(at, *piece, (size_t)(end - at))) && size <= (size_t)(end - at); at++)
        if (memcmp(at, piece, size) == 0)
            return at;
    return NULL;
}

/* Each piece between stars takes its first place, which leaves most for the others. */
bool tm_name_fits_from_star(const char *pattern, struct tm_span name)
{
    const uint8_t *at = name.data, *end = name.data + name.size;
    for (;;) {
        const char *piece = pattern + 1;
        pattern = strchrnul(piece, '*');
        size_t size = (size_t)(pattern - piece), left = (size_t)(end - at);
        if (!*pattern)
            return size <= left && memcmp(end - size, piece, size) == 0;
        at = find_piece(at, end, piece, size);
        if (!at)
            return false;
        at += size;
    }
}

static const struct address_form {
    const char *before, *after, *replacement;
} address_forms[] = {
    {.before = "pMT: ", .after = "", .replacement = "?"},
    {.before = " /* MT: ", .after = " */", .replacement = ""},
};

/* The length of the address in this form that `text` starts with, or 0. Windows writes no 0x. */
static size_t address_size(const char *text, const struct address_form *form)
{
    if (!tm_starts_with(text, form->before))
        return 0;
    const char *digits = text + strlen(form->before);
    if (tm_starts_with(digits, "0x"))
        digits += strlen("0x");
    const char *end = digits + strspn(digits, "0123456789abcdefABCDEF");
    if (end == digits || !tm_starts_with(end, form->after))
        return 0;
    return (size_t)(end - text) + strlen(form->after);
}

static const char *without_form(struct tm_pool *pool, const char *name, const struct address_form *form)
{
    if (!strstr(name, form->before))
        return name;
    struct tm_text text = {.pool = pool};
    while (*name) {
        size_t size = address_size(name, form);
        if (size) {
            tm_put(&text, form->replacement);
            name += size;
        } else {
            tm_put_char(&text, *name++);
        }
    }
    return tm_text_string(&text);
}

const char *tm_without_addresses(struct tm_pool *pool, const char *name)
{
    for (size_t i = 0; i < TM_COUNT(address_forms); i++)
        name = without_form(pool, name, &address_forms[i]);
    return name;
}

/* Generic arguments are written !0 and !!0, so a module's `!` is the one before any bracket. */
static const char *after_module(const char *name)
{
    const char *mark = name + strcspn(name, "!([<");
    return *mark == '!' && mark > name && !memmem(name, (size_t)(mark - name), "operator", 8) ? mark + 1 : name;
}

struct tm_span tm_bare_name(const char *name)
{
    name = after_module(name);
    const char *end = *name ? strchrnul(name + 1, '(') : name;
    return (struct tm_span){.data = (const uint8_t *)name, .size = (size_t)(end - name)};
}

static bool is_mark(const char *name)
{
    static const char *const marks[] = {TM_TYPE_MARK,     TM_TRUNCATED_MARK, TM_NO_STACK_MARK,  "[process] ",
                                        "[thread] ",      TM_RUNNING_MARK,   TM_BLOCKED_MARK,   "[hidden]",
                                        TM_NATIVE_MARK,   TM_GC_MARK,        TM_UNSAMPLED_MARK, "[group] ",
                                        TM_RECORDER_MARK, TM_CALL_MARK,      TM_HOST_MARK};
    for (size_t i = 0; *name == '[' && i < TM_COUNT(marks); i++)
        if (tm_starts_with(name, marks[i]))
            return true;
    return false;
}

struct tm_frame tm_frame_named(struct tm_stack_tree *tree, const char *name)
{
    name = tm_without_addresses(tree->pool, name);
    struct tm_frame frame = {.name = tm_tree_add_text(tree, name)};
    const char *function = after_module(name);
    if (function > name)
        frame.module = tm_intern(&tree->strings, name, (size_t)(function - 1 - name));
    if (is_mark(name))
        frame.kind = TM_FRAME_MARK;
    else if (strcmp(function, "?") == 0)
        frame.kind = TM_FRAME_UNNAMED;
    else
        frame.kind = TM_FRAME_CODE;
    return frame;
}

struct tm_node_id tm_tree_push_named(struct tm_stack_tree *tree, struct tm_node_id parent, const char *name)
{
    return tm_tree_push(tree, parent, tm_tree_add_frame(tree, tm_frame_named(tree, name)));
}

bool tm_frame_is_managed(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    static const char *const clone_suffixes[] = {".isra.", ".part.", ".constprop.", ".cold"};
    if (frame.source != TM_NAMED_SOMEHOW)
        return frame.source == TM_NAMED_AS_MANAGED;
    struct tm_span bare = tm_bare_name(tm_recorded_name(tree, frame));
    for (size_t i = 0; i < TM_COUNT(clone_suffixes); i++)
        if (memmem(bare.data, bare.size, clone_suffixes[i], strlen(clone_suffixes[i])))
            return false;
    return memchr(bare.data, '.', bare.size) != NULL;
}
