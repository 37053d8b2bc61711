#!/usr/bin/env python3
"""How long `stacks` takes on hung PyTorch jobs, beside py-spy and gdb where they are on PATH, and
what watching for stalls adds to a recording. usage: stacks.py [PYTHON], which must have PyTorch."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

from harness import ROOT, WAVEPROF, medians, report, run

TRAINING = ROOT / "tests" / "hangs" / "programs" / "training.py"
MOST_SECONDS = 1.0
IDLE_THREADS = """
import threading, time
for _ in range(200):
    threading.Thread(target=time.sleep, args=(100,), daemon=True).start()
end = time.monotonic() + 20
while time.monotonic() < end:
    sum(range(100_000))
    time.sleep(0.1)
"""


def seconds_of(*commands: list[object]) -> float:
    return sum(run(*command).seconds for command in commands)


def compare(title: str, *command: object) -> None:
    job = subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL)
    pids = [job.pid]
    try:
        ours: list[object] = [WAVEPROF, "stacks", job.pid]
        while not any("training.py" in str(each["culprits"]) for each in look(ours)["holdups"]):
            time.sleep(2)
        time.sleep(5)
        processes = look(ours)["processes"]
        pids = [process["pid"] for process in processes]
        contenders: dict[str, Callable[[], float]] = {"waveprof": partial(seconds_of, ours)}
        peers: list[list[object]] = [
            ["py-spy", "dump", "--native", "--pid"],
            ["gdb", "-batch", "-nx", "-ex", "thread apply all bt", "-p"],
        ]
        # gdb takes ten seconds for each rank.
        for peer in peers if len(pids) <= 3 else peers[:1]:
            if shutil.which(str(peer[0])):
                contenders[str(peer[0])] = partial(seconds_of, *([*peer, pid] for pid in pids))
        seconds = medians(contenders, rounds=3)
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        job.wait()
    threads = sum(len(process["threads"]) for process in processes)
    title = f"{title} ({len(processes)} processes, {threads} threads)"
    taken = seconds.pop("waveprof")
    for name, peers_seconds in {"the target": MOST_SECONDS, **seconds}.items():
        report(title, taken, name, peers_seconds, "s", 1)


def look(command: list[object]) -> dict:
    return json.loads(run(*command, "--json").stdout)


def watching() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def cpu_seconds(stall_after: int) -> float:
            flags = ["-q", "--overwrite", "-d", folder, "--stall-after", stall_after]
            return run(WAVEPROF, "record", *flags, sys.executable, "-c", IDLE_THREADS).cpu_seconds

        used = medians({"on": partial(cpu_seconds, 2), "off": partial(cpu_seconds, 0)}, rounds=3)
    percent = 100 * (used["on"] - used["off"]) / 20
    report("watching 200 threads for stalls", percent, "the target", 1, "% of a core", 1)


def main() -> None:
    python = sys.argv[1] if len(sys.argv) > 1 else sys.executable
    compare("a stuck DataLoader", python, TRAINING, "loader")
    for ranks in 4, 8:
        torchrun = [
            python,
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--nproc-per-node",
            ranks,
        ]
        compare(f"{ranks} ranks under torchrun", *torchrun, TRAINING, "absent")
    watching()


if __name__ == "__main__":
    main()
