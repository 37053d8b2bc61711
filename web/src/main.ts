import { countersView } from "./counters";
import type { Report } from "./data";
import { element } from "./dom";
import { findingsView } from "./findings";
import { flameGraphView } from "./flame_graph";
import { count, duration, shortened } from "./format";
import { listingsView } from "./listing";
import { tableView } from "./table";
import { timelineView } from "./timeline";

function themeSwitch(): HTMLElement {
  const button = element("button");
  const apply = (dark: boolean) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.textContent = dark ? "Light theme" : "Dark theme";
    button.onclick = () => apply(!dark);
    dispatchEvent(new Event("themechange"));
  };
  apply(matchMedia("(prefers-color-scheme: dark)").matches);
  return button;
}

function caveats({ summary, notes, most_rows }: Report): string[] {
  const losses = Object.entries(summary?.loss ?? {}).map(
    ([name, lost]) => `${count(lost)} ${name.replaceAll("_", " ")}`,
  );
  return [
    ...(summary?.complete === false ? ["The capture is incomplete."] : []),
    ...(losses.length > 0 ? [`Lost or inferred: ${losses.join(", ")}.`] : []),
    ...(most_rows ? [`Tables stop at ${count(most_rows)} rows; waveprof summary has all.`] : []),
    ...notes,
  ];
}

function sectionsOf(report: Report): [string, Node[]][] {
  const { diff, summary, timeline, flame_graph, listings } = report;
  const notes = caveats(report).map((note) => element("p", { class: "note" }, note));
  const sections: [string, Node[]][] = [
    ["What to fix", findingsView(report.findings, report.together, report.idle)],
    ["Changes", diff ? [tableView(diff)] : []],
    ["Timeline", timeline ? timelineView(timeline) : []],
    ["Flame graph", flame_graph ? flameGraphView(flame_graph) : []],
    ["Counters", report.workloads.map(countersView)],
    ["Source and assembly", listings.length > 0 ? [listingsView(listings)] : []],
    ["Tables", summary?.tables.map(tableView) ?? []],
    ["Notes", notes],
  ];
  return sections.filter(([, content]) => content.length > 0);
}

function show(report: Report): void {
  const subject = shortened(report.summary?.command || report.inputs.join(", "), 140);
  const length = report.summary?.duration_ns ? `, ${duration(report.summary.duration_ns)}` : "";
  const theme = themeSwitch();
  const sections = sectionsOf(report);
  const idOf = (title: string) => title.toLowerCase().replaceAll(" ", "-");
  const links = sections.map(([title]) => element("a", { href: `#${idOf(title)}` }, title));
  const views = sections.map(([title, content]) =>
    element("section", { id: idOf(title) }, element("h2", {}, title), ...content),
  );
  const cut = report.summary?.complete === false && element("b", {}, " (incomplete)");
  document.title = `waveprof: ${subject}`;
  document.body.append(
    element("nav", {}, element("b", {}, "waveprof"), ...links, theme),
    element("main", {}, element("h1", {}, subject + length, cut), ...views),
  );
}

show(JSON.parse(document.getElementById("data")!.textContent!));
