// search.js: which frames a search finds, and their share of the profile.
/* exported matchFrames, sumMatches */

/**
 * A whole name finds only itself. Other text is found anywhere in a name, in any case. A | separates alternatives,
 * unless some name has the text as it stands, as that of a local function does.
 * @param {Frames} frames
 * @param {string} search
 * @returns {boolean[] | null} By frame; null if nothing is searched for.
 */
function matchFrames(frames, search) {
    const text = search.trim();
    const alternatives = text.toLowerCase().split("|").map((term) => term.trim()).filter(Boolean);
    if (alternatives.length === 0) {
        return null;
    }
    /** @param {(spelling: string) => boolean} fits */
    const find = (fits) => frames.name.map((name, frame) => frame > GAP_FRAME && (fits(name) || frames.recorded[frame].some(fits)));
    /** @param {string[]} terms */
    const findParts = (terms) => find((spelling) => terms.some((term) => spelling.toLowerCase().includes(term)));

    const named = find((spelling) => spelling.trim() === text);
    if (named.includes(true)) {
        return named;
    }
    const literal = findParts([text.toLowerCase()]);
    return literal.includes(true) || !text.includes("|") ? literal : findParts(alternatives);
}

/**
 * Adds up the stacks that have a matching frame, each once.
 * @param {Tree} tree
 * @param {boolean[]} matches
 */
function sumMatches(tree, matches) {
    const sum = noAmount();
    const isMatched = new Uint8Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        if (isMatched[tree.parent[node]] || matches[tree.frame[node]]) {
            isMatched[node] = 1;
            addAmount(sum, tree.self, node);
        }
    }
    return sum;
}
