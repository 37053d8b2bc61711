// Adds up the events of a stretch. Since the reader chooses the stretch, these are the only
// figures that the page works out for itself.
import type { Stretch } from "../data";
import { fileName } from "../format";
import type { Choice, Events, Fact, Group, Kind } from "./events";
import { recursiveEvents } from "./recursion";

const LONGEST_MODULE = 36;

export interface Total {
  label: string;
  subject: string;
  time: number;
  count: number;
}

// What a kind of event counts under, if anything.
type Key = (kind: Kind) => { label: string; subject: string } | undefined;

export const byName: Key = ({ label, name }) => ({ label, subject: name });

// The end of a path says most.
function labelOf({ label, text }: Fact): string {
  if (label === "Source line") return fileName(text);
  if (label !== "Module") return text;
  const parts = text.split(".");
  while (parts.length > 2 && parts.join(".").length > LONGEST_MODULE) parts.shift();
  const end = parts.join(".");
  return end === text ? text : `…${end}`;
}

// By the first of these facts that an event has.
export function byFact(...labels: string[]): Key {
  return ({ origin }) => {
    const [fact] = labels.flatMap((label) => origin.filter((each) => each.label === label));
    return (
      fact && {
        label: labelOf(fact),
        subject: fact.subject,
      }
    );
  };
}

export function isGpuWork({ category }: Kind): boolean {
  return category === "kernel" || category === "copy";
}

export function isApiCall({ category }: Kind): boolean {
  return category === "api";
}

// An event that reaches over an edge counts with the part that is inside. One that lies inside
// another of its name adds to the count, and not to the time.
export class Totals {
  mergedEvents = 0; // they are left out
  longest?: number; // of the GPU's work if there is any
  private times: Float64Array;
  private counts: Float64Array;

  constructor(
    private events: Events,
    [from, to]: Stretch,
    { kinds, rows }: Partial<Choice> = {},
  ) {
    const { starts, ends, kindNumbers, merged } = events;
    this.times = new Float64Array(events.kinds.length);
    this.counts = new Float64Array(events.kinds.length);
    const isRecursive = recursiveEvents(events);
    let most = -1;
    for (const row of rows ?? events.rows) {
      const [low, high] = events.within(row, [from, to]);
      const mayBeLongest =
        this.longest === undefined || events.isOnGpu(low) || !events.isOnGpu(this.longest);
      for (let index = low; index < high; index++) {
        const kind = kindNumbers[index];
        const time = Math.min(ends[index], to) - Math.max(starts[index], from);
        const onlyTouches = time === 0 && ends[index] > starts[index];
        if (onlyTouches || (kinds && !kinds[kind])) continue;
        if (merged.size > 0 && merged.has(index)) {
          this.mergedEvents += merged.get(index)!.events;
          continue;
        }
        if (!isRecursive[index]) this.times[kind] += time;
        this.counts[kind]++;
        if (mayBeLongest && time > most) [most, this.longest] = [time, index];
      }
    }
  }

  // The largest comes first.
  by(key: Key, isWanted: (kind: Kind) => boolean): Total[] {
    const totals = new Map<string, Total>();
    this.events.kinds.forEach((kind, number) => {
      const place = this.counts[number] > 0 && isWanted(kind) && key(kind);
      if (!place) return;
      const total = totals.get(place.subject) ?? { ...place, time: 0, count: 0 };
      total.time += this.times[number];
      total.count += this.counts[number] * (kind.samples || 1);
      totals.set(place.subject, total);
    });
    return [...totals.values()].sort((a, b) => b.time - a.time || b.count - a.count);
  }
}

// The time in which any of a GPU's streams had work.
export function busyTime(events: Events, gpu: Group, stretch: Stretch): number {
  const ranges = gpu.tracks
    .flatMap((track) => track.rows)
    .map((row) => events.within(row, stretch));
  const sorted = (times: Float64Array) => {
    const all = new Float64Array(ranges.reduce((count, [low, high]) => count + high - low, 0));
    let filled = 0;
    for (const [low, high] of ranges) {
      all.set(times.subarray(low, high), filled);
      filled += high - low;
    }
    return all.sort();
  };
  // Sorted apart, the starts and the ends still cover the same time.
  const [starts, ends] = [sorted(events.starts), sorted(events.ends)];
  let busy = 0;
  for (let index = 0, until = stretch[0]; index < starts.length; index++) {
    const end = Math.min(ends[index], stretch[1]);
    busy += Math.max(0, end - Math.max(starts[index], until));
    until = Math.max(until, end);
  }
  return busy;
}
