// Tracks of values over time: counters, memory and sensors.
import { themeColor, type Box } from "../canvas";
import type { Stretch } from "../data";
import { bytes, count } from "../format";
import { firstAtLeast, type Curve } from "./events";

const GAP_WITH_TEXT = 160;
const tops = new WeakMap<Curve, number>();

export function curveText({ unit }: Curve, value: number): string {
  if (unit === "bytes") return bytes(value);
  return `${count(value)}${unit === "%" ? "" : " "}${unit}`;
}

// The value at the top of its track.
function topOf(curve: Curve): number {
  if (curve.unit === "%") return 100;
  if (!tops.has(curve))
    tops.set(
      curve,
      curve.values.reduce((most, value) => (value > most ? value : most), 1),
    );
  return tops.get(curve)!;
}

export function valueAt({ times, values }: Curve, time: number): number {
  return values[firstAtLeast(times, time) - 1] ?? NaN;
}

// For each column: the mean of a share, and the highest of anything else, as its peaks matter.
function columnValues({ times, values, unit }: Curve, [from, to]: Stretch, width: number) {
  const scale = width / (to - from);
  const sums = new Float64Array(width);
  const weights = new Float64Array(width);
  const isShare = unit === "%";
  for (let at = Math.max(firstAtLeast(times, from) - 1, 0); times[at] < to; at++) {
    if (Number.isNaN(values[at])) continue;
    const left = Math.max((times[at] - from) * scale, 0);
    const right = Math.min(((times[at + 1] ?? to) - from) * scale, width);
    for (let column = Math.floor(left); column <= right && column < width; column++) {
      const weight = Math.min(right, column + 1) - Math.max(left, column);
      sums[column] = isShare
        ? sums[column] + values[at] * weight
        : Math.max(sums[column], values[at]);
      weights[column] = isShare ? weights[column] + weight : 1;
    }
  }
  return sums.map((sum, column) => sum / weights[column]);
}

// Counters are sampled in bursts, and the time between those must not pass for idle.
function drawGaps(context: CanvasRenderingContext2D, columns: Float64Array, box: Box): void {
  const [shade, muted] = [themeColor("stripe"), themeColor("muted")];
  for (let left = 0; left < columns.length; left++) {
    let right = left;
    while (Number.isNaN(columns[right])) right++;
    if (right === left) continue;
    context.fillStyle = shade;
    context.fillRect(box.x + left, box.y, right - left, box.height);
    context.fillStyle = muted;
    if (right - left > GAP_WITH_TEXT)
      context.fillText("not sampled", (left + right) / 2 - 33, box.y + box.height / 2);
    left = right;
  }
}

export function drawCurve(
  context: CanvasRenderingContext2D,
  curve: Curve,
  shown: Stretch,
  box: Box,
) {
  const columns = columnValues(curve, shown, Math.ceil(box.width));
  const scale = box.height / topOf(curve);
  const bottom = box.y + box.height;
  if (curve.unit === "%") drawGaps(context, columns, box);
  let last = 0;
  context.beginPath();
  context.moveTo(box.x, bottom);
  columns.forEach((value, column) => {
    const height = Number.isNaN(value) ? 0 : Math.max(1, Math.round(value * scale));
    if (height === last) return;
    context.lineTo(box.x + column, bottom - last);
    context.lineTo(box.x + column, bottom - (last = height));
  });
  context.lineTo(box.x + box.width, bottom - last);
  context.lineTo(box.x + box.width, bottom);
  context.fillStyle = themeColor(curve.unit === "bytes" ? "memory" : "counter");
  context.fill();
  context.fillStyle = themeColor("text");
  context.fillText(curveText(curve, topOf(curve)), box.x + 3, box.y + 7);
}
