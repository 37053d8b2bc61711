#!/usr/bin/env python3
"""What sampling at 1 kHz adds to a CPU-bound program, beside `perf record --call-graph dwarf`."""

import statistics
import tempfile
import time
from functools import partial

from harness import PROGRAMS, WAVEPROF, medians, report, run

WORKLOAD = PROGRAMS / "bench-sampled"


def overhead(record: list[object], folder: str) -> None:
    perf = ["perf", "record", "-q", "-F1000", "--call-graph=dwarf", "-o", f"{folder}/perf.data"]
    commands: dict[str, list[object]] = {
        "alone": [WORKLOAD],
        "floor": [WORKLOAD, "interrupted"],
        "waveprof": [*record, "--", WORKLOAD],
        "perf": [*perf, "--", WORKLOAD],
    }
    in_program: dict[str, list[float]] = {name: [] for name in commands}

    def measure(name: str) -> float:
        result = run(*commands[name], env={"HOME": folder})  # perf keeps a cache there
        taken, undisturbed = map(float, result.stdout.split())
        in_program[name].append(taken / undisturbed)
        return result.seconds / undisturbed

    whole = medians({name: partial(measure, name) for name in commands}, rounds=3)
    inside = {name: statistics.median(values) for name, values in in_program.items()}
    for what, times in (("the whole command", whole), ("the program's own work", inside)):
        added = {name: 100 * (value / times["alone"] - 1) for name, value in times.items()}
        peer = max(added["perf"], 0.01)  # noise must not turn the ratio negative, and so "met"
        report(f"added to {what}", added["waveprof"], "perf record", peer, "%", 0.5)
    print(f"added by a 1 kHz interrupt that does nothing: {added['floor']:.3g} %")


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
        overhead(record, folder)
        start_and_finish(record)


if __name__ == "__main__":
    main()
