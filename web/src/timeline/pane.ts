// A list of groups and their tracks that scrolls. It lays them out and labels them; the events are
// drawn over it. Only the labels that are in sight are in the document.
import type { Stretch } from "../data";
import { button, element } from "../dom";
import { counted } from "../format";
import type { Curve, Events, Group, Row, Track } from "./events";

const HEADER = 21;
const ROW = 18;
const THIN_ROW = 3;
const CURVE = 26;
const PADDING = 3;
const MOST_FULL_ROWS = 8;
// A GPU's counters come after so many of the streams that are in use.
const LEADING_STREAMS = 3;

export interface RowPlace {
  row: Row;
  top: number;
  height: number;
}

export interface Item {
  top: number;
  height: number;
  rows: RowPlace[];
  curve?: Curve;
  makeLabel(): HTMLElement;
  label?: HTMLElement;
}

// A group, or several that are folded as one.
interface Section {
  title: string;
  groups: Group[];
  isOpen: boolean;
}

function sectionsOf(groups: Group[]): Section[] {
  const own = (group: Group): Section => ({ title: group.title, groups: [group], isOpen: true });
  const sections = groups.filter(({ role }) => role === "gpu" || role === "thread").map(own);
  const idle = groups.filter(({ role }) => role === "idle");
  const sensors = groups.filter(({ role }) => role === "sensors");
  if (idle.length > 0) {
    sections.push({
      title: counted(idle.length, "idle thread"),
      groups: idle,
      isOpen: sections.length === 0,
    });
  }
  if (sensors.length > 0) {
    sections.push({
      title: sensors.length > 1 ? "Sensors" : sensors[0].title,
      groups: sensors,
      isOpen: false,
    });
  }
  return sections;
}

export class Pane {
  private content = element("div");
  readonly element = element("div", { class: "pane" }, this.content);
  // As it was last drawn, from the top of the stage: its edges, and where its list begins.
  top = 0;
  bottom = 0;
  offset = 0;
  private sections: Section[];
  private items: Item[] = [];
  private places = new Map<Row, RowPlace>();
  private height = 0;
  // A track's deeper rows are thin until it is expanded.
  private expanded = new Set<Track>();
  private labelled: Item[] = [];

  // The rows that have events in `opening` get their full height.
  constructor(
    private events: Events,
    groups: Group[],
    private opening: Stretch,
    private onChange: () => void,
  ) {
    this.sections = sectionsOf(groups);
    this.element.hidden = groups.length === 0;
    this.element.onscroll = onChange;
    this.layOut();
  }

  placeOf(row: Row): RowPlace | undefined {
    return this.places.get(row);
  }

  shownRows(): Row[] {
    return [...this.places.keys()];
  }

  // Labels the items that are in sight, and gives them.
  update(): Item[] {
    const { offsetTop, scrollTop, clientHeight } = this.element;
    [this.top, this.bottom, this.offset] = [
      offsetTop,
      offsetTop + clientHeight,
      offsetTop - scrollTop,
    ];
    const shown = this.items.filter(
      ({ top, height }) => top + height > scrollTop && top < scrollTop + clientHeight,
    );
    for (const item of this.labelled) if (!shown.includes(item)) item.label?.remove();
    let last: HTMLElement | undefined;
    for (const item of shown) {
      item.label ??= item.makeLabel();
      if (!item.label.isConnected) {
        item.label.style.cssText = `top:${item.top}px;height:${item.height}px`;
        if (last) last.after(item.label);
        else this.content.prepend(item.label);
      }
      last = item.label;
    }
    return (this.labelled = shown);
  }

  // `y` counts from the top of the stage.
  at(y: number): { row?: Row; curve?: Curve } | undefined {
    if (y < this.top || y >= this.bottom) return undefined;
    const holds = ({ top, height }: Item | RowPlace) =>
      y - this.offset >= top && y - this.offset < top + height;
    const item = this.labelled.find(holds);
    return { row: item?.rows.find(holds)?.row, curve: item?.curve };
  }

  // Unfolds and scrolls as far as is needed to show the row, if it is one of this pane's.
  reveal(row: Row): void {
    const section = this.sections.find(({ groups }) => groups.includes(row.track.group));
    if (!section) return;
    if (this.placeOf(row)?.height !== ROW) {
      section.isOpen = true;
      if (row.depth >= this.fullRows(row.track)) this.expanded.add(row.track);
      this.layOut();
    }
    const { top } = this.placeOf(row)!;
    const least = top + 2 * ROW - this.element.clientHeight;
    this.element.scrollTop = Math.min(
      Math.max(this.element.scrollTop, least),
      top - HEADER - PADDING,
    );
  }

  // Scrolls to the first of the groups that this pane has.
  putOnTop(groups: Group[]): void {
    const group = this.sections
      .flatMap((each) => each.groups)
      .find((each) => groups.includes(each));
    if (!group) return;
    this.reveal(group.tracks[0].rows[0]);
    const tops = group.tracks.map((track) => this.placeOf(track.rows[0])!.top);
    this.element.scrollTop = Math.min(...tops) - HEADER - PADDING;
  }

  private isUsed(row: Row): boolean {
    const [low, high] = this.events.within(row, this.opening);
    return high > low;
  }

  private fullRows(track: Track): number {
    const used = track.rows.findLastIndex((row) => this.isUsed(row)) + 1;
    return Math.min(Math.max(used, 1), MOST_FULL_ROWS);
  }

  private layOut(): void {
    this.items = [];
    this.places.clear();
    this.height = 0;
    for (const section of this.sections) {
      const fold = () => (section.isOpen = !section.isOpen);
      this.add(HEADER, () => this.toggle("group", section.title, section.isOpen, fold));
      for (const group of section.isOpen ? section.groups : []) {
        if (group.title !== section.title)
          this.add(HEADER, () => element("div", { class: "group inner" }, group.title));
        const leading = group.tracks
          .slice(0, LEADING_STREAMS)
          .filter((track) => group.role !== "gpu" || this.isUsed(track.rows[0]));
        for (const track of leading) this.addTrack(track);
        for (const curve of group.curves)
          this.add(CURVE, () => this.label(curve.title)).curve = curve;
        for (const track of group.tracks) if (!leading.includes(track)) this.addTrack(track);
      }
    }
    this.content.style.height = `${this.height}px`;
    this.onChange();
  }

  private add(height: number, makeLabel: () => HTMLElement): Item {
    this.items.push({ top: this.height, height, rows: [], makeLabel });
    this.height += height;
    return this.items.at(-1)!;
  }

  private addTrack(track: Track): void {
    const full = this.fullRows(track);
    const isExpanded = this.expanded.has(track);
    let top = this.height + PADDING;
    const rows = track.rows.map((row) => {
      const place = { row, top, height: isExpanded || row.depth < full ? ROW : THIN_ROW };
      top += place.height;
      this.places.set(row, place);
      return place;
    });
    const expand = () => this.expanded.delete(track) || this.expanded.add(track);
    const makeLabel = () =>
      full < rows.length
        ? this.toggle("track", track.title, isExpanded, expand)
        : this.label(track.title);
    this.add(top + PADDING - this.height, makeLabel).rows = rows;
  }

  private label(title: string): HTMLElement {
    return element("div", { class: "track" }, element("span", { title }, title));
  }

  private toggle(style: string, title: string, isOpen: boolean, act: () => void): HTMLElement {
    const press = () => {
      const place = this.labelled.findIndex((item) => item.label === made);
      act();
      this.layOut();
      this.update()[place]?.label?.querySelector("button")?.focus({ preventScroll: true });
    };
    const made = element(
      "div",
      { class: style },
      button(title, press, { "aria-expanded": String(isOpen), title }),
    );
    return made;
  }
}
