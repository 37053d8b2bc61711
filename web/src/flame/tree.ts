// The flame graphs as trees, with each frame's place.
import type { FlameGraphs } from "../data";
import { fileName } from "../format";

export interface FlameNode {
  tree: FlameTree;
  index: number;
  parent?: FlameNode;
  children: FlameNode[]; // the widest first
  depth: number;
  left: number; // in samples
  samples: number;
  ownSamples: number;
  subject: string;
  label: string;
  place: string; // "file:line" of its hottest line, or else its file or library
  isPython: boolean;
  lines: [string, number][];
}

export interface FlameTree {
  index: number; // 0 for the tree of everything
  onlyPython: boolean;
  onlySteps: boolean;
  nodes: FlameNode[]; // the root is first, and parents come before their children
}

function growTree({ graphs, functions, texts }: FlameGraphs, index: number): FlameTree {
  const { only_python, only_steps, nodes } = graphs[index];
  const tree: FlameTree = { index, onlyPython: only_python, onlySteps: only_steps, nodes: [] };
  for (const [parentIndex, functionIndex, samples, ownSamples, ...pairs] of nodes) {
    const parent = tree.nodes.at(parentIndex);
    const [subject, label, isPython] = functions[functionIndex];
    const lines: [string, number][] = [];
    for (let at = 0; at < pairs.length; at += 2) lines.push([texts[pairs[at]], pairs[at + 1]]);
    const node: FlameNode = {
      tree,
      index: tree.nodes.length,
      parent,
      children: [],
      depth: parent ? parent.depth + 1 : 0,
      left: 0,
      samples,
      ownSamples,
      subject: parent ? texts[subject] : "",
      label: parent ? texts[label] : `All samples${only_steps ? " in the steps" : ""}`,
      place: fileName(lines[0]?.[0] ?? texts[subject].split("\t")[1] ?? ""),
      isPython,
      lines,
    };
    parent?.children.push(node);
    tree.nodes.push(node);
  }
  for (const node of tree.nodes) {
    let left = node.left;
    for (const child of node.children.sort((a, b) => b.samples - a.samples)) {
      child.left = left;
      left += child.samples;
    }
  }
  return tree;
}

export function growTrees(all: FlameGraphs): FlameTree[] {
  return all.graphs.map((_, index) => growTree(all, index));
}

// From the node to the outermost function.
export function pathOf(node: FlameNode): FlameNode[] {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.push(at);
  return path;
}
