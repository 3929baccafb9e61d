/* call_findings.c: the findings `repeated-call` and `slow-call`. */
#include "topics/findings/finder.h"
#include "topics/requests/requests.h"

enum {
    /* A page may need a handful of lookups. Ten of the same call come from a loop. */
    FEWEST_REPEATS = 10,
    /* The time around a quick call, such as building its command, is not in its figure, so a small share counts. */
    REPEATED_PERCENT = 5,
    /* Below this, a faster call would hardly change the route. */
    SLOW_PERCENT = 25,
    /* The first call also opens a connection and compiles code, so one call alone has to be far slower. */
    SLOW_SINGLE_CALL_NS = 10 * TM_SLOW_CALL_NS,
    /* So many slow calls are no accident, even where most are quick. */
    MANY_SLOW_CALLS = 5,
    LONGEST_SHOWN_NAME = 110,
    LONGEST_SHOWN_COLUMNS = 30,
};

/* A long list of columns would hide the table and the condition. */
static const char *short_name(struct tm_pool *pool, const char *name)
{
    const char *from = tm_starts_with(name, "SELECT ") ? strstr(name, " FROM ") : NULL;
    if (strlen(name) > LONGEST_SHOWN_NAME && from && from - name > LONGEST_SHOWN_COLUMNS)
        name = tm_format(pool, "SELECT ...%s", from);
    if (strlen(name) <= LONGEST_SHOWN_NAME)
        return name;
    int size = LONGEST_SHOWN_NAME;
    while (size && (name[size] & 0xC0) == 0x80)
        size--;
    return tm_format(pool, "%.*s...", size, name);
}

struct suspect {
    const struct tm_request_table *table;
    const struct tm_route_row *route;
    const struct tm_route_call *call;
};

/* `finding` has its kind, time and advice, and as its message what the route does. */
static void add(struct tm_search *search, struct suspect suspect, struct tm_finding finding)
{
    const struct tm_route_row *route = suspect.route;
    const struct tm_route_call *call = suspect.call;
    struct tm_text message = {.pool = search->pool};
    tm_put(&message, route->route);
    if (suspect.table->has_several_processes)
        tm_putf(&message, " (process %u)", route->pid);
    tm_putf(&message, " %s (%.0f%% of its time)", finding.message,
            TM_MIN(tm_percent(call->figures.time, route->total), 100));
    if (call->method)
        tm_putf(&message, ", in %s", call->method);
    tm_putf(&message, ": %s", short_name(search->pool, call->name));
    finding.message = tm_text_string(&message);
    finding.command =
        TM_COMMAND(search, "requests", "--calls", "--request", route->route, TM_IN_PROCESS(search, route->pid));
    finding.place = (struct tm_finding_place){.profile = "latency", .route = route->route, .function = call->method};
    tm_add_finding(search, finding);
}

static const struct wording {
    const char *noun, *if_repeated, *if_slow;
} wordings[TM_CALLEE_KINDS] = {
    [TM_CALLEE_SPAN] = {"span", "Do its work for all items at once, or overlap the spans.",
                        "Look at what runs or waits inside that span."},
    [TM_CALLEE_STATEMENT] = {"statement", "Do it for all rows in one statement, with a join, Include or a batch.",
                             "Read its plan with EXPLAIN, and look for a missing index or a lock."},
    [TM_CALLEE_HTTP] = {"HTTP call", "Ask for all items in one call, or cache the answers.",
                        "Look at that service; meanwhile cache its answers or overlap the calls."},
    [TM_CALLEE_RPC] = {"gRPC call", "Ask for all items in one call, or cache the answers.",
                       "Look at that service; meanwhile cache its answers or overlap the calls."},
};

static void find_repeated(struct tm_search *search, struct suspect suspect)
{
    const struct tm_call_figures *figures = &suspect.call->figures;
    const struct wording *wording = &wordings[suspect.call->kind];
    int64_t repeats = figures->count / figures->requests;
    double share = tm_percent(figures->own_time, suspect.route->total);
    bool matters = share >= REPEATED_PERCENT;
    if (suspect.call->kind == TM_CALLEE_SPAN) /* it may only mark the steps of ordinary work */
        matters = share >= SLOW_PERCENT && suspect.route->p50 >= TM_SLOW_CALL_NS;
    if (repeats < FEWEST_REPEATS || !matters)
        return;
    const char *deed = tm_format(search->pool, "repeats one %s %s times a request, for %s", wording->noun,
                                 tm_count_in_words(search->pool, repeats),
                                 tm_time_in_words(search->pool, figures->time / figures->requests));
    add(search, suspect,
        (struct tm_finding){.kind = TM_FINDING_REPEATED_CALL,
                            .time = figures->own_time,
                            .message = deed,
                            .advice = wording->if_repeated});
}

static bool is_slow(const struct tm_call_figures *figures)
{
    if (figures->slow_count == 1)
        return figures->count == 1 && figures->time >= SLOW_SINGLE_CALL_NS;
    return figures->slow_count > figures->count / 2 || figures->slow_count >= MANY_SLOW_CALLS;
}

static void find_slow(struct tm_search *search, struct suspect suspect)
{
    const struct tm_call_figures *figures = &suspect.call->figures;
    const struct wording *wording = &wordings[suspect.call->kind];
    if (!is_slow(figures) || tm_percent(figures->slow_time, suspect.route->total) < SLOW_PERCENT)
        return;
    const char *deed = tm_format(search->pool, "spends %s on average, and up to %s, on one %s",
                                 tm_time_in_words(search->pool, figures->time / figures->count),
                                 tm_time_in_words(search->pool, figures->longest), wording->noun);
    add(search, suspect,
        (struct tm_finding){
            .kind = TM_FINDING_SLOW_CALL, .time = figures->slow_time, .message = deed, .advice = wording->if_slow});
}

static void find(struct tm_search *search)
{
    const struct tm_request_table *table = tm_search_ask(search, &tm_requests_topic, NULL);
    if (!table)
        return;
    TM_EACH(const struct tm_route_row, route, &table->routes) {
        TM_EACH(const struct tm_route_call, call, &route->calls) {
            if (route->is_connection || strcmp(call->name, TM_OTHER_CALLS) == 0)
                continue;
            struct suspect suspect = {.table = table, .route = route, .call = call};
            find_repeated(search, suspect);
            find_slow(search, suspect);
        }
    }
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_topic(pool, &tm_requests_topic, question, read);
}

const struct tm_finder tm_call_finder = {.plan = plan, .find = find};
