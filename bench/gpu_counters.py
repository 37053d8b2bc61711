"""The same counters on the same 200 kernels as ncu. Needs an NVIDIA GPU, nvcc and ncu."""

import shutil
import tempfile
from pathlib import Path

from harness import ROOT, WAVEPROF, medians, report, run

SETS = {
    "one pass": ["dram__bytes_read.sum", "smsp__inst_executed.sum"],
    "two passes": ["dram__bytes_read.sum", "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"],
}


def compare(folder: Path, title: str, counters: list[str]) -> None:
    program = [folder / "textbook", 200, "triad"]
    ncu = ["ncu", "--clock-control", "none", "--metrics", ",".join(counters)]

    def ours() -> float:
        shutil.rmtree(folder / "capture", ignore_errors=True)
        flags = ["-d", folder / "capture", "--pmc", *counters]
        return run(WAVEPROF, "record", *flags, "--", *program).seconds

    times = medians({"ours": ours, "ncu": lambda: run(*ncu, *program).seconds}, rounds=1)
    report(f"200 kernels, {title}", times["ours"], "ncu", times["ncu"], "s", 0.5)


with tempfile.TemporaryDirectory() as scratch:
    source = ROOT / "tests/cuda/programs/textbook.cu"
    run("nvcc", "-O2", "-arch=native", source, "-o", Path(scratch) / "textbook")
    for name, names in SETS.items():
        compare(Path(scratch), name, names)
