// data.js: the data that tracemill puts into the page, and how to open it.
//
// write/html.c writes the doctype and the head, with page.css. The body is page.html, which is a fragment, then
// <script id="data" type="application/octet-stream">, and then one script: all .js files here, joined. This file comes
// first, main.js last, and the others by name between them. The data is JSON, deflated and encoded as base64.
//
// A table is an object of equally long columns. Times are milliseconds since the trace began. Every text comes from a
// trace, and must stay text.
"use strict";

/**
 * @typedef {object} PageData
 * @property {string} title
 * @property {[string, string][]} facts What the trace says about itself, as label and text.
 * @property {string[]} warnings They include any coarsening of this data.
 * @property {boolean} isDiff If so, there is one profile, and its two columns are the old and the new values.
 * @property {string[]} categories The legend's labels.
 * @property {Frames} frames
 * @property {Stacks} stacks
 * @property {{pid: number, name: string}[]} processes Entry 0 stands for none, here and in the next two.
 * @property {{tid: number, name: string, process: number}[]} threads
 * @property {string[]} requests The names of routes.
 * @property {Profile[]} profiles There is at least one.
 * @property {number} opens The profile to show first.
 * @property {{from: number, to: number} | null} span The time covered; null for input that has only totals.
 * @property {Collection[]} collections
 * @property {Route[]} routes By total time, largest first; connections come last.
 * @property {Call[]} calls
 * @property {RouteCells | null} routeCells
 * @property {Finding[]} findings Ranked.
 * @property {GcFinding[]} gcFindings
 * @property {string[]} filters Those that the page was made with, in words.
 * @property {Comparison | null} comparison Null unless the page is of a diff.
 */

/**
 * @typedef {object} Frames Each has a name of its own. Frame 0 is that of the empty stack, and frame 1 is GAP_FRAME.
 * @property {string[]} name As `top` prints it, so all instances of a generic method are one frame.
 * @property {string[][]} recorded The other spellings that the trace has for it, with module and arguments.
 * @property {boolean[]} isCode False for a mark of something that does not run, such as a thread or a type.
 * @property {number[]} category An index in `categories`.
 */

/**
 * @typedef {object} Stacks One tree for all profiles. Stack 0 is the empty one, and a parent precedes its children.
 * @property {number[]} parent Stored as the distance back to it; loadData makes it an index.
 * @property {number[]} frame
 */

/**
 * @typedef {object} Profile
 * @property {string} name
 * @property {string} summary What it measures; may be empty.
 * @property {{type: string, unit: string}[]} columns A unit is "microseconds", "bytes", what is counted, "" or a pprof file's.
 * @property {number} shown The column to show first: time or bytes rather than a count, unless the user chose.
 * @property {Label[]} labels See sample_labels.js. A trace has none.
 * @property {Samples} samples
 * @property {SourceLine[]} lines
 * @property {Charges} charges
 * @property {Cells | null} cells Null if the profile has no times.
 */

/**
 * @typedef {object} Charges The stacks whose self weight `top` gives to another frame than their last.
 * @property {number[]} stack Stored as the step from the previous row; loadData makes it an index.
 * @property {number[]} distance From the last frame up to that one.
 */

/**
 * @typedef {object} Samples Totals over the whole span, in whole numbers.
 * @property {number[]} stack Stored as the step from the previous row; loadData makes it an index.
 * @property {number[]} process
 * @property {number[]} thread
 * @property {number[]} request
 * @property {number[]} [labels] The set of labels, if the profile has any.
 * @property {number[][]} values By column, and then by row.
 */

/**
 * The span is cut into equal buckets, and a cell is the part of one sample in one bucket. The cells of a sample add up
 * to exactly its values, unless it has no time, and so no cells. The strip is the sum of the cells in each bucket.
 * Only `latency` has more in its cells: the requests that were still open at the end.
 * @typedef {object} Cells
 * @property {number} buckets How many there are.
 * @property {number[]} sample Stored as the step from the previous row; loadData makes it an index.
 * @property {number[]} bucket
 * @property {number[][]} values By column, and then by row.
 */

/** @param {number[]} steps Each becomes the sum up to it. */
function addUpSteps(steps) {
    for (let row = 1; row < steps.length; row++) {
        steps[row] += steps[row - 1];
    }
}

/* exported loadData */
/** @returns {Promise<PageData>} */
async function loadData() {
    const text = atob(document.getElementById("data")?.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) {
        bytes[at] = text.charCodeAt(at);
    }
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    /** @type {PageData} */
    const data = await new Response(inflated).json();
    data.stacks.parent = data.stacks.parent.map((distance, stack) => stack - distance);
    for (const profile of data.profiles) {
        addUpSteps(profile.samples.stack);
        addUpSteps(profile.charges.stack);
        addUpSteps(profile.cells?.sample ?? []);
    }
    for (const { cells } of Object.values(data.routeCells?.costs ?? {})) {
        addUpSteps(cells?.sample ?? []);
    }
    return data;
}
