// box.js: the boxes of the flame graph. A box's children are worked out only when they are first needed.
/* exported Box, NarrowBoxes, rootBox */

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
        /** @type {[innermost: number, gap: number][]} For an inverted gap, the stacks that pass through it. */
        this.gaps = [];
    }

    /** Whether it has a name of its own, as the root and a gap do not. */
    isFunction() {
        return this.frame !== NO_FRAME && this.frame !== GAP_FRAME;
    }

    /**
     * @param {number} smallest The children below this size become one box, so that they do not look like self weight.
     * @returns {Box[]}
     */
    childrenToDraw(smallest) {
        const children = this.children();
        const wide = children.findIndex((box) => box.total.size < smallest);
        return wide < 0 ? children : [...children.slice(0, wide), new NarrowBoxes(this, children.slice(wide))];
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
            if (box.frame === GAP_FRAME) {
                box.gaps.push([innermost, node]);
            }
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

class NarrowBoxes extends Box {
    /**
     * @param {Box} parent
     * @param {Box[]} members Its last children.
     */
    constructor(parent, members) {
        super(parent.tree, parent.isInverted, parent, GAP_FRAME);
        this.members = members;
        this.start = members[0].start;
        /** @type {Box[] | null} */
        this.knownChildren = [];
        for (const { total } of members) {
            this.total.size += total.size;
            this.total.value += total.value;
            this.total.old += total.old;
        }
    }
}

/**
 * @param {Tree} tree
 * @param {boolean} isInverted
 * @param {number} frame The function that the root stands for, or NO_FRAME.
 */
function rootBox(tree, isInverted, frame) {
    const root = new Box(tree, isInverted, null, frame);
    addAmount(root.self, tree.charged, 0);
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
