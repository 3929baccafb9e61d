// findings.js: the head of the page: the summary's findings, each of which leads to its view, and the page's filters.
/* exported showFindings */

/** So many are listed at first, which keeps the flame graph on the first screen. */
const FIRST_FINDINGS = 3;
const COLLECTOR_FINDINGS = ["gc-pauses", "heap-growth", "native-growth"];

/**
 * @typedef {object} Finding One of `tracemill summary`. Of its place, what does not apply is empty or 0.
 * @property {string} kind
 * @property {boolean} isAlarm
 * @property {string} message
 * @property {string} advice
 * @property {string} profile
 * @property {string} route
 * @property {string} function
 * @property {number} from
 * @property {number} to
 */

/**
 * @param {PageData} data
 * @param {Finding} finding
 * @returns {Partial<View> | null} It undoes every earlier choice that could hide the place. Null if there is no place.
 */
function viewOfFinding(data, finding) {
    const wanted = finding.profile || (finding.route ? "latency" : "");
    const named = data.profiles.find(({ name }) => name === wanted);
    const profile = named ?? (finding.to > 0 ? data.profiles[data.opens] : null);
    if (!profile || hasNoStacks(data)) {
        return null;
    }
    return {
        profile: profile.name,
        column: "",
        process: ALL,
        thread: ALL,
        request: finding.route ? data.requests.indexOf(finding.route) : ALL,
        labels: "",
        search: data.frames.name.includes(finding.function) ? finding.function : "",
        invert: false,
        zoom: "",
        revealed: "",
        focus: NO_FRAME,
        callersZoom: "",
        hide: "",
        ...(finding.to > 0 ? spanAround(data, profile, finding.from, finding.to) : { from: 0, to: 0 }),
    };
}

/**
 * @param {PageData} data
 * @param {Finding} finding
 * @param {(change: Partial<View>) => void} change
 */
function makeFinding(data, finding, change) {
    const item = make("li", "", finding.isAlarm ? "alarm" : "note");
    item.dataset.kind = finding.kind;
    const details = item.appendChild(document.createElement("details"));
    details.name = "finding";
    details.append(make("summary", finding.message), make("p", finding.advice));
    const view = viewOfFinding(data, finding);
    if (view) {
        item.append(makeButton(`Show ${view.profile}`, () => {
            details.open = true;
            change(view);
        }, "link show"));
    }
    if (view && data.calls.some(({ route }) => data.routes[route].name === finding.route)) {
        item.append(makeButton("Calls", () => {
            change({ ...view, from: 0, to: 0 });
            byId("calls-section").scrollIntoView();
        }, "link calls"));
    }
    if (COLLECTOR_FINDINGS.includes(finding.kind) && data.collections.length > 0) {
        item.append(makeButton("Collector", () => {
            change({ process: ALL, thread: ALL, from: 0, to: 0 });
            goToCollector();
        }, "link collector"));
    }
    return item;
}

/**
 * @param {PageData} data
 * @param {(change: Partial<View>) => void} change
 */
function showFindings(data, change) {
    const items = data.findings.map((finding) => makeFinding(data, finding, change));
    byId("findings").replaceChildren(...items);
    const later = items.length > FIRST_FINDINGS + 1 ? items.slice(FIRST_FINDINGS) : [];
    const toggle = () => {
        later.forEach((item) => item.toggleAttribute("hidden"));
        byId("more-findings").textContent = later[0]?.hidden ? `${later.length} more findings` : "Fewer findings";
    };
    toggle();
    byId("more-findings").hidden = later.length === 0;
    byId("more-findings").addEventListener("click", toggle);
    byId("filters").hidden = data.filters.length === 0;
    byId("filters").textContent = `Filters: ${data.filters.join("; ")}.`;
}
