// sample_labels.js: choosing the samples of a merged or imported profile by their labels.
/* exported hasChosenLabels, connectLabels, showLabels */

/**
 * @typedef {object} Label
 * @property {string} key
 * @property {string[]} values By set of labels, to which a sample's `labels` is the index; empty if the set has none.
 */

const ANY_VALUE = "*";
const VALUE_MARK = "=";

/** @type {WeakMap<Profile, {query: string, isChosen: boolean[]}>} */
const lastChosenSets = new WeakMap();

/**
 * @param {Profile} profile
 * @param {URLSearchParams} query
 * @returns {boolean[]} By set of labels. A profile that lacks a chosen key has no sample with its value.
 */
function chooseSets({ labels }, query) {
    const wanted = [...query].map(([key, value]) => ({ values: labels.find((label) => label.key === key)?.values, value }));
    return (labels[0]?.values ?? [""]).map((_, set) => wanted.every(({ values, value }) => (values?.[set] ?? "") === value));
}

/**
 * @param {Profile} profile
 * @param {string} query As a view has it.
 * @param {number} sample
 */
function hasChosenLabels(profile, query, sample) {
    if (query === "") {
        return true;
    }
    let last = lastChosenSets.get(profile);
    if (last?.query !== query) {
        last = { query, isChosen: chooseSets(profile, new URLSearchParams(query)) };
        lastChosenSets.set(profile, last);
    }
    return last.isChosen[profile.samples.labels?.[sample] ?? 0];
}

/** @param {(change: Partial<View>) => void} change */
function connectLabels(change) {
    byId("labels").addEventListener("change", () => {
        const chosen = [...byId("labels").querySelectorAll("select")].filter(({ value }) => value !== ANY_VALUE);
        const query = new URLSearchParams(chosen.map(({ name, value }) => [name, value.slice(VALUE_MARK.length)]));
        change({ labels: query.toString() });
    });
}

/**
 * @param {Choice} choice
 * @param {string} key
 * @returns {Map<string, number>} By value, among the samples that the other keys choose.
 */
function weighLabel({ profile, column, view }, key) {
    const others = new URLSearchParams(view.labels);
    others.delete(key);
    const isChosen = chooseSets(profile, others);
    const values = profile.labels.find((label) => label.key === key)?.values ?? [];
    const weights = new Map();
    profile.samples.labels?.forEach((set, sample) => {
        if (isChosen[set]) {
            const value = values[set] ?? "";
            weights.set(value, (weights.get(value) ?? 0) + profile.samples.values[column][sample]);
        }
    });
    return weights;
}

/**
 * Gives each key a list, with the heaviest value first, unless it offers no choice.
 * @param {Choice} choice
 */
function showLabels(choice) {
    const query = new URLSearchParams(choice.view.labels);
    const focused = byId("labels").querySelector("select:focus")?.getAttribute("name");
    byId("labels").replaceChildren();
    for (const key of new Set([...choice.profile.labels.map((label) => label.key), ...query.keys()])) {
        const weights = weighLabel(choice, key);
        const chosen = query.get(key);
        if (chosen === null && weights.size < 2) {
            continue;
        }
        const select = document.createElement("select");
        select.name = key;
        select.add(new Option(`All (${weights.size})`, ANY_VALUE));
        if (chosen !== null && !weights.has(chosen)) {
            weights.set(chosen, 0);
        }
        for (const [value, weight] of [...weights].sort((a, b) => b[1] - a[1])) {
            select.add(new Option(`${value || `No ${key}`} · ${formatValue(weight, choice.unit)}`, VALUE_MARK + value));
        }
        select.value = chosen === null ? ANY_VALUE : VALUE_MARK + chosen;
        const label = make("label", key);
        label.append(select);
        byId("labels").append(label);
        if (key === focused) {
            select.focus();
        }
    }
}
