"""What the host did while a SIMULATED GPU waited. SIMULATED libraries have the real paths."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest
from support import PROGRAMS, findings, waveprof

CUPTI = PROGRAMS / "simulated-cuda/libcupti.so.12"
pytestmark = pytest.mark.skipif(not CUPTI.exists(), reason="built without the CUDA headers")

LIBRARY = """
import time
def run(milliseconds, then=lambda: None):
    until = time.thread_time() + milliseconds / 1000
    while time.thread_time() < until: pass
    then()
"""
PROLOGUE = f"""
import ctypes, os, runpy, time
cupti = ctypes.CDLL("{CUPTI}", ctypes.RTLD_GLOBAL)
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
KERNEL, NAME = ctypes.c_char_p(b"stream"), ctypes.c_char_p(b"cudaLaunchKernel")
def launch(): cupti._ZN9simulated6launchEPKcS1_b(NAME, KERNEL, True)
def library(path): return runpy.run_path(os.path.abspath("site-packages/" + path))["run"]
"""
FIRST_LINE = PROLOGUE.count("\n") + 1


def found_in(source, *libraries, env=None):
    for name in libraries:
        path = Path("site-packages", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(LIBRARY)
    Path("app.py").write_text(PROLOGUE + dedent(source).lstrip())
    waveprof("record", "-q", "-d", "capture", "--", sys.executable, "app.py", env=env)
    return findings("capture")


def host_finding(source, *libraries):
    found = found_in(source, *libraries)
    if "cpu-contention" in found:
        pytest.skip("the machine is so busy that the program mostly waited for a CPU")
    return found["host-work"]


@pytest.mark.parametrize(
    "path, activity, advice",
    [
        ("torch/optim/adam.py", "runs the optimizer's loops over the parameters", "fused=True"),
        ("transformers/tokenization_utils_base.py", "tokenizes text", "Tokenize the data once"),
        ("jax/_src/compiler.py", "traces and compiles for JAX", "JAX_EXPLAIN_CACHE_MISSES"),
        ("unknown/work.py", f"runs <module> (app.py:{FIRST_LINE + 3})", "Do that work once"),
    ],
)
def test_the_advice_is_for_the_library_that_the_users_line_calls(path, activity, advice):
    source = f"""
        work = library("{path}")
        for _ in range(30):
            launch()
            work(10)
    """
    finding = host_finding(source, path)
    assert finding["title"] == "The GPU waits while the host " + activity
    assert f"<module> (app.py:{FIRST_LINE + 3})" in finding["evidence"]
    assert advice in finding["advice"]


def test_a_model_in_an_optimizers_closure_is_not_the_optimizer():
    paths = ["torch/optim/adam.py", "torch/nn/modules/module.py"]
    source = f"""
        import functools
        step, forward = map(library, {paths})
        for _ in range(30):
            launch()
            step(0, functools.partial(forward, 10))
    """
    assert host_finding(source, *paths)["title"].endswith("the model's layers in Python")


def test_a_thread_that_gets_no_cpu_is_not_blamed_for_its_code():
    source = """
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import subprocess
        rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(4)]
        work = library("torch/optim/adam.py")
        for _ in range(20):
            launch()
            work(10)
        for rival in rivals: rival.kill(), rival.wait()
    """
    found = found_in(source, "torch/optim/adam.py")
    assert "OMP_NUM_THREADS" in found["cpu-contention"]["advice"] and "host-work" not in found


def test_kernels_that_wait_for_another_process_say_so():
    """It launches one of the kernels of simulated/timetable.h, and the GPU runs all three."""
    source = """
        PERIOD, AHEAD = 1_009_001, 50_000_000
        def now(): return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        open("decodings", "w").close()
        step = (now() + AHEAD) // PERIOD * PERIOD
        while os.path.getsize("decodings") < 12:
            start, end = map(ctypes.c_uint64, (step, step + 600_000))
            cupti._ZN9simulated9launch_atEPKcmm(KERNEL, start, end)
            step += PERIOD
            while now() + AHEAD < step: time.sleep(0.001)
    """
    found = found_in(source, env={"LD_LIBRARY_PATH": str(PROGRAMS / "simulated-driver")})
    assert "nvidia-smi" in found["shared-gpu"]["advice"] and "synchronization" not in found
