"""What `waveprof instrument` costs, beside `uftrace record -P .` in the same run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import PROGRAMS, WAVEPROF, Run, medians, report, run

CALLS = 1_000_000
CALL_COST = PROGRAMS / "probes-call-cost"
PYTHON = ["/usr/bin/python3", "-V"]


def recorder(folder: Path, *tool: object) -> Callable[..., Run]:
    def record(*command: object) -> Run:
        shutil.rmtree(folder, ignore_errors=True)
        return run(*tool, "-d", folder, *command)

    return record


def bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def one_call(folder: Path) -> None:
    ours = recorder(folder / "ours", WAVEPROF, "instrument", "-q")
    totals = recorder(folder / "totals", WAVEPROF, "instrument", "-q", "--profile-only")
    uftrace = recorder(folder / "uftrace", "uftrace", "record", "-P", ".")
    nanoseconds = medians(
        {
            "plain": lambda: float(run(CALL_COST, CALLS).stdout),
            "floor": lambda: float(run(CALL_COST, CALLS, "floor").stdout),
            "ours": lambda: float(ours(CALL_COST, CALLS).stdout),
            "totals": lambda: float(totals(CALL_COST, CALLS).stdout),
            "uftrace": lambda: float(uftrace(CALL_COST, CALLS).stdout),
        }
    )
    added = {name: value - nanoseconds["plain"] for name, value in nanoseconds.items()}
    report("added to a call", added["ours"], "uftrace", added["uftrace"], "ns", 0.4)
    report("added to a call", added["ours"], "the floor", added["floor"], "ns", 1.3)
    report("with --profile-only", added["totals"], "uftrace", added["uftrace"], "ns", 0.4)
    stored = bytes_in(folder / "ours") / CALLS
    report("stored for a call", stored, "uftrace", bytes_in(folder / "uftrace") / CALLS, "B", 0.5)


def whole_commands(folder: Path) -> None:
    ours = recorder(folder / "ours", WAVEPROF, "instrument")
    uftrace = recorder(folder / "uftrace", "uftrace", "record", "-P", ".")

    def compare(what: str, limit: float, *command: object) -> None:
        seconds = medians(
            {"ours": lambda: ours(*command).seconds, "uftrace": lambda: uftrace(*command).seconds}
        )
        report(what, seconds["ours"], "uftrace", seconds["uftrace"], "s", limit)

    compare(f"whole command, {CALLS:,} calls", 1, CALL_COST, CALLS)
    ours(*PYTHON)
    compare("start-up on CPython, with its plan cached", 0.25, *PYTHON)
    ours = recorder(folder / "ours", WAVEPROF, "instrument", "--no-cache")
    compare("start-up on CPython, the first time", 0.25, *PYTHON)


def main() -> None:
    if not shutil.which("uftrace"):
        sys.exit("this benchmark needs uftrace")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        one_call(Path(folder))
        whole_commands(Path(folder))


if __name__ == "__main__":
    main()
