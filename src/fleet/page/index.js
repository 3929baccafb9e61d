// index.js: sorts and filters the table of traces in a batch's index.html, which traces.c writes.
//
// The choice is kept in the history's entry, so it is still there after a visit to a trace's page.
"use strict";

const FIRST_ROWS = 200;
const MORE_ROWS = 1000;

/**
 * @typedef {object} TableView
 * @property {number} column The one that the rows are sorted by.
 * @property {boolean} isDescending
 * @property {string} filter
 * @property {number} limit
 */

class TraceTable {
    constructor() {
        const table = /** @type {HTMLTableElement} */ (document.querySelector("#traces table"));
        this.headings = [...table.rows[0].cells];
        this.body = table.tBodies[0];
        this.rows = [...this.body.querySelectorAll("tr")];
        this.filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
        this.more = /** @type {HTMLElement} */ (document.getElementById("more"));
        this.count = /** @type {HTMLElement} */ (document.getElementById("count"));
        /** @type {TableView} */
        this.view = history.state ?? { column: 0, isDescending: false, filter: "", limit: FIRST_ROWS };
        this.filter.value = this.view.filter;

        this.headings.forEach((heading, column) => heading.addEventListener("click", () => this.sortBy(column)));
        this.filter.addEventListener("input", () => this.change({ filter: this.filter.value, limit: FIRST_ROWS }));
        this.more.addEventListener("click", () => this.change({ limit: this.view.limit + MORE_ROWS }));
    }

    /** @param {number} column */
    isNumber(column) {
        return this.headings[column].classList.contains("number");
    }

    /** @param {number} column */
    sortBy(column) {
        const isDescending = column === this.view.column ? !this.view.isDescending : this.isNumber(column);
        this.change({ column, isDescending, limit: FIRST_ROWS });
    }

    /** @param {Partial<TableView>} change */
    change(change) {
        this.view = { ...this.view, ...change };
        history.replaceState(this.view, "");
        this.show();
    }

    /**
     * HEADING=TEXT asks for exactly that text in a column. Any other word may stand anywhere in a row.
     * @param {string} word In lower case.
     * @returns {(row: HTMLTableRowElement) => boolean}
     */
    testFor(word) {
        /** @type {(cell: Element) => string} */
        const textOf = (cell) => (cell.textContent ?? "").toLowerCase();
        const column = this.headings.findIndex((heading) => word.startsWith(`${textOf(heading)}=`));
        if (column < 0) {
            return (row) => [...row.cells].some((cell) => textOf(cell).includes(word));
        }
        const wanted = word.slice(textOf(this.headings[column]).length + 1);
        return (row) => textOf(row.cells[column]) === wanted;
    }

    /**
     * Empty cells come last in either order.
     * @param {HTMLTableRowElement[]} rows
     */
    sorted(rows) {
        const { column, isDescending } = this.view;
        const isNumber = this.isNumber(column);
        const keyed = rows.map((row) => {
            const cell = row.cells[column];
            return { row, key: (isNumber ? cell.dataset.value : cell.textContent) ?? "" };
        });
        /** @type {(a: string, b: string) => number} */
        const compare = isNumber ? (a, b) => Number(a) - Number(b) : new Intl.Collator("en", { numeric: true }).compare;
        const sign = isDescending ? -1 : 1;
        keyed.sort((a, b) => Number(a.key === "") - Number(b.key === "") || sign * compare(a.key, b.key));
        return keyed.map(({ row }) => row);
    }

    show() {
        const { column, isDescending, filter, limit } = this.view;
        const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
        const tests = words.map((word) => this.testFor(word));
        const chosen = this.sorted(this.rows.filter((row) => tests.every((test) => test(row))));
        const shown = chosen.slice(0, limit);
        this.body.replaceChildren();
        for (const row of shown) {
            row.classList.remove("later");
            this.body.append(row);
        }
        this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
        this.headings[column].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
        const among = words.length ? ` that match, among ${this.rows.length.toLocaleString("en")}` : "";
        this.count.textContent = `Showing ${shown.length.toLocaleString("en")} of ${chosen.length.toLocaleString("en")}${among}`;
        this.more.hidden = shown.length === chosen.length;
    }
}

new TraceTable().show();
