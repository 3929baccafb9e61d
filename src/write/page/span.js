// span.js: the chosen span of time, which each table of cells counts in buckets of its own.
/* exported bucketCount, chosenSpan, spanInBuckets, isInSpan, spanAround, timeOfSpan, formatInstant, describeBucketSpan, showUntimed */

/**
 * @typedef {object} BucketSpan
 * @property {number} from The first bucket.
 * @property {number} to The bucket after the last.
 * @property {number} buckets How many the whole trace has.
 */

const BUCKETS_WITHOUT_CELLS = 512;

/** @param {Profile} profile How many buckets a view of it counts in. */
function bucketCount(profile) {
    return profile.cells?.buckets ?? BUCKETS_WITHOUT_CELLS;
}

/**
 * @param {Choice} choice
 * @returns {BucketSpan | null}
 */
function chosenSpan({ data, view, profile }) {
    return data.span && view.to > 0 ? { from: view.from, to: view.to, buckets: bucketCount(profile) } : null;
}

/**
 * @param {BucketSpan} span
 * @param {number} buckets
 * @returns {BucketSpan} The shortest one that covers it.
 */
function spanInBuckets(span, buckets) {
    const scale = buckets / span.buckets;
    return { from: Math.floor(span.from * scale), to: Math.ceil(span.to * scale), buckets };
}

/**
 * @param {{from: number, to: number}} span
 * @param {number} bucket
 */
function isInSpan({ from, to }, bucket) {
    return bucket >= from && bucket < to;
}

/**
 * @param {PageData} data
 * @param {Profile} profile
 * @param {number} from
 * @param {number} to
 * @returns {{from: number, to: number}} The fewest buckets that hold that time, as View has them.
 */
function spanAround({ span }, { cells }, from, to) {
    if (!span || !cells) {
        return { from: 0, to: 0 };
    }
    const bucketAt = (/** @type {number} */ time) => {
        const bucket = Math.floor(((time - span.from) / (span.to - span.from)) * cells.buckets);
        return Math.max(0, Math.min(cells.buckets - 1, bucket));
    };
    return { from: bucketAt(from), to: bucketAt(to) + 1 };
}

/**
 * @param {PageData} data
 * @param {BucketSpan} span
 * @returns {{from: number, to: number}} In milliseconds.
 */
function timeOfSpan(data, span) {
    const { from, to } = data.span ?? { from: 0, to: 0 };
    const timeOf = (/** @type {number} */ bucket) => from + ((to - from) * bucket) / span.buckets;
    return { from: timeOf(span.from), to: timeOf(span.to) };
}

/** @param {number} time In milliseconds. */
function formatInstant(time) {
    return `${(time / 1000).toFixed(3)} s`;
}

/**
 * @param {PageData} data
 * @param {BucketSpan} span
 */
function describeBucketSpan(data, span) {
    const { from, to } = timeOfSpan(data, span);
    return `${formatInstant(from)} to ${formatInstant(to)}`;
}

/** @param {Choice} choice Says so if its profile cannot follow the chosen span as --from and --to do. */
function showUntimed(choice) {
    const { data, profile } = choice;
    const span = chosenSpan(choice);
    let note = "";
    if (span && profile.cells === null && profile.samples.stack.length > 0) {
        note = `${profile.name} has no times, so this is all of it, and not the chosen ${describeBucketSpan(data, span)}.`;
    } else if (span && profile.name === "live") {
        note = "This is what the span allocated and was still alive at the end of the trace. For what was alive at the end of the span, convert with --to.";
    }
    byId("untimed").textContent = note;
    byId("untimed").hidden = note === "";
}
