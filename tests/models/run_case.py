"""Runs one case for a few steps, and prints how long a steady one took, as JSON.

    run_case.py NAME[-fixed] [FOLDER COUNT]
    run_case.py --flops NAME...     prints what FlopCounterMode counts in a step

With a folder, COUNT runs that start together get ready side by side, then take turns on the GPU.
"""

import fcntl
import json
import sys
import time
from pathlib import Path

import torch
from cases import CASES
from torch.utils.flop_counter import FlopCounterMode

WARM_STEPS = 3
TIMED_STEPS = 4
TIMED_STEPS_IF_COMPILED = 9


def wait_for_turn(name, folder, count):
    (folder / f"{name}.ready").touch()
    while len(list(folder.glob("*.ready"))) < count:
        time.sleep(0.2)
    lock = open(folder / "lock", "w")  # noqa: SIM115 - held until the process ends
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def count_flops(names):
    counts = {}
    for name in names:
        step = CASES[name.removesuffix("-fixed")][2](name.endswith("-fixed"))()
        with FlopCounterMode(display=False) as counter:
            step()
        counts[name] = counter.get_total_flops()
    print(json.dumps(counts))


def main(name, folder=None, count=0):
    _, compiles, build = CASES[name.removesuffix("-fixed")]
    start = build(name.endswith("-fixed"))
    torch.cuda.mem_get_info()
    if compiles:  # which takes long, and needs little of the GPU
        step = start()
        step()
    lock = folder and wait_for_turn(name, Path(folder), int(count))
    if not compiles:
        step = start()
    for _ in range(WARM_STEPS - compiles):
        step()
    torch.cuda.synchronize()
    timed = TIMED_STEPS_IF_COMPILED if compiles else TIMED_STEPS
    began = time.perf_counter_ns()
    for _ in range(timed):
        step()
    torch.cuda.synchronize()
    step_ns = (time.perf_counter_ns() - began) // timed
    print(json.dumps({"steps": WARM_STEPS + timed, "step_ns": step_ns}))
    del step, start
    torch.cuda.empty_cache()
    if lock:
        lock.close()


if __name__ == "__main__":
    count_flops(sys.argv[2:]) if sys.argv[1] == "--flops" else main(*sys.argv[1:])
