// A comparison of runs: its outcome and tally, then what got slower, then everything.
import type { App, View } from "./app";
import { button, card, element, hint, isInUse, prose } from "./dom";
import { count } from "./format";
import { note } from "./notes";
import { TableView, withRows } from "./table";

export function changesView(app: App): View {
  const { outcome, verdict, tally, method, notes, table } = app.report.changes!;
  const verdicts = table.columns.find((column) => column.kind === "verdict")!.texts;
  const part = (title: string, wanted: string[]) => {
    const rows = [...verdicts.keys()].filter((row) => wanted.includes(verdicts[row]));
    return rows.length > 0
      ? new TableView(app, { ...withRows(table, rows), title, remark: "" })
      : undefined;
  };
  const slower = part("What got slower", ["slower", "added"]);
  const faster = part("What got faster", ["faster", "removed"]);
  const all = new TableView(app, { ...table, title: "All that was compared", remark: "" });

  const chips = tally.map((each) => {
    const showThem = () => {
      all.setFilter(each.verdict);
      all.element.scrollIntoView();
    };
    const text = `${count(each.count)} ${each.verdict}`;
    return button(text, showThem, { "data-verdict": each.verdict });
  });
  const root = element(
    "div",
    { class: "page" },
    card(
      "",
      element("p", { class: "headline", "data-verdict": verdict }, ...prose(outcome)),
      element("div", { class: "tally" }, ...chips),
      hint(method),
      ...notes.map(note),
    ),
    slower ? card("", slower.element) : card("What got slower", hint("Nothing that matters.")),
    faster && card("", faster.element),
    verdicts.length > 0 && card("", all.element),
  );
  const follow = (reveal: boolean) => {
    const views = [slower, faster, all];
    for (const view of views) view?.mark();
    if (reveal && !isInUse(root)) views.some((view) => view?.reveal());
  };
  return { element: root, follow };
}
