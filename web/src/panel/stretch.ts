// What happened in a stretch of the timeline.
import type { App } from "../app";
import type { Stretch } from "../data";
import { element, figureRow, hint, type Child } from "../dom";
import { count, duration, moment, percent } from "../format";
import type { Category, Events, Kind } from "../timeline/events";
import { stepTitle } from "../timeline/ruler";
import { busyTime, byFact, byName, isGpuWork, Totals } from "../timeline/totals";
import type { Details } from "./panel";
import { totalsTable } from "./totals_table";

const MOST_GPUS = 8;
const HOST_TABLES: [string, Category][] = [
  ["Ranges", "range"],
  ["Calls", "call"],
  ["Operators on the host", "operator"],
  ["API calls", "api"],
];

// The shares are of `length`.
export function hostTables(app: App, totals: Totals, length: number): Child[] {
  const ofCategory = (category: Category) => (kind: Kind) => kind.category === category;
  const samples = totals.by(byFact("Under", "Function"), ofCategory("sample"));
  const sampled = samples.reduce((sum, each) => sum + each.count, 0);
  return [
    ...HOST_TABLES.map(([heading, category]) =>
      totalsTable(app, heading, totals.by(byName, ofCategory(category)), length),
    ),
    totalsTable(app, "CPU samples", samples, sampled),
  ];
}

export function stretchDetails(app: App, events: Events, stretch: Stretch): Details {
  const [start, end] = stretch;
  const length = end - start;
  const totals = new Totals(events, stretch);
  const gpus = events.groups.filter((group) => group.role === "gpu");
  const busy = gpus.slice(0, MOST_GPUS).map((gpu): [string, string] => {
    const time = busyTime(events, gpu, stretch);
    const name = gpus.length > 1 ? gpu.title.replace(/^(GPU \d+).*,/, "$1,") : "GPU";
    return [
      `${name} busy`,
      `${totals.mergedEvents > 0 ? "≤ " : ""}${duration(time)}, ${percent(time / length)}`,
    ];
  });
  const figures = figureRow([
    ["Duration", duration(length)],
    ["Start", moment(start)],
    ["End", moment(end)],
    ...busy,
  ]);
  const merged =
    totals.mergedEvents > 0 &&
    hint(`The tables leave out ${count(totals.mergedEvents)} events that were merged.`);

  const gpuTable = (heading: string, key: typeof byName) =>
    totalsTable(app, heading, totals.by(key, isGpuWork), length);
  const step = events.steps.find((each) => each.start === start && each.end === end);
  return {
    title: step ? stepTitle(step) : "Stretch",
    content: [
      element("div", { class: "wide" }, figures, merged),
      gpuTable("GPU work", byName),
      gpuTable("GPU time by operator", byFact("Operator")),
      gpuTable("GPU time by module", byFact("Module")),
      ...hostTables(app, totals, length),
    ],
  };
}
