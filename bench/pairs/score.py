"""Sets what waveprof and ncu predicted against what was measured."""

import csv
import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import WAVEPROF, run
from pairs.halves import Half, is_decoy

# ncu's rules about the same problems. Where it has several, the nearest to the truth counts.
NCU_RULES = {
    "bank-conflicts": ("SharedMemoryConflicts", "UncoalescedSharedAccess"),
    "poor-coalescing": ("UncoalescedGlobalAccess",),
    "double-precision": ("SOLFPRoofline",),
    "small-grid": ("LaunchConfiguration",),
}


@dataclass
class Pair:
    """Gains are in percent. A finding that is not raised promises nothing."""

    name: str
    rule: str
    before_ns: float
    after_ns: float
    is_raised: bool = False
    gain: float = 0
    low: float = 0
    high: float = 0
    unprofiled_ns: float | None = None
    ncu: float | None = None

    @property
    def real(self) -> float:
        return 100 * (1 - self.after_ns / self.before_ns)

    def take(self, findings: list[dict[str, Any]], scale: float = 100) -> None:
        for finding in findings:
            if finding["rule"] == self.rule and finding["gain"] is not None:
                self.is_raised = True
                self.gain, self.low, self.high = (
                    scale * finding[key] for key in ("gain", "gain_low", "gain_high")
                )


def as_json(command: str, path: Path) -> Any:
    return json.loads(run(WAVEPROF, command, path, "--json").stdout)


def ncu_estimates(path: Path, pair: Pair) -> list[float]:
    rows = csv.DictReader(line for line in path.read_text().splitlines() if line.startswith('"'))
    return [
        float(row["Estimated Speedup"])
        for row in rows
        if pair.name in row["Kernel Name"]
        and row["Rule Name"] in NCU_RULES[pair.rule]
        and row["Estimated Speedup"]
    ]


def read_pairs(half: Half, folder: Path) -> list[Pair]:
    times = json.loads((folder / "times.json").read_text())
    pairs = {
        name: Pair(name, rule, times[name]["before_ns"], times[name]["after_ns"])
        for name, rule in (half.models | half.kernels).items()
        if name in times
    }
    for pair in (pairs[name] for name in half.models if name in pairs):
        pair.take(as_json("report", folder / pair.name)["findings"])
        pair.unprofiled_ns = as_json("summary", folder / pair.name)["steps"]["unprofiled_ns"]
    kernels = as_json("summary", folder / "kernels")["kernels"]
    findings = as_json("report", folder / "kernels")["findings"]
    all_ns = sum(kernel["total_ns"] for kernel in kernels)
    for pair in (pairs[name] for name in half.kernels):
        ns = next(kernel["total_ns"] for kernel in kernels if pair.name in kernel["name"])
        pair.take([each for each in findings if pair.name in each["subject"]], 100 * all_ns / ns)
        estimates = ncu_estimates(folder / "ncu.csv", pair) or [0]
        pair.ncu = min((abs(each - pair.real), each) for each in estimates)[1]
    return list(pairs.values())


def duration(ns: float) -> str:
    return f"{ns / 1e6:.3g} ms"


def print_table(pairs: list[Pair]) -> None:
    print("| Pair | Fix | Before | After | Real | Predicted | Bare step, estimated | `ncu` |")
    print("| --- " * 8 + "|")
    for pair in pairs:
        predicted = f"{pair.gain:.0f}% ({pair.low:.0f} to {pair.high:.0f})"
        if not pair.is_raised:
            predicted = "Not raised"
        elif not pair.low <= max(pair.real, 0) <= pair.high:
            predicted = f"**{predicted}**"
        step = ""
        if pair.unprofiled_ns:
            error = 100 * (pair.unprofiled_ns / pair.before_ns - 1)
            step = f"**{error:+.0f}%**" if abs(error) > 8 else f"{error:+.1f}%"
        cells = [pair.name, f"`{pair.rule}`", duration(pair.before_ns), duration(pair.after_ns)]
        cells += [
            f"{pair.real:.0f}%",
            predicted,
            step,
            "" if pair.ncu is None else f"{pair.ncu:.0f}%",
        ]
        print("| " + " | ".join(cells) + " |")


def print_totals(pairs: list[Pair]) -> None:
    median = statistics.median
    # A fix that does harm is left undone, and so gains nothing.
    inside = [pair for pair in pairs if pair.low <= max(pair.real, 0) <= pair.high]
    widths = [pair.high - pair.low for pair in pairs if pair.is_raised]
    print(f"median error: {median(abs(pair.gain - pair.real) for pair in pairs):.1f} points")
    print(f"inside the range: {len(inside)} of {len(pairs)}; median width {median(widths):.0f}")
    print("decoys:", ", ".join(f"{pair.gain:.1f}%" for pair in pairs if is_decoy(pair.name)))
    steps = [100 * abs(ns / pair.before_ns - 1) for pair in pairs if (ns := pair.unprofiled_ns)]
    print(
        f"bare step: median error {median(steps):.1f}%, the largest {max(steps):.0f}%; "
        f"{sum(error <= 8 for error in steps)} of {len(steps)} within 8%"
    )
    errors = [
        (abs(pair.gain - pair.real), abs(pair.ncu - pair.real))
        for pair in pairs
        if pair.ncu is not None
    ]
    ours, theirs = (statistics.mean(column) for column in zip(*errors, strict=True))
    print(f"kernels: mean error {ours:.1f} points; ncu {theirs:.1f}")


def score(half: Half, folder: Path) -> None:
    pairs = read_pairs(half, folder)
    print_table(pairs)
    print()
    print_totals(pairs)
