// box_text.js: what a box says, on the graph and in full, and whether the search lights it.
/* exported boxLabel, fitLabel, describeBox, isMatch */

/**
 * @param {Scene} scene
 * @param {Box} box
 */
function boxLabel({ choice }, box) {
    if (box instanceof NarrowBoxes) {
        return `${formatValue(box.members.length, "count")} too narrow to draw`;
    }
    return box.frame === NO_FRAME ? "All" : choice.data.frames.name[box.frame];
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
 * @returns {boolean}
 */
function isMatch(scene, box) {
    const { matches, hidesMatch } = scene;
    if (!matches) {
        return false;
    }
    if (box instanceof NarrowBoxes) {
        return box.members.some((member) => isMatch(scene, member));
    }
    return box.frame === GAP_FRAME ? (hidesMatch?.(box) ?? false) : matches[box.frame];
}

/**
 * @param {Scene} scene
 * @param {Box} box
 * @returns {string[]} Its name comes first.
 */
function describeBox(scene, box) {
    const { choice, whole } = scene;
    const { frames, categories } = choice.data;
    const lines = [boxLabel(scene, box), `Total ${describeAmount(choice, box.total, whole)}`];
    if (box instanceof NarrowBoxes) {
        return [...lines, `The widest is ${boxLabel(scene, box.members[0])}`];
    }
    if (box.frame === GAP_FRAME) {
        return isMatch(scene, box) ? [...lines, "Some match the search; zoom out to see them"] : lines;
    }
    if (!scene.isCallers) {
        lines.push(`Self ${describeAmount(choice, box.self, whole)}`);
    }
    return box.isFunction() ? [...lines, categories[frames.category[box.frame]]] : lines;
}
