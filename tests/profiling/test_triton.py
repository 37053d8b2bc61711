"""--triton-trace, with a STAND-IN for Triton's classes that launches on the SIMULATED AMD GPU."""

import csv
import re
import sys
from pathlib import Path

import pytest
from rocm.simulated import ROCM, feed, simulate, write
from support import waveprof

STAND_IN = {
    "gpu.py": f"""
import ctypes
hip = ctypes.CDLL("{ROCM}/lib/libamdhip64.so")
hip.hipInit(0)
def launch(name):
    hip.hipModuleLaunchKernel(name.encode(), 4, 1, 1, 64, 1, 1, 0, None, None, None)
""",
    "triton/runtime/jit.py": """
import gpu
class JITFunction:
    def __init__(self, fn): self.fn = fn
    def __getitem__(self, grid): return lambda *args, **kw: self.run(*args, grid=grid, **kw)
    def run(self, *args, grid, **options):
        gpu.launch(self.fn.__name__)
        return self.fn(*args, **options)
""",
    "triton/compiler/compiler.py": """
import gpu
class CompiledKernel:
    name = "ahead"
    def __getitem__(self, grid): return lambda: gpu.launch(self.name)
""",
    "torch/_inductor/runtime/triton_heuristics.py": """
import gpu
class CachingAutotuner:
    inductor_meta = {"kernel_name": "triton_poi_fused_0"}
    def run(self, *args, stream): gpu.launch("fused")
""",
    "train.py": """
import gpu
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from triton.compiler.compiler import CompiledKernel
from triton.runtime.jit import JITFunction

@JITFunction
def scale(number, kind): return number / kind

assert scale[1](6, kind=2) == 3
try:
    scale[1](6, kind=0)
except ZeroDivisionError:
    gpu.launch("plain")
CompiledKernel()[1]()
CachingAutotuner().run(stream=0)
""",
}


@pytest.fixture(autouse=True)
def stand_in(in_empty_folder):
    for path, text in STAND_IN.items():
        write(path, text)


def profile(*flags, **options):
    command = ["profile", "-d", "w", "-b", "7.1.2", *flags, "--", sys.executable, "train.py"]
    env = feed({"SPI_CSN_WAVE": [4]})
    return simulate(*command, name="rocprof-compute", env=env, **options)


@pytest.mark.parametrize("flag", ["--triton-trace", "--ml-api-trace"])
def test_each_way_of_launching_is_an_operator(flag):
    profile("--experimental", flag)
    rows = csv.DictReader(Path("w/results_pmc_perf_0.csv").open())
    assert list({row["Dispatch_ID"]: row["Operator"] for row in rows}.values()) == [
        "triton.JITFunction.scale",
        "triton.JITFunction.scale",
        "",
        "triton.CompiledKernel.ahead",
        "triton.CompiledKernel.triton_poi_fused_0",
    ]


def test_analyze_lists_and_selects_them():
    profile("--triton-trace")

    def listed(*flags):
        text = waveprof("analyze", "w", *flags).stdout
        return sorted(re.findall(r"triton\.\w+\.(\w+)|(outside)", text))

    assert len(listed("--list-torch-operators")) == 4
    assert len(listed("--list-triton-operators")) == 3
    assert listed("--list-stats", "--triton-operator", "all") == listed("--list-triton-operators")
    assert listed("--list-stats", "--triton-operator", "scale,*head") == [
        ("ahead", ""),
        ("scale", ""),
    ]


def test_a_release_without_the_method_runs_on():
    write("triton/compiler/compiler.py", "def CompiledKernel(): return [0, lambda: 0]")
    assert "there is no triton.compiler.compiler.CompiledKernel" in profile("--triton-trace").stderr


def test_it_needs_our_own_collector():
    assert "own collector" in profile("--triton-trace", "--no-native-tool", status=2).stderr
