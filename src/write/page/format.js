// format.js: figures and names as people read them.
/* exported describeAmount, formatValue, formatShare, formatChange, measureName, recordedNames, shortLabel, signOf */

const MOST_RECORDED_NAMES = 3;
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const IN_FULL = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @type {[number, string][]} */
const TIME_STEPS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
/** @type {[number, string][]} */
const BYTE_STEPS = [[1e12, "TB"], [1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]];
const NANOSECONDS_IN = new Map([["nanoseconds", 1], ["microseconds", 1e3], ["milliseconds", 1e6], ["seconds", 1e9]]);
/** Their singular is known. The unit of a pprof file may be any word. */
const COUNTED_BY_TRACEMILL = /^(sample|object|contention|wait|exception|collection|interval|event)s$/;

/**
 * @param {number} value
 * @param {[number, string][]} steps
 * @param {[number, string]} least The step for a value below them all, such as 0.
 */
function formatInSteps(value, steps, least) {
    const rounded = Number(value.toPrecision(3));
    const [size, name] = steps.find(([each]) => Math.abs(rounded) >= each) ?? least;
    return `${THREE_DIGITS.format(rounded / size)} ${name}`;
}

/**
 * What a unit measures, in a word: "time", "bytes", or the things that it counts.
 * @param {string} unit
 */
function measureName(unit) {
    return NANOSECONDS_IN.has(unit) ? "time" : unit.replace(/^(alloc|inuse)_/, "");
}

/**
 * @param {number} value
 * @param {string} unit Of time, "bytes", or things in the plural. "count" and "" give a bare number.
 */
function formatValue(value, unit) {
    const nanoseconds = NANOSECONDS_IN.get(unit);
    if (nanoseconds) {
        return formatInSteps(value * nanoseconds, TIME_STEPS, [1e6, "ms"]);
    }
    if (unit === "bytes") {
        return formatInSteps(value, BYTE_STEPS, [1, "B"]);
    }
    const number = IN_FULL.format(value);
    if (unit === "count" || unit === "") {
        return number;
    }
    const things = measureName(unit);
    return `${number} ${number === "1" ? things.replace(COUNTED_BY_TRACEMILL, "$1") : things}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
    const percent = whole === 0 ? 0 : (100 * part) / whole;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** @param {number} change */
function signOf(change) {
    if (change === 0) {
        return "";
    }
    return change > 0 ? "+" : "−";
}

/**
 * @param {number} old
 * @param {number} value
 * @param {string} unit
 */
function formatChange(old, value, unit) {
    if (old === value) {
        return `${formatValue(value, unit)}, unchanged`;
    }
    const sign = signOf(value - old);
    const change = Math.abs(value - old);
    const relative = old === 0 ? "new" : sign + formatShare(change, Math.abs(old));
    return `${formatValue(old, unit)} → ${formatValue(value, unit)} (${sign}${formatValue(change, unit)}, ${relative})`;
}

/**
 * The first few full names of a frame, and how many more it has.
 * @param {Frames} frames
 * @param {number} frame
 */
function recordedNames(frames, frame) {
    const names = frames.recorded[frame];
    const others = names.length - MOST_RECORDED_NAMES;
    return others > 0 ? [...names.slice(0, MOST_RECORDED_NAMES), `and ${others} more`] : names;
}

/**
 * For a narrow box, cuts a method's name down to its type and method, and takes the kind off a mark such as a process.
 * @param {string} label
 */
function shortLabel(label) {
    if (label.startsWith("[")) {
        return label.replace(/^\[\w+\] /, "");
    }
    if (label.endsWith("!?")) {
        return label;
    }
    const mark = label.match(/ \[(native|unnamed) code\]$/)?.[0] ?? "";
    const method = label.slice(0, label.length - mark.length).slice(label.indexOf("!") + 1).split("(")[0];
    const withoutArguments = method.replace(/\[.*\]|(?<=\w)<.*>/, "");
    const short = withoutArguments.split(/(?<!\.)\./).slice(-2).join(".");
    return short ? short + mark : label;
}

/**
 * @param {Choice} choice
 * @param {Amount} amount
 * @param {Amount} whole
 */
function describeAmount({ data, unit }, amount, whole) {
    if (data.isDiff) {
        return formatChange(amount.old, amount.value, unit);
    }
    return `${formatValue(amount.value, unit)} (${formatShare(amount.size, whole.size)})`;
}
