"""How true and how dear the counters are that `record` samples. Needs an NVIDIA GPU, ncu, PyTorch
and transformers.

usage: gpu_sampling.py FOLDER [accuracy] [cost] [verdicts]

The recordings and ncu's output stay in FOLDER."""

import csv
import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import ROOT, WAVEPROF, report, run

Command = list[object]
PEAK = ".avg.pct_of_peak_sustained_elapsed"
BY_NCU = {
    "dram_use": "gpu__dram_throughput" + PEAK,
    "tensor_use": "sm__pipe_tensor_cycles_active" + PEAK,
}
LAUNCHES_IN_STEP = 805
NCU_LAUNCHES = 260  # all of them would take it many minutes
DURATION = "gpu__time_duration.sum"
NCU: Command = ["ncu", "--clock-control", "none", "--profile-from-start", "off"]


def steps(folder: Path, model: str, mode: str, seconds: float = 0) -> Command:
    return [sys.executable, ROOT / "bench/cuda/transformer_steps.py", model, folder, mode, seconds]


def record(capture: Path, *flags: str) -> Command:
    return [WAVEPROF, "record", "--overwrite", "-d", capture, *flags, "--"]


def in_turns(commands: Mapping[Any, Command]) -> dict[Any, dict[str, float]]:
    """They import side by side, and then take turns on the GPU."""

    def result_of(command: Command) -> dict[str, float]:
        lines = run(*command).stdout.splitlines()
        result = next(line for line in lines if line[:1] == "{")
        print(" ", *command[-4:], result, file=sys.stderr, flush=True)
        return {**json.loads(result), "ended": time.time()}

    with ThreadPoolExecutor(len(commands)) as pool:
        return dict(zip(commands, pool.map(result_of, commands.values()), strict=True))


def summary(capture: Path) -> Any:
    return json.loads(run(WAVEPROF, "summary", capture, "--json").stdout)


def launches_by_ncu(path: Path) -> dict[str, list[dict[str, float]]]:
    launches: dict[str, dict[str, float]] = defaultdict(dict)
    names = {}
    for row in csv.DictReader(line for line in path.read_text().splitlines() if line[:1] == '"'):
        launches[row["ID"]][row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
        names[row["ID"]] = row["Kernel Name"]
    by_name = defaultdict(list)
    for launch, name in zip(
        launches.values(), run("c++filt", "-i", *names.values()).stdout.splitlines(), strict=True
    ):
        by_name[name].append(launch)
    return by_name


def error_of(kernel: Any, launches: list[dict[str, float]], own_ns: float = 0) -> float:
    """In points. `own_ns` is taken off each of ncu's durations."""
    ns = sum(launch[DURATION] - own_ns for launch in launches)
    errors = []
    for key, metric in BY_NCU.items():
        wanted = sum(launch[metric] * launch[DURATION] for launch in launches) / ns
        errors.append(abs(100 * kernel[key] - wanted))
    return max(errors)


def compare(model: str, capture: Path, by_ncu: Path) -> None:
    ours = {kernel["name"]: kernel for kernel in summary(capture)["kernels"]}
    theirs = launches_by_ncu(by_ncu)
    total_ns = {name: sum(each[DURATION] for each in theirs[name]) for name in theirs}
    mean_ns = {name: total_ns[name] / len(theirs[name]) for name in theirs}
    # ncu counts the same bytes over a longer time, which matters for short kernels.
    own_ns = statistics.median(
        mean_ns[name] - ours[name]["total_ns"] / ours[name]["calls"] for name in theirs
    )
    for shortest, longest, limit in ((50e3, float("inf"), 5), (8e3, 50e3, 10)):
        names = [name for name in theirs if shortest <= mean_ns[name] < longest]
        unsampled = [name for name in names if ours[name]["dram_use"] is None]
        unsampled_ns = sum(total_ns[name] for name in unsampled)
        missed = 100 * unsampled_ns / sum(total_ns[name] for name in names)
        names = [name for name in names if name not in unsampled]
        errors = [error_of(ours[name], theirs[name]) for name in names]
        share = sum(total_ns[name] for name in names) / sum(total_ns.values())
        print(
            f"{model}: {len(names)} kernels from {shortest / 1e3:.0f} us, {share:.0%} of a step; "
            f"{statistics.median(errors):.1f} points from ncu at the median, "
            f"{sum(error > limit for error in errors)} over the limit"
        )
        report(f"  {len(unsampled)} more had no sample", missed, "the limit", 10, "% of time", 1)
        report("  at most", max(errors), "the limit", limit, "points", 1)
        most = max(error_of(ours[name], theirs[name], own_ns) for name in names)
        report(
            f"  without the {own_ns:.0f} ns that ncu adds", most, "the limit", limit, "points", 1
        )


def accuracy(folder: Path) -> None:
    metrics = ",".join([DURATION, *BY_NCU.values()])
    ncu = [*NCU, "--cache-control", "none", "--metrics", metrics, "--print-kernel-base", "mangled"]
    ncu += ["--csv", "--print-units", "base", "--log-file"]
    commands: dict[str, Command] = {}
    for model in ("gpt2", "llama"):
        commands[model] = [*record(folder / model), *steps(folder, model, "timed", 15)]
        commands[model + " by ncu"] = [*ncu, folder / f"{model}.csv", *steps(folder, model, "one")]
    in_turns(commands)
    for model in ("gpt2", "llama"):
        compare(model, folder / model, folder / f"{model}.csv")


def cost(folder: Path) -> None:
    commands: dict[tuple[str, int], Command] = {}
    flags = ("--off-cpu", "--no-gpu-counters")  # the first changes nothing
    turns = range(5)
    for turn in turns:
        for flag in flags:
            recording = record(folder / f"cost{flag}{turn}", flag)
            commands[flag, turn] = [*recording, *steps(folder, "gpt2", "timed", 4)]
    commands["paired", 0] = [*record(folder / "decode"), *steps(folder, "decode", "paired", 20)]
    commands["long", 0] = [*record(folder / "long"), *steps(folder, "gpt2", "timed", 25)]
    results = in_turns(commands)

    def with_and_without(key: str) -> list[float]:
        return [statistics.median(results[flag, turn][key] for turn in turns) for flag in flags]

    sampled, bare = with_and_without("start_up")
    report("building the model and two steps", sampled, "without counters", bare, "s", 1.05)
    sampled, bare = with_and_without("step")
    added = 100 * (sampled / bare - 1)
    report("added to a training step", added, "the limit", 1, "%", 1)
    report("added to decoding", 100 * (results["paired", 0]["ratio"] - 1), "the limit", 1, "%", 1)
    report(
        "launcher and sampler", results["long", 0]["launcher_share"], "the limit", 0.2, "cores", 1
    )


def verdicts(folder: Path) -> None:
    """From the first steady step, so without the imports."""
    results = in_turns(
        {"ours": [*record(folder / "verdicts"), *steps(folder, "gpt2", "timed", 15)]}
    )
    kernels = summary(folder / "verdicts")["kernels"]
    judged = [kernel["total_ns"] for kernel in kernels if kernel["limit"]]
    share = sum(judged) / sum(kernel["total_ns"] for kernel in kernels)
    print(f"{len(judged)} of {len(kernels)} kernels have a verdict, with {share:.1%} of the time")
    limits = ["--section", "SpeedOfLight", "-c", str(NCU_LAUNCHES)]
    ncu = [*NCU, *limits, "--log-file", folder / "verdicts.txt"]
    results |= in_turns({"ncu": [*ncu, *steps(folder, "gpt2", "one")]})
    ours, theirs = (results[name]["ended"] - results[name]["began"] for name in ("ours", "ncu"))
    print(f"ncu took {theirs:.0f} s for {NCU_LAUNCHES} of a step's {LAUNCHES_IN_STEP} launches")
    whole_step = theirs * LAUNCHES_IN_STEP / NCU_LAUNCHES
    report("verdicts for a step", ours, "ncu at that pace", whole_step, "s", 1 / 20)


if __name__ == "__main__":
    kept = Path(sys.argv[1]).resolve()
    kept.mkdir(parents=True, exist_ok=True)
    for part in (accuracy, cost, verdicts):
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            part(kept)
