/* slow_finding.c: the finding `slow-request`, for a route that is slow or a request that hangs. */
#include "event/request_events.h"
#include "names/recorder_frames.h"
#include "topics/findings/finder.h"
#include "topics/functions/view.h"
#include "topics/requests/requests.h"

enum {
    SLOW_MEDIAN = 50 * 1000 * 1000,
    /* A busy service always has requests open when a recording stops. One hangs if nothing has moved in it for this
     * long, and for so many times the longest of its kind. */
    SHORTEST_HANG = 1000 * 1000 * 1000,
    HANG_FACTOR = 2,
    SECOND_CAUSE_PERCENT = 25, /* less would not change what to do */
    LONGEST_CALL = 60,         /* bytes of a statement that a message has room for */
};

struct activity {
    const char *mark; /* the leaf in `latency` */
    const char *words, *advice;
};

static const struct activity activities[TM_TIME_KINDS] = {
    [TM_TIME_RUNNING] = {.words = "computing",
                         .advice = "Make that code faster, cache its result, or move it out of the request."},
    [TM_TIME_AWAIT] = {.mark = "[await]",
                       .words = "awaiting",
                       .advice = "Speed up or cache what it awaits, or start independent waits together."},
    [TM_TIME_BLOCKED] = {.mark = "[blocked]",
                         .words = "blocked",
                         .advice = "Shorten that wait, or await it so that it holds no thread."},
    [TM_TIME_GC] = {.mark = TM_GC_MARK,
                    .words = "paused for garbage collection",
                    .advice = "Allocate less, so that collections are fewer or shorter."},
};
static const struct activity queued = {
    .mark = "[queued]", .words = "waiting for a thread", .advice = "Find what blocks the pool's threads."};

/* Its key is all but `time`, and has no padding. */
struct cause {
    const struct activity *activity;
    uint32_t method, call; /* texts of the profile's tree, or 0 */
    int64_t time;
};

struct explanation {
    struct cause first, second;
    int64_t total, recorder;
};

/* NULL if the trace does not show what the request did. */
static const struct activity *activity_of(const char *leaf)
{
    if (strcmp(leaf, "[unknown]") == 0)
        return NULL;
    for (size_t kind = 0; kind < TM_TIME_KINDS; kind++)
        if (activities[kind].mark && strcmp(leaf, activities[kind].mark) == 0)
            return &activities[kind];
    return strcmp(leaf, queued.mark) == 0 ? &queued : &activities[TM_TIME_RUNNING];
}

static const char *step_text(const struct tm_view *view, size_t step)
{
    return tm_view_text(view, view->steps.at[step].function);
}

/* Of the stack that was loaded last. */
static struct cause cause_of(struct tm_view *view)
{
    size_t leaf = view->steps.count - 1;
    struct cause cause = {.activity = activity_of(step_text(view, leaf)),
                          .method = tm_view_owner(view, view->steps.count).name};
    for (size_t step = 0; step < leaf; step++)
        if (tm_is_callee_mark(step_text(view, step)))
            cause.call = view->steps.at[step].function;
    return cause;
}

static struct explanation explain(struct tm_search *search, const struct tm_profile *profile, struct tm_route_id route)
{
    struct explanation explanation = {0};
    if (!profile)
        return explanation;
    struct tm_view view = tm_view_make(search->pool, profile, search->question.view);
    struct tm_table causes = tm_table_make(search->pool, offsetof(struct cause, time), sizeof(struct cause));
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        if (sample->key.route.index != route.index)
            continue;
        int64_t time = sample->values[profile->column_count - 1];
        tm_view_load(&view, sample->key.stack);
        struct cause key = cause_of(&view);
        explanation.total = tm_add(explanation.total, time);
        if (strcmp(step_text(&view, view.steps.count - 1), TM_RECORDER_MARK) == 0) {
            explanation.recorder = tm_add(explanation.recorder, time);
        } else if (key.activity) {
            struct cause *cause = tm_table_put(&causes, &key);
            cause->time = tm_add(cause->time, time);
        }
    }
    TM_EACH_ROW(const struct cause, cause, &causes) {
        if (cause->time > explanation.first.time) {
            explanation.second = explanation.first;
            explanation.first = *cause;
        } else if (cause->time > explanation.second.time) {
            explanation.second = *cause;
        }
    }
    return explanation;
}

static void put_call(struct tm_text *text, const char *frame)
{
    const char *name = strchr(frame, ' ') + 1;
    struct tm_span rest = {(const uint8_t *)name, strlen(name)};
    while (rest.size && (const char *)rest.data - name < LONGEST_CALL)
        tm_next_rune(&rest);
    tm_putf(text, " `%.*s%s`", (int)((const char *)rest.data - name), name, rest.size ? "..." : "");
}

static void put_cause(struct tm_text *text, const struct tm_profile *profile, struct cause cause, int64_t total)
{
    tm_putf(text, "%.0f%% %s", tm_percent(cause.time, total), cause.activity->words);
    if (cause.call && cause.activity != &activities[TM_TIME_RUNNING]) {
        tm_put(text, cause.activity == &activities[TM_TIME_AWAIT] ? "" : " on");
        put_call(text, tm_tree_text(profile->tree, cause.call));
    }
    if (cause.method)
        tm_putf(text, " in %s", tm_tree_text(profile->tree, cause.method));
}

static const char *title_of(struct tm_search *search, const struct tm_request_table *table, const char *route,
                            uint32_t pid)
{
    return table->has_several_processes ? tm_format(search->pool, "%s of process %u", route, pid) : route;
}

static void judge_route(struct tm_search *search, const struct tm_request_table *table, const struct tm_route_row *row)
{
    struct tm_pool *pool = search->pool;
    const char *name = "latency";
    const struct tm_profile *profile = tm_search_profile(search, name);
    struct explanation why = explain(search, profile, row->id);
    double own_share = 1 - tm_percent(why.recorder, why.total) / 100;
    if ((double)row->p50 * own_share < SLOW_MEDIAN)
        return;
    bool is_computing =
        !why.first.time && row->costs[TM_COST_CPU] != TM_UNKNOWN && row->costs[TM_COST_CPU] >= row->total / 2;
    if (is_computing) { /* by the kernel's samples, which `latency` does not use */
        name = "cpu";
        profile = tm_search_profile(search, name);
        why = explain(search, profile, row->id);
        why.total = TM_MAX(why.total, row->total);
    }

    struct tm_finding finding = {
        .kind = TM_FINDING_SLOW_REQUEST,
        .time = row->total - TM_MIN(why.recorder, row->total),
        .advice = "To see what it waits for, record with `tracemill record PID -p latency`.",
        .command = TM_COMMAND(search, "requests", "--request", row->route, TM_IN_PROCESS(search, row->pid)),
        .place.route = row->route,
    };
    struct tm_text message = {.pool = pool};
    tm_put(&message, title_of(search, table, row->route, row->pid));
    if (row->count == 1)
        tm_putf(&message, " took %s in its one request", tm_time_in_words(pool, row->p50));
    else
        tm_putf(&message, " takes a median of %s over %s requests", tm_time_in_words(pool, row->p50),
                tm_count_in_words(pool, row->count));
    if (why.first.time) {
        tm_put(&message, ": ");
        put_cause(&message, profile, why.first, why.total);
        finding.advice = why.first.activity->advice;
        finding.command =
            TM_COMMAND(search, "tree", "-p", name, "--request", row->route, TM_IN_PROCESS(search, row->pid));
        finding.place.profile = name;
        finding.place.function = why.first.method ? tm_tree_text(profile->tree, why.first.method) : NULL;
    }
    if (why.second.time && tm_percent(why.second.time, why.total) >= SECOND_CAUSE_PERCENT) {
        tm_put(&message, ", and ");
        put_cause(&message, profile, why.second, why.total);
    }
    tm_put_char(&message, '.');
    finding.message = tm_text_string(&message);
    tm_add_finding(search, finding);
}

/* An open span may not have its display name yet, so its kind is all routes that start with its name. */
static bool hangs(const struct tm_request_table *table, const struct tm_slow_request *request)
{
    if (!request->is_open || request->quiet < SHORTEST_HANG)
        return false;
    TM_EACH(const struct tm_route_row, row, &table->routes) {
        size_t size = strlen(request->route);
        bool is_of_its_kind = tm_starts_with(row->route, request->route) && strchr(" ", row->route[size]);
        if (is_of_its_kind && request->quiet / HANG_FACTOR < row->longest)
            return false;
    }
    return true;
}

static const char *option_time(struct tm_pool *pool, int64_t time)
{
    struct tm_text text = {.pool = pool};
    tm_put_ms(&text, time / 1000 * 1000);
    tm_put(&text, "ms");
    return tm_text_string(&text);
}

static void report_hang(struct tm_search *search, const struct tm_request_table *table,
                        const struct tm_slow_request *request)
{
    struct tm_pool *pool = search->pool;
    int64_t count = 0;
    int64_t time = 0;
    TM_EACH(const struct tm_slow_request, other, &table->slowest) {
        if (other->route == request->route && hangs(table, other)) {
            count++;
            time = tm_add(time, other->duration);
        }
    }
    struct tm_text message = {.pool = pool};
    tm_putf(&message, "%s may hang: %s still open after %s, when the recording ended",
            title_of(search, table, request->route, request->pid),
            count == 1 ? "a request was" : "several requests were, the oldest",
            tm_time_in_words(pool, request->duration));
    const char *words = activities[request->mostly].words;
    if (words)
        tm_putf(&message, ". It was %s%s%s", words, request->method ? " in " : "",
                request->method ? request->method : "");
    tm_put_char(&message, '.');
    int64_t end = tm_add(request->start, request->duration);
    struct tm_finding finding = {
        .kind = TM_FINDING_SLOW_REQUEST,
        .time = time,
        .message = tm_text_string(&message),
        .advice = "Find what it never gets, and give that wait or loop a timeout.",
        .command = TM_COMMAND(search, "requests", "--request", request->route, TM_IN_PROCESS(search, request->pid)),
        .place = {.route = request->route, .function = request->method, .from = request->start, .to = end},
    };
    if (words)
        finding.command = TM_COMMAND(search, "tree", "-p", "latency", "--request", request->route, "--from",
                                     option_time(pool, request->start), "--to", option_time(pool, end),
                                     TM_IN_PROCESS(search, request->pid));
    tm_add_finding(search, finding);
}

/* A benchmark's iterations are made to be long. */
static bool serves_clients(const char *route)
{
    return !tm_starts_with(route, TM_BENCHMARK_PROVIDER);
}

static void find(struct tm_search *search)
{
    const struct tm_request_table *table = tm_search_ask(search, &tm_requests_topic, NULL);
    if (!table)
        return;
    /* Routes come by total time, so once one is found, only those that take longer than its stake can be worse. */
    int64_t worst = 0;
    TM_EACH(const struct tm_route_row, row, &table->routes) {
        if (row->p50 < SLOW_MEDIAN || row->total <= worst || row->is_connection || !serves_clients(row->route))
            continue;
        size_t before = search->findings.count;
        judge_route(search, table, row);
        if (search->findings.count > before)
            worst = TM_MAX(worst, search->findings.at[before].time);
    }
    /* The end of a request may be among events that were lost. */
    if (search->trace->summary->events_lost)
        return;
    TM_EACH(const struct tm_slow_request, request, &table->slowest) {
        if (hangs(table, request) && serves_clients(request->route)) {
            report_hang(search, table, request);
            return;
        }
    }
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_topic(pool, &tm_requests_topic, question, read);
}

const struct tm_finder tm_slow_request_finder = {.plan = plan, .find = find};
