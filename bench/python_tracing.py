#!/usr/bin/env python3
"""The time that tracing adds to a Python call, beside cProfile.
Usage: python_tracing.py [PYTHON]..."""

import sys
import tempfile
from pathlib import Path

from harness import WAVEPROF, medians, report, run

CALLS = 635_621  # of fib(27)
SCRIPT = """
import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
start = time.perf_counter()
fib(27)
print(time.perf_counter() - start)
"""


def compare(python: str, folder: Path) -> None:
    script = folder / "fib.py"
    script.write_text(SCRIPT)
    record = [WAVEPROF, "record", "-q", "--overwrite", "-d", folder / "capture", "--no-sampling"]
    peer = [python, "-m", "cProfile", "-o", folder / "profile"]
    seconds = medians(
        {
            "alone": lambda: float(run(python, script).stdout),
            "waveprof": lambda: float(run(*record, "--trace-python", "--", python, script).stdout),
            "cProfile": lambda: float(run(*peer, script).stdout),
        },
        rounds=11,
    )
    added = {name: (value - seconds["alone"]) / CALLS * 1e9 for name, value in seconds.items()}
    version = run(python, "--version").stdout.strip()
    report(f"{version}, added per call", added["waveprof"], "cProfile", added["cProfile"], "ns", 1)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for python in sys.argv[1:] or [sys.executable]:
            compare(python, Path(folder))


if __name__ == "__main__":
    main()
