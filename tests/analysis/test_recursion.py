"""A function or range that runs inside itself has its time counted once."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from probing import OPTIMISED, instrument
from simulated import write_trace
from support import by_name, summary, waveprof


def random_calls(chance):
    """(name, start, end, callers) for each call of a random tree."""
    calls, now = [], 0

    def call(callers):
        nonlocal now
        name, start = chance.choice("abc"), now
        now += 1
        for _ in range(chance.choice([0, 0, 1, 2, 40]) if len(callers) < 4 else 0):
            call([*callers, name])
        now += 1
        calls.append((name, start, now, callers))

    while len(calls) < 3000:
        call([])
    return calls


@pytest.mark.parametrize("seed", range(3))
def test_any_tree_of_calls(seed):
    calls = random_calls(random.Random(seed))
    events = [
        dict(ph="X", cat="cpu_op", name=name, pid=1, tid=1, ts=1 + start, dur=end - start)
        for name, start, end, _ in calls
    ]
    Path("trace.json").write_text(json.dumps({"traceEvents": events}))
    total, outermost, own = Counter(), Counter(), Counter()
    for name, start, end, callers in calls:
        duration = 1000 * (end - start)
        total[name] += duration
        outermost[name] += 0 if name in callers else duration
        own[name] += duration
        own[callers[-1] if callers else ""] -= duration
    found = {
        row["name"]: (row["total_ns"], row["outermost_ns"], row["self_ns"])
        for row in summary("trace.json")["calls"]
    }
    assert found == {name: (total[name], outermost[name], own[name]) for name in "abc"}


@pytest.mark.parametrize("order", [1, -1])
def test_ranges_of_a_file_without_depths(order):
    ranges = [("solve", 1, 0, 900), ("solve", 2, 100, 400), ("solve", 3, 500, 800)][::order]
    trace = write_trace("trace", [("kernel", 1, 0, 1)], ranges=ranges)
    (row,) = summary(trace)["ranges"]
    assert (row["total_ns"], row["outermost_ns"]) == (1_500_000, 900_000)
    line = waveprof("summary", trace).stdout.split("Ranges\n")[1].splitlines()[0]
    assert line.split()[:2] == ["900", "us"]


@pytest.mark.parametrize("flags", [[], ["--profile-only"]])
def test_instrumented_function(flags):
    instrument(OPTIMISED, "recursion", flags=flags)
    calls = by_name(summary("capture")["calls"])
    fibonacci = calls["fibonacci"]
    assert fibonacci["outermost_ns"] == pytest.approx(fibonacci["max_ns"], abs=2)
    assert fibonacci["outermost_ns"] < calls["main"]["total_ns"]
    assert fibonacci["total_ns"] > fibonacci["outermost_ns"]
