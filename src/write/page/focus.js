// focus.js: the tables of the focused function: its direct callers, its direct callees and its source lines.
/* exported showNeighbours, showLines */

/**
 * @typedef {object} SourceLine A row of `tracemill lines`, over the whole profile.
 * @property {string} name Of the function, as it was recorded.
 * @property {string} file Without its folders.
 * @property {number} line 0 if only the file is known.
 * @property {{self: number, total: number}[]} weights By column.
 */

/**
 * @param {string} id
 * @param {string[]} headings The first is that of the names.
 * @param {{name: string | HTMLElement, figures: [value: number, text: string][]}[]} rows
 */
function showFocusTable(id, [name, ...figures], rows) {
    const head = make("thead");
    head.appendChild(make("tr")).append(...figures.map((heading) => make("th", heading)), make("th", name, "name"));
    const body = make("tbody");
    for (const row of rows) {
        const line = body.appendChild(make("tr"));
        for (const [value, text] of row.figures) {
            line.appendChild(make("td", text)).dataset.value = String(value);
        }
        line.appendChild(make("td", "", "name")).append(row.name);
    }
    byId(id).replaceChildren(head, body);
}

/**
 * @param {Choice} choice
 * @param {Tree} tree
 * @param {(frame: number) => void} onFocus
 */
function showNeighbours(choice, tree, onFocus) {
    const { data, view } = choice;
    const whole = addAmount(noAmount(), tree.total, 0);
    const nameOf = (/** @type {number} */ frame) => {
        const button = makeButton(data.frames.name[frame], () => onFocus(frame));
        button.prepend(makeSwatch(categoryColour(data, frame)));
        return button;
    };
    /** @type {(id: string, heading: string, sums: Map<number, Amount>, nobody: string) => void} */
    const show = (id, heading, sums, nobody) => {
        const heaviestFirst = [...sums].sort(([, a], [, b]) => b.size - a.size);
        showFocusTable(id, [heading, "Total"], heaviestFirst.map(([frame, amount]) => ({
            name: frame === NO_FRAME ? nobody : nameOf(frame),
            figures: [[amount.value, describeAmount(choice, amount, whole)]],
        })));
    };
    const { callers, callees } = sumNeighbours(data.frames, tree, view.focus);
    show("direct-callers", "Called by", callers, "[root]");
    show("direct-callees", "Calls", callees, "[self]");
}

/** @param {Choice} choice */
function showLines(choice) {
    const { data, view, profile, column, unit } = choice;
    const spellings = new Set([data.frames.name[view.focus], ...data.frames.recorded[view.focus]]);
    /** @type {Map<string, {file: string, line: number, self: number, total: number}>} A generic method has several spellings. */
    const places = new Map();
    for (const { file, line, weights } of profile.lines.filter(({ name }) => spellings.has(name))) {
        const label = line ? `${file}:${line}` : `${file}, line unknown`;
        const { self, total } = places.get(label) ?? { self: 0, total: 0 };
        places.set(label, { file, line, self: self + weights[column].self, total: total + weights[column].total });
    }
    byId("lines-part").hidden = places.size === 0 || data.isDiff;
    const inOrder = [...places].sort(([, a], [, b]) => a.file.localeCompare(b.file) || a.line - b.line);
    const isWhole = isEverything(choice) && view.hide === "";
    const heading = isWhole ? "Source line" : "Source line (of the whole profile, whatever is chosen or hidden)";
    showFocusTable("lines", [heading, "Self", "Total"], inOrder.map(([name, { self, total }]) => ({
        name,
        figures: [[self, formatValue(self, unit)], [total, formatValue(total, unit)]],
    })));
}
