// The top of the page: how long a step or the run takes, and where that time goes.
import type { Idle, Report, Steps, Summary, Workload } from "../data";
import { card, element, figureRow, hint, type Child } from "../dom";
import { count, counted, duration, percent } from "../format";
import { note, warnings } from "../notes";

const MOST_GPUS = 8;

export interface Part {
  name: string;
  style: string;
  amount: number;
}

// A bar of parts, with a legend.
export function split(
  parts: Part[],
  whole: number,
  format: (amount: number) => string,
  lead = "",
): Child[] {
  const shown = parts.filter((part) => part.amount >= whole / 2000);
  const piece = ({ style, amount, name }: Part) =>
    element("span", { class: style, title: name, style: `width:${(100 * amount) / whole}%` });
  const entry = ({ name, style, amount }: Part) =>
    element(
      "span",
      {},
      element("i", { class: style }),
      `${name} `,
      element("b", {}, format(amount)),
      ` ${percent(amount / whole)}`,
    );
  return [
    element("div", { class: "stacked" }, ...shown.map(piece)),
    element("div", { class: "legend" }, lead, ...shown.map(entry)),
  ];
}

// Where collection was paused, the recorded time is what the shares and the timeline are of.
function runText({ duration_ns, recorded_ns }: Summary): string {
  const whole = duration(duration_ns);
  return recorded_ns < duration_ns ? `${duration(recorded_ns)} recorded, of ${whole}` : whole;
}

function headline(text: string, detail: string, figures: [string, string][]): HTMLElement {
  const words = element("div", {}, element("p", { class: "headline" }, text), hint(detail));
  return element("div", { class: "answer" }, words, figures.length > 0 && figureRow(figures));
}

function stepAnswer(summary: Summary, steps: Steps, figures: [string, string][]): Child[] {
  const found =
    steps.count > 1
      ? `The median of ${count(steps.count)}, found by ${steps.found_by}`
      : "The one that is marked";
  const detail = `${found}${summary.gpu && `, on ${summary.gpu}`}. The run: ${runText(summary)}.`;
  const parts: Part[] = [
    { name: "compute", style: "part-busy", amount: steps.compute_ns ?? 0 },
    {
      name: "exposed communication",
      style: "part-synchronization",
      amount: steps.exposed_communication_ns ?? 0,
    },
    { name: "exposed copies", style: "part-copy", amount: steps.exposed_copy_ns ?? 0 },
    { name: "GPU idle", style: "part-launch", amount: steps.idle_ns ?? 0 },
  ];
  return [
    headline(`A step takes ${duration(steps.median_ns)}`, detail, figures),
    ...(steps.compute_ns === undefined
      ? []
      : split(parts, steps.mean_ns, duration, steps.count > 1 ? "On average:" : "")),
  ];
}

function idleBar({ gpu, window_ns, idle_ns, causes }: Idle): HTMLElement {
  const parts = Object.entries(causes).map(([cause, amount]) => {
    return { name: `idle for ${cause.replace("_", " ")}`, style: `part-${cause}`, amount };
  });
  parts.unshift({ name: "busy", style: "part-busy", amount: window_ns - idle_ns });
  const title = element("h3", {}, `${gpu}, from its first work to its last`);
  return element("div", { class: "idle" }, title, ...split(parts, window_ns, duration));
}

// The GPUs that idle most.
export function idleBars({ idle }: Report): HTMLElement[] {
  return [...idle]
    .sort((a, b) => b.idle_ns - a.idle_ns)
    .slice(0, MOST_GPUS)
    .map(idleBar);
}

function summaryAnswer(report: Report, summary: Summary): Child[] {
  const figures = summary.figures.map(({ label, text }): [string, string] => [label, text]);
  if (summary.steps) return stepAnswer(summary, summary.steps, figures);
  const isWhole = summary.recorded_ns === summary.duration_ns;
  const size = [
    counted(summary.processes, "process"),
    counted(summary.threads, "thread"),
    summary.gpu,
  ];
  const detail = `${size.filter(Boolean).join(", ")}. No repeating step was found.`;
  return [
    headline(`${isWhole ? "The run takes " : ""}${runText(summary)}`, detail, figures),
    ...idleBars(report),
  ];
}

function workloadAnswer({ total_ns, dispatch_count, kernel_count, gpu }: Workload): HTMLElement {
  const size = `${counted(dispatch_count, "dispatch")} of ${counted(kernel_count, "kernel")}`;
  const detail = `${size}, on ${gpu}.`;
  return headline(
    total_ns ? `The kernels take ${duration(total_ns)}` : "Kernel counters",
    detail,
    [],
  );
}

export function answerCard(report: Report): HTMLElement | undefined {
  const { summary, workloads } = report;
  const content = summary ? summaryAnswer(report, summary) : workloads.map(workloadAnswer);
  const warning = warnings(report).join(" ");
  return content.length > 0 ? card("", ...content, warning && note(warning)) : undefined;
}
