// What a selection means to each part of the page.
import type { Selection } from "./address";
import type { Report, Stretch } from "./data";
import { pathOf, type FlameNode, type FlameTree } from "./flame/tree";
import { covers, nameOf } from "./subjects";
import type { Events, Kind } from "./timeline/events";

export interface Content {
  report: Report;
  events?: Events;
  flames: FlameTree[];
}

export class Focus {
  subject = ""; // what the selection is about
  stretch?: Stretch; // when it was
  frame?: FlameNode;
  // Other subjects that it belongs to, such as a kernel's operator, module and line.
  private related = new Set<string>();
  private matching?: Uint8Array;

  // It stays empty for a selection that the report lacks, as from the URL of another report.
  selection?: Selection;

  constructor(
    private content: Content,
    selection?: Selection,
  ) {
    if (selection && this.resolve(selection)) this.selection = selection;
  }

  private resolve(selection: Selection): boolean {
    const { report, events, flames } = this.content;
    switch (selection.type) {
      case "subject":
        return this.setSubject(selection.name);
      case "stretch":
        this.stretch = selection.stretch;
        return events !== undefined;
      case "event": {
        if (events?.starts[selection.index] === undefined) return false;
        const kind = events.kindOf(selection.index);
        for (const fact of kind.origin) this.related.add(fact.subject);
        this.frame = flames[0]?.nodes[kind.nodes[0]];
        return this.setSubject(this.frame?.subject ?? kind.name);
      }
      case "finding": {
        const place = report.places_of_findings[selection.index];
        if (events) this.stretch = place?.instance ?? undefined;
        return this.setSubject(place?.subject);
      }
      case "frame":
        this.frame = flames[selection.graph]?.nodes[selection.index];
        for (const [line] of this.frame?.lines ?? []) this.related.add(line);
        return this.setSubject(this.frame?.subject);
      case "kernel":
        return this.setSubject(
          report.workloads[selection.workload]?.kernels[selection.index]?.subject,
        );
      case "instruction": {
        const listing = report.listings[selection.listing];
        return this.setSubject(listing?.instructions[selection.index] && listing.subject);
      }
    }
  }

  private setSubject(subject?: string): boolean {
    this.subject = subject ?? "";
    this.related.add(nameOf(this.subject));
    return subject !== undefined;
  }

  isAbout(subject: string): boolean {
    return this.subject !== "" && covers(this.subject, subject);
  }

  concerns(subject: string): boolean {
    return subject !== "" && (this.isAbout(subject) || this.related.has(subject));
  }

  concernsFrame(node: FlameNode): boolean {
    return this.isAbout(node.subject) || node.lines.some(([line]) => this.concerns(line));
  }

  // For each kind of event, 1 if it belongs to the subject.
  matchingKinds(): Uint8Array {
    const { events, flames } = this.content;
    if (this.matching) return this.matching;
    const tree = this.frame?.tree ?? flames.at(0);
    const isUnder: boolean[] = [];
    for (const node of tree?.nodes ?? []) {
      const isIt = this.frame ? node === this.frame : this.concernsFrame(node);
      isUnder.push(isIt || (node.parent !== undefined && isUnder[node.parent.index]));
    }
    const name = nameOf(this.subject);
    const matches = (kind: Kind) => {
      if (kind.category === "sample") return isUnder[kind.nodes[tree?.index ?? 0]];
      if (this.subject === "") return false;
      if (kind.name === (kind.category === "call" ? name : this.subject)) return true;
      return kind.origin.some((fact) => this.isAbout(fact.subject));
    };
    return (this.matching = Uint8Array.from(events?.kinds ?? [], (kind) =>
      matches(kind) ? 1 : 0,
    ));
  }

  // The frame that stands for it in a flame graph: its own, or else the widest that it concerns.
  frameIn(tree: FlameTree): FlameNode | undefined {
    if (this.frame?.tree === tree) return this.frame;
    if (this.frame && this.selection?.type === "event") {
      const { events } = this.content;
      const { index } = this.selection;
      const isInSteps = events!.steps.some(
        ({ start, end, role }) =>
          role !== "warm-up" && start <= events!.starts[index] && events!.starts[index] < end,
      );
      const node = tree.nodes[events!.kindOf(index).nodes[tree.index]];
      return node.parent && (isInSteps || !tree.onlySteps) ? node : undefined;
    }
    // A kernel concerns both the user's line and the library's below it. The latter says more.
    const isBetter = (node: FlameNode, best: FlameNode) =>
      node.samples > best.samples || (!this.isAbout(best.subject) && pathOf(node).includes(best));
    let best: FlameNode | undefined;
    for (const node of tree.nodes) {
      if (this.concernsFrame(node) && (!best || isBetter(node, best))) best = node;
    }
    return best;
  }
}
