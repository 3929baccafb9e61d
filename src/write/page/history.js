// history.js: which keystrokes in the search are one step for the browser's Back button.
/* exported SearchSteps */

/** A search is one step however many keys it takes. The next begins when it is confirmed, replaced or cut back. */
class SearchSteps {
    constructor() {
        /** @type {"none" | "adding" | "deleting"} */
        this.lastEdit = "none";
    }

    end() {
        this.lastEdit = "none";
    }

    /**
     * @param {string} before
     * @param {string} after
     * @returns {boolean} Whether this edit begins a step.
     */
    edit(before, after) {
        const edit = after.length > before.length ? "adding" : "deleting";
        const isAtEnd = after.startsWith(before) || before.startsWith(after);
        const isCutBack = this.lastEdit === "adding" && edit === "deleting";
        const begins = this.lastEdit === "none" || !isAtEnd || isCutBack;
        this.lastEdit = isAtEnd ? edit : "adding";
        return begins;
    }
}
