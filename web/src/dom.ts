type Attributes = Record<string, string | number>;
type Child = Node | string | false | undefined;

// Strings become text nodes, so a name from a trace can never be markup.
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  for (const child of children) if (child) made.append(child);
  return made;
}

export function hint(text: string): HTMLElement {
  return element("p", { class: "hint" }, text);
}

export function bar(share: number): HTMLElement {
  const width = Math.max(0, Math.min(100, share * 100));
  return element("span", { class: "bar" }, element("span", { style: `width:${width}%` }));
}

// Shows one of several views, chosen from a list.
export function chooser(label: string, names: string[], view: (index: number) => Node): Node {
  const shown = element("div", {}, view(0));
  const list = element("select", {}, ...names.map((name) => element("option", {}, name)));
  list.onchange = () => shown.replaceChildren(view(list.selectedIndex));
  return element("div", {}, element("label", { class: "chooser" }, label, list), shown);
}

export function themeColor(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// Light enough for dark text in both themes.
export function colorOf(name: string): string {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) >>> 0;
  return `hsl(${(hash * 47) % 360} 55% ${68 + (hash % 9)}%)`;
}

// Calls `draw` whenever the canvas's width or the theme changes.
export function keepDrawn(canvas: HTMLCanvasElement, draw: () => void): void {
  new ResizeObserver(draw).observe(canvas);
  addEventListener("themechange", draw);
}

export function clearedContext(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d")!;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export function drawBox(context: CanvasRenderingContext2D, box: Box, color: string, text: string) {
  context.fillStyle = color;
  context.fillRect(box.x, box.y, box.width > 3 ? box.width - 0.5 : box.width, box.height - 1);
  const letters = Math.floor((box.width - 6) / 7);
  if (letters < 3) return;
  context.fillStyle = "#14181f";
  const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
  context.fillText(shown, box.x + 3, box.y + box.height / 2, box.width - 6);
}
