// Where else the page shows what is selected.
import type { App } from "../app";
import { button } from "../dom";
import type { Focus } from "../focus";
import { subjectsOfFrame } from "../stacks";

function viewsWith({ report, events, flames }: App, focus: Focus): [string, string][] {
  const isAmong = (subjects: string[]) => subjects.some((subject) => focus.concerns(subject));
  const hasTime = focus.stretch || focus.selection?.type === "event";
  const isHang =
    focus.selection?.type === "finding" && report.findings[focus.selection.index].rule === "hang";
  const isOnStack = report.stacks?.groups.some(({ frames }) =>
    frames.flatMap(subjectsOfFrame).some((subject) => focus.isAbout(subject)),
  );
  const views: [unknown, string, string][] = [
    [isHang || isOnStack, "stacks", "Stacks"],
    [events && (hasTime || focus.ownEvents()), "timeline", "Timeline"],
    [flames.some((tree) => focus.frameIn(tree)), "flame", "Flame graph"],
    [
      report.workloads.some(({ kernels }) => isAmong(kernels.map((each) => each.subject))),
      "kernels",
      "Counters",
    ],
    [isAmong(report.listings.map((listing) => listing.subject)), "code", "Source and assembly"],
    [report.summary?.tables.some((table) => isAmong(table.subjects)), "tables", "Tables"],
    [isAmong(report.changes?.table.subjects ?? []), "changes", "Changes"],
  ];
  return views.filter(([hasIt]) => hasIt).map(([, name, title]) => [name, title]);
}

export function leadButtons(app: App, focus: Focus): HTMLElement[] {
  return viewsWith(app, focus)
    .filter(([name]) => name !== app.address.view)
    .map(([name, title]) =>
      button(`${title} ›`, () => app.leadTo(name, focus.selection), { "data-lead": name }),
    );
}

export function findingButtons(app: App): HTMLElement[] {
  const { focus, report } = app;
  const chosen = focus.selection?.type === "finding" ? focus.selection.index : -1;
  return report.places_of_findings.flatMap(({ subject }, index) => {
    if (index === chosen ? app.address.view === "overview" : !focus.concerns(subject)) return [];
    const lead = () => app.leadTo("overview", { type: "finding", index });
    return button(`Finding ${index + 1} ›`, lead, {
      title: report.findings[index].title,
      "data-lead": "overview",
    });
  });
}
