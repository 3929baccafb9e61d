#include "symbols/signature.h"

#include "base/text.h"

#define DELIMITERS "()<>[],&* "

static const struct spelling {
    const char *il, *event;
} keywords[] =
    {
        {.il = "string", .event = "class System.String"},
        {.il = "object", .event = "class System.Object"},
        {.il = "char", .event = "wchar"},
        {.il = "uint8", .event = "unsigned int8"},
        {.il = "uint16", .event = "unsigned int16"},
        {.il = "uint32", .event = "unsigned int32"},
        {.il = "uint64", .event = "unsigned int64"},
        {.il = "native int", .event = "int"},
        {.il = "native uint", .event = "unsigned int"},
        {.il = "typedref", .event = "refany"},
        {.il = "valuetype", .event = "value class"},
},
  modifiers[] = {
      {.il = " modreq(", .event = "required_modifier "},
      {.il = " modopt(", .event = "optional_modifier "},
};

/* Events leave out the types that a type is nested in. Returns what follows the word. */
static const char *put_word(struct tm_text *out, const char *word)
{
    for (size_t i = 0; i < TM_COUNT(keywords); i++) {
        size_t size = strlen(keywords[i].il);
        if (strncmp(word, keywords[i].il, size) == 0 && strchr(DELIMITERS, word[size])) {
            tm_put(out, keywords[i].event);
            return word + size;
        }
    }
    const char *end = word + strcspn(word, DELIMITERS), *slash = memrchr(word, '/', (size_t)(end - word));
    const char *start = slash ? slash + 1 : word;
    tm_put_bytes(out, start, (size_t)(end - start));
    return end;
}

static const struct spelling *modifier_at(const char *at)
{
    for (size_t i = 0; i < TM_COUNT(modifiers); i++)
        if (tm_starts_with(at, modifiers[i].il))
            return &modifiers[i];
    return NULL;
}

/* Events put a modifier before the type that it follows in IL. Returns the comma or parenthesis after the parameter. */
static const char *put_parameter(struct tm_text *out, struct tm_text *type, const char *at)
{
    type->size = 0;
    for (int depth = 0; *at && (depth > 0 || !strchr(",)", *at));) {
        const struct spelling *modifier = modifier_at(at);
        if (modifier) {
            const char *name = at + strlen(modifier->il), *end = strchrnul(name, ')');
            tm_putf(out, "%s%.*s ", modifier->event, (int)(end - name), name);
            at = *end ? end + 1 : end;
        } else if (tm_starts_with(at, " /* MT: ")) { /* Events give only the address of such a type. */
            type->size = 0;
            tm_put(type, "pMT: ?");
            const char *end = strchrnul(at + strlen(" /"), '/');
            at = *end ? end + 1 : end;
        } else if (tm_starts_with(at, "0...")) { /* a dimension of an array */
            at += strlen("0...");
        } else if (strchr(DELIMITERS, *at)) {
            depth += (strchr("(<[", *at) != NULL) - (strchr(")>]", *at) != NULL);
            tm_put_char(type, *at++);
        } else {
            at = put_word(type, at);
        }
    }
    tm_put_bytes(out, type->data, type->size);
    return at;
}

const char *tm_arguments_as_in_events(struct tm_pool *pool, const char *arguments)
{
    struct tm_text out = {.pool = pool}, type = {.pool = pool};
    for (const char *at = arguments; *at; at = put_parameter(&out, &type, at + 1))
        tm_put_char(&out, *at);
    return tm_text_string(&out);
}
