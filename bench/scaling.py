#!/usr/bin/env python3
"""Shows how each command's CPU time grows when an input has ten times as much of one thing.

A ratio of 10 is linear and 100 is quadratic. Sorting and caches add a little, so the limit is 20.
The CSV files are constructed, with a kernel launched in each range, and the rocpd and JSON files
are converted from them. The captures are real recordings of this script, without a GPU.
"""

import argparse
import csv
import ctypes
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, WAVEPROF, report, run

SIZES = {"processes": 100, "threads": 5000, "overlapping": 10_000, "never-ended": 10_000}
KINDS = ["csv", "rocpd", "json", "capture"]
LIMIT = 20
LEAST_SECONDS = 0.01  # the kernel counts CPU time in ticks, so less than this is mostly noise
PID = 1000

JOIN = (
    "SELECT count(*), sum(k.duration) FROM kernels k "
    "JOIN regions r ON r.guid = k.guid AND r.stack_id = k.stack_id"
)
COMMANDS = {
    "summary": ["summary", "--json"],
    "report": ["report", "-o", "out/report.html"],
    "diff": ["diff", "{input}"],
    "query": ["query", "-q", JOIN],
    "merge": ["merge", "-d", "out"],
    **{
        name: ["convert", "-f", name, "-d", "out"]
        for name in ("pftrace", "rocpd", "csv", "json", "otf2", "folded")
    },
    "--start": ["summary", "--json", "--start", "10%"],
    "--range": ["summary", "--json", "--range", "request"],
    "--rank": ["summary", "--json", "--rank", "0"],
    "--pid": ["summary", "--json", "--pid", "0-4194304"],
    "--tid": ["summary", "--json", "--tid", "0-4194304"],
    "--gpu": ["summary", "--json", "--gpu", "0-7"],
}
NEED_A_GPU = {"folded", "--gpu"}
NEED_RANKS = {"--rank"}

API_HEADER = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
KERNEL_HEADER = (
    "Kind Agent_Id Queue_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id "
    "Start_Timestamp End_Timestamp"
)


class Range(NamedTuple):
    pid: int
    tid: int
    start: int
    end: int


def ranges_of(dimension: str, count: int) -> Iterator[Range]:
    for i in range(count):
        start = 1000 * (i + 1)
        if dimension == "processes":
            yield Range(PID + i, PID + i, start, start + 900)
        elif dimension == "threads":
            yield Range(PID, PID + i, start, start + 900)
        elif dimension == "overlapping":
            yield Range(PID, PID, start, start + 500 * count)
        else:
            yield Range(PID, PID, start, 1000 * (count + 1))


def write_csv(folder: Path, dimension: str, count: int) -> None:
    files: dict[str, list[list[object]]] = {}
    for i, (pid, tid, start, end) in enumerate(ranges_of(dimension, count)):
        launch = 2 * i + 2
        files.setdefault(f"{pid}_marker_api", []).append(
            ["MARKER_CORE_RANGE_API", "request", pid, tid, launch - 1, start, end]
        )
        files.setdefault(f"{pid}_hip_api", []).append(
            ["HIP_RUNTIME_API", "hipLaunchKernel", pid, tid, launch, start + 10, start + 20]
        )
        files.setdefault(f"{pid}_kernel", []).append(
            ["KERNEL_DISPATCH", 1, 1, tid, i + 1, 1, "serve", launch, start + 30, start + 500]
        )
    folder.mkdir()
    for name, rows in files.items():
        header = KERNEL_HEADER if name.endswith("kernel") else API_HEADER
        with (folder / f"{name}_trace.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header.split(), *rows])


def be_recorded(dimension: str, count: int) -> None:
    roctx = ctypes.CDLL(str(BUILD / "lib/waveprof/compat/lib/librocprofiler-sdk-roctx.so"))

    def serve() -> None:
        roctx.roctxRangePushA(b"request")
        roctx.roctxRangePop()

    started: list[int] = []
    for i in range(count):
        if dimension == "processes":
            if os.fork() == 0:
                serve()
                os._exit(0)
            os.wait()
        elif dimension == "threads":
            thread = threading.Thread(target=serve)
            thread.start()
            thread.join()
        elif dimension == "overlapping":
            started.append(roctx.roctxRangeStartA(b"request"))
            if i >= count // 2:
                roctx.roctxRangeStop(ctypes.c_uint64(started[i - count // 2]))
        else:
            roctx.roctxRangePushA(b"request")
            roctx.roctxRangeStartA(b"request")


def make_input(kind: str, dimension: str, count: int) -> Path:
    path = Path(f"{dimension}-{count}-{kind}")
    if path.exists():
        return path
    if kind == "csv":
        write_csv(path, dimension, count)
    elif kind == "capture":
        program = [sys.executable, __file__, "--be-recorded", dimension, count]
        record = [WAVEPROF, "record", "-q", "--no-sampling", "-d", path, "--"]
        run(*record, *program, env={"OMPI_COMM_WORLD_RANK": "0"})
    else:
        run(WAVEPROF, "convert", make_input("csv", dimension, count), "-f", kind, "-d", path)
    return path


def cpu_seconds(command: str, path: Path, rounds: int) -> float:
    name, *flags = (word.format(input=path) for word in COMMANDS[command])
    times = []
    for _ in range(rounds):
        times.append(run(WAVEPROF, name, path, *flags).cpu_seconds)
        shutil.rmtree("out", ignore_errors=True)
    return min(times)


def measure(kind: str, dimension: str, commands: list[str], scale: float, rounds: int) -> None:
    count = int(SIZES[dimension] * scale)
    small, large = (make_input(kind, dimension, size) for size in (count, 10 * count))
    for command in commands:
        if command in (NEED_A_GPU if kind == "capture" else NEED_RANKS):
            continue
        base = max(cpu_seconds(command, small, rounds), LEAST_SECONDS)
        what = f"{command}, {kind}, {10 * count:,} {dimension}"
        report(what, cpu_seconds(command, large, rounds), f"{count:,}", base, "s", LIMIT)


def main() -> None:
    if sys.argv[1:2] == ["--be-recorded"]:
        be_recorded(sys.argv[2], int(sys.argv[3]))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--only", nargs="+", help="commands, formats, or flags without dashes")
    parser.add_argument("--scale", type=float, default=1, help="a factor for every size")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    commands = [c for c in COMMANDS if not arguments.only or c.lstrip("-") in arguments.only]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for dimension in arguments.dimensions:
            for kind in arguments.kinds:
                measure(kind, dimension, commands, arguments.scale, arguments.rounds)


if __name__ == "__main__":
    main()
