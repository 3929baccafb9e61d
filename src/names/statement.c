#include "names/statement.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "names/span_tags.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SPACES " \t\r\n\f\v"

enum { NO_LIST = INT_MIN };

enum backslash { BACKSLASH_UNKNOWN, BACKSLASH_IS_PLAIN, BACKSLASH_ESCAPES };

/* What text in double quotes is. SQLite reads it as a string if no column has that name. */
enum double_quotes { QUOTES_EITHER, QUOTES_NAME, QUOTES_STRING };

struct dialect {
    const char *system; /* the start of its name */
    enum backslash backslash;
    enum double_quotes double_quotes;
    bool is_transact_sql;
    bool has_hash_comments;
    bool has_bare_values; /* it is not SQL, and any word after the command may be a value */
};

static const struct dialect dialects[] = {
    {"postgresql", .backslash = BACKSLASH_IS_PLAIN, .double_quotes = QUOTES_NAME},
    {"sqlite", .backslash = BACKSLASH_IS_PLAIN},
    {"mssql", .backslash = BACKSLASH_IS_PLAIN, .is_transact_sql = true},
    {"microsoft.sql_server", .backslash = BACKSLASH_IS_PLAIN, .is_transact_sql = true},
    {"oracle", .backslash = BACKSLASH_IS_PLAIN, .double_quotes = QUOTES_NAME},
    {"mysql", .backslash = BACKSLASH_ESCAPES, .double_quotes = QUOTES_STRING, .has_hash_comments = true},
    {"mariadb", .backslash = BACKSLASH_ESCAPES, .double_quotes = QUOTES_STRING, .has_hash_comments = true},
    {"redis", .has_bare_values = true},
    {"valkey", .has_bare_values = true},
    {"memcached", .has_bare_values = true},
    {"mongodb", .has_bare_values = true},
    {"elasticsearch", .has_bare_values = true},
    {"opensearch", .has_bare_values = true},
};

/* Commands such as EXEC, SET and PRAGMA name one thing, and then take values that need no quotes. */
enum place { IN_SQL, AT_NAME, IN_ARGUMENTS };

/* Transact-SQL needs no semicolon before these. */
#define STATEMENT_STARTS \
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "EXEC", "EXECUTE", "SET", "DECLARE", "IF", "ELSE", "WHILE", \
        "BEGIN", "END", "COMMIT", "ROLLBACK", "SAVE", "RETURN", "CREATE", "ALTER", "DROP", "TRUNCATE", "WAITFOR"

/* Among arguments, these are no values. */
#define ARGUMENT_KEYWORDS \
    "NULL", "DEFAULT", "OUT", "OUTPUT", "ON", "OFF", "TO", "AS", "WITH", "USING", "INTO", "RECOMPILE", "PASSWORD", \
        "IDENTIFIED", "ZONE", "TRANSACTION", "ISOLATION", "LEVEL", "READ", "WRITE", "ONLY", "COMMITTED", \
        "UNCOMMITTED", "REPEATABLE", "SERIALIZABLE", "SNAPSHOT"

struct masker {
    struct tm_text *out;
    size_t start;          /* of the statement in `out` */
    size_t first_string;   /* where its first string was put, or SIZE_MAX */
    size_t list;           /* just after the last opening bracket, or SIZE_MAX once that is closed */
    int depth;             /* of round brackets */
    int names_depth;       /* that of the list of columns or tables that is open, or NO_LIST */
    const char *last_from; /* the statement's last FROM, or its start */
    enum place place;
    bool is_among_tags;
    bool lists_values; /* the last keyword was IN or VALUES */
    struct dialect dialect;
};

static struct dialect dialect_of(struct tm_statement statement)
{
    for (size_t i = 0; statement.system && i < TM_COUNT(dialects); i++)
        if (strncasecmp(statement.system, dialects[i].system, strlen(dialects[i].system)) == 0)
            return dialects[i];
    /* One word, such as the name of a procedure, has no value after it. */
    bool is_one_word = strcspn(statement.text, SPACES) >= strcspn(statement.text, ",");
    if (statement.is_among_tags && !is_one_word && !tm_has_sql_syntax(statement.text))
        return (struct dialect){.has_bare_values = true};
    if (statement.system)
        return (struct dialect){.double_quotes = QUOTES_STRING};
    bool is_mysql = strchr(statement.text, '`') != NULL;
    return (struct dialect){.double_quotes = is_mysql ? QUOTES_STRING : QUOTES_EITHER, .has_hash_comments = is_mysql};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *word_end(const char *at)
{
    while (is_word_char(*at))
        at++;
    return at;
}

static bool is_word(const char *start, const char *end, const char *const *words)
{
    size_t size = (size_t)(end - start);
    for (; *words; words++)
        if (strlen(*words) == size && strncasecmp(start, *words, size) == 0)
            return true;
    return false;
}

/* The end of what was put before `position`, without a space. */
static size_t end_before(const struct masker *masker, size_t position)
{
    return position > masker->start && masker->out->data[position - 1] == ' ' ? position - 1 : position;
}

static bool word_before_is(const struct masker *masker, size_t position, const char *const *words)
{
    size_t end = end_before(masker, position), start = end;
    while (start > masker->start && is_word_char(masker->out->data[start - 1]))
        start--;
    return start < end && is_word(masker->out->data + start, masker->out->data + end, words);
}

static bool follows_word(const struct masker *masker, const char *const *words)
{
    return word_before_is(masker, masker->out->size, words);
}

static bool follows_sign(const struct masker *masker, const char *signs)
{
    size_t end = end_before(masker, masker->out->size);
    return end > masker->start && is_one_of(masker->out->data[end - 1], signs);
}

static bool starts_statement(const struct masker *masker)
{
    return masker->out->size == masker->start || follows_sign(masker, ";");
}

static void put_space(struct masker *masker)
{
    if (masker->out->size > masker->start && masker->out->data[masker->out->size - 1] != ' ')
        tm_put_char(masker->out, ' ');
}

/* Each of the following takes one token at `at`, and returns what follows it, or NULL if the statement ends there. */

static const char *give_up(struct masker *masker)
{
    tm_put(masker->out, "? [cut]");
    return NULL;
}

/* With a quote too many or too few, what was taken for code since the first string may have been inside one. */
static const char *give_up_on_quotes(struct masker *masker)
{
    masker->out->size = TM_MIN(masker->out->size, masker->first_string);
    return give_up(masker);
}

/* `end` is NULL if the string has none. */
static const char *put_string(struct masker *masker, const char *end)
{
    if (!end || is_word_char(*end))
        return give_up_on_quotes(masker);
    masker->first_string = TM_MIN(masker->first_string, masker->out->size);
    tm_put_char(masker->out, '?');
    return end;
}

/* NULL if there is no closing quote, or if it depends on what a backslash means. */
static const char *quoted_end(const char *at, enum backslash backslash)
{
    char quote = *at++;
    for (; *at; at++) {
        bool is_escape = *at == '\\' && at[1] && backslash != BACKSLASH_IS_PLAIN;
        if (is_escape && at[1] == quote && backslash == BACKSLASH_UNKNOWN)
            return NULL;
        if (is_escape || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

static const char *take_string(struct masker *masker, const char *at)
{
    enum backslash backslash = masker->dialect.backslash;
    if (backslash == BACKSLASH_UNKNOWN && follows_word(masker, WORDS("ESCAPE")))
        backslash = BACKSLASH_IS_PLAIN;
    return put_string(masker, quoted_end(at, backslash));
}

/* The end of a word, or of a name in any kind of quotes; NULL if they are not closed. */
static const char *name_part_end(const char *at)
{
    if (is_one_of(*at, "\"`"))
        return quoted_end(at, BACKSLASH_IS_PLAIN);
    if (*at != '[')
        return word_end(at + strspn(at, "@#"));
    const char *bracket = strchr(at, ']');
    return bracket ? bracket + 1 : NULL;
}

static bool starts_comparison(const char *at)
{
    at += strspn(at, SPACES);
    return is_one_of(*at, "=<>!") || is_word(at, word_end(at), WORDS("IS", "IN", "NOT", "LIKE", "GLOB", "BETWEEN"));
}

/* Whether the quoted text from `at` to `end` stands where a name must, or is one word where a column usually does. */
static bool stands_for_name(const struct masker *masker, const char *at, const char *end)
{
    bool is_qualified = *end == '.' || follows_sign(masker, ".");
    bool is_alias = follows_word(masker, WORDS("AS")) || follows_sign(masker, "\")");
    if (is_qualified || is_alias ||
        follows_word(masker, WORDS("JOIN", "INTO", "UPDATE", "TABLE", "INDEX", "COLUMN", "CONSTRAINT", "REFERENCES",
                                   "EXISTS", "SAVEPOINT", "CALL")))
        return true;
    bool is_listed = masker->depth == masker->names_depth;
    if (is_listed && follows_word(masker, WORDS("FROM")))
        return true;
    if (word_end(at + 1) + 1 != end)
        return false;
    if (follows_sign(masker, "(,"))
        return is_listed || starts_comparison(end);
    if (follows_word(masker, WORDS("SELECT", "DISTINCT", "BY", "RETURNING")))
        return is_listed;
    return follows_word(masker, WORDS("WHERE", "AND", "OR", "NOT", "ON", "HAVING", "WHEN", "SET")) &&
           starts_comparison(end);
}

static const char *take_quoted_name(struct masker *masker, const char *at)
{
    const char *end = name_part_end(at);
    if (!end)
        return give_up_on_quotes(masker);
    if (*at == '"' && masker->dialect.double_quotes == QUOTES_EITHER && !stands_for_name(masker, at, end))
        return take_string(masker, at);
    tm_put_bytes(masker->out, at, (size_t)(end - at));
    return end;
}

/* Oracle's q'[text]', from its quote on. */
static const char *take_bracketed_string(struct masker *masker, const char *at)
{
    static const char opening[] = "[({<", closing[] = "])}>";
    if (!at[1])
        return give_up_on_quotes(masker);
    char ending[] = {at[1], '\'', 0};
    const char *bracket = strchr(opening, at[1]);
    if (bracket)
        ending[0] = closing[bracket - opening];
    const char *end = strstr(at + 2, ending);
    return put_string(masker, end ? end + 2 : NULL);
}

/* PostgreSQL's $tag$text$tag$. */
static const char *take_dollar_string(struct masker *masker, const char *at)
{
    size_t size = (size_t)(word_end(at + 1) + 1 - at);
    const char *end = strchr(at + size, '$');
    while (end && strncmp(end, at, size) != 0)
        end = strchr(end + 1, '$');
    return put_string(masker, end ? end + size : NULL);
}

static bool starts_guid(const char *at)
{
    for (const char *shape = "xxxxxxxx-xxxx-xxxx-xxxx-"; *shape; shape++, at++)
        if (*shape == '-' ? *at != '-' : !isxdigit((unsigned char)*at))
            return false;
    return true;
}

static bool starts_number(const struct masker *masker, const char *at)
{
    if (is_one_of(*at, "+-") && (follows_sign(masker, "=<>(,[") || follows_word(masker, WORDS("SELECT"))))
        at++;
    bool is_money = *at == '$' && is_digit(at[1]) && (masker->dialect.is_transact_sql || *word_end(at + 1) == '.');
    return is_digit(*at) || (*at == '.' && is_digit(at[1])) || is_money || starts_guid(at);
}

static const char *take_number(struct masker *masker, const char *at)
{
    const char *signs = starts_guid(at) ? "-" : ".";
    at++;
    while (is_word_char(*at) || is_one_of(*at, signs) ||
           (is_one_of(*at, "+-") && is_one_of(at[-1], "eE") && is_digit(at[1])))
        at++;
    tm_put_char(masker->out, '?');
    return at;
}

/* Notes what kind of list a keyword opens or ends. */
static void note_list(struct masker *masker, const char *at, const char *end)
{
    if (is_word(at, end, WORDS("IN", "VALUES")))
        masker->lists_values = true;
    else if (is_word(at, end, WORDS("SELECT", "INSERT", "FROM", "ON", "AND", "OR", "ORDER", "GROUP", "RETURNING")))
        masker->lists_values = false;

    if (is_word(at, end, WORDS("SELECT"))) /* without a table, it has no columns */
        masker->names_depth = at < masker->last_from ? masker->depth : NO_LIST;
    else if (is_word(at, end, WORDS("FROM")))
        masker->names_depth = follows_word(masker, WORDS("DISTINCT")) ? NO_LIST : masker->depth;
    else if (is_word(at, end, WORDS("BY", "RETURNING")))
        masker->names_depth = masker->depth;
    else if (is_word(at, end, WORDS("INTO", "TABLE", "CONFLICT", "USING")))
        masker->names_depth = masker->depth + 1;
    else if (is_word(at, end, WORDS("VALUES", "VALUE", "SET", "WHERE", "DEFAULT", "LIMIT")))
        masker->names_depth = NO_LIST;
}

/* Whether the word is a command that a name and arguments follow. `SET @variable` takes an expression instead. */
static bool takes_arguments(const struct masker *masker, const char *at, const char *end)
{
    if (is_word(at, end, WORDS("SET", "PRAGMA")))
        return (starts_statement(masker) || masker->place == IN_ARGUMENTS) && end[strspn(end, SPACES)] != '@';
    if (is_word(at, end, WORDS("USER", "ROLE", "LOGIN")))
        return follows_word(masker, WORDS("CREATE", "ALTER"));
    return is_word(at, end, WORDS("EXEC", "EXECUTE")) && !follows_sign(masker, ".[");
}

/* The character that was put `back` places ago, or 0. */
static char char_before(const struct masker *masker, size_t back)
{
    if (masker->out->size - masker->start < back)
        return '\0';
    return masker->out->data[masker->out->size - back];
}

/* For a word among arguments. `:name` is a parameter, but not in `key:name`. */
static bool is_bare_value(const struct masker *masker, const char *at, const char *end)
{
    bool has_colon = char_before(masker, 1) == ':';
    bool is_parameter = (has_colon || is_one_of(*at, "@$")) && is_one_of(char_before(masker, 1 + has_colon), " (,=>@");
    return !is_parameter && !is_word(at, end, WORDS(STATEMENT_STARTS, ARGUMENT_KEYWORDS));
}

static const char *take_word(struct masker *masker, const char *at)
{
    const char *end = word_end(at + 1);
    if (*end == '\'' && is_word(at, end, WORDS("E")))
        return put_string(masker, quoted_end(end, BACKSLASH_ESCAPES));
    if (*end == '\'' && is_word(at, end, WORDS("Q", "NQ")))
        return take_bracketed_string(masker, end);
    if (*end == '\'' && is_word(at, end, WORDS("N", "X", "B")))
        return take_string(masker, end);
    if (follows_word(masker, WORDS("IDENTIFIED"))) /* a password needs no quotes there */
        return give_up(masker);
    if (*end == '@' && *word_end(end + 1) == '.') /* an address, in what only looked like a statement */
        return give_up(masker);
    bool is_truth = is_word(at, end, WORDS("TRUE", "FALSE")) && !follows_word(masker, WORDS("IS", "NOT"));
    if (is_truth || (masker->place == IN_ARGUMENTS && is_bare_value(masker, at, end))) {
        tm_put_char(masker->out, '?');
        return end;
    }
    note_list(masker, at, end);
    if (takes_arguments(masker, at, end))
        masker->place = AT_NAME;
    else if (is_word(at, end, WORDS(STATEMENT_STARTS)))
        masker->place = IN_SQL;
    tm_put_bytes(masker->out, at, (size_t)(end - at));
    return end;
}

/* The end of the key if a span's next tag starts at `at`, and not SQL such as `, a::int`; otherwise NULL. */
static const char *next_tag(const struct masker *masker, const char *at)
{
    const char *colon = masker->is_among_tags ? tm_end_of_next_key(at) : NULL;
    return colon && !is_one_of(colon[1], ":=") ? colon : NULL;
}

/* Dialects differ in where a comment starts and ends, so a quote in one may really open a string. */
static void note_comment_char(struct masker *masker, char c)
{
    if (is_one_of(c, "'\""))
        masker->first_string = TM_MIN(masker->first_string, masker->out->size);
}

static const char *take_line_comment(struct masker *masker, const char *at)
{
    for (; *at && *at != '\n'; at++) {
        note_comment_char(masker, *at);
        const char *key_end = next_tag(masker, at);
        if (key_end && memchr(at, '.', (size_t)(key_end - at)))
            return NULL;
    }
    return at;
}

static const char *take_block_comment(struct masker *masker, const char *at)
{
    size_t depth = 0;
    do {
        if (!*at)
            return give_up(masker);
        note_comment_char(masker, *at);
        bool opens = tm_starts_with(at, "/*"), closes = tm_starts_with(at, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth);
    put_space(masker);
    return at;
}

/* Whether all that was put since the opening bracket is values and parameters. */
static bool is_list_of_values(const struct masker *masker)
{
    const char *at = tm_text_string(masker->out) + masker->list;
    if (!*at)
        return false;
    while (*at) {
        if (is_one_of(*at, "?@$:"))
            at = word_end(at + 1);
        else if (is_one_of(*at, ", "))
            at++;
        else
            return false;
    }
    return true;
}

/* Drops the row that was just put if the one before it looks the same, as in VALUES (?, ?), (?, ?). */
static void drop_repeated_row(struct masker *masker)
{
    struct tm_text *out = masker->out;
    size_t row = masker->list - 1, size = out->size - row, comma = end_before(masker, row);
    if (comma <= masker->start + size || out->data[comma - 1] != ',')
        return;
    if (memcmp(out->data + comma - 1 - size, out->data + row, size) == 0)
        out->size = comma - 1;
}

/* A list's length depends on the values too, so lists of any length get one spelling. */
static void close_list(struct masker *masker, char bracket)
{
    bool has_values = masker->list != SIZE_MAX && is_list_of_values(masker);
    if (has_values && word_before_is(masker, masker->list - 1, WORDS("IN", "ARRAY"))) {
        masker->out->size = masker->list;
        tm_put_char(masker->out, '?');
    }
    tm_put_char(masker->out, bracket);
    if (has_values && masker->lists_values)
        drop_repeated_row(masker);
    masker->list = SIZE_MAX;
}

static const char *take_sign(struct masker *masker, const char *at)
{
    if (is_one_of(*at, SPACES))
        put_space(masker);
    else if (is_one_of(*at, ")]"))
        close_list(masker, *at);
    else
        tm_put_char(masker->out, *at);
    if (is_one_of(*at, "(["))
        masker->list = masker->out->size;
    masker->depth += (*at == '(') - (*at == ')');
    if (*at == ';' || (*at == ')' && masker->depth < masker->names_depth))
        masker->names_depth = NO_LIST;
    if (*at == ';')
        masker->place = IN_SQL;
    return at + 1;
}

/* The name after a command, such as `[dbo].[Find]`. If something else stands there, nothing is taken. */
static const char *take_name(struct masker *masker, const char *at)
{
    const char *end = name_part_end(at);
    while (end && *end == '.')
        end = name_part_end(end + 1);
    masker->place = IN_ARGUMENTS;
    if (!end)
        return give_up_on_quotes(masker);
    if (starts_number(masker, at) || is_one_of(*end, "'@") ||
        (*at == '"' && masker->dialect.double_quotes == QUOTES_STRING))
        return at;
    tm_put_bytes(masker->out, at, (size_t)(end - at));
    const char *next = end + strspn(end, SPACES);
    bool takes_result = *at == '@' && *next == '='; /* as in EXEC @status = Find */
    if (takes_result || is_word(at, end, WORDS("LOCAL", "SESSION", "GLOBAL")))
        masker->place = AT_NAME;
    if (takes_result)
        tm_put(masker->out, " = ");
    return takes_result ? next + 1 : end;
}

/* The first statement of Transact-SQL may call a procedure without EXEC. */
static bool starts_bare_call(const struct masker *masker, const char *at)
{
    return masker->dialect.is_transact_sql && masker->out->size == masker->start && masker->place == IN_SQL &&
           (is_word_char(*at) || *at == '[') && !is_word(at, word_end(at), WORDS(STATEMENT_STARTS, "WITH"));
}

static const char *take_token(struct masker *masker, const char *at)
{
    if (next_tag(masker, at))
        return NULL;
    bool is_hash_comment = *at == '#' && (masker->dialect.has_hash_comments || at[1] == ' ');
    if (tm_starts_with(at, "--") || tm_starts_with(at, "//") || is_hash_comment)
        return take_line_comment(masker, at);
    if (tm_starts_with(at, "/*"))
        return take_block_comment(masker, at);
    if ((masker->place == AT_NAME && !is_one_of(*at, SPACES)) || starts_bare_call(masker, at))
        return take_name(masker, at);
    bool is_argument = masker->place == IN_ARGUMENTS;
    if (*at == '\'' || (*at == '"' && (is_argument || masker->dialect.double_quotes == QUOTES_STRING)))
        return take_string(masker, at);
    if (is_argument && is_one_of(*at, "[`"))
        return put_string(masker, name_part_end(at));
    if (*at == '"' || *at == '`')
        return take_quoted_name(masker, at);
    if (*at == '$' && !is_digit(at[1]) && *word_end(at + 1) == '$')
        return take_dollar_string(masker, at);
    if (starts_number(masker, at))
        return take_number(masker, at);
    bool is_parameter = is_one_of(*at, "@$") && is_word_char(at[1]);
    if (is_word_char(*at) || is_parameter)
        return take_word(masker, at);
    return take_sign(masker, at);
}

static void put_command(struct tm_text *out, const char *text)
{
    const char *end = text;
    while (isalpha((unsigned char)*end))
        end++;
    tm_put_bytes(out, text, (size_t)(end - text));
    if (*end && *end != ',')
        tm_put(out, end > text ? " ?" : "?");
}

static const char *find_last_from(const char *text)
{
    const char *last = text;
    for (const char *at = text, *end; *at; at = *end ? end + 1 : end) {
        end = word_end(at);
        if (is_word(at, end, WORDS("FROM")))
            last = at;
    }
    return last;
}

void tm_put_statement(struct tm_text *out, struct tm_statement statement)
{
    struct masker masker = {.out = out,
                            .start = out->size,
                            .first_string = SIZE_MAX,
                            .list = SIZE_MAX,
                            .names_depth = NO_LIST,
                            .last_from = find_last_from(statement.text),
                            .is_among_tags = statement.is_among_tags,
                            .dialect = dialect_of(statement)};
    const char *at = statement.text + strspn(statement.text, SPACES);
    if (masker.dialect.has_bare_values || *at == '{') {
        put_command(out, at);
        return;
    }
    while (at && *at)
        at = take_token(&masker, at);
    while (out->size > masker.start && is_one_of(out->data[out->size - 1], " ;"))
        out->size--;
}

static bool has_clause(const char *at)
{
    for (const char *end; *at; at = *end ? end + 1 : end) {
        end = word_end(at);
        if (is_word(at, end, WORDS("WHERE", "VALUES")) || (is_word(at, end, WORDS("SET")) && strchr(end, '=')))
            return true;
    }
    return false;
}

static bool is_call_with_arguments(const char *text)
{
    const char *end = word_end(text), *name = end + strspn(end, SPACES);
    return is_word(text, end, WORDS("EXEC", "EXECUTE")) && strpbrk(name, SPACES);
}

bool tm_has_sql_syntax(const char *text)
{
    if (strpbrk(text, "('`") || strstr(text, "$$") || strstr(text, "--") || strstr(text, "/*"))
        return true;
    for (const char *at = text, *end; *at; at = *end ? end + 1 : end) {
        end = word_end(at);
        if (is_one_of(*end, SPACES) && is_word(at, end, WORDS("SELECT", "FROM", "INTO", "TABLE")))
            return true;
    }
    return has_clause(text) || is_call_with_arguments(text);
}

bool tm_is_statement(const char *text)
{
    text += strspn(text, SPACES "(");
    if (tm_starts_with(text, "--") || tm_starts_with(text, "/*"))
        return true;
    const char *end = word_end(text), *next = end + strspn(end, SPACES);
    bool starts_with_verb = is_one_of(*end, SPACES "(*'\"") &&
                            is_word(text, end,
                                    WORDS("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "UPSERT", "REPLACE", "WITH",
                                          "CALL", "EXEC", "EXECUTE", "CREATE", "ALTER", "DROP", "SET", "DECLARE",
                                          "BEGIN", "DO", "COPY", "EXPLAIN", "GRANT", "NOTIFY", "PRAGMA", "VALUES"));
    bool has_url = (*next == '/' && next[1] != '*') || tm_starts_with(word_end(next), "://");
    if (!starts_with_verb || (has_url && is_word(text, end, WORDS("DELETE", "COPY", "MERGE"))))
        return false;
    return isupper((unsigned char)text[1]) || tm_starts_with(text, "select") || has_clause(end);
}
