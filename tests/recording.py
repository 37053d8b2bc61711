"""Helpers for tests that record the programs of tests/agent."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from support import PROGRAMS, WAVEPROF, by_name, summary, waveprof

SCENARIOS = PROGRAMS / "scenarios"


def record(*scenario, flags=(), folder="capture", **options):
    return waveprof("record", "-d", folder, *flags, "--", SCENARIOS, *scenario, **options)


def range_counts(folder="capture"):
    return {name: row["calls"] for name, row in by_name(summary(folder)["ranges"]).items()}


@contextlib.contextmanager
def recording(*scenario, flags=(), folder="capture"):
    """A launcher in a process group of its own, of which nothing outlives the block."""
    launcher = subprocess.Popen(
        [WAVEPROF, "record", "-d", folder, *flags, "--", SCENARIOS, *scenario],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        yield launcher
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(launcher.pid, signal.SIGKILL)
        launcher.communicate()


def progress():
    """How many ranges the `endless` scenario has closed."""
    file = Path("progress")
    return int.from_bytes(file.read_bytes(), "little") if file.exists() else 0
