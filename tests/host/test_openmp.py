"""OpenMP's threads spin at barriers. That is imbalance, and no hot spot."""

import glob
import os
import shutil

import pytest
from support import PROGRAMS, ROOT, findings, run, waveprof


@pytest.fixture(scope="module", params=["libgomp", "libomp"])
def program(request, tmp_path_factory):
    if request.param == "libgomp":
        return PROGRAMS / "host-openmp"
    compiler = shutil.which("clang-22") or shutil.which("clang")
    libraries = glob.glob("/usr/lib/*/libomp.so.5")
    if not compiler or not libraries:
        pytest.skip("it needs clang and LLVM's libomp")
    path = tmp_path_factory.mktemp("openmp") / "openmp"
    run(compiler, "-O2", "-g", "-fopenmp", "-c", ROOT / "tests/host/openmp.c", "-o", f"{path}.o")
    run("cc", f"{path}.o", libraries[0], "-o", path)
    return path


def findings_of(program, scenario, policy="active"):
    waveprof("record", "-d", "capture", "--", program, scenario, env={"OMP_WAIT_POLICY": policy})
    return findings("capture")


@pytest.mark.parametrize(
    ("scenario", "policy"), [("worker_is_slow", "active"), ("leader_is_slow", "passive")]
)
def test_uneven_work_is_found_whether_the_others_spin_or_sleep(program, scenario, policy):
    found = findings_of(program, scenario, policy)
    assert found["openmp-imbalance"]["subject"] == "solve_row"
    assert list(found) == ["openmp-imbalance"]


def test_uneven_work_is_found_when_the_waiting_thread_yields_its_cpu(program):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    waveprof("record", "-d", "capture", "--", *one_cpu, program, "worker_is_slow")
    assert findings("capture")["openmp-imbalance"]["subject"] == "solve_row"


def test_even_work_is_not_called_uneven(program):
    assert "openmp-imbalance" not in findings_of(program, "balanced")


def test_threads_that_take_turns_at_being_slow_wait_at_barriers(program):
    found = findings_of(program, "take_turns", "passive")
    assert found["openmp-barriers"]["subject"].startswith("run_rounds")
    assert "openmp-imbalance" not in found


def test_workers_that_spin_beside_serial_code_do_not_hide_it(program):
    found = findings_of(program, "mostly_serial")
    assert found["cpu-hotspot"]["title"].startswith("serial_part")
    assert "openmp-imbalance" not in found
