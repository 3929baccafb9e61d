// explorer.js: what the flame graphs show for a view, and what zooming and a box's menu do to the view.
/* exported Explorer, hiddenFrames */

const GRAPH_SHARE = 0.56;
/** Of the window's height, for each of the two graphs of a focused function. */
const HALF_GRAPH_SHARE = 0.28;

/** @param {View} view */
function hiddenFrames(view) {
    return new Set(view.hide.split(".").filter(Boolean).map(Number));
}

class Explorer {
    /**
     * @param {PageData} data
     * @param {(change: Partial<View>) => void} change
     */
    constructor(data, change) {
        this.data = data;
        this.change = change;
        this.view = defaultView(data);
        this.menu = new BoxMenu();
        /** @type {ReturnType<typeof rememberLast<Box>>} */
        this.root = rememberLast();
        /** @type {ReturnType<typeof rememberLast<{callers: Box, callees: Box}>>} */
        this.focused = rememberLast();
        /** @type {ReturnType<typeof rememberLast<Scene["hidesMatch"]>>} */
        this.hiddenMatches = rememberLast();
        /** @type {GraphListener["onMenu"]} */
        const onMenu = (box, point, opener) => this.openMenu(box, point, opener);
        const onSelect = (/** @type {FlameGraph} */ graph) => this.showSelected(graph);
        this.graph = new FlameGraph("graph", { onZoom: (box) => this.zoom(box), onMenu, onSelect });
        this.callers = new FlameGraph("callers", { onZoom: (box) => change({ callersZoom: box.path() }), onMenu, onSelect });
        /** The one whose selected box is described. */
        this.active = this.graph;
        byId("open-menu").addEventListener("click", () => this.active.openMenu());
        byId("reset-focus").addEventListener("click", () => this.focus(NO_FRAME));
    }

    /** @param {Box} box */
    zoom(box) {
        const zoom = box.path();
        this.change({ zoom, revealed: zoom === "" ? "" : this.revealingSearch() });
    }

    /** A search brings hidden library callers back, which splits boxes. So the one that a zoom began with stays in force. */
    revealingSearch() {
        return this.view.zoom === "" ? this.view.search : this.view.revealed;
    }

    /** @param {number} frame */
    focus(frame) {
        this.change({ focus: frame, zoom: "", callersZoom: "", revealed: "" });
        this.graph.canvas.focus({ preventScroll: true });
    }

    /** @param {number} frame */
    hide(frame) {
        const { view } = this;
        const without = (/** @type {string} */ path) => path.split(".").filter((step) => step !== String(frame)).join(".");
        const hide = [...hiddenFrames(view), frame].join(".");
        if (frame === view.focus) {
            this.change({ hide, focus: NO_FRAME, zoom: "", callersZoom: "" });
        } else {
            this.change({ hide, zoom: without(view.zoom), callersZoom: without(view.callersZoom) });
        }
    }

    /** @type {GraphListener["onMenu"]} */
    openMenu({ frame }, point, opener) {
        /** @type {MenuItem[]} */
        const items = [["Focus on it: callers and callees", () => this.focus(frame)], ["Hide it", () => this.hide(frame)]];
        this.menu.open(this.data.frames.name[frame], items, point, opener);
    }

    /** @param {FlameGraph} graph */
    showSelected(graph) {
        const { scene, selected } = graph;
        this.active = graph;
        const isShown = scene !== null && selected !== null && selected.frame !== NO_FRAME && scene.root.total.size > 0;
        byId("selection").classList.toggle("filled", isShown);
        byId("open-menu").hidden = !selected?.isFunction() || !isShown;
        const [name, ...figures] = isShown ? describeBox(scene, selected) : [""];
        byId("selected").replaceChildren(make("span", name), ["", ...figures].join(" · "));
    }

    showHidden() {
        const hidden = [...hiddenFrames(this.view)];
        byId("hidden-part").hidden = hidden.length === 0;
        byId("hidden-frames").replaceChildren(...hidden.map((frame) => {
            const name = this.data.frames.name[frame];
            const showAgain = () => this.change({ hide: hidden.filter((other) => other !== frame).join("."), zoom: "", callersZoom: "" });
            const button = makeButton(`${shortLabel(name)} ×`, showAgain, "");
            button.title = `Show ${name} again`;
            return button;
        }));
    }

    /**
     * @param {Choice} choice
     * @param {Tree} tree
     * @param {boolean[] | null} matches
     * @param {boolean} isFolded
     */
    show(choice, tree, matches, isFolded) {
        const { view } = choice;
        const isFocused = view.focus !== NO_FRAME;
        const whole = addAmount(noAmount(), tree.total, 0);
        this.view = view;
        this.showHidden();
        byId("focus-head").hidden = !isFocused;
        byId("focus-tables").hidden = !isFocused;
        inputById("fold").disabled = isFocused;
        inputById("invert").disabled = isFocused;
        byId("reset-zoom").toggleAttribute("disabled", view.zoom === "" && view.callersZoom === "");
        if (isFocused) {
            this.showFocused({ choice, whole, matches }, tree);
        } else {
            this.showAll({ choice, whole, matches }, tree, isFolded);
        }
    }

    /**
     * @param {Pick<Scene, "choice" | "whole" | "matches">} common
     * @param {Tree} tree
     * @param {boolean} isFolded
     */
    showAll(common, tree, isFolded) {
        const { data, view } = this;
        const revealing = isFolded ? this.revealingSearch() : "";
        const root = this.root([tree, view.invert, isFolded, revealing], () => {
            const drawn = isFolded ? hideLibraryCallers(data, tree, matchFrames(data.frames, revealing), view.invert) : tree;
            return rootBox(drawn, view.invert, NO_FRAME);
        });
        const hidesMatch = this.hiddenMatches([root, common.matches], () => {
            return isFolded && common.matches ? findHiddenMatches(tree, root.tree, common.matches) : null;
        });
        this.callers.hide();
        this.graph.show({ ...common, root, zoomed: root.follow(view.zoom), hidesMatch, share: GRAPH_SHARE, isCallers: false });
    }

    /**
     * @param {Pick<Scene, "choice" | "whole" | "matches">} common
     * @param {Tree} tree
     */
    showFocused(common, tree) {
        const { data, view } = this;
        const { callers, callees } = this.focused([tree, view.focus], () => {
            showNeighbours(common.choice, tree, (frame) => this.focus(frame));
            showLines(common.choice);
            return {
                callers: rootBox(callerTree(tree, view.focus), true, view.focus),
                callees: rootBox(calleeTree(tree, view.focus), false, view.focus),
            };
        });
        byId("focus-name").textContent = data.frames.name[view.focus];
        byId("focus-total").textContent = callees.total.size > 0 ? describeAmount(common.choice, callees.total, common.whole) : "It is in none of these stacks.";
        byId("focus-total").dataset.value = String(callees.total.value);
        const scene = { ...common, hidesMatch: null, share: HALF_GRAPH_SHARE };
        this.callers.show({ ...scene, root: callers, zoomed: callers.follow(view.callersZoom), isCallers: true });
        this.graph.show({ ...scene, root: callees, zoomed: callees.follow(view.zoom), isCallers: false });
    }
}

/**
 * @param {Tree} tree
 * @param {Tree} folded
 * @param {boolean[]} matches
 * @returns {(box: Box) => boolean} Whether a gap of the folded tree stands for a match.
 */
function findHiddenMatches(tree, folded, matches) {
    const { placeOf = [], placeAsCaller = placeOf } = folded;
    const hidesMatch = new Uint8Array(folded.parent.length);
    const endsMatchingStack = new Uint8Array(folded.parent.length);
    const isBelowMatch = new Uint8Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
        const isHiddenMatch = matches[tree.frame[node]] && folded.frame[placeAsCaller[node]] === GAP_FRAME;
        hidesMatch[placeAsCaller[node]] |= Number(isHiddenMatch);
        isBelowMatch[node] = Number(isHiddenMatch || isBelowMatch[tree.parent[node]]);
        endsMatchingStack[placeOf[node]] |= isBelowMatch[node];
    }
    return (box) => hidesMatch[box.node] === 1 || box.gaps.some(([innermost, gap]) => hidesMatch[gap] && endsMatchingStack[innermost]);
}
