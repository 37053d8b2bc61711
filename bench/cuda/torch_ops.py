"""usage: torch_ops.py COUNT [torch|export|proton]

Runs COUNT small operators, under the named profiler if any. Prints the microseconds for each, and
the seconds that `export` took to stop torch.profiler and write its trace."""

import sys
import tempfile
import time

import torch


def microseconds_per_operator(count: int) -> float:
    x = torch.ones(32, device="cuda")
    for _ in range(2000):
        x.add_(1)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        x.add_(1)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count * 1e6


def main(count: int, profiler: str, folder: str) -> None:
    if profiler == "proton":
        from triton import profiler as proton

        proton.start(f"{folder}/proton")
        print(microseconds_per_operator(count))
        proton.finalize()
    elif profiler in ("torch", "export"):
        session = torch.profiler.profile()
        session.start()
        print(microseconds_per_operator(count))
        start = time.perf_counter()
        session.stop()
        if profiler == "export":
            session.export_chrome_trace(f"{folder}/trace.json")
            print(time.perf_counter() - start)
    else:
        print(microseconds_per_operator(count))


with tempfile.TemporaryDirectory() as scratch:
    main(int(sys.argv[1]), "".join(sys.argv[2:]), scratch)
