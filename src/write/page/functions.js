// functions.js: the tables of functions and of types, with the rows that `top` has.
/* exported showFunctions, showFunctionsHeading */

/** The table of types is this much shorter. */
const TYPES_PER_FUNCTION = 0.4;

/** @typedef {TableColumn<FunctionSum>} FunctionColumn */

/**
 * @param {Choice} choice
 * @param {Amount} whole
 * @param {"self" | "total"} key
 * @param {string} heading
 * @returns {FunctionColumn[]}
 */
function amountColumns({ data, unit }, whole, key, heading) {
    /** @type {(name: string, title: string, order: (row: FunctionSum) => number) => FunctionColumn} */
    const figure = (name, title, order) => ({ key: name, heading: title, order, cell: (row) => formatValue(order(row), unit) });
    if (!data.isDiff) {
        const share = figure(`${key}-share`, "%", (row) => row[key].size);
        return [figure(key, heading, (row) => row[key].value), { ...share, cell: (row) => formatShare(row[key].size, whole.size) }];
    }
    const change = figure(`${key}-change`, `${heading} change`, (row) => row[key].value - row[key].old);
    return [
        figure(`${key}-old`, `Old ${key}`, (row) => row[key].old),
        figure(key, `New ${key}`, (row) => row[key].value),
        { ...change, cell: (row) => `${row[key].value > row[key].old ? "+" : ""}${change.cell(row)}` },
    ];
}

/**
 * @param {PageData} data
 * @param {string} heading
 * @param {(frame: number) => string} labelOf
 * @param {(change: Partial<View>) => void} change
 * @returns {FunctionColumn}
 */
function nameColumn(data, heading, labelOf, change) {
    return {
        key: "name",
        heading,
        order: ({ frame }) => labelOf(frame).toLowerCase(),
        cell: ({ frame }) => {
            const button = makeButton(labelOf(frame), () => {
                change({ search: data.frames.name[frame], zoom: "" });
                byId("graph").focus();
            });
            button.title = recordedNames(data.frames, frame).join("\n");
            button.prepend(makeSwatch(categoryColour(data, frame)));
            return button;
        },
    };
}

/**
 * As in `top`, a mark such as a thread or a type has a row only if no code can answer for its weight.
 * @param {PageData} data
 * @param {FunctionSum} sum
 */
function hasFunctionRow(data, { frame, self }) {
    return data.frames.isCode[frame] || self.size !== 0 || self.value !== 0 || self.old !== 0;
}

/**
 * @typedef {object} FunctionTable
 * @property {FunctionSum[]} rows Of all frames that match the search, marks too.
 * @property {Amount} whole
 * @property {number} limit
 * @property {(change: Partial<View>) => void} change
 */

/**
 * Shows what was allocated or thrown, unless the types have no stacks and so are the main table.
 * @param {Choice} choice
 * @param {FunctionTable} table
 * @returns {number} How many there are.
 */
function showTypes(choice, { rows, whole, limit, change }) {
    const { data, view } = choice;
    const types = rows.filter((row) => isType(data, row.frame) && row.self.size !== row.total.size);
    const shown = Math.round(limit * TYPES_PER_FUNCTION);
    const name = nameColumn(data, "Type", (frame) => data.frames.name[frame].slice(TYPE_MARK.length), change);
    showTable({
        id: "types",
        columns: [...amountColumns(choice, whole, "total", "Total"), name],
        rows: types,
        limit: shown,
        sort: view.sort,
        usualSort: data.isDiff ? "total-change" : "total",
        onSort: (sort) => change({ sort }),
    });
    byId("types-part").hidden = types.length === 0;
    byId("types-count").textContent = `${Math.min(shown, types.length)} of ${formatValue(types.length, "count")}.`;
    return types.length;
}

/**
 * @param {Choice} choice
 * @param {FunctionTable} table
 */
function showFunctions(choice, table) {
    const { data, view } = choice;
    const { whole, limit, change } = table;
    // The sort is stable, so rows of equal self weight stay in this order.
    const rows = table.rows.filter((row) => hasFunctionRow(data, row)).sort((a, b) => b.total.size - a.total.size);
    const name = nameColumn(data, "Name", (frame) => data.frames.name[frame], change);
    showTable({
        id: "functions",
        columns: [...amountColumns(choice, whole, "self", "Self"), ...amountColumns(choice, whole, "total", "Total"), name],
        rows,
        limit,
        sort: view.sort,
        usualSort: data.isDiff ? "self-change" : "self",
        onSort: (sort) => change({ sort }),
    });
    const typeCount = showTypes(choice, table);
    const which = view.search ? " that match the search" : "";
    byId("functions-count").textContent = `${Math.min(limit, rows.length)} of ${formatValue(rows.length, "count")}${which}.`;
    byId("more-functions").hidden = rows.length <= limit && typeCount <= limit * TYPES_PER_FUNCTION;
}

/**
 * A heap snapshot has no functions.
 * @param {Choice} choice
 * @param {FunctionSum[]} rows
 */
function showFunctionsHeading({ data, profile }, rows) {
    const hasTypes = rows.some(({ frame }) => isType(data, frame));
    const hasCode = rows.some(({ frame }) => data.frames.isCode[frame]);
    const heading = isOfHolders(profile) || (hasTypes && !hasCode) ? "Types" : "Functions";
    byId("functions-heading").textContent = heading;
    byId("sections").querySelector(".functions")?.replaceChildren(heading);
}
