// main.js: opens the data, and brings the page up to date whenever the view changes.

/**
 * Returns a function that computes its result again only when its inputs differ from the last call's.
 * @template Result
 * @returns {(inputs: unknown[], compute: () => Result) => Result}
 */
function rememberLast() {
    /** @type {{inputs: unknown[], result: Result} | null} */
    let last = null;
    return (inputs, compute) => {
        if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
            last = { inputs, result: compute() };
        }
        return last.result;
    };
}

class Page {
    /** @param {PageData} data */
    constructor(data) {
        this.data = data;
        this.view = readView(data);
        this.searchSteps = new SearchSteps();
        this.functionList = new FunctionList((change) => this.change(change));
        /** @type {ReturnType<typeof rememberLast<{tree: Tree, functions: FunctionSum[], hasOwnCode: boolean}>>} */
        this.sums = rememberLast();
        /** @type {ReturnType<typeof rememberLast<boolean[] | null>>} */
        this.matches = rememberLast();
        this.explorer = new Explorer(data, (change) => this.change(change));
        this.strip = new TimeStrip((from, to) => this.change({ from, to }));
        this.collector = new CollectorReport(data, (change) => this.change(change));
        this.routes = new RouteTables(data, (change) => this.change(change));
        connectControls(data, (change) => this.change(change));
        byId("search").addEventListener("input", () => {
            const search = inputById("search").value;
            this.goTo({ search }, this.searchSteps.edit(this.view.search, search));
        });
        byId("search").addEventListener("change", () => this.searchSteps.end());
        byId("theme").addEventListener("click", () => this.goTo({ theme: isDark() ? "light" : "dark" }, false));
        addEventListener("hashchange", () => {
            this.searchSteps.end();
            this.view = { ...readView(data), theme: this.view.theme };
            this.goTo({}, false);
        });
        addEventListener("scroll", hideTooltip);
        addEventListener("resize", () => this.show());
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.show());
    }

    /** @param {Partial<View>} change */
    change(change) {
        this.searchSteps.end();
        this.goTo(change, true);
    }

    /**
     * @param {Partial<View>} change
     * @param {boolean} isStep Whether the browser's Back button should undo this change by itself.
     */
    goTo(change, isStep) {
        const oldBuckets = bucketCount(choose(this.data, this.view).profile);
        this.view = { ...this.view, ...change };
        const newBuckets = bucketCount(choose(this.data, this.view).profile);
        if (!("to" in change)) {
            // A large profile has fewer buckets, and the chosen span must keep its times.
            this.view.from = Math.floor((this.view.from * newBuckets) / oldBuckets);
            this.view.to = Math.ceil((this.view.to * newBuckets) / oldBuckets);
        }
        this.show();
        writeView(this.data, this.view, isStep);
    }

    /** @param {Choice} choice */
    addUp(choice) {
        const full = buildTree(choice);
        const tree = choice.view.hide ? hideFrames(full, hiddenFrames(choice.view)) : full;
        const functions = sumFunctions(tree, this.data.frames.name.length);
        const colours = new Set(functions.map(({ frame }) => categoryColour(this.data, frame)));
        const hasOwnCode = !isOfHolders(choice.profile) && functions.some(({ frame }) => isOwnCode(this.data, frame));
        showControls(choice, hasOwnCode);
        showGraphLegend(this.data, colours);
        showFunctionsHeading(choice, functions);
        return { tree, functions, hasOwnCode };
    }

    show() {
        const { data, view } = this;
        const choice = choose(data, view);
        hideTooltip();
        document.documentElement.dataset.theme = view.theme;
        inputById("search").value = view.search;
        inputById("invert").checked = view.invert;
        inputById("fold").checked = view.fold;

        const chosen = [choice.profile, choice.column, view.process, view.thread, view.request, view.labels, view.from, view.to, view.hide];
        const { tree, functions, hasOwnCode } = this.sums(chosen, () => this.addUp(choice));
        const matches = this.matches([view.search], () => matchFrames(data.frames, view.search));
        const whole = addAmount(noAmount(), tree.total, 0);

        showTotals(choice, whole, matches && sumMatches(tree, matches));
        byId("empty").hidden = whole.size > 0;
        byId("reset-choice").hidden = isEverything(choice);
        this.functionList.show(choice, { functions, matches, whole });
        this.explorer.show(choice, tree, matches, view.fold && hasOwnCode);
        this.strip.show(choice);
        this.collector.show(choice);
        this.routes.show(choice);
        showUntimed(choice);
    }
}

/**
 * @param {Choice} choice
 * @param {Amount} whole
 * @param {Amount | null} matched
 */
function showTotals(choice, whole, matched) {
    byId("total").textContent = `Total ${describeTotal(choice, whole)}`;
    byId("total").dataset.value = String(whole.value);
    byId("matched").textContent = matched ? `Matched ${describeAmount(choice, matched, whole)}` : "";
    byId("matched").dataset.value = String(matched?.value ?? "");
}

async function openPage() {
    try {
        const data = await loadData();
        byId("title").textContent = data.title;
        byId("content").hidden = false;
        prepareCollections(data);
        const page = new Page(data);
        showFindings(data, (change) => page.change(change));
        showComparison(data);
        showReports(data);
        page.show();
        document.body.dataset.state = "ready";
    } catch (error) {
        byId("failure").textContent = `This page could not be opened (${error}). It needs the whole file and a browser of 2024 or later.`;
        byId("failure").hidden = false;
        document.body.dataset.state = "failed";
    }
}

openPage();
