// The way from the compute units down to memory, with the traffic between the levels.
import type { Figure, MemoryBox } from "../data";
import { element } from "../dom";

function figures(list: Figure[], style: string): HTMLElement | undefined {
  const line = ({ label, text, why_empty }: Figure) =>
    element("div", why_empty ? { title: why_empty } : {}, `${label} `, element("b", {}, text));
  return list.length > 0 ? element("div", { class: style }, ...list.map(line)) : undefined;
}

function box({ title, above, inside, below }: MemoryBox): HTMLElement {
  return element(
    "div",
    {},
    figures(above, "traffic above"),
    element("div", { class: "unit" }, element("h3", {}, title), figures(inside, "inside")),
    figures(below, "traffic below"),
  );
}

export function memoryChart(levels: MemoryBox[][]): HTMLElement {
  const rows = levels.map((level) => element("div", { class: "level" }, ...level.map(box)));
  return element("div", { class: "sideways" }, element("div", { class: "memory-chart" }, ...rows));
}
