#include "topics/gc/table.h"
#include "write/formats.h"

void tm_gc_csv_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    tm_put_csv_header(out, tm_gc_column_names, TM_GC_COLUMNS);
    TM_EACH(const struct tm_collection, row, output->collections) {
        struct tm_value cells[TM_GC_COLUMNS];
        tm_collection_cells(output->summary, row, cells);
        tm_put_csv_row(out, cells, TM_GC_COLUMNS);
    }
}
