// reshape.js: the tree without some functions, and the trees above and below one function.
/* exported hideFrames, calleeTree, callerTree, sumNeighbours */

/** Among callers it stands for the start of a stack, and among callees for the function's own work. */
const NO_FRAME = 0;

/**
 * Takes frames out, and gives their weight to their callers, as --hide does.
 * @param {Tree} tree
 * @param {Set<number>} frames
 */
function hideFrames(tree, frames) {
    const stacks = new StackSet(tree.parent.length);
    const placeOf = new Int32Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        if (hasAmount(tree.total, node)) {
            const above = placeOf[tree.parent[node]];
            placeOf[node] = frames.has(tree.frame[node]) ? above : stacks.childOf(above, tree.frame[node]);
        }
    }
    return moveTree(tree, stacks, placeOf);
}

/**
 * @param {Tree} tree
 * @param {number} frame
 * @returns {Uint8Array} By node: whether its stack has the frame.
 */
function stacksWith(tree, frame) {
    const has = new Uint8Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        has[node] = Number(has[tree.parent[node]] || tree.frame[node] === frame);
    }
    return has;
}

/**
 * Starts each stack at the function's outermost call, so that it counts once under recursion. The root is the function.
 * @param {Tree} tree
 * @param {number} frame
 */
function calleeTree(tree, frame) {
    const isInside = stacksWith(tree, frame);
    const stacks = new StackSet(tree.parent.length);
    const placeOf = new Int32Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        if (isInside[tree.parent[node]] && hasAmount(tree.total, node)) {
            placeOf[node] = stacks.childOf(placeOf[tree.parent[node]], tree.frame[node]);
        }
    }
    const inside = (/** @type {Float64Array} */ column) => column.map((value, node) => value * isInside[node]);
    return moveTree({ ...tree, self: mapAmounts(tree.self, inside), charged: mapAmounts(tree.charged, inside) }, stacks, placeOf);
}

/**
 * Ends each stack at the caller of the function's outermost call. Inverted, its root is the function.
 * @param {Tree} tree
 * @param {number} frame
 */
function callerTree(tree, frame) {
    const isInside = stacksWith(tree, frame);
    const self = mapAmounts(tree.total, (column) => {
        const calls = new Float64Array(column.length);
        for (let node = 1; node < column.length; node++) {
            if (isInside[node] && !isInside[tree.parent[node]]) {
                calls[tree.parent[node]] += column[node];
            }
        }
        return calls;
    });
    return linkTree(tree, self, self);
}

/**
 * The direct callers and callees, as `top --focus` has them. A function's calls of itself are neither, and a stack
 * counts once for each neighbour, however often it passes through it.
 * @param {Frames} frames
 * @param {Tree} tree
 * @param {number} frame
 */
function sumNeighbours(frames, tree, frame) {
    const callers = new NeighbourSums(tree.parent.length);
    const callees = new NeighbourSums(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        const parent = tree.parent[node];
        callers.descend(parent, node);
        callees.descend(parent, node);
        const isFunction = tree.frame[node] === frame;
        const isCalledByFunction = tree.frame[parent] === frame;
        if (isFunction && !isCalledByFunction) {
            callers.addCall(node, tree.frame[parent], tree.total);
        } else if (isCalledByFunction && !isFunction) {
            callees.addCall(node, frames.isCode[tree.frame[node]] ? tree.frame[node] : NO_FRAME, tree.total);
        }
        if (isFunction) {
            callees.add(node, NO_FRAME, tree.self);
        }
    }
    return { callers: callers.sums, callees: callees.sums };
}

/** @typedef {{frame: number, outer: CountedCall | null}} CountedCall */

/** Weights by neighbour. Nodes are visited from the root down. */
class NeighbourSums {
    /** @param {number} nodeCount */
    constructor(nodeCount) {
        /** @type {Map<number, Amount>} */
        this.sums = new Map();
        /** @type {(CountedCall | null)[]} By node: the neighbours for which its stack has been counted. */
        this.counted = new Array(nodeCount).fill(null);
    }

    /**
     * @param {number} parent
     * @param {number} node
     */
    descend(parent, node) {
        this.counted[node] = this.counted[parent];
    }

    /**
     * @param {number} node
     * @param {number} frame
     * @param {Amounts} amounts
     * @returns {boolean} Whether it counted.
     */
    add(node, frame, amounts) {
        for (let call = this.counted[node]; call; call = call.outer) {
            if (call.frame === frame) {
                return false;
            }
        }
        if (hasAmount(amounts, node)) {
            this.sums.set(frame, addAmount(this.sums.get(frame) ?? noAmount(), amounts, node));
        }
        return true;
    }

    /**
     * Counts all the stacks that pass through the node.
     * @param {number} node
     * @param {number} frame
     * @param {Amounts} totals
     */
    addCall(node, frame, totals) {
        if (this.add(node, frame, totals)) {
            this.counted[node] = { frame, outer: this.counted[node] };
        }
    }
}
