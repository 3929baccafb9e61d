// box.js: the boxes of the flame graph. A box's children are worked out only when they are first needed.
/* exported Box, rootBox */

class Box {
    /**
     * @param {Tree} tree
     * @param {boolean} isInverted
     * @param {Box | null} parent
     * @param {number} frame
     */
    constructor(tree, isInverted, parent, frame) {
        this.tree = tree;
        this.isInverted = isInverted;
        this.parent = parent;
        this.frame = frame;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        /** Where the box begins, in the units of `total.size`. */
        this.start = 0;
        this.self = noAmount();
        this.total = noAmount();
        /** The node of an upright box. */
        this.node = 0;
        /** @type {number[]} For an inverted box, pairs of a stack's innermost node and the caller that comes next. */
        this.walks = [];
        /** @type {Box[] | null} */
        this.knownChildren = null;
    }

    /** @returns {Box[]} Widest first. */
    children() {
        if (!this.knownChildren) {
            const all = this.isInverted ? this.callers() : this.callees();
            this.knownChildren = all.filter((box) => box.total.size > 0);
            this.knownChildren.sort((a, b) => b.total.size - a.total.size || a.frame - b.frame);
            let start = this.start;
            for (const child of this.knownChildren) {
                child.start = start;
                start += child.total.size;
            }
        }
        return this.knownChildren;
    }

    /** @returns {Box[]} */
    callees() {
        const { tree } = this;
        const boxes = [];
        for (let node = tree.firstChild[this.node]; node !== 0; node = tree.nextSibling[node]) {
            const box = new Box(tree, false, this, tree.frame[node]);
            box.node = node;
            addAmount(box.self, tree.charged, node);
            addAmount(box.total, tree.total, node);
            boxes.push(box);
        }
        return boxes;
    }

    /** @returns {Box[]} */
    callers() {
        const { tree, walks } = this;
        /** @type {Map<number, Box>} */
        const boxes = new Map();
        for (let at = 0; at < walks.length; at += 2) {
            const innermost = walks[at];
            const node = walks[at + 1];
            if (node === 0) {
                continue;
            }
            let box = boxes.get(tree.frame[node]);
            if (!box) {
                box = new Box(tree, true, this, tree.frame[node]);
                boxes.set(box.frame, box);
            }
            box.walks.push(innermost, tree.parent[node]);
            addAmount(box.total, tree.self, innermost);
            if (node === innermost) {
                addAmount(box.self, tree.self, innermost);
            }
        }
        this.walks = [];
        return [...boxes.values()];
    }

    /** @returns {string} The form that View.zoom has. */
    path() {
        const frames = [];
        for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) {
            frames.push(box.frame);
        }
        return frames.reverse().join(".");
    }

    /**
     * @param {string} path
     * @returns {Box} The deepest box of the path that exists.
     */
    follow(path) {
        let box = /** @type {Box} */ (this);
        for (const frame of path.split(".")) {
            const child = box.children().find((candidate) => String(candidate.frame) === frame);
            if (!child) {
                break;
            }
            box = child;
        }
        return box;
    }
}

/**
 * @param {Tree} tree
 * @param {boolean} isInverted
 */
function rootBox(tree, isInverted) {
    const root = new Box(tree, isInverted, null, 0);
    addAmount(root.self, tree.self, 0);
    addAmount(root.total, tree.total, 0);
    if (isInverted) {
        for (let node = 1; node < tree.parent.length; node++) {
            if (hasAmount(tree.self, node)) {
                root.walks.push(node, node);
            }
        }
    }
    return root;
}
