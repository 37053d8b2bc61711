"""Attaching to a running PyTorch job, and monitoring one. Needs an NVIDIA GPU, PyTorch and
transformers.

usage: live_jobs.py FOLDER [cycles] [cost]

The recordings stay in FOLDER."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import ROOT, WAVEPROF, report, run

CYCLES = int(os.environ.get("CYCLES", "100"))
Pairs = list[tuple[float, float]]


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
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        os.mkfifo(folder / "go")
        os.mkfifo(folder / "took")
        self.folder = folder
        program = ROOT / "bench/cuda/torch_models.py"
        self.process = subprocess.Popen([sys.executable, program, "decode", folder, "2"])

    def connect(self) -> None:
        self.go = (self.folder / "go").open("w")
        self.took = (self.folder / "took").open()

    def milliseconds(self) -> float:
        print(file=self.go, flush=True)
        return float(self.took.readline())


def take_turns(watched: Decoder, other: Decoder, seconds: float) -> Pairs:
    pairs = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pairs.append((watched.milliseconds(), other.milliseconds()))
    return pairs


def ratio_of(pairs: Pairs, left_out: float) -> float:
    """Without that share of the pairs at each end, which something else disturbed most."""
    cut = round(len(pairs) * left_out)
    kept = sorted(pairs, key=lambda pair: pair[0] / pair[1])[cut : len(pairs) - cut]
    return sum(pair[0] for pair in kept) / sum(pair[1] for pair in kept)


def cost(folder: Path) -> None:
    """One process differs from the next by several points, and a host's speed from second to
    second. So two take turns on one core, and one of them is attached to in between."""
    watched, other = Decoder(folder / "watched"), Decoder(folder / "other")
    watched.connect()
    other.connect()
    take_turns(watched, other, 1)
    before = take_turns(watched, other, 15)
    # It runs half of the time, so one routine stretch in 30 s weighs as much as one a minute.
    with subprocess.Popen(attach(watched.process.pid, folder / "monitor", 30, "--monitor")):
        monitored = take_turns(watched, other, 30)
    with subprocess.Popen(attach(watched.process.pid, folder / "attach", 1)):
        take_turns(watched, other, 2)
    after = take_turns(watched, other, 15)
    for decoder in (watched, other):
        decoder.go.close()
        decoder.process.wait()
    (folder / "pairs.json").write_text(json.dumps([before, monitored, after]))

    def added(what: str, pairs: Pairs, left_out: float) -> None:
        percent = 100 * (ratio_of(pairs, left_out) / ratio_of(before, left_out) - 1)
        report(f"added to decoding {what}", percent, "the limit", 1, "%", 1)

    added("by --monitor", monitored, 0)
    added("by --monitor, between stretches", monitored, 0.1)
    added("after detaching", after, 0.1)


if __name__ == "__main__":
    kept = Path(sys.argv[1]).resolve()
    kept.mkdir(parents=True, exist_ok=True)
    for part in (cycles, cost):
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            part(kept)
