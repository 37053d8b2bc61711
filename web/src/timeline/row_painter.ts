// Turns a row of events into a line of pixels. Events that share a pixel are merged here, so the
// work depends on the width of the window and not on the number of events.
import { hashOf } from "../canvas";
import { firstAtLeast, type Events, type Highlight, type Kind, type Row } from "./events";

// Pixels are little-endian RGBA.
function pixelOf(rgb: number): number {
  return ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
}

const PALETTE = [
  0x7fb2f0, 0xf2a65e, 0x7ccf8f, 0xf08c8c, 0xb79df0, 0x62cfd0, 0xe8cf62, 0xf09ac8, 0xa9cf6a,
  0x9aa8f5, 0xd9ad87, 0x6fc3ea, 0xd993e8, 0x8fd9bd,
].map(pixelOf);
const BLOCKED = pixelOf(0xb9c0cc);
const PREEMPTED = pixelOf(0xe8b06a);
const DIMMED = pixelOf(0x8a93a3);
const DIMMED_ALPHA = 60;
// A pixel is this opaque when it is all but idle, so that single short events can be seen.
const LEAST_ALPHA = 110;
const NARROW = 1.5;

function colorOf({ category, name }: Kind): number {
  if (category === "off-cpu") return name === "preempted" ? PREEMPTED : BLOCKED;
  return PALETTE[hashOf(name) % PALETTE.length];
}

export class RowPainter {
  highlight?: Highlight;
  private colors: Uint32Array;

  constructor(private events: Events) {
    this.colors = Uint32Array.from(events.kinds, colorOf);
  }

  isDim(index: number): boolean {
    return this.highlight !== undefined && !this.highlight.isLit[index];
  }

  // Gives the events that have `roomyWidth` pixels for a label.
  paint(line: Uint32Array, row: Row, from: number, to: number, roomyWidth: number): number[] {
    const roomy: number[] = [];
    const { starts, ends, busyBefore } = this.events;
    const scale = line.length / (to - from);
    const [low, high] = this.events.within(row, [from, to]);
    for (let index = low; index < high;) {
      const left = (starts[index] - from) * scale;
      const right = (ends[index] - from) * scale;
      if (right - left >= NARROW) {
        const busy = (busyBefore[index + 1] - busyBefore[index]) / (ends[index] - starts[index]);
        const end = Math.round(right) - (right - left > 4 ? 1 : 0);
        line.fill(
          this.pixel(index, busy),
          Math.max(0, Math.round(left)),
          Math.max(0, Math.min(end, line.length)),
        );
        if (right - left >= roomyWidth) roomy.push(index);
        index++;
        continue;
      }
      const column = Math.max(0, Math.min(Math.floor(left), line.length - 1));
      let next = firstAtLeast(starts, from + (column + 1) / scale, index + 1, high);
      if ((ends[next - 1] - starts[next - 1]) * scale >= NARROW && next > index + 1) next--;
      const shown = this.chooseAmong(index, next);
      if (starts[shown] === ends[shown]) {
        line.fill(this.pixel(shown, 1), column, column + 3);
        const room = next < high ? (starts[next] - from) * scale - left : Infinity;
        if (room >= roomyWidth) roomy.push(shown);
      } else {
        // What is lit up must not be lost for being short.
        const busy = this.highlight ? 1 : (busyBefore[next] - busyBefore[index]) * scale;
        line[column] = this.pixel(shown, busy);
      }
      index = next;
    }
    return roomy;
  }

  // One that is lit up, or else the one in which the middle of their busy time falls.
  private chooseAmong(first: number, end: number): number {
    if (end === first + 1) return first;
    const lit = this.highlight?.indexes;
    const firstLit = lit?.[firstAtLeast(lit, first)];
    if (firstLit !== undefined && firstLit < end) return firstLit;
    const { busyBefore } = this.events;
    return firstAtLeast(busyBefore, (busyBefore[first] + busyBefore[end]) / 2, first + 1, end) - 1;
  }

  private pixel(index: number, busy: number): number {
    if (this.isDim(index)) return DIMMED | (DIMMED_ALPHA << 24);
    const alpha = LEAST_ALPHA + (255 - LEAST_ALPHA) * Math.min(busy, 1);
    return this.colors[this.events.kindNumbers[index]] | (alpha << 24);
  }
}
