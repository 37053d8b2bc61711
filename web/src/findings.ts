import type { Finding, Idle, Together } from "./data";
import { element, hint } from "./dom";
import { duration, percent } from "./format";

function card(finding: Finding): HTMLElement {
  const stake =
    finding.gain === null
      ? finding.cost_ns > 0 && `${duration(finding.cost_ns)} at stake`
      : `saves ${percent(finding.gain)}`;
  return element(
    "li",
    { class: "finding" },
    element("h3", {}, finding.title, stake && element("span", { class: "stake" }, stake)),
    element("p", {}, element("strong", {}, "Gain: "), finding.prediction),
    element("p", {}, finding.evidence),
    element("p", {}, element("strong", {}, "Next: "), finding.advice),
  );
}

function idleBar(idle: Idle): HTMLElement {
  const parts: [string, number][] = [["busy", idle.window_ns - idle.idle_ns]];
  parts.push(...Object.entries(idle.causes).filter(([, time]) => time > 0));
  const pieces = parts.map(([name, time]) =>
    element("span", { class: `cause-${name}`, style: `width:${(100 * time) / idle.window_ns}%` }),
  );
  const legend = parts.map(([name, time]) =>
    element(
      "span",
      {},
      element("i", { class: `cause-${name}` }),
      `${name.replace("_", " ")} ${duration(time)} (${percent(time / idle.window_ns)})`,
    ),
  );
  return element(
    "div",
    { class: "idle" },
    element("h3", {}, `${idle.gpu}: busy time, and the causes of idle time`),
    element("div", { class: "stacked" }, ...pieces),
    element("div", { class: "legend" }, ...legend),
  );
}

export function findingsView(findings: Finding[], together: Together | null, idle: Idle[]): Node[] {
  const mostIdle = [...idle].sort((a, b) => b.idle_ns - a.idle_ns).slice(0, 8);
  const list = findings.length > 0 && element("ol", { class: "findings" }, ...findings.map(card));
  const joint = together
    ? [hint(`Findings ${together.findings.join(", ")} together: ${together.prediction}`)]
    : [];
  return [list || hint("No findings."), ...joint, ...mostIdle.map(idleBar)];
}
