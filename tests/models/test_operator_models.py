"""FLOPs and bytes of operators, against figures worked out by hand."""

import random

import pytest
from formats.torch_files import event, kernel, launch, write_trace
from models.simulated import Program, report
from support import summary

Q, KV = [2, 8, 100, 64], [2, 2, 300, 64]
SCORES = 2 * 8 * 100 * 300
QKVO = 2 * (2 * 2 * 8 * 100 * 64 + 2 * 2 * 2 * 300 * 64)


def convolution(x, weight, stride, padding, transposed="False", extra="[0]", groups="1"):
    return "convolution", [x, weight, "", stride, padding, "[1]", transposed, extra, groups]


CASES = {
    "bias": ("addmm", [[5], [3, 4], [4, 5]], 2 * 60 + 15, 2 * (5 + 12 + 20 + 15)),
    "batch": ("bmm", [[7, 3, 4], [7, 4, 5]], 7 * 120, 2 * 7 * (12 + 20 + 15)),
    "1-d": (*convolution([2, 3, 10], [4, 3, 3], "[2]", "[1]"), 2 * 40 * 9, 2 * (60 + 36 + 40)),
    "depthwise": (
        *convolution([1, 8, 6, 6], [8, 1, 3, 3], "[1, 1]", "[0, 0]", groups="8"),
        2 * 128 * 9,
        2 * (288 + 72 + 128),
    ),
    "3-d": (
        *convolution([1, 2, 4, 6, 8], [3, 2, 1, 3, 3], "[1, 1, 2]", "[0, 1, 1]"),
        2 * 288 * 18,
        2 * (384 + 54 + 288),
    ),
    "transposed": (
        *convolution([1, 4, 5, 5], [4, 2, 2, 2], "[2, 2]", "[0, 0]", transposed="True"),
        2 * 100 * 8,
        2 * (100 + 32 + 200),
    ),
    "grouped": ("_scaled_dot_product_flash_attention", [Q, KV, KV], 4 * SCORES * 64, QKVO),
    "causal": (
        "_scaled_dot_product_efficient_attention",
        [Q, KV, KV, "", "True", "0.", "True"],
        2 * SCORES * 64,
        QKVO,
    ),
    "backward": (
        "_scaled_dot_product_flash_attention_backward",
        [Q, Q, KV, KV, Q, *[""] * 6, "False"],
        10 * SCORES * 64,
        2 * QKVO,
    ),
    "softmax": ("_softmax", [[3, 10], "-1", "False"], 150, 120),
    "some dimensions": ("sum", [[3, 4, 5], "[0, -1]"], 60, 2 * (60 + 4)),
    "all dimensions": ("mean", [[3, 4, 5], ""], 60, 2 * (60 + 1)),
    "broadcast": ("add_", [[3, 1, 5], [4, 1], "1"], 60, 2 * (15 + 4 + 60)),
    "lookup": ("embedding", [[1000, 16], [2, 3]], 0, 2 * 6 + 2 * 2 * 6 * 16),
    "lists": ("_fused_adamw_", [[[10], [4, 5]]] * 4, 14 * 30, 2 * 7 * 30),
    "no model": ("my_own", [[3, 4]], None, None),
    "no stride": ("convolution", [[2, 3, 10], [4, 3, 3]], None, None),
}


@pytest.mark.parametrize("name, inputs, flops, size", CASES.values(), ids=CASES)
def test_demand(name, inputs, flops, size):
    shapes = [[] if isinstance(each, str) else each for each in inputs]
    values = [each if isinstance(each, str) else "" for each in inputs]
    program = Program()
    program.operator("aten::" + name, shapes, 50, values=values, kernels={"a": 0.5, "b": 0.5})
    (row,) = summary(program.write())["operators"]
    assert (row["shapes"], row["calls"], row["gpu_ns"]) == (shapes, 1, 50_000)
    assert (row["flops"], row["bytes"]) == (flops, size)


def test_work_counts_once_under_the_outermost_operator_with_a_model():
    program = Program()
    with program.span("cpu_op", "aten::linear"), program.span("cpu_op", "aten::addmm"):
        program.operator("aten::copy_", [[4], [4]], 20)
        program.kernel("product", 30)
    with program.span("cpu_op", "outer"):
        program.operator("aten::inner", [[4]], 10)
    rows = summary(program.write())["operators"]
    found = [(row["name"], row["calls"], row["gpu_ns"]) for row in rows]
    assert found == [("aten::addmm", 1, 50_000), ("aten::inner", 1, 10_000)]


@pytest.mark.parametrize("seed", range(3))
def test_inputs_of_any_kind_give_a_figure_or_none(seed):
    chance = random.Random(seed)
    sizes = [0, 1, 3, -5, 2**40, 2**63 - 1]
    events = []
    for number, (name, *_) in enumerate([*CASES.values()] * 20, start=1):
        count = chance.randrange(13)
        shapes = [chance.choices(sizes, k=chance.randrange(6)) for _ in range(count)]
        inputs = {
            "Input Dims": shapes,
            "Input Strides": [chance.choices(sizes, k=chance.randrange(6)) for _ in range(count)],
            "Input type": chance.choices(["float", "c10::Half", "Scalar", "?"], k=count),
            "Concrete Inputs": chance.choices(["", "0", "[9, -9]", "nan", "True"], k=count),
        }
        events.append(event("cpu_op", "aten::" + name, number * 100, 50, **inputs))
        events += [launch(number, number * 100 + 1), kernel("k", number, number * 100 + 9, 90)]
    path = write_trace(events)
    for row in summary(path)["operators"]:
        assert row["flops"] is None or (row["flops"] >= 0 and row["bytes"] >= 0)
        assert row["share_of_peak"] is None or 0 <= row["share_of_peak"] <= 1
    assert isinstance(report(path)["findings"], list)
