// menu.js: the menu of a box, for the pointer and the keys.
/* exported BoxMenu */

/** @typedef {{x: number, y: number}} Point In the window. */
/** @typedef {[label: string, act: () => void]} MenuItem */

class BoxMenu {
    constructor() {
        this.element = byId("menu");
        /** @type {HTMLElement | null} It gets the keys back. */
        this.opener = null;
        this.element.addEventListener("keydown", (event) => this.press(event));
        this.element.addEventListener("contextmenu", (event) => event.preventDefault());
        // A press inside must not move the focus, since losing it closes the menu.
        this.element.addEventListener("mousedown", (event) => event.preventDefault());
        this.element.addEventListener("focusout", ({ relatedTarget }) => {
            this.element.hidden = !(relatedTarget instanceof Node && this.element.contains(relatedTarget));
        });
        addEventListener("hashchange", () => this.close());
    }

    /**
     * @param {string} name
     * @param {MenuItem[]} items One to copy the name is added.
     * @param {Point} point
     * @param {HTMLElement} opener
     */
    open(name, items, point, opener) {
        const { element } = this;
        this.close();
        this.opener = opener;
        const heading = make("div", name);
        /** @type {MenuItem} */
        const copy = ["Copy its name", () => copyTextOf(heading)];
        const buttons = [...items, copy].map(([label, act]) => {
            const button = makeButton(label, () => {
                act();
                this.close();
            }, "");
            button.role = "menuitem";
            return button;
        });
        element.replaceChildren(heading, ...buttons);
        element.hidden = false;
        element.style.left = `${scrollX + Math.max(0, Math.min(point.x, document.documentElement.clientWidth - element.offsetWidth))}px`;
        element.style.top = `${scrollY + Math.max(0, Math.min(point.y, innerHeight - element.offsetHeight))}px`;
        hideTooltip();
        buttons[0].focus({ preventScroll: true });
    }

    close() {
        if (!this.element.hidden) {
            this.opener?.focus({ preventScroll: true });
            this.element.hidden = true;
        }
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const buttons = [...this.element.querySelectorAll("button")];
        const at = buttons.findIndex((button) => button === document.activeElement);
        const place = new Map([["ArrowDown", (at + 1) % buttons.length], ["ArrowUp", at - 1], ["Home", 0], ["End", -1]]).get(event.key);
        if (place !== undefined) {
            buttons.at(place)?.focus();
        } else if (event.key === "Escape" || event.key === "Tab") {
            this.close();
        } else {
            return;
        }
        event.preventDefault();
    }
}

/**
 * navigator.clipboard is absent from a page that is served over plain HTTP, and this works everywhere.
 * @param {HTMLElement} element
 */
function copyTextOf(element) {
    getSelection()?.selectAllChildren(element);
    document.execCommand("copy");
    getSelection()?.removeAllRanges();
}
