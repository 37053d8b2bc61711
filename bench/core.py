#!/usr/bin/env python3
"""What ranges cost, and how memory and time grow with a capture. usage: core.py [NAME...]"""

import sys
import tempfile
from pathlib import Path

from harness import PROGRAMS, WAVEPROF, medians, report, run

SIMULATE = PROGRAMS / "simulate-capture"


def ranges(folder: Path) -> None:
    program, count = PROGRAMS / "range-cost", 2_000_000
    record = [WAVEPROF, "record", "-q", "--no-sampling", "--overwrite", "-d", folder, "--"]
    cost = medians(
        {
            "floor": lambda: float(run(program, "floor", count).stdout),
            "roctx": lambda: float(run(*record, program, "roctx", count).stdout),
        }
    )
    report("ROCTx push and pop", cost["roctx"], "floor", cost["floor"], "ns", 2)


def agent_memory(folder: Path) -> None:
    program = [PROGRAMS / "scenarios", "memory", 30_000_000]
    alone = int(run(*program).stdout)
    recorded = int(run(WAVEPROF, "record", "-q", "-d", folder, "--", *program).stdout)
    report("Agent memory after 30 million ranges", (recorded - alone) / 1000, "budget", 65, "MB", 1)


def summary_memory(folder: Path) -> None:
    run(SIMULATE, folder, 1, 50_000_000)
    summary = run(WAVEPROF, "summary", folder)
    report("summary of 100 million events", summary.peak_megabytes, "budget", 1000, "MB", 1)
    print(f"It took {summary.cpu_seconds:.3g} s of CPU time.")


def rank_scaling(folder: Path) -> None:
    for ranks in (128, 1024):
        run(SIMULATE, folder / str(ranks), ranks, 5000)

    def per_rank(ranks: int) -> float:
        return run(WAVEPROF, "summary", folder / str(ranks)).cpu_seconds / ranks * 1000

    cost = medians({"few": lambda: per_rank(128), "many": lambda: per_rank(1024)})
    report("summary of 1,024 ranks, for each", cost["many"], "of 128", cost["few"], "ms", 1.25)


BENCHMARKS = [ranges, agent_memory, summary_memory, rank_scaling]

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if len(sys.argv) == 1 or benchmark.__name__ in sys.argv:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
