#include "table/markdown.h"

#include <ctype.h>
#include <strings.h>

static bool is_markup(const char *start, const char *at)
{
    if (*at == '_')
        return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    if (*at == ':') /* of a URL, or of an emoji such as :fire: */
        return at[1] && at[1] != ' ' && !isdigit((unsigned char)at[1]);
    if (*at == '.')
        return at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    return strchr("\\`*[]|~$#", *at);
}

static void put_text(struct tm_text *out, const char *plain)
{
    const char *at = plain;
    for (; *at == ' '; at++) /* the indentation of a tree */
        tm_put(out, "&nbsp;");
    for (; *at; at++) {
        if (*at == '<') {
            tm_put(out, "&lt;");
        } else if (*at == '>') {
            tm_put(out, "&gt;");
        } else if (*at == '&') {
            tm_put(out, "&amp;");
        } else if (*at == '@') { /* an address or a mention becomes a link even after a backslash, but not in code */
            size_t count = strspn(at, "@");
            tm_putf(out, "`%.*s`", (int)count, at);
            at += count - 1;
        } else {
            tm_put(out, is_markup(plain, at) ? "\\" : "");
            tm_put_char(out, *at);
        }
    }
}

void tm_put_markdown_prose(struct tm_text *out, const char *mark, const char *plain)
{
    plain += strspn(plain, " ");
    size_t digits = strspn(plain, "0123456789");
    const char *rest = plain + digits;
    bool is_numbered = digits && (*rest == '.' || *rest == ')') && (rest[1] == ' ' || !rest[1]);
    bool starts_block = is_numbered || *plain == '-' || *plain == '+' || *plain == '=';
    tm_put(out, mark);
    if (starts_block)
        tm_putf(out, "%.*s\\", (int)digits, plain);
    put_text(out, starts_block ? rest : plain);
}

void tm_put_markdown_line(struct tm_text *out, const char *mark, const char *plain)
{
    tm_put_markdown_prose(out, mark, plain);
    tm_put_char(out, '\n');
}

static void put_backticks(struct tm_text *out, size_t count)
{
    while (count--)
        tm_put_char(out, '`');
}

void tm_put_markdown_code(struct tm_text *out, const char *plain)
{
    size_t longest_run = 0;
    for (const char *at = strchr(plain, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
        longest_run = TM_MAX(longest_run, strspn(at, "`"));
    const char *padding = longest_run ? " " : "";
    put_backticks(out, longest_run + 1);
    tm_putf(out, "%s%s%s", padding, plain, padding);
    put_backticks(out, longest_run + 1);
}

static void put_rule(struct tm_text *out, const struct tm_grid *grid)
{
    for (size_t column = 0; column < grid->column_count; column++) {
        bool has_figures = false;
        for (size_t i = column; i < grid->cells.count && !has_figures; i += grid->column_count)
            has_figures = grid->cells.at[i].kind == TM_CELL_FIGURE;
        tm_put(out, has_figures ? "| ---: " : "| --- ");
    }
    tm_put(out, "|\n");
}

void tm_put_markdown_grid(struct tm_text *out, const struct tm_grid *grid, bool has_header)
{
    for (size_t i = 0; i < grid->cells.count; i++) {
        tm_put(out, "| ");
        put_text(out, grid->cells.at[i].text);
        tm_put(out, (i + 1) % grid->column_count ? " " : " |\n");
        if (has_header && i + 1 == grid->column_count)
            put_rule(out, grid);
    }
}
