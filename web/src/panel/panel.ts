// The panel below every view, which describes what is selected.
import type { Selection } from "../address";
import type { App } from "../app";
import { button, element, setChildren, type Child } from "../dom";
import { findingText } from "../overview/findings";
import { eventDetails } from "./event";
import { frameDetails, instructionDetails } from "./code";
import { findingButtons, leadButtons } from "./leads";
import { stretchDetails } from "./stretch";
import { subjectDetails } from "./subject";

export interface Details {
  title: string;
  content: Child[];
}

function findingDetails(app: App, index: number): Details {
  const finding = app.report.findings[index];
  const { is_urgent } = app.report.places_of_findings[index];
  const title = `Finding ${index + 1}: ${finding.title.replaceAll("`", "")}`;
  if (app.address.view === "overview") return { title, content: subjectDetails(app).content };
  return {
    title,
    content: [element("div", { class: "prose" }, ...findingText(finding, is_urgent))],
  };
}

function detailsOf(app: App, selection: Selection): Details {
  switch (selection.type) {
    case "event":
      return eventDetails(app, app.events!, selection.index);
    case "stretch":
      return stretchDetails(app, app.events!, selection.stretch);
    case "finding":
      return findingDetails(app, selection.index);
    case "frame":
      return frameDetails(app, app.focus.frame!);
    case "instruction":
      return instructionDetails(app, selection.listing, selection.index);
    default:
      return subjectDetails(app);
  }
}

export class Panel {
  readonly element = element("aside", { class: "panel", "aria-label": "Selection" });
  private isFolded = false;

  constructor(private app: App) {}

  toggle(): void {
    this.isFolded = !this.isFolded;
    this.update();
  }

  update(): void {
    const { app, isFolded } = this;
    const { selection } = app.focus;
    const hadFocus = this.element.contains(document.activeElement);
    this.element.hidden = !selection;
    if (!selection) return this.element.replaceChildren();
    const { title, content } = detailsOf(app, selection);
    const foldTitle = isFolded ? "Show the details (Q)" : "Hide the details (Q)";
    const top = element(
      "div",
      { class: "top", tabindex: -1 },
      element("h2", { "aria-live": "polite" }, title),
      element("div", { class: "leads" }, ...findingButtons(app), ...leadButtons(app, app.focus)),
      button(isFolded ? "▴" : "▾", () => this.toggle(), {
        title: foldTitle,
        "aria-label": foldTitle,
      }),
      button("×", () => app.select(), { title: "Select nothing (Esc)", "aria-label": "Close" }),
    );
    setChildren(this.element, top, !isFolded && element("div", { class: "details" }, ...content));
    // What had the keyboard is gone now.
    if (hadFocus) top.focus();
  }
}
