// The stretch that the timeline shows. It is kept in times, so the window's size does not move it.
import type { Stretch } from "../data";

const SHORTEST_NS = 20;

export class Viewport {
  start = 0;
  end: number;
  width = 1; // in pixels
  onChange: () => void = () => {};

  constructor(readonly whole: number) {
    this.end = this.whole = Math.max(whole, SHORTEST_NS);
  }

  get length(): number {
    return this.end - this.start;
  }

  get stretch(): Stretch {
    return [this.start, this.end];
  }

  xOf(time: number): number {
    return ((time - this.start) / this.length) * this.width;
  }

  timeAt(x: number): number {
    return this.start + (x / this.width) * this.length;
  }

  // The nearest stretch that can be shown: none goes beyond the run.
  within([start, end]: Stretch): Stretch {
    const length = Math.min(Math.max(end - start, SHORTEST_NS), this.whole);
    const from = Math.max(0, Math.min((start + end - length) / 2, this.whole - length));
    return [from, from + length];
  }

  show(stretch: Stretch): void {
    [this.start, this.end] = this.within(stretch);
    this.onChange();
  }

  // With a margin on either side, as a share of the stretch.
  fit([start, end]: Stretch, margin: number): void {
    this.show([start - margin * (end - start), end + margin * (end - start)]);
  }

  centreOn(time: number): void {
    this.show([time - this.length / 2, time + this.length / 2]);
  }

  pan(time: number): void {
    this.show([this.start + time, this.end + time]);
  }

  // A factor above 1 zooms in. The time `fixed` stays where it is.
  zoom(factor: number, fixed: number): void {
    const scale = Math.max(1 / factor, SHORTEST_NS / this.length);
    this.show([fixed - (fixed - this.start) * scale, fixed + (this.end - fixed) * scale]);
  }
}
