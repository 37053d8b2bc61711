// Draws any table from the columns that it declares. It sorts by a click on a heading, filters by
// words, and selects a row's subject.
import type { Selection } from "./address";
import type { App } from "./app";
import type { Column, Table } from "./data";
import { bar, button, element, hint, searchBox, setChildren, walkRowsByKeys } from "./dom";
import { count, wordMatcher } from "./format";
import { nameOf } from "./subjects";

export interface TableOptions {
  firstRows?: number;
  isBrief?: boolean; // without a filter, and only ever the first rows
  selectionOf?: (row: number) => Selection;
  isMarked?: (row: number) => boolean;
}

function cell({ kind, texts, values }: Column, row: number, isFirst: boolean): HTMLElement {
  const text = texts[row];
  if (kind === "name") {
    const style = isFirst ? "name" : "text";
    return element("td", { class: style, title: text }, element("div", {}, text));
  }
  if (kind === "verdict") return element("td", { class: "word", "data-verdict": text }, text);
  if (kind === "word") return element("td", { class: "word" }, text);
  const value = values?.[row];
  return element("td", {}, text, kind === "share" && bar(value ?? null));
}

function compare({ texts, values }: Column, a: number, b: number): number {
  const key = (row: number) => (values ? (values[row] ?? -Infinity) : texts[row]);
  return key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0;
}

// The same table with some of its rows.
export function withRows(table: Table, rows: number[]): Table {
  const pick = <Value>(all: Value[]) => rows.map((row) => all[row]);
  const columns = table.columns.map((column) => ({
    ...column,
    texts: pick(column.texts),
    values: column.values && pick(column.values),
  }));
  const stretches = table.stretches && pick(table.stretches);
  return { ...table, row_count: rows.length, subjects: pick(table.subjects), stretches, columns };
}

export function numberColumn(
  heading: string,
  values: (number | null)[],
  format: (value: number) => string,
  kind: Column["kind"] = "number",
): Column {
  const texts = values.map((value) => (value === null ? "–" : format(value)));
  return { key: "", heading, kind, texts, values };
}

export function textColumn(heading: string, texts: string[]): Column {
  return { key: "", heading, kind: "name", texts };
}

export function makeTable(title: string, subjects: string[], columns: Column[]): Table {
  return { name: "", title, remark: "", row_count: subjects.length, subjects, columns };
}

export class TableView {
  readonly element: HTMLElement;
  private body = element("tbody");
  private footer = element("div", { class: "more" });
  private filter = searchBox("Filter");
  private order: number[];
  private shown: number[] = [];
  private limit: number;

  constructor(
    private app: App,
    private table: Table,
    private options: TableOptions = {},
  ) {
    // Such as the hosts of a trace that names none.
    this.table = { ...table, columns: table.columns.filter(({ texts }) => texts.some(Boolean)) };
    this.order = [...table.subjects.keys()];
    this.limit = options.firstRows ?? 15;
    const hasFilter = !options.isBrief && this.order.length > 1;
    const head = element("thead", {}, element("tr", {}, ...this.headings()));
    this.element = element(
      "div",
      { class: "table", "data-table": table.name },
      table.title &&
        element(
          "div",
          { class: "title" },
          element("h2", {}, table.title),
          hasFilter && this.filter,
        ),
      element("div", { class: "sideways" }, element("table", {}, head, this.body)),
      this.footer,
      table.remark && hint(table.remark),
    );
    this.filter.oninput = () => this.show();
    this.body.onclick = ({ target }) => {
      const row = (target as Element).closest("tr");
      if (!row || getSelection()?.isCollapsed === false) return;
      app.select(this.selectionOf(this.shown[row.sectionRowIndex]));
      row.scrollIntoView({ block: "nearest" });
    };
    walkRowsByKeys(this.body, (place) => {
      const selection = this.selectionOf(this.shown[place]);
      // A table in the panel would be replaced at each step.
      if (selection && !this.element.closest(".panel")) app.moveTo(selection);
    });
    this.body.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && this.element.closest(".panel")) (target as HTMLElement).click();
    });
    this.show();
  }

  setFilter(words: string): void {
    this.filter.value = words;
    this.show();
  }

  mark(): void {
    this.shown.forEach((row, place) => {
      this.body.rows[place].classList.toggle("marked", this.isMarked(row));
    });
  }

  // Scrolls to the first row that `isWanted`, if there is one, and says whether there is.
  reveal(isWanted = (row: number) => this.isMarked(row)): boolean {
    if (!this.shown.some(isWanted)) {
      const place = this.order.findIndex(isWanted);
      if (place < 0) return false;
      this.limit = Math.max(this.limit, place + 1);
      this.setFilter("");
    }
    this.body.rows[this.shown.findIndex(isWanted)].scrollIntoView({ block: "nearest" });
    return true;
  }

  private selectionOf(row: number): Selection | undefined {
    if (this.options.selectionOf) return this.options.selectionOf(row);
    const stretch = this.app.events && this.table.stretches?.[row];
    if (stretch) return { type: "stretch", stretch };
    const name = this.table.subjects[row];
    return name ? { type: "subject", name } : undefined;
  }

  private leadsOn(row: number): boolean {
    const selection = this.selectionOf(row);
    return selection?.type === "subject" ? this.app.leading.has(selection.name) : !!selection;
  }

  private isMarked(row: number): boolean {
    if (this.options.isMarked) return this.options.isMarked(row);
    const { focus } = this.app;
    const stretch = this.table.stretches?.[row];
    if (stretch && focus.stretch && !focus.standIn)
      return String(stretch) === String(focus.stretch);
    return focus.concerns(this.table.subjects[row]);
  }

  private headings(): HTMLElement[] {
    const headings = this.table.columns.map((column, index) => {
      const sort = () => {
        const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !!column.values;
        for (const other of headings) other.ariaSort = null;
        heading.ariaSort = descending ? "descending" : "ascending";
        this.order.sort((a, b) => compare(column, a, b) * (descending ? -1 : 1));
        this.show();
      };
      const style = column.values ? "" : index === 0 && column.kind === "name" ? "name" : "word";
      const heading = element("th", { class: style }, button(column.heading, sort));
      return heading;
    });
    return headings;
  }

  private show(): void {
    const { columns, subjects, row_count } = this.table;
    const matches = wordMatcher(this.filter.value);
    const wordsOf = (row: number) =>
      [
        nameOf(subjects[row]),
        ...columns.map(({ texts, values }) => (values ? "" : texts[row])),
      ].join(" ");
    // A verdict by itself means that column: "added" must not find a kernel called "padded".
    const verdicts = columns.find(({ kind }) => kind === "verdict")?.texts ?? [];
    const typed = this.filter.value.trim();
    const isVerdict = typed !== "" && verdicts.includes(typed);
    const matching = this.order.filter((row) =>
      isVerdict ? verdicts[row] === typed : matches(wordsOf(row)),
    );
    this.shown = matching.slice(0, this.limit);
    const line = (row: number, place: number) =>
      element(
        "tr",
        { tabindex: place === 0 ? 0 : -1, class: this.leadsOn(row) ? "" : "plain" },
        ...columns.map((column, index) => cell(column, row, index === 0)),
      );
    this.body.replaceChildren(...this.shown.map(line));
    this.mark();
    if (this.options.isBrief) return;

    const showAll = () => {
      this.limit = Infinity;
      this.show();
    };
    const isCut = matching.length > this.limit;
    setChildren(
      this.footer,
      matching.length === 0 && hint(`No row has “${this.filter.value.trim()}”.`),
      isCut && button(`Show all ${count(matching.length)}`, showAll),
      !isCut &&
        row_count > subjects.length &&
        hint(
          `These are ${count(subjects.length)} of ${count(row_count)} rows; \`--json\` has all.`,
        ),
    );
  }
}
