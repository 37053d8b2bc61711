// Finds the ranges and calls that lie inside one of the same name, whose time would count twice.
import type { Events, Row } from "./events";

const found = new WeakMap<Events, Uint8Array>();

function markTrack(events: Events, rows: Row[], isRecursive: Uint8Array): void {
  const { starts, ends } = events;
  const next = rows.map((row) => row.first);
  const open = new Set<string>();
  const visit = (depth: number, from: number, to: number) => {
    while (depth < rows.length && next[depth] < rows[depth].end && starts[next[depth]] < to) {
      const index = next[depth]++;
      if (starts[index] < from || ends[index] > to) continue;
      const { name } = events.kindOf(index);
      if (open.has(name)) isRecursive[index] = 1;
      open.add(name);
      visit(depth + 1, starts[index], ends[index]);
      if (!isRecursive[index]) open.delete(name);
    }
  };
  visit(0, -Infinity, Infinity);
}

// A 1 for each such event. It is worked out when it is first asked for.
export function recursiveEvents(events: Events): Uint8Array {
  if (found.has(events)) return found.get(events)!;
  const isRecursive = new Uint8Array(events.starts.length);
  for (const { role, tracks } of events.groups) {
    for (const { rows } of role === "gpu" ? [] : tracks) {
      if (rows.length > 1) markTrack(events, rows, isRecursive);
    }
  }
  found.set(events, isRecursive);
  return isRecursive;
}
