#include "table/grid.h"

#include "base/escape.h"
#include "table/fit.h"

enum {
    GAP = 2,
    FOLD_INDENT = 4,
    /* Text in a narrower column would say too little. */
    NARROWEST_TEXT = 22,
    /* Without a terminal, a longer cell sticks out, so that one long name does not widen every row. */
    WIDEST_COLUMN = 64,
};

struct column {
    enum tm_cell_kind kind;
    size_t wanted, width;
    tm_strings lines; /* of the cell that is being written */
};

/* Columns that share a line. */
struct band {
    size_t first, end, indent;
};

struct layout {
    struct tm_pool *pool;
    struct column *columns;
    TM_VEC(struct band) bands;
    bool cuts;
};

static struct column *measure_columns(struct tm_pool *pool, const struct tm_grid *grid)
{
    struct column *columns = TM_ARRAY(pool, struct column, grid->column_count);
    for (size_t i = 0; i < grid->cells.count; i++) {
        struct column *column = &columns[i % grid->column_count];
        size_t width = tm_display_width(grid->cells.at[i].text);
        column->wanted = TM_MAX(column->wanted, width);
        column->kind = TM_MAX(column->kind, grid->cells.at[i].kind);
    }
    return columns;
}

static size_t least_width(const struct column *column)
{
    return column->kind == TM_CELL_FIGURE ? column->wanted : TM_MIN(column->wanted, NARROWEST_TEXT);
}

/* Hands out the spare room evenly among the columns that want more. */
static void widen_columns(struct column *columns, struct band band, size_t spare)
{
    for (bool widened = true; widened;) {
        widened = false;
        for (size_t i = band.first; i < band.end && spare; i++) {
            if (columns[i].width < columns[i].wanted) {
                columns[i].width++;
                spare--;
                widened = true;
            }
        }
    }
}

static void fit_columns(struct layout *layout, size_t count, size_t width)
{
    for (size_t next = 0; next < count;) {
        struct band band = {.first = next, .indent = next ? FOLD_INDENT : 0};
        size_t used = band.indent;
        for (; next < count; next++) {
            struct column *column = &layout->columns[next];
            column->width = least_width(column);
            bool is_first = next == band.first;
            size_t needed = column->width + (is_first ? 0 : GAP);
            if (!is_first && used + needed > width)
                break;
            used += needed;
        }
        band.end = next;
        widen_columns(layout->columns, band, width - TM_MIN(used, width));
        TM_PUSH(layout->pool, &layout->bands, band);
    }
}

static void keep_columns_whole(struct layout *layout, size_t count)
{
    for (size_t i = 0; i < count; i++)
        layout->columns[i].width = TM_MIN(layout->columns[i].wanted, WIDEST_COLUMN);
    TM_PUSH(layout->pool, &layout->bands, (struct band){.end = count});
}

static void take_cell(const struct layout *layout, struct column *column, const char *text)
{
    bool is_too_wide = layout->cuts && tm_display_width(text) > column->width;
    if (is_too_wide && column->kind == TM_CELL_PROSE) {
        column->lines = tm_fit_prose(layout->pool, text, column->width);
        return;
    }
    column->lines.count = 0;
    TM_PUSH(layout->pool, &column->lines, is_too_wide ? tm_fit_name(layout->pool, text, column->width) : text);
}

/* A line does not end in spaces, and one without any text is left out. */
static void put_line(struct tm_text *out, const struct column *columns, struct band band, size_t line)
{
    size_t spaces = band.indent;
    bool has_text = false;
    for (size_t i = band.first; i < band.end; i++) {
        const struct column *column = &columns[i];
        const char *text = line < column->lines.count ? column->lines.at[line] : "";
        size_t width = tm_display_width(text);
        size_t padding = column->width - TM_MIN(width, column->width);
        size_t before = column->kind == TM_CELL_FIGURE ? padding : 0;
        spaces += before;
        if (*text) {
            tm_put_spaces(out, spaces);
            tm_put(out, text);
            spaces = 0;
            has_text = true;
        }
        spaces += padding - before + GAP;
    }
    if (has_text)
        tm_put_char(out, '\n');
}

static void put_row(struct tm_text *out, const struct layout *layout, const struct tm_cell *cells)
{
    TM_EACH(const struct band, band, &layout->bands) {
        size_t line_count = 0;
        for (size_t i = band->first; i < band->end; i++) {
            take_cell(layout, &layout->columns[i], cells[i].text);
            line_count = TM_MAX(line_count, layout->columns[i].lines.count);
        }
        for (size_t line = 0; line < line_count; line++)
            put_line(out, layout->columns, *band, line);
    }
}

void tm_put_grid(struct tm_pool *pool, struct tm_text *out, const struct tm_grid *grid, size_t width)
{
    struct layout layout = {.pool = pool, .columns = measure_columns(pool, grid), .cuts = width != 0};
    if (layout.cuts)
        fit_columns(&layout, grid->column_count, width);
    else
        keep_columns_whole(&layout, grid->column_count);
    for (size_t first = 0; first < grid->cells.count; first += grid->column_count)
        put_row(out, &layout, &grid->cells.at[first]);
}
