// The whole run in one strip: how busy its first GPU or thread is, and which part is shown.
import { clearedContext, keepDrawn, themeColor } from "../canvas";
import { element } from "../dom";
import type { Events, Row } from "./events";
import type { Viewport } from "./viewport";

// A press that moves less than this is a click.
const LEAST_DRAG = 4;

// Rows of samples have no time, so there a column is busy if it has any.
function loadOf(events: Events, rows: Row[], columns: number, whole: number): number[] {
  const { starts, ends, busyBefore } = events;
  const length = whole / columns;
  return Array.from({ length: columns }, (_, column) => {
    const [from, to] = [column * length, (column + 1) * length];
    let busy = 0;
    for (const row of rows) {
      const [low, high] = events.within(row, [from, to]);
      if (low === high) continue;
      const outside = Math.max(0, from - starts[low]) + Math.max(0, ends[high - 1] - to);
      const time = busyBefore[high] - busyBefore[low];
      busy += time === 0 ? length / 2 : Math.max(time - outside, length / 5);
    }
    return Math.min(busy / length, 1);
  });
}

export function minimap(
  events: Events,
  viewport: Viewport,
): { element: HTMLElement; redraw(): void } {
  const canvas = element("canvas", { role: "img", "aria-label": "The whole run" });
  const [first] = events.groups;
  const rows = (first.role === "gpu" ? first.tracks : first.tracks.slice(0, 1)).map(
    (track) => track.rows[0],
  );
  let load: number[] = [];

  const redraw = keepDrawn(canvas, () => {
    const context = clearedContext(canvas);
    const { clientWidth: width, clientHeight: height } = canvas;
    if (load.length !== width) load = loadOf(events, rows, width, viewport.whole);
    const xOf = (time: number) => (time / viewport.whole) * width;
    context.fillStyle = themeColor("counter");
    context.beginPath();
    load.forEach((share, x) => context.rect(x, height, 1, -share * (height - 4)));
    context.fill();
    const { merged_events, unmerged } = events.outline;
    if (merged_events > 0 && unmerged) {
      context.fillStyle = themeColor("good");
      context.fillRect(xOf(unmerged[0]), 0, Math.max(xOf(unmerged[1]) - xOf(unmerged[0]), 2), 3);
    }
    const shown = [xOf(viewport.start), 1, Math.max(xOf(viewport.length), 2), height - 2] as const;
    context.fillStyle = themeColor("tint");
    context.fillRect(...shown);
    context.strokeStyle = themeColor("accent");
    context.lineWidth = 2;
    context.strokeRect(...shown);
  });

  // A drag shows that stretch, and a click moves there.
  const timeAt = (event: PointerEvent) => (event.offsetX / canvas.clientWidth) * viewport.whole;
  let pressed: { x: number; time: number } | undefined;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed = { x: event.offsetX, time: timeAt(event) };
    viewport.centreOn(pressed.time);
  };
  canvas.onpointermove = (event) => {
    if (!pressed || Math.abs(event.offsetX - pressed.x) < LEAST_DRAG) return;
    viewport.show([Math.min(pressed.time, timeAt(event)), Math.max(pressed.time, timeAt(event))]);
  };
  canvas.onlostpointercapture = () => (pressed = undefined);
  return {
    element: element("div", { class: "minimap" }, element("span", {}, "Whole run"), canvas),
    redraw,
  };
}
