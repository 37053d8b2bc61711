#!/usr/bin/env python3
"""Reads a capture of 1 GB under `ulimit -d` of 2 GB. usage: large_capture.py raw|finished [NAME...]

The raw one is a real recording of 65 million ranges whose launcher was killed. The finished one is
simulated: 152 million launches on 8 ranks. Whole exports take minutes and tens of GB in $TMPDIR.
Peak memory includes the pages of files, which the kernel can drop and the cap does not count.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROGRAMS, WAVEPROF, run

CAP_KIBIBYTES = 2_000_000_000 // 1024
WINDOW = "--start 50% --end 50.5%"
COMMANDS = {
    "summary": "summary capture",
    "diff": "diff capture capture",
    "report": "report capture -o out/report.html",
    "window": f"convert capture {WINDOW} -d out -f pftrace csv json otf2 rocpd",
    "query": "query capture -q 'SELECT count(*) FROM regions'",
    **{name: f"convert capture -d out -f {name}" for name in ("pftrace", "csv", "json", "otf2")},
}


def raw(capture: Path) -> None:
    program = f"{PROGRAMS / 'scenarios'} many 65000000; kill -9 $PPID"
    subprocess.run([WAVEPROF, "record", "--no-sampling", "-d", capture, "--", "sh", "-c", program])


def finished(capture: Path) -> None:
    run(PROGRAMS / "simulate-capture", capture, 8, 19_000_000)


def measure(folder: Path, command: str) -> None:
    result = run("sh", "-c", f"cd {folder} && ulimit -d {CAP_KIBIBYTES} && {WAVEPROF} {command}")
    cost = f"{result.cpu_seconds:.3g} s of CPU time, {result.peak_megabytes:.0f} MB at the peak"
    print(f"{command}: {cost}", flush=True)
    shutil.rmtree(folder / "out", ignore_errors=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {*COMMANDS}:
        sys.exit(f"{__doc__}The names are {', '.join(COMMANDS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        capture = Path(scratch, "capture")
        {"raw": raw, "finished": finished}[sys.argv[1]](capture)
        size = sum(path.stat().st_size for path in capture.iterdir())
        print(f"A {sys.argv[1]} capture of {size / 1e9:.2f} GB", flush=True)
        for name in sys.argv[2:] or COMMANDS:
            measure(capture.parent, COMMANDS[name])
