#!/usr/bin/env python3
"""Causal predictions for the critical_path example, beside the gain from really making the change.
It needs two idle CPUs. Usage: causal.py [FUNCTION PERCENT]..."""

import json
import sys
import tempfile
from pathlib import Path

from harness import BUILD, WAVEPROF, medians, run

EXAMPLE = BUILD / "lib/waveprof/examples/critical_path"
CASES = ["simulate", "20", "simulate", "60", "render", "50"]
LIMIT = 5


def predicted(function: str, percent: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-F", f"::{function}$", "-s", f"0,{percent}", "--output-directory", folder]
        run(WAVEPROF, "causal", *flags, "--", EXAMPLE, 700)
        text = Path(folder, "causal/experiments.predictions.json").read_text()
    (row,) = (row for row in json.loads(text)["predictions"] if row["progress_point"] == "frame")
    return 100 * row["points"][0]["gain"]


def measured(function: str, percent: int) -> float:
    change = [percent, 0] if function == "simulate" else [0, percent]
    frame = medians(
        {
            "before": lambda: float(run(EXAMPLE, 50).stdout),
            "after": lambda: float(run(EXAMPLE, 50, *change).stdout),
        }
    )
    return 100 * (1 - frame["after"] / frame["before"])


def main() -> None:
    words = sys.argv[1:] or CASES
    for function, percent in zip(words[::2], map(int, words[1::2]), strict=True):
        guess, truth = predicted(function, percent), measured(function, percent)
        verdict = "met" if abs(guess - truth) <= LIMIT else "MISSED"
        print(
            f"{function} {percent}% faster: predicted {guess:.1f}%; measured {truth:.1f}% "
            f"(limit {LIMIT} points, {verdict})",
            flush=True,
        )


if __name__ == "__main__":
    main()
