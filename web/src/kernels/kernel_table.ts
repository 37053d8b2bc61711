import type { App } from "../app";
import { count, duration, percent } from "../format";
import { makeTable, numberColumn, TableView, textColumn } from "../table";

// The kernels whose counters a workload has. Their numbers are those of the roofline's points.
export function kernelTable(
  app: App,
  workload: number,
  firstRows: number,
  isBrief: boolean,
  isMarked?: (row: number) => boolean,
): TableView {
  const { gpu, kernels, kernel_count } = app.report.workloads[workload];
  const subjects = kernels.map((kernel) => kernel.subject);
  const names = kernels.map(({ label, launches }, index) => `${index + 1}. ${label}${launches}`);
  const figures = [
    numberColumn(
      "Total",
      kernels.map((kernel) => kernel.total_ns),
      duration,
    ),
    numberColumn(
      "Share",
      kernels.map((kernel) => kernel.share_of_time),
      percent,
      "share",
    ),
  ];
  const details = [
    numberColumn(
      "Dispatches",
      kernels.map((kernel) => kernel.dispatches),
      count,
    ),
    numberColumn(
      "Of roof",
      kernels.map((kernel) => kernel.roofline.share_of_roof),
      percent,
    ),
  ];
  const limits = textColumn(
    "Limit",
    kernels.map((kernel) => kernel.bound.split(/[:.;]/)[0]),
  );
  const table = makeTable(`Kernels on ${gpu}`, subjects, [
    textColumn("Name", names),
    { ...limits, kind: "word" },
    ...figures,
    ...(isBrief ? [] : details),
  ]);
  const shown = new Set(subjects).size;
  if (shown < kernel_count && !isBrief) {
    const kept = `These are the longest ${shown} of ${count(kernel_count)} kernels`;
    table.remark = kept + "; `waveprof analyze` has all.";
  }
  return new TableView(app, table, {
    firstRows,
    isBrief,
    isMarked,
    selectionOf: (index) => ({ type: "kernel", workload, index }),
  });
}
