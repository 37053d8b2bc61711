"""The roofline's measured ceilings against a device copy and the vendor's BF16 matrix product.

Needs a GPU, and PyTorch for the peers.
"""

import csv
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from harness import WAVEPROF, run

SIDE = 8192


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(11):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return float(min(times))


def compare(what: str, ours: float, peer_name: str, peer: float, unit: str, least: float) -> None:
    verdict = "met" if ours >= least * peer else "MISSED"
    print(
        f"{what}: {ours:.0f} {unit}; {peer_name}: {peer:.0f} {unit}; "
        f"ratio {ours / peer:.3g} (at least {least}, {verdict})"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(run(WAVEPROF, "profile", "--bench-only", "-d", folder).stdout)
        (ceilings,) = csv.DictReader(Path(folder, "roofline.csv").read_text().splitlines())
    source = torch.ones(1 << 29, device="cuda")
    destination = torch.empty_like(source)
    copy = 2 * source.nbytes / best_seconds(lambda: destination.copy_(source)) / 1e9
    matrix = torch.randn(SIDE, SIDE, device="cuda", dtype=torch.bfloat16)
    product = 2 * SIDE**3 / best_seconds(lambda: matrix @ matrix) / 1e9
    print(torch.cuda.get_device_name())
    compare("DRAM ceiling", float(ceilings["HBMBw"]), "device copy", copy, "GB/s", 0.9)
    compare(
        "BF16 ceiling", float(ceilings["MFMABF16Flops"]), "matrix product", product, "GFLOP/s", 0.85
    )


if __name__ == "__main__":
    main()
