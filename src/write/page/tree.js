// tree.js: the tree of stacks with its values, and the sums over it. Nothing recurses, since stacks can be very deep.
/* exported buildTree, StackSet, moveTree, sumFunctions */

/**
 * @typedef {object} Amount
 * @property {number} size What a box's width stands for; never negative.
 * @property {number} value In a diff, the new value.
 * @property {number} old Zero outside a diff.
 */

/** @typedef {Record<keyof Amount, Float64Array>} Amounts */

/**
 * @typedef {object} Tree Node 0 is the root, and a parent precedes its children. Empty nodes are not linked.
 * @property {number[]} parent
 * @property {number[]} frame
 * @property {Int32Array} firstChild 0 if there is none, as in the next.
 * @property {Int32Array} nextSibling
 * @property {Amounts} self Of the stacks that end at the node.
 * @property {Amounts} charged The self weight that `top` gives the node: it answers for a type or a lock's frames below it.
 * @property {Amounts} total
 * @property {Int32Array} [placeAsCaller] In a tree that was folded from its leaves: where each node went as a caller of own code.
 * @property {Int32Array} [placeOf] In a tree that was made from another: the node that each of the other's became.
 */

/** @typedef {{frame: number, self: Amount, total: Amount}} FunctionSum */

/** @returns {Amount} */
function noAmount() {
    return { size: 0, value: 0, old: 0 };
}

/**
 * @param {Amount} sum
 * @param {Amounts} amounts
 * @param {number} node
 */
function addAmount(sum, amounts, node) {
    sum.size += amounts.size[node];
    sum.value += amounts.value[node];
    sum.old += amounts.old[node];
    return sum;
}

/**
 * @param {Amounts} amounts
 * @param {(column: Float64Array) => Float64Array} change
 * @returns {Amounts}
 */
function mapAmounts(amounts, change) {
    return { size: change(amounts.size), value: change(amounts.value), old: change(amounts.old) };
}

/**
 * @param {Amounts} amounts
 * @param {number} node
 */
function hasAmount(amounts, node) {
    return amounts.size[node] !== 0 || amounts.value[node] !== 0 || amounts.old[node] !== 0;
}

/**
 * @param {Stacks} stacks
 * @param {Amounts} self
 * @param {Amounts} charged
 * @returns {Tree}
 */
function linkTree({ parent, frame }, self, charged) {
    const total = mapAmounts(self, (column) => {
        const sums = column.slice();
        for (let node = parent.length - 1; node > 0; node--) {
            sums[parent[node]] += sums[node];
        }
        return sums;
    });
    const firstChild = new Int32Array(parent.length);
    const nextSibling = new Int32Array(parent.length);
    for (let node = parent.length - 1; node > 0; node--) {
        if (hasAmount(total, node)) {
            nextSibling[node] = firstChild[parent[node]];
            firstChild[parent[node]] = node;
        }
    }
    return { parent, frame, firstChild, nextSibling, self, charged, total };
}

/**
 * @param {Choice} choice
 * @param {Float64Array} self
 */
function chargeCallers({ data, profile: { charges } }, self) {
    const charged = self.slice();
    charges.stack.forEach((stack, row) => {
        let caller = stack;
        for (let step = 0; step < charges.distance[row]; step++) {
            caller = data.stacks.parent[caller];
        }
        charged[stack] -= self[stack];
        charged[caller] += self[stack];
    });
    return charged;
}

/** @param {Choice} choice */
function buildTree(choice) {
    const { isDiff, stacks } = choice.data;
    const shown = weighStacks(choice, choice.column);
    const self = {
        size: shown.map(Math.abs),
        value: isDiff ? weighStacks(choice, NEW_COLUMN) : shown,
        old: isDiff ? weighStacks(choice, OLD_COLUMN) : new Float64Array(shown.length),
    };
    return linkTree(stacks, self, mapAmounts(self, (column) => chargeCallers(choice, column)));
}

/** The stacks of a new tree. It is an open hash table, since a Map is several times slower on millions of nodes. */
class StackSet {
    /** @param {number} maxNodes */
    constructor(maxNodes) {
        this.parent = [0];
        this.frame = [0];
        this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * maxNodes)));
    }

    /**
     * Finds or adds a node.
     * @param {number} parent
     * @param {number} frame
     */
    childOf(parent, frame) {
        const { slots } = this;
        const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(frame, 0x85ebca6b);
        let slot = (hash ^ (hash >>> 15)) & (slots.length - 1);
        while (slots[slot] !== 0) {
            if (this.parent[slots[slot]] === parent && this.frame[slots[slot]] === frame) {
                return slots[slot];
            }
            slot = (slot + 1) & (slots.length - 1);
        }
        slots[slot] = this.parent.length;
        this.parent.push(parent);
        this.frame.push(frame);
        return slots[slot];
    }
}

/**
 * Makes a tree of other stacks with the weights of `tree`.
 * @param {Tree} tree
 * @param {Stacks} stacks
 * @param {Int32Array} placeOf By node of `tree`, the stack that takes its weight.
 * @returns {Tree}
 */
function moveTree(tree, stacks, placeOf) {
    /** @param {Float64Array} column */
    const move = (column) => {
        const moved = new Float64Array(stacks.parent.length);
        for (let node = 0; node < column.length; node++) {
            moved[placeOf[node]] += column[node];
        }
        return moved;
    };
    return { ...linkTree(stacks, mapAmounts(tree.self, move), mapAmounts(tree.charged, move)), placeOf };
}

/**
 * A function that occurs twice in a stack counts once towards its total.
 * @param {Tree} tree
 * @param {number} frameCount
 * @returns {FunctionSum[]}
 */
function sumFunctions(tree, frameCount) {
    /** @type {(FunctionSum | undefined)[]} */
    const sums = new Array(frameCount);
    const timesOpen = new Int32Array(frameCount);
    let node = tree.firstChild[0];
    while (node !== 0) {
        const frame = tree.frame[node];
        const sum = (sums[frame] ??= { frame, self: noAmount(), total: noAmount() });
        addAmount(sum.self, tree.charged, node);
        if (timesOpen[frame] === 0) {
            addAmount(sum.total, tree.total, node);
        }
        timesOpen[frame]++;
        let next = tree.firstChild[node];
        while (next === 0 && node !== 0) {
            timesOpen[tree.frame[node]]--;
            next = tree.nextSibling[node];
            node = tree.parent[node];
        }
        node = next;
    }
    return sums.filter((sum) => sum !== undefined);
}
