import { element } from "./dom";
import { count } from "./format";

// Columns with `format` hold numbers.
export interface Column<Row> {
  title: string;
  value: (row: Row) => string | number;
  format?: (value: number, row: Row) => string | Node;
}

const FIRST_ROWS = 15;

function cell<Row>(column: Column<Row>, row: Row): HTMLElement {
  const value = column.value(row);
  if (column.format) return element("td", {}, column.format(value as number, row));
  return element("td", { class: "name", title: value }, String(value));
}

// Sorts by a click on a heading, and filters by text.
export function sortableTable<Row>(title: string, columns: Column<Row>[], all: Row[]): HTMLElement {
  const rows = [...all];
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
      columns.some((each) => !each.format && `${each.value(row)}`.toLowerCase().includes(wanted)),
    );
    const line = (row: Row) => element("tr", {}, ...columns.map((column) => cell(column, row)));
    body.replaceChildren(...matching.slice(0, limit).map(line));
    more.hidden = matching.length <= limit;
    more.textContent = `Show all ${count(matching.length)}`;
  };
  const headings = columns.map((column) => {
    const button = element("button", {}, column.title);
    const heading = element("th", column.format ? {} : { class: "name" }, button);
    button.onclick = () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !!column.format;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      rows.sort((a, b) => {
        const [left, right] = [column.value(a), column.value(b)];
        return (left < right ? -1 : left > right ? 1 : 0) * (descending ? -1 : 1);
      });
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
    element("h3", {}, title, all.length > FIRST_ROWS && filter),
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body),
    more,
  );
}
