// Draws any table from the columns that it declares.
import type { Column, Table } from "./data";
import { bar, element, hint } from "./dom";
import { count } from "./format";

const FIRST_ROWS = 15;

function cell({ kind, texts, values }: Column, row: number): HTMLElement {
  const text = texts[row];
  if (kind === "name") return element("td", { class: "name", title: text }, text);
  if (kind === "verdict") return element("td", { class: text }, text);
  const share = kind === "share" && bar(values?.[row] ?? 0);
  return element("td", {}, share ? element("span", {}, text, share) : text);
}

function compare({ texts, values }: Column, a: number, b: number): number {
  const key = (row: number) => (values ? (values[row] ?? -Infinity) : texts[row]);
  return key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0;
}

// Sorts by a click on a heading, and filters by text.
export function tableView({ title, remark, columns }: Table): HTMLElement {
  const rows = [...columns[0].texts.keys()];
  const body = element("tbody");
  const filter = element("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter",
  });
  const more = element("button");
  let limit = FIRST_ROWS;

  const show = () => {
    const wanted = filter.value.toLowerCase();
    const matching = rows.filter((row) =>
      columns.some(({ texts, values }) => !values && texts[row].toLowerCase().includes(wanted)),
    );
    const line = (row: number) => element("tr", {}, ...columns.map((column) => cell(column, row)));
    body.replaceChildren(...matching.slice(0, limit).map(line));
    more.hidden = matching.length <= limit;
    more.textContent = `Show all ${count(matching.length)}`;
  };
  const headings = columns.map((column) => {
    const button = element("button", {}, column.heading);
    const heading = element("th", column.kind === "name" ? { class: "name" } : {}, button);
    button.onclick = () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !!column.values;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      rows.sort((a, b) => compare(column, a, b) * (descending ? -1 : 1));
      show();
    };
    return heading;
  });

  filter.oninput = show;
  more.onclick = () => {
    limit = Infinity;
    show();
  };
  show();
  return element(
    "div",
    { class: "table" },
    element("h3", {}, title, rows.length > FIRST_ROWS && filter),
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body),
    more,
    remark && hint(remark),
  );
}
