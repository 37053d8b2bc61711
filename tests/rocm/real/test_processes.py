"""Our collector under AMD's REAL rocprofiler-sdk: where the SDK is, forks, and ways to end."""

import shutil
import sys
from pathlib import Path

import pytest
from rocm.real.null_machine import SDK
from rocm.real.on_null_gpus import (
    ADD,
    SCALE,
    assert_nothing_is_missing,
    needs_sdk,
    on_machine,
    query,
    record,
)
from rocm.simulated import calls
from support import WAVEPROF, summary

pytestmark = needs_sdk

SERVICES = [[], ["--pmc", "SQ_WAVES"], ["--pc-sampling"]]


def copy_of_sdk(name):
    """As a wheel has it: under one name, and without the counters' definitions."""
    Path("wheel/lib").mkdir(parents=True)
    shutil.copy(SDK / "lib/librocprofiler-sdk.so", f"wheel/lib/{name}")
    return Path("wheel").resolve()


def test_an_sdk_off_the_loaders_path_is_found():
    record(does="add 2 sync", on_path=False)
    assert calls("kernels") == {ADD: 2}


@pytest.mark.parametrize("on_path", [True, False])
def test_an_sdk_with_only_its_versioned_name_is_found(on_path):
    record(does="add 2 sync", rocm=copy_of_sdk("librocprofiler-sdk.so.1"), on_path=on_path)
    assert calls("kernels") == {ADD: 2}


def test_without_definitions_of_counters_the_rest_is_recorded():
    rocm = copy_of_sdk("librocprofiler-sdk.so")
    result = record("--pmc", "SQ_WAVES", does="add 2 sync", rocm=rocm)
    assert "ROCPROFILER_METRICS_PATH" in result.stderr
    assert calls("kernels") == {ADD: 2}


def test_on_a_login_node_the_program_gets_hips_own_error():
    assert "no ROCm-capable device" in record(does="add 1", gpus=[], status=3).stderr


def test_hip_that_python_loads_late_and_privately_is_recorded():
    script = "import ctypes; assert ctypes.CDLL('libamdhip64.so.7').hipDeviceSynchronize() == 0"
    on_machine(WAVEPROF, "record", "-q", "-d", "capture", "--", sys.executable, "-c", script)
    assert calls("api") == {"hipDeviceSynchronize": 1}
    assert_nothing_is_missing()


@pytest.mark.parametrize("ending, status", [("exit-from-thread", 0), ("_exit", 0), ("kill", 137)])
def test_finished_work_is_kept_however_the_program_ends(ending, status):
    # The SDK hears of a kernel's end on a thread of HSA's, which may be behind the program's.
    record(does=f"add 20 copy sync sleep 500 {ending}", status=status)
    assert (calls("kernels")[ADD], calls("api")["hipLaunchKernel"]) == (20, 20)
    assert sum(calls("copies").values()) == 2
    assert summary("capture")["complete"] == (ending != "kill")


@pytest.mark.parametrize("flags", SERVICES, ids=str)
def test_kernels_that_still_run_when_main_returns_are_kept(flags):
    record(*flags, does="add 50")
    assert calls("kernels") == {ADD: 50}


@pytest.mark.parametrize("flags", [["--pmc", "SQ_WAVES"], ["--att"]], ids=str)
def test_a_program_that_launches_as_the_capture_ends_goes_on(flags):
    """The SDK's queue can wait for itself, if kernels stop being serialized during a launch."""
    result = record("--duration", 2, *flags, does="threads 3 1000 sync")
    assert result.stdout == "finished\n"


def test_periods_may_begin_while_the_sdk_ends():
    periods = ["--collection-period", "5:5:0", "--collection-period-unit", "msec"]
    result = record(*periods, "--pc-sampling", does="threads 3 200 sync")
    assert "waveprof" not in result.stderr
    assert 0 < calls("kernels")[ADD] < 600


def kernels_by_process():
    return query("SELECT name, count(*) FROM kernels GROUP BY pid, name ORDER BY min(start)")


@pytest.mark.parametrize("flags", SERVICES, ids=str)
def test_a_worker_that_is_forked_before_hip_starts_is_recorded(flags):
    result = record(*flags, does="fork add 3 sync end scale sync")
    assert result.stdout == "child's status: 0\nfinished\n"
    assert kernels_by_process() == [(ADD, 3), (SCALE, 1)]
    counted = query("SELECT count(*) FROM counters_collection")
    assert counted == [(4 if "--pmc" in flags else 0,)]


def test_a_forked_worker_resumes():
    record("--selected-regions", does="fork scale resume add 3 sync pause scale sync end")
    assert calls("kernels") == {ADD: 3}


@pytest.mark.parametrize("flags", SERVICES, ids=str)
def test_a_child_that_is_forked_later_ends_and_the_parent_goes_on(flags):
    result = record(*flags, does="add 2 sync fork push loading pop end add 3 sync")
    assert result.stdout == "child's status: 0\nfinished\n"
    assert kernels_by_process() == [(ADD, 5)]
    assert calls("ranges") == {"loading": 1}
