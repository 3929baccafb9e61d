// fold.js: "Hide library callers". Each run of hidden frames becomes one box, so no function seems to call another
// that it does not call. Every other box is the sum of whole boxes of the full graph, so no total loses a part.
/* exported hideLibraryCallers, isOfHolders */

/** The frame that stands for a run of hidden ones. */
const GAP_FRAME = 1;
/** A library caller stays where its self weight is this share of the whole. */
const HOT_SHARE = 0.01;

/**
 * Whether the profile's frames are the types that hold each other, none of which is a caller.
 * @param {Profile} profile
 */
function isOfHolders(profile) {
    return profile.name === "retained";
}

/**
 * From the root down, a box stands for all stacks that pass through it, so it is hidden for all of them or for none.
 * @param {Tree} tree
 * @param {boolean[]} isOwn By frame, as is the next.
 * @param {boolean[]} isKept
 */
function foldFromRoot(tree, isOwn, isKept) {
    const count = tree.parent.length;
    const leadsToOwn = new Uint8Array(count);
    for (let node = count - 1; node > 0; node--) {
        if (hasAmount(tree.total, node) && (leadsToOwn[node] || isOwn[tree.frame[node]])) {
            leadsToOwn[tree.parent[node]] = 1;
        }
    }
    const stacks = new StackSet(count);
    const placeOf = new Int32Array(count);
    for (let node = 1; node < count; node++) {
        if (!hasAmount(tree.total, node)) {
            continue;
        }
        const above = placeOf[tree.parent[node]];
        const isHot = tree.charged.size[node] >= HOT_SHARE * tree.total.size[0];
        if (!leadsToOwn[node] || isKept[tree.frame[node]] || isHot) {
            placeOf[node] = stacks.childOf(above, tree.frame[node]);
        } else {
            placeOf[node] = stacks.frame[above] === GAP_FRAME ? above : stacks.childOf(above, GAP_FRAME);
        }
    }
    return moveTree(tree, stacks, placeOf);
}

/**
 * From the innermost frame up, each stack keeps all that lies below its innermost own frame.
 * @param {Tree} tree
 * @param {boolean[]} isOwn By frame, as is the next.
 * @param {boolean[]} isKept
 */
function foldFromLeaves(tree, isOwn, isKept) {
    const count = tree.parent.length;
    const stacks = new StackSet(2 * count);
    // A node has one place for the stacks that have no own code below it, and one for those that have.
    const placeOf = new Int32Array(count);
    const placeAsCaller = new Int32Array(count);
    for (let node = 1; node < count; node++) {
        if (!hasAmount(tree.total, node)) {
            continue;
        }
        const frame = tree.frame[node];
        const above = placeAsCaller[tree.parent[node]];
        if (isKept[frame]) {
            placeAsCaller[node] = stacks.childOf(above, frame);
        } else {
            placeAsCaller[node] = stacks.frame[above] === GAP_FRAME ? above : stacks.childOf(above, GAP_FRAME);
        }
        placeOf[node] = isOwn[frame] ? placeAsCaller[node] : stacks.childOf(placeOf[tree.parent[node]], frame);
    }
    return { ...moveTree(tree, stacks, placeOf), placeAsCaller };
}

/**
 * Own code stays, and so do marks, such as a thread, [await] and [truncated].
 * @param {PageData} data
 * @param {Tree} tree
 * @param {boolean[] | null} isRevealed By frame: others that stay, such as those that a search found.
 * @param {boolean} isInverted
 */
function hideLibraryCallers(data, tree, isRevealed, isInverted) {
    const { name, isCode } = data.frames;
    const isOwn = name.map((_, frame) => isOwnCode(data, frame));
    const isKept = name.map((text, frame) => isOwn[frame] || !isCode[frame] || text.startsWith("[") || (isRevealed?.[frame] ?? false));
    return isInverted ? foldFromLeaves(tree, isOwn, isKept) : foldFromRoot(tree, isOwn, isKept);
}
