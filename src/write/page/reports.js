// reports.js: the sections that no choice changes: routes, warnings and facts.
/* exported showReports */

/** @type {[Exclude<keyof Route, "name">, string, string][]} Key, heading and unit. */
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

/**
 * @param {PageData} data
 * @param {(change: Partial<View>) => void} change
 * @param {string} sort
 */
function showRoutes(data, change, sort) {
    const hasSeveralProcesses = data.routes.some(({ pid }) => pid !== data.routes[0].pid);
    /** @type {TableColumn<Route>[]} */
    const columns = [{
        key: "name",
        heading: "Route",
        order: ({ name }) => name,
        cell: ({ name, pid, request }) => {
            const label = hasSeveralProcesses ? `${name} (process ${pid})` : name;
            return makeButton(label, () => {
                change({ request, zoom: "" });
                byId("request").focus();
            });
        },
    }];
    for (const [key, heading, unit] of ROUTE_FIGURES) {
        if (data.routes.some((route) => route[key] !== null)) {
            const cell = (/** @type {Route} */ { [key]: figure }) => (figure === null ? "–" : formatValue(figure, unit));
            columns.push({ key, heading, order: (route) => route[key] ?? -1, cell });
        }
    }
    const onSort = (/** @type {string} */ next) => showRoutes(data, change, next);
    showTable({ id: "routes", columns, rows: data.routes, limit: Infinity, sort, usualSort: "total", onSort });
}

/**
 * Hides a section that is empty, and leads to any other from the head of the page.
 * @param {string} name
 * @param {string} label
 * @param {number} count
 */
function offerSection(name, label, count) {
    const section = byId(`${name}-section`);
    section.hidden = count === 0;
    section.tabIndex = -1;
    if (count > 0) {
        const goThere = () => {
            section.scrollIntoView();
            section.focus();
        };
        byId("sections").append(makeButton(label, goThere, `link ${name}`));
    }
}

/**
 * @param {PageData} data
 * @param {(change: Partial<View>) => void} change
 */
function showReports(data, change) {
    showRoutes(data, change, "");
    for (const warning of data.warnings) {
        byId("warnings").append(make("li", warning));
    }
    for (const [label, text] of data.facts) {
        byId("facts").append(make("dt", label), make("dd", text));
    }
    offerSection("functions", "Functions", hasNoStacks(data) ? 0 : data.profiles.length);
    offerSection("routes", `Routes (${data.routes.length})`, data.routes.length);
    offerSection("comparison", "Comparison", data.comparison?.lines.length ?? 0);
    offerSection("collector", "Garbage collector", data.collections.length + data.gcFindings.filter(({ process }) => process).length);
    offerSection("warnings", `Warnings (${data.warnings.length})`, data.warnings.length);
    offerSection("facts", "About", data.facts.length);
}
