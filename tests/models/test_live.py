"""Records real PyTorch on the CPU. WAVEPROF_TEST_PYTORCH lists Pythons that have it, with ":"."""

import os
from pathlib import Path

import pytest
from support import by_name, run, summary, waveprof

PYTHONS = [path for path in os.environ.get("WAVEPROF_TEST_PYTORCH", "").split(":") if path]
PROGRAM = Path(__file__).with_name("small_model.py")
pytestmark = [
    pytest.mark.skipif(not PYTHONS, reason="WAVEPROF_TEST_PYTORCH names no Python with PyTorch"),
    pytest.mark.parametrize("python", PYTHONS or [None]),
]


def test_a_model_is_explained_with_no_flag(python):
    waveprof("record", "-d", "capture", "--", python, PROGRAM)
    result = summary("capture")
    assert result["steps"]["count"] + result["steps"]["warm_up_count"] >= 7

    products = [row for row in result["operators"] if row["class"] in ("gemm", "convolution")]
    counted = int(run(python, PROGRAM, "count").stdout)
    assert sum(row["flops"] for row in products) == pytest.approx(8 * counted, rel=0.01)
    up = next(row for row in products if row["shapes"][:3] == [[512], [32, 256], [256, 512]])
    assert (up["name"], up["calls"], up["dtypes"][0]) == ("aten::addmm", 16, "float32")

    # The backward pass makes two products for each of the forward pass.
    module = by_name(result["modules"])["blocks.1.down"]
    assert module["type"] == "Linear"
    assert module["flops"] == pytest.approx(8 * 3 * 2 * 32 * 512 * 256, rel=0.01)
    lines = PROGRAM.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, start=1) if "self.down(" in line)
    assert max(result["lines"], key=lambda row: row["flops"] or 0)["name"] == f"{PROGRAM}:{number}"


WRAPPED = """
import torch
from torch._inductor.compile_fx import make_graph_return_tuple

x = torch.ones(64, 64)
graph = torch.fx.symbolic_trace(lambda x: x @ x)
wrapped = make_graph_return_tuple(graph, [x], lambda graph, inputs, **_: lambda x: [x @ x])
for _ in range(5):
    wrapped(x)
"""


def test_what_inductor_wraps_is_not_taken_for_compiling(python):
    waveprof("record", "-d", "capture", "--", python, "-c", WRAPPED)
    assert by_name(summary("capture")["operators"])["aten::mm"]["calls"] == 5


VIEWS = """
import torch

x = torch.ones(64, 64)
x.t().to(torch.float64)
with torch.profiler.profile() as profile:
    x.t()[1:].unsqueeze(0).reshape(-1).to(torch.float16)
print([event.name for event in profile.events()])
"""


def test_views_are_hidden_from_us_but_not_from_the_programs_own_profiler(python):
    recorded = waveprof("record", "-q", "-d", "capture", "--", python, "-c", VIEWS)
    assert recorded.stdout == run(python, "-c", VIEWS).stdout
    assert recorded.stdout.startswith("['aten::t', 'aten::transpose', 'aten::as_strided'")
    names = "SELECT name FROM regions WHERE name IN ('aten::to', 'aten::_to_copy') ORDER BY start"
    found = waveprof("query", "capture", "--query", names).stdout.split()
    assert found == ["name", "aten::_to_copy", "aten::to", "aten::_to_copy"]


SLICED = """
import torch

class Crop(torch.nn.Module):
    def forward(self, x):
        return x[:, 1:]

model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.ReLU(), Crop())
model(torch.ones(4, 8)).sum().backward()
"""


def test_the_gradient_of_a_view_has_the_module_of_the_view(python):
    waveprof("record", "-d", "capture", "--", python, "-c", SLICED)
    crop = by_name(summary("capture")["modules"])["2"]
    assert crop["type"] == "Crop" and crop["bytes"] > 0
