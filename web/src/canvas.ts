// What the timeline and the flame graph share.
import { element, setChildren, type Child } from "./dom";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

// Boxes are light enough for this in both themes.
export const TEXT_ON_BOXES = "#14181f";

export function themeColor(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return hash >>> 8;
}

// Draws when the size or the theme changes. The function that it returns asks for a drawing, and
// any number of requests give one in the next frame.
export function keepDrawn(watched: Element, draw: () => void): () => void {
  let isAsked = false;
  const drawIfShown = () => {
    isAsked = false;
    if (watched.clientWidth > 0 && !watched.closest("[inert]")) draw();
  };
  const ask = () => {
    if (!isAsked) requestAnimationFrame(drawIfShown);
    isAsked = true;
  };
  new ResizeObserver(ask).observe(watched);
  addEventListener("themechange", ask);
  return ask;
}

// Its unit is a CSS pixel.
export function clearedContext(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  const height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
  const context = canvas.getContext("2d")!;
  context.resetTransform();
  context.clearRect(0, 0, width, height);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

const letterWidths = new Map<string, number>();

// As much of the text as fits.
export function drawLabel(context: CanvasRenderingContext2D, box: Box, text: string): void {
  const room = box.width - 6;
  if (room < 18 || text === "") return;
  if (!letterWidths.has(text))
    letterWidths.set(text, context.measureText(text).width / text.length);
  const letters = Math.floor(room / letterWidths.get(text)!);
  const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
  context.fillText(shown, box.x + 3, box.y + box.height / 2 + 0.5, room);
}

const tooltip = element("div", { class: "tooltip", role: "tooltip", hidden: "" });

// The figure comes first, so that no long name can push it out of sight.
export function showTooltip(at: MouseEvent, figure: string, ...lines: Child[]): void {
  const rest = lines.map((line) => line && element("div", {}, line));
  setChildren(tooltip, element("b", {}, figure), ...rest);
  tooltip.hidden = false;
  document.body.append(tooltip);
  const { offsetWidth, offsetHeight } = tooltip;
  const left = Math.max(4, Math.min(at.clientX + 14, innerWidth - offsetWidth - 4));
  const fitsBelow = at.clientY + 18 + offsetHeight < innerHeight;
  const top = fitsBelow ? at.clientY + 18 : at.clientY - offsetHeight - 8;
  tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
