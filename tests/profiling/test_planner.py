"""The passes that metrics are packed into."""

import random
import re
from collections import Counter

import pytest
from profiling.dry_run import dry_run
from support import waveprof

SLOTS = {"SQ": 8, "TA": 2, "TD": 2, "TCP": 4, "TCC": 4, "CPC": 2, "CPF": 2, "SPI": 6, "GRBM": 2}


def slots_taken(names):
    events = {re.sub(r"(\[\]|_sum)$", "", name) for name in names}
    events |= {event.removesuffix("_ACCUM") for event in events}
    return Counter(event.split("_")[0].replace("SQC", "SQ") for event in events)


def check_fewest_passes_that_fit(plan):
    sets = [names for each in plan.passes for names in each.counters]
    for names in sets:
        assert all(count <= SLOTS[block] for block, count in slots_taken(names).items()), names
        assert sum(name.endswith("_ACCUM") for name in names) <= 1
    everything = [name for names in sets for name in names]
    assert len(everything) == len(set(everything))
    bounds = [-(-count // SLOTS[block]) for block, count in slots_taken(everything).items()]
    assert len(sets) == max(*bounds, sum(name.endswith("_ACCUM") for name in everything))


@pytest.mark.parametrize(
    "architecture, most", [("gfx908", 10), ("gfx90a", 12), ("gfx942", 12), ("gfx950", 15)]
)
def test_a_full_profile(architecture, most):
    plan = dry_run(architecture=architecture)
    assert len(plan.passes) <= most
    check_fewest_passes_that_fit(plan)
    metrics, together = map(int, re.findall(r"\d+", plan.facts["Metrics"]))
    assert together >= 0.8 * metrics
    assert dry_run(architecture=architecture).passes == plan.passes


@pytest.mark.parametrize("seed", range(6))
def test_any_selection_fits_the_fewest_passes(seed):
    listing = waveprof("profile", "--list-metrics", "gfx942").stdout
    ids = [
        found for found in re.findall(r"\b\d+\.\d+\.\d+\b", listing) if not found.startswith("30.")
    ]
    chosen = random.Random(seed).sample(ids, 5 + 12 * seed)
    check_fewest_passes_that_fit(dry_run("-b", *chosen))


def test_the_counters_of_a_ratio_share_a_pass():
    sets = [set(each.counters[0]) for each in dry_run("-b", "17").passes]
    assert len(sets) > 3
    assert any({"TCC_HIT_sum", "TCC_MISS_sum"} <= names for names in sets)


@pytest.mark.parametrize(
    "name", ["compute_thruput_util", "compute_thruput_flops", "mem_thruput", "launch_stats"]
)
def test_a_set_is_one_pass_with_no_benchmarks(name):
    plan = dry_run("--set", name)
    assert (len(plan.passes), plan.facts["Roofline benchmarks"]) == (1, "no")


@pytest.mark.parametrize(
    "flags, expected",
    [("", "yes"), ("--roof-only", "yes"), ("-b 4 7", "yes"), ("-b 7", "no"), ("--no-roof", "no")],
)
def test_benchmarks_run_when_the_roofline_is_collected(flags, expected):
    assert dry_run(*flags.split()).facts["Roofline benchmarks"] == expected


def test_multiplexing_puts_every_pass_in_one_run():
    (only,) = dry_run("--iteration-multiplexing", "kernel").passes
    assert only.counters == [each.counters[0] for each in dry_run().passes]
    assert only.environment["WAVEPROF_COUNTER_ROTATION"] == "kernel"
