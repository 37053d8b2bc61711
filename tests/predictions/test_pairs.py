"""Some pairs of bench/predictions.py: an H200 recorded one side, and timed both without us."""

import json
from pathlib import Path

import pytest
from models.simulated import report
from simulated import write_trace
from support import summary, waveprof

RECORDINGS = Path(__file__).with_name("recordings")
TIMES = json.loads((RECORDINGS / "times.json").read_text())
MODELS = {
    "whisper_precision": "no-matrix-cores",
    "resnet_copies": "pageable-copies",
    "deit_small_batch_decoy": "no-matrix-cores",
    "electra_slow_store_decoy": "unfused-attention",
}
KERNELS = {
    "transpose": "bank-conflicts",
    "row_norms": "poor-coalescing",
    "damped_waves": "double-precision",
    "sines": "small-grid",
}


def real_gain(name):
    return max(1 - TIMES[name]["after_ns"] / TIMES[name]["before_ns"], 0)


def finding(result, rule, subject=""):
    return next(f for f in result["findings"] if f["rule"] == rule and subject in f["subject"])


@pytest.mark.parametrize("name", MODELS)
def test_the_real_gain_is_in_the_range_and_findings_are_ranked_by_gain(name):
    result = report(RECORDINGS / name)
    found = finding(result, MODELS[name])
    assert found["gain_low"] <= real_gain(name) <= found["gain_high"]
    assert (found["gain"] < 0.02) == name.endswith("decoy")
    gains = [each["gain"] for each in result["findings"]]
    assert gains == sorted(gains, reverse=True)


@pytest.mark.parametrize("name", MODELS)
def test_the_step_without_the_profiler_is_that_of_a_bare_run(name):
    steps = summary(RECORDINGS / name)["steps"]
    assert steps["unprofiled_ns"] == pytest.approx(TIMES[name]["before_ns"], rel=0.08)


def test_a_database_keeps_what_predictions_need():
    capture = RECORDINGS / "deit_small_batch_decoy"
    waveprof("convert", capture, "-f", "rocpd", "-d", "out")
    assert summary("out")["steps"] == summary(capture)["steps"]
    exported, recorded = (finding(report(each), "no-matrix-cores") for each in ("out", capture))
    assert exported["prediction"] == recorded["prediction"]


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernels_gain_is_its_share_of_the_kernels_time(name):
    kernels = summary(RECORDINGS / "kernels")["kernels"]
    own_ns = next(row["total_ns"] for row in kernels if name in row["name"])
    share = own_ns / sum(row["total_ns"] for row in kernels)
    found = finding(report(RECORDINGS / "kernels"), KERNELS[name], name)
    assert found["gain_of"] == "kernel_time"
    assert found["gain_low"] <= share * real_gain(name) <= found["gain_high"]


def test_with_a_trace_a_kernels_gain_is_capped_by_the_host():
    alone = finding(report(RECORDINGS / "kernels"), "poor-coalescing")

    def gain(launched_every):
        starts = [launched_every * n for n in range(1, 21)]
        calls = [("hipLaunchKernel", n, time, time + 5) for n, time in enumerate(starts, 1)]
        time_of = [max(time, starts[0] + 100 * n) + 10 for n, time in enumerate(starts)]
        kernels = [(alone["subject"], n, time, time + 100) for n, time in enumerate(time_of, 1)]
        trace = write_trace(f"every{launched_every}", kernels, calls)
        return finding(report(trace, RECORDINGS / "kernels"), "poor-coalescing")

    assert gain(10)["gain"] == pytest.approx(real_gain("row_norms"), abs=0.02)
    assert gain(90)["gain"] == pytest.approx(1 - (19 * 90 + 34) / 2010, abs=0.002)


def test_a_thread_traces_finding_is_weighted_by_how_much_its_kernel_ran(shared_data):
    case = shared_data / "att" / "gfx942_load_b32"
    traced = [*case.glob("*.att"), "--isa", case / "expected" / "vendor" / "stats.csv"]
    alone = finding(report(*traced), "costly-wait")
    trace = write_trace("trace", [(alone["subject"], 1, 0, 100), ("other", 2, 100, 1000)])
    weighted = finding(report(trace, *traced), "costly-wait")
    assert weighted["gain"] == pytest.approx(alone["gain"] / 10)
