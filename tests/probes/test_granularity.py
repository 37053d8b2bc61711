"""Loops, coverage, totals in the target, throttling and samples."""

import re
from pathlib import Path

import pytest
from probing import BUILDS, OPTIMISED, calls, counts, coverage, instrument
from support import PROGRAMS, by_name, summary, waveprof


@pytest.mark.parametrize("program", BUILDS, ids=lambda path: path.name)
def test_each_outer_loop_is_one_span_for_each_run(program):
    instrument(program, "loops", flags=["-l", "-R", "^(two_loops|choose)$"])
    found = calls()
    loops = {name: row for name, row in found.items() if "[loop#" in name}
    assert [row["calls"] for row in loops.values()] == [3, 3]
    assert all(re.fullmatch(r"two_loops \[loop#\d\] \[hard_cases.c:\d+-\d+\]", n) for n in loops)
    in_loops = [row["total_ns"] for row in loops.values()]
    assert found["choose"]["total_ns"] <= max(in_loops)
    assert sum(in_loops) <= found["two_loops"]["total_ns"]


def test_function_coverage_adds_up_threads_and_times_nothing():
    result = instrument(OPTIMISED, "threads", flags=["-M", "coverage"])
    details = coverage()["details"]
    hits = {row["function"]: row["count"] for row in details}
    assert (hits["leaf"], hits["counting_thread"], hits["main"], hits["nap"]) == (80000, 4, 1, 0)
    assert details[0]["function"] == "leaf"
    share = sum(count > 0 for count in hits.values()) / len(hits)
    assert f"function coverage :: {100 * share:6.2f}%" in result.stderr
    assert counts() == {}


@pytest.mark.parametrize("program", BUILDS, ids=lambda path: path.name)
def test_block_coverage_counts_the_cases_of_a_switch(program):
    instrument(program, "loops", flags=["-M", "coverage", "--coverage", "basic_block"])
    blocks = [row["count"] for row in coverage()["details"] if row["function"] == "choose"]
    # 686 calls, a seventh of them for each case, and one case runs into the next.
    assert blocks[0] == 686
    assert blocks.count(98) >= 5
    assert all(count % 98 == 0 for count in blocks)


def test_coverage_includes_forked_children():
    instrument(OPTIMISED, "forks", flags=["--coverage", "-R", "^leaf$"])
    assert [row["count"] for row in coverage()["details"]] == [100]


@pytest.mark.parametrize("flags", [[], ["--profile-only"]])
def test_durations(flags):
    instrument(OPTIMISED, "naps", flags=flags)
    found = calls()
    assert found["nap"]["min_ns"] >= 19_900_000
    assert found["nap"]["total_ns"] <= found["naps"]["total_ns"] <= found["main"]["total_ns"]


def test_profile_only_does_not_grow_with_the_calls():
    instrument(OPTIMISED, "burn", flags=["--profile-only", "--no-sampling"])
    assert counts()["leaf"] >= 20000
    assert sum(file.stat().st_size for file in Path("capture").iterdir()) < 10_000


def test_profile_only_keeps_its_totals_through_an_abrupt_exit():
    instrument(OPTIMISED, "quits", flags=["--profile-only"])
    assert (counts()["leaf"], counts()["main"]) == (1000, 1)


def test_throttling_turns_off_short_hot_functions_and_lists_them():
    flags = ["--throttle-calls", "2", "--throttle-ns", "19000000", "-R", "^(nap|choose)$"]
    instrument(OPTIMISED, "naps", flags=flags)
    assert counts() == {"nap": 3}
    flags = ["--overwrite", "--throttle-calls", "1000", "--throttle-ns", "1000000000"]
    instrument(OPTIMISED, "naps", flags=flags)
    assert (counts()["leaf"], counts()["nap"]) == (1000, 3)
    assert summary("capture")["loss"]["throttled_functions"] == 1
    assert re.search(r"throttled after 1000 calls.*leaf", waveprof("summary", "capture").stdout)


def test_sampled_stacks_pass_through_probes():
    instrument(OPTIMISED, "burn", flags=["-l", "--coverage", "basic_block", "--profile-only"])
    functions = by_name(summary("capture")["functions"])
    samples = sum(row["self_samples"] for row in functions.values())
    assert samples > 20
    assert functions["main"]["total_samples"] >= 0.9 * samples
    assert functions["burn"]["total_samples"] >= 0.9 * samples
    assert not any("stubs" in name for name in functions)


def test_sampling_mode_wraps_main_alone():
    instrument(OPTIMISED, "loops", flags=["-M", "sampling"])
    assert counts() == {"main": 1}


def test_a_kernel_shows_the_function_that_launched_it():
    """With a SIMULATED CUPTI."""
    program = PROGRAMS / "simulated-cuda-program"
    if not program.exists():
        pytest.skip("built without the CUDA headers")
    instrument(program, "init", "threads", flags=["-R", "^main$"])
    assert calls()["main"]["gpu_ns"] == 3000


def test_asking_for_mpi_calls_leaves_sampling_on():
    instrument(OPTIMISED, "burn", flags=["--mpi", "--sample-hz", 5000])
    assert summary("capture")["functions"]
