import { button, element, factList } from "./dom";

const KEYS: Record<string, [string, string][]> = {
  Everywhere: [
    ["/", "Search"],
    ["Esc", "Select nothing"],
    ["Q", "Hide or show the panel"],
    ["↑ ↓", "Move through a table"],
    ["Back", "Return to what was selected before"],
  ],
  Timeline: [
    ["W S", "Zoom, as with Ctrl and the wheel"],
    ["A D", "Pan, as with Shift and a drag"],
    ["Drag", "Add up a stretch"],
    ["F", "Zoom to the selection"],
    ["M", "Add up the selected event's stretch"],
    [", . ← →", "Previous and next event of the row"],
    ["↑ ↓", "The event above and below"],
    ["[ ]", "To the launch, and to its kernel"],
    ["Enter", "Next match of the search; with Shift, the previous"],
    ["T 0", "A typical step, and the whole run"],
  ],
  "Flame graph": [
    ["↑ ↓ ← →", "Caller, callee and neighbours"],
    ["Enter", "Zoom to the frame, as with a double click"],
    ["0", "The whole graph"],
  ],
};

export function showHelp(): void {
  const parts = Object.entries(KEYS).flatMap(([title, keys]) => [
    element("h2", {}, title),
    factList(keys),
  ]);
  const dialog = element("dialog", { "aria-label": "Keys" }, ...parts);
  dialog.append(button("Close", () => dialog.close()));
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}
