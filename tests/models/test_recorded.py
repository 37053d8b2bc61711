"""Models that ran on a real H200 under `record` with no flags. See cuda/make_recordings.py."""

import pytest
from cuda.test_recordings import RECORDINGS
from models.simulated import report, rules
from support import by_name, summary

ROWS = 8192


def labels(name, runs):
    """What one step of labels.py is made of. Its start-up has only copies and fills."""
    result = summary(RECORDINGS / name)
    operators = {
        (row["name"], str(row["shapes"])): row["calls"] / runs
        for row in result["operators"]
        if row["class"] != "copy" and row["step_ns"]
    }
    return operators, {row["name"]: row["calls"] / runs for row in result["modules"]}


def test_a_graph_has_the_operators_and_modules_of_the_eager_run():
    eager = labels("labels-eager", 8)
    assert eager[0]["aten::addmm", str([[2048], [ROWS, 512], [512, 2048], [], []])] == 2
    assert eager[1]["1.up"] == 4
    assert labels("labels-graph", 8) == eager
    assert labels("labels-paused", 7) == eager


@pytest.mark.parametrize("name", ["eager", "graph", "paused", "compiled"])
def test_all_the_work_of_a_step_has_an_operator_and_the_products_are_counted(name):
    result = summary(RECORDINGS / f"labels-{name}")

    def step_ns(rows):
        return sum(row["step_ns"] or 0 for row in result[rows])

    assert step_ns("operators") == pytest.approx(step_ns("kernel_classes"), rel=1e-3)
    runs = 7 if name == "paused" else 8
    products = 4 * 3 * 2 * ROWS * 512 * 2048
    gemm = by_name(result["kernel_classes"])["gemm"]
    assert gemm["flops"] == pytest.approx(runs * products, rel=0.01)


@pytest.mark.parametrize("name, runs", [("labels-compiled", 8), ("jax", 8)])
def test_the_tuning_loops_of_a_compiler_are_not_the_steps(name, runs):
    result = summary(RECORDINGS / name)
    assert max(row["calls"] for row in result["kernels"]) > 300
    steps = result["steps"]
    assert runs - 1 <= steps["count"] + steps["warm_up_count"] <= runs


def test_steps_go_on_in_a_graph_after_an_eager_warm_up():
    path = RECORDINGS / "tutorial-graph"
    result = summary(path)
    steps = result["steps"]
    assert (steps["count"] + steps["warm_up_count"], steps["found_by"]) == (220, "optimizer")
    assert steps["warm_up_count"] >= 20
    assert by_name(result["kernel_classes"])["optimizer"]["step_ns"] > 0
    assert rules(path)[0] == "pageable-copies" and "tiny-kernels" not in rules(path)


def test_the_tutorials_first_run_names_its_problems_in_order():
    host, launches, copies = report(RECORDINGS / "tutorial")["findings"][:3]
    assert host["title"] == "The GPU waits while the host runs normalize (train.py:32)"
    assert "most in Sequential.* (Linear, train.py:45)" in launches["evidence"]
    assert (launches["rule"], copies["rule"]) == ("tiny-kernels", "pageable-copies")


def test_a_program_without_pytorch_gets_shapes_from_cublas():
    path = RECORDINGS / "blas"
    large, small = summary(path)["operators"]
    assert (large["calls"], large["flops"]) == (5, 5 * 2 * 4096 * 1024 * 2048)
    assert (small["calls"], small["dtypes"][0]) == (5, "float16")
    assert rules(path)[0] == "no-matrix-cores"
