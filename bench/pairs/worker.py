"""Builds some models, and then runs their steps on request, so that processes can take turns.

usage: worker.py NAME[-fixed]...

Each line of its input is `start NAME`, `run NAME STEPS` or `free NAME`, and is answered with a
line: the nanoseconds that it took, or `failed`.
"""

import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/models"))
from more_cases import CASES

starts = {
    name: CASES[name.removesuffix("-fixed")][2](name.endswith("-fixed")) for name in sys.argv[1:]
}
steps: dict[str, Callable[[], object]] = {}
CORES = os.sched_getaffinity(0)


def obey(verb: str, name: str, count: str = "2") -> int:
    # The processes take turns, so they can share a core. On a busy host some cores are much slower.
    os.sched_setaffinity(0, {max(CORES)} if verb == "run" else CORES)
    if verb == "start":
        steps[name] = starts[name]()
    torch.cuda.profiler.start()
    began = time.perf_counter_ns()
    if verb == "free":
        del steps[name], starts[name]
    else:
        for _ in range(int(count)):
            steps[name]()
    torch.cuda.synchronize()
    took = time.perf_counter_ns() - began
    torch.cuda.profiler.stop()  # the wait for the next turn is no part of a step
    if verb != "run":
        torch.cuda.empty_cache()
    return took


torch.cuda.mem_get_info()
for line in sys.stdin:
    try:
        print(obey(*line.split()), flush=True)
    except Exception:
        traceback.print_exc()
        print("failed", flush=True)
