// reports.js: the sections that no choice changes: warnings and facts.
/* exported showReports */

/**
 * Hides a section that is empty, and leads to any other from the head of the page.
 * @param {string} name
 * @param {string} label
 * @param {number} count
 */
function offerSection(name, label, count) {
    const section = byId(`${name}-section`);
    section.hidden = count === 0;
    section.tabIndex = -1;
    if (count > 0) {
        const goThere = () => {
            section.scrollIntoView();
            section.focus();
        };
        byId("sections").append(makeButton(label, goThere, `link ${name}`));
    }
}

/** @param {PageData} data */
function showReports(data) {
    for (const warning of data.warnings) {
        byId("warnings").append(make("li", warning));
    }
    for (const [label, text] of data.facts) {
        byId("facts").append(make("dt", label), make("dd", text));
    }
    offerSection("functions", "Functions", hasNoStacks(data) ? 0 : data.profiles.length);
    offerSection("routes", `Routes (${data.routes.length})`, data.routes.length);
    offerSection("comparison", "Comparison", data.comparison?.lines.length ?? 0);
    offerSection("collector", "Garbage collector", data.collections.length + data.gcFindings.filter(({ process }) => process).length);
    offerSection("warnings", `Warnings (${data.warnings.length})`, data.warnings.length);
    offerSection("facts", "About", data.facts.length);
}
