import type { App, View } from "./app";
import type { Report } from "./data";
import { card, element, prose } from "./dom";
import { count } from "./format";

// Those that change how the figures are to be read.
export function warnings({ summary }: Report): string[] {
  const losses = Object.entries(summary?.loss ?? {}).map(
    ([name, lost]) => `${count(lost)} ${name.replaceAll("_", " ")}`,
  );
  return [
    ...(summary?.complete === false ? ["The capture is incomplete."] : []),
    ...(losses.length > 0 ? [`Lost or inferred: ${losses.join(", ")}.`] : []),
  ];
}

export function caveats(report: Report): string[] {
  return [...warnings(report), ...report.notes];
}

export function note(text: string): HTMLElement {
  return element("p", { class: "note" }, ...prose(text[0].toUpperCase() + text.slice(1)));
}

export function notesView({ report }: App): View {
  const notes = card("Notes", ...caveats(report).filter(Boolean).map(note));
  return { element: element("div", { class: "page" }, notes), follow: () => {} };
}
