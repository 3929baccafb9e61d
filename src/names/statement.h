/* statement.h: spells a database statement without its values, so that it can be shown and its runs can be added up.
 *
 *   SELECT * FROM "Lines" WHERE note = 'it''s' AND id IN (1, 2, 3) -- for Ann
 *   SELECT * FROM "Lines" WHERE note = ? AND id IN (?)
 *
 * Strings, numbers, TRUE and FALSE become `?`; so do bare words among the arguments of EXEC, SET, PRAGMA and
 * CREATE USER. Names and parameters stay. Text in double quotes is what the database makes of it. Where that may be a
 * name or a string, it stays only in the place of a name.
 *
 * Where it is in doubt which text is a value, the rest of the statement is left out and the name ends in `[cut]`. */
#pragma once

#include "base/text.h"

struct tm_statement {
    const char *text;
    const char *system; /* starts with OpenTelemetry's name of the database, such as `mysql`; NULL if it is unknown */
    bool is_among_tags; /* `text` may go on with a span's other tags, as `, key:value` */
};

void tm_put_statement(struct tm_text *out, struct tm_statement statement);
/* Whether the text looks like SQL. `Update order` and `DELETE /orders` do not. */
bool tm_is_statement(const char *text);
/* Whether it has more of SQL than a verb. `SET session:7 yes` has not, so any of its words may be a value. */
bool tm_has_sql_syntax(const char *text);
