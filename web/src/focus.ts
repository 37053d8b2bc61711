// What a selection means to each part of the page.
import type { Selection } from "./address";
import type { Report, Stretch } from "./data";
import { pathOf, type FlameNode, type FlameTree } from "./flame/tree";
import type { StandIn } from "./stretches";
import { covers, nameOf } from "./subjects";
import type { Choice, Events, Group, Kind } from "./timeline/events";

export interface Content {
  report: Report;
  events?: Events;
  flames: FlameTree[];
  standIns: Map<string, StandIn>;
}

export class Focus {
  subject = ""; // what the selection is about
  stretch?: Stretch; // when it was
  standIn?: StandIn; // for a subject without events
  frame?: FlameNode;
  groups: Group[] = []; // the GPUs and threads of a process or a rank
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
    const { report, events, flames, standIns } = this.content;
    switch (selection.type) {
      case "subject":
        this.setSubject(selection.name);
        this.standIn = this.ownEvents() ? undefined : standIns.get(selection.name);
        this.stretch = this.standIn?.stretch;
        return true;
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
        if (!this.setSubject(place?.subject)) return false;
        // One that has neither an instance nor a subject is about all steps, or the whole run.
        const any: Stretch | undefined =
          events && !place.subject
            ? (events.outline.typical_step ?? [0, events.outline.length_ns])
            : undefined;
        if (events) this.stretch = place.instance ?? any;
        return true;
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
    const isOwn = (group: Group) => group.subjects.some((each) => this.isAbout(each));
    this.groups = this.content.events?.groups.filter(isOwn) ?? [];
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

  // Those that belong to the subject, if it has any.
  ownEvents(): Choice | undefined {
    const { events } = this.content;
    if (!events || !this.matchingKinds().includes(1)) return undefined;
    const ofGroups = this.groups.flatMap(({ tracks }) => tracks.flatMap(({ rows }) => rows));
    return { kinds: this.matchingKinds(), rows: ofGroups.length > 0 ? ofGroups : events.rows };
  }

  private matchingKinds(): Uint8Array {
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
      if (this.groups.length > 0) return true;
      const isSample = kind.category === "sample";
      if (isSample && isUnder[kind.nodes[tree?.index ?? 0]]) return true;
      // A sample's own facts count too, as the flame graph leaves out small frames.
      if (this.subject === "" || (isSample && this.frame)) return false;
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
