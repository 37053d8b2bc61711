// Where each thread of a hung job stood, as `waveprof stacks` shows it.
import type { App, View } from "./app";
import type { StackFrame, StackGroup, Stacks } from "./data";
import { button, card, element, hint, isInUse, link, prose, setChildren, type Child } from "./dom";
import { count } from "./format";
import { note } from "./notes";

// Its line, and then its function.
export function subjectsOfFrame({ whole_place, subject }: StackFrame): string[] {
  return [whole_place, subject];
}

function summaryCard({ headline, holdups, gpu_work, notes }: Stacks): HTMLElement {
  return card(
    headline,
    ...holdups.flatMap(({ title, account }) => [
      element("h3", { class: "holdup" }, ...prose(title)),
      account && element("p", {}, ...prose(account)),
    ]),
    gpu_work.length > 0 && element("h3", { class: "holdup" }, "Unfinished on the GPU"),
    ...gpu_work.map((work) => element("p", {}, work)),
    ...notes.map(note),
  );
}

class GroupCard {
  readonly element: HTMLElement;
  private list = element("div", { class: "frames" });
  private rows: [StackFrame, HTMLElement][] = [];

  constructor(
    private app: App,
    private group: StackGroup,
  ) {
    const { title, is_odd, stretch } = group;
    const lead =
      app.events &&
      stretch &&
      button("Timeline ›", () => app.leadTo("timeline", { type: "stretch", stretch }));
    const heading = element(
      "h2",
      {},
      ...prose(title),
      is_odd && element("span", { class: "odd" }, "look here"),
    );
    this.element = card(
      "",
      element("div", { class: "title" }, heading, element("div", { class: "leads" }, lead)),
      this.list,
    );
    this.show(false);
  }

  // Gives the first frame that belongs to the selection.
  mark(): HTMLElement | undefined {
    const { focus } = this.app;
    return this.rows.filter(([frame, row]) =>
      row.classList.toggle(
        "marked",
        subjectsOfFrame(frame).some((subject) => focus.isAbout(subject)),
      ),
    )[0]?.[1];
  }

  private show(isWhole: boolean): void {
    const unfold = () => {
      this.show(true);
      this.mark();
    };
    const children: Child[] = [];
    let leftOut = 0;
    this.rows = [];
    for (const frame of this.group.frames) {
      if (!isWhole && frame.part !== "shown") {
        leftOut++;
        continue;
      }
      if (leftOut > 0) children.push(element("div", {}, link(`… ${leftOut} more`, unfold)));
      leftOut = 0;
      const row = this.frameRow(frame);
      this.rows.push([frame, row]);
      children.push(row);
    }
    setChildren(this.list, ...children, children.length === 0 && hint("No stack."));
  }

  private frameRow(frame: StackFrame): HTMLElement {
    const { app } = this;
    const name = subjectsOfFrame(frame).find((subject) => app.leading.has(subject));
    const select = () => app.select({ type: "subject", name: name! });
    return element(
      "div",
      { class: frame.is_users ? "frame own" : "frame" },
      element(
        "span",
        { title: frame.whole_function },
        name ? link(frame.function, select) : frame.function,
      ),
      element("span", { title: frame.whole_place }, frame.place),
    );
  }
}

export function stacksView(app: App): View {
  const stacks = app.report.stacks!;
  const cards = stacks.groups.map((group) => new GroupCard(app, group));
  const cut =
    cards.length < stacks.group_count &&
    hint(
      `These are ${count(cards.length)} of ${count(stacks.group_count)} groups; ` +
        "`waveprof stacks` has all.",
    );
  const root = element(
    "div",
    { class: "page" },
    summaryCard(stacks),
    ...cards.map((each) => each.element),
    cut,
  );
  const follow = (reveal: boolean) => {
    const marked = cards.map((each) => each.mark()).find(Boolean);
    if (reveal && !isInUse(root)) marked?.scrollIntoView({ block: "nearest" });
  };
  return { element: root, follow };
}
