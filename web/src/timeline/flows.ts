// The lines from launches to their kernels.
import { themeColor } from "../canvas";
import type { Row } from "./events";
import type { Stage } from "./stage";

// More than this would hide the tracks.
const MOST_LINES = 150;

// It may run out of sight at either end.
function addLine(context: CanvasRenderingContext2D, stage: Stage, work: number, hasHead: boolean) {
  const { events, viewport } = stage;
  const launch = events.launchOf(work);
  if (launch === undefined) return;
  const near = (x: number) => Math.max(-1e4, Math.min(x, 1e4));
  const [fromX, fromY] = [
    near(viewport.xOf(events.starts[launch])),
    stage.edgesOf(events.rowOf(launch)).top,
  ];
  const [toX, toY] = [
    near(viewport.xOf(events.starts[work])),
    stage.edgesOf(events.rowOf(work)).bottom,
  ];
  const middle = (fromY + toY) / 2;
  context.moveTo(fromX, fromY);
  context.bezierCurveTo(fromX, middle, toX, middle, toX, toY);
  if (!hasHead) return;
  context.moveTo(toX - 3.5, toY + 6);
  context.lineTo(toX, toY);
  context.lineTo(toX + 3.5, toY + 6);
}

// The work in these rows whose launch is in sight too. None if there is too much to tell apart.
function workInSight(stage: Stage, rows: Row[]): number[] {
  const { events, viewport } = stage;
  const ranges = rows
    .filter((row) => events.isOnGpu(row.first))
    .map((row) => events.within(row, viewport.stretch));
  if (ranges.reduce((count, [low, high]) => count + high - low, 0) > MOST_LINES) return [];
  const isInSight = (work: number) => {
    const launch = events.launches[work];
    return (
      events.starts[launch] >= viewport.start &&
      rows.some((row) => launch >= row.first && launch < row.end)
    );
  };
  return ranges
    .flatMap(([low, high]) => Array.from({ length: high - low }, (_, at) => low + at))
    .filter(isInSight);
}

export function drawFlows(context: CanvasRenderingContext2D, stage: Stage, rowsInSight: Row[]) {
  const stroke = (work: number[], color: string, isSelected: boolean) => {
    context.beginPath();
    for (const each of work.slice(0, MOST_LINES)) addLine(context, stage, each, isSelected);
    context.strokeStyle = color;
    context.lineWidth = isSelected ? 1.5 : 1;
    context.stroke();
  };
  if (stage.showsLaunches) stroke(workInSight(stage, rowsInSight), themeColor("edge"), false);
  stroke(stage.selectedWork, themeColor("text"), true);
}
