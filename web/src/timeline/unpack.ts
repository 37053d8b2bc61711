// Reads what src/report/html/packed_events.cpp writes, in the same order.
import type { Timeline } from "../data";
import { CATEGORIES, Events, type Fact, type Group, type Step, type Track } from "./events";

// In the order of analysis::Step::Role.
const STEP_ROLES: Step["role"][] = ["warm-up", "", "", "slow", "slow"];

class Varints {
  private at = 0;

  constructor(private bytes: Uint8Array) {}

  // It multiplies, since shifts have only 32 bits.
  next(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  }

  signed(): number {
    const value = this.next();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  // A count, and then so many items.
  list<Item>(read: () => Item): Item[] {
    return Array.from({ length: this.next() }, read);
  }

  // A count of bytes, and then those.
  json<Value>(): Value {
    const length = this.next();
    return JSON.parse(new TextDecoder().decode(this.bytes.subarray(this.at, (this.at += length))));
  }
}

async function gunzip(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body!.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function addGroups(events: Events): number {
  let count = 0;
  for (const { role, title, subjects, tracks } of events.outline.groups) {
    const group: Group = { role, title, subjects, tracks: [], curves: [] };
    for (const outline of tracks) {
      const track: Track = { group, title: outline.title, rows: [] };
      track.rows = outline.rows.map((size, depth) => ({
        track,
        depth,
        first: count,
        end: (count += size),
      }));
      group.tracks.push(track);
      for (const row of track.rows) events.rows.push(row);
    }
    events.groups.push(group);
  }
  return count;
}

function readSlices(events: Events, count: number, input: Varints): void {
  const starts = (events.starts = new Float64Array(count));
  const ends = (events.ends = new Float64Array(count));
  const kinds = (events.kindNumbers = new Uint32Array(count));
  for (let index = 0; index < count; index++) starts[index] = input.next();
  for (const { first, end } of events.rows) {
    for (let index = first, time = 0; index < end; index++) {
      starts[index] += time;
      time = ends[index] = starts[index] + input.next();
    }
  }
  for (let index = 0; index < count; index++) kinds[index] = input.next();

  const busy = (events.busyBefore = new Float64Array(count + 1));
  for (let index = 0; index < count; index++) busy[index + 1] = ends[index] - starts[index];
  for (let index = -1, distance; (distance = input.next()) > 0;) {
    const merged = { events: input.next(), busy: input.next() };
    events.merged.set((index += distance), merged);
    busy[index + 1] = merged.busy;
  }
  for (let index = 0; index < count; index++) busy[index + 1] += busy[index];
}

function readLaunches(events: Events, input: Varints): void {
  const launches = (events.launches = new Int32Array(input.next()));
  for (let index = 0, launch = -1; index < launches.length; index++) {
    launches[index] = launch += input.signed();
  }
}

function readKinds(events: Events, input: Varints, texts: string[]): void {
  const text = () => texts[input.next()];
  const readFacts = () =>
    input.list((): Fact => ({ label: text(), text: text(), subject: text() }));
  const shapes = input.list(readFacts);
  const origins = input.list(readFacts);
  const noNodes: number[] = [];
  events.kinds = input.list(() => {
    const category = CATEGORIES[input.next()];
    return {
      category,
      name: text(),
      label: text(),
      shape: shapes[input.next()],
      origin: origins[input.next()],
      samples: category === "sample" ? input.next() : 0,
      nodes: category === "sample" ? input.list(() => input.next()) : noNodes,
    };
  });
}

function readSteps(events: Events, input: Varints): void {
  let time = 0;
  events.steps = input.list(() => ({
    start: (time += input.signed()),
    end: (time += input.next()),
    number: input.next(),
    role: STEP_ROLES[input.next()],
  }));
}

function readCurves(events: Events, input: Varints): void {
  events.outline.groups.forEach(({ curves }, index) => {
    events.groups[index].curves = curves.map((curve) => {
      let time = 0;
      const times = Float64Array.from(input.list(() => (time += input.signed())));
      return { ...curve, times, values: times.map(() => (input.next() || NaN) - 1) };
    });
  });
}

export async function unpackEvents(outline: Timeline, base64: string): Promise<Events> {
  const input = new Varints(await gunzip(base64));
  const texts = input.json<string[]>();
  const events = new Events(outline);
  readSlices(events, addGroups(events), input);
  readLaunches(events, input);
  readKinds(events, input, texts);
  readSteps(events, input);
  readCurves(events, input);
  return events;
}
