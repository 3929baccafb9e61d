// strip.js: the profile over time with the collections and the heap's size, and the choice of a span on it.
/* exported TimeStrip */

const AXIS_HEIGHT = 16;
/** The collections and the heap's size have this share of the height to themselves, above the profile. */
const COLLECTOR_SHARE = 0.4;
const MARK_HEIGHT = 5;
const LANE_GAP = 2;
const TICK_SPACING = 90;
const SHORTEST_DRAG = 3;
const KEY_STEPS = 20;
const OLDEST_GENERATION = 2;

class TimeStrip {
    /** @param {(from: number, to: number) => void} onSpan Takes buckets, as View does. */
    constructor(onSpan) {
        this.onSpan = onSpan;
        this.canvas = canvasById("strip");
        this.unit = "";
        /** The time that the strip covers. */
        this.time = { from: 0, to: 0 };
        /** The chosen buckets. */
        this.span = { from: 0, to: 0 };
        /** @type {Float64Array} */
        this.weights = new Float64Array();
        /** @type {Collection[]} */
        this.collections = [];
        /** @type {(collection: Collection) => string[]} */
        this.describe = () => [];
        /** @type {number | null} */
        this.dragStart = null;
        this.canvas.addEventListener("pointerdown", (event) => {
            if (event.button === 0) {
                this.dragStart = event.offsetX;
                this.canvas.setPointerCapture(event.pointerId);
            }
        });
        this.canvas.addEventListener("pointermove", (event) => this.move(event));
        this.canvas.addEventListener("pointerup", (event) => this.release(event));
        this.canvas.addEventListener("pointercancel", () => {
            this.dragStart = null;
            this.draw();
        });
        this.canvas.addEventListener("pointerleave", hideTooltip);
        this.canvas.addEventListener("keydown", (event) => this.press(event));
    }

    /** @param {Choice} choice */
    show(choice) {
        const { data, view, profile } = choice;
        byId("timeline").hidden = !data.span || !profile.cells;
        if (!data.span || !profile.cells) {
            return;
        }
        this.time = data.span;
        this.span = { from: view.from, to: view.to };
        this.collections = collectionsOf(choice);
        this.describe = (collection) => describeCollection(data, collection);
        const showsPauses = hasNoStacks(data);
        this.unit = showsPauses ? "milliseconds" : choice.unit;
        this.weights = showsPauses ? this.weighPauses(profile.cells.buckets) : weighBuckets(choice);
        this.canvas.classList.toggle("with-collections", data.collections.length > 0);
        byId("span").textContent = view.to > 0 ? this.describeSpan(view.from, view.to) : "";
        byId("reset-span").hidden = view.to === 0;
        /** @type {[string, string][]} */
        const legend = [["library", showsPauses ? "Time paused" : profile.name]];
        if (this.collections.length > 0) {
            legend.push(["grew", "Pauses (tall: generation 2)"]);
        }
        if (this.largestHeap() > 0) {
            legend.push(["alert", `Heap size, up to ${formatValue(this.largestHeap(), "bytes")}`]);
        }
        showLegend("strip-legend", legend);
        this.draw();
    }

    /** @param {number} buckets */
    weighPauses(buckets) {
        const weights = new Float64Array(buckets);
        const length = (this.time.to - this.time.from) / buckets;
        for (const stop of this.collections.flatMap(({ stops }) => stops)) {
            const [begin, end] = stop.map((time) => (time - this.time.from) / length);
            for (let bucket = Math.max(0, Math.floor(begin)); bucket < Math.min(end, buckets); bucket++) {
                weights[bucket] += (Math.min(end, bucket + 1) - Math.max(begin, bucket)) * length;
            }
        }
        return weights;
    }

    largestHeap() {
        return this.collections.reduce((most, { heapBefore, heapAfter }) => Math.max(most, heapBefore ?? 0, heapAfter ?? 0), 0);
    }

    /** @param {number} bucket */
    timeOf(bucket) {
        return this.time.from + ((this.time.to - this.time.from) * bucket) / this.weights.length;
    }

    /** @param {number} time */
    xOf(time) {
        return ((time - this.time.from) / (this.time.to - this.time.from)) * this.canvas.clientWidth;
    }

    /** @param {number} x */
    bucketAt(x) {
        const count = this.weights.length;
        return Math.max(0, Math.min(count - 1, Math.floor((x / this.canvas.clientWidth) * count)));
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    describeSpan(from, to) {
        return `${formatInstant(this.timeOf(from))} to ${formatInstant(this.timeOf(to))}`;
    }

    draw(span = this.span) {
        const colours = readColours();
        const context = clearCanvas(this.canvas);
        const width = this.canvas.clientWidth;
        const floor = this.canvas.clientHeight - AXIS_HEIGHT;
        const bucketWidth = width / this.weights.length;
        const heaviest = this.weights.reduce((most, weight) => Math.max(most, weight), 0);
        const laneHeight = this.canvas.classList.contains("with-collections") ? Math.round(floor * COLLECTOR_SHARE) : 0;
        context.fillStyle = colours.library;
        context.beginPath();
        this.weights.forEach((weight, bucket) => {
            context.rect(bucket * bucketWidth, floor, bucketWidth, (-weight / heaviest) * (floor - laneHeight - LANE_GAP));
        });
        context.fill();
        this.drawCollections(context, colours, laneHeight);
        this.drawAxis(context, colours, floor);
        if (span.to > 0) {
            const left = span.from * bucketWidth;
            const right = span.to * bucketWidth;
            context.globalAlpha = 0.65;
            context.fillStyle = colours.paper;
            context.fillRect(0, 0, left, floor);
            context.fillRect(right, 0, width - right, floor);
            context.globalAlpha = 1;
            context.strokeStyle = colours.accent;
            context.lineWidth = 2;
            context.strokeRect(left, 1, right - left, floor - 1);
        }
    }

    /**
     * @param {Collection} collection
     * @returns {number[][]} The left and right edge of each of its pauses, or its start if those are unknown.
     */
    marksOf({ start, stops }) {
        return (stops.length > 0 ? stops : [[start, start]]).map((stop) => stop.map((time) => this.xOf(time)));
    }

    /**
     * @param {number} x
     * @returns {Collection | undefined} Of those that pause within the pixel, the one that paused longest; else the nearest.
     */
    collectionAt(x) {
        const distanceOf = (/** @type {Collection} */ collection) => {
            return Math.min(...this.marksOf(collection).map(([left, right]) => Math.max(0, left - (x + 1), x - right)));
        };
        const near = this.collections.filter((collection) => distanceOf(collection) <= SHORTEST_DRAG);
        return near.sort((a, b) => distanceOf(a) - distanceOf(b) || (b.pause ?? 0) - (a.pause ?? 0))[0];
    }

    /**
     * Each process has a line of its own for its heap.
     * @param {CanvasRenderingContext2D} context
     * @param {Colours} colours
     * @param {number} floor Of their lane.
     */
    drawCollections(context, colours, floor) {
        context.fillStyle = colours.other;
        context.fillRect(0, floor - 1, this.canvas.clientWidth, 1);
        const heightPerByte = (floor - 2 * MARK_HEIGHT - LANE_GAP) / this.largestHeap();
        /** @type {Map<number, Path2D>} */
        const lines = new Map();
        context.fillStyle = colours.grew;
        for (const collection of this.collections) {
            const { process, start, generation, heapBefore, heapAfter } = collection;
            const x = this.xOf(start);
            const height = generation === OLDEST_GENERATION ? 2 * MARK_HEIGHT : MARK_HEIGHT;
            for (const [left, right] of this.marksOf(collection)) {
                context.fillRect(left, 0, Math.max(1, right - left), height);
            }
            const line = lines.get(process) ?? new Path2D();
            lines.set(process, line);
            for (const [step, bytes] of [heapBefore, heapAfter].entries()) {
                if (bytes !== null) {
                    line.lineTo(x + step, floor - bytes * heightPerByte); // The step keeps a lone collection visible.
                }
            }
        }
        context.strokeStyle = colours.alert;
        lines.forEach((line) => context.stroke(line));
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Colours} colours
     * @param {number} floor
     */
    drawAxis(context, colours, floor) {
        const mostTicks = this.canvas.clientWidth / TICK_SPACING;
        const least = (this.time.to - this.time.from) / mostTicks;
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
        const first = Math.ceil(this.time.from / step);
        context.fillStyle = colours.quiet;
        for (let tick = 0; tick <= mostTicks; tick++) {
            const time = (first + tick) * step;
            context.fillRect(this.xOf(time), floor, 1, AXIS_HEIGHT);
            const label = `${Number((time / 1000).toFixed(6))} s`;
            const left = this.xOf(time) + LABEL_MARGIN;
            if (left + context.measureText(label).width <= this.canvas.clientWidth) {
                context.fillText(label, left, floor + AXIS_HEIGHT / 2 + 1);
            }
        }
    }

    /**
     * @param {number} start
     * @param {number} end
     */
    spanBetween(start, end) {
        return { from: this.bucketAt(Math.min(start, end)), to: this.bucketAt(Math.max(start, end)) + 1 };
    }

    /** @param {PointerEvent} event */
    move(event) {
        const { from, to } = this.spanBetween(this.dragStart ?? event.offsetX, event.offsetX);
        const weight = this.weights.subarray(from, to).reduce((sum, value) => sum + value, 0);
        const lines = [this.describeSpan(from, to), formatValue(weight, this.unit)];
        if (this.dragStart === null) {
            const collection = this.collectionAt(event.offsetX);
            lines.push(...(collection ? this.describe(collection) : []));
        } else {
            this.draw({ from, to });
        }
        showTooltip(lines, event);
    }

    /** @param {PointerEvent} event A click without a drag gives back the whole trace. */
    release(event) {
        const start = this.dragStart;
        if (start === null) {
            return;
        }
        this.dragStart = null;
        const isClick = Math.abs(event.offsetX - start) < SHORTEST_DRAG;
        const { from, to } = isClick ? { from: 0, to: 0 } : this.spanBetween(start, event.offsetX);
        this.onSpan(from, to);
    }

    /** @param {KeyboardEvent} event The arrows move the span, or with Shift its end. */
    press(event) {
        const direction = new Map([["ArrowLeft", -1], ["ArrowRight", 1]]).get(event.key);
        if (event.key === "Escape") {
            this.onSpan(0, 0);
        }
        if (!direction || event.altKey || event.metaKey) {
            return;
        }
        event.preventDefault();
        const count = this.weights.length;
        const step = Math.ceil(count / KEY_STEPS);
        const { from, to } = this.span;
        if (to === 0) {
            this.onSpan(0, step);
        } else if (event.shiftKey) {
            this.onSpan(from, Math.max(from + 1, Math.min(count, to + direction * step)));
        } else {
            const shift = Math.max(-from, Math.min(count - to, direction * step));
            this.onSpan(from + shift, to + shift);
        }
    }
}
