#include "cli/event_counts.h"

#include "cli/event_trace.h"
#include "normalize/collect/listing.h"
#include "topics/events/counts.h"

static void count_event(void *tally, const struct tm_listed_event *event)
{
    tm_event_tally_add(tally, event->type->provider, event->type->name, event->thread);
}

static bool print_counts(struct tm_call *call, const struct tm_printing_options *options,
                         const struct tm_summary *summary, struct tm_error *error)
{
    static const struct tm_report_column table[] = {
        {.key = "count", .title = "Count"},
        {.key = "provider", .title = "Provider"},
        {.key = "name", .title = "Name"},
    };
    struct tm_printing printing;
    if (!tm_call_begin_report(call, options, &printing, error))
        return false;
    tm_report_fact(printing.report, "events", "Events", tm_int(summary->events));
    tm_report_main(printing.report, "counts");
    TM_REPORT_TABLE(printing.report, "counts", "By provider and name", table);
    TM_EACH(const struct tm_event_count, row, &summary->counts)
        if (row->count)
            TM_REPORT_ROW(printing.report, tm_int(row->count), tm_string(row->provider), tm_string(row->name));
    tm_report_end(printing.report);
    return tm_call_end_report(call, &printing, error);
}

bool tm_count_events(struct tm_call *call, struct tm_read_options *read, const struct tm_printing_options *options,
                     struct tm_error *error)
{
    struct tm_table *tally = TM_NEW(call->pool, struct tm_table);
    *tally = tm_event_tally_make(call->pool);
    bool filtered = read->processes.count || read->threads.count || read->session.from.given || read->session.to.given;
    if (filtered) {
        read->session.listing = TM_NEW(call->pool, struct tm_listing);
        *read->session.listing = (struct tm_listing){.take = count_event, .context = tally};
        read->session.needs |= TM_NEED_LISTING;
    }
    struct tm_trace *trace = tm_read_event_trace(call, read, error);
    if (!trace)
        return false;
    struct tm_summary summary = *trace->summary;
    if (filtered)
        tm_keep_chosen_counts(call->pool, &summary, trace->choice, tally);
    return print_counts(call, options, &summary, error);
}
