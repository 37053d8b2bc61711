// What the page shows, and how that is kept in the URL.
import type { Stretch } from "./data";

export type Selection =
  | { type: "subject"; name: string }
  | { type: "event"; index: number }
  | { type: "stretch"; stretch: Stretch }
  | { type: "finding"; index: number }
  | { type: "frame"; graph: number; index: number }
  | { type: "kernel"; workload: number; index: number }
  | { type: "instruction"; listing: number; index: number };

export interface Address {
  view: string;
  selection?: Selection;
  window?: Stretch; // of the timeline
}

function numbersIn(text: string | null, wanted: number): number[] | undefined {
  const numbers = text?.split("_").map((piece) => (piece === "" ? NaN : Number(piece)));
  return numbers?.length === wanted && numbers.every(Number.isFinite) ? numbers : undefined;
}

function stretchIn(text: string | null): Stretch | undefined {
  const [start, end] = numbersIn(text, 2) ?? [0, 0];
  return start < end ? [start, end] : undefined;
}

function selectionIn(fields: URLSearchParams): Selection | undefined {
  const name = fields.get("subject");
  if (name) return { type: "subject", name };
  const stretch = stretchIn(fields.get("stretch"));
  if (stretch) return { type: "stretch", stretch };
  const [event] = numbersIn(fields.get("event"), 1) ?? [];
  if (event !== undefined) return { type: "event", index: event };
  const [place] = numbersIn(fields.get("finding"), 1) ?? [];
  if (place !== undefined) return { type: "finding", index: place - 1 };
  const frame = numbersIn(fields.get("frame"), 2);
  if (frame) return { type: "frame", graph: frame[0], index: frame[1] };
  const kernel = numbersIn(fields.get("kernel"), 2);
  if (kernel) return { type: "kernel", workload: kernel[0], index: kernel[1] };
  const code = numbersIn(fields.get("instruction"), 2);
  return code && { type: "instruction", listing: code[0], index: code[1] };
}

function valueOf(selection: Selection): string | number {
  switch (selection.type) {
    case "subject":
      return selection.name;
    case "event":
      return selection.index;
    case "stretch":
      return selection.stretch.map(Math.round).join("_");
    case "finding":
      return selection.index + 1;
    case "frame":
      return `${selection.graph}_${selection.index}`;
    case "kernel":
      return `${selection.workload}_${selection.index}`;
    case "instruction":
      return `${selection.listing}_${selection.index}`;
  }
}

export function parseAddress(hash: string): Address {
  const fields = new URLSearchParams(hash.slice(1));
  return {
    view: fields.get("view") ?? "",
    selection: selectionIn(fields),
    window: stretchIn(fields.get("window")),
  };
}

export function hashOfAddress({ view, selection, window }: Address): string {
  const fields = new URLSearchParams({ view });
  if (selection) fields.set(selection.type, String(valueOf(selection)));
  if (window) fields.set("window", window.map(Math.round).join("_"));
  return `#${fields}`;
}
