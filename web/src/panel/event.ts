// One event of the timeline: its times, its whole name, and where in the program it comes from.
import type { App } from "../app";
import { element, factList, figureRow, hint, link, type Child } from "../dom";
import { pathOf } from "../flame/tree";
import { count, counted, duration, moment, withoutPackageFolder } from "../format";
import type { Category, Events, Fact } from "../timeline/events";
import { callPath } from "./code";
import type { Details } from "./panel";

const MOST_LINKS = 6;
const TITLES: Record<Category, string> = {
  kernel: "Kernel",
  copy: "Copy",
  range: "Range",
  call: "Call",
  operator: "Operator",
  api: "API call",
  sample: "CPU sample",
  "off-cpu": "Off the CPU",
};

function times(events: Events, index: number): HTMLElement {
  const [start, end] = events.stretchOf(index);
  const figures: [string, string][] = [
    ["Duration", duration(end - start)],
    ["Start", moment(start)],
    ["End", moment(end)],
  ];
  if (start === end) figures.splice(0, 3, ["Time", moment(start)]);
  const launch = events.launchOf(index);
  if (launch !== undefined)
    figures.push(["After its launch", duration(start - events.starts[launch])]);
  const step = events.steps.find((each) => each.start <= start && start < each.end);
  if (step) figures.push(["Step", String(step.number)]);
  return figureRow(figures);
}

function factRows(app: App, facts: Fact[]): [string, Child][] {
  const value = ({ text, subject }: Fact) => {
    if (!subject) return text;
    const made = link(withoutPackageFolder(text), () =>
      app.select({ type: "subject", name: subject }),
    );
    made.title = text;
    return made;
  };
  return facts.filter((fact) => fact.label).map((fact) => [fact.label, value(fact)]);
}

function eventLinks(app: App, events: Events, indexes: number[], separator: string): HTMLElement {
  const links = indexes.slice(0, MOST_LINKS).flatMap((index, place) => {
    const [start, end] = events.stretchOf(index);
    const name = link(events.kindOf(index).label, () => app.select({ type: "event", index }));
    const time = element("span", { class: "unbroken" }, duration(end - start));
    return [place > 0 && separator, name, " ", time];
  });
  const others = indexes.length - MOST_LINKS;
  return element("span", {}, ...links, others > 0 && ` and ${count(others)} more`);
}

// What it launched or was launched by, and the calls around it.
function neighbours(app: App, events: Events, index: number): [string, Child][] {
  const rows: [string, Child][] = [];
  const around = events.around(events.launchOf(index) ?? index).reverse();
  if (around.length > 0) {
    rows.push([
      events.isOnGpu(index) ? "Launched in" : "Inside",
      eventLinks(app, events, around, " ‹ "),
    ]);
  }
  const launched = events.launchedIn(index);
  if (launched.length > 0) {
    const busy = launched.reduce((sum, each) => sum + events.ends[each] - events.starts[each], 0);
    rows.push(["GPU time", `${duration(busy)} in ${counted(launched.length, "launch")}`]);
    rows.push(["Launched", eventLinks(app, events, launched, ", ")]);
  }
  return rows;
}

export function eventDetails(app: App, events: Events, index: number): Details {
  const kind = events.kindOf(index);
  const { track } = events.rowOf(index);
  const launch = events.launchOf(index);
  const merged = events.merged.get(index);
  const name = link(kind.name, () => app.select({ type: "subject", name: app.focus.subject }));
  const facts = factRows(app, kind.shape);
  if (launch !== undefined) facts.push(["Launch call", eventLinks(app, events, [launch], "")]);
  facts.push(...neighbours(app, events, index));
  const { frame } = app.focus;
  if (frame) facts.push(["Stack", callPath(app, pathOf(frame))]);
  const origin = factRows(app, kind.origin).filter(([label]) => label !== TITLES[kind.category]);
  const remark =
    merged &&
    hint(
      `${count(merged.events)} short events were merged here, with ` +
        `${duration(merged.busy)} in all. The name is that of a long one.`,
    );
  return {
    title: [merged ? "Merged events" : TITLES[kind.category], track.title, track.group.title].join(
      " · ",
    ),
    content: [
      element(
        "div",
        { class: "wide" },
        times(events, index),
        remark,
        element("p", { class: "whole-name" }, name),
      ),
      facts.length > 0 && factList(facts),
      origin.length > 0 && factList(origin),
    ],
  };
}
