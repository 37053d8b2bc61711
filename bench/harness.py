"""Measures waveprof and its peers alternately in one run, and reports median ratios."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WAVEPROF_BUILD", ROOT / "build"))
WAVEPROF = BUILD / "bin" / "waveprof"
PROGRAMS = BUILD / "test-programs"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stdout: str
    user_seconds: float


def run(*command: object, env: Mapping[str, str] | None = None) -> Run:
    """Runs a command to its end; a failure stops the benchmark."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=out, stderr=err, env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{err.read().decode(errors='replace')}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        stdout = out.read().decode(errors="replace")
        return Run(seconds, cpu_seconds, usage.ru_maxrss / 1000, stdout, usage.ru_utime)


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """Takes turns, so that a change in the machine's load falls on every contender alike."""
    values: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            values[name].append(measure())
    return {name: statistics.median(measured) for name, measured in values.items()}


def report(what: str, ours: float, peer_name: str, peer: float, unit: str, limit: float) -> None:
    ratio = ours / peer
    verdict = "met" if ratio <= limit else "MISSED"
    print(
        f"{what}: {ours:.4g} {unit}; {peer_name}: {peer:.4g} {unit}; "
        f"ratio {ratio:.3g} (limit {limit:.3g}, {verdict})",
        flush=True,
    )
