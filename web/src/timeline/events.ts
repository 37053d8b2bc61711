// The timeline's events in columns. An event is known by its index, and those of a row follow
// each other in order of time.
import type { GroupOutline, Stretch, Timeline } from "../data";

// In the order of analysis::EventCategory.
export const CATEGORIES = [
  "kernel",
  "copy",
  "range",
  "call",
  "operator",
  "api",
  "sample",
  "off-cpu",
] as const;
export type Category = (typeof CATEGORIES)[number];

// One without a label is not shown, and only ties the event to its subject.
export interface Fact {
  label: string;
  text: string;
  subject: string;
}

export interface Kind {
  category: Category;
  name: string;
  label: string; // the name, cut down to what tells most
  shape: Fact[];
  origin: Fact[];
  // Of a CPU sample: how many it stands for, and its place in each flame graph.
  samples: number;
  nodes: number[];
}

// It has the events from `first` until `end`. None begins before the one before it ends.
export interface Row {
  track: Track;
  depth: number;
  first: number;
  end: number;
}

export interface Track {
  group: Group;
  title: string;
  rows: Row[];
}

// A value holds until the next time. NaN stands for a time without readings.
export interface Curve {
  title: string;
  unit: string;
  times: Float64Array;
  values: Float64Array;
}

export interface Group {
  role: GroupOutline["role"];
  title: string;
  subjects: string[]; // its process and rank
  tracks: Track[];
  curves: Curve[];
}

export interface Step {
  start: number;
  end: number;
  number: number;
  role: "" | "warm-up" | "slow";
}

// The events of some kinds, which have a 1, in some rows.
export interface Choice {
  kinds: Uint8Array;
  rows: Row[];
}

// The same events one by one: a 1 for each that is chosen, and their indexes in order.
export interface Highlight {
  isLit: Uint8Array;
  indexes: Float64Array;
}

// The first index from `low` until `high` whose value is at least `value`, or else `high`. Drawing
// calls this for every pixel, where a search that takes a comparator would be a good part of it.
export function firstAtLeast(values: Float64Array, value: number, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Events {
  groups: Group[] = [];
  rows: Row[] = [];
  kinds: Kind[] = [];
  steps: Step[] = [];
  starts = new Float64Array();
  ends = new Float64Array();
  kindNumbers = new Uint32Array();
  // The durations of all events before each, added up. It has one more at the end.
  busyBefore = new Float64Array();
  // The events of GPUs come first. For each, this has the index of its launch, or -1.
  launches = new Int32Array();
  // The slices that stand for several events, in a run that had too many to keep.
  merged = new Map<number, { events: number; busy: number }>();

  constructor(readonly outline: Timeline) {}

  kindOf(index: number): Kind {
    return this.kinds[this.kindNumbers[index]];
  }

  stretchOf(index: number): Stretch {
    return [this.starts[index], this.ends[index]];
  }

  rowOf(index: number): Row {
    return this.rows.find((row) => index < row.end)!;
  }

  isOnGpu(index: number): boolean {
    return index < this.launches.length;
  }

  launchOf(index: number): number | undefined {
    return this.launches[index] >= 0 ? this.launches[index] : undefined;
  }

  // The first of a row's events that touch a stretch, and the one after the last.
  within({ first, end }: Row, [from, to]: Stretch): [number, number] {
    const low = firstAtLeast(this.ends, from, first, end);
    let high = firstAtLeast(this.starts, to, low, end);
    while (high < end && this.starts[high] === to) high++;
    return [low, high];
  }

  // The row's event at a time, or else the one that is least far from it.
  nearest({ first, end }: Row, time: number): number {
    const next = Math.min(firstAtLeast(this.ends, time, first, end), end - 1);
    const isLastNearer = next > first && time - this.ends[next - 1] < this.starts[next] - time;
    return isLastNearer ? next - 1 : next;
  }

  // The ranges and calls of its thread that are open all through an event, the outermost first.
  around(index: number): number[] {
    if (this.isOnGpu(index)) return [];
    const [start, end] = this.stretchOf(index);
    const own = this.rowOf(index);
    const rows = own.track.group.tracks.flatMap((track) => track.rows);
    return rows
      .slice(0, rows.indexOf(own))
      .map((row) => this.nearest(row, (start + end) / 2))
      .filter(
        (other) =>
          this.starts[other] <= start && this.ends[other] >= end && !this.merged.has(other),
      )
      .sort((a, b) => this.starts[a] - this.starts[b]);
  }

  // The GPU work that a call launched, itself or through the calls inside it, in order of time.
  launchedIn(index: number): number[] {
    if (this.isOnGpu(index) || this.kindOf(index).category === "off-cpu") return [];
    const [start, end] = this.stretchOf(index);
    const { tracks } = this.rowOf(index).track.group;
    const [first, last] = [tracks[0].rows[0].first, tracks.at(-1)!.rows.at(-1)!.end];
    const work = [];
    for (let each = 0; each < this.launches.length; each++) {
      const launch = this.launches[each];
      const isOnThread = launch >= first && launch < last;
      if (isOnThread && this.starts[launch] >= start && this.ends[launch] <= end) work.push(each);
    }
    return work.sort((a, b) => this.starts[a] - this.starts[b]);
  }

  highlight({ kinds, rows }: Choice): Highlight {
    const isLit = new Uint8Array(this.kindNumbers.length);
    const found = new Float64Array(isLit.length);
    let count = 0;
    for (const { first, end } of rows) {
      for (let index = first; index < end; index++) {
        isLit[index] = kinds[this.kindNumbers[index]];
        if (isLit[index]) found[count++] = index;
      }
    }
    return { isLit, indexes: found.slice(0, count) };
  }
}
