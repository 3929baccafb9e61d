// controls.js: the buttons, lists and boxes that change the view.
/* exported connectControls, showControls, ownerName */

/** @type {("process" | "thread" | "request")[]} */
const OWNER_KINDS = ["process", "thread", "request"];

/**
 * @param {PageData} data
 * @param {(change: Partial<View>) => void} change
 */
function connectControls(data, change) {
    for (const { name } of data.profiles) {
        byId("profiles").append(makeButton(name, () => change({ profile: name, column: "", zoom: "" }), ""));
    }
    /** @type {(id: string, event: string, read: () => Partial<View>) => void} */
    const connect = (id, event, read) => byId(id).addEventListener(event, () => change(read()));
    connect("column", "change", () => ({ column: selectById("column").value }));
    connect("process", "change", () => ({ process: Number(selectById("process").value), thread: ALL }));
    connect("thread", "change", () => ({ thread: Number(selectById("thread").value) }));
    connect("request", "change", () => ({ request: Number(selectById("request").value) }));
    connect("invert", "change", () => ({ invert: inputById("invert").checked, zoom: "" }));
    connect("fold", "change", () => ({ fold: inputById("fold").checked, zoom: "" }));
    connect("reset-zoom", "click", () => ({ zoom: "", callersZoom: "", revealed: "" }));
    connect("reset-span", "click", () => ({ from: 0, to: 0 }));
    connect("reset-choice", "click", () => ({ process: ALL, thread: ALL, request: ALL, labels: "", from: 0, to: 0 }));
    connectLabels(change);
    document.addEventListener("keydown", (event) => {
        const takesText = event.target === byId("search") || event.target instanceof HTMLSelectElement;
        if (event.key === "/" && !takesText) {
            event.preventDefault();
            inputById("search").focus();
            inputById("search").select();
        }
    });
}

/**
 * @param {PageData} data
 * @param {"process" | "thread" | "request"} kind
 * @param {number} owner
 * @returns {string}
 */
function ownerName(data, kind, owner) {
    if (owner === 0) {
        return `No ${kind}`;
    }
    if (kind === "request") {
        return data.requests[owner];
    }
    if (kind === "process") {
        const { name, pid } = data.processes[owner];
        return `${name || "Process"} (${pid})`;
    }
    const { name, tid, process } = data.threads[owner];
    const thread = `${name || "Thread"} (${tid})`;
    const hasSeveralProcesses = data.processes.length > 2;
    return hasSeveralProcesses && process > 0 ? `${thread} in ${ownerName(data, "process", process)}` : thread;
}

/**
 * Lists the heaviest first, and hides a list that offers no choice.
 * @param {Choice} choice
 * @param {"process" | "thread" | "request"} kind
 */
function showOwners(choice, kind) {
    const chosen = choice.view[kind];
    const weights = weighOwners(choice, kind);
    if (chosen !== ALL && !weights.has(chosen)) {
        weights.set(chosen, 0);
    }
    const select = selectById(kind);
    select.replaceChildren(new Option(`All (${weights.size})`, String(ALL)));
    for (const [owner, weight] of [...weights].sort((a, b) => b[1] - a[1])) {
        select.add(new Option(`${ownerName(choice.data, kind, owner)} · ${formatValue(weight, choice.unit)}`, String(owner)));
    }
    select.value = String(chosen);
    showLabelled(select, weights.size > 1 || chosen !== ALL);
}

/**
 * @param {HTMLElement} control
 * @param {boolean} isShown
 */
function showLabelled(control, isShown) {
    /** @type {HTMLElement} */ (control.parentElement).hidden = !isShown;
}

/**
 * Such as "time" or "objects". Two columns of one unit, as in a diff, go by their own names.
 * @param {Choice} choice
 * @param {number} column
 */
function columnLabel({ data, profile }, column) {
    const measures = profile.columns.map(({ unit }) => measureName(unit));
    const isClear = measures[column] !== "" && new Set(measures).size === measures.length;
    return isClear ? measures[column] : columnNames(data, profile)[column];
}

/**
 * @param {Choice} choice
 * @param {boolean} hasOwnCode
 */
function showControls(choice, hasOwnCode) {
    const { data, profile } = choice;
    data.profiles.forEach((each, index) => {
        byId("profiles").children[index].setAttribute("aria-pressed", String(each === profile));
    });
    byId("summary").textContent = profile.summary;
    byId("column-label").textContent = data.isDiff ? "Widths" : "Measure";
    const columns = selectById("column");
    columns.replaceChildren(...columnNames(data, profile).map((name, column) => new Option(columnLabel(choice, column), name)));
    columns.selectedIndex = choice.column;
    showLabelled(columns, profile.columns.length > 1);
    showLabelled(byId("fold"), hasOwnCode);
    for (const kind of OWNER_KINDS) {
        showOwners(choice, kind);
    }
    showLabels(choice);
}
