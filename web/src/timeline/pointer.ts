// The mouse and touch, as in Perfetto: a click selects, a drag adds up a stretch, a drag with Shift
// pans, and the wheel with Ctrl zooms.
import type { App } from "../app";
import { hideTooltip, showTooltip } from "../canvas";
import type { Stretch } from "../data";
import { count, duration, fileName, moment, shortened } from "../format";
import { curveText, valueAt } from "./curves";
import { stepTitle } from "./ruler";
import type { Stage } from "./stage";

// A press that moves less than this is a click.
const LEAST_DRAG = 4;
const WHEEL_TO_DOUBLE = 200;
const LINE_OF_WHEEL = 30;

export class Pointer {
  x?: number; // on the canvas, while it is over the tracks
  private press?: { x: number; time: number; pans: boolean; hasMoved: boolean };

  constructor(
    private app: App,
    private stage: Stage,
  ) {
    const { element } = stage;
    element.onpointerdown = (event) => this.down(event);
    element.onpointermove = (event) => this.move(event);
    element.onpointerup = (event) => this.up(event);
    element.onpointercancel = () => (this.press = undefined);
    element.onpointerleave = () => {
      this.x = undefined;
      hideTooltip();
    };
    element.ondblclick = () => {
      if (this.x !== undefined) stage.zoomToSelection();
    };
    element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  private placeOf({ clientX, clientY }: MouseEvent): [number, number] {
    const { left, top } = this.stage.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  private isOnTracks(event: MouseEvent): boolean {
    const [x] = this.placeOf(event);
    return x >= 0 && x < this.stage.viewport.width && !(event.target as Element).closest("button");
  }

  private down(event: PointerEvent): void {
    if (!this.isOnTracks(event) || event.button > 1) return;
    const [x] = this.placeOf(event);
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    this.press = { x, time: this.stage.viewport.timeAt(x), pans, hasMoved: false };
    this.stage.element.setPointerCapture(event.pointerId);
  }

  private dragged(x: number): Stretch {
    const { viewport } = this.stage;
    const time = viewport.timeAt(Math.max(0, Math.min(x, viewport.width)));
    const [start, end] = [this.press!.time, time].map(Math.round).sort((a, b) => a - b);
    return [start, Math.max(end, start + 1)];
  }

  private move(event: PointerEvent): void {
    const { press, stage } = this;
    const [x, y] = this.placeOf(event);
    this.x = this.isOnTracks(event) ? x : undefined;
    if (!press) return this.x === undefined ? hideTooltip() : this.describe(event, x, y);
    press.hasMoved ||= Math.abs(x - press.x) >= LEAST_DRAG;
    if (!press.hasMoved) return;
    hideTooltip();
    if (press.pans) return stage.viewport.pan(press.time - stage.viewport.timeAt(x));
    stage.selectedStretch = this.dragged(x);
    stage.redraw();
  }

  private up(event: PointerEvent): void {
    const { press, app } = this;
    if (!press) return;
    const [x, y] = this.placeOf(event);
    if (!press.hasMoved) {
      const { event: index, step } = this.stage.hit(x, y);
      if (index !== undefined) app.select({ type: "event", index });
      else app.select(step && { type: "stretch", stretch: [step.start, step.end] });
    } else if (!press.pans) {
      app.select({ type: "stretch", stretch: this.dragged(x) });
    }
    this.press = undefined;
  }

  private wheel(event: WheelEvent): void {
    const { viewport } = this.stage;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_OF_WHEEL;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) {
      const time = viewport.timeAt(Math.max(0, this.placeOf(event)[0]));
      viewport.zoom(2 ** ((-event.deltaY * unit) / WHEEL_TO_DOUBLE), time);
    } else if (isSideways || event.shiftKey) {
      viewport.pan(
        ((isSideways ? event.deltaX : event.deltaY) * unit * viewport.length) / viewport.width,
      );
    } else {
      return hideTooltip();
    }
    hideTooltip();
    event.preventDefault();
  }

  private describe(at: PointerEvent, x: number, y: number): void {
    const { events, viewport } = this.stage;
    const { event, step, curve } = this.stage.hit(x, y);
    const value = curve ? valueAt(curve, viewport.timeAt(x)) : NaN;
    if (event !== undefined) {
      const [start, end] = events.stretchOf(event);
      const { label, origin } = events.kindOf(event);
      const merged = events.merged.get(event);
      const figure = end > start ? duration(end - start) : `at ${moment(start)}`;
      if (merged) return showTooltip(at, figure, `${count(merged.events)} merged events`);
      const factOf = (wanted: string) => origin.find((fact) => fact.label === wanted)?.text ?? "";
      const place = [factOf("Operator"), factOf("Module"), fileName(factOf("Source line"))];
      showTooltip(
        at,
        figure,
        shortened(label, 200),
        place.filter((text) => text && text !== label).join(" · "),
      );
    } else if (step) {
      showTooltip(at, duration(step.end - step.start), stepTitle(step));
    } else if (curve && !Number.isNaN(value)) {
      showTooltip(at, curveText(curve, value), curve.title);
    } else {
      hideTooltip();
    }
  }
}
