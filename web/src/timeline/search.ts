// Finds events by the words of their names, operators, shapes, modules and lines.
import type { App } from "../app";
import { button, element, searchBox } from "../dom";
import { count, counted, wordMatcher } from "../format";
import type { Highlight } from "./events";
import type { Stage } from "./stage";

export class Search {
  readonly elements: HTMLElement[];
  found?: Highlight;
  private box = searchBox("Search events");
  private result = element("span", { class: "found", "aria-live": "polite" });

  constructor(
    private app: App,
    private stage: Stage,
    onChange: () => void,
  ) {
    const stepper = (text: string, title: string, step: number) =>
      button(text, () => this.step(step), { title, "aria-label": title });
    this.elements = [
      this.box,
      stepper("‹", "Previous match", -1),
      stepper("›", "Next match", 1),
      this.result,
    ];
    this.box.oninput = () => {
      this.find();
      onChange();
    };
    this.box.onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.step(shiftKey ? -1 : 1);
      if (key === "Escape") setTimeout(() => stage.element.focus());
    };
  }

  private find(): void {
    const { events } = this.stage;
    this.found = undefined;
    this.result.textContent = "";
    if (this.box.value.trim() === "") return;
    const matches = wordMatcher(this.box.value);
    const kinds = Uint8Array.from(events.kinds, ({ name, origin }) =>
      Number(matches([name, ...origin.map((fact) => fact.text)].join(" "))),
    );
    this.found = events.highlight({ kinds, rows: events.rows });
    const { length } = this.found.indexes;
    this.result.textContent = length > 0 ? counted(length, "event") : "No event matches";
  }

  // Through the matches in order of time. It goes round.
  step(direction: number): void {
    const { events, viewport, selectedEvent } = this.stage;
    const indexes = this.found?.indexes;
    if (!indexes?.length) return;
    const { starts } = events;
    const compare = (a: number, b: number) => starts[a] - starts[b] || a - b;
    const edge = direction > 0 ? viewport.start : viewport.end;
    const fromHere = (index: number) =>
      direction *
      (selectedEvent === undefined
        ? starts[index] - edge || direction
        : compare(index, selectedEvent));
    let [next, first] = [-1, indexes[0]];
    for (const index of indexes) {
      if (direction * compare(index, first) < 0) first = index;
      if (fromHere(index) > 0 && (next < 0 || direction * compare(index, next) < 0)) next = index;
    }
    const index = next < 0 ? first : next;
    this.app.moveTo({ type: "event", index });
    this.stage.makeWideEnough(index);
    const place = indexes.reduce((before, other) => before + Number(compare(other, index) < 0), 1);
    this.result.textContent = `${count(place)} of ${count(indexes.length)}`;
  }
}
