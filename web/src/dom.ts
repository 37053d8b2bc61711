type Attributes = Record<string, string | number>;
export type Child = Node | string | false | null | undefined;

function fill<Made extends Element>(made: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  for (const child of children) if (child) made.append(child);
  return made;
}

// Strings become text nodes, so a name from a trace can never be markup.
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svgElement<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setChildren(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  fill(parent, {}, children);
}

// Whether the reader is at work in a part of `view`, and so has in sight what was just selected.
export function isInUse(view: Element): boolean {
  return document.activeElement !== view && view.contains(document.activeElement);
}

export function button(text: string, act: () => void, attributes: Attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.onclick = act;
  return made;
}

// A button that looks like a link, and can be broken over lines as text is.
export function link(text: string, act: () => void): HTMLElement {
  const made = element("a", { href: "#" }, text);
  made.onclick = (event) => {
    event.preventDefault();
    event.stopPropagation();
    act();
  };
  return made;
}

export function searchBox(label: string): HTMLInputElement {
  return element("input", { type: "search", placeholder: label, "aria-label": label });
}

// A sentence from the analysis, which puts code between backticks and writes µs as us. NVIDIA's
// branches have a backtick of their own, before a bracket.
export function prose(text: string): Child[] {
  return text
    .split(/`((?:[^`]|`(?=\())+)`/)
    .map((piece, index) =>
      index % 2 === 1 ? element("code", {}, piece) : piece.replace(/(\d) us\b/g, "$1 µs"),
    );
}

export function hint(text: string): HTMLElement {
  return element("p", { class: "hint" }, ...prose(text));
}

export function card(title: string, ...content: Child[]): HTMLElement {
  return element("section", { class: "card" }, title && element("h2", {}, title), ...content);
}

// For a share that is not known it only takes up the room.
export function bar(share: number | null): HTMLElement {
  if (share === null) return element("span", { class: "bar unknown" });
  const width = Math.max(0, Math.min(100, share * 100));
  return element("span", { class: "bar" }, element("span", { style: `width:${width}%` }));
}

// Values under their headings, side by side.
export function figureRow(figures: [string, string][]): HTMLElement {
  const figure = ([label, text]: [string, string]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, ...prose(text)));
  return element("dl", { class: "figures" }, ...figures.map(figure));
}

// Values beside their headings, one below the other.
export function factList(facts: [string, Child][]): HTMLElement {
  const fact = ([label, value]: [string, Child]) => [
    element("dt", {}, label),
    element("dd", {}, value),
  ];
  return element("dl", { class: "facts" }, ...facts.flatMap(fact));
}

// Lets the arrows, Home and End move through a table's rows, of which one is in the tab order.
export function walkRowsByKeys(body: HTMLTableSectionElement, arrive: (row: number) => void) {
  body.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLTableRowElement)) return;
    for (const other of body.querySelectorAll("tr[tabindex='0']")) {
      other.setAttribute("tabindex", "-1");
    }
    target.tabIndex = 0;
  });
  body.addEventListener("keydown", (event) => {
    if (!(event.target instanceof HTMLTableRowElement)) return;
    const rows = [...body.rows].filter((row) => row.hasAttribute("tabindex"));
    const at = rows.indexOf(event.target);
    const places: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      Home: 0,
      End: rows.length - 1,
      Enter: at,
    };
    const row = rows[places[event.key]];
    if (!row) return;
    event.preventDefault();
    row.focus({ preventScroll: true });
    arrive(row.sectionRowIndex);
    row.scrollIntoView({ block: "nearest" });
  });
}
