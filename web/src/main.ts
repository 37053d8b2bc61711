import { App } from "./app";
import type { Report } from "./data";
import { growTrees } from "./flame/tree";
import { showPage } from "./shell";
import { unpackEvents } from "./timeline/unpack";

// The text is large, and is not needed again.
function takeText(id: string): string {
  const holder = document.getElementById(id)!;
  holder.remove();
  return holder.textContent!;
}

async function start(): Promise<void> {
  const report: Report = JSON.parse(takeText("data"));
  const events = report.timeline && (await unpackEvents(report.timeline, takeText("events")));
  showPage(new App(report, events, report.flame_graphs ? growTrees(report.flame_graphs) : []));
}

start().catch((error) => {
  document.body.append(`This report cannot be shown. Is the file whole? ${error}`);
  throw error;
});
