/* undecorate.c: readable names from those that Microsoft's compilers give to the linker. */
#include "symbols/demangle.h"

#include <inttypes.h>

#include "base/text.h"

/* Back references let a short symbol stand for a vast name, so both the nesting and the text are bounded. */
#define MAX_DEPTH 96
#define MAX_TEXT (1U << 20)
#define DIGITS "0123456789"

/* What the digits 0 to 9 refer to. */
struct memory {
    const char *at[10];
    size_t count;
};

struct parser {
    struct tm_pool *pool;
    const char *at;
    bool failed;
    unsigned depth;
    size_t text_size;
    struct memory names, arguments;
};

/* C writes a type around what it declares: `int (*` and `)[3]`. */
struct type {
    const char *left, *right;
};

/* By the digit or capital after `?`, `?_` and `?__`. */
static const char *const OPERATORS[3][36] = {
    {NULL,         NULL,          "operator new", "operator delete", "operator=",  "operator>>",
     "operator<<", "operator!",   "operator==",   "operator!=",      "operator[]", NULL,
     "operator->", "operator*",   "operator++",   "operator--",      "operator-",  "operator+",
     "operator&",  "operator->*", "operator/",    "operator%",       "operator<",  "operator<=",
     "operator>",  "operator>=",  "operator,",    "operator()",      "operator~",  "operator^",
     "operator|",  "operator&&",  "operator||",   "operator*=",      "operator+=", "operator-="},
    {"operator/=",
     "operator%=",
     "operator>>=",
     "operator<<=",
     "operator&=",
     "operator|=",
     "operator^=",
     "`vftable'",
     "`vbtable'",
     "`vcall'",
     NULL,
     NULL,
     NULL,
     "`vbase dtor'",
     "`vector deleting dtor'",
     "`default ctor closure'",
     "`scalar deleting dtor'",
     "`vector ctor iterator'",
     "`vector dtor iterator'",
     "`vector vbase ctor iterator'",
     "`virtual displacement map'",
     "`eh vector ctor iterator'",
     "`eh vector dtor iterator'",
     "`eh vector vbase ctor iterator'",
     "`copy ctor closure'",
     NULL,
     NULL,
     NULL,
     "`local vftable'",
     "`local vftable ctor closure'",
     "operator new[]",
     "operator delete[]"},
    {[21] = "operator co_await", "operator<=>"},
};
/* By a capital, alone and after `_`. */
static const char *const PRIMITIVES[2][26] = {
    {[2] = "signed char",
     "char",
     "unsigned char",
     "short",
     "unsigned short",
     "int",
     "unsigned int",
     "long",
     "unsigned long",
     NULL,
     "float",
     "double",
     "long double",
     [23] = "void"},
    {[9] = "__int64",
     "unsigned __int64",
     "__int128",
     "unsigned __int128",
     "bool",
     NULL,
     "auto",
     "char8_t",
     NULL,
     "char16_t",
     "decltype(auto)",
     "char32_t",
     NULL,
     "wchar_t"},
};
static const char *const QUALIFIERS[] = {"", " const", " volatile", " const volatile"};
static const char *const CONVENTIONS[] = {"__cdecl", "__pascal",  "__thiscall", "__stdcall",   "__fastcall",
                                          "",        "__clrcall", "__eabi",     "__vectorcall"};

static const char *fail(struct parser *p)
{
    p->failed = true;
    p->at = "";
    return "";
}

static bool take(struct parser *p, const char *prefix)
{
    bool there = tm_starts_with(p->at, prefix);
    p->at += there ? strlen(prefix) : 0;
    return there;
}

static bool next_in(const struct parser *p, char first, char last)
{
    return *p->at >= first && *p->at <= last;
}

/* Takes a character that must be in the range, and gives its position there. */
static size_t choice(struct parser *p, char first, char last)
{
    if (next_in(p, first, last))
        return (size_t)(*p->at++ - first);
    fail(p);
    return 0;
}

static const char *join(struct parser *p, const char *a, const char *b, const char *c)
{
    if (!p->failed)
        p->text_size += strlen(a) + strlen(b) + strlen(c) + 1;
    return p->failed || p->text_size > MAX_TEXT ? fail(p) : tm_format(p->pool, "%s%s%s", a, b, c);
}

static const char *append(struct parser *p, const char *list, const char *item)
{
    return join(p, list, *list && *item ? "," : "", item);
}

static const char *remember_name(struct parser *p, const char *name)
{
    for (size_t i = 0; i < p->names.count; i++)
        if (strcmp(p->names.at[i], name) == 0)
            return name;
    if (p->names.count < TM_COUNT(p->names.at))
        p->names.at[p->names.count++] = name;
    return name;
}

static const char *recall(struct parser *p, const struct memory *memory)
{
    size_t index = choice(p, '0', '9');
    return index < memory->count ? memory->at[index] : fail(p);
}

static uint64_t number(struct parser *p)
{
    if (next_in(p, '0', '9'))
        return choice(p, '0', '9') + 1;
    uint64_t value = 0;
    while (!p->failed && !take(p, "@"))
        value = value << 4 | choice(p, 'A', 'P');
    return value;
}

static const char *number_text(struct parser *p)
{
    const char *sign = take(p, "?") ? "-" : "";
    return tm_format(p->pool, "%s%" PRIu64, sign, number(p));
}

static const char *identifier(struct parser *p)
{
    size_t size = strcspn(p->at, "@");
    if (!size || !p->at[size] || *p->at == '?')
        return fail(p);
    const char *name = tm_copy(p->pool, p->at, size);
    p->at += size + 1;
    return remember_name(p, name);
}

static const char *qualifiers(struct parser *p)
{
    while (*p->at == 'E' || *p->at == 'F' || *p->at == 'G' || *p->at == 'H' || *p->at == 'I')
        p->at++; /* pointer width, alignment, aliasing and the kind of reference that `this` is */
    return QUALIFIERS[choice(p, 'A', 'D') % TM_COUNT(QUALIFIERS)];
}

/* The grammar nests, and MAX_DEPTH bounds it. NOLINTBEGIN(misc-no-recursion) */
static struct type type(struct parser *p);
static const char *symbol_name(struct parser *p, bool whole);

static const char *type_text(struct parser *p)
{
    struct type parts = type(p);
    return join(p, parts.left, parts.right, "");
}

static const char *template_argument(struct parser *p)
{
    if (take(p, "$$V") || take(p, "$$$V") || take(p, "$$Z") || take(p, "$S"))
        return ""; /* an empty pack, or the end of one */
    if (take(p, "$0"))
        return number_text(p);
    if (take(p, "$1?"))
        return join(p, "&", symbol_name(p, true), "");
    return take(p, "$E?") ? symbol_name(p, true) : type_text(p);
}

/* A template has back references of its own. The caller has set those aside, and puts them back. */
static const char *template_arguments(struct parser *p)
{
    const char *list = "";
    while (!p->failed && !take(p, "@"))
        list = append(p, list, template_argument(p));
    return join(p, "<", list, tm_ends_with(list, ">") ? " >" : ">");
}

static struct parser enter_template(struct parser *p)
{
    struct parser outer = *p;
    p->names.count = p->arguments.count = 0;
    return outer;
}

static void leave_template(struct parser *p, const struct parser *outer)
{
    p->names = outer->names;
    p->arguments = outer->arguments;
}

static const char *name_part(struct parser *p)
{
    if (next_in(p, '0', '9')) {
        const char *name = recall(p, &p->names);
        return tm_starts_with(name, "0x") ? "`anonymous namespace'" : name;
    }
    if (take(p, "?$")) {
        struct parser outer = enter_template(p);
        const char *name = identifier(p);
        name = join(p, name, template_arguments(p), "");
        leave_template(p, &outer);
        return remember_name(p, name);
    }
    if (tm_starts_with(p->at, "?A0x") && take(p, "?A")) {
        identifier(p);
        return "`anonymous namespace'";
    }
    if (!take(p, "?"))
        return identifier(p);
    const char *block = join(p, "'::`", number_text(p), "'");
    return take(p, "??") ? join(p, "`", symbol_name(p, true), block) : fail(p);
}

/* Puts the scopes, which are written innermost first, before `name`. */
static const char *scoped(struct parser *p, const char *name)
{
    while (!p->failed && !take(p, "@"))
        name = join(p, name_part(p), "::", name);
    return name;
}

static const char *type_name(struct parser *p)
{
    return scoped(p, name_part(p));
}

static const char *argument_list(struct parser *p)
{
    if (take(p, "X"))
        return "void";
    const char *list = "";
    while (!p->failed && !take(p, "@")) {
        if (take(p, "Z"))
            return append(p, list, "...");
        const char *start = p->at, *argument = next_in(p, '0', '9') ? recall(p, &p->arguments) : type_text(p);
        if (!p->failed && p->at - start > 1 && p->arguments.count < TM_COUNT(p->arguments.at))
            p->arguments.at[p->arguments.count++] = argument;
        list = append(p, list, argument);
    }
    return list;
}

/* `pointer` is what stands in parentheses, if anything. `result` may be NULL. */
static struct type function(struct parser *p, bool is_member, const char *pointer, const char **result)
{
    const char *own = is_member ? qualifiers(p) : "",
               *convention = CONVENTIONS[choice(p, 'A', 'Q') / 2 % TM_COUNT(CONVENTIONS)];
    struct type gives = take(p, "@") ? (struct type){"", ""} : type(p);
    const char *right = join(p, *pointer ? ")(" : "(", argument_list(p), ")");
    if (!take(p, "Z") && !take(p, "_E"))
        fail(p);
    if (result)
        *result = join(p, gives.left, gives.right, "");
    return (struct type){join(p, gives.left, *pointer ? " (" : " ", join(p, convention, pointer, "")),
                         join(p, right, own, gives.right)};
}

static struct type qualified_type(struct parser *p, const char *qualifier)
{
    struct type inner = type(p);
    return (struct type){join(p, inner.left, qualifier, ""), inner.right};
}

static struct type pointer_to(struct parser *p, const char *sign)
{
    if (take(p, "6"))
        return function(p, false, sign, NULL);
    if (take(p, "8"))
        return function(p, true, join(p, join(p, " ", type_name(p), ""), "::", sign), NULL);
    take(p, "E");
    const char *qualifier = NULL;
    if (next_in(p, 'Q', 'T')) {
        qualifier = QUALIFIERS[choice(p, 'Q', 'T')];
        sign = join(p, type_name(p), "::", sign);
    }
    struct type target = qualified_type(p, qualifier ? qualifier : qualifiers(p));
    if (*target.right == '[')
        return (struct type){join(p, target.left, " (", sign), join(p, ")", target.right, "")};
    return (struct type){join(p, target.left, " ", sign), target.right};
}

static struct type array(struct parser *p)
{
    const char *bounds = "";
    for (uint64_t rank = number(p); rank && !p->failed; rank--) {
        const char *bound = number_text(p);
        bounds = join(p, bounds, "[", join(p, strcmp(bound, "0") != 0 ? bound : "", "]", ""));
    }
    struct type item = type(p);
    return (struct type){item.left, join(p, bounds, item.right, "")};
}

static const char *plain_type(struct parser *p)
{
    if (take(p, "T") || take(p, "U") || take(p, "V") || take(p, "W4") || take(p, "$$Y"))
        return type_name(p);
    if (take(p, "$$T"))
        return "std::nullptr_t";
    if (take(p, "?")) /* a deduced type, such as <auto> */
        return type_name(p);
    bool extended = take(p, "_");
    const char *name = PRIMITIVES[extended][choice(p, 'A', 'Z') % TM_COUNT(PRIMITIVES[0])];
    return name ? name : fail(p);
}

static struct type type(struct parser *p)
{
    struct type parts = {"", ""};
    take(p, "$$B");
    if (++p->depth > MAX_DEPTH)
        fail(p);
    else if (take(p, "$$C") || (*p->at == '?' && p->at[1] >= 'A' && p->at[1] <= 'D' && take(p, "?")))
        parts = qualified_type(p, qualifiers(p));
    else if (next_in(p, 'P', 'S'))
        parts = pointer_to(p, join(p, "*", QUALIFIERS[choice(p, 'P', 'S')], ""));
    else if (take(p, "A"))
        parts = pointer_to(p, "&");
    else if (take(p, "$$Q"))
        parts = pointer_to(p, "&&");
    else if (take(p, "$$A6"))
        parts = function(p, false, "", NULL);
    else if (take(p, "$$A8@@"))
        parts = function(p, true, "", NULL);
    else if (take(p, "Y"))
        parts = array(p);
    else
        parts.left = plain_type(p);
    p->depth--;
    return parts;
}

/* Takes what follows a symbol's name, and gives a function's result. */
static const char *signature(struct parser *p)
{
    const char *result = "";
    if (take(p, "9")) /* extern "C" */
        return result;
    if (next_in(p, '0', '4')) {
        p->at++;
        type(p);
        qualifiers(p);
        return result;
    }
    /* Each level of access has two letters for each of: plain, static, virtual, thunk. Y and Z are free functions. */
    size_t letter = choice(p, 'A', 'Z'), kind = letter % 8 / 2;
    if (kind == 3)
        number_text(p);
    function(p, letter < 24 && kind != 1, "", &result);
    return result;
}

static const char *operator_name(struct parser *p)
{
    size_t table = take(p, "_");
    table += table && take(p, "_");
    const char *name = OPERATORS[table][next_in(p, '0', '9') ? choice(p, '0', '9') : 10 + choice(p, 'A', 'Z')];
    return name ? name : fail(p);
}

static const char *ordinary_name(struct parser *p, bool whole)
{
    bool is_template = take(p, "?$");
    struct parser outer = is_template ? enter_template(p) : *p;
    bool constructs = take(p, "?0"), destroys = !constructs && take(p, "?1");
    bool converts = !constructs && !destroys && take(p, "?B");
    const char *name = "";
    if (!constructs && !destroys && !converts)
        name = take(p, "?") ? operator_name(p) : name_part(p);
    if (is_template) {
        name = join(p, name, template_arguments(p), "");
        leave_template(p, &outer);
    }
    if (constructs || destroys) {
        const char *owner = name_part(p);
        name = join(p, owner, destroys ? "::~" : "::", join(p, owner, name, ""));
    }
    name = scoped(p, converts ? join(p, "operator", name, " ") : name);
    const char *result = whole || converts ? signature(p) : "";
    return converts ? join(p, name, result, "") : name;
}

/* After the first `?`. With `whole`, it goes on to the symbol's end, since more follows. */
static const char *symbol_name(struct parser *p, bool whole)
{
    const char *name = NULL;
    if (++p->depth > MAX_DEPTH) {
        name = fail(p);
    } else if (tm_starts_with(p->at, "?__E") || tm_starts_with(p->at, "?__F")) {
        const char *what = p->at[3] == 'E' ? "`dynamic initializer for '" : "`dynamic atexit destructor for '";
        p->at += 4;
        bool is_member = take(p, "?");
        name = join(p, what, symbol_name(p, is_member), "''");
        if (is_member && !take(p, "@@"))
            fail(p);
        if (whole)
            signature(p);
    } else {
        name = ordinary_name(p, whole);
    }
    p->depth--;
    return name;
}
/* NOLINTEND(misc-no-recursion) */

/* _cdecl, _stdcall@8, @fastcall@8 and vectorcall@@8. */
static const char *undecorate_c(struct tm_pool *pool, const char *symbol, bool is_x86)
{
    if (!*symbol || strpbrk(symbol, "(.")) /* managed code */
        return symbol;
    const char *mark = strchr(symbol + 1, '@');
    if (!mark)
        return is_x86 && *symbol == '_' && symbol[1] ? symbol + 1 : symbol;
    bool is_vectorcall = mark[1] == '@';
    const char *size = mark + 1 + is_vectorcall, *start = symbol + !is_vectorcall;
    if (!*size || size[strspn(size, DIGITS)] || start == mark || !(is_vectorcall || *symbol == '_' || *symbol == '@'))
        return symbol;
    return tm_copy(pool, start, (size_t)(mark - start));
}

const char *tm_undecorate(struct tm_pool *pool, const char *symbol, bool is_x86)
{
    if (*symbol != '?')
        return undecorate_c(pool, symbol, is_x86);
    struct parser p = {.pool = tm_pool_child(pool), .at = symbol + 1};
    const char *name = symbol_name(&p, false);
    name = p.failed ? symbol : tm_copy_string(pool, name);
    tm_pool_destroy(p.pool);
    return name;
}
