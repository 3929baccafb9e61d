// collector.js: the garbage collector's totals and longest pauses, for the chosen span and process.
/* exported CollectorReport, hasNoStacks, prepareCollections, collectionsOf, goToCollector, describeCollection */

const LONGEST_PAUSES = 10;

/**
 * @typedef {object} Collection A row of `tracemill gc --list`.
 * @property {number} process An index in `processes`.
 * @property {number} number
 * @property {number} start
 * @property {number | null} pause
 * @property {[number, number][]} stops When its pauses began and ended. A background collection has two.
 * @property {number | null} generation
 * @property {string} type
 * @property {string} reason
 * @property {number | null} heapBefore In bytes, as is the next.
 * @property {number | null} heapAfter
 */

/**
 * @typedef {object} GcFinding One of `tracemill gc`.
 * @property {"note" | "warning" | "severe"} severity
 * @property {string} process Its name and id, or empty if the finding is about the whole trace.
 * @property {string} message
 * @property {string} advice
 */

/**
 * @typedef {object} PauseTotals A figure is null if no collection has it.
 * @property {string} name What its collections have in common.
 * @property {number} count
 * @property {number | null} paused
 * @property {number | null} share Of the time, from 0 to 1.
 * @property {number | null} p50
 * @property {number | null} p99
 * @property {number | null} longest
 * @property {number | null} peak The largest heap, in bytes.
 */

/** @param {PageData} data Whether it is of a trace that has nothing but collections. */
function hasNoStacks({ collections, profiles, frames }) {
    const hasOnlyMarks = () => frames.name.every((name, frame) => frame === 0 || name.startsWith("["));
    const saysNoMore = (/** @type {Profile} */ { name, samples }) => samples.stack.length === 0 || (name === "gc-induced" && hasOnlyMarks());
    return collections.length > 0 && profiles.every(saysNoMore);
}

/** @param {PageData} data Without stacks, it gets an empty profile with buckets, so that a span can be chosen. */
function prepareCollections(data) {
    if (hasNoStacks(data)) {
        const samples = { stack: [], process: [], thread: [], request: [], values: [[]] };
        const cells = { buckets: BUCKETS_WITHOUT_CELLS, sample: [], bucket: [], values: [[]] };
        data.profiles = [{ ...data.profiles[0], columns: data.profiles[0].columns.slice(0, 1), shown: 0, samples, cells }];
        data.opens = 0;
        document.body.classList.add("no-stacks");
    }
}

/**
 * @param {Choice} choice
 * @returns {Collection[]} Those of the chosen process, also outside the chosen span.
 */
function collectionsOf({ data, view }) {
    const process = view.thread === ALL ? view.process : data.threads[view.thread].process;
    return data.collections.filter((collection) => process === ALL || collection.process === process);
}

/**
 * As `tracemill gc` does, it counts whole each collection that starts in the span, and takes the nearest rank.
 * @param {string} name
 * @param {Collection[]} collections
 * @param {number} length Of the span.
 * @returns {PauseTotals}
 */
function totalPauses(name, collections, length) {
    const pauses = Float64Array.from(collections.flatMap(({ pause }) => pause ?? [])).sort();
    const heaps = Float64Array.from(collections.flatMap(({ heapBefore, heapAfter }) => [heapBefore ?? [], heapAfter ?? []].flat())).sort();
    const rank = (/** @type {number} */ percent) => pauses[Math.ceil((pauses.length * percent) / 100) - 1] ?? null;
    const paused = pauses.length > 0 ? pauses.reduce((sum, pause) => sum + pause) : null;
    const share = paused === null || length <= 0 ? null : Math.min(1, paused / length);
    return { name, count: collections.length, paused, share, p50: rank(50), p99: rank(99), longest: rank(100), peak: heaps.at(-1) ?? null };
}

/**
 * @param {Collection[]} collections
 * @param {(collection: Collection) => string} nameOf
 * @param {number} length Of the span.
 * @returns {PauseTotals[]} Those that paused most come first.
 */
function totalPausesBy(collections, nameOf, length) {
    /** @type {Map<string, Collection[]>} */
    const groups = new Map();
    for (const collection of collections) {
        const name = nameOf(collection);
        const group = groups.get(name) ?? [];
        groups.set(name, group);
        group.push(collection);
    }
    return [...groups].map(([name, group]) => totalPauses(name, group, length)).sort((a, b) => (b.paused ?? 0) - (a.paused ?? 0));
}

/**
 * @template {string} Key
 * @param {Key} key
 * @param {string} heading
 * @param {(figure: number) => string} format
 * @returns {TableColumn<Record<Key, number | null>>}
 */
function optionalFigure(key, heading, format) {
    return { key, heading, order: (row) => row[key] ?? -1, cell: ({ [key]: figure }) => (figure === null ? "–" : format(figure)) };
}

const formatPause = (/** @type {number} */ time) => formatValue(time, "milliseconds");
const formatHeap = (/** @type {number} */ bytes) => formatValue(bytes, "bytes");

/** @param {Collection} collection */
function describeCause({ generation, type, reason }) {
    return [generation === null ? "" : `generation ${generation}`, type, reason].filter(Boolean).join(", ");
}

/**
 * @param {PageData} data
 * @param {Collection} collection
 * @returns {string[]} Lines for a tooltip.
 */
function describeCollection(data, collection) {
    const { number, pause, heapBefore, heapAfter } = collection;
    const sizes = [heapBefore, heapAfter].map((bytes) => (bytes === null ? "?" : formatHeap(bytes)));
    return [
        `Collection ${number} of ${ownerName(data, "process", collection.process)}${pause === null ? "" : ` paused ${formatPause(pause)}`}`,
        `${describeCause(collection)}; heap ${sizes.join(" → ")}`,
    ];
}

function goToCollector() {
    byId("collector-section").scrollIntoView();
    byId("collector-section").focus();
}

class CollectorReport {
    /**
     * @param {PageData} data
     * @param {(change: Partial<View>) => void} change
     */
    constructor(data, change) {
        this.change = change;
        this.hasSeveralProcesses = data.collections.some(({ process }) => process !== data.collections[0].process);
        /** @type {Map<string, string>} By the id of a table. */
        this.sorts = new Map();
        for (const { severity, process, message, advice } of data.gcFindings) {
            const item = byId("gc-findings").appendChild(make("li", "", severity));
            item.append(make("p", [severity, process].filter(Boolean).join(" · "), "quiet"), make("strong", message), make("p", advice));
        }
        byId("gc-findings-part").hidden = data.gcFindings.length === 0;
        byId("paused").addEventListener("click", goToCollector);
    }

    /** @param {Choice} choice */
    show(choice) {
        const { data } = choice;
        const span = chosenSpan(choice);
        const time = span && timeOfSpan(data, span);
        const chosen = collectionsOf(choice).filter(({ start }) => !time || (start >= time.from && start < time.to));
        const { from, to } = time ?? data.span ?? { from: 0, to: 0 };
        const processes = totalPausesBy(chosen, ({ process }) => ownerName(data, "process", process), to - from);
        const when = span ? `from ${describeBucketSpan(data, span)}` : "in the whole trace";
        byId("collector-scope").textContent = chosen.length > 0 ? `Collections that started ${when}.` : `No collection of this choice started ${when}.`;
        byId("collector-tables").hidden = chosen.length === 0;
        byId("paused").hidden = chosen.length === 0;
        if (chosen.length > 0) {
            this.showHeadline(processes);
            this.showTotals("gc-totals", "Process", processes, (name) => this.makeProcessCell(data, name));
            this.showTotals("gc-causes", "Kind and reason", totalPausesBy(chosen, describeCause, processes.length > 1 ? 0 : to - from), String);
            this.showLongest(choice, chosen);
        }
    }

    /**
     * A process can be chosen here, since the list of processes has only those with samples.
     * @param {PageData} data
     * @param {string} name
     */
    makeProcessCell(data, name) {
        if (!this.hasSeveralProcesses) {
            return name;
        }
        return makeButton(name, () => {
            const found = data.collections.find(({ process }) => ownerName(data, "process", process) === name);
            this.change({ process: found?.process ?? ALL, thread: ALL });
            goToCollector();
        });
    }

    /** @param {PauseTotals[]} processes It is about the first, which paused most. */
    showHeadline(processes) {
        const [{ name, count, paused, share, longest }] = processes;
        const parts = [
            `${formatValue(count, "count")} ${count === 1 ? "collection" : "collections"}${this.hasSeveralProcesses ? ` in ${name}` : ""}`,
            paused === null ? "" : `${formatPause(paused)} paused`,
            share === null ? "" : `${formatShare(share, 1)} of the time`,
            longest === null ? "" : `longest ${formatPause(longest)}`,
        ];
        byId("paused").textContent = parts.filter(Boolean).join(", ") + (processes.length > 1 ? `; the most of ${processes.length} processes` : "");
    }

    /**
     * @template Row
     * @param {string} id
     * @param {TableColumn<Row>[]} columns
     * @param {Row[]} rows
     * @param {string} usualSort
     */
    showSortable(id, columns, rows, usualSort) {
        const onSort = (/** @type {string} */ sort) => {
            this.sorts.set(id, sort);
            this.showSortable(id, columns, rows, usualSort);
        };
        showTable({ id, columns, rows, limit: Infinity, sort: this.sorts.get(id) ?? "", usualSort, onSort });
    }

    /**
     * @param {string} id
     * @param {string} heading
     * @param {PauseTotals[]} rows
     * @param {(name: string) => string | HTMLElement} makeName
     */
    showTotals(id, heading, rows, makeName) {
        /** @type {TableColumn<PauseTotals>[]} */
        const columns = [
            { key: "name", heading, order: ({ name }) => name, cell: ({ name }) => makeName(name) },
            optionalFigure("count", "Collections", (count) => formatValue(count, "count")),
            optionalFigure("paused", "Paused", formatPause),
            optionalFigure("share", "Of the time", (share) => formatShare(share, 1)),
            optionalFigure("p50", "Median", formatPause),
            optionalFigure("p99", "99th", formatPause),
            optionalFigure("longest", "Longest", formatPause),
            optionalFigure("peak", "Peak heap", formatHeap),
        ];
        this.showSortable(id, columns, rows, "paused");
    }

    /**
     * @param {Choice} choice
     * @param {Collection[]} chosen
     */
    showLongest(choice, chosen) {
        const nameOf = (/** @type {Collection} */ collection) => {
            const owner = this.hasSeveralProcesses ? ` of ${ownerName(choice.data, "process", collection.process)}` : "";
            return `Collection ${collection.number}${owner}: ${describeCause(collection)}`;
        };
        /** @type {TableColumn<Collection>[]} */
        const columns = [
            { key: "name", heading: "Longest pauses", order: nameOf, cell: (row) => makeButton(nameOf(row), () => this.goToPause(choice, row)) },
            optionalFigure("start", "Start", formatInstant),
            optionalFigure("pause", "Paused", formatPause),
            optionalFigure("heapBefore", "Heap before", formatHeap),
            optionalFigure("heapAfter", "Heap after", formatHeap),
        ];
        const longest = chosen.toSorted((a, b) => (b.pause ?? 0) - (a.pause ?? 0)).slice(0, LONGEST_PAUSES);
        this.showSortable("gc-longest", columns, longest, "pause");
    }

    /**
     * @param {Choice} choice
     * @param {Collection} collection
     */
    goToPause({ data, profile: shown }, { start, stops, process }) {
        const profile = [shown, ...data.profiles].find(({ cells }) => cells) ?? shown;
        const times = [start, ...stops.flat()];
        this.change({
            ...(profile === shown ? {} : { profile: profile.name, column: "", zoom: "" }),
            ...(this.hasSeveralProcesses ? { process, thread: ALL } : {}),
            ...spanAround(data, profile, Math.min(...times), Math.max(...times)),
        });
        byId("profile").scrollIntoView();
        byId("strip").focus({ preventScroll: true });
    }
}
