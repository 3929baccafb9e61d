#include "io/csv_rows.h"

/* Takes one row of CSV into `cells`, each followed by a zero byte. False unless there is a whole row. */
static bool read_row(struct tm_source *source, struct tm_text *cells)
{
    bool is_quoted = false;
    char previous = 0;
    cells->size = 0;
    for (struct tm_span bytes; (bytes = tm_source_peek_some(source)).size; tm_source_take(source, bytes.size)) {
        for (size_t i = 0; i < bytes.size; i++) {
            char c = (char)bytes.data[i];
            if (c == '"') {
                is_quoted = !is_quoted;
                if (is_quoted && previous == '"')
                    tm_put_char(cells, c);
            } else if (!is_quoted && (c == ',' || c == '\n')) {
                tm_put_char(cells, 0);
            } else if (is_quoted || c != '\r') {
                tm_put_char(cells, c);
            }
            if (!is_quoted && c == '\n') {
                tm_source_take(source, i + 1);
                return true;
            }
            previous = c;
        }
    }
    return false;
}

static const char *unguarded(const char *cell)
{
    if (cell[0] != '\'')
        return cell;
    char first = cell[1 + strspn(cell + 1, " ")];
    bool is_guarded_formula = first && strchr("=+-@\t\r", first);
    return is_guarded_formula ? cell + 1 : cell;
}

bool tm_csv_next_row(struct tm_csv_rows *rows)
{
    rows->text.pool = rows->pool;
    rows->cells.count = 0;
    if (!read_row(rows->source, &rows->text))
        return false;
    for (size_t at = 0; at < rows->text.size; at += strlen(rows->text.data + at) + 1)
        TM_PUSH(rows->pool, &rows->cells, unguarded(rows->text.data + at));
    return true;
}

bool tm_csv_ended_whole(const struct tm_csv_rows *rows)
{
    return !rows->text.size && rows->source->error.kind == TM_ERROR_NONE;
}
