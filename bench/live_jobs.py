"""Attaching to a running PyTorch job, and monitoring one. Needs an NVIDIA GPU, PyTorch and
transformers.

usage: live_jobs.py FOLDER [cycles] [cost]

The recordings stay in FOLDER."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import ROOT, WAVEPROF, report, run

CYCLES = int(os.environ.get("CYCLES", "100"))


def attach(pid: int, capture: Path, seconds: float, *flags: str) -> list[str]:
    words = [WAVEPROF, "record", "-q", "-p", pid, "-d", capture, "--duration", seconds, *flags]
    return [str(word) for word in words]


def first_kernel_ns(capture: Path) -> int:
    query = ["query", capture, "--format", "csv", "-q", "SELECT min(start) FROM kernels"]
    return int(run(WAVEPROF, *query).stdout.split()[1])


def resources_of(pid: int) -> str:
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    files = len(os.listdir(f"/proc/{pid}/fd"))
    return f"{status['Threads'].strip()} threads, {files} files, {status['VmRSS'].strip()}"


def cycles(folder: Path) -> None:
    command = [sys.executable, str(ROOT / "bench/cuda/graph_training.py")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout is not None and job.stdout.readline() == "ready\n"
        print("before:", resources_of(job.pid))
        asked_ns = []
        try:
            for cycle in range(CYCLES):
                asked_ns.append(time.clock_gettime_ns(time.CLOCK_BOOTTIME))
                run(*attach(job.pid, folder / f"cycle{cycle}", 0.3))
                if cycle in (0, CYCLES - 1):
                    print(f"after {cycle + 1}:", resources_of(job.pid), flush=True)
        finally:
            job.terminate()
        print("the job ended with", job.stdout.read().strip(), "and status", job.wait())
    waits = []
    for cycle, asked in enumerate(asked_ns):
        found = json.loads(run(WAVEPROF, "summary", folder / f"cycle{cycle}", "--json").stdout)
        if not (found["kernels"] and found["operators"] and found["complete"]):
            sys.exit(f"cycle {cycle} is not whole: {found['notes']}")
        waits.append((first_kernel_ns(folder / f"cycle{cycle}") - asked) / 1e9)
    print(
        f"{CYCLES} cycles, each with kernels and operators; median {statistics.median(waits):.2f} s"
    )
    report("from the command to the first kernel, at most", max(waits), "the limit", 2, "s", 1)


class Decoder:
    """Decodes without a rest, and tells how far it has come each time it is asked."""

    def __init__(self) -> None:
        command = [sys.executable, str(ROOT / "bench/cuda/endless_decoding.py")]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def ask(self) -> None:
        print(file=self.process.stdin, flush=True)

    def answer(self) -> tuple[int, float]:
        assert self.process.stdout is not None
        tokens, seconds = self.process.stdout.readline().split()
        return int(tokens), float(seconds)


def ratios_of(decoders: list[Decoder], seconds: int) -> list[float]:
    """For each second, the first's time for a token against the mean of the others'."""
    ratios = []
    for _ in range(seconds):
        time.sleep(1)
        for decoder in decoders:
            decoder.ask()
        first, *others = [took / tokens for tokens, took in map(Decoder.answer, decoders)]
        ratios.append(first / statistics.mean(others))
    return ratios


def cost(folder: Path) -> None:
    """A host's speed changes by a sixth from one token to the next, and one process differs from
    another by several points. So two share a core, and the first is attached to in between."""
    decoders = [Decoder(), Decoder()]
    pid = decoders[0].process.pid
    ratios_of(decoders, 2)
    before = ratios_of(decoders, 12)
    # A minute has one routine stretch.
    with subprocess.Popen(attach(pid, folder / "monitor", 59, "--monitor")):
        monitored = ratios_of(decoders, 57)
    with subprocess.Popen(attach(pid, folder / "attach", 1)):
        ratios_of(decoders, 3)
    after = ratios_of(decoders, 12)
    for decoder in decoders:
        decoder.process.kill()
    (folder / "ratios.json").write_text(json.dumps([before, monitored, after]))
    for what, ratios in (("by --monitor", monitored), ("after detaching", after)):
        error = math.hypot(
            *(statistics.stdev(each) / len(each) ** 0.5 for each in (before, ratios))
        )
        percent = 100 * (statistics.mean(ratios) / statistics.mean(before) - 1)
        report(f"added to decoding {what} (+-{100 * error:.1f})", percent, "the limit", 1, "%", 1)


if __name__ == "__main__":
    kept = Path(sys.argv[1]).resolve()
    kept.mkdir(parents=True, exist_ok=True)
    for part in (cycles, cost):
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            part(kept)
