// The times and the steps above the tracks.
import { scaleLinear } from "d3-scale";
import { drawLabel, themeColor } from "../canvas";
import { duration, moment } from "../format";
import type { Step } from "./events";
import type { Viewport } from "./viewport";

export const RULER = 20;
export const STEPS = 20;
const TICK_ROOM = 120;

export function stepTitle({ number, role }: Step): string {
  return `Step ${number}${role && `, ${role}`}`;
}

export function drawTimes(context: CanvasRenderingContext2D, viewport: Viewport): void {
  const ticks = scaleLinear(viewport.stretch, [0, 1]).ticks(
    Math.max(2, viewport.width / TICK_ROOM),
  );
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : 1;
  const [line, muted] = [themeColor("line"), themeColor("muted")];
  for (const tick of ticks) {
    const x = Math.round(viewport.xOf(tick));
    context.fillStyle = line;
    context.fillRect(x, 2, 1, RULER - 2);
    context.fillStyle = muted;
    context.fillText(moment(tick, step, viewport.end), x + 4, RULER / 2 + 1);
  }
}

// Their edges run down to `bottom`.
export function drawSteps(
  context: CanvasRenderingContext2D,
  steps: Step[],
  viewport: Viewport,
  bottom: number,
) {
  const colors = {
    "": themeColor("step"),
    "warm-up": themeColor("dim"),
    slow: themeColor("slow-step"),
  };
  const [text, edge] = [themeColor("text"), themeColor("edge")];
  let drawnUntil = -1;
  for (const step of steps) {
    if (step.end < viewport.start || step.start > viewport.end) continue;
    const left = Math.max(viewport.xOf(step.start), -1);
    const right = Math.min(viewport.xOf(step.end), viewport.width + 2);
    if (right < drawnUntil + 1 && step.role !== "slow") continue;
    drawnUntil = right;
    const box = { x: left, y: RULER + 1, width: Math.max(right - left - 1, 1), height: STEPS - 3 };
    context.fillStyle = colors[step.role];
    context.fillRect(box.x, box.y, box.width, box.height);
    if (box.width < 30) continue;
    context.fillStyle = text;
    drawLabel(context, box, `${stepTitle(step)}: ${duration(step.end - step.start)}`);
    context.fillStyle = edge;
    for (const x of [left, right]) context.fillRect(Math.round(x) - 1, RULER, 1, bottom - RULER);
  }
}
