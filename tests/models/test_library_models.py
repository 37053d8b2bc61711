"""The cases of cases.py, as a real H200 ran them under `record` with no flags."""

import json
from pathlib import Path

import pytest
from models.simulated import report, rules
from support import by_name, summary

RECORDINGS = Path(__file__).with_name("recordings")
RUNS = json.loads((RECORDINGS / "runs.json").read_text())
COUNTED_FLOPS = json.loads((RECORDINGS / "flops.json").read_text())
PROBLEMS = [name for name in RUNS if not name.endswith("-fixed")]


def findings(name):
    return {finding["rule"]: finding for finding in report(RECORDINGS / name)["findings"]}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_problem_comes_first_and_its_twin_does_not_have_it(name):
    rule = RUNS[name]["rule"]
    # These are bound by their launches even without the problem, and a graph would gain more.
    place = 1 if name in ("swin_gradient_norms", "bert_optimizer") else 0
    assert rules(RECORDINGS / name).index(rule) == place
    assert rule not in rules(RECORDINGS / f"{name}-fixed")


@pytest.mark.parametrize("name", RUNS)
def test_the_steps_are_found_and_their_work_has_operators_and_models(name):
    result = summary(RECORDINGS / name)
    steps = result["steps"]
    # A graph needs one more run before it is captured. The first run of the other compiles.
    more = {"mobilenet_launches-fixed": 1, "distilbert_lengths": -1}.get(name, 0)
    assert steps["count"] + steps["warm_up_count"] == RUNS[name]["steps"] + more

    def step_ns(rows):
        return sum(row["step_ns"] or 0 for row in rows)

    all_ns = step_ns(result["kernel_classes"])
    assert step_ns(result["operators"]) >= 0.99 * all_ns
    assert step_ns(row for row in result["operators"] if row["bytes"] is not None) >= 0.9 * all_ns


def depthwise_overcount():
    """FlopCounterMode ignores a convolution's groups in the gradient of its weights."""
    stages = [(96, 56, 3), (192, 28, 3), (384, 14, 9), (768, 7, 3)]
    return sum(2 * 128 * 7 * 7 * side**2 * width * (width - 1) * n for width, side, n in stages)


@pytest.mark.parametrize("name", COUNTED_FLOPS)
def test_flops_are_those_of_pytorchs_counter(name):
    classes = by_name(summary(RECORDINGS / name)["kernel_classes"])
    # The counter takes causal attention in full.
    weights = {"gemm": 1, "convolution": 1, "attention": 2 if name.startswith("gpt2") else 1}
    flops = sum(classes[kind]["flops"] * n for kind, n in weights.items() if kind in classes)
    counted = COUNTED_FLOPS[name] - (depthwise_overcount() if name.startswith("convnext") else 0)
    assert flops / RUNS[name]["steps"] == pytest.approx(counted, rel=0.002)


@pytest.mark.parametrize(
    "name, evidence",
    [
        ("llama_attention", "in layers.*.self_attn (LlamaAttention, modeling_llama.py:208"),
        ("gpt2_vocabulary", "in lm_head (Linear"),
        ("gpt2_activation", "in h.*.mlp.act (NewGELUActivation"),
        ("swin_gradient_norms", "the most, for a value that is read at cases.py:249."),
        ("regnet_copies", "Most are at cases.py:264."),
    ],
)
def test_a_finding_names_the_place_to_change(name, evidence):
    assert evidence in findings(name)[RUNS[name]["rule"]]["evidence"]


def test_the_launches_of_an_unfused_optimizer_are_blamed_once():
    found = findings("bert_optimizer")
    assert "for their launches" in found["unfused-optimizer"]["evidence"]
    assert "tiny-kernels" not in found and "cases.py:54" not in found["launch-bound"]["evidence"]


def test_the_tuning_after_a_compilation_stays_in_the_step_that_compiles():
    result = summary(RECORDINGS / "distilbert_lengths")
    assert [row["difference"] for row in result["slow_steps"]] == 3 * [
        "torch.compile compiles again"
    ]
    twin = summary(RECORDINGS / "distilbert_lengths-fixed")
    assert result["steps"]["compute_ns"] == pytest.approx(twin["steps"]["compute_ns"], rel=0.1)
