#include "topics/events/list.h"

#include <stdlib.h>

#include "base/escape.h"
#include "event/activity.h"
#include "io/spool.h"
#include "normalize/naming/stack_ends.h"
#include "table/rows.h"
#include "topics/events/collect.h"
#include "topics/events/print_fields.h"
#include "transform/rename.h"

enum { SPOOL_BATCH = 64 * 1024 };
enum { LONGEST_LIST_OF_PROVIDERS = 1500 };
enum { LEADING_COLUMNS = 6, MOST_COLUMNS = 9 };

#define ACTIVITY_COLUMN "activity_id"
#define RELATED_COLUMN "related_activity_id"

struct tm_event_printer {
    struct tm_pool *pool;
    struct tm_listing listing;
    struct tm_sink *sink;
    struct tm_rows rows; /* for every format but text, whose rows have a layout of their own */
    bool live, headed, source_names;
    struct tm_renamer renamer;
    struct tm_field_decoder *decoder;
    struct tm_text cell, activity, related;
    tm_strings stack; /* of the row being printed, innermost first */
    /* Rows that wait for names: each is a tm_listed_event and its payload. */
    struct tm_spool spool;
    struct tm_text batch;
    struct tm_error spool_error;
};

static struct tm_value id_value(uint32_t id)
{
    return tm_int(id == TM_NO_ID ? TM_UNKNOWN : id);
}

/* The value holds until `buffer` is used again. */
static struct tm_value activity_value(struct tm_text *buffer, const uint8_t *id)
{
    if (!tm_activity_id_is_set(id))
        return tm_string(NULL);
    buffer->size = 0;
    tm_put_guid(buffer, id);
    return tm_string(tm_text_string(buffer));
}

static void begin_rows(struct tm_rows *rows, bool stacks)
{
    const char *columns[MOST_COLUMNS] = {"time_ms", "provider", "name", "pid", "tid", "fields"};
    size_t count = LEADING_COLUMNS;
    if (stacks)
        columns[count++] = "stack";
    columns[count++] = ACTIVITY_COLUMN;
    columns[count++] = RELATED_COLUMN;
    tm_rows_begin(rows, columns, count);
}

static void put_header(struct tm_event_printer *printer)
{
    if (printer->headed)
        return;
    printer->headed = true;
    if (printer->rows.format == TM_TABLE_TEXT)
        tm_put(printer->rows.out, "   Time (ms)      PID      TID  Event\n");
    else
        begin_rows(&printer->rows, printer->listing.stacks);
}

static void put_aligned(struct tm_text *out, struct tm_text *cell, size_t width)
{
    tm_put_spaces(out, width - TM_MIN(width, cell->size));
    tm_put(out, tm_text_string(cell));
    cell->size = 0;
}

static void put_activity_pair(struct tm_text *out, const char *name, const uint8_t *id, uint32_t pid)
{
    if (!tm_activity_id_is_set(id))
        return;
    tm_putf(out, "  %s=", name);
    tm_put_activity(out, id, pid);
}

static void put_text_row(struct tm_event_printer *printer, const struct tm_listed_event *event,
                         const struct tm_decoded_field *fields)
{
    struct tm_text *out = tm_sink_text(printer->sink), *cell = &printer->cell;
    tm_put_ms(cell, event->time);
    put_aligned(out, cell, 12);
    const uint32_t ids[] = {event->pid, event->tid};
    for (size_t i = 0; i < TM_COUNT(ids); i++) {
        tm_put_char(cell, ' ');
        if (ids[i] == TM_NO_ID)
            tm_put_char(cell, '-');
        else
            tm_put_int(cell, ids[i]);
        put_aligned(out, cell, 9);
    }
    tm_put(out, "  ");
    tm_put_plain(out, event->type->provider);
    tm_put_char(out, '/');
    tm_put_plain(out, event->type->name);
    TM_EACH_DECODED(field, fields)
    {
        tm_put(out, "  ");
        tm_put_plain(out, field->name);
        tm_put_char(out, '=');
        const char *word = tm_enumeration_word(event->type, field);
        if (word)
            tm_put(out, word);
        else
            tm_put_field_plain(out, field, cell);
    }
    put_activity_pair(out, ACTIVITY_COLUMN, event->activity.own, event->pid);
    put_activity_pair(out, RELATED_COLUMN, event->activity.related, event->pid);
    tm_put_char(out, '\n');
    TM_EACH(const char *, frame, &printer->stack) {
        tm_put_spaces(out, 34);
        tm_put(out, "at ");
        tm_put_plain(out, *frame);
        tm_put_char(out, '\n');
    }
}

static void add_row(struct tm_event_printer *printer, const struct tm_listed_event *event,
                    const struct tm_decoded_field *fields)
{
    tm_put_field_json(&printer->cell, fields);
    struct tm_value values[MOST_COLUMNS] = {
        tm_ms(event->time),           tm_string(event->type->provider),
        tm_string(event->type->name), id_value(event->pid),
        id_value(event->tid),         {.kind = TM_VALUE_JSON, .text = tm_text_string(&printer->cell)}};
    size_t count = LEADING_COLUMNS;
    if (printer->listing.stacks)
        values[count++] = tm_list(&printer->stack);
    values[count++] = activity_value(&printer->activity, event->activity.own);
    values[count] = activity_value(&printer->related, event->activity.related);
    tm_rows_add(&printer->rows, values);
}

static void print_row(void *context, const struct tm_listed_event *event)
{
    struct tm_event_printer *printer = context;
    const struct tm_decoded_field *fields =
        tm_decode_fields(printer->decoder, event->schema, event->payload, (unsigned)event->pointer_size);
    put_header(printer);
    printer->cell.size = 0;
    if (printer->rows.format == TM_TABLE_TEXT)
        put_text_row(printer, event, fields);
    else
        add_row(printer, event, fields);
    if (printer->live)
        tm_sink_flush(printer->sink);
}

static void write_batch(struct tm_event_printer *printer)
{
    if (printer->batch.size && !printer->spool_error.kind)
        tm_spool_write(&printer->spool, printer->batch.data, printer->batch.size, &printer->spool_error);
    printer->batch.size = 0;
}

static void spool_row(void *context, const struct tm_listed_event *event)
{
    struct tm_event_printer *printer = context;
    if (printer->batch.size >= SPOOL_BATCH)
        write_batch(printer);
    tm_put_bytes(&printer->batch, event, sizeof *event);
    tm_put_bytes(&printer->batch, event->payload.data, event->payload.size);
}

/* False, and no ids, if a filter is a name: names are known only after the pass. */
static bool take_ids(struct tm_pool *pool, const tm_strings *filters, tm_ids *ids)
{
    TM_EACH(const char *const, filter, filters) {
        char *end;
        unsigned long long id = strtoull(*filter, &end, 10);
        if (end == *filter || *end || id >= TM_NO_ID) {
            ids->count = 0;
            return false;
        }
        TM_PUSH(pool, ids, (uint32_t)id);
    }
    return true;
}

struct tm_event_printer *tm_events_begin(struct tm_pool *pool, struct tm_event_list_options options,
                                         struct tm_read_options *read)
{
    struct tm_event_printer *printer = TM_NEW(pool, struct tm_event_printer);
    printer->pool = printer->cell.pool = printer->spool.pool = printer->batch.pool = pool;
    printer->activity.pool = printer->related.pool = pool;
    printer->sink = options.sink;
    printer->rows = (struct tm_rows){.pool = pool, .out = tm_sink_text(options.sink), .format = options.format};
    printer->source_names = options.source_names;
    printer->live = options.live;
    printer->decoder = tm_field_decoder_create(pool);
    struct tm_listing *listing = &printer->listing;
    *listing =
        (struct tm_listing){.matches = options.choice.matches, .stacks = options.choice.stacks, .context = printer};
    bool at_once = take_ids(pool, &read->processes, &listing->pids) && take_ids(pool, &read->threads, &listing->tids) &&
                   !listing->stacks;
    listing->take = at_once ? print_row : spool_row;
    tm_add_collector(&read->session, &tm_listing_collector, listing);
    read->session.needs |= TM_NEED_EVENTS | (listing->stacks ? TM_NEED_TOTALS : 0);
    return printer;
}

static void name_stack(struct tm_event_printer *printer, struct tm_trace *trace, struct tm_site_id site)
{
    printer->stack.count = 0;
    struct tm_node_id stack = site.index ? tm_event_stack(trace->namer, site) : (struct tm_node_id){0};
    if (printer->source_names)
        stack = tm_rename_stack(&printer->renamer, stack);
    while (stack.index) {
        struct tm_stack_node node = tm_tree_node(trace->tree, stack);
        TM_PUSH(printer->pool, &printer->stack, tm_frame_name(trace->tree, node.frame));
        stack = node.parent;
    }
}

static bool print_spooled(struct tm_event_printer *printer, struct tm_trace *trace, struct tm_error *error)
{
    bool on_disk = printer->spool.size || printer->spool_error.kind;
    if (on_disk)
        write_batch(printer);
    if (printer->spool_error.kind) {
        *error = printer->spool_error;
        return false;
    }
    struct tm_source *rows =
        on_disk ? tm_source_of_region(printer->pool, (struct tm_region){printer->spool.fd, 0, printer->spool.size})
                : tm_source_of_bytes(printer->pool, tm_text_span(&printer->batch));
    printer->renamer = (struct tm_renamer){.tree = trace->tree};
    struct tm_listed_event event;
    for (struct tm_span head; (head = tm_source_peek(rows, sizeof event)).size >= sizeof event;) {
        memcpy(&event, head.data, sizeof event);
        tm_source_take(rows, sizeof event);
        struct tm_span payload = tm_source_peek(rows, event.payload.size);
        if (payload.size < event.payload.size)
            break;
        event.payload.data = payload.data;
        if (tm_thread_is_chosen(trace->choice, event.thread)) {
            name_stack(printer, trace, event.site);
            print_row(printer, &event);
        }
        tm_source_take(rows, event.payload.size);
    }
    if (rows->error.kind)
        *error = rows->error;
    return !rows->error.kind;
}

bool tm_events_check_match(const struct tm_event_printer *printer, const struct tm_trace *trace, struct tm_error *error)
{
    if (tm_listing_matched(trace->result))
        return true;
    const struct tm_summary *summary = trace->summary;
    struct tm_text providers = {.pool = printer->pool};
    TM_EACH(const struct tm_event_count, count, &summary->counts)
        if (providers.size < LONGEST_LIST_OF_PROVIDERS &&
            (count == summary->counts.at || strcmp(count[-1].provider, count->provider) != 0))
            tm_put_item(&providers, count->provider);
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no event matches '%s'; leave out --match to see their names. Its providers are: %s",
                   printer->listing.matches.at[0], providers.size ? tm_text_string(&providers) : "none");
}

bool tm_events_end(struct tm_event_printer *printer, struct tm_trace *trace, struct tm_error *error)
{
    printer->live = false;
    put_header(printer);
    return !printer->batch.size || print_spooled(printer, trace, error);
}
