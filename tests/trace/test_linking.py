"""GPU work belongs to the same ranges, whichever command or file it comes through."""

import json

import pytest
from simulated import write_trace
from support import ROOT, by_name, summary, waveprof

TRAIN = ROOT / "tests" / "cuda" / "recordings" / "train"


def gpu_times(*arguments):
    return {row["name"]: row["gpu_ns"] for row in summary(*arguments)["ranges"]}


def kernel_time(*arguments):
    return sum(row["total_ns"] for row in summary(*arguments)["kernels"])


def test_a_step_holds_its_backward_pass():
    """The program launches no kernel outside its steps."""
    assert gpu_times(TRAIN)["step"] == kernel_time(TRAIN) == kernel_time(TRAIN, "--range", "step")


def test_selecting_a_step_keeps_the_operators_of_its_backward_pass():
    node = "autograd::engine::evaluate_function: AddmmBackward0"
    selected = by_name(summary(TRAIN, "--range", "step")["calls"])
    assert selected[node] == by_name(summary(TRAIN)["calls"])[node]


def test_kernels_that_carry_the_id_of_a_range(shared_data):
    folder = shared_data / "rocprofv3" / "roctx_ranges"
    assert gpu_times(folder) == {"outer": 18476, "launch": 18476, "before launch": 0}


def test_backward_ranges_of_a_real_trace(shared_data):
    times = gpu_times(shared_data / "torch" / "v100-dlrm-8-ranks" / "rank-0.json.gz")
    assert times["ProfilerStep#N"] == 6_832_000
    assert times["## backward ##"] == 2_826_000


def test_ranges_that_overlap_each_get_their_launches():
    launches = [("hipLaunchKernel", number, 10 * number, 10 * number + 1) for number in (1, 2, 3)]
    kernels = [("k", number, 100 * number, 100 * number + 2**number) for number in (1, 2, 3)]
    ranges = [("early", 11, 5, 25), ("late", 12, 15, 35)]
    folder = write_trace("in", kernels, launches, ranges)
    assert gpu_times(folder) == {"early": 6000, "late": 12000}


@pytest.mark.parametrize("offset, rules", [(0, ["host-work"]), (5000, [])])
def test_idle_time_is_not_judged_when_the_clocks_disagree(offset, rules):
    launches = [("hipLaunchKernel", n, 3000 * n + offset, 3000 * n + offset + 5) for n in (1, 2)]
    kernels = [("k", n, 3000 * n + 10, 3000 * n + 1010) for n in (1, 2)]
    folder = write_trace("in", kernels, launches)
    assert summary(folder)["loss"] == ({"gpu_work_before_its_launch": 2} if offset else {})
    findings = json.loads(waveprof("report", folder, "--json").stdout)["findings"]
    assert [finding["rule"] for finding in findings] == rules
