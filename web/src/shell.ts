// The frame of the page: the tabs, the view that is shown, and the panel below it.
import type { App, Cause, View } from "./app";
import { hideTooltip } from "./canvas";
import { changesView } from "./changes";
import { button, element } from "./dom";
import { flameView } from "./flame/view";
import type { Focus } from "./focus";
import { shortened } from "./format";
import { showHelp } from "./help";
import { kernelsView } from "./kernels/view";
import { listingsView } from "./listing/view";
import { caveats, notesView } from "./notes";
import { overview } from "./overview/view";
import { Panel } from "./panel/panel";
import { stacksView } from "./stacks";
import { tablesView } from "./tables";
import { TimelineView } from "./timeline/view";

interface Tab {
  name: string;
  title: string;
  make: (app: App) => View;
  view?: View; // made when it is first shown
  followed?: Focus;
}

// The page opens on the first.
function tabsOf({ report, events, flames }: App): Tab[] {
  const notes = caveats(report).length;
  const all: [unknown, string, string, Tab["make"]][] = [
    [report.changes, "changes", "Changes", changesView],
    [true, "overview", "Overview", overview],
    [report.stacks, "stacks", "Stacks", stacksView],
    [events, "timeline", "Timeline", (app) => new TimelineView(app, events!)],
    [flames.length, "flame", "Flame graph", flameView],
    [report.workloads.some((each) => each.kernels.length), "kernels", "Counters", kernelsView],
    [report.listings.length, "code", "Source and assembly", listingsView],
    [report.summary?.tables.length, "tables", "Tables", tablesView],
    [notes, "notes", `Notes (${notes})`, notesView],
  ];
  return all.filter(([data]) => data).map(([, name, title, make]) => ({ name, title, make }));
}

function themeSwitch(): HTMLElement {
  const made = element("button", { class: "theme" }, "◐");
  const apply = (dark: boolean) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    made.title = made.ariaLabel = dark ? "Light theme" : "Dark theme";
    made.onclick = () => apply(!dark);
    dispatchEvent(new Event("themechange"));
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => apply(system.matches);
  apply(system.matches);
  return made;
}

function isTyping(target: EventTarget | null): boolean {
  return (
    target instanceof HTMLSelectElement ||
    (target instanceof HTMLInputElement && target.type === "search")
  );
}

export function showPage(app: App): void {
  const { summary, inputs } = app.report;
  const subject = summary?.command || inputs.join(", ");
  const tabs = tabsOf(app);
  const buttons = tabs.map((tab) => button(tab.title, () => app.open(tab.name)));
  const main = element("main");
  const panel = new Panel(app);
  let shown = tabs[0];

  const update = (cause: Cause) => {
    shown = tabs.find((tab) => tab.name === app.address.view) ?? tabs[0];
    app.address.view = shown.name;
    hideTooltip();
    tabs.forEach((tab, index) => (buttons[index].ariaCurrent = tab === shown ? "page" : null));
    if (!shown.view) {
      shown.view = shown.make(app);
      shown.view.element.id = shown.name;
      shown.view.element.tabIndex = -1;
      main.append(shown.view.element);
    }
    // Hidden views keep their layout, and with it how far they are scrolled.
    for (const tab of tabs) tab.view?.element.toggleAttribute("inert", tab !== shown);
    panel.update();
    const keepsWindow = cause === "restored" && shown.name === "timeline" && app.address.window;
    shown.view.follow(cause === "lead" || (shown.followed !== app.focus && !keepsWindow));
    shown.followed = app.focus;
    // The keys then scroll it.
    if (cause !== "selection") shown.view.element.focus({ preventScroll: true });
  };

  const search = () => shown.view?.element.querySelector<HTMLElement>("[type=search]")?.focus();
  const keys: Record<string, () => void> = {
    Escape: () => app.select(),
    "?": showHelp,
    "/": search,
    q: () => panel.toggle(),
  };
  document.onkeydown = (event) => {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!isPlain || event.defaultPrevented || isTyping(event.target)) return;
    if (document.querySelector("dialog[open]")) return;
    if (shown.view?.onKey?.(event)) return event.preventDefault();
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };

  document.title = `waveprof: ${shortened(subject, 140)}`;
  const header = element(
    "header",
    {},
    element("b", {}, "waveprof"),
    element("nav", {}, ...buttons),
    element("h1", { title: subject }, subject),
    button("?", showHelp, { title: "Keys", "aria-label": "Keys" }),
    themeSwitch(),
  );
  document.body.append(header, main, panel.element);
  app.onChange = update;
  update("restored");
}
