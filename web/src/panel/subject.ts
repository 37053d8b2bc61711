// A kernel, operator, module, line or function: its rows in the tables, and what it is made of.
import type { App } from "../app";
import type { Table } from "../data";
import { element, figureRow, hint, link, type Child } from "../dom";
import { counted, duration } from "../format";
import { nameOf } from "../subjects";
import type { Events } from "../timeline/events";
import { byFact, byName, isApiCall, isGpuWork, Totals } from "../timeline/totals";
import type { Details } from "./panel";
import { hostTables } from "./stretch";
import { totalsTable } from "./totals_table";

const MOST_ROWS = 3;

function rowFigures(table: Table, row: number): HTMLElement {
  const isName = (index: number) => index === 0 && table.columns[0].kind === "name";
  const columns = table.columns.filter(
    ({ texts }, index) => !isName(index) && !["", "-"].includes(texts[row]),
  );
  const figures = figureRow(columns.map(({ heading, texts }) => [heading, texts[row]]));
  return element("div", { class: "wide row-figures" }, element("h3", {}, table.title), figures);
}

// The same figures are often in two tables, as those of a module that has no like ones.
function tableFigures({ report, focus }: App): HTMLElement[] {
  const tables = [
    ...(report.changes ? [report.changes.table] : []),
    ...(report.summary?.tables ?? []),
  ];
  return tables.flatMap((table) => {
    const rows = [...table.subjects.keys()];
    const own = rows.filter((row) => table.subjects[row] === focus.subject);
    const covered = rows.filter((row) => focus.isAbout(table.subjects[row]));
    const isRepeat =
      table.name === "modules" &&
      tables.some(
        ({ name, subjects }) => name === "module_groups" && subjects.includes(focus.subject),
      );
    const shown = own.length > 0 || table.name !== "functions" ? own : covered;
    return isRepeat ? [] : shown.slice(0, MOST_ROWS).map((row) => rowFigures(table, row));
  });
}

function withoutEvents(app: App): Child {
  const { standIn, selection } = app.focus;
  if (selection?.type !== "subject") return undefined;
  const show = () => app.leadTo("timeline", { type: "stretch", stretch: standIn!.stretch });
  return element(
    "p",
    { class: "wide hint" },
    "It has no events of its own in the timeline. ",
    standIn && link(`Add up ${standIn.title}.`, show),
  );
}

function parts(app: App, events: Events): Child[] {
  const own = app.focus.ownEvents();
  if (!own) return [withoutEvents(app)];
  const step = events.outline.typical_step;
  const inStep = step && new Totals(events, step, own);
  const totals = inStep?.longest === undefined ? new Totals(events, [0, Infinity], own) : inStep;
  const { longest } = totals;
  if (longest === undefined) return [];
  const work = totals.by(byName, isGpuWork);
  const whole = work.reduce((sum, each) => sum + each.time, 0);
  const launches = work.reduce((sum, each) => sum + each.count, 0);
  const where = totals === inStep ? "In a typical step" : "In the whole run";
  const [start, end] = events.stretchOf(longest);
  const summary = element(
    "p",
    { class: "wide hint" },
    launches > 0
      ? `${where}: ${duration(whole)} on the GPU, in ${counted(launches, "launch")}. `
      : `${where}: `,
    link(end > start ? `The longest takes ${duration(end - start)}.` : "Its first event.", () =>
      app.leadTo("timeline", { type: "event", index: longest }),
    ),
  );
  const keys: [string, typeof byName][] = [
    ["Source lines", byFact("Source line")],
    ["Modules", byFact("Module")],
    ["Operators", byFact("Operator")],
    ["Shapes", byFact("Shapes")],
    ["Kernels", byName],
  ];
  const tables = keys.map(([heading, key]) => {
    const rows = totals.by(key, isGpuWork);
    return (
      rows.some((row) => row.subject !== app.focus.subject) &&
      totalsTable(app, heading, rows, whole)
    );
  });
  const length = step && totals === inStep ? step[1] - step[0] : events.outline.length_ns;
  // A process is made of the host's events too, and the host's launches of several calls.
  const isWhole = app.focus.groups.length > 0 || totals.by(byName, isApiCall).length > 1;
  return [summary, ...tables, ...(isWhole ? hostTables(app, totals, length) : [])];
}

// What the title, which has one line, does not say. Of a process that is its command.
function wholeNameOf({ report, focus: { subject } }: App): string {
  const processes = report.summary?.tables.find(({ name }) => name === "by_process");
  const row = processes?.subjects.indexOf(subject) ?? -1;
  if (row >= 0) return processes!.columns[0].texts[row];
  return subject.length > 60 || nameOf(subject) !== subject ? subject.replaceAll("\t", " ") : "";
}

export function subjectDetails(app: App): Details {
  const { subject } = app.focus;
  const figures = tableFigures(app);
  const hasParts = app.events && subject && (figures.length > 0 || app.focus.ownEvents());
  const content = [...figures, ...(hasParts ? parts(app, app.events!) : [])];
  const whole = wholeNameOf(app);
  const wholeName = whole && element("p", { class: "wide whole-name" }, whole);
  const isKnown = content.length > 0 || app.focus.selection?.type !== "subject";
  return {
    title: nameOf(subject),
    content: [wholeName, ...content, !isKnown && hint("The report has no figures for this.")],
  };
}
