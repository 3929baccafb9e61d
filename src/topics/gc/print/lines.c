#include "topics/gc/print/lines.h"

#include <inttypes.h>

#include "table/fit.h"

/* Widths are fixed, since later lines are not known. Text goes to the left. */
static const struct {
    const char *title;
    int width;
    size_t least_terminal; /* on a narrower one, the column is left out */
} columns[] = {
    {.title = "number", .width = 6},
    {.title = "start", .width = 14},
    {.title = "gen", .width = 3},
    {.title = "type", .width = -15, .least_terminal = 105},
    {.title = "reason", .width = -17, .least_terminal = 77},
    {.title = "pause", .width = 8},
    {.title = "before", .width = 9, .least_terminal = 88},
    {.title = "after", .width = 9},
    {.title = "freed", .width = 8},
};

static void put_cell(const struct tm_gc_lines *lines, size_t column, const char *text)
{
    bool has_room = !lines->width || lines->width >= columns[column].least_terminal;
    if (has_room)
        tm_putf(lines->out, "%*s%s", columns[column].width, text, column + 1 < TM_COUNT(columns) ? "  " : "\n");
}

void tm_gc_lines_begin(struct tm_gc_lines *lines)
{
    lines->rows = (struct tm_rows){.pool = lines->pool, .out = lines->out, .format = lines->format, .is_spaced = true};
    if (lines->format != TM_TABLE_TEXT)
        tm_rows_begin(&lines->rows, tm_gc_column_names, TM_GC_COLUMNS);
    for (size_t i = 0; lines->format == TM_TABLE_TEXT && i < TM_COUNT(columns); i++)
        put_cell(lines, i, columns[i].title);
}

static void put_text_line(struct tm_gc_lines *lines, const struct tm_collection *row)
{
    const struct tm_value cells[TM_COUNT(columns)] = {
        tm_int(row->number),         tm_instant(row->start),          tm_int(row->generation),
        tm_gc_type_value(row->type), tm_gc_reason_value(row->reason), tm_ms(row->pause),
        tm_bytes(row->heap_before),  tm_bytes(row->heap_after),       tm_share(tm_collection_freed(row))};
    struct tm_text cell = {.pool = lines->pool};
    for (size_t i = 0; i < TM_COUNT(cells); i++) {
        cell.size = 0;
        tm_put_value_plain(&cell, cells[i]);
        put_cell(lines, i, tm_text_string(&cell));
    }
    tm_release(lines->pool, cell.data);
}

void tm_gc_lines_add(struct tm_gc_lines *lines, const struct tm_summary *summary, const struct tm_collection *row)
{
    struct tm_value cells[TM_GC_COLUMNS];
    tm_collection_cells(summary, row, cells);
    if (lines->format == TM_TABLE_TEXT)
        put_text_line(lines, row);
    else
        tm_rows_add(&lines->rows, cells);
    lines->count++;
    lines->peak = TM_MAX(lines->peak, row->heap_before);
    if (row->generation >= 0 && row->generation <= TM_GEN2)
        lines->by_generation[row->generation]++;
    if (row->pause != TM_UNKNOWN)
        TM_PUSH(lines->pool, &lines->pauses, row->pause);
}

const char *tm_gc_lines_summary(struct tm_gc_lines *lines, int64_t duration)
{
    struct tm_text text = {.pool = lines->pool};
    struct tm_distribution pauses = tm_distribution_of(lines->pool, &lines->pauses);
    tm_putf(&text, "%" PRId64 " collections in %.1f s", lines->count, (double)duration / 1e9);
    if (pauses.count) {
        tm_putf(&text,
                " (gen 0: %" PRId64 ", gen 1: %" PRId64 ", gen 2: %" PRId64
                "); paused %s (%.1f%%), p50 %s, p99 %s, longest %s; peak heap ",
                lines->by_generation[0], lines->by_generation[1], lines->by_generation[2],
                tm_value_text(lines->pool, tm_ms(pauses.total)), tm_percent(pauses.total, duration),
                tm_value_text(lines->pool, tm_ms(pauses.p50)), tm_value_text(lines->pool, tm_ms(pauses.p99)),
                tm_value_text(lines->pool, tm_ms(pauses.max)));
        tm_put_value_plain(&text, tm_bytes(lines->peak));
    }
    return tm_text_string(&text);
}

void tm_gc_lines_end(struct tm_gc_lines *lines, const char *summary)
{
    tm_strings parts = tm_fit_prose(lines->pool, summary, lines->width ? lines->width : SIZE_MAX);
    tm_put_char(lines->out, '\n');
    TM_EACH(const char *, part, &parts)
        tm_putf(lines->out, "%s\n", *part);
}
