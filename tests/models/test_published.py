"""Real traces of models, against what their projects published and what is known of them."""

import json

import pytest
from models.published import demands, table
from support import by_name, summary, waveprof

WITH_SHAPES = [f"{gpu}-{model}" for gpu in ("h100", "mi300") for model in ("bert", "qwen", "vit")]
WITH_SHAPES += ["mi300-compiled", "mi300-resnet-training"]
# TraceLens drops work whose launch is not in the trace, which the others have.
WHOLE = [name for name in WITH_SHAPES if "qwen" not in name and "resnet" not in name]
WHOLE += ["mi300-vllm-graph", "mi300-sglang-graph"]


def is_explained(name, shapes):
    return (
        # Published twice: also as the native_ operator inside, under which we count it.
        name in ("aten::layer_norm", "aten::batch_norm")
        # The bias of a convolution, which counts under that.
        or (name == "aten::add_" and "[1, 768, 1, 1]" in shapes)
        # The images need no gradient, so only one of the two products is made.
        or (name == "aten::convolution_backward" and "[10, 3, 224, 224]" in shapes)
        # On the host: it launches nothing.
        or (name == "aten::copy_" and shapes.startswith("[[16], [16]"))
    )


def findings(path):
    return json.loads(waveprof("report", path, "--json").stdout)["findings"]


@pytest.mark.parametrize("name", WITH_SHAPES)
def test_flops_and_bytes(shared_data, name):
    folder = shared_data / "torch" / name
    ours = {}
    for row in summary(folder / "trace.json.gz")["operators"]:
        if row["flops"] is not None:
            each = (row["flops"] / row["calls"], row["bytes"] / row["calls"])
            ours.setdefault((row["name"], str(row["shapes"])), []).append(each)
    published = {key: value for key, value in demands(folder).items() if not is_explained(*key)}
    assert published
    for key, values in published.items():
        for value in values:
            assert pytest.approx(value, rel=1e-3) in ours.get(key, []), key


@pytest.mark.parametrize("name", WHOLE)
def test_timeline(shared_data, name):
    folder = shared_data / "torch" / name
    rows = table(folder / "expected" / "gpu_timeline.csv.xz")
    published = {row["type"]: float(row["time ms"]) * 1e6 for row in rows}
    (gpu,) = summary(folder / "trace.json.gz")["gpus"]
    parts = [gpu["compute_ns"], gpu["exposed_communication_ns"], gpu["exposed_copy_ns"]]
    kinds = ["computation_time", "exposed_comm_time", "exposed_memcpy_time"]
    assert parts == pytest.approx([published[kind] for kind in kinds], abs=50)
    assert sum(parts) == gpu["busy_ns"]


def test_collectives(shared_data):
    folder = shared_data / "torch" / "mi300-resnet-training"
    rows = summary(folder / "trace.json.gz")["collectives"]
    ours = {row["bytes"]: (row["calls"], row["gpu_ns"], row["ranks"]) for row in rows}
    for row in table(folder / "expected" / "coll_analysis.csv.xz"):
        size = round(float(row["In msg size (MB)_first"]) * 2**20)
        time = pytest.approx(float(row["dur_sum"]) * 1000, abs=3)
        assert ours[size] == (int(row["operation_count"]), time, 8)
    largest = rows[0]
    traffic = 2 * 7 / 8 * largest["bytes"] * largest["calls"]
    assert largest["bus_bytes_per_second"] == pytest.approx(traffic / largest["gpu_ns"] * 1e9)


@pytest.mark.parametrize(
    "path, count, found_by",
    [
        ("torch/v100-resnet-loader/workers-0.json.gz", 6, "marker"),
        ("torch/mi300-resnet-training/trace.json.gz", 3, "marker"),
        ("torch/v100-dlrm-8-ranks", 1, "marker"),
        ("rocprofv3/json_mi350x_training", 48, "repetition"),
    ],
)
def test_steps(shared_data, path, count, found_by):
    steps = summary(shared_data / path)["steps"]
    assert (steps["count"], steps["found_by"]) == (count, found_by)


@pytest.mark.parametrize("name", ["mi300-vllm-graph", "mi300-sglang-graph", "mi300-compiled"])
def test_the_layers_of_one_pass_are_no_steps(shared_data, name):
    assert summary(shared_data / "torch" / name / "trace.json.gz")["steps"] is None


@pytest.mark.parametrize(
    "path, rule, named",
    [
        ("torch/v100-resnet-loader/workers-0.json.gz", "data-loading", "has no workers"),
        ("torch/v100-resnet-loader/workers-4.json.gz", "launch-bound", "aten::convolution"),
        ("torch/mi300-resnet-training/trace.json.gz", "exposed-communication", "17.6 MB among 8"),
        ("rocprofv3/json_mi350x_training", "exposed-communication", "RCCL"),
        ("torch/h100-qwen/trace.json.gz", "unfused-elementwise", "Qwen2Attention"),
        ("torch/mi300-qwen/trace.json.gz", "unfused-elementwise", "Qwen2"),
        ("torch/h100-bert/trace.json.gz", "tiny-kernels", "aten::addmm"),
    ],
)
def test_top_finding(shared_data, path, rule, named):
    top = findings(shared_data / path)[0]
    assert top["rule"] == rule and named in top["evidence"]
    assert top["start_ns"] < top["end_ns"] and top["step_cost_ns"] <= top["cost_ns"]


def test_no_advice_that_is_taken_already_or_cannot_be_followed(shared_data):
    for path in sorted(shared_data.glob("torch/*/*.json.gz")):
        rules = {finding["rule"] for finding in findings(path)}
        assert not rules & {"unfused-attention", "small-grid", "spills"}, path
        assert path.name != "workers-4.json.gz" or "data-loading" not in rules


def test_a_modules_time_is_that_of_its_operators(shared_data):
    result = summary(shared_data / "torch" / "h100-vit" / "trace.json.gz")
    model = by_name(result["modules"])["ViTModel_0"]
    assert model["total_ns"] == sum(row["gpu_ns"] for row in result["operators"])
