#include "fleet/store/label_columns.h"

#include <strings.h>

#include "base/escape.h"

void tm_label_columns_cover(struct tm_pool *pool, struct tm_label_columns *columns, const struct tm_entry *entry)
{
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        if (!tm_entry_label(&(struct tm_entry){.labels = columns->keys}, label->key))
            tm_labels_set(pool, &columns->keys, tm_span_of(label->key), tm_span_of(""));
}

/* Case does not count, as in SQL. */
static bool is_taken(const tm_strings *header, const char *name)
{
    TM_EACH(const char *const, known, header)
        if (strcasecmp(*known, name) == 0)
            return true;
    return false;
}

void tm_label_columns_name(struct tm_pool *pool, const struct tm_label_columns *columns, tm_strings *header)
{
    TM_EACH(const struct tm_entry_label, label, &columns->keys) {
        const char *name = label->key;
        while (is_taken(header, name))
            name = tm_format(pool, "label_%s", name);
        TM_PUSH(pool, header, name);
    }
}

void tm_put_label_cells(struct tm_text *out, const struct tm_label_columns *columns, const struct tm_entry *entry)
{
    TM_EACH(const struct tm_entry_label, label, &columns->keys) {
        const char *value = tm_entry_label(entry, label->key);
        tm_put_char(out, ',');
        if (value)
            tm_put_csv(out, value);
    }
}
