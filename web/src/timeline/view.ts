// Puts the timeline's parts together, and makes them follow the selection.
import type { App, View } from "../app";
import type { Stretch, Timeline } from "../data";
import { button, element, hint, isInUse } from "../dom";
import { count, counted, duration, moment } from "../format";
import type { Events, Highlight } from "./events";
import { Keys } from "./keys";
import { minimap } from "./minimap";
import { Pointer } from "./pointer";
import { Search } from "./search";
import { Stage, STEP_MARGIN } from "./stage";
import { Viewport } from "./viewport";

const USAGE = "W and S zoom, A and D pan, and a drag adds up a stretch.";
const ZOOM_OF_BUTTONS = 2;

// What the timeline does not have in full.
function shortfalls(timeline: Timeline): string[] {
  const { events, merged_events, omitted_events, resolution_ns, unmerged, lacks_facts } = timeline;
  const texts = [];
  if (merged_events > 0) {
    const step = unmerged ? (unmerged[1] - unmerged[0]) / 100 : 1;
    const spared = unmerged
      ? `, but none from ${unmerged.map((time) => moment(time, step)).join(" to ")}`
      : "";
    texts.push(
      `${count(merged_events)} of ${count(events)} events are shorter than ` +
        `${duration(resolution_ns)} and were merged${spared}.`,
    );
  }
  if (omitted_events > 0)
    texts.push(`${counted(omitted_events, "event")} in too many threads or levels are left out.`);
  if (lacks_facts) texts.push("There are too many different shapes and places to keep them all.");
  return texts;
}

// A typical step, or else the time in which the GPUs had work, or else everything.
function openingOf({ outline, rows, starts, ends }: Events): Stretch {
  if (outline.typical_step) return outline.typical_step;
  const ofGpus = rows.filter((row) => row.track.group.role === "gpu");
  if (ofGpus.length === 0) return [0, outline.length_ns];
  return [
    Math.min(...ofGpus.map((row) => starts[row.first])),
    Math.max(...ofGpus.map((row) => ends[row.end - 1])),
  ];
}

export class TimelineView implements View {
  readonly element: HTMLElement;
  private viewport: Viewport;
  private stage: Stage;
  private search: Search;
  private keys: Keys;
  private opening: Stretch;
  private ofSubject?: Highlight;
  private command = element("code");
  private showWindow: () => void;

  constructor(
    private app: App,
    private events: Events,
  ) {
    const viewport = (this.viewport = new Viewport(events.outline.length_ns));
    viewport.fit(openingOf(events), STEP_MARGIN);
    this.opening = viewport.stretch;
    const stage = (this.stage = new Stage(events, viewport));
    this.search = new Search(app, stage, () => this.light());
    this.keys = new Keys(app, stage, new Pointer(app, stage));
    const map = minimap(events, viewport);
    this.element = element(
      "div",
      { class: "full" },
      this.toolbar(),
      map.element,
      stage.element,
      this.footer(),
    );
    this.showWindow = () => {
      const [start, end] = viewport.stretch.map(
        (time) => BigInt(events.outline.origin_ns) + BigInt(Math.round(time)),
      );
      this.command.textContent = `${events.outline.export_command} --start ${start} --end ${end}`;
      stage.redraw();
      map.redraw();
    };
    viewport.onChange = () => {
      app.setWindow(viewport.stretch);
      this.showWindow();
    };
  }

  onKey(event: KeyboardEvent): boolean {
    if (event.key !== "Enter") return this.keys.take(event);
    if ((event.target as Element).closest("a, button, summary")) return false;
    this.search.step(event.shiftKey ? -1 : 1);
    return true;
  }

  follow(reveal: boolean): void {
    const { app, events, stage } = this;
    const { selection, stretch } = app.focus;
    stage.measure();
    [this.viewport.start, this.viewport.end] = this.viewport.within(
      app.address.window ?? this.opening,
    );
    const index = selection?.type === "event" ? selection.index : undefined;
    stage.selectedEvent = index;
    stage.selectedWork =
      index === undefined ? [] : events.isOnGpu(index) ? [index] : events.launchedIn(index);
    stage.selectedStretch = stretch;
    const choice = index === undefined ? app.focus.ownEvents() : undefined;
    this.ofSubject = choice && events.highlight(choice);
    this.light();
    this.showWindow();
    if (index !== undefined) stage.revealRowOf(index);
    if (reveal) this.reveal();
  }

  private light(): void {
    this.stage.painter.highlight = this.search.found ?? this.ofSubject;
    this.stage.redraw();
  }

  // Moves as little as will do. What was selected here is in sight already.
  private reveal(): void {
    const { events, viewport, stage } = this;
    const { selection, stretch, groups } = this.app.focus;
    const isFromElsewhere = !isInUse(this.element);
    const isInSight = (index: number) =>
      events.ends[index] >= viewport.start && events.starts[index] <= viewport.end;
    if (stretch) {
      if (isFromElsewhere) viewport.fit(stretch, selection?.type === "finding" ? 1 : 0.1);
      return;
    }
    const index = stage.selectedEvent ?? this.nearestOfSubject();
    if (index === undefined) return;
    if (!isInSight(index)) viewport.centreOn(events.starts[index]);
    if (isFromElsewhere && stage.selectedEvent !== undefined) stage.makeWideEnough(index);
    if (groups.length > 0) stage.revealGroups(groups);
    else stage.revealRowOf(index);
  }

  // One that is in sight if there is any, and then the topmost.
  private nearestOfSubject(): number | undefined {
    const { starts, ends } = this.events;
    const { start, end } = this.viewport;
    let [nearest, least] = [-1, Infinity];
    for (const index of this.ofSubject?.indexes ?? []) {
      const distance = Math.max(0, starts[index] - end, start - ends[index]);
      if (distance < least) [nearest, least] = [index, distance];
    }
    return nearest < 0 ? undefined : nearest;
  }

  private toolbar(): HTMLElement {
    const { events, viewport, stage } = this;
    const zoom = (text: string, title: string, factor: number) =>
      button(text, () => viewport.zoom(factor, viewport.timeAt(viewport.width / 2)), {
        title,
        "aria-label": title,
      });
    const launches = element("input", { type: "checkbox", checked: "" });
    launches.onchange = () => {
      stage.showsLaunches = launches.checked;
      stage.redraw();
    };
    return element(
      "div",
      { class: "toolbar" },
      ...this.search.elements,
      events.launches.some((launch) => launch >= 0) && element("label", {}, launches, "Launches"),
      events.outline.typical_step &&
        button("Typical step", () => stage.showTypicalStep(), { title: "T" }),
      button("Whole run", () => viewport.show([0, viewport.whole]), { title: "0" }),
      zoom("−", "Zoom out (S)", 1 / ZOOM_OF_BUTTONS),
      zoom("+", "Zoom in (W)", ZOOM_OF_BUTTONS),
    );
  }

  private footer(): HTMLElement {
    const { outline } = this.events;
    const missing = shortfalls(outline);
    const summary = element("summary", {}, "Export this stretch to Perfetto");
    return element(
      "footer",
      {},
      missing.length > 0
        ? hint(missing.join(" "))
        : element("p", { class: "hint usage" }, `${counted(outline.events, "event")}. ${USAGE}`),
      element("details", {}, summary, this.command),
    );
  }
}
