// A frame of the flame graph, and an instruction of a listing.
import type { App } from "../app";
import { element, factList, figureRow, link, type Child } from "../dom";
import { pathOf, type FlameNode } from "../flame/tree";
import { count, duration, percent, withoutPackageFolder } from "../format";
import { nameOf } from "../subjects";
import type { Details } from "./panel";

const MOST_CALLERS = 12;

// The innermost comes first.
export function callPath(app: App, path: FlameNode[]): HTMLElement {
  const links = path.slice(0, MOST_CALLERS).flatMap(({ label, tree, index }, place) => {
    return [
      place > 0 && " ‹ ",
      link(label, () => app.select({ type: "frame", graph: tree.index, index })),
    ];
  });
  return element("span", {}, ...links, path.length > MOST_CALLERS && " ‹ …");
}

export function frameDetails(app: App, node: FlameNode): Details {
  const all = node.tree.nodes[0].samples;
  const { sampled_ns, samples: sampled } = app.report.summary!;
  const time = (samples: number) =>
    sampled_ns > 0 ? `${duration((sampled_ns * samples) / sampled)}, ` : "";
  const amount = (samples: number) => time(samples) + percent(samples / all);
  const figures = figureRow([
    ["Total", amount(node.samples)],
    ["Self", amount(node.ownSamples)],
    ["Samples", count(node.samples)],
  ]);
  const [name, file] = node.subject.split("\t");
  const lines = node.lines.map(([line, samples]): [string, Child] => [
    `${percent(samples / node.samples)} at`,
    link(withoutPackageFolder(line), () => app.select({ type: "subject", name: line })),
  ]);
  const callers = pathOf(node).slice(1);
  return {
    title:
      (node.isPython ? "Python function" : "Function") +
      (node.tree.onlySteps ? ", in the steps" : ""),
    content: [
      element(
        "div",
        { class: "wide" },
        figures,
        element("p", { class: "whole-name" }, name || node.label),
      ),
      factList(lines.length > 0 || !file ? lines : [["In", file]]),
      callers.length > 0 && factList([["Called from", callPath(app, callers)]]),
    ],
  };
}

export function instructionDetails(app: App, number: number, index: number): Details {
  const listing = app.report.listings[number];
  const { instructions, unit } = listing;
  const { address, text, source, cost, waits_for } = instructions[index];
  const links = (indexes: number[]) => {
    const line = (other: number) => {
      const choose = () => app.select({ type: "instruction", listing: number, index: other });
      return element(
        "div",
        {},
        link(`${instructions[other].address} ${instructions[other].text}`, choose),
      );
    };
    return indexes.length > 0 && element("div", { class: "code" }, ...indexes.map(line));
  };
  const waiters = [...instructions.keys()].filter((other) =>
    instructions[other].waits_for.includes(index),
  );
  const facts: [string, Child][] = [
    ["Cost", `${count(cost)} ${unit}, ${percent(cost / listing.cost)} of the kernel's`],
    ["Source line", source],
    ["Kernel", nameOf(listing.subject)],
  ];
  const waits: [string, Child][] = [
    [listing.about_links ? "Waits for (inferred)" : "Waits for", links(waits_for)],
    ["Awaited by", links(waiters)],
  ];
  return {
    title: `${address} ${text}`,
    content: [facts, waits].map((list) => factList(list.filter(([, value]) => value))),
  };
}
