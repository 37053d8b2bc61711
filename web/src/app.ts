// The one selection that all parts of the page share, and the view that is shown.
import { hashOfAddress, parseAddress, type Address, type Selection } from "./address";
import type { Report, Stretch } from "./data";
import type { FlameTree } from "./flame/tree";
import { Focus, type Content } from "./focus";
import { LeadingSubjects } from "./leading";
import { standInsOfRows, type StandIn } from "./stretches";
import type { Events } from "./timeline/events";

export interface View {
  element: HTMLElement;
  // Marks what is selected. With `reveal` it also brings that into sight.
  follow(reveal: boolean): void;
  // Says whether it took the key.
  onKey?(event: KeyboardEvent): boolean;
}

// Why the address changed. One that is restored has the timeline's window too.
export type Cause = "selection" | "view" | "lead" | "restored";

// Browsers refuse to change the URL many times a second.
const URL_DELAY_MS = 150;

export class App implements Content {
  readonly standIns: Map<string, StandIn>;
  readonly leading: LeadingSubjects;
  address: Address;
  focus: Focus;
  onChange: (cause: Cause) => void = () => {};
  private urlTimer?: number;

  constructor(
    readonly report: Report,
    readonly events: Events | undefined,
    readonly flames: FlameTree[],
  ) {
    this.standIns = events ? standInsOfRows(report, events) : new Map();
    this.leading = new LeadingSubjects(this);
    this.address = parseAddress(location.hash);
    this.focus = new Focus(this, this.address.selection);
    addEventListener("popstate", () => {
      clearTimeout(this.urlTimer);
      this.urlTimer = undefined;
      this.address = parseAddress(location.hash);
      this.focus = new Focus(this, this.address.selection);
      this.onChange("restored");
    });
  }

  // The browser's Back undoes it.
  select(selection?: Selection): void {
    this.change({ selection }, "selection");
  }

  // For a step through a list, which would flood the history.
  moveTo(selection: Selection): void {
    this.address.selection = selection;
    this.focus = new Focus(this, selection);
    this.writeUrlSoon();
    this.onChange("selection");
  }

  open(view: string): void {
    this.change({ view }, "view");
  }

  // Shows a selection in another view.
  leadTo(view: string, selection = this.address.selection): void {
    this.change({ view, selection }, "lead");
  }

  setWindow(window: Stretch): void {
    this.address.window = window;
    this.writeUrlSoon();
  }

  private change(changes: Partial<Address>, cause: Cause): void {
    if (this.urlTimer !== undefined) this.writeUrl();
    const before = this.address;
    this.address = { ...before, ...changes };
    if (this.address.selection !== before.selection) {
      this.focus = new Focus(this, this.address.selection);
    }
    const hash = hashOfAddress(this.address);
    if (hash !== location.hash) history.pushState(null, "", hash);
    this.onChange(cause);
  }

  private writeUrlSoon(): void {
    this.urlTimer ??= setTimeout(() => this.writeUrl(), URL_DELAY_MS);
  }

  private writeUrl(): void {
    clearTimeout(this.urlTimer);
    this.urlTimer = undefined;
    history.replaceState(null, "", hashOfAddress(this.address));
  }
}
