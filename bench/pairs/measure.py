"""Times both sides of each pair without a profiler, and records the side with the problem."""

import os
import statistics
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import WAVEPROF, run

HERE = Path(__file__).resolve().parent
CASES_IN_A_BARE_PROCESS = 2
WARMING_AT_ONCE = 4
BURST_NS = 60_000_000
SIDE_NS = 1_200_000_000
MOST_ROUNDS = 11
# With fewer, the wait between two bursts would count as a step of the steady state.
FEWEST_STEPS = 12
# It takes this many to use up what a loader's workers have prepared meanwhile.
PREFETCHED_STEPS = 20

Times = dict[str, dict[str, float]]


class Worker:
    def __init__(self, tool: list[object], names: list[str], stack: ExitStack) -> None:
        command = [str(word) for word in [*tool, sys.executable, HERE / "worker.py", *names]]
        pipe = subprocess.PIPE
        env = {**os.environ, "OMP_NUM_THREADS": "1"}  # they all build their models at once
        self.process = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1, env=env)
        )
        self.lock = threading.Lock()

    def ask(self, *words: object) -> int:
        """A ValueError if the worker failed."""
        assert self.process.stdin and self.process.stdout
        with self.lock:
            print(*words, file=self.process.stdin)
            return int(self.process.stdout.readline())

    def finish(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()


# By the key of its time: a process, and the name of the case in it.
Sides = dict[str, tuple[Worker, str]]


def time_sides(sides: Sides) -> dict[str, float]:
    """In turns, so that a change in the host's load falls on all alike."""
    for worker, name in sides.values():
        worker.ask("run", name, 2)
    rough = {key: worker.ask("run", name, 1) for key, (worker, name) in sides.items()}
    burst_ns = max(BURST_NS, FEWEST_STEPS * rough["before_ns"])
    rounds = min(max(SIDE_NS // burst_ns, 1), MOST_ROUNDS)
    times: dict[str, list[float]] = {key: [] for key in sides}
    for _ in range(rounds):
        for key, (worker, name) in sides.items():
            steps = max(FEWEST_STEPS if rounds > 1 else 8, BURST_NS // rough[key])
            if name.endswith("loader-fixed"):
                worker.ask("run", name, PREFETCHED_STEPS)
            times[key].append(worker.ask("run", name, steps) / steps)
    for worker, name in sides.values():
        worker.ask("free", name)
    return {key: statistics.median(each) for key, each in times.items()}


def start_workers(names: list[str], folder: Path, stack: ExitStack) -> dict[str, Sides]:
    pairs: dict[str, Sides] = {}
    groups = -(-len(names) // CASES_IN_A_BARE_PROCESS)
    for group in (names[first::groups] for first in range(groups)):
        bare = Worker([], [name + side for name in group for side in ("", "-fixed")], stack)
        for name in group:
            record = [WAVEPROF, "record", "-q", "-d", folder / name, "--"]
            pairs[name] = {
                "before_ns": (bare, name),
                "recorded_ns": (Worker(list(record), [name], stack), name),
                "after_ns": (bare, name + "-fixed"),
            }
    return {name: pairs[name] for name in names}


def measure_models(names: list[str], folder: Path) -> Times:
    """All processes get ready side by side, and none starts or ends while one is timed."""
    times: Times = {}
    with ExitStack() as stack:
        pairs = start_workers(names, folder, stack)
        with ThreadPoolExecutor(WARMING_AT_ONCE) as pool:
            started = {
                pair: [pool.submit(worker.ask, "start", name) for worker, name in sides.values()]
                for pair, sides in pairs.items()
            }
        for pair, sides in pairs.items():
            try:
                for start in started[pair]:
                    start.result()
                times[pair] = time_sides(sides)
            except ValueError:
                pass  # the worker has said why
            print(pair, times.get(pair, "failed"), flush=True)
        for sides in pairs.values():
            for worker, _ in sides.values():
                worker.finish()
    return times


def measure_kernels(names: list[str], folder: Path) -> Times:
    program = folder / "kernels.bin"
    run("nvcc", "-O2", "-arch=native", "-std=c++17", HERE / "kernels.cu", "-o", program)
    printed = run(program, "time", *(name + side for name in names for side in ("", "-fixed")))
    ns = [float(word) for word in printed.stdout.split()]
    run(WAVEPROF, "profile", "--no-roof", "-d", folder / "kernels", "--", program, "once", *names)
    ncu = ["ncu", "--set", "full", "--clock-control", "none", "--csv"]
    (folder / "ncu.csv").write_text(run(*ncu, program, "once", *names).stdout)
    program.unlink()
    return {
        name: {"before_ns": before, "after_ns": after}
        for name, before, after in zip(names, ns[::2], ns[1::2], strict=True)
    }
