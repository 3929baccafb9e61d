// routes.js: the table of routes, and that of the chosen route's calls. Both follow the chosen span and process.
/* exported RouteTables */

/** @type {[Exclude<keyof Route, "name" | "isConnection">, string, string][]} Key, heading and unit. */
const ROUTE_FIGURES = [
    ["count", "Requests", "count"],
    ["total", "Total", "milliseconds"],
    ["p50", "Median", "milliseconds"],
    ["p99", "99th", "milliseconds"],
    ["longest", "Longest", "milliseconds"],
    ["cpu", "CPU", "milliseconds"],
    ["awaiting", "Awaiting", "milliseconds"],
    ["blocked", "Blocked", "milliseconds"],
    ["gc", "GC", "milliseconds"],
    ["allocated", "Allocated", "bytes"],
    ["exceptions", "Exceptions", "count"],
];

class RouteTables {
    /**
     * @param {PageData} data
     * @param {(change: Partial<View>) => void} change
     */
    constructor(data, change) {
        this.data = data;
        this.change = change;
        /** What the tables were last made for. */
        this.shown = "";
        this.sorts = { routes: "", calls: "" };
    }

    /** @param {Choice} choice */
    show(choice) {
        const { data, view } = choice;
        const cells = data.routeCells;
        const chosen = chosenSpan(choice);
        const span = chosen && cells && spanInBuckets(chosen, cells.buckets);
        const wanted = JSON.stringify([span, view.process, view.request]);
        if (wanted === this.shown) {
            return;
        }
        this.shown = wanted;
        const { routes, calls } = span && cells ? routesInSpan(data, cells, span) : data;
        const listed = routes.filter(({ count, pid }) => count > 0 && (view.process === ALL || data.processes[view.process].pid === pid));
        const when = span ? ` that started from ${describeBucketSpan(data, span)}` : "";
        const count = listed.reduce((sum, route) => sum + route.count, 0);
        byId("routes-span").textContent = `${count.toLocaleString("en")} ${count === 1 ? "request" : "requests"}${when}.`;
        this.showRoutes(listed, calls, this.sorts.routes);

        const route = routes.find(({ request }) => request === view.request);
        const made = calls.filter((call) => routes[call.route] === route && call.count > 0);
        byId("calls-section").hidden = made.length === 0;
        byId("calls-heading").textContent = route ? `Calls of ${route.name}${span ? `, in requests${when}` : ""}` : "";
        this.showCalls(made, route?.count ?? 0, this.sorts.calls);
    }

    /** @param {Route} route Shows where its time went. */
    open({ request }) {
        const hasLatency = this.data.profiles.some(({ name }) => name === "latency");
        this.change({ request, thread: ALL, zoom: "", ...(hasLatency ? { profile: "latency", column: "" } : {}) });
        byId("profile").scrollIntoView();
        byId("request").focus({ preventScroll: true });
    }

    /**
     * @param {Route[]} routes
     * @param {Call[]} calls
     * @param {string} sort
     */
    showRoutes(routes, calls, sort) {
        this.sorts.routes = sort;
        const all = this.data.routes;
        const hasSeveralProcesses = all.some(({ pid }) => pid !== all[0].pid);
        /** @type {TableColumn<Route>[]} */
        const columns = [{
            key: "name",
            heading: "Route",
            order: ({ name }) => name,
            cell: (route) => {
                const process = hasSeveralProcesses ? ` (process ${route.pid})` : "";
                return makeButton(`${route.name}${route.isConnection ? " (connections)" : ""}${process}`, () => this.open(route));
            },
        }];
        for (const [key, heading, unit] of ROUTE_FIGURES) {
            if (all.some((route) => route[key] !== null)) {
                const cell = (/** @type {Route} */ { [key]: figure }) => (figure === null ? "–" : formatValue(figure, unit));
                columns.push({ key, heading, order: (route) => route[key] ?? -1, cell });
            }
        }
        if (calls.length > 0) {
            columns.push(this.callsColumn(calls));
        }
        const onSort = (/** @type {string} */ next) => this.showRoutes(routes, calls, next);
        const isLast = (/** @type {Route} */ { isConnection }) => isConnection;
        showTable({ id: "routes", columns, rows: routes, limit: Infinity, sort, usualSort: "total", onSort, isLast });
    }

    /**
     * @param {Call[]} calls
     * @returns {TableColumn<Route>}
     */
    callsColumn(calls) {
        /** @type {number[]} */
        const counts = [];
        for (const { route, count } of calls) {
            const { request } = this.data.routes[route];
            counts[request] = (counts[request] ?? 0) + count;
        }
        const order = (/** @type {Route} */ { request }) => counts[request] ?? 0;
        const openCalls = (/** @type {Route} */ route) => {
            this.open(route);
            byId("calls-section").scrollIntoView();
        };
        const cell = (/** @type {Route} */ route) => {
            return order(route) > 0 ? makeButton(formatValue(order(route), "count"), () => openCalls(route)) : "0";
        };
        return { key: "calls", heading: "Calls", order, cell };
    }

    /**
     * @param {Call[]} calls
     * @param {number} requests How many their route had.
     * @param {string} sort
     */
    showCalls(calls, requests, sort) {
        this.sorts.calls = sort;
        /** @type {TableColumn<Call>[]} */
        const columns = [
            { key: "name", heading: "Call", order: ({ name }) => name, cell: ({ name }) => name },
            { key: "method", heading: "Made in", order: ({ method }) => method, cell: ({ method }) => method || "–" },
            { key: "count", heading: "Calls", order: ({ count }) => count, cell: ({ count }) => formatValue(count, "count") },
            { key: "each", heading: "Per request", order: ({ count }) => count / requests, cell: ({ count }) => (count / requests).toFixed(2) },
            { key: "total", heading: "Total", order: ({ total }) => total, cell: ({ total }) => formatValue(total, "milliseconds") },
            { key: "longest", heading: "Longest", order: ({ longest }) => longest, cell: ({ longest }) => formatValue(longest, "milliseconds") },
        ];
        const onSort = (/** @type {string} */ next) => this.showCalls(calls, requests, next);
        showTable({ id: "calls", columns, rows: calls, limit: Infinity, sort, usualSort: "total", onSort });
    }
}
