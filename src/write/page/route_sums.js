// route_sums.js: the routes and their calls over a chosen span, as `tracemill requests --from --to` counts them.
/* exported routesInSpan */

/**
 * @typedef {object} Route A figure is null if the trace lacks its events.
 * @property {string} name
 * @property {number} request An index in `requests`. Several processes may have routes of one name.
 * @property {number} pid
 * @property {boolean} isConnection If so, its requests last for as long as a client likes.
 * @property {number} count
 * @property {number | null} total
 * @property {number | null} p50
 * @property {number | null} p99
 * @property {number | null} longest
 * @property {number | null} cpu
 * @property {number | null} awaiting
 * @property {number | null} blocked
 * @property {number | null} gc
 * @property {number | null} allocated In bytes.
 * @property {number | null} exceptions A count.
 */

/**
 * @typedef {object} Call The calls of one route that have one name.
 * @property {number} route An index in `routes`.
 * @property {string} name
 * @property {string} method The user's own that made them, over the whole trace; may be empty.
 * @property {number} count
 * @property {number} total
 * @property {number} longest
 */

/**
 * A request and its calls are in the bucket in which it started. Each table has the columns `row`, which is an index
 * in `routes` or `calls`, and `bucket`. Its times are in microseconds.
 * @typedef {object} RouteCells
 * @property {number} buckets How many there are.
 * @property {Record<string, number[]>} requests With `count`, `total`, `longest`, `awaiting`, `blocked` and `gc`.
 * @property {Record<string, number[]>} durations With `duration` and `count`; each route's shortest come first.
 * @property {Record<string, number[]>} calls With `count`, `total` and `longest`.
 * @property {Record<string, {samples: Samples, cells: Cells | null}>} costs The profiles behind a Route's figures.
 */

const MICROSECONDS_PER_MILLISECOND = 1000;

/**
 * @param {Record<string, number[]>} table
 * @param {string} column
 * @param {BucketSpan} span
 * @returns {number[]} By row, the sum of the column, or its largest value if it is `longest`. It has gaps.
 */
function sumColumn(table, column, span) {
    /** @type {number[]} */
    const sums = [];
    table.row.forEach((row, cell) => {
        if (isInSpan(span, table.bucket[cell])) {
            const [before, value] = [sums[row] ?? 0, table[column][cell]];
            sums[row] = column === "longest" ? Math.max(before, value) : before + value;
        }
    });
    return sums;
}

/**
 * @param {RouteCells} cells
 * @param {BucketSpan} span
 * @param {number} percent
 * @returns {number[]} By route, the shortest duration that this many of its requests do not exceed.
 */
function findPercentiles({ durations }, span, percent) {
    const missing = sumColumn(durations, "count", span).map((count) => Math.ceil((count * percent) / 100));
    /** @type {number[]} */
    const found = [];
    durations.row.forEach((route, cell) => {
        if (isInSpan(span, durations.bucket[cell]) && missing[route] > 0) {
            missing[route] -= durations.count[cell];
            found[route] = durations.duration[cell];
        }
    });
    return found;
}

/**
 * @param {RouteCells["costs"][string] | undefined} profile
 * @param {BucketSpan} span
 * @returns {number[]} By request, the last column of the profile. It has gaps.
 */
function sumCost(profile, span) {
    /** @type {number[]} */
    const sums = [];
    if (profile?.cells) {
        const { samples, cells } = profile;
        const values = cells.values[cells.values.length - 1];
        const own = spanInBuckets(span, cells.buckets);
        cells.sample.forEach((sample, cell) => {
            if (isInSpan(own, cells.bucket[cell])) {
                sums[samples.request[sample]] = (sums[samples.request[sample]] ?? 0) + values[cell];
            }
        });
    }
    return sums;
}

/**
 * @param {PageData} data
 * @param {RouteCells} cells
 * @param {BucketSpan} span In the buckets of `cells`.
 * @returns {{routes: Route[], calls: Call[]}} They have the indexes of the data's, so some have a count of 0.
 */
function routesInSpan(data, cells, span) {
    const milliseconds = (microseconds = 0) => microseconds / MICROSECONDS_PER_MILLISECOND;
    const [count, total, longest, awaiting, blocked, gc] = ["count", "total", "longest", "awaiting", "blocked", "gc"]
        .map((column) => sumColumn(cells.requests, column, span));
    const [p50, p99] = [50, 99].map((percent) => findPercentiles(cells, span, percent));
    const [cpu, allocated, exceptions] = ["cpu", "allocated", "exceptions"].map((cost) => sumCost(cells.costs[cost], span));
    const ifKnown = (/** @type {number | null} */ whole, part = 0) => (whole === null ? null : part);
    const routes = data.routes.map((route, row) => ({
        ...route,
        count: count[row] ?? 0,
        total: milliseconds(total[row]),
        p50: milliseconds(Math.min(p50[row] ?? 0, longest[row] ?? 0)),
        p99: milliseconds(Math.min(p99[row] ?? 0, longest[row] ?? 0)),
        longest: milliseconds(longest[row]),
        awaiting: ifKnown(route.awaiting, milliseconds(awaiting[row])),
        blocked: ifKnown(route.blocked, milliseconds(blocked[row])),
        gc: ifKnown(route.gc, milliseconds(gc[row])),
        cpu: ifKnown(route.cpu, milliseconds(cpu[route.request])),
        allocated: ifKnown(route.allocated, allocated[route.request]),
        exceptions: ifKnown(route.exceptions, exceptions[route.request]),
    }));
    const [callCount, callTotal, callLongest] = ["count", "total", "longest"].map((column) => sumColumn(cells.calls, column, span));
    const calls = data.calls.map((call, row) => ({
        ...call,
        count: callCount[row] ?? 0,
        total: milliseconds(callTotal[row]),
        longest: milliseconds(callLongest[row]),
    }));
    return { routes, calls };
}
