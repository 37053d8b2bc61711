"""What tracing an NVIDIA GPU costs. Needs the GPU, nvcc, PyTorch and Triton.

usage: gpu_tracing.py [launches] [memory] [operators] [finish] [decode] [train] [tensors]"""

import glob
import json
import os
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness import PROGRAMS, ROOT, WAVEPROF, medians, report, run

IDLE_CLIENT = {"CUDA_INJECTION64_PATH": str(PROGRAMS / "libidle-cupti-client.so")}
TORCH_OPS = [sys.executable, ROOT / "bench/cuda/torch_ops.py"]
LAUNCHES = 200_000
OPERATORS = 50_000


def record(folder: Path, *flags: str) -> list[object]:
    capture = folder / "".join(["capture", *flags])  # runs with other flags may be going on
    shutil.rmtree(capture, ignore_errors=True)
    return [WAVEPROF, "record", "-d", capture, *flags, "--"]


def printed(*command: object, env: dict[str, str] | None = None) -> float:
    """The first line of the output that is a number."""
    lines = run(*command, env=env).stdout.splitlines()
    return next(float(line) for line in lines if line.replace(".", "", 1).isdigit())


def added(contenders: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    times = medians(contenders, rounds)
    print(", ".join(f"{name} {value:.2f} us" for name, value in times.items()))
    return {name: value - times["none"] for name, value in times.items()}


def launching_program(folder: Path) -> Path:
    program = folder / "launches"
    if not program.exists():
        run("nvcc", "-O2", "-arch=native", ROOT / "bench/cuda/launches.cu", "-o", program)
    return program


def under_nsys(folder: Path) -> list[object]:
    """Empty without Nsight Systems."""
    bundled = glob.glob("/opt/nvidia/nsight-compute/*/host/target-linux-x64/nsys")
    nsys = shutil.which("nsys") or "".join(bundled[-1:])
    flags = ["-t", "cuda", "-s", "none", "--cpuctxsw=none", "-f", "true", "-o", folder / "nsys"]
    return [nsys, "profile", *flags] if nsys else []


def launches(folder: Path) -> None:
    program = [launching_program(folder), LAUNCHES // 2]
    contenders: dict[str, Callable[[], float]] = {
        "none": lambda: printed(*program),
        "waveprof": lambda: printed(*record(folder), *program),
        "idle client": lambda: printed(*program, env=IDLE_CLIENT),
    }
    if nsys := under_nsys(folder):
        contenders["nsys"] = lambda: printed(*nsys, *program)
    cost = added(contenders, rounds=7)
    for peer, limit in (("idle client", 1.15), ("nsys", 0.8)):
        if peer in cost:
            report("added per launch", cost["waveprof"], peer, cost[peer], "us", limit)
    size = sum(file.stat().st_size for file in (folder / "capture").rglob("*"))
    report("capture per launch", size / (LAUNCHES // 2), "the limit", 57, "bytes", 1)


def memory(folder: Path) -> None:
    def peak(launcher: list[object], count: int, env: dict[str, str] | None = None) -> float:
        return (
            int(run(*launcher, launching_program(folder), count, env=env).stdout.split()[2]) / 1e3
        )

    alone = peak([], LAUNCHES)
    cupti = peak([], LAUNCHES, IDLE_CLIENT) - alone
    for count in (LAUNCHES, 10 * LAUNCHES):
        ours = peak(record(folder), count) - alone
        print(f"memory added over {count:,} launches: {ours:.0f} MB; idle client: {cupti:.0f} MB")


def operators(folder: Path) -> None:
    program = [*TORCH_OPS, OPERATORS]
    contenders: dict[str, Callable[[], float]] = {
        "none": lambda: printed(*program),
        "waveprof": lambda: printed(*record(folder), *program),
        "--no-operators": lambda: printed(*record(folder, "--no-operators"), *program),
        "idle client": lambda: printed(*program, env=IDLE_CLIENT),
        "torch.profiler": lambda: printed(*program, "torch"),
        "Proton": lambda: printed(*program, "proton"),
    }
    cost = added(contenders, rounds=3)
    for peer, limit in (("torch.profiler", 0.4), ("Proton", 1), ("idle client", 1)):
        report("added per operator", cost["waveprof"], peer, cost[peer], "us", limit)


def finish(folder: Path) -> None:
    # The shell notes when the target has exited; what follows is waveprof's time.
    note_exit = ["sh", "-c", f'"$@" && date +%s.%N > {folder}/exit', "sh"]
    run(*record(folder), *note_exit, *TORCH_OPS, LAUNCHES)
    ours = time.time() - float((folder / "exit").read_text())
    theirs = float(run(*TORCH_OPS, LAUNCHES, "export").stdout.split()[-1])
    report("exit to summary", ours, "torch.profiler's stop and export", theirs, "s", 1 / 20)


class WaitingModel:
    """A run of torch_models.py, which is measured on request."""

    def __init__(self, tool: list[object], model: str, folder: Path, stack: ExitStack) -> None:
        self.pipes = Path(tempfile.mkdtemp(dir=folder))
        for name in ("go", "took"):
            os.mkfifo(self.pipes / name)
        program = [sys.executable, ROOT / "bench/cuda/torch_models.py", model, self.pipes]
        log = stack.enter_context((self.pipes / "log").open("w"))
        command = [str(word) for word in [*tool, *program]]
        self.process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.push(self.end_on_failure)
        # Opened both ways, so that neither waits for a program that has failed.
        self.go = stack.enter_context((self.pipes / "go").open("r+b", buffering=0))
        self.took = stack.enter_context((self.pipes / "took").open("r+b", buffering=0))

    def end_on_failure(self, failure: object, *_: object) -> None:
        if failure:
            self.process.terminate()

    def measure(self) -> float:
        self.go.write(b"\n")
        while not select.select([self.took], [], [], 1)[0]:
            if self.process.poll() is not None:
                sys.exit(f"{self.process.args!r} failed:\n{(self.pipes / 'log').read_text()}")
        return float(self.took.readline())


def model_times(
    folder: Path, model: str, tools: dict[str, list[object]], seconds: int
) -> dict[str, float]:
    """The share that each tool adds. All get ready side by side, and are measured in turns."""
    bare: dict[str, list[object]] = {"none": []}
    with ExitStack() as stack:
        runs = {
            name: WaitingModel(tool, model, folder, stack).measure
            for name, tool in (bare | tools).items()
        }
        medians(runs, rounds=1)  # until all are ready
        turns: list[dict[str, float]] = []
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            turns.append({name: measure() for name, measure in runs.items()})
    print(f"bare: {statistics.median(turn['none'] for turn in turns):.1f} ms, {len(turns)} rounds")
    # The host's speed changes from second to second, so each is set against its own round's.
    cost = {
        name: (statistics.median(turn[name] / turn["none"] for turn in turns) - 1) * 100
        for name in tools
    }
    print(", ".join(f"{name} {value:+.1f}%" for name, value in cost.items()), flush=True)
    return cost


def decode(folder: Path) -> None:
    tools: dict[str, list[object]] = {
        "waveprof": record(folder),
        "at 1 kHz": record(folder, "--sample-hz", "1000"),
        "--off-cpu false": record(folder, "--off-cpu", "false"),
        "--no-sampling": record(folder, "--no-sampling"),
        "and --no-operators": record(folder, "--no-sampling", "--no-operators"),
        "nsys": under_nsys(folder),
    }
    cost = model_times(folder, "decode", tools, seconds=45)
    if cost["at 1 kHz"] < cost["--no-sampling"]:
        sys.exit("The host is too noisy: a run with sampling was faster than one without.")
    report("added to decoding", cost["waveprof"], "nsys", cost["nsys"], "%", 1)
    for rate, name in (("by default", "waveprof"), ("at 1 kHz", "at 1 kHz")):
        sampling = cost[name] - cost["--no-sampling"]
        report(f"added by sampling {rate}", sampling, "the limit", 3, "points", 1)
    print(
        f"added by waits and their stacks: {cost['waveprof'] - cost['--off-cpu false']:+.1f} points"
    )


def train(folder: Path) -> None:
    cost = model_times(folder, "train", {"waveprof": record(folder)}, seconds=12)
    report("added to a training step", cost["waveprof"], "the limit", 2, "%", 1)


def tensors(folder: Path) -> None:
    """Processes differ by more than this costs, so each step is set against the next in one."""

    def added_to(model: str) -> str:
        own = folder / model
        own.mkdir()
        steps = [sys.executable, ROOT / "bench/cuda/transformer_steps.py", model, own]
        output = run(*record(own, "--no-gpu-counters"), *steps, "tensors", 15).stdout
        return f"{100 * (json.loads(output.splitlines()[-1])['ratio'] - 1):+.2f}%"

    for model in ("decode", "gpt2"):
        print(f"tensors' memory adds to a recorded step of {model}: {added_to(model)}", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    for part in (launches, memory, operators, finish, decode, train, tensors):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(Path(scratch))
