// The tracks, and the one canvas that is drawn over them.
import { clearedContext, drawLabel, keepDrawn, TEXT_ON_BOXES, themeColor } from "../canvas";
import type { Stretch } from "../data";
import { element } from "../dom";
import { counted, duration } from "../format";
import { drawCurve } from "./curves";
import type { Curve, Events, Group, Row, Step } from "./events";
import { drawFlows } from "./flows";
import { Pane, type Item, type RowPlace } from "./pane";
import { RowPainter } from "./row_painter";
import { drawSteps, drawTimes, RULER, STEPS } from "./ruler";
import type { Viewport } from "./viewport";

// Of the steps before and after, as a share of the one that is shown.
export const STEP_MARGIN = 0.03;
const LABEL_ROOM = 26;
const LEAST_LABELLED_HEIGHT = 12;
// How far from an event a click may be, in pixels.
const REACH = 4;

export interface Hit {
  event?: number;
  step?: Step;
  curve?: Curve;
}

export class Stage {
  readonly element = element("div", {
    class: "stage",
    tabindex: 0,
    role: "application",
    "aria-label": "Timeline",
  });
  readonly canvas = element("canvas");
  readonly painter: RowPainter;
  readonly panes: Pane[];
  readonly redraw = keepDrawn(this.element, () => this.draw());
  selectedEvent?: number;
  selectedWork: number[] = []; // whose launches are drawn
  selectedStretch?: Stretch;
  showsLaunches = true;
  private lines = new OffscreenCanvas(1, 1).getContext("2d")!;

  constructor(
    readonly events: Events,
    readonly viewport: Viewport,
  ) {
    this.painter = new RowPainter(events);
    // The GPUs have a pane of their own, so that they stay on top.
    this.panes = [true, false].map((isGpu) => {
      const groups = events.groups.filter((group) => (group.role === "gpu") === isGpu);
      return new Pane(events, groups, viewport.stretch, this.redraw);
    });
    this.panes[0].element.classList.toggle("pinned", !this.panes[1].element.hidden);
    const hasSteps = events.steps.length > 0;
    const ruler = element(
      "div",
      { class: "ruler", style: `height:${RULER + (hasSteps ? STEPS : 0)}px` },
      hasSteps && "Steps",
    );
    this.element.append(ruler, ...this.panes.map((pane) => pane.element), this.canvas);
  }

  // In pixels of the canvas. A row that is out of sight is at the nearer edge of its pane.
  edgesOf(row: Row): { top: number; bottom: number } {
    const pane = this.panes[row.track.group.role === "gpu" ? 0 : 1];
    const { top, height } = pane.placeOf(row) ?? { top: Infinity, height: 0 };
    const inside = (y: number) => Math.max(pane.top, Math.min(pane.offset + y, pane.bottom));
    return { top: inside(top), bottom: inside(top + height - 1) };
  }

  hit(x: number, y: number): Hit {
    const { events, viewport } = this;
    const time = viewport.timeAt(x);
    if (y >= RULER && y < RULER + STEPS && events.steps.length > 0) {
      return { step: events.steps.find(({ start, end }) => start <= time && time < end) };
    }
    const { row, curve } = this.panes[0].at(y) ?? this.panes[1].at(y) ?? {};
    if (!row) return { curve };
    const event = events.nearest(row, time);
    const [left, right] = events.stretchOf(event).map((edge) => viewport.xOf(edge));
    return x >= left - REACH && x <= right + REACH ? { event } : {};
  }

  revealRowOf(event: number): void {
    for (const pane of this.panes) pane.reveal(this.events.rowOf(event));
  }

  revealGroups(groups: Group[]): void {
    for (const pane of this.panes) pane.putOnTop(groups);
  }

  showTypicalStep(): void {
    const step = this.events.outline.typical_step;
    if (step) this.viewport.fit(step, STEP_MARGIN);
  }

  zoomToSelection(): void {
    const { events, viewport, selectedEvent } = this;
    const stretch =
      selectedEvent === undefined ? this.selectedStretch : events.stretchOf(selectedEvent);
    if (!stretch) return;
    if (stretch[1] > stretch[0]) viewport.fit(stretch, 0.25);
    else viewport.centreOn(stretch[0]);
  }

  // Zooms in on an event that is too narrow to be made out.
  makeWideEnough(event: number): void {
    const [start, end] = this.events.stretchOf(event);
    const width = this.viewport.xOf(end) - this.viewport.xOf(start);
    if (end > start && width < REACH) this.viewport.fit([start, end], 10);
  }

  // The canvas ends where the panes' scroll bars begin.
  measure(): void {
    const pane = this.panes.find((each) => !each.element.hidden)!;
    const width = Math.max(1, pane.element.clientWidth - this.canvas.offsetLeft);
    if (width !== this.viewport.width) this.canvas.style.width = `${width}px`;
    this.viewport.width = width;
  }

  private draw(): void {
    this.measure();
    const shown = this.panes.map((pane) => pane.update());
    const context = clearedContext(this.canvas);
    this.panes.forEach((pane, index) => {
      context.save();
      context.beginPath();
      context.rect(0, pane.top, this.viewport.width, pane.bottom - pane.top);
      context.clip();
      context.translate(0, pane.offset);
      this.drawCurves(context, shown[index]);
      this.drawRows(
        context,
        shown[index].flatMap((item) => item.rows),
      );
      context.restore();
    });
    drawTimes(context, this.viewport);
    drawSteps(context, this.events.steps, this.viewport, this.canvas.clientHeight);
    drawFlows(
      context,
      this,
      shown.flat().flatMap((item) => item.rows.map((place) => place.row)),
    );
    this.drawSelection(context);
  }

  // Each row is painted as one line of pixels, which is then stretched to its height.
  private drawRows(context: CanvasRenderingContext2D, places: RowPlace[]): void {
    if (places.length === 0) return;
    const { width } = this.canvas;
    const { start, end } = this.viewport;
    const image = new ImageData(width, places.length);
    const pixels = new Uint32Array(image.data.buffer);
    const roomy = places.map(({ row }, line) =>
      this.painter.paint(
        pixels.subarray(line * width, (line + 1) * width),
        row,
        start,
        end,
        LABEL_ROOM * devicePixelRatio,
      ),
    );
    const { canvas: lines } = this.lines;
    if (lines.width < width || lines.height < places.length)
      [lines.width, lines.height] = [width, places.length];
    this.lines.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    places.forEach((place, line) => {
      const hasLabels = place.height >= LEAST_LABELLED_HEIGHT;
      const height = place.height - (hasLabels ? 1 : 0);
      context.drawImage(lines, 0, line, width, 1, 0, place.top, width / devicePixelRatio, height);
      if (hasLabels) this.drawLabels(context, place, roomy[line]);
    });
  }

  private drawLabels(
    context: CanvasRenderingContext2D,
    { row, top, height }: RowPlace,
    indexes: number[],
  ): void {
    const { events, viewport } = this;
    const muted = themeColor("muted");
    for (const index of indexes) {
      const [start, end] = events.stretchOf(index);
      // An instant's label goes beside it.
      const isInstant = start === end;
      const until = !isInstant ? end : index + 1 < row.end ? events.starts[index + 1] : Infinity;
      const x = Math.max(viewport.xOf(start) + (isInstant ? 3 : 0), 0);
      const width = Math.min(viewport.xOf(until), viewport.width) - x;
      const merged = events.merged.get(index);
      context.fillStyle = isInstant || this.painter.isDim(index) ? muted : TEXT_ON_BOXES;
      const text = merged ? counted(merged.events, "merged event") : events.kindOf(index).label;
      drawLabel(context, { x, y: top, width, height: height - 1 }, text);
    }
  }

  private drawCurves(context: CanvasRenderingContext2D, items: Item[]): void {
    const { stretch, width } = this.viewport;
    for (const { curve, top, height } of items) {
      if (curve)
        drawCurve(context, curve, stretch, { x: 0, y: top + 2, width, height: height - 3 });
    }
  }

  private drawSelection(context: CanvasRenderingContext2D): void {
    const { events, viewport, selectedEvent, selectedStretch } = this;
    const edges = (stretch: Stretch) =>
      stretch.map((time) => Math.max(-5, Math.min(viewport.xOf(time), viewport.width + 5)));
    if (selectedEvent !== undefined) {
      const [left, right] = edges(events.stretchOf(selectedEvent));
      const { top, bottom } = this.edgesOf(events.rowOf(selectedEvent));
      context.strokeStyle = themeColor("text");
      context.lineWidth = 2;
      if (bottom > top)
        context.strokeRect(left - 1, top - 1, Math.max(right - left, 2) + 1, bottom - top + 2);
    }
    if (!selectedStretch) return;
    const [left, right] = edges(selectedStretch);
    const height = this.canvas.clientHeight;
    context.fillStyle = themeColor("tint");
    context.fillRect(left, 0, right - left, height);
    context.fillStyle = themeColor("accent");
    for (const x of [left, right]) context.fillRect(Math.round(x), 0, 1, height);
    if (right < 0 || left > viewport.width) return;
    const text = duration(selectedStretch[1] - selectedStretch[0]);
    const width = context.measureText(text).width + 12;
    const x = (left + right - width) / 2;
    context.fillRect(x, 2, width, RULER - 3);
    context.fillStyle = themeColor("card");
    context.fillText(text, x + 6, RULER / 2 + 1);
  }
}
