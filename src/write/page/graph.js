// graph.js: drawing a flame graph, and its pointer and keys. Only the rows in sight are drawn.
/* exported FlameGraph */

/**
 * @typedef {object} Scene
 * @property {Choice} choice
 * @property {Amount} whole What shares are of.
 * @property {Box} root
 * @property {Box} zoomed
 * @property {boolean[] | null} matches By frame.
 * @property {((gap: Box) => boolean) | null} hidesMatch Whether a gap stands for a match.
 * @property {number} share Of the window's height, the most that the graph takes.
 * @property {boolean} isCallers The root is a function, and its callers rise above it.
 */

/**
 * @typedef {object} GraphListener
 * @property {(box: Box) => void} onZoom
 * @property {(graph: FlameGraph) => void} onSelect
 * @property {(box: Box, point: Point, opener: HTMLElement) => void} onMenu
 */

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 4;
const FEWEST_ROWS = 6;
/** Rows are laid out this far beyond those in sight, and the graph grows longer as it is scrolled. */
const ROWS_AHEAD = 40;
const FADED = 0.45;

class FlameGraph {
    /**
     * @param {string} id Of the canvas. The ids of the elements around it start with it.
     * @param {GraphListener} listener
     */
    constructor(id, listener) {
        this.listener = listener;
        this.canvas = canvasById(id);
        this.scroller = byId(`${id}-scroller`);
        this.extent = byId(`${id}-extent`);
        /** @type {Scene | null} */
        this.scene = null;
        /** @type {Box[][]} The boxes to draw, by depth and from the left. */
        this.rows = [];
        /** @type {Box | null} The one that the keys move from. */
        this.selected = null;
        /** Pixels for each unit of size. */
        this.scale = 0;
        /** @type {MouseEvent | null} Its last move, while it is over the graph. */
        this.pointer = null;
        this.scroller.addEventListener("scroll", () => {
            this.draw();
            this.hover(this.pointer);
        });
        this.canvas.addEventListener("pointermove", (event) => this.hover(event));
        this.canvas.addEventListener("pointerleave", () => {
            this.pointer = null;
            hideTooltip();
        });
        this.canvas.addEventListener("keydown", (event) => this.press(event));
        this.canvas.addEventListener("click", (event) => this.zoomTo(this.boxAt(event)));
        this.canvas.addEventListener("contextmenu", (event) => {
            const box = this.boxAt(event);
            if (box?.isFunction()) {
                event.preventDefault();
                this.select(box);
                listener.onMenu(box, { x: event.clientX, y: event.clientY }, this.canvas);
            }
        });
    }

    /** @param {Scene} scene */
    show(scene) {
        if (scene.root.total.size === 0) {
            this.hide();
            this.listener.onSelect(this);
            return;
        }
        const hasMoved = scene.zoomed !== this.scene?.zoomed;
        this.scene = scene;
        this.scroller.hidden = false;
        this.scale = this.canvas.clientWidth / scene.zoomed.total.size;
        this.rows = [];
        for (let box = /** @type {Box | null} */ (scene.zoomed); box; box = box.parent) {
            this.rows.push([box]);
        }
        this.rows.reverse();
        this.layOut(scene);
        if (hasMoved) {
            this.scrollTo((scene.zoomed.depth - FEWEST_ROWS) * ROW_HEIGHT);
            this.select(scene.zoomed);
        } else {
            this.draw();
        }
    }

    hide() {
        this.scene = null;
        this.scroller.hidden = true;
    }

    /** How far the root is out of sight. A graph that rises is scrolled from its bottom, by negative amounts. */
    scrolled() {
        return Math.abs(this.scroller.scrollTop);
    }

    /** @param {number} distance */
    scrollTo(distance) {
        this.scroller.scrollTop = Math.max(0, distance) * (this.scene?.isCallers ? -1 : 1);
    }

    /** @param {Scene} scene */
    layOut(scene) {
        const rowsInSight = Math.max(FEWEST_ROWS, Math.floor((innerHeight * scene.share) / ROW_HEIGHT));
        const first = Math.max(this.scrolled() / ROW_HEIGHT, scene.zoomed.depth);
        while (this.rows.length < first + rowsInSight + ROWS_AHEAD) {
            const row = this.rows[this.rows.length - 1].flatMap((box) => box.childrenToDraw(NARROWEST_BOX / this.scale));
            if (row.length === 0) {
                break;
            }
            this.rows.push(row);
        }
        const rowCount = Math.max(scene.isCallers ? 1 : FEWEST_ROWS, this.rows.length);
        const height = `${Math.min(rowCount, rowsInSight) * ROW_HEIGHT}px`;
        this.extent.style.height = `${rowCount * ROW_HEIGHT}px`;
        this.scroller.style.height = height;
        this.canvas.style.height = height;
    }

    /**
     * On the canvas. The boxes that lead to the zoomed one fill the width, as it does.
     * @param {Scene} scene
     * @param {Box} box
     */
    placeOf({ zoomed }, box) {
        if (box.depth <= zoomed.depth) {
            return { left: 0, width: zoomed.total.size * this.scale };
        }
        return { left: (box.start - zoomed.start) * this.scale, width: box.total.size * this.scale };
    }

    /** @param {number} depth */
    topOf(depth) {
        const fromRoot = depth * ROW_HEIGHT - this.scrolled();
        return this.scene?.isCallers ? this.canvas.clientHeight - ROW_HEIGHT - fromRoot : fromRoot;
    }

    draw() {
        const { scene } = this;
        if (!scene) {
            return;
        }
        this.layOut(scene);
        this.scale = this.canvas.clientWidth / scene.zoomed.total.size;
        const colours = readColours();
        const context = clearCanvas(this.canvas);
        const end = Math.min(this.rows.length, (this.scrolled() + this.canvas.clientHeight) / ROW_HEIGHT);
        for (let depth = Math.floor(this.scrolled() / ROW_HEIGHT); depth < end; depth++) {
            const top = this.topOf(depth);
            for (const box of this.rows[depth]) {
                const { left, width } = this.placeOf(scene, box);
                const drawnWidth = width > 2 ? width - 1 : width;
                const isLit = isMatch(scene, box);
                const isFaded = !isLit && (scene.matches !== null || depth < scene.zoomed.depth);
                context.globalAlpha = isFaded ? FADED : 1;
                context.fillStyle = isLit ? colours.match : colourOfBox(colours, scene.choice.data, box);
                context.fillRect(left, top, drawnWidth, ROW_HEIGHT - 1);
                context.globalAlpha = 1;
                if (width >= NARROWEST_LABEL) {
                    context.fillStyle = colours.ink;
                    const label = fitLabel(context, boxLabel(scene, box), width - 2 * LABEL_MARGIN);
                    context.fillText(label, left + LABEL_MARGIN, top + ROW_HEIGHT / 2);
                }
                if (box === this.selected && box.parent) {
                    context.strokeStyle = colours.ink;
                    context.strokeRect(left + 0.5, top + 0.5, drawnWidth - 1, ROW_HEIGHT - 2);
                }
            }
        }
    }

    /** @param {MouseEvent} pointer */
    boxAt({ clientX, clientY }) {
        const { scene } = this;
        const edges = this.canvas.getBoundingClientRect();
        const x = clientX - edges.left;
        const fromRoot = scene?.isCallers ? edges.bottom - clientY : clientY - edges.top;
        return scene && this.rows[Math.floor((fromRoot + this.scrolled()) / ROW_HEIGHT)]?.find((box) => {
            const { left, width } = this.placeOf(scene, box);
            return x >= left && x < left + width;
        });
    }

    /** @param {MouseEvent | null} pointer */
    hover(pointer) {
        this.pointer = pointer;
        const box = pointer && byId("menu").hidden ? this.boxAt(pointer) : null;
        if (this.scene && pointer && box) {
            showTooltip([...describeBox(this.scene, box), ...recordedNames(this.scene.choice.data.frames, box.frame)], pointer);
        } else {
            hideTooltip();
        }
    }

    /** @param {Box | null | undefined} box Narrow boxes get wider when their parent is zoomed to. */
    zoomTo(box) {
        const target = box instanceof NarrowBoxes ? box.parent : box;
        if (target) {
            this.listener.onZoom(target);
            this.select(this.scene?.zoomed ?? target);
        }
    }

    /** @param {Box} box */
    select(box) {
        this.selected = box;
        const near = box.depth * ROW_HEIGHT;
        this.scrollTo(Math.min(near, Math.max(this.scrolled(), near + ROW_HEIGHT - this.scroller.clientHeight)));
        this.draw();
        this.listener.onSelect(this);
    }

    /**
     * Scrolls the window until the box is in sight, above the line that has its figures.
     * @param {Box} box
     */
    bringIntoWindow(box) {
        const top = this.canvas.getBoundingClientRect().top + this.topOf(box.depth);
        const lowest = innerHeight - byId("selection").offsetHeight - ROW_HEIGHT;
        scrollBy(0, Math.min(top, Math.max(0, top - lowest)));
    }

    /** Opens the menu of the selected box, just below it. */
    openMenu() {
        const { selected, scene } = this;
        if (scene && selected?.isFunction()) {
            this.select(selected);
            const { left, top } = this.canvas.getBoundingClientRect();
            const point = { x: left + this.placeOf(scene, selected).left, y: top + this.topOf(selected.depth) + ROW_HEIGHT };
            this.listener.onMenu(selected, point, this.canvas);
        }
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { selected, scene } = this;
        if (!selected || !scene || event.altKey || event.ctrlKey || event.metaKey) {
            return;
        }
        const row = this.rows[selected.depth] ?? [];
        const at = row.findIndex((box) => box.start === selected.start);
        const moves = new Map([
            [scene.isCallers ? "ArrowDown" : "ArrowUp", selected.parent],
            [scene.isCallers ? "ArrowUp" : "ArrowDown", this.rows[selected.depth + 1]?.find((box) => box.parent === selected)],
            ["ArrowLeft", row[at - 1]],
            ["ArrowRight", row[at + 1]],
        ]);
        if (moves.has(event.key)) {
            const box = moves.get(event.key) ?? selected;
            this.select(box);
            this.bringIntoWindow(box);
        } else if (event.key === "Enter" || event.key === " ") {
            this.zoomTo(selected);
        } else if (event.key === "Escape") {
            this.zoomTo(scene.root);
        } else if (event.key === "m" || event.key === "ContextMenu" || (event.key === "F10" && event.shiftKey)) {
            this.openMenu();
        } else {
            return;
        }
        event.preventDefault();
    }
}
