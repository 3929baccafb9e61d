// choice.js: the samples that a view chooses, added up by stack, by time and by owner.
/* exported choose, columnNames, weighStacks, weighBuckets, weighOwners, isEverything */

/**
 * @typedef {object} Choice
 * @property {PageData} data
 * @property {View} view
 * @property {Profile} profile
 * @property {number} column The one that gives the widths.
 * @property {string} unit
 */

const OLD_COLUMN = 0;
const NEW_COLUMN = 1;

/**
 * @param {PageData} data
 * @param {Profile} profile
 */
function columnNames(data, profile) {
    return data.isDiff ? ["old", "new"] : profile.columns.map(({ type }) => type);
}

/**
 * @param {PageData} data
 * @param {View} view
 * @returns {Choice}
 */
function choose(data, view) {
    const profile = data.profiles.find(({ name }) => name === view.profile) ?? data.profiles[0];
    const named = columnNames(data, profile).indexOf(view.column);
    const usual = data.isDiff ? NEW_COLUMN : profile.shown;
    const column = named < 0 ? usual : named;
    return { data, view, profile, column, unit: profile.columns[column].unit };
}

/** @param {Choice} choice */
function isEverything({ view, profile }) {
    const hasSpan = view.to > 0 && profile.cells !== null;
    return !hasSpan && view.process === ALL && view.thread === ALL && view.request === ALL && view.labels === "";
}

/**
 * @param {Choice} choice
 * @param {number} sample
 */
function isChosen({ view, profile }, sample) {
    const { samples } = profile;
    return (
        (view.process === ALL || view.process === samples.process[sample]) &&
        (view.thread === ALL || view.thread === samples.thread[sample]) &&
        (view.request === ALL || view.request === samples.request[sample]) &&
        hasChosenLabels(profile, view.labels, sample)
    );
}

/**
 * Calls `take` for each part of a chosen sample that lies in the chosen span.
 * @param {Choice} choice
 * @param {number} column
 * @param {(sample: number, value: number) => void} take
 */
function forEachChosen(choice, column, take) {
    const { samples, cells } = choice.profile;
    if (cells && choice.view.to > 0) {
        cells.sample.forEach((sample, cell) => {
            if (isInSpan(choice.view, cells.bucket[cell]) && isChosen(choice, sample)) {
                take(sample, cells.values[column][cell]);
            }
        });
    } else {
        samples.values[column].forEach((value, sample) => {
            if (isChosen(choice, sample)) {
                take(sample, value);
            }
        });
    }
}

/**
 * @param {Choice} choice
 * @param {number} column
 * @returns {Float64Array} The value of each stack itself, without its children.
 */
function weighStacks(choice, column) {
    const { stack } = choice.profile.samples;
    const weights = new Float64Array(choice.data.stacks.parent.length);
    forEachChosen(choice, column, (sample, value) => {
        weights[stack[sample]] += value;
    });
    return weights;
}

/**
 * @param {Choice} choice
 * @returns {Float64Array} The value of each bucket, also outside the chosen span.
 */
function weighBuckets(choice) {
    const { cells } = choice.profile;
    const weights = new Float64Array(cells?.buckets ?? 0);
    cells?.sample.forEach((sample, cell) => {
        if (isChosen(choice, sample)) {
            weights[cells.bucket[cell]] += cells.values[choice.column][cell];
        }
    });
    return weights;
}

/**
 * @param {Choice} choice
 * @param {"process" | "thread" | "request"} kind
 * @returns {Map<number, number>} The value in the chosen span of each one that the other choices leave.
 */
function weighOwners(choice, kind) {
    const { samples } = choice.profile;
    const thread = kind === "process" ? ALL : choice.view.thread;
    const wider = { ...choice, view: { ...choice.view, thread, [kind]: ALL } };
    /** @type {Map<number, number>} */
    const weights = new Map();
    forEachChosen(wider, choice.column, (sample, value) => {
        const owner = samples[kind][sample];
        weights.set(owner, (weights.get(owner) ?? 0) + value);
    });
    return weights;
}
