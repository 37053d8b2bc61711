import type { Difference, Rank, SampledFunction, Summary, Timing } from "./data";
import { bar, element } from "./dom";
import { count, duration, figure, percent } from "./format";
import { sortableTable, type Column } from "./table";

function shareCell(share: number): Node {
  return element("span", {}, percent(share), bar(share));
}

function timingTable(title: string, timings: Timing[], whole?: number): Node[] {
  const total = whole ?? timings.reduce((sum, timing) => sum + timing.total_ns, 0);
  const timeOf = (row: Timing) => row.outermost_ns ?? row.total_ns;
  const columns: Column<Timing>[] = [
    { title: "Name", value: (row) => row.name },
    { title: "Share", value: (row) => timeOf(row) / (total || 1), format: shareCell },
    { title: "Total", value: timeOf, format: duration },
    { title: "Calls", value: (row) => row.calls, format: count },
    { title: "Mean", value: (row) => row.total_ns / row.calls, format: duration },
    { title: "Min", value: (row) => row.min_ns, format: duration },
    { title: "Max", value: (row) => row.max_ns, format: duration },
  ];
  return timings.length > 0 ? [sortableTable(title, columns, timings)] : [];
}

function functionTable({ functions, samples }: Summary): Node[] {
  const columns: Column<SampledFunction>[] = [
    { title: "Name", value: (row) => row.name },
    { title: "Where", value: (row) => row.hottest_line.split("/").at(-1) || row.module },
    { title: "Self", value: (row) => row.self_samples / samples, format: shareCell },
    { title: "Total", value: (row) => row.total_samples / samples, format: shareCell },
  ];
  return functions.length > 0 ? [sortableTable("CPU functions", columns, functions)] : [];
}

function rankTable(ranks: Rank[]): Node[] {
  const columns: Column<Rank>[] = [
    { title: "Host", value: (row) => (row.complete ? row.host : `${row.host} (did not finish)`) },
    { title: "Rank", value: (row) => row.rank, format: String },
    { title: "Duration", value: (row) => row.duration_ns, format: duration },
    { title: "GPU busy", value: (row) => row.gpu_busy_ns, format: duration },
    { title: "In MPI", value: (row) => row.mpi_ns, format: duration },
    { title: "In NCCL", value: (row) => row.collective_ns, format: duration },
  ];
  return ranks.length > 1 ? [sortableTable("Ranks", columns, ranks)] : [];
}

export function summaryTables(summary: Summary): Node[] {
  return [
    ...rankTable(summary.ranks),
    ...timingTable("Kernels", summary.kernels),
    ...timingTable("Copies", summary.copies),
    ...timingTable("API calls", summary.api),
    ...timingTable("Ranges", summary.ranges, summary.duration_ns),
    ...timingTable("Calls", summary.calls, summary.duration_ns),
    ...functionTable(summary),
  ];
}

export function diffTable(title: string, entries: Difference[]): Node {
  const amount = (value: number, row: Difference) =>
    row.kind === "metric" ? `${figure(value)} ${row.unit}` : duration(value);
  const change = (value: number, row: Difference) => {
    const text = `${row.verdict} ${value > 0 ? "+" : ""}${value.toFixed(1)}%`;
    return element(
      "span",
      { class: row.verdict },
      row.change_percent === null ? row.verdict : text,
    );
  };
  const noise = (value: number) => (value > 0 ? `±${value.toFixed(1)}%` : "–");
  const columns: Column<Difference>[] = [
    { title: "Name", value: (row) => `${row.kind}: ${row.name}` },
    { title: "Change", value: (row) => row.change_percent ?? 0, format: change },
    { title: "Noise", value: (row) => row.noise_percent ?? 0, format: noise },
    { title: "Base", value: (row) => row.base, format: amount },
    { title: "New", value: (row) => row.new, format: amount },
  ];
  return sortableTable(title, columns, entries);
}
