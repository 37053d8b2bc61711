// Source lines beside their instructions. Choosing either marks the other.
import type { Listing } from "./data";
import { bar, chooser, element, hint } from "./dom";
import { count, percent } from "./format";

interface Line {
  source: string;
  cost: number;
  cells: string[];
}

function pane(title: string, lines: Line[], total: number, choose: (source: string) => void) {
  const most = lines.reduce((cost, line) => Math.max(cost, line.cost), 1);
  const rows = lines.map(({ source, cost, cells }) => {
    const share = cost > 0 && element("span", {}, percent(cost / total), bar(cost / most));
    const texts = cells.map((text) => element("td", { class: "code" }, text));
    const row = element("tr", { tabindex: -1 }, element("td", {}, share), ...texts);
    row.onfocus = () => choose(source);
    return row;
  });
  const box = element(
    "div",
    { class: "scroller", "aria-label": title },
    element("table", {}, ...rows),
  );
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    rows[rows.indexOf(event.target as HTMLTableRowElement) + step]?.focus();
  };
  const reveal = (row?: HTMLElement) => {
    if (row && !box.contains(document.activeElement)) box.scrollTop = row.offsetTop - 120;
  };
  const hottest = rows.find((_, index) => lines[index].cost === most) ?? rows.at(0);
  hottest?.setAttribute("tabindex", "0");
  requestAnimationFrame(() => reveal(hottest));
  const mark = (source: string) => {
    const isMarked = (index: number) => source !== "" && lines[index].source === source;
    rows.forEach((row, index) => row.classList.toggle("marked", isMarked(index)));
    reveal(rows.find((_, index) => isMarked(index)));
  };
  return { view: element("div", {}, element("h3", {}, title), box), mark };
}

function sourceLines(listing: Listing): Line[] {
  const costs = new Map(Object.keys(listing.source_text).map((source) => [source, 0]));
  for (const { source, cost } of listing.instructions) {
    if (source) costs.set(source, (costs.get(source) ?? 0) + cost);
  }
  return [...costs]
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([source, cost]) => {
      const cells = [source.split("/").at(-1)!, listing.source_text[source] ?? ""];
      return { source, cost, cells };
    });
}

function listingView(listing: Listing): Node {
  const total = listing.instructions.reduce((sum, each) => sum + each.cost, 0);
  const choose = (source: string) => panes.forEach((each) => each.mark(source));
  const assembly = listing.instructions.map(({ address, text, remark, source, cost }) => {
    return { source, cost, cells: [address, text, remark] };
  });
  const source = sourceLines(listing);
  const panes = [pane(`Instructions (${count(total)} ${listing.unit})`, assembly, total, choose)];
  if (source.length > 0) panes.unshift(pane("Source", source, total, choose));
  return element(
    "div",
    {},
    element("div", { class: "beside listing" }, ...panes.map((each) => each.view)),
    source.length === 0 && hint("The code has no line information; build it with -g or -lineinfo."),
  );
}

export function listingsView(listings: Listing[]): Node {
  const names = listings.map((listing) => listing.title);
  return chooser("Code", names, (index) => listingView(listings[index]));
}
