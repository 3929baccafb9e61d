/* source_name.c: a managed name is a path of parts between `.` and `+`, such as Shop, Orders, <Load>d__0 and MoveNext.
 * Each part is spelled by itself, with a look at the one after it. */
#include "names/source_name.h"

#include <ctype.h>

#include "model/stack_tree.h"
#include "names/frame_name.h"

#define DYNAMIC_CLASS "dynamicClass."
#define DIGITS "0123456789"

/* What is nested deeper is copied as it is. No type has more parameters. */
enum { DEEPEST_NESTING = 24, MOST_PARAMETERS = 32 };

/* A stretch of the name. */
struct piece {
    const char *at, *end;
};

struct speller {
    struct tm_text *out;
    int nesting;
};

/* Dictionary`2[A,B][] has the name Dictionary, the arity 2, and the rest [A,B][]. */
struct part {
    struct piece name, rest;
    unsigned arity;
};

/* What a part stands for. */
enum meaning { WRITTEN, STATE_MACHINE, CLOSURE, FSHARP_CLOSURE };

static void put_path(struct speller *speller, struct piece path, bool is_type);

static size_t size_of(struct piece piece)
{
    return (size_t)(piece.end - piece.at);
}

static bool is_empty(struct piece piece)
{
    return piece.at == piece.end;
}

static bool starts(struct piece piece, const char *prefix)
{
    return size_of(piece) >= strlen(prefix) && memcmp(piece.at, prefix, strlen(prefix)) == 0;
}

static bool equals(struct piece piece, const char *text)
{
    return size_of(piece) == strlen(text) && starts(piece, text);
}

static bool contains(struct piece piece, const char *text)
{
    return memmem(piece.at, size_of(piece), text, strlen(text));
}

static struct piece skip(struct piece piece, size_t count)
{
    return (struct piece){.at = piece.at + TM_MIN(count, size_of(piece)), .end = piece.end};
}

static struct piece skip_any(struct piece piece, const char *characters)
{
    while (!is_empty(piece) && strchr(characters, *piece.at))
        piece.at++;
    return piece;
}

/* The piece up to the first of `stops` that is outside all brackets. */
static struct piece up_to(struct piece piece, const char *stops)
{
    size_t depth = 0;
    for (const char *at = piece.at; at < piece.end; at++) {
        if (!depth && strchr(stops, *at))
            return (struct piece){.at = piece.at, .end = at};
        if (*at == '<' || *at == '[')
            depth++;
        else if (depth && (*at == '>' || *at == ']'))
            depth--;
    }
    return piece;
}

/* What follows `head`, with which `piece` starts. */
static struct piece after(struct piece piece, struct piece head)
{
    return (struct piece){.at = head.end, .end = piece.end};
}

/* Takes the brackets that `piece` starts with, and gives what is inside them. */
static struct piece take_brackets(struct piece *piece)
{
    struct piece inside = up_to(skip(*piece, 1), ">]");
    *piece = skip(after(*piece, inside), 1);
    return inside;
}

static void put_piece(struct speller *speller, struct piece piece)
{
    tm_put_bytes(speller->out, piece.at, size_of(piece));
}

/* The dot that starts .ctor belongs to it. A state machine's name has a dash for each dot of its method's. */
static struct part take_part(struct piece *path, const char *separators)
{
    struct piece whole = *path;
    whole.end = up_to(skip(whole, starts(whole, ".") || starts(whole, "-")), separators).end;
    *path = skip(after(*path, whole), 1);
    struct part part = {.name = up_to(whole, "`[")};
    part.rest = after(whole, part.name);
    if (starts(part.rest, "`")) {
        part.rest = skip_any(part.rest, "`");
        for (; !is_empty(part.rest) && isdigit((unsigned char)*part.rest.at); part.rest.at++)
            part.arity = TM_MIN(10 * part.arity + (unsigned)(*part.rest.at - '0'), MOST_PARAMETERS);
    }
    return part;
}

static bool is_array_rank(struct piece inside)
{
    return is_empty(skip_any(inside, ",*"));
}

/* The runtime lists the arguments of a type and of the types around it together, after the innermost one. */
static struct piece type_arguments_of(struct piece path)
{
    struct piece rest = after(path, up_to(path, "["));
    struct piece inside = take_brackets(&rest);
    return is_array_rank(inside) ? skip(inside, size_of(inside)) : inside;
}

static struct piece take_argument(struct piece *arguments)
{
    struct piece argument = up_to(*arguments, ",");
    *arguments = skip(after(*arguments, argument), 1);
    bool names_its_assembly = starts(argument, "[");
    return names_its_assembly ? up_to(take_brackets(&argument), ",") : argument;
}

static void put_all_arguments(struct speller *speller, struct piece *arguments)
{
    tm_put_char(speller->out, '<');
    while (!is_empty(*arguments)) {
        put_path(speller, take_argument(arguments), true);
        if (!is_empty(*arguments))
            tm_put_char(speller->out, ',');
    }
    tm_put_char(speller->out, '>');
}

/* A trace does not have the names of type parameters, so those without an argument are T, or T1, T2 and so on. */
static void put_parameters(struct speller *speller, unsigned arity, struct piece *arguments)
{
    for (unsigned i = 0; i < arity; i++) {
        tm_put_char(speller->out, i ? ',' : '<');
        struct piece argument = take_argument(arguments);
        if (!is_empty(argument))
            put_path(speller, argument, true);
        else if (arity == 1)
            tm_put_char(speller->out, 'T');
        else
            tm_putf(speller->out, "T%u", i + 1);
    }
    if (arity)
        tm_put_char(speller->out, '>');
}

/* A name that a person wrote. It may have type arguments in angle brackets already, as those of a .gcdump do. */
static void put_written(struct speller *speller, struct piece name)
{
    struct piece word = up_to(name, "<");
    put_piece(speller, word);
    struct piece rest = after(name, word);
    if (!is_empty(rest) && contains(rest, ">")) {
        struct piece arguments = take_brackets(&rest);
        put_all_arguments(speller, &arguments);
    }
    put_piece(speller, rest);
}

static enum meaning meaning_of(struct piece name)
{
    if (starts(name, "<>c") || starts(name, "_Closure$__"))
        return CLOSURE;
    if (starts(name, "VB$StateMachine_"))
        return STATE_MACHINE;
    if (!starts(name, "<"))
        return starts(after(name, up_to(name, "@")), "@") && name.end[-1] != '@' ? FSHARP_CLOSURE : WRITTEN;
    take_brackets(&name);
    return equals(name, "d") || starts(name, "d__") || starts(name, "c__Iterator") ? STATE_MACHINE : WRITTEN;
}

static void put_name(struct speller *speller, struct piece name);

/* The method that a generated name was made for, whose own name may be generated too. */
static void put_owner(struct speller *speller, struct piece owner)
{
    if (speller->nesting == DEEPEST_NESTING) {
        put_piece(speller, owner);
        return;
    }
    speller->nesting++;
    while (!is_empty(owner)) {
        struct piece name = take_part(&owner, ".-").name;
        if (starts(name, "-")) {
            tm_put_char(speller->out, '.');
            name = skip(name, 1);
        }
        put_name(speller, name);
        if (!is_empty(owner))
            tm_put_char(speller->out, '.');
    }
    speller->nesting--;
}

static struct piece without_final_number(struct piece name)
{
    while (size_of(name) > 1 && strchr(DIGITS "_", name.end[-1]))
        name.end--;
    return name;
}

/* What follows the first `__`, or nothing. */
static struct piece after_underscores(struct piece piece)
{
    const char *found = memmem(piece.at, size_of(piece), "__", 2);
    return (struct piece){.at = found ? found + 2 : piece.end, .end = piece.end};
}

/* C# writes <Owner>, a letter for the kind of thing, two underscores, and then a name, numbers or both. */
static void put_csharp_generated(struct speller *speller, struct piece name)
{
    struct piece kind = name;
    struct piece owner = take_brackets(&kind);
    struct piece detail = after_underscores(kind);
    bool is_file_local = starts(kind, "F") && !is_empty(detail);
    if (is_file_local) {
        put_piece(speller, equals(owner, "RegexGenerator_g") ? without_final_number(detail) : detail);
    } else if (!is_empty(owner)) {
        put_owner(speller, owner);
        if (starts(kind, "b__") || starts(kind, "m__")) {
            tm_put(speller->out, ".lambda");
        } else if (starts(kind, "g__")) {
            tm_put_char(speller->out, '.');
            put_piece(speller, up_to(detail, "|"));
        }
    } else if (starts(kind, "f__Anonymous")) {
        tm_put(speller->out, "anonymous");
    } else if (starts(kind, "m__Finally")) {
        tm_put(speller->out, "finally");
    } else if (is_empty(skip_any(detail, DIGITS "_"))) {
        tm_put(speller->out, "generated");
    } else {
        put_piece(speller, without_final_number(detail));
    }
}

static void put_name(struct speller *speller, struct piece name)
{
    if (meaning_of(name) == CLOSURE)
        tm_put(speller->out, "closure");
    else if (starts(name, "<"))
        put_csharp_generated(speller, name);
    else if (starts(name, "_Lambda$__"))
        tm_put(speller->out, "lambda");
    else if (starts(name, "VB$Anonymous"))
        tm_put(speller->out, "anonymous");
    else if (starts(name, "VB$StateMachine_"))
        put_piece(speller, skip(skip_any(skip(name, strlen("VB$StateMachine_")), DIGITS), 1));
    else
        put_written(speller, up_to(name, "@"));
}

/* A state machine's MoveNext, and an F# closure's Invoke, are the code that was written. Takes that from `path`. */
static void put_body(struct speller *speller, enum meaning meaning, struct piece *path)
{
    bool is_step = equals(*path, "MoveNext") || equals(*path, "GenerateNext");
    bool is_lambda = meaning == FSHARP_CLOSURE && equals(*path, "Invoke");
    if (is_lambda)
        tm_put(speller->out, ".lambda");
    else if (is_empty(*path))
        tm_put(speller->out, meaning == STATE_MACHINE ? ".state" : ".closure");
    if (is_step || is_lambda)
        path->at = path->end;
}

/* What follows a part's name and arity: its type arguments, as far as they are still unspoken, and array ranks. */
static void put_rest(struct speller *speller, struct piece rest, struct piece *arguments)
{
    while (starts(rest, "[")) {
        struct piece brackets = rest;
        bool is_array = is_array_rank(take_brackets(&rest));
        brackets.end = rest.at;
        if (is_array)
            put_piece(speller, brackets);
        else if (!is_empty(*arguments))
            put_all_arguments(speller, arguments);
    }
    put_written(speller, rest);
}

/* A type keeps its arguments. A method does not: it was written once for all of them. */
static void put_path(struct speller *speller, struct piece path, bool is_type)
{
    if (speller->nesting == DEEPEST_NESTING) {
        put_piece(speller, path);
        return;
    }
    if (equals(path, "System.__Canon")) {
        tm_put_char(speller->out, 'T');
        return;
    }
    speller->nesting++;
    struct piece arguments = is_type ? type_arguments_of(path) : skip(path, size_of(path));
    while (!is_empty(path)) {
        struct part part = take_part(&path, ".+");
        enum meaning meaning = meaning_of(part.name);
        bool holds_lambda = meaning == CLOSURE && (starts(path, "<") || starts(path, "_Lambda$__"));
        if (holds_lambda)
            continue;
        put_name(speller, part.name);
        if (meaning == STATE_MACHINE || meaning == FSHARP_CLOSURE)
            put_body(speller, meaning, &path);
        bool lists_arguments = starts(part.rest, "<") || (starts(part.rest, "[") && !is_empty(arguments));
        if (!lists_arguments && (is_type || meaning == WRITTEN))
            put_parameters(speller, part.arity, &arguments);
        put_rest(speller, part.rest, &arguments);
        if (!is_empty(path))
            tm_put_char(speller->out, '.');
    }
    speller->nesting--;
}

/* The libraries number the methods that they emit in the order of first use. Any other number is its author's. */
static void put_dynamic_method(struct speller *speller, struct piece method)
{
    static const char *const numbered[] = {"lambda_method", "Regex", "Go", "FindFirstChar", "InitTrackCount"};
    tm_put(speller->out, DYNAMIC_CLASS);
    for (size_t i = 0; i < TM_COUNT(numbered); i++) {
        struct piece rest = skip_any(skip(method, strlen(numbered[i])), DIGITS);
        if (starts(method, numbered[i]) && (is_empty(rest) || starts(rest, "_"))) {
            tm_put(speller->out, numbered[i]);
            method = rest;
            break;
        }
    }
    put_piece(speller, method);
}

/* A name may come from any profiler, so only its shape tells. */
static bool is_managed(struct piece module, struct piece function, bool has_arguments)
{
    bool is_native = contains(function, "::") || contains(function, "+0x") || contains(module, ".so!") ||
                     contains(module, ".so.") || contains(module, ".dylib!");
    bool is_compilers_clone = contains(function, ".part.") || contains(function, ".isra.") ||
                              contains(function, ".constprop.") || contains(function, ".cold");
    is_native |= !has_arguments && (is_compilers_clone || contains(function, "++"));
    bool is_path = size_of(up_to(function, ".+`")) < size_of(function);
    if (is_native || !is_path || starts(function, "["))
        return false;
    bool has_compilers_marks = contains(function, "`") || contains(function, "+<") || contains(function, ".<");
    bool starts_as_type = isupper((unsigned char)*function.at) && !contains(function, "_[");
    return has_arguments || has_compilers_marks || starts_as_type;
}

void tm_put_source_name(struct tm_text *out, const char *name)
{
    struct speller speller = {.out = out};
    struct piece whole = {.at = name, .end = name + strlen(name)};
    if (starts(whole, TM_TYPE_MARK)) {
        struct piece type = skip(whole, strlen(TM_TYPE_MARK));
        tm_put(out, TM_TYPE_MARK);
        if (starts(type, "[") || contains(type, "::"))
            put_piece(&speller, type);
        else
            put_path(&speller, type, true);
        return;
    }
    struct piece module = {.at = name, .end = (const char *)tm_bare_name(name).data};
    struct piece function = {.at = module.end, .end = module.end + tm_size_without_arguments(module.end)};
    bool has_arguments = function.end < whole.end;
    if (starts(function, DYNAMIC_CLASS)) {
        put_dynamic_method(&speller, skip(function, strlen(DYNAMIC_CLASS)));
    } else if (is_managed(module, function, has_arguments)) {
        bool is_type = !has_arguments && function.end[-1] == ']'; /* as in the stacks of a heap dump */
        put_path(&speller, function, is_type);
    } else {
        tm_put(out, name);
    }
}

bool tm_is_generated_name(const char *name)
{
    static const char *const signs[] = {"<>", ">d__", ">b__", ">g__", ">c__",       ">m__",
                                        ">F", "$__",  "VB$",  "@",    DYNAMIC_CLASS};
    for (size_t i = 0; i < TM_COUNT(signs); i++)
        if (strstr(name, signs[i]))
            return true;
    return false;
}
