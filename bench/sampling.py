#!/usr/bin/env python3
"""What sampling at 1 kHz adds to a CPU-bound program, beside `perf record --call-graph dwarf`."""

import statistics
import sys
import tempfile
import time
from functools import partial

from harness import PROGRAMS, ROOT, WAVEPROF, medians, report, run

NATIVE: list[object] = [PROGRAMS / "bench-sampled"]
PYTHON: list[object] = [sys.executable, ROOT / "bench" / "sampling" / "workload.py"]
WAITING = ROOT / "bench" / "sampling" / "waiting.py"
MOST_ADDED_PERCENT = 2


def overhead(language: str, workload: list[object], record: list[object], folder: str) -> None:
    perf = ["perf", "record", "-q", "-F1000", "--call-graph=dwarf", "-o", f"{folder}/perf.data"]
    commands: dict[str, list[object]] = {
        "alone": workload,
        "waveprof": [*record, "--", *workload],
        "perf": [*perf, "--", *workload],
        "waveprof --off-cpu false": [*record, "--off-cpu", "false", "--", *workload],
        "waveprof without perf events": [PROGRAMS / "host-without-perf", *record, "--", *workload],
    }
    if workload is NATIVE:
        commands["a 1 kHz interrupt that does nothing"] = [*workload, "interrupted"]
    in_program: dict[str, list[float]] = {name: [] for name in commands}

    def measure(name: str) -> float:
        result = run(*commands[name], env={"HOME": folder})  # perf keeps a cache there
        taken, undisturbed = map(float, result.stdout.split())
        in_program[name].append(taken / undisturbed)
        return result.seconds / undisturbed

    def percent_added(times: dict[str, float]) -> dict[str, float]:
        # Noise must not turn a ratio negative, and so "met".
        return {name: max(100 * (each / times["alone"] - 1), 0.01) for name, each in times.items()}

    whole = percent_added(medians({name: partial(measure, name) for name in commands}, rounds=7))
    own = percent_added({name: statistics.median(each) for name, each in in_program.items()})
    for what, added in ("the whole command", whole), ("the program's own work", own):
        title = f"{language}, added to {what}"
        report(title, added["waveprof"], "perf record", added["perf"], "%", 1)
    report(title, own["waveprof"], "the target", MOST_ADDED_PERCENT, "%", 1)
    for name in list(commands)[3:]:
        print(f"{title} by {name}: {own[name]:.3g} %")


def waiting(record: list[object]) -> None:
    """The launcher's CPU time for threads that wait all the time, which is the worst case."""

    def launchers_share(threads: int, *flags: str) -> float:
        result = run(*record, *flags, "--", sys.executable, WAITING, threads)
        return 100 * (result.cpu_seconds - float(result.stdout)) / result.seconds

    for threads in 1, 64:
        shares = medians(
            {
                "default": partial(launchers_share, threads),
                "off": partial(launchers_share, threads, "--off-cpu", "false"),
            },
            rounds=3,
        )
        title = f"the launcher's share of a CPU, with {threads} waiting among 200 idle threads"
        report(title, shares["default"], "--off-cpu false", shares["off"], "%", 2)


def start_and_finish(record: list[object]) -> None:
    def after_a_rest(*command: object) -> float:
        # The kernel switches perf's scheduler hooks off a second after their last use, and
        # switching them on again is the largest part of the start.
        time.sleep(1.1)
        return run(*command).seconds * 1e3

    milliseconds = medians(
        {
            "alone": lambda: run("true").seconds * 1e3,
            "cold": lambda: after_a_rest(*record, "--", "true"),
            "warm": lambda: run(*record, "--", "true").seconds * 1e3,
        },
        rounds=3,
    )
    for name in ("cold", "warm"):
        print(
            f"start and finish, {name}: {milliseconds[name] - milliseconds['alone']:.3g} ms added"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record: list[object] = [WAVEPROF, "record", "-q", "--overwrite", "-d", f"{folder}/capture"]
        overhead("C", NATIVE, record, folder)
        overhead("Python", PYTHON, record, folder)
        waiting(record)
        start_and_finish(record)


if __name__ == "__main__":
    main()
