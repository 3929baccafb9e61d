// table.js: a table that sorts by the heading that was clicked.
/* exported showTable */

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} heading
 * @property {(row: Row) => number | string} order Numbers come largest first, and names from A.
 * @property {(row: Row) => string | HTMLElement} cell
 */

/**
 * @template Row
 * @param {object} table
 * @param {string} table.id
 * @param {TableColumn<Row>[]} table.columns The one with the key "name" takes the spare width.
 * @param {Row[]} table.rows
 * @param {number} table.limit How many rows to show.
 * @param {string} table.sort A key, after a minus sign to reverse the order.
 * @param {string} table.usualSort The key to use if no column has that one.
 * @param {(sort: string) => void} table.onSort
 * @param {(row: Row) => boolean} [table.isLast] Such rows follow the others in any order.
 */
function showTable({ id, columns, rows, limit, sort, usualSort, onSort, isLast = () => false }) {
    const isReversed = sort.startsWith("-");
    const withKey = (/** @type {string} */ wanted) => columns.find(({ key }) => key === wanted);
    const sorted = withKey(sort.replace(/^-/, "")) ?? withKey(usualSort) ?? columns[0];
    const isAscending = (sorted.key === "name") !== isReversed;
    const ordered = rows.map((row) => ({ row, order: sorted.order(row) }));
    ordered.sort((a, b) => (Number(a.order > b.order) - Number(a.order < b.order)) * (isAscending ? 1 : -1));
    ordered.sort((a, b) => Number(isLast(a.row)) - Number(isLast(b.row)));

    const headings = make("tr");
    for (const column of columns) {
        const heading = make("th", "", column.key);
        const button = makeButton(column.heading, () => {
            onSort(column === sorted && !isReversed ? `-${column.key}` : column.key);
            byId(button.id).focus();
        });
        button.id = `${id}-by-${column.key}`;
        if (column === sorted) {
            heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
        }
        heading.append(button);
        headings.append(heading);
    }
    const head = make("thead");
    head.append(headings);
    const body = make("tbody");
    for (const { row } of ordered.slice(0, limit)) {
        const line = body.appendChild(make("tr"));
        for (const column of columns) {
            const cell = line.appendChild(make("td", "", column.key));
            cell.append(column.cell(row));
            if (column.key !== "name") {
                cell.dataset.value = String(column.order(row));
            }
        }
    }
    byId(id).replaceChildren(head, body);
}
