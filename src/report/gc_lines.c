#include "report/gc_lines.h"

#include <inttypes.h>

/* Fixed, since later lines are not known. Text goes to the left. */
static const struct {
    const char *title;
    int width;
} columns[] = {{"number", 6}, {"start", 14}, {"gen", 3},   {"type", -15}, {"reason", -17},
               {"pause", 12}, {"before", 9}, {"after", 9}, {"freed", 8}};

static void put_cell(struct tm_text *out, size_t column, const char *text)
{
    tm_putf(out, "%*s%s", columns[column].width, text, column + 1 < TM_COUNT(columns) ? "  " : "\n");
}

void tm_gc_lines_begin(struct tm_gc_lines *lines)
{
    if (lines->format == TM_ROWS_CSV)
        tm_put_csv_header(lines->out, tm_gc_column_names, TM_GC_COLUMNS);
    for (size_t i = 0; lines->format == TM_ROWS_TEXT && i < TM_COUNT(columns); i++)
        put_cell(lines->out, i, columns[i].title);
}

static void put_text_line(struct tm_gc_lines *lines, const struct tm_collection *row)
{
    const struct tm_value cells[TM_COUNT(columns)] = {tm_int(row->number),
                                                      tm_ms(row->start),
                                                      tm_int(row->generation),
                                                      tm_gc_type_value(row->type),
                                                      tm_gc_reason_value(row->reason),
                                                      tm_ms(row->pause),
                                                      tm_bytes(row->heap_before),
                                                      tm_bytes(row->heap_after),
                                                      tm_share(tm_collection_freed(row))};
    struct tm_text cell = {.pool = lines->pool};
    for (size_t i = 0; i < TM_COUNT(cells); i++) {
        cell.size = 0;
        tm_put_value_plain(&cell, cells[i]);
        put_cell(lines->out, i, tm_text_string(&cell));
    }
    tm_release(lines->pool, cell.data);
}

void tm_gc_lines_add(struct tm_gc_lines *lines, const struct tm_summary *summary, const struct tm_collection *row)
{
    struct tm_value cells[TM_GC_COLUMNS];
    tm_collection_cells(summary, row, cells);
    if (lines->format == TM_ROWS_TEXT) {
        put_text_line(lines, row);
    } else if (lines->format == TM_ROWS_CSV) {
        tm_put_csv_row(lines->out, cells, TM_GC_COLUMNS);
    } else {
        tm_put_json_object(lines->out, tm_gc_column_names, cells, TM_GC_COLUMNS);
        tm_put_char(lines->out, '\n');
    }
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
                "); paused %.3f ms (%.1f%%), p50 %.3f ms, p99 %.3f ms, longest %.3f ms; peak heap ",
                lines->by_generation[0], lines->by_generation[1], lines->by_generation[2], (double)pauses.total / 1e6,
                tm_percent(pauses.total, duration), (double)pauses.p50 / 1e6, (double)pauses.p99 / 1e6,
                (double)pauses.max / 1e6);
        tm_put_value_plain(&text, tm_bytes(lines->peak));
    }
    return tm_text_string(&text);
}
