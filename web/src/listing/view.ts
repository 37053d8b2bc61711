// Source lines beside their instructions. Choosing either marks the other.
import type { App, View } from "../app";
import type { Listing } from "../data";
import { element, hint, setChildren } from "../dom";
import { count } from "../format";
import { note } from "../notes";
import { instructionPane, sourcePane, type Pane } from "./panes";

const MOST_REASONS = 3;

// The place of the costliest instruction, of one source line or of all; -1 if there is none.
function costliest({ instructions }: Listing, source?: string): number {
  let best = -1;
  instructions.forEach((each, index) => {
    const counts = source === undefined || each.source === source;
    if (counts && (best < 0 || each.cost > instructions[best].cost)) best = index;
  });
  return best;
}

function whySourceIsMissing(listing: Listing): string[] {
  if (Object.keys(listing.cost_of_line).length === 0) {
    return [
      "There is no source, as the code has no line information. " +
        "Build it with `-g`, or with `-lineinfo` for nvcc.",
    ];
  }
  const reasons = Object.entries(listing.why_no_text).map(
    ([file, why]) => `Lines have no text, as \`${file}\` ${why}.`,
  );
  const others = reasons.splice(MOST_REASONS).length;
  return others > 0 ? [...reasons, `So it is with ${count(others)} more.`] : reasons;
}

function scrollTo({ element: box, rows }: Pane, index: number): void {
  const row = rows[index];
  if (!row) return;
  for (const other of box.querySelectorAll("tr[tabindex='0']"))
    other.setAttribute("tabindex", "-1");
  row.tabIndex = 0;
  const top = row.offsetTop - box.scrollTop;
  const isInSight = top >= row.offsetHeight && top + row.offsetHeight <= box.clientHeight;
  if (!isInSight && document.activeElement !== row)
    box.scrollTop = row.offsetTop - box.clientHeight / 3;
}

function listingPanes(app: App, number: number) {
  const listing = app.report.listings[number];
  const choose = (index: number, isStep: boolean) => {
    if (index >= 0)
      app[isStep ? "moveTo" : "select"]({ type: "instruction", listing: number, index });
  };
  const code = instructionPane(listing, choose);
  const source = sourcePane(listing, (row, isStep) => {
    if (source.places[row]) choose(costliest(listing, source.places[row]), isStep);
  });
  const mark = (index: number) => {
    const chosen = listing.instructions[index];
    if (!chosen) return;
    code.rows.forEach((row, other) => {
      row.classList.toggle("chosen", other === index);
      row.classList.toggle(
        "marked",
        chosen.source !== "" && listing.instructions[other].source === chosen.source,
      );
      row.classList.toggle("is-awaited", chosen.waits_for.includes(other));
    });
    const line = chosen.source ? source.places.indexOf(chosen.source) : -1;
    const awaitedLines = chosen.waits_for.map((other) => listing.instructions[other].source);
    source.rows.forEach((row, other) => {
      const place = source.places[other];
      row.classList.toggle("marked", other === line);
      row.classList.toggle("has-awaited", place !== "" && awaitedLines.includes(place));
    });
    scrollTo(code, index);
    scrollTo(source, line);
  };
  const kept = listing.instructions.length;
  const cut =
    kept < listing.instruction_count &&
    hint(
      `These are the costliest ${count(kept)} of ${count(listing.instruction_count)} instructions.`,
    );
  const panes = element(
    "div",
    { class: "listing" },
    source.rows.length > 0 && source.element,
    code.element,
  );
  const links = listing.about_links && hint(listing.about_links);
  return { content: [...whySourceIsMissing(listing).map(note), cut, links, panes], mark };
}

export function listingsView(app: App): View {
  const { listings } = app.report;
  const options = listings.map(({ title, cost, unit }) =>
    element("option", {}, `${title}: ${count(cost)} ${unit}`),
  );
  const chooser = element("select", { "aria-label": "Code" }, ...options);
  const body = element("div", { class: "listing-body" });
  let shown: { number: number; mark(index: number): void } | undefined;

  const show = (number: number, index = costliest(listings[number])) => {
    if (shown?.number !== number) {
      const { content, mark } = listingPanes(app, number);
      setChildren(body, ...content);
      shown = { number, mark };
      chooser.selectedIndex = number;
    }
    shown.mark(index);
  };
  chooser.onchange = () => {
    const listing = chooser.selectedIndex;
    app.select({ type: "instruction", listing, index: costliest(listings[listing]) });
  };
  const follow = () => {
    const { focus } = app;
    if (focus.selection?.type === "instruction")
      return show(focus.selection.listing, focus.selection.index);
    const number = listings.findIndex((listing) => focus.concerns(listing.subject));
    if (number < 0) return shown ? undefined : show(0);
    // A finding on an instruction gives its address before any other.
    const finding =
      focus.selection?.type === "finding" && app.report.findings[focus.selection.index];
    const address = finding && `${finding.title} ${finding.evidence}`.match(/ at (0x\w+)/)?.[1];
    const index = listings[number].instructions.findIndex((each) => each.address === address);
    show(number, index < 0 ? undefined : index);
  };
  return {
    element: element("div", { class: "full" }, element("div", { class: "toolbar" }, chooser), body),
    follow,
  };
}
