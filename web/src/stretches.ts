// The stretches of the timeline that stand in for what has no events of its own.
import type { GpuMemory, Report, Stretch } from "./data";
import type { Events } from "./timeline/events";

const TYPICAL = "a typical step";

export interface StandIn {
  stretch: Stretch;
  title: string;
}

// The step in which the peak is, if it is in one.
export function aroundPeak(events: Events, { peak_ns }: GpuMemory): Stretch | undefined {
  if (peak_ns <= 0 || peak_ns > events.outline.length_ns) return undefined;
  const step = events.steps.find(({ start, end }) => start <= peak_ns && peak_ns < end);
  const margin = Math.ceil(events.outline.length_ns / 200);
  return step ? [step.start, step.end] : [Math.max(0, peak_ns - margin), peak_ns + margin];
}

// By the subjects of the rows of those tables that are about one stretch.
export function standInsOfRows({ summary, changes }: Report, events: Events): Map<string, StandIn> {
  const [fullest] = summary?.memory ?? [];
  const step = events.outline.typical_step;
  const ofTables: [string, Stretch | null | undefined, string][] = [
    ["critical_path", step, TYPICAL],
    // The model itself has no events where all its work is that of inner modules.
    step ? ["modules", step, TYPICAL] : ["modules", [0, events.outline.length_ns], "the whole run"],
    ["memory_owners", fullest && aroundPeak(events, fullest), "the time around the peak"],
  ];
  const standIns = new Map<string, StandIn>();
  for (const [name, stretch, title] of ofTables) {
    const table = summary?.tables.find((each) => each.name === name);
    if (stretch) table?.subjects.forEach((subject) => standIns.set(subject, { stretch, title }));
  }
  const kinds = changes?.table.columns.find(({ key }) => key === "kind")?.texts;
  changes?.table.subjects.forEach((subject, row) => {
    if (step && kinds?.[row] === "total") standIns.set(subject, { stretch: step, title: TYPICAL });
  });
  return standIns;
}
