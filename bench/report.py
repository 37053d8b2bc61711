#!/usr/bin/python3
"""The report's time and size, and how often diff is wrong. usage: report.py [NAME...]

`prediction` needs $WAVEPROF_BASELINE: the program of a build from before there were predictions.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import PROGRAMS, ROOT, WAVEPROF, Run, medians, report, run


def page(folder: Path) -> None:
    capture, html = folder / "capture", folder / "report.html"
    run(PROGRAMS / "simulate-capture", capture, 1, 5_000_000)
    pairs = [
        (run(WAVEPROF, "summary", capture), run(WAVEPROF, "report", capture, "-o", html))
        for _ in range(5)
    ]

    def compare(what: str, time_of: Callable[[Run], float]) -> None:
        theirs, ours = (statistics.median(map(time_of, side)) for side in zip(*pairs, strict=True))
        report(what, ours, "summary", theirs, "s", 3)

    compare("report of 10 million events", lambda done: done.seconds)
    compare("Its CPU time", lambda done: done.cpu_seconds)
    compare("Its CPU time outside the kernel", lambda done: done.user_seconds)
    report("Its size", html.stat().st_size / 1e6, "budget", 20, "MB", 1)


def prediction(folder: Path) -> None:
    if not (baseline := os.environ.get("WAVEPROF_BASELINE")):
        return print("prediction: $WAVEPROF_BASELINE is not set")
    run(PROGRAMS / "simulate-capture", folder / "large", 1, 5_000_000)

    def ratio(capture: Path) -> float:
        def timed(program: object) -> Callable[[], float]:
            return lambda: run(program, "report", capture, "--json").seconds

        seconds = medians({"ours": timed(WAVEPROF), "baseline": timed(baseline)}, rounds=9)
        return seconds["ours"] / seconds["baseline"]

    models = sorted(path.parent for path in ROOT.glob("tests/models/recordings/*/main.launch"))
    ratios = sorted(map(ratio, models))
    print(f"report of {len(ratios)} models, against the baseline's (limit 2):", end=" ")
    print(f"{ratios[len(ratios) // 2]:.2f} at the median, {ratios[-1]:.2f} at most")
    print(f"report of 10 million events: {ratio(folder / 'large'):.2f}")


def gate(folder: Path) -> None:
    """Real runs of one range; the slow ones do 10% more work in it."""

    def recorded(name: str, count: int) -> Path:
        program = [PROGRAMS / "busy-range", count]
        run(WAVEPROF, "record", "-q", "-d", folder / name, "--", *program)
        return folder / name

    pairs = [(recorded(f"same{i}", 100), recorded(f"slow{i}", 110)) for i in range(40)]
    same, slow = ([pair[side] for pair in pairs] for side in (0, 1))
    chance = random.Random(0)

    def trips(base: list[Path], new: list[Path]) -> bool:
        command = [WAVEPROF, "diff", "--base", *base, "--new", *new, "--fail-above", "5"]
        return subprocess.run(list(map(str, command)), capture_output=True).returncode == 3

    draws = [chance.sample(same, 10) for _ in range(100)]
    false_alarms = sum(trips(draw[:5], draw[5:]) for draw in draws)
    caught = sum(trips(draw[:5], chance.sample(slow, 5)) for draw in draws)
    print(f"Of 100 comparisons, five a side: {false_alarms} false alarms; {caught} caught 10%")


BENCHMARKS = [page, prediction, gate]

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if len(sys.argv) == 1 or benchmark.__name__ in sys.argv:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
