import { hierarchy, partition, type HierarchyRectangularNode } from "d3-hierarchy";
import type { FlameGraph } from "./data";
import { clearedContext, colorOf, drawBox, element, hint, keepDrawn, themeColor } from "./dom";
import { count, percent, shortened } from "./format";

interface Call {
  name: string;
  own: number;
  children: Call[];
}
type Placed = HierarchyRectangularNode<Call>;

const ROW = 20;
const DEEPEST = 400;

function layOut(graph: FlameGraph): Placed {
  const calls = graph.nodes.map(([, name, own]): Call => {
    return { name: graph.names[name], own, children: [] };
  });
  graph.nodes.slice(1).forEach(([parent, , samples], index) => {
    calls[parent].children.push(calls[index + 1]);
    calls[parent].own -= samples;
  });
  calls[0].name = "all";
  const root = hierarchy(calls[0]).sum((call) => call.own);
  return partition<Call>()(root.sort((a, b) => b.value! - a.value!));
}

export function flameGraphView(graph: FlameGraph): Node[] {
  const root = layOut(graph);
  const nodes = root.descendants();
  const canvas = element("canvas", { tabindex: 0, role: "img", "aria-label": "Flame graph" });
  const details = element("p", { class: "details", "aria-live": "polite" });
  canvas.style.height = `${Math.min(root.height + 1, DEEPEST) * ROW}px`;
  let zoomed = root;
  let selected = root;

  const boxOf = (node: Placed) => {
    const scale = canvas.clientWidth / (zoomed.x1 - zoomed.x0);
    const x = Math.max(0, (node.x0 - zoomed.x0) * scale);
    const right = Math.min(canvas.clientWidth, (node.x1 - zoomed.x0) * scale);
    return { x, y: node.depth * ROW, width: right - x, height: ROW };
  };
  const draw = () => {
    const context = clearedContext(canvas);
    for (const node of nodes) {
      const box = boxOf(node);
      if (box.width > 0.3) drawBox(context, box, colorOf(node.data.name), node.data.name);
    }
    const box = boxOf(selected);
    context.strokeStyle = themeColor("text");
    context.strokeRect(box.x, box.y, box.width, ROW - 1);
  };
  const choose = (node: Placed | null | undefined, zoomIn = false) => {
    if (!node) return;
    selected = node;
    if (zoomIn || boxOf(node).width <= 0) zoomed = node;
    const share = `${count(node.value!)} samples, ${percent(node.value! / root.value!)}`;
    details.textContent = `${shortened(node.data.name, 200)}: ${share}`;
    draw();
  };
  const nodeAt = (event: MouseEvent) => {
    const depth = Math.floor(event.offsetY / ROW);
    const x = zoomed.x0 + (event.offsetX / canvas.clientWidth) * (zoomed.x1 - zoomed.x0);
    return nodes.find((node) => node.depth === depth && node.x0 <= x && x < node.x1);
  };
  const sibling = (step: number) => {
    const siblings = selected.parent?.children ?? [];
    return siblings[siblings.indexOf(selected) + step];
  };
  const keys: Record<string, () => void> = {
    ArrowUp: () => choose(selected.parent),
    ArrowDown: () => choose(selected.children?.[0]),
    ArrowLeft: () => choose(sibling(-1)),
    ArrowRight: () => choose(sibling(1)),
    Enter: () => choose(selected, true),
    Escape: () => choose(root, true),
  };

  canvas.onmousemove = (event) => choose(nodeAt(event));
  canvas.onclick = (event) => choose(nodeAt(event), true);
  canvas.onkeydown = (event) => {
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  };
  keepDrawn(canvas, draw);
  return [
    hint("CPU time by call path. Click to zoom; or use the arrow keys, Enter and Escape."),
    element("div", { class: "scroller" }, canvas),
    details,
  ];
}
