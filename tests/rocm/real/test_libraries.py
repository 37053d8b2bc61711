"""waveprof with AMD's REAL HIP, HSA, hipRTC, aqlprofile and register library, but no SDK."""

import re
from collections import Counter

import pytest
from rocm.real.null_machine import CHIPS, LIB, counter_fit, hip_program
from rocm.real.on_null_gpus import needs_libraries, on_machine, program, record
from rocm.simulated import calls
from support import WAVEPROF, summary, waveprof

pytestmark = needs_libraries

ALL_KINDS_OF_WORK = "add 3 stream stream event copy graph 2 sync"
NO_DEVICE = "no ROCm-capable device is detected"


def test_the_null_gpu_runs_a_hip_program():
    """If this fails, the others say nothing about waveprof."""
    assert on_machine(hip_program(), *ALL_KINDS_OF_WORK.split(), rocm=None).stdout == "finished\n"


def test_without_an_sdk_the_program_runs_and_the_capture_says_what_is_missing():
    result = record(does=ALL_KINDS_OF_WORK, rocm=None)
    assert result.stdout == "finished\n"
    found = summary("capture")
    assert found["complete"] and calls("kernels") == {}
    assert len([note for note in found["notes"] if "rocprofiler-sdk" in note]) == 1


def test_with_debians_own_hip_the_capture_says_that_it_never_reports():
    """Debian builds it without the register library."""
    as_built = ["env", "-u", "HSA_TOOLS_LIB", f"LD_LIBRARY_PATH={LIB}"]
    command = [*as_built, WAVEPROF, "record", "-q", "-d", "capture", *program("add 1 sync")]
    assert on_machine(*command, rocm=None).stdout == "finished\n"
    assert "never reported to profilers" in " ".join(summary("capture")["notes"])


def test_on_a_login_node_without_an_sdk_the_program_gets_hips_own_error():
    """The register library aborts a program that names a tool when it cannot load the SDK."""
    assert NO_DEVICE in record(does="add 1", gpus=[], rocm=None, status=3).stderr
    assert "there is no /dev/kfd" in " ".join(summary("capture")["notes"])


@pytest.mark.parametrize("chip", CHIPS)
def test_the_roofline_benchmarks_compile_load_and_launch(chip):
    """They are one module. The first to run shows that the null GPU does no work."""
    command = [WAVEPROF, "profile", "--bench-only", "-d", "workload"]
    result = on_machine(*command, gpus=[chip], rocm=None, status=1)
    assert "the benchmark for HBMBw did no work" in result.stderr


def events_of(names):
    """What decides whether counters fit is their block, so the events' numbers are made up."""
    used = Counter()
    words = []
    for event in sorted({re.sub(r"(\[\]|_sum|_ACCUM)$", "", name) for name in names}):
        prefix = event.partition("_")[0]
        block = {"SQC": "SQ", "SP": "SQ", "TX": "TCP"}.get(prefix, prefix)
        used[block] += 1
        words.append(f"{block}:{used[block] + 1}{'+' * (event + '_ACCUM' in names)}")
    return " ".join(words)


def verdicts(chip, passes):
    facts = CHIPS[chip]
    arrays = facts["simd_arrays_per_engine"]
    units = facts["simd_count"] // facts["simd_per_cu"]
    shape = [facts["num_xcc"], facts["array_count"] // arrays, units, arrays]
    lines = "".join(events_of(names) + "\n" for names in passes)
    return on_machine(counter_fit(), chip, *shape, rocm=None, input=lines).stdout.splitlines()


@pytest.mark.parametrize("chip", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1150", "gfx1151"])
def test_aqlprofile_accepts_every_default_pass(chip):
    plan = waveprof("profile", "--dry-run", "--gpu-arch", chip, "--", "true").stdout
    passes = [line.split() for line in re.findall(r"^  counters: (.*)", plan, re.MULTILINE)]
    count = int(re.search(r"^Passes: (\d+)", plan, re.MULTILINE)[1])
    assert verdicts(chip, passes) == ["fits"] * count


def test_aqlprofile_refuses_what_the_planner_would_not_put_in_one_pass():
    def counters(block, count):
        return [f"{block}_{number}" for number in range(count)]

    full = [counters("TCC", 4), counters("SQ", 8), [*counters("SQ", 6), "SQ_LEVEL_ACCUM"]]
    over = [counters("TCC", 5), counters("SQ", 9), [*counters("SQ", 7), "SQ_LEVEL_ACCUM"]]
    assert verdicts("gfx942", full + over) == ["fits"] * 3 + ["refused"] * 3
