import type { Selection } from "../address";
import type { App } from "../app";
import type { Finding } from "../data";
import { card, element, hint, link, prose } from "../dom";
import { Focus } from "../focus";
import { duration, percent } from "../format";
import { leadButtons } from "../panel/leads";

// Advice is written for a terminal, where calls, settings and flags need no marks to stand out.
const CODE =
  /`[^`]*`|[\w.]*\w\([^()]*\)|\b\w+=[\w"-]+|\b(torch|jax|tf)\.[\w.]*\w|\b\w+_\w+|--[a-z][a-z-]+/g;

function withCodeMarked(advice: string): string {
  return advice.replace(CODE, (code) => (code.startsWith("`") ? code : `\`${code}\``));
}

function stake({ gain, cost_ns, step_cost_ns }: Finding, isUrgent: boolean): string {
  if (isUrgent) return "urgent";
  if (gain !== null) return `saves ${percent(gain)}`;
  if (step_cost_ns) return `${duration(step_cost_ns)} a step at stake`;
  return cost_ns > 0 ? `${duration(cost_ns)} at stake` : "";
}

export function findingText(finding: Finding, isUrgent = false): HTMLElement[] {
  const paragraph = (lead: string, text: string) =>
    element("p", {}, lead && element("strong", {}, `${lead}: `), ...prose(text));
  return [
    paragraph("", finding.evidence),
    paragraph("Next", withCodeMarked(finding.advice)),
    ...(isUrgent ? [] : [paragraph("Gain", finding.prediction)]),
  ];
}

function findingItem(app: App, finding: Finding, index: number): HTMLElement {
  const selection: Selection = { type: "finding", index };
  const isUrgent = app.report.places_of_findings[index].is_urgent;
  const title = link("", () => app.select(selection));
  title.append(element("span", {}, ...prose(finding.title)));
  const text = stake(finding, isUrgent);
  return element(
    "li",
    { class: isUrgent ? "finding urgent" : "finding" },
    element(
      "h3",
      {},
      title,
      text && element("span", { class: finding.gain === null ? "stake" : "stake gain" }, text),
    ),
    ...findingText(finding, isUrgent),
    element("div", { class: "leads" }, ...leadButtons(app, new Focus(app, selection))),
  );
}

export function findingsCard(app: App): { element: HTMLElement; follow(reveal: boolean): void } {
  const { findings, places_of_findings, together, verdict, notes, summary } = app.report;
  const items = findings.map((finding, index) => findingItem(app, finding, index));
  const nothing = notes.length > 0 ? "No findings; mind the notes." : "Nothing stands out.";
  const look = summary?.closer_look;
  const root = card(
    "What to fix",
    items.length > 0
      ? element("ol", { class: "findings" }, ...items)
      : hint(`${nothing} ${verdict}`),
    together && hint(`Findings ${together.findings.join(", ")} together: ${together.prediction}`),
    look &&
      element("p", { class: "hint" }, "For a closer look: ", element("code", {}, look.command)),
  );
  const follow = (reveal: boolean) => {
    const { focus } = app;
    const chosen = focus.selection?.type === "finding" ? focus.selection.index : undefined;
    items.forEach((item, index) => {
      const isMarked =
        chosen === undefined ? focus.concerns(places_of_findings[index].subject) : index === chosen;
      item.classList.toggle("marked", isMarked);
    });
    if (reveal && chosen !== undefined) items[chosen].scrollIntoView({ block: "nearest" });
  };
  return { element: root, follow };
}
