#!/usr/bin/env python3
"""Times `report --json` of a large PyTorch trace beside md5sum, and shows its peak memory.

The trace is constructed, in the layout and with the mix of events that torch.profiler writes for
training with shapes and Python stacks: steps of forward and backward operators, each with a kernel.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import WAVEPROF, Run, medians, report, run

HEADER = """{
  "schemaVersion": 1,
  "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132, "warpSize": 32}],
  "traceEvents": ["""
MAIN_THREAD = 4242
AUTOGRAD_THREAD = 4260
OPERATORS_PER_PASS = 500
OPERATOR_MICROSECONDS = 40


def event(category: str, name: str, tid: int, start: int, duration: int, arguments: str) -> str:
    return f"""
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {MAIN_THREAD}, "tid": {tid},
    "ts": {start}.125, "dur": {duration}.250,
    "args": {{
      {arguments}
    }}
  }},"""


def arrow(phase: str, number: int, tid: int, start: int) -> str:
    return f"""
  {{
    "ph": "{phase}", "id": {number}, "pid": {MAIN_THREAD}, "tid": {tid}, "ts": {start}.125,
    "cat": "ac2g", "name": "ac2g"
  }},"""


def operator(number: int, start: int) -> Iterator[str]:
    is_backward = number // OPERATORS_PER_PASS % 2 == 1
    tid = AUTOGRAD_THREAD if is_backward else MAIN_THREAD
    kind = number % 50
    ids = f'"External id": {number},"Record function id": 0, "Ev Idx": {number}'
    inputs = (
        f'{ids}, "Concrete Inputs": ["", ""], "Input type": ["c10::BFloat16", "c10::BFloat16"], '
        f'"Input Strides": [[768, 1], [1, 768]], "Input Dims": [[{64 * kind}, 768], [768, 768]]'
    )
    if is_backward:
        node = f'{ids}, "Sequence number": {number - OPERATORS_PER_PASS}, "Fwd thread id": 1'
        wrapper = f"autograd::engine::evaluate_function: Op{kind}Backward0"
        yield event("cpu_op", wrapper, tid, start, 34, node)
        yield event("cpu_op", f"Op{kind}Backward0", tid, start + 1, 32, node)
    else:
        for depth in range(4):
            frame = f"torch/nn/modules/module.py({1500 + depth}): _call_impl"
            python_ids = f'"Python parent id": {number}, "Python id": {number}, "Ev Idx": {number}'
            yield event("python_function", frame, tid, start + depth, 36 - 2 * depth, python_ids)
        inputs += f', "Sequence number": {number}, "Fwd thread id": 0'
    yield event("cpu_op", f"aten::op{kind}", tid, start + 5, 20, inputs)
    yield event("cpu_op", "aten::empty", tid, start + 6, 2, inputs)
    call = f'"External id": {number}, "cbid": 211, "correlation": {number + 1}'
    yield event("cuda_runtime", "cudaLaunchKernel", tid, start + 10, 6, call)
    yield arrow("s", number, tid, start + 10)
    name = f"void at::native::elementwise_kernel<4, at::native::Functor{kind}<float> >(int, float*)"
    launch = (
        f'"External id": {number}, "queued": 0, "device": 0, "context": 1, "stream": 7, '
        f'"correlation": {number + 1}, "registers per thread": 32, "shared memory": 0, '
        '"blocks per SM": 7.75, "warps per SM": 31.03, "grid": [1024, 1, 1], '
        '"block": [128, 1, 1], "est. achieved occupancy %": 48'
    )
    yield event("kernel", name, 7, start + 20, 2 + kind // 2, launch)
    yield arrow("f", number, 7, start + 20)


def write_trace(path: Path, size: float) -> None:
    step_microseconds = 2 * OPERATORS_PER_PASS * OPERATOR_MICROSECONDS
    with path.open("w") as file:
        file.write(HEADER)
        step = 0
        while file.tell() < size:
            start = 1_419_247_333_000 + step * step_microseconds
            name = f"ProfilerStep#{step}"
            file.write(
                event("user_annotation", name, MAIN_THREAD, start, step_microseconds - 1, "")
            )
            for i in range(2 * OPERATORS_PER_PASS):
                number = step * 2 * OPERATORS_PER_PASS + i
                file.writelines(operator(number, start + i * OPERATOR_MICROSECONDS))
            step += 1
        file.write('\n  {"name": "Record Window End", "ph": "i", "s": "g", "ts": 0}\n  ]\n}')


def compare(path: Path, rounds: int) -> None:
    runs: list[Run] = []

    def find() -> float:
        runs.append(run(WAVEPROF, "report", path, "--json"))
        return runs[-1].seconds

    seconds = medians({"ours": find, "md5sum": lambda: run("md5sum", path).seconds}, rounds)
    gigabytes = path.stat().st_size / 1e9
    what = f"{len(json.loads(runs[0].stdout)['findings'])} findings in {gigabytes:.2f} GB"
    report(what, seconds["ours"], "md5sum", seconds["md5sum"], "s", 4)
    peak = max(done.peak_megabytes for done in runs)
    report("peak memory", peak, "the file", gigabytes * 1000, "MB", 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="time these instead")
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the input, to use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        constructed = (arguments.keep or Path(scratch)) / f"pytorch_{arguments.gigabytes:g}.json"
        if not arguments.files and not constructed.exists():
            constructed.parent.mkdir(exist_ok=True)
            write_trace(constructed, arguments.gigabytes * 1e9)
        for path in arguments.files or [constructed]:
            compare(path, arguments.rounds)


if __name__ == "__main__":
    main()
