// view.js: what the reader has chosen, and its form in the address.
/* exported readView, writeView, defaultView */

/**
 * @typedef {object} View Each member is written after the # of the address, unless it has its default value.
 * @property {string} profile Its name.
 * @property {string} column Its type; empty for the profile's usual one.
 * @property {number} process An index in the data, or ALL, as are the next two.
 * @property {number} thread
 * @property {number} request
 * @property {string} labels The values that samples must have, as a query such as host=a&service=shop.
 * @property {number} from The first bucket of the chosen span.
 * @property {number} to The bucket after its last; 0 if no span is chosen.
 * @property {string} search
 * @property {boolean} invert
 * @property {boolean} fold Whether library frames that lead to own code are left out.
 * @property {string} zoom The frames from the root to the zoomed box, joined by dots.
 * @property {string} revealed While zoomed, the search whose matches are drawn even if they are library callers.
 * @property {number} focus The frame whose callers and callees are drawn, or 0.
 * @property {string} callersZoom As `zoom`, in the graph of its callers.
 * @property {string} hide The frames that are taken out, joined by dots.
 * @property {string} sort The key of a column of the functions, after a minus sign if the order is reversed.
 * @property {string} theme "light", "dark", or empty to follow the system.
 */

const ALL = -1;

/**
 * @param {PageData} data
 * @returns {View}
 */
function defaultView(data) {
    return {
        profile: data.profiles[data.opens]?.name ?? "",
        column: "",
        process: ALL,
        thread: ALL,
        request: ALL,
        labels: "",
        from: 0,
        to: 0,
        search: "",
        invert: false,
        fold: true,
        zoom: "",
        revealed: "",
        focus: NO_FRAME,
        callersZoom: "",
        hide: "",
        sort: "",
        theme: "",
    };
}

/**
 * Whatever the address has that does not fit this data is ignored.
 * @param {PageData} data
 * @returns {View}
 */
function readView(data) {
    const address = new URLSearchParams(location.hash.slice(1));
    const defaults = defaultView(data);
    /** @type {(key: string, count: number, otherwise: number) => number} */
    const readIndex = (key, count, otherwise) => {
        const text = address.get(key) ?? "";
        return /^\d+$/.test(text) && Number(text) < count ? Number(text) : otherwise;
    };
    const profile = data.profiles.find(({ name }) => name === address.get("profile"));
    const buckets = Math.max(0, ...data.profiles.map(({ cells }) => cells?.buckets ?? 0));
    const to = readIndex("to", buckets + 1, 0);
    return {
        profile: profile?.name ?? defaults.profile,
        column: address.get("column") ?? "",
        process: readIndex("process", data.processes.length, ALL),
        thread: readIndex("thread", data.threads.length, ALL),
        request: readIndex("request", data.requests.length, ALL),
        labels: address.get("labels") ?? "",
        from: readIndex("from", to, 0),
        to,
        search: address.get("search") ?? "",
        invert: address.get("invert") === "true",
        fold: address.get("fold") !== "false",
        zoom: address.get("zoom") ?? "",
        revealed: address.get("revealed") ?? "",
        focus: readIndex("focus", data.frames.name.length, NO_FRAME),
        callersZoom: address.get("callersZoom") ?? "",
        hide: (address.get("hide") ?? "").split(".").filter((frame) => /^[1-9]\d*$/.test(frame) && frame in data.frames.name).join("."),
        sort: address.get("sort") ?? "",
        theme: ["light", "dark"].find((theme) => theme === address.get("theme")) ?? "",
    };
}

/**
 * @param {PageData} data
 * @param {View} view
 * @param {boolean} isStep Whether the browser's Back button should undo this change by itself.
 */
function writeView(data, view, isStep) {
    const defaults = new Map(Object.entries(defaultView(data)));
    const changed = Object.entries(view).filter(([key, value]) => value !== defaults.get(key));
    const hash = new URLSearchParams(changed.map(([key, value]) => [key, String(value)])).toString();
    if (hash === location.hash.slice(1)) {
        return;
    }
    if (isStep) {
        history.pushState(null, "", `#${hash}`);
    } else {
        history.replaceState(null, "", `#${hash}`);
    }
}
