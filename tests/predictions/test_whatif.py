"""`whatif` on recordings from a real H200."""

import pytest
from predictions.machine import whatif
from support import ROOT, by_name, summary, waveprof

CUDA = ROOT / "tests/cuda/recordings"
MODEL = ROOT / "tests/models/recordings/bert_precision"


@pytest.mark.parametrize("name", ["waits", "waits-graph"])
def test_events_and_a_graphs_edges_cap_the_gain(name):
    """A step is 200 us, then 1000 us beside 600 us, then 200 us."""
    predicted = whatif(CUDA / name, "--kernel", "long_branch=10")
    assert predicted["before_ns"] - predicted["after_ns"] == pytest.approx(400_000, abs=10_000)
    assert whatif(CUDA / name, "--kernel", "short_branch=10")["gain"] == 0
    query = "SELECT count(*) FROM waits WHERE waiter_id IS NOT NULL AND NOT is_inferred"
    assert waveprof("query", CUDA / name, "-q", query).stdout.split()[-1] == "40"


def test_an_operator_has_the_work_of_those_that_it_calls():
    products = by_name(summary(MODEL)["operator_groups"])["aten::addmm"]["step_ns"]
    for name in ("aten::addmm", "addmm", "aten::linear"):
        predicted = whatif(MODEL, "--operator", f"{name}=2")
        saved = predicted["before_ns"] - predicted["after_ns"]
        assert saved == pytest.approx(products / 2, rel=0.02)


def test_a_module_is_named_by_its_path_or_its_type_and_has_those_inside_it():
    def gain(*names):
        flags = [word for name in names for word in ("--module", f"{name}=2x")]
        return whatif(MODEL, *flags)["gain"]

    one = gain("encoder.layer.0")
    assert gain("encoder.layer.0", "encoder.layer.1") == pytest.approx(2 * one, rel=0.02)
    assert gain("encoder.layer.*") == gain("encoder") == pytest.approx(4 * one, rel=0.02)
    assert gain("BertSelfAttention") < gain("Linear") < gain("BertModel")


def test_another_gpu_is_as_near_to_its_peaks():
    assert whatif(MODEL, "--on-gpu", "h200")["gain"] == pytest.approx(0, abs=1e-9)
    predicted = whatif(MODEL, "--on-gpu", "A100-80GB")
    # Most of the step is at the peak of float32, and the rest at that of memory.
    assert 4800 / 2039 < predicted["after_ns"] / predicted["before_ns"] < 66.9 / 19.5
    assert "unchecked" in predicted["notes"][0]


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ([], 2, "name a change"),
        (["--kernel", "gemm"], 2, "expected NAME=FACTOR"),
        (["--kernel", "gemm=0"], 2, "must be above 0"),
        (["--kernel", "gemm=fast"], 2, "fast"),
        (
            ["--operator", "conv2d=2"],
            1,
            "no operator matches 'conv2d'; the longest are aten::addmm",
        ),
        (["--on-gpu", "Z80"], 1, "choose from V100-PCIE"),
        (["--overlap-communication"], 1, "no communication"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(arguments, status, message):
    assert message in waveprof("whatif", MODEL, *arguments, status=status).stderr


def test_host_code_is_left_to_causal_profiling():
    waveprof("record", "-d", "capture", "true")
    assert "waveprof causal" in waveprof("whatif", "capture", "--no-launch-cost", status=1).stderr
