// The GPUs' memory at its peak, and what holds it.
import type { App } from "../app";
import type { GpuMemory } from "../data";
import { button, card, element, hint } from "../dom";
import { bytes, percent } from "../format";
import { aroundPeak } from "../stretches";
import { TableView } from "../table";
import { split } from "./answer";

const OWNERS = 4;
const COLORS = 6;

function roomText({ peak_bytes, reserved_bytes, capacity_bytes }: GpuMemory): string {
  const share =
    capacity_bytes > 0 && `${percent(peak_bytes / capacity_bytes)} of ${bytes(capacity_bytes)}`;
  return [share, reserved_bytes > 0 && `${bytes(reserved_bytes)} reserved`]
    .filter(Boolean)
    .join(", ");
}

function peakButton(app: App, memory: GpuMemory): HTMLElement | undefined {
  const stretch = app.events && aroundPeak(app.events, memory);
  return (
    stretch && button("Timeline ›", () => app.leadTo("timeline", { type: "stretch", stretch }))
  );
}

export function memoryCard(app: App): { element: HTMLElement; owners?: TableView } | undefined {
  const [fullest, ...others] = app.report.summary?.memory ?? [];
  if (!fullest?.peak_bytes) return undefined;
  const parts = fullest.kinds.map(({ name, bytes: amount }, index) => {
    return { name, amount, style: `part-${Math.min(index, COLORS - 1)}` };
  });
  const table = app.report.summary!.tables.find(({ name }) => name === "memory_owners");
  const columns = table?.columns.filter(({ heading }) => heading === "Bytes");
  const owners =
    table &&
    new TableView(
      app,
      { ...table, title: "", remark: "", columns: [table.columns[0], ...columns!] },
      { firstRows: OWNERS, isBrief: true },
    );
  const title = element(
    "h2",
    {},
    `Memory of ${fullest.title} at its peak: ${bytes(fullest.peak_bytes)} `,
    element("span", { class: "hint" }, roomText(fullest)),
  );
  const root = card(
    "",
    element(
      "div",
      { class: "title" },
      title,
      element("div", { class: "leads" }, peakButton(app, fullest)),
    ),
    ...(parts.length > 1 ? split(parts, fullest.peak_bytes, bytes) : []),
    owners?.element,
    others.length > 0 &&
      hint(others.map((each) => `${each.title}: ${bytes(each.peak_bytes)}`).join(", ")),
  );
  root.classList.add("memory");
  return { element: root, owners };
}
