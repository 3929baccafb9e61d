// graph.js: drawing the flame graph, and its pointer and keys. Only the rows in sight are drawn.
/* exported FlameGraph */

/**
 * @typedef {object} Scene
 * @property {Choice} choice
 * @property {Box} root
 * @property {Box} zoomed
 * @property {boolean[] | null} matches
 */

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 4;
const FEWEST_ROWS = 6;
/** Rows are laid out this far below those in sight, and the graph grows longer as it is scrolled. */
const ROWS_AHEAD = 40;
const SHARE_OF_WINDOW = 0.56;
const FADED = 0.45;

class FlameGraph {
    /** @param {(box: Box) => void} onZoom */
    constructor(onZoom) {
        this.onZoom = onZoom;
        this.canvas = canvasById("graph");
        this.scroller = byId("graph-scroller");
        /** @type {Scene | null} */
        this.scene = null;
        /** @type {Box[][]} The boxes that are wide enough to draw, by depth and from the left. */
        this.rows = [];
        /** @type {Box | null} The one that the keys move from. */
        this.selected = null;
        /** Pixels for each unit of size. */
        this.scale = 0;
        this.scroller.addEventListener("scroll", () => this.draw());
        this.canvas.addEventListener("pointermove", (event) => this.hover(event));
        this.canvas.addEventListener("pointerleave", hideTooltip);
        this.canvas.addEventListener("keydown", (event) => this.press(event));
        this.canvas.addEventListener("click", (event) => {
            const box = this.boxAt(event);
            if (box) {
                onZoom(box);
            }
        });
    }

    /** @param {Scene} scene */
    show(scene) {
        const hasMoved = scene.zoomed !== this.scene?.zoomed;
        this.scene = scene;
        this.scale = this.canvas.clientWidth / scene.zoomed.total.size;
        this.rows = [];
        for (let box = /** @type {Box | null} */ (scene.zoomed); box; box = box.parent) {
            this.rows.push([box]);
        }
        this.rows.reverse();
        this.layOut();
        if (hasMoved) {
            this.scroller.scrollTop = (scene.zoomed.depth - FEWEST_ROWS) * ROW_HEIGHT;
            this.select(scene.zoomed);
        } else {
            this.draw();
        }
    }

    layOut() {
        const rowsInSight = Math.max(FEWEST_ROWS, Math.floor((innerHeight * SHARE_OF_WINDOW) / ROW_HEIGHT));
        const top = Math.max(this.scroller.scrollTop / ROW_HEIGHT, this.scene?.zoomed.depth ?? 0);
        while (this.rows.length < top + rowsInSight + ROWS_AHEAD) {
            const row = this.rows[this.rows.length - 1]
                .flatMap((box) => box.children())
                .filter((box) => box.total.size * this.scale >= NARROWEST_BOX);
            if (row.length === 0) {
                break;
            }
            this.rows.push(row);
        }
        const rowCount = Math.max(FEWEST_ROWS, this.rows.length);
        const height = `${Math.min(rowCount, rowsInSight) * ROW_HEIGHT}px`;
        byId("graph-extent").style.height = `${rowCount * ROW_HEIGHT}px`;
        this.scroller.style.height = height;
        this.canvas.style.height = height;
    }

    /**
     * The callers of the zoomed box fill the width, as it does.
     * @param {Scene} scene
     * @param {Box} box
     */
    placeOf({ zoomed }, box) {
        if (box.depth <= zoomed.depth) {
            return { left: 0, width: zoomed.total.size * this.scale };
        }
        return { left: (box.start - zoomed.start) * this.scale, width: box.total.size * this.scale };
    }

    draw() {
        const { scene } = this;
        if (!scene || scene.root.total.size === 0) {
            return;
        }
        this.layOut();
        this.scale = this.canvas.clientWidth / scene.zoomed.total.size;
        const colours = readColours();
        const context = clearCanvas(this.canvas);
        const { scrollTop, clientHeight } = this.scroller;
        const inSight = this.rows.slice(Math.floor(scrollTop / ROW_HEIGHT), Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
        for (const box of inSight.flat()) {
            const { left, width } = this.placeOf(scene, box);
            const top = box.depth * ROW_HEIGHT - scrollTop;
            const drawnWidth = width > 2 ? width - 1 : width;
            const isMatch = scene.matches?.[box.frame] ?? false;
            const isFaded = !isMatch && (scene.matches !== null || box.depth < scene.zoomed.depth);
            context.globalAlpha = isFaded ? FADED : 1;
            context.fillStyle = isMatch ? colours.match : colourOfBox(colours, scene.choice.data, box);
            context.fillRect(left, top, drawnWidth, ROW_HEIGHT - 1);
            context.globalAlpha = 1;
            if (width >= NARROWEST_LABEL) {
                const label = box.parent ? scene.choice.data.frames.name[box.frame] : "All";
                context.fillStyle = colours.ink;
                context.fillText(fitLabel(context, label, width - 2 * LABEL_MARGIN), left + LABEL_MARGIN, top + ROW_HEIGHT / 2);
            }
            if (box === this.selected && box.parent) {
                context.strokeStyle = colours.ink;
                context.strokeRect(left + 0.5, top + 0.5, drawnWidth - 1, ROW_HEIGHT - 2);
            }
        }
    }

    /** @param {MouseEvent} event */
    boxAt(event) {
        const { scene } = this;
        const row = this.rows[Math.floor((event.offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
        return scene && row?.find((box) => {
            const { left, width } = this.placeOf(scene, box);
            return event.offsetX >= left && event.offsetX < left + width;
        });
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const box = this.boxAt(event);
        if (this.scene && box) {
            showTooltip(describeBox(this.scene, box), event);
        } else {
            hideTooltip();
        }
    }

    /** @param {Box} box */
    select(box) {
        this.selected = box;
        byId("selected").textContent = this.scene && box.parent ? describeBox(this.scene, box).join(" · ") : "";
        const top = box.depth * ROW_HEIGHT;
        const { scrollTop, clientHeight } = this.scroller;
        this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
        this.draw();
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { selected, scene } = this;
        if (!selected || !scene || event.altKey || event.ctrlKey || event.metaKey) {
            return;
        }
        const row = this.rows[selected.depth] ?? [];
        const moves = new Map([
            ["ArrowUp", selected.parent],
            ["ArrowDown", this.rows[selected.depth + 1]?.find((box) => box.parent === selected)],
            ["ArrowLeft", row[row.indexOf(selected) - 1]],
            ["ArrowRight", row[row.indexOf(selected) + 1]],
        ]);
        if (moves.has(event.key)) {
            this.select(moves.get(event.key) ?? selected);
        } else if (event.key === "Enter" || event.key === " ") {
            this.onZoom(selected);
        } else if (event.key === "Escape") {
            this.onZoom(scene.root);
        } else {
            return;
        }
        event.preventDefault();
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} label
 * @param {number} room
 */
function fitLabel(context, label, room) {
    if (context.measureText(label).width <= room) {
        return label;
    }
    let text = shortLabel(label);
    let width = context.measureText(text).width;
    while (width > room && text.length > 1) {
        const fitting = Math.floor((text.length * room) / width);
        text = `${text.slice(0, Math.max(0, fitting - 1))}…`;
        width = context.measureText(text).width;
    }
    return text;
}

/**
 * @param {Scene} scene
 * @param {Box} box
 */
function describeBox({ choice, root }, box) {
    const { frames, categories } = choice.data;
    const figures = [`Total ${describeAmount(choice, box.total, root.total)}`, `Self ${describeAmount(choice, box.self, root.total)}`];
    if (!box.parent) {
        return ["All", ...figures];
    }
    const spellings = [frames.name[box.frame], ...recordedNames(frames, box.frame)];
    return [...spellings, ...figures, categories[frames.category[box.frame]]];
}
