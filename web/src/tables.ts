// Every table of the summary, whatever it is about.
import type { App, View } from "./app";
import { button, card, element, isInUse } from "./dom";
import { TableView } from "./table";

export function tablesView(app: App): View {
  const tables = app.report.summary!.tables;
  const views = tables.map((table) => new TableView(app, table));
  const cards = views.map((view) => card("", view.element));
  const jumps = tables.map(({ title }, index) =>
    button(title, () => cards[index].scrollIntoView()),
  );
  const contents = element("nav", { class: "contents", "aria-label": "Tables" }, ...jumps);
  const root = element("div", { class: "page" }, contents, ...cards);

  const follow = (reveal: boolean) => {
    for (const view of views) view.mark();
    if (!reveal || isInUse(root)) return;
    const revealsOwnRow = (view: TableView, index: number) =>
      view.reveal((row) => app.focus.isAbout(tables[index].subjects[row]));
    if (!views.some(revealsOwnRow)) views.some((view) => view.reveal());
  };
  return { element: root, follow };
}
