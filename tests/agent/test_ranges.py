import pytest
from recording import SCENARIOS, range_counts, record
from support import COMPAT, PROGRAMS, by_name, run, summary, waveprof

LEVELS_AND_STATUS = "-1 0 1 1 0 -1 0 1\n"


def test_roctx_works_without_a_profiler():
    assert run(SCENARIOS, "api").stdout == LEVELS_AND_STATUS


def test_whole_api_is_recorded():
    result = record("api")
    assert result.stdout == LEVELS_AND_STATUS
    names = ["outer", "inner", "mark", "across threads", "reused 0", "reused 1", "reused 2"]
    assert range_counts() == dict.fromkeys([*names, 'odd \x1b[31m\ufffd"name'], 1)
    assert "\x1b" not in result.stderr and "odd \\x1b[31m" in result.stderr
    assert "Nothing was lost" in result.stderr


def test_library_opened_by_path_reaches_the_agent():
    library = COMPAT / "lib" / "librocprofiler-sdk-roctx.so"
    script = (
        f"import ctypes; r = ctypes.CDLL('{library}'); r.roctxRangePushA(b'py'); r.roctxRangePop()"
    )
    waveprof("record", "-d", "capture", "--", "/usr/bin/python3", "-c", script)
    assert range_counts() == {"py": 1}


@pytest.mark.parametrize("milliseconds", [1, 300])
def test_length_agrees_with_the_programs_own_clock(milliseconds):
    shortest, longest = map(int, record("timed", milliseconds).stdout.split())
    measured = by_name(summary("capture")["ranges"])["timed"]["total_ns"]
    assert shortest * 0.995 <= measured <= longest * 1.005


@pytest.mark.parametrize(
    "flags, expected",
    [
        ([], {"before", "first resume", "closed while paused"}),
        (["--selected-regions"], {"first resume", "closed while paused"}),
        (
            ["--selected-regions-ref-count"],
            {"first resume", "closed while paused", "after one pause"},
        ),
    ],
)
def test_pause_and_resume(flags, expected):
    record("regions", flags=flags)
    assert range_counts() == dict.fromkeys(expected, 1)
    assert summary("capture")["loss"] == {}


def test_more_names_than_the_agent_remembers():
    record("unique", 100_000, flags=["-q"])
    assert range_counts() == {f"step {i}": 1 for i in range(100_000)}


def test_simulated_kernels_are_tied_to_the_ranges_that_launched_them():
    waveprof("record", "-d", "capture", "--", PROGRAMS / "gpu-rows", 5000)
    result = summary("capture")
    assert by_name(result["kernels"])["axpy(float*)"]["total_ns"] == 15_000_000
    assert by_name(result["api"])["simulatedLaunch"]["calls"] == 15_000
    gpu_time = {row["name"]: row["gpu_ns"] for row in result["ranges"]}
    assert gpu_time == {"step": 10_000_000, "inner": 5_000_000, "detached": 5_000_000}
    (gpu,) = result["gpus"]
    assert (gpu["busy_ns"], gpu["window_ns"]) == (15_000_000, 14_999 * 4000 + 1000)
