"""What the launcher knows before a run: a SIMULATED H100, and the real CUPTI's counter tables."""

import re

import pytest
from support import PROGRAMS, waveprof

FOLDER = PROGRAMS / "simulated-driver"
H100 = {"LD_LIBRARY_PATH": FOLDER, "WAVEPROF_CUPTI_LIBRARY": FOLDER / "libgpu-for-cupti.so"}
pytestmark = pytest.mark.skipif(
    not H100["WAVEPROF_CUPTI_LIBRARY"].exists(), reason="built without CUPTI"
)


def refusal(counter, **variables):
    command = ("record", "--pmc", counter, "--", "echo", "ran")
    result = waveprof(*command, env=H100 | variables, status=1)
    assert result.stdout == ""
    return result.stderr


def runs(*flags):
    result = waveprof("profile", "--dry-run", *flags, "--", "true", env=H100)
    assert "left out" not in result.stderr
    return [found.split(",") for found in re.findall(r"WAVEPROF_COUNTERS=(\S+)", result.stdout)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dram__bytes_raed.sum", "dram__bytes_read.sum"),
        ("dram__bytes_read", "dram__bytes_read.sum"),
        ("dram__bytes_read.sum.per_secnd", "dram__bytes_read.sum.per_second"),
    ],
)
def test_an_unknown_counter_is_refused_with_the_nearest(typed, meant):
    assert f"did you mean '{meant}'" in refusal(typed)


def test_no_permission_names_the_fix():
    message = refusal("dram__bytes_read.sum", SIMULATED_NO_PERMISSION=1)
    assert "NVreg_RestrictProfilingToAdminUsers=0" in message


def test_a_missing_cupti_is_named():
    assert "/no/libcupti.so" in refusal("dram__bytes.sum", WAVEPROF_CUPTI_LIBRARY="/no/libcupti.so")


def test_the_whole_catalogue_takes_two_runs_with_dram_kept_from_replay():
    exact, replayed = runs()
    assert "dram__bytes_write.sum" in exact
    assert len(replayed) > 50 and not any(name.startswith("dram__") for name in replayed)


def test_application_replay_reads_the_same_counters_once_each():
    passes = runs("--replay-mode", "application")
    assert 2 < len(passes) <= 19  # CUPTI itself schedules them in 19
    assert sorted(sum(passes, [])) == sorted(sum(runs(), []))


def test_the_drivers_threads_in_the_launcher_do_not_swallow_the_targets_end():
    for attempt in range(3):
        flags = ("-d", attempt, "--no-sampling", "--pmc", "dram__bytes.sum")
        waveprof("record", *flags, "--", "sh", "-c", "exit 7", env=H100, status=7, timeout=60)


def test_doctor_finds_the_gpu():
    assert "Simulated H100 (sm_90)" in waveprof("doctor", env=H100, status=None).stdout
