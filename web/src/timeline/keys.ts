// The keyboard, as in Perfetto. help.ts lists the keys.
import type { App } from "../app";
import type { Pointer } from "./pointer";
import type { Stage } from "./stage";

// What one press of W, A, S or D does. A key that is held goes on smoothly, after a moment.
const ZOOM = 1.5;
const PAN = 0.15;
const HOLD_DELAY_MS = 180;
const HELD_PRESSES_A_SECOND = 9;
// By their place on the keyboard, so that they lie together in any layout.
const MOTIONS: Record<string, { zoom: number; pan: number }> = {
  KeyW: { zoom: 1, pan: 0 },
  KeyS: { zoom: -1, pan: 0 },
  KeyA: { zoom: 0, pan: -1 },
  KeyD: { zoom: 0, pan: 1 },
};

export class Keys {
  private heldSince = new Map<string, number>();
  private lastFrame?: number;

  constructor(
    private app: App,
    private stage: Stage,
    private pointer: Pointer,
  ) {
    addEventListener("keyup", ({ code }) => this.heldSince.delete(code));
    addEventListener("blur", () => this.heldSince.clear());
  }

  // Says whether it took the key.
  take(event: KeyboardEvent): boolean {
    const { stage } = this;
    if (Object.hasOwn(MOTIONS, event.code)) {
      if (!event.repeat) this.hold(event.code);
      return true;
    }
    const actions: Record<string, () => void> = {
      f: () => stage.zoomToSelection(),
      m: () => this.selectStretchOfEvent(),
      t: () => stage.showTypicalStep(),
      "0": () => stage.viewport.show([0, stage.viewport.whole]),
      ",": () => this.stepAlongRow(-1),
      ".": () => this.stepAlongRow(1),
      arrowleft: () => this.stepAlongRow(-1),
      arrowright: () => this.stepAlongRow(1),
      arrowup: () => this.stepAcrossRows(-1),
      arrowdown: () => this.stepAcrossRows(1),
      "[": () => this.select(stage.events.launchOf(stage.selectedEvent ?? -1)),
      "]": () => this.select(stage.selectedWork[0]),
    };
    const key = event.key.toLowerCase();
    if (!Object.hasOwn(actions, key)) return false;
    stage.element.focus();
    actions[key]();
    return true;
  }

  private hold(code: string): void {
    this.heldSince.set(code, performance.now());
    this.move(code, 1);
    if (this.lastFrame !== undefined) return;
    this.lastFrame = performance.now();
    requestAnimationFrame(() => this.moveWhileHeld());
  }

  private moveWhileHeld(): void {
    const now = performance.now();
    // A stalled frame must not make a leap, nor take a key for held whose release is yet to come.
    const seconds = Math.min(now - this.lastFrame!, 50) / 1000;
    for (const [code, since] of this.heldSince) {
      if (this.lastFrame! - since > HOLD_DELAY_MS) this.move(code, seconds * HELD_PRESSES_A_SECOND);
    }
    this.lastFrame = this.heldSince.size > 0 ? now : undefined;
    if (this.lastFrame !== undefined) requestAnimationFrame(() => this.moveWhileHeld());
  }

  private move(code: string, presses: number): void {
    const { viewport } = this.stage;
    const { zoom, pan } = MOTIONS[code];
    if (pan !== 0) return viewport.pan(pan * presses * PAN * viewport.length);
    viewport.zoom(ZOOM ** (zoom * presses), this.fixedTime());
  }

  // What stays in place in a zoom: the mouse, or else the selected event, or else the middle.
  private fixedTime(): number {
    const { viewport, events, selectedEvent } = this.stage;
    if (this.pointer.x !== undefined) return viewport.timeAt(this.pointer.x);
    const [start, end] =
      selectedEvent === undefined ? viewport.stretch : events.stretchOf(selectedEvent);
    const middle = (start + end) / 2;
    return middle > viewport.start && middle < viewport.end
      ? middle
      : viewport.timeAt(viewport.width / 2);
  }

  private select(index?: number): void {
    if (index !== undefined) this.app.moveTo({ type: "event", index });
  }

  private selectStretchOfEvent(): void {
    const { events, selectedEvent } = this.stage;
    const stretch = selectedEvent === undefined ? undefined : events.stretchOf(selectedEvent);
    if (stretch && stretch[1] > stretch[0]) this.app.select({ type: "stretch", stretch });
  }

  private stepAlongRow(step: number): void {
    const { events, selectedEvent } = this.stage;
    if (selectedEvent === undefined) return this.stepAcrossRows(1);
    const { first, end } = events.rowOf(selectedEvent);
    this.select(Math.max(first, Math.min(selectedEvent + step, end - 1)));
  }

  // To the nearest event of the next row that has one in sight.
  private stepAcrossRows(step: number): void {
    const { events, viewport, panes, selectedEvent } = this.stage;
    const rows = panes.flatMap((pane) => pane.shownRows());
    const from = selectedEvent === undefined ? -1 : rows.indexOf(events.rowOf(selectedEvent));
    const time = selectedEvent === undefined ? viewport.start : this.fixedTime();
    for (let at = from < 0 ? 0 : from + step; rows[at]; at += from < 0 ? 1 : step) {
      const [low, high] = events.within(rows[at], viewport.stretch);
      if (low < high)
        return this.select(events.nearest({ ...rows[at], first: low, end: high }, time));
    }
  }
}
