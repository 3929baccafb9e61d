// functions.js: the tables of functions and of types, with the rows that `top` has.
/* exported FunctionList, showFunctionsHeading */

const FIRST_FUNCTIONS = 25;
const MORE_FUNCTIONS_FACTOR = 4;
const MOST_FUNCTIONS_ADDED = 1000;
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
    const changeOf = (/** @type {FunctionSum} */ row) => row[key].value - row[key].old;
    // As in the report, the largest changes come first, whichever way they go.
    const change = figure(`${key}-change`, `${heading} change`, (row) => Math.abs(changeOf(row)));
    return [
        figure(`${key}-old`, `Old ${key}`, (row) => row[key].old),
        figure(key, `New ${key}`, (row) => row[key].value),
        { ...change, cell: (row) => `${signOf(changeOf(row))}${change.cell(row)}` },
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
 * @typedef {object} FunctionSums
 * @property {FunctionSum[]} functions
 * @property {boolean[] | null} matches
 * @property {Amount} whole
 */

/** A long table is slow to build. So it is built only when it would differ, and is short again when its rows change. */
class FunctionList {
    /** @param {(change: Partial<View>) => void} change */
    constructor(change) {
        this.change = change;
        this.limit = FIRST_FUNCTIONS;
        /** @type {{choice: Choice, sums: FunctionSums} | null} */
        this.shown = null;
        byId("more-functions").addEventListener("click", () => {
            this.build(Math.min(this.limit * MORE_FUNCTIONS_FACTOR, this.limit + MOST_FUNCTIONS_ADDED));
        });
        byId("fewer-functions").addEventListener("click", () => {
            this.build(FIRST_FUNCTIONS);
            byId("more-functions").focus();
        });
    }

    /**
     * @param {Choice} choice
     * @param {FunctionSums} sums
     */
    show(choice, sums) {
        const last = this.shown;
        this.shown = { choice, sums };
        if (last?.sums.functions !== sums.functions || last.sums.matches !== sums.matches) {
            this.build(FIRST_FUNCTIONS);
        } else if (last.choice.view.sort !== choice.view.sort) {
            this.build(this.limit);
        }
    }

    /** @param {number} limit */
    build(limit) {
        if (!this.shown) {
            return;
        }
        const { functions, matches, whole } = this.shown.sums;
        const rows = functions.filter(({ frame }) => matches?.[frame] ?? true);
        this.limit = limit;
        showFunctions(this.shown.choice, { rows, whole, limit, change: this.change });
        byId("fewer-functions").hidden = limit === FIRST_FUNCTIONS;
    }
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
