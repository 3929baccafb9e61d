// comparison.js: what a diff compared, how it was scaled, and what grew.
/* exported showComparison, describeTotal */

/**
 * @typedef {object} Comparison
 * @property {ComparedInput[]} inputs The baselines, and then the new one.
 * @property {string | null} per What `work` counts, such as "request".
 * @property {boolean} isNormalized Whether the old weights are scaled to the new total.
 * @property {string} scaling Sentences that say how they are scaled.
 * @property {boolean} hasVerdict If so, it is the first line.
 * @property {string[]} lines The change of the total, and what grew beyond noise.
 */

/**
 * @typedef {object} ComparedInput
 * @property {string} name
 * @property {number} duration 0 if it has none.
 * @property {number} total Before any scaling, in the profile's unit.
 * @property {number} work
 */

/**
 * @param {ComparedInput} input
 * @param {string} unit
 * @param {string | null} per
 */
function describeInput({ name, duration, total, work }, unit, per) {
    const length = duration > 0 ? `recorded for ${formatValue(duration, "milliseconds")}` : "";
    const done = per ? `${formatValue(work, "count")} ${per}${work === 1 ? "" : "s"}` : "";
    return [name, length, done, `total ${formatValue(total, unit)}`].filter(Boolean).join(" · ");
}

/** @param {PageData} data */
function showComparison({ comparison, profiles }) {
    if (!comparison) {
        return;
    }
    const { inputs, per, scaling, hasVerdict, lines } = comparison;
    /** @type {(label: string, text: string) => void} */
    const addFact = (label, text) => byId("compared").append(make("dt", label), make("dd", text));
    for (const input of inputs) {
        addFact(input === inputs.at(-1) ? "New" : "Old", describeInput(input, profiles[0].columns[0].unit, per));
    }
    addFact("Scaling", scaling);
    if (hasVerdict) {
        addFact("Verdict", lines[0]);
    }
    byId("compared").hidden = false;
    byId("comparison").append(...lines.map((line) => make("li", line)));
}

/**
 * @param {Choice} choice
 * @param {Amount} whole
 */
function describeTotal({ data: { comparison }, unit }, whole) {
    if (!comparison) {
        return formatValue(whole.value, unit);
    }
    if (comparison.isNormalized) {
        return `${formatValue(whole.value, unit)}, to which the old side is scaled`;
    }
    return formatChange(whole.old, whole.value, unit) + (comparison.per ? `, for equally many ${comparison.per}s` : "");
}
