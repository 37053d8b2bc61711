#!/usr/bin/python3
"""The page's size, its time to open and its frames a second, with a million events.

usage: page.py [INPUT...]   measures these recordings instead of the constructed ones
"""

import json
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytorch_trace
from harness import PROGRAMS, ROOT, WAVEPROF, report, run

sys.path.append(str(ROOT / "tests" / "report"))
from browser import Page, start_chromium  # noqa: E402

WINDOW = 1920, 1080
HELD_MS = 1500
# The timeline rewrites its export command whenever it moves, so only frames that moved count.
COUNT_FRAMES = """
const [ms, done] = arguments;
const command = document.querySelector("#timeline code");
let frames = 0, first, last, shown = command.textContent;
const start = performance.now();
const count = () => {
  const now = performance.now();
  if (command.textContent !== shown) [frames, first, last] = [frames + 1, first ?? now, now];
  shown = command.textContent;
  now - start < ms ? requestAnimationFrame(count) : done((1000 * (frames - 1)) / (last - first));
};
requestAnimationFrame(count);
"""


def frames_a_second(page: Any, letter: str) -> float:
    """While a key is held."""
    key = {"key": letter, "code": f"Key{letter.upper()}"}
    page.driver.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "keyDown", **key})
    rate = page.driver.execute_async_script(COUNT_FRAMES, HELD_MS)
    page.driver.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "keyUp", **key})
    return float(rate)


def measure(page: Any, name: str, recording: Path, html: Path) -> None:
    run(WAVEPROF, "report", recording, "-o", html)
    counts = re.search(r'"events":\d+,"merged_events":\d+,"omitted_events":\d+', html.read_text())
    print(f"{name}: {json.loads('{' + counts[0] + '}') if counts else 'no timeline'}")
    report("  Its size", html.stat().st_size / 1e6, "budget", 15, "MB", 1)

    seconds = statistics.median(page.load(html, "view=timeline") for _ in range(3)) / 1000
    report("  Opening it, until the timeline is drawn", seconds, "budget", 2, "s", 1)

    # Most events are in sight in the whole run, and most labels and launches within a step.
    page.mouse("mouseMoved", 0.9 * WINDOW[0], WINDOW[1] / 2)
    for start, keys, letter in [
        ("zooming in from the whole run", "0", "w"),
        ("panning over a tenth of it", "0wwwwww", "a"),
        ("zooming in from a step", "t", "w"),
        ("panning within a step", "twww", "a"),
        ("zooming out from a step", "t", "s"),
    ]:
        page.press(keys)
        rate = frames_a_second(page, letter)
        report(f"  A frame, {start} ({rate:.0f} a second)", 1000 / rate, "budget", 33.3, "ms", 1)


def constructed(folder: Path) -> dict[str, Path]:
    run(PROGRAMS / "simulate-capture", folder / "one", 1, 500_000, "detailed")
    run(PROGRAMS / "simulate-capture", folder / "job", 16, 31_250, "detailed")
    pytorch_trace.write_trace(folder / "trace.json", 385e6)
    return {
        "One simulated GPU": folder / "one",
        "16 simulated ranks": folder / "job",
        "A constructed PyTorch trace": folder / "trace.json",
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, start_chromium() as driver:
        page = Page(driver)
        page.resize(*WINDOW)
        recordings = {name: Path(name) for name in sys.argv[1:]} or constructed(Path(scratch))
        for name, recording in recordings.items():
            measure(page, name, recording, Path(scratch) / "report.html")


if __name__ == "__main__":
    main()
