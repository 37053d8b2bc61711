"""The collector against a SIMULATED CUPTI and PyTorch. test_recordings.py has the real GPU."""

import signal
from pathlib import Path

import pytest
from support import PROGRAMS, by_name, summary, waveprof

PROGRAM = PROGRAMS / "simulated-cuda-program"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without the CUDA headers")


def record(steps, *flags, status=0):
    result = waveprof(
        "record", "-d", "capture", *flags, "--", PROGRAM, *steps.split(), status=status
    )
    return summary("capture") | {"stderr": result.stderr}


def calls(rows):
    return {row["name"]: row["calls"] for row in rows}


def test_kernels_are_tied_to_the_range_on_their_own_thread():
    found = record("init threads")
    assert calls(found["kernels"]) == {"first()": 3, "through_driver": 1}
    ranges = by_name(found["ranges"])
    assert (ranges["main range"]["gpu_ns"], ranges["worker range"]["gpu_ns"]) == (3000, 1000)
    assert [gpu["name"] for gpu in found["gpus"]] == ["Simulated GPU"]
    assert found["complete"] and found["loss"] == {}


def test_waits_and_the_time_of_our_hooks_are_recorded():
    record("init threads" + 200 * " launch")

    def rows(query):
        return waveprof("query", "capture", "-q", query, "--format", "csv").stdout.split()[1:]

    assert rows("SELECT count(*) FROM waveprof_wait WHERE kind = 'host_for_device'") == ["1"]
    # One in 23 of some 800 hooks is timed, and 16 readings make a point.
    own = "rocpd_pmc_event e JOIN rocpd_info_pmc p ON p.id = pmc_id WHERE value > 0"
    assert rows(f"SELECT count(*) FROM {own} AND name = 'profiler_time_in_cuda_calls'") == ["2"]


def test_each_call_shows_once_and_trivial_queries_do_not():
    assert calls(record("init threads")["api"]) == {
        "cudaLaunchKernel": 3,
        "cuLaunchKernel": 1,
        "cudaDeviceSynchronize": 1,
    }


def test_driver_trace_shows_every_call_and_keeps_the_ties():
    found = record("init threads", "--cuda-driver-trace")
    assert calls(found["api"]) == {
        "cudaLaunchKernel": 3,
        "cuLaunchKernel": 4,
        "cudaGetDevice": 1,
        "cuCtxGetDevice": 1,
        "cudaDeviceSynchronize": 1,
        "cuCtxSynchronize": 1,
    }
    assert by_name(found["ranges"])["main range"]["gpu_ns"] == 3000


@pytest.mark.parametrize(
    ("flags", "kernels"), [((), 3), (("--selected-regions",), 2)], ids=["paused", "selected"]
)
def test_profiler_start_and_stop(flags, kernels):
    found = record("init launch start launch launch stop launch", *flags)
    assert calls(found["kernels"]) == {"plain": kernels}
    assert calls(found["api"])["cudaLaunchKernel"] == kernels


@pytest.mark.parametrize(("ending", "status"), [("kill", 128 + signal.SIGKILL), ("_exit", 0)])
def test_an_abrupt_end_keeps_what_was_flushed(ending, status):
    found = record(f"init launch launch flushed {ending}", status=status)
    assert calls(found["kernels"]) == {"plain": 2}
    assert not found["complete"]


def test_a_forked_child_does_not_repeat_its_parents_kernels():
    found = record("init launch fork launch")
    assert calls(found["kernels"]) == {"plain": 2}
    assert found["complete"]


def test_a_kernel_that_never_ends_is_counted_and_does_not_hang_the_exit():
    found = record("init launch never-ending")
    assert calls(found["kernels"]) == {"plain": 1}
    assert found["loss"] == {"gpu_work_unfinished": 1}


def test_buffers_are_limited_and_the_overflow_is_counted():
    found = record("init flood")
    dropped = found["loss"]["cupti_dropped_records"]
    assert dropped > 0
    assert found["kernels"][0]["calls"] + dropped == 300_000


@pytest.mark.parametrize(
    ("steps", "message", "kernels"),
    [
        ("rival init launch", "already has CUPTI", {}),
        ("init rival launch", "run it without waveprof", {"plain": 1}),
        ("init launch take-buffers launch", "run it without waveprof", {"plain": 2}),
        ("init launch disable launch stop launch", "run it without waveprof", {"plain": 2}),
    ],
)
def test_another_cupti_client_gets_a_message(steps, message, kernels):
    found = record(steps)
    assert message in found["stderr"]
    assert any(message in note for note in found["notes"])
    assert calls(found["kernels"]) == kernels


def test_a_cupti_of_any_file_name_is_the_one_that_is_used():
    def renamed(path):
        return path.read_bytes().replace(b"libcupti.so.12", b"libother.so.12")

    Path("libother.so.12").write_bytes(renamed(PROGRAMS / "simulated-cuda" / "libcupti.so.12"))
    Path("program").write_bytes(renamed(PROGRAM))
    Path("program").chmod(0o755)
    program = ["./program", "init", "launch"]
    waveprof("record", "-d", "capture", "--", *program, env={"LD_LIBRARY_PATH": Path.cwd()})
    assert calls(summary("capture")["kernels"]) == {"plain": 1}


@pytest.mark.parametrize(
    "steps, copies, loss",
    [
        ("graph", [], {}),
        ("device-graph", [], {"graphs_whose_launches_by_the_gpu_are_missing": 1}),
        ("batch", [(8, 8 << 20)], {"copies_with_an_equal_share_of_their_batch": 8}),
        ("managed migrate migrate", [(2, 4 << 20)], {}),
        ("managed", [], {"managed_allocations_without_page_migration": 1}),
        ("fatal launch", [], {"processes_with_gpu_work_missing": 1}),
    ],
)
def test_work_is_recorded_or_counted_as_lost(steps, copies, loss):
    found = record("init " + steps)
    assert [(row["calls"], row["bytes"]) for row in found["copies"]] == copies
    assert found["loss"] == loss


def test_correlation_ids_go_on_counting_where_cuptis_wrap():
    record("init" + " much-later flushed" * 5)
    query = "SELECT stack_id FROM kernels ORDER BY start"
    ids = waveprof("query", "capture", "-q", query).stdout.split()[1:]
    assert ids == [str(number << 30) for number in range(1, 6)]


@pytest.mark.parametrize("flags", [[], ["--torch-trace"]])
def test_kernels_are_tied_to_operators_on_every_thread(flags):
    operators = record("init train", *flags)["calls"]
    assert {row["name"]: row["gpu_ns"] for row in operators} == {
        "aten::linear": 1000,
        "aten::addmm": 1000,
        "AddmmBackward0": 2000,
    }


def test_operators_can_be_left_out():
    assert record("init train", "--no-operators")["calls"] == []


def test_every_form_of_nvtx_range():
    waveprof("record", "-d", "capture", "--", PROGRAMS / "nvtx-ranges")
    assert calls(summary("capture")["ranges"]) == {
        "outer": 1,
        "wide é€😀": 3,
        "attributes": 1,
        "handed over": 1,
        "solver:sweep": 2,
    }


def test_nvtx_ranges_that_end_with_a_payload_as_nccls_do():
    program = [PROGRAMS / "nvtx-ranges", "payloads"]
    if waveprof("record", "-d", "capture", "--", *program, status=None).returncode == 77:
        pytest.skip("this NVTX has no payloads")
    found = summary("capture")
    assert calls(found["ranges"]) == {"NCCL:init": 1, "NCCL:[payload]": 2}
    assert found["loss"] == {}
