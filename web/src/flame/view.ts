import type { Selection } from "../address";
import type { App, View } from "../app";
import { hideTooltip, keepDrawn, showTooltip } from "../canvas";
import { button, element, hint, searchBox } from "../dom";
import { counted, percent, shortened, wordMatcher } from "../format";
import { boxOf, drawFlames, nodeAt, ROW, type FlameScene } from "./drawing";
import type { FlameNode, FlameTree } from "./tree";

// Recursion counts once.
function samplesUnder(nodes: Set<FlameNode>, tree: FlameTree): number {
  const isCovered: boolean[] = [];
  let samples = 0;
  for (const node of tree.nodes) {
    const isInside = node.parent !== undefined && isCovered[node.parent.index];
    if (nodes.has(node) && !isInside) samples += node.samples;
    isCovered.push(isInside || nodes.has(node));
  }
  return samples;
}

class FlameView implements View {
  readonly element: HTMLElement;
  private canvas = element("canvas", { role: "img", "aria-label": "Flame graph" });
  private content = element("div", {}, this.canvas);
  private scroller = element("div", { class: "flames", tabindex: 0 }, this.content);
  private search = searchBox("Search functions and files");
  private found = element("span", { class: "found", "aria-live": "polite" });
  private onlyPython = element("input", { type: "checkbox" });
  private onlySteps = element("input", { type: "checkbox" });
  private scene: FlameScene;
  private redraw = keepDrawn(this.scroller, () => this.draw());

  constructor(private app: App) {
    const { flames } = app;
    // The last is of the steps, if any is. Python's alone will do where it has most samples.
    const opening = flames.findLast(
      ({ onlyPython, nodes: [root] }) => !onlyPython || 2 * root.ownSamples < root.samples,
    )!;
    this.scene = { zoomed: opening.nodes[0], scrolled: 0 };
    this.showTree(opening);
    const toolbar = element(
      "div",
      { class: "toolbar" },
      this.search,
      this.found,
      flames.some((tree) => tree.onlySteps) && element("label", {}, this.onlySteps, "Steps only"),
      flames.some((tree) => tree.onlyPython) &&
        element("label", {}, this.onlyPython, "Python only"),
      button("Whole graph", () => this.zoomTo(this.root)),
    );
    const about = hint(
      "CPU time by call path. The dark edge of a frame is its self time. Double-click to zoom.",
    );
    this.element = element(
      "div",
      { class: "full" },
      toolbar,
      this.scroller,
      element("footer", {}, about),
    );

    this.onlyPython.onchange = this.onlySteps.onchange = () => {
      const ofTime = flames.filter((tree) => tree.onlySteps === this.onlySteps.checked);
      this.showTree(
        ofTime.find((tree) => tree.onlyPython === this.onlyPython.checked) ?? ofTime[0],
      );
      this.mark();
    };
    this.search.oninput = () => this.mark();
    this.search.onkeydown = ({ key }) => {
      if (key === "Enter") this.selectNextMatch();
    };
    this.scroller.onscroll = this.redraw;
    this.listenToMouse();
  }

  follow(reveal: boolean): void {
    const { focus, flames } = this.app;
    const own = focus.selection?.type === "frame" ? focus.frame!.tree : undefined;
    const tree = own ?? [this.tree, ...flames.toReversed()].find((each) => focus.frameIn(each));
    if (reveal && tree && tree !== this.tree) this.showTree(tree);
    this.mark();
    const { selected } = this.scene;
    if (!reveal || !selected) return;
    const width = boxOf(selected, this.scene, this.canvas.clientWidth).width;
    if (width < 2) this.zoomTo(selected.parent ?? selected);
    const top = selected.depth * ROW;
    const least = top + 2 * ROW - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, least), top);
  }

  onKey({ key, target }: KeyboardEvent): boolean {
    const at = this.scene.selected;
    if (key === "0" || (key === "Enter" && !(target as Element).closest("a, button"))) {
      this.zoomTo(key === "0" ? this.root : (at ?? this.root));
      return true;
    }
    const siblings = at?.parent?.children ?? [];
    const moves: Record<string, FlameNode | undefined> = {
      ArrowUp: at?.parent,
      ArrowDown: at ? at.children[0] : this.scene.zoomed,
      ArrowLeft: at && siblings[siblings.indexOf(at) - 1],
      ArrowRight: at && siblings[siblings.indexOf(at) + 1],
    };
    if (!Object.hasOwn(moves, key)) return false;
    const next = moves[key];
    if (next) this.app.moveTo(this.selectionOf(next));
    return true;
  }

  private get tree(): FlameTree {
    return this.scene.zoomed.tree;
  }

  private get root(): FlameNode {
    return this.tree.nodes[0];
  }

  private selectionOf({ index }: FlameNode): Selection {
    return { type: "frame", graph: this.tree.index, index };
  }

  private showTree(tree: FlameTree): void {
    this.onlyPython.checked = tree.onlyPython;
    this.onlySteps.checked = tree.onlySteps;
    const depth = tree.nodes.reduce((deepest, node) => Math.max(deepest, node.depth), 0);
    this.content.style.height = `${(depth + 1) * ROW}px`;
    this.zoomTo(tree.nodes[0]);
  }

  private zoomTo(node: FlameNode): void {
    this.scene.zoomed = node;
    this.redraw();
  }

  // Lights up what the search finds, or else the frames of a subject that was selected elsewhere.
  private mark(): void {
    const { focus } = this.app;
    const matches = wordMatcher(this.search.value);
    const isSearching = this.search.value.trim() !== "";
    const isLit = (node: FlameNode) =>
      isSearching
        ? matches(`${node.subject} ${node.place}`)
        : !focus.frame && focus.concernsFrame(node);
    const lit = new Set(this.tree.nodes.filter(isLit));
    this.found.textContent = isSearching ? this.describeMatches(lit) : "";
    this.scene.lit = isSearching || lit.size > 0 ? lit : undefined;
    this.scene.selected = focus.frameIn(this.tree);
    this.redraw();
  }

  private describeMatches(lit: Set<FlameNode>): string {
    if (lit.size === 0) return "No frame matches";
    const share = percent(samplesUnder(lit, this.tree) / this.root.samples);
    return `${counted(lit.size, "frame")}, ${share} of the samples`;
  }

  private selectNextMatch(): void {
    const matches = [...(this.scene.lit ?? [])].sort((a, b) => b.samples - a.samples);
    const next = matches[(matches.indexOf(this.scene.selected!) + 1) % matches.length];
    if (next) this.app.moveTo(this.selectionOf(next));
  }

  private listenToMouse(): void {
    const { canvas, scene } = this;
    const under = (event: MouseEvent) =>
      nodeAt(event.offsetX, event.offsetY, scene, canvas.clientWidth);
    canvas.onmouseleave = hideTooltip;
    canvas.onmousemove = (event) => {
      const node = under(event);
      if (!node) return hideTooltip();
      const share = (samples: number) => percent(samples / this.root.samples);
      const figures = `${share(node.samples)} in all, ${share(node.ownSamples)} self`;
      showTooltip(event, figures, shortened(node.label, 200), node.place);
    };
    canvas.onclick = (event) => {
      const node = under(event);
      if (event.detail === 2 && node) this.zoomTo(node);
      this.app.select(node && this.selectionOf(node));
    };
  }

  private draw(): void {
    const { clientHeight, scrollTop } = this.scroller;
    this.canvas.style.height = `${Math.min(clientHeight, this.content.clientHeight)}px`;
    this.scene.scrolled = scrollTop;
    drawFlames(this.canvas, this.scene);
  }
}

export function flameView(app: App): View {
  return new FlameView(app);
}
