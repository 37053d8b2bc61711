"""The sampler of counters over time, against a SIMULATED CUPTI whose GPU keeps a timetable.
test_sampled_counters.py has recordings of a real GPU."""

import fcntl
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, by_name, summary, wait_until, waveprof

PROGRAM = PROGRAMS / "simulated-cuda-program"
DRIVER = {"LD_LIBRARY_PATH": str(PROGRAMS / "simulated-driver")}
REAL_CUPTI = PROGRAMS / "simulated-driver/libgpu-for-cupti.so"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without the CUDA headers")


def record(steps, *flags, status=0, **variables):
    command = [PROGRAM, *steps.split()] if isinstance(steps, str) else steps
    result = waveprof(
        "record", "-d", "capture", *flags, "--", *command, env=DRIVER | variables, status=status
    )
    return summary("capture") | {"stderr": result.stderr}


def figures(found):
    keys = ("dram_use", "tensor_use", "sm_use")
    return {row["name"]: [round(row[key], 2) for key in keys] for row in found["kernels"]}


def counters_are_free():
    with Path("counters").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.mark.parametrize("flags", [(), ("--gpu-counters-hz", "20000")], ids=["bursts", "steady"])
def test_each_kernel_gets_its_own_figures_even_if_it_is_shorter_than_a_sample(flags):
    found = record("init timetable", *flags)
    assert figures(found) == {"stream": [0.9, 0, 1], "brief": [0.4, 0, 1], "gemm": [0.1, 0.8, 1]}
    kernels = by_name(found["kernels"])
    assert [kernels[name]["limit"] for name in ("stream", "gemm")] == ["DRAM", "tensor"]
    assert kernels["stream"]["dram_bytes_per_second"] == pytest.approx(2.7e12, rel=2**-8)
    assert found["steps"]["tensor_use"] == round(0.8 * 300 / 1009, 3)
    assert (found["gpus"][0]["clock_mhz"], found["gpus"][0]["is_shared"]) == (1536, False)
    assert found["complete"] and found["processes"] == 1


def test_the_summary_ends_with_a_command_that_keeps_the_programs_quotes():
    script = f"exec {PROGRAM} init 'timetable'"
    found = record(["sh", "-c", script])
    words = shlex.split(found["closer_look"]["command"])
    assert words[:5] == ["waveprof", "profile", "-k", "gemm", "--kernel-iteration-range"]
    assert words[6:] == ["--", "sh", "-c", script]
    assert waveprof("summary", "capture").stdout.endswith(found["closer_look"]["command"] + "\n")


def test_a_profiler_in_the_program_gets_the_counters():
    found = record("init timetable take-counters launch")
    assert found["gpus"][0]["counter_samples"] > 0 and found["complete"]
    assert "ran a profiler of its own" in found["notes"][0]


def test_so_does_one_that_the_program_starts():
    Path("ncu").symlink_to("/usr/bin/flock")
    record(
        [
            "sh",
            "-c",
            f"{PROGRAM} init timetable && ! flock -n counters true && ./ncu -n counters true",
        ]
    )


def test_nsight_gets_cuda_to_itself():
    Path("nsys").symlink_to("/usr/bin/printenv")
    found = record(["./nsys", "CUDA_INJECTION64_PATH"], "--no-gpu-counters", status=1)
    assert "that Nsight ran" in found["notes"][0]


def test_and_one_that_comes_before_the_first_kernel():
    found = record("init take-counters launch", "--gpu-counters")
    assert found["gpus"][0]["counter_samples"] == 0


def test_a_sampler_that_never_gets_ready_holds_up_nothing():
    found = record("init launch flushed flushed", SIMULATED_ENDLESS_SET_UP=1)
    assert found["complete"] and found["loss"] == {} and found["kernels"][0]["dram_use"] is None


def test_no_permission_is_silent_unless_counters_were_asked_for():
    denied = {"SIMULATED_NO_PERMISSION": 1}
    assert "counters" not in record("init launch flushed", "--no-sampling", **denied)["stderr"]
    asked = record("init launch", "--overwrite", "--gpu-counters", **denied)
    assert "GPU 0 are not sampled" in asked["stderr"] and "CAP_SYS_ADMIN" in asked["stderr"]


def test_busy_counters_are_left_to_their_owner():
    with Path("counters").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "another profiler" in record("init launch", "--gpu-counters")["stderr"]


@pytest.mark.parametrize("flags", [(), ("--gpu-counters-hz", "20000")], ids=["bursts", "steady"])
def test_samples_that_find_no_room_are_counted(flags):
    found = record("init timetable", *flags, SIMULATED_MOST_SAMPLES=100)
    # Each of the 30 decodings had 200 samples or more.
    assert found["loss"]["gpu_counter_samples_dropped"] >= 29 * 99


def test_sampling_starts_anew_when_the_ring_cannot_be_decoded():
    found = record("init timetable", SIMULATED_BROKEN_RING=1)
    assert found["loss"]["gpu_counter_samples_dropped"] >= 200
    assert figures(found)["gemm"] == [0.1, 0.8, 1]


def test_samples_outlast_a_killed_launcher_and_the_counters_are_freed():
    script = f"{PROGRAM} init timetable; touch done; exec sleep 100"
    command = [WAVEPROF, "record", "-d", "capture", "--", "sh", "-c", script]
    with subprocess.Popen(command, env=os.environ | DRIVER, start_new_session=True) as launcher:
        wait_until(Path("done").exists)
        os.killpg(launcher.pid, signal.SIGKILL)
    wait_until(counters_are_free)
    assert figures(summary("capture"))["gemm"] == [0.1, 0.8, 1]


@pytest.mark.parametrize("flags", [["--no-gpu-counters"], ["--selected-regions"]])
def test_nothing_is_sampled_when_off_or_paused(flags):
    record("init launch flushed flushed flushed", *flags)
    assert not Path("decodings").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--gpu-counters-hz 0", "expected 10 to 100000"),
        ("--gpu-counters-hz 100 --no-gpu-counters", "contradicts"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, message):
    assert message in waveprof("record", *flags.split(), "--", "true", status=2).stderr


def doctors_line(**variables):
    env = DRIVER | {"WAVEPROF_CUPTI_LIBRARY": REAL_CUPTI, "COLUMNS": 1000} | variables
    text = waveprof("doctor", env=env, status=None).stdout
    return text.partition("NVIDIA counters over time")[2]


@pytest.mark.skipif(not REAL_CUPTI.exists(), reason="built without CUPTI")
@pytest.mark.parametrize("chip", ["GA100", "GA102", "AD102", "GH100", "GB100", "GB202"])
def test_the_real_cupti_fits_the_counters_of_each_chip_in_one_pass(chip):
    names = set(doctors_line(SIMULATED_CHIP=chip).splitlines()[0].replace(",", "").split())
    wanted = "dram_use tensor_use sm_use issue_use occupancy l2_use dram_read dram_write pcie_read"
    assert {*wanted.split(), "pcie_write", "sm_clock"} <= names
    assert ("nvlink_in" in names) == (chip not in ("AD102", "GB202"))


@pytest.mark.skipif(not REAL_CUPTI.exists(), reason="built without CUPTI")
def test_doctor_says_why_not():
    assert "CAP_SYS_ADMIN" in doctors_line(SIMULATED_NO_PERMISSION=1)
    assert "older than Ampere" in doctors_line(SIMULATED_CHIP="TU104")
