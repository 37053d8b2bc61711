import { clearedContext, drawLabel, hashOf, TEXT_ON_BOXES, themeColor, type Box } from "../canvas";
import type { FlameNode } from "./tree";

export const ROW = 19;

export interface FlameScene {
  zoomed: FlameNode; // it fills the width
  scrolled: number;
  selected?: FlameNode;
  lit?: Set<FlameNode>; // if there are any, the others are dimmed
}

export function boxOf(node: FlameNode, { zoomed, scrolled }: FlameScene, width: number): Box {
  const scale = width / zoomed.samples;
  const x = Math.max(0, (node.left - zoomed.left) * scale);
  const right = Math.min(width, (node.left + node.samples - zoomed.left) * scale);
  return { x, y: node.depth * ROW - scrolled, width: right - x, height: ROW - 1 };
}

export function nodeAt(x: number, y: number, scene: FlameScene, width: number) {
  const depth = Math.floor((y + scene.scrolled) / ROW);
  const sample = scene.zoomed.left + (x / width) * scene.zoomed.samples;
  let node: FlameNode | undefined = scene.zoomed.tree.nodes[0];
  while (node && node.depth < depth) {
    node = node.children.find(({ left, samples }) => left <= sample && sample < left + samples);
  }
  return node;
}

// Python is cool, and native code warm.
function colorOf({ subject, isPython, parent }: FlameNode): string {
  if (!parent) return "hsl(220 12% 78%)";
  const hash = hashOf(subject);
  const hue = isPython ? 150 + (hash % 75) : 14 + (hash % 36);
  return `hsl(${hue} ${isPython ? 52 : 78}% ${70 + (hash % 7)}%)`;
}

export function drawFlames(canvas: HTMLCanvasElement, scene: FlameScene): void {
  const context = clearedContext(canvas);
  const { clientWidth, clientHeight } = canvas;
  const [dim, muted] = [themeColor("dim"), themeColor("muted")];
  for (const node of scene.zoomed.tree.nodes) {
    const box = boxOf(node, scene, clientWidth);
    if (box.width < 0.4 || box.y < -ROW || box.y > clientHeight) continue;
    const isDim = scene.lit !== undefined && !scene.lit.has(node);
    const width = box.width > 3 ? box.width - 1 : box.width;
    context.fillStyle = isDim ? dim : colorOf(node);
    context.fillRect(box.x, box.y, width, box.height);
    if (node.depth >= scene.zoomed.depth) {
      const own = (width * node.ownSamples) / node.samples;
      context.fillStyle = "#0006";
      context.fillRect(box.x + width - own, box.y + box.height - 3, own, 3);
    }
    context.fillStyle = isDim ? muted : TEXT_ON_BOXES;
    drawLabel(context, { ...box, y: box.y - 1 }, `${node.label}  ${node.place}`);
  }
  if (!scene.selected) return;
  const box = boxOf(scene.selected, scene, clientWidth);
  context.strokeStyle = themeColor("text");
  context.lineWidth = 2;
  if (box.width > 0) context.strokeRect(box.x + 1, box.y, Math.max(box.width - 2, 1), box.height);
}
