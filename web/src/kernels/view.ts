// What the counters say of each kernel: all that `analyze` does, the roofline and the memory chart.
import type { App, View } from "../app";
import type { Bar, CountedKernel, Workload } from "../data";
import { bar, card, element, factList, hint, prose, setChildren, type Child } from "../dom";
import { counted, duration, figure, percent } from "../format";
import { note } from "../notes";
import { kernelTable } from "./kernel_table";
import { memoryChart } from "./memory_chart";
import { roofline } from "./roofline";

const FIRST_ROWS = 5;

function bars(title: string, list: Bar[]): Child {
  const line = ({ label, share, text, rate }: Bar) => [
    element("span", {}, label),
    bar(share),
    element("b", {}, text),
    element("span", { class: "hint" }, rate),
  ];
  return (
    list.length > 0 &&
    element("div", { class: "bars" }, element("h3", {}, title), ...list.flatMap(line))
  );
}

function verdictCard(kernel: CountedKernel): HTMLElement {
  const { dispatches, mean_ns, share_of_time, launches, occupancy, remarks } = kernel;
  const time = mean_ns ? ` of ${duration(mean_ns)}, ${percent(share_of_time)} of kernel time` : "";
  const facts: [string, string][] = [
    ["Roofline", kernel.roofline.sentence],
    ["Occupancy", occupancy],
    ["Also", remarks.join("; ")],
  ];
  return card(
    kernel.label,
    hint(`${counted(dispatches, "dispatch")}${time}${launches}`),
    element("p", { class: "verdict" }, ...prose(kernel.bound)),
    bars("Compute, as shares of the peaks", kernel.compute_bars),
    bars("Memory", kernel.memory_bars),
    factList(facts.filter(([, text]) => text)),
    ...kernel.gaps.map(hint),
  );
}

// The plot's values as text.
function intensities({ memory_ceilings, operation }: Workload, kernel: CountedKernel): HTMLElement {
  const entries = memory_ceilings.flatMap(({ label, measured }, level) => {
    const intensity = kernel.roofline.intensities[level];
    if (!intensity) return [];
    const title = `Its ceiling is ${measured ? "measured" : "theoretical"}`;
    return element(
      "span",
      { title },
      element("i", { class: `level-${level}` }),
      `${label} `,
      element("b", {}, figure(intensity)),
    );
  });
  return element(
    "div",
    { class: "legend" },
    entries.length > 0 && `${operation} per byte:`,
    ...entries,
  );
}

export function kernelsView(app: App): View {
  const { workloads } = app.report;
  let shown = { workload: workloads.findIndex((each) => each.kernels.length > 0), index: 0 };
  const tables = workloads.map((_, workload) =>
    kernelTable(
      app,
      workload,
      FIRST_ROWS,
      false,
      (index) => shown.workload === workload && shown.index === index,
    ),
  );
  const details = element("div");
  const plot = element("div");
  const root = element(
    "div",
    { class: "page" },
    ...tables.map((table) => card("", table.element)),
    details,
  );

  const drawPlot = () => {
    const { workload, index } = shown;
    const choose = (chosen: number) => {
      app.select({ type: "kernel", workload, index: chosen });
      plot.querySelector<SVGElement>(".point.chosen")?.focus();
    };
    setChildren(
      plot,
      roofline(workloads[workload], index, Math.max(plot.clientWidth, 320), choose),
    );
  };
  const showKernel = () => {
    const workload = workloads[shown.workload];
    const kernel = workload.kernels[shown.index];
    const { why_not } = kernel.roofline;
    const remark = why_not && note(`The roofline does not explain this kernel: ${why_not}.`);
    const chart = kernel.memory_chart;
    setChildren(
      details,
      element(
        "div",
        { class: "columns" },
        verdictCard(kernel),
        card("Roofline", remark, plot, intensities(workload, kernel)),
      ),
      chart.length > 0 && card("Memory chart, with the counts of one launch", memoryChart(chart)),
    );
    drawPlot();
  };
  addEventListener("resize", drawPlot);

  const follow = (reveal: boolean) => {
    const { focus } = app;
    const before = shown;
    if (focus.selection?.type === "kernel") {
      shown = focus.selection;
    } else if (!focus.concerns(workloads[shown.workload].kernels[shown.index].subject)) {
      const places = workloads.map(({ kernels }) =>
        kernels.findIndex((each) => focus.concerns(each.subject)),
      );
      const workload = places.findIndex((index) => index >= 0);
      if (workload >= 0) shown = { workload, index: places[workload] };
    }
    const isFromPlot = plot.contains(document.activeElement);
    if (shown !== before || !details.hasChildNodes()) showKernel();
    for (const table of tables) table.mark();
    if (reveal && !isFromPlot) tables[shown.workload].reveal();
  };
  return { element: root, follow };
}
