// colours.js: the colours of page.css for the canvases, which one a box gets, and the legends.
/* exported readColours, colourOfBox, categoryColour, isType, isOwnCode, showLegend, showGraphLegend, isDark */

/** @typedef {Record<string, string>} Colours By their names in page.css. */

/** In the order of PageData.categories. */
const CATEGORY_COLOURS = ["other", "own", "library", "native", "collector", "wait"];
const OTHER_COLOURS = ["paper", "ink", "quiet", "accent", "alert", "match", "grew", "shrank"];
const TYPE_MARK = "[type] ";
/** A box of a diff has the full colour once it has doubled or halved. */
const FULL_CHANGE = 0.5;

/** @returns {Colours} */
function readColours() {
    const probe = document.body.appendChild(make("span"));
    const entries = [...CATEGORY_COLOURS, ...OTHER_COLOURS].map((name) => {
        probe.style.color = `var(--${name})`;
        return [name, getComputedStyle(probe).color];
    });
    probe.remove();
    return Object.fromEntries(entries);
}

function isDark() {
    const { theme } = document.documentElement.dataset;
    return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/**
 * @param {PageData} data
 * @param {number} frame
 */
function categoryColour(data, frame) {
    return CATEGORY_COLOURS[data.frames.category[frame]] ?? "other";
}

/**
 * @param {PageData} data
 * @param {number} frame
 */
function isType(data, frame) {
    return data.frames.name[frame].startsWith(TYPE_MARK);
}

/**
 * An own type has the same colour, but is not code.
 * @param {PageData} data
 * @param {number} frame
 */
function isOwnCode(data, frame) {
    return categoryColour(data, frame) === "own" && !isType(data, frame);
}

/**
 * @param {Colours} colours
 * @param {PageData} data
 * @param {Box} box
 */
function colourOfBox(colours, data, box) {
    if (!data.isDiff) {
        return colours[categoryColour(data, box.frame)];
    }
    const { old, value } = box.total;
    const change = Math.abs(value - old) / Math.max(Math.abs(old), Math.abs(value), 1);
    const percent = Math.round(100 * Math.min(1, change / FULL_CHANGE));
    return `color-mix(in srgb, ${value > old ? colours.grew : colours.shrank} ${percent}%, ${colours.other})`;
}

/**
 * @param {string} id
 * @param {[string, string][]} entries A colour's name and its meaning.
 */
function showLegend(id, entries) {
    byId(id).replaceChildren(...entries.map(([colour, meaning]) => {
        const entry = make("span", meaning);
        entry.prepend(makeSwatch(colour));
        return entry;
    }));
}

/**
 * @param {PageData} data
 * @param {Set<string>} used The colours that the graph has.
 */
function showGraphLegend(data, used) {
    if (data.isDiff) {
        showLegend("legend", [["grew", "Grew"], ["other", "Unchanged"], ["shrank", "Shrank (what has gone shows in the old widths)"]]);
        return;
    }
    /** @type {[string, string][]} */
    const entries = data.categories.map((label, category) => [CATEGORY_COLOURS[category], label]);
    showLegend("legend", entries.filter(([colour]) => used.has(colour)));
}
