// The two halves of a listing: source lines, and instructions.
import type { Listing } from "../data";
import { bar, element, link, walkRowsByKeys, type Child } from "../dom";
import { count, fileName, percent } from "../format";

// The panel has all that a wait was for.
const MOST_LINKS = 4;

export interface Pane {
  element: HTMLElement;
  rows: HTMLTableRowElement[];
}

// `isStep` says that the arrow keys led there.
type Choose = (row: number, isStep: boolean) => void;

function costCells(listing: Listing, cost: number, most: number): HTMLElement[] {
  const isShown = cost > 0;
  return [
    element("td", {}, isShown && percent(cost / listing.cost), isShown && bar(cost / most)),
    element("td", {}, isShown && count(cost)),
  ];
}

function code(...content: Child[]): HTMLElement {
  return element("td", { class: "code" }, ...content);
}

function pane(
  title: string,
  headings: [string, boolean][],
  rows: HTMLTableRowElement[],
  choose: Choose,
): HTMLElement {
  const heading = ([text, isNumber]: [string, boolean]) =>
    element("th", { class: isNumber ? "" : "word" }, text);
  const body = element("tbody", {}, ...rows);
  body.onclick = ({ target }) => {
    const row = (target as Element).closest("tr");
    if (row) choose(row.sectionRowIndex, false);
  };
  walkRowsByKeys(body, (row) => choose(row, true));
  const head = element("thead", {}, element("tr", {}, ...headings.map(heading)));
  return element(
    "div",
    { class: "code-pane", role: "region", "aria-label": title },
    element("table", {}, head, body),
  );
}

function costHeadings({ unit }: Listing): [string, boolean][] {
  return [
    ["Share", true],
    [unit[0].toUpperCase() + unit.slice(1), true],
  ];
}

export function instructionPane(listing: Listing, choose: Choose): Pane {
  const { instructions, remark_heading } = listing;
  const most = instructions.reduce((cost, each) => Math.max(cost, each.cost), 1);
  const hasWaits = instructions.some((each) => each.waits_for.length > 0);
  const isCounted = listing.unit === "cycles";
  const awaited = (index: number) => {
    const made = link(instructions[index].address, () => choose(index, false));
    made.title = instructions[index].text;
    made.tabIndex = -1;
    return made;
  };
  const rows = instructions.map(({ address, text, cost, remark, waits_for }) =>
    element(
      "tr",
      { tabindex: -1 },
      ...costCells(listing, cost, most),
      element("td", { class: isCounted ? "" : "word" }, remark),
      code(address),
      code(text),
      hasWaits &&
        element(
          "td",
          { class: "code awaited" },
          waits_for.length > MOST_LINKS && `${count(waits_for.length - MOST_LINKS)} others, `,
          ...waits_for.slice(-MOST_LINKS).map(awaited),
        ),
    ),
  );
  const headings: [string, boolean][] = [
    ...costHeadings(listing),
    [remark_heading, isCounted],
    ["Address", false],
    ["Instruction", false],
  ];
  if (hasWaits) headings.push(["Waits for", false]);
  return { element: pane("Instructions", headings, rows, choose), rows };
}

// `places` has the "file:line" of each row, and "" for a row that names a file.
export function sourcePane(listing: Listing, choose: Choose): Pane & { places: string[] } {
  const { cost_of_line, source_text } = listing;
  const most = Math.max(1, ...Object.values(cost_of_line));
  const sorted = Object.keys({ ...cost_of_line, ...source_text }).sort((a, b) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
  const rows: HTMLTableRowElement[] = [];
  const places: string[] = [];
  let last = { file: "", line: 0 };
  for (const place of sorted) {
    const colon = place.lastIndexOf(":");
    const at = { file: place.slice(0, colon), line: Number(place.slice(colon + 1)) };
    if (at.file !== last.file) {
      rows.push(
        element(
          "tr",
          { class: "file" },
          element("td", { colspan: 4, title: at.file }, fileName(at.file)),
        ),
      );
      places.push("");
    }
    const style = at.file === last.file && at.line > last.line + 1 ? "after-gap" : "";
    const cells = [
      ...costCells(listing, cost_of_line[place] ?? 0, most),
      element("td", {}, place.slice(colon + 1)),
      code(source_text[place]),
    ];
    rows.push(element("tr", { tabindex: -1, class: style }, ...cells));
    places.push(place);
    last = at;
  }
  const headings: [string, boolean][] = [
    ...costHeadings(listing),
    ["Line", true],
    ["Source", false],
  ];
  return { element: pane("Source", headings, rows, choose), rows, places };
}
