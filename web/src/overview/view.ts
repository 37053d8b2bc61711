// What the page opens on: the time and where it goes, what to fix, and who takes the time.
import type { App, View } from "../app";
import type { Table } from "../data";
import { card, element } from "../dom";
import { kernelTable } from "../kernels/kernel_table";
import { TableView } from "../table";
import { answerCard, idleBars } from "./answer";
import { findingsCard } from "./findings";
import { memoryCard } from "./memory";

const ROWS = 5;
const MOST_TABLES = 4;
// The tables that say most, in order.
const LEADING = [
  "module_groups",
  "operator_groups",
  "critical_path",
  "ranks",
  "kernels",
  "ranges",
  "calls",
  "functions",
  "waiting",
  "api",
];
// Their columns that say most. There is room for three beside the names.
const FIGURES = [
  "Rank",
  "Per step",
  "Duration",
  "Self",
  "Total",
  "GPU time",
  "CPU time",
  "Share",
  "Of peak",
  "In MPI",
  "Waited",
  "For",
  "In NCCL",
];

function brief(table: Table): Table {
  const isPerStep = table.columns.some((column) => column.heading === "Per step");
  const figures = table.columns.filter(
    ({ heading, texts }) =>
      FIGURES.includes(heading) &&
      texts.some((text) => text !== "-") &&
      !(isPerStep && heading.endsWith(" time")),
  );
  return { ...table, remark: "", columns: [table.columns[0], ...figures.slice(0, 3)] };
}

export function overview(app: App): View {
  const { report } = app;
  const all = report.summary?.tables ?? [];
  const leading = LEADING.flatMap((name) => all.filter((table) => table.name === name));
  const tables = [
    ...leading
      .slice(0, MOST_TABLES)
      .map((table) => new TableView(app, brief(table), { firstRows: ROWS, isBrief: true })),
    ...report.workloads.map((_, workload) => kernelTable(app, workload, ROWS, true)),
  ];
  const findings = findingsCard(app);
  const idle = report.summary?.steps ? idleBars(report) : [];
  const wholeRun = idle.length > 0 && card("The whole run, with its start-up", ...idle);
  const memory = memoryCard(app);
  const side = tables.map((table) => card("", table.element));
  if (memory) side.splice(2, 0, memory.element);
  const columns = element(
    "div",
    { class: "columns" },
    element("div", {}, findings.element, wholeRun),
    side.length > 0 && element("div", {}, ...side),
  );
  const follow = (reveal: boolean) => {
    findings.follow(reveal);
    memory?.owners?.mark();
    for (const table of tables) table.mark();
  };
  return { element: element("div", { class: "page" }, answerCard(report), columns), follow };
}
