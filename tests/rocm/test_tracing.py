"""Our tool library under the SIMULATED rocprofiler-sdk: calls, kernels, memory and ranges."""

import csv
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rocm.simulated import (
    ADDITION,
    SUBTRACT,
    calls,
    exported,
    query,
    record,
    running_program,
    simulate,
)
from support import summary, wait_until, waveprof


def rows(name):
    (path,) = Path("out").rglob(f"*_{name}.csv")
    return list(csv.DictReader(path.open()))


def rocprofv3(*flags, does, env=None):
    return simulate(*flags, "-f", "csv", "-d", "out", does=does, env=env, name="rocprofv3")


@pytest.mark.parametrize("exported_as", [None, "rocpd"])
def test_waits_lead_to_the_work_of_their_stream_or_event(exported_as):
    first = "stream 1 launch addition record-event launch multiply"
    record(does=f"{first} stream 2 wait-event launch subtract sync-event stream 1 sync-stream")
    if exported_as:
        waveprof("convert", "capture", "-f", exported_as, "-d", "out")
    query = """SELECT spans.name, waiter.name, awaited.name, is_inferred FROM waits
        JOIN spans ON spans.id = span_id JOIN gpu_work awaited ON awaited.id = awaited_id
        LEFT JOIN gpu_work waiter ON waiter.id = waiter_id ORDER BY spans.start"""
    printed = waveprof("query", "out" if exported_as else "capture", "-q", query, "--format", "csv")
    assert list(csv.reader(printed.stdout.splitlines()))[1:] == [
        ["hipStreamWaitEvent", SUBTRACT, ADDITION, "0"],
        ["hipEventSynchronize", "", ADDITION, "0"],
        ["hipStreamSynchronize", "", "multiply_kernel(float*)", "0"],
    ]


def test_every_kind_of_work_is_recorded():
    record(does="3x launch addition launch subtract upload 4096 download 800 allocate 64 rccl hsa")
    assert calls("kernels") == {ADDITION: 3, SUBTRACT: 1, "ring_reduce": 1}
    assert calls("api") == {
        "hipLaunchKernel": 5,
        "hipMemcpyAsync": 2,
        "hipMalloc": 1,
        "hipFree": 1,
        "ncclAllReduce": 1,
    }
    result = summary("capture")
    assert {row["name"]: row["total_ns"] for row in result["copies"]} == {
        "MEMORY_COPY_HOST_TO_DEVICE": 512,
        "MEMORY_COPY_DEVICE_TO_HOST": 100,
    }
    assert result["complete"] and not any(result["loss"].values())


def test_the_fields_of_each_record():
    rocprofv3(
        "--sys-trace",
        does="stream 7 grid 4096 launch addition sync-stream upload 64 allocate 96 scratch 512 hsa",
        env={"SIMULATED_SDK_VERSION": 10100},
    )
    (kernel,) = rows("kernel_trace")
    expected = {
        "Kernel_Name": ADDITION,
        "Agent_Id": "Agent 1",
        "Queue_Id": "1",
        "Stream_Id": "7",
        "Grid_Size_X": "4096",
        "Workgroup_Size_X": "256",
        "VGPR_Count": "4",
        "SGPR_Count": "16",
    }
    assert expected.items() <= kernel.items()
    (launch,) = [row for row in rows("hip_api_trace") if row["Function"] == "hipLaunchKernel"]
    assert (launch["Correlation_Id"], launch["Thread_Id"]) == (
        kernel["Correlation_Id"],
        kernel["Thread_Id"],
    )
    # The calls' clock is the agent's, and the kernels' the SDK's; they must be the same one.
    (wait,) = [row for row in rows("hip_api_trace") if row["Function"] == "hipStreamSynchronize"]
    times = launch["Start_Timestamp"], kernel["Start_Timestamp"], wait["End_Timestamp"]
    assert int(times[0]) < int(times[1]) < int(times[2])

    (copy,) = rows("memory_copy_trace")
    assert (copy["Source_Agent_Id"], copy["Destination_Agent_Id"]) == ("Agent 0", "Agent 1")
    assert [row["Allocation_Size"] for row in rows("memory_allocation_trace")] == ["96", "0"]
    assert [row["Allocation_Size"] for row in rows("scratch_memory_trace")] == ["512"]
    assert [row["Function"] for row in rows("hsa_api_trace")] == ["hsa_signal_store_screlease"]
    assert [(row["Name"], row["Simd_Count"]) for row in rows("agent_info")][1] == ("gfx942", "1216")


def test_threads_lose_nothing_and_keep_their_streams():
    rocprofv3("--kernel-trace", "--hip-trace", does="threads 4")
    kernels = rows("kernel_trace")
    assert len({row["Dispatch_Id"] for row in kernels}) == 2000
    assert len(rows("hip_api_trace")) == 2000 + 4  # with the making of the streams
    assert len({(row["Thread_Id"], row["Stream_Id"]) for row in kernels}) == 4


@pytest.mark.parametrize("flags", [[], ["--hip-trace"]])
def test_kernels_find_their_range_whether_or_not_calls_are_traced(flags):
    does = "push step launch addition pop launch subtract"
    rocprofv3("--kernel-trace", "--marker-trace", "--kernel-rename", *flags, does=does)
    assert [row["Kernel_Name"] for row in rows("kernel_trace")] == ["step", SUBTRACT]


def test_roctx_through_the_sdk():
    record(does="push outer start detached push inner pop mark here stop pop")
    assert calls("ranges") == {"outer": 1, "inner": 1, "detached": 1, "here": 1}


def test_nothing_is_recorded_while_paused():
    record(
        does="launch addition pause launch subtract upload 8 push hidden pop resume launch addition"
    )
    assert (calls("kernels"), calls("api")) == ({ADDITION: 2}, {"hipLaunchKernel": 2})
    assert calls("copies") == calls("ranges") == {}


def test_selected_regions_start_paused():
    record(
        "--selected-regions", does="launch subtract resume launch addition pause launch subtract"
    )
    assert calls("kernels") == {ADDITION: 1}


def test_streams_are_told_apart_however_they_came_to_be():
    """One is made during a pause, one has the address of another, and one is the thread's."""
    made = "stream 1 resume launch addition renew-stream launch addition"
    does = f"{made} per-thread launch addition stream 0 launch addition"
    rocprofv3("--kernel-trace", "--marker-trace", "--selected-regions", does=does)
    assert [row["Stream_Id"] for row in rows("kernel_trace")] == ["1", "2", "3", "0"]


def test_a_stream_has_the_name_that_the_program_gave_it():
    record(does="stream 2 name-stream loader launch addition")
    named = "SELECT s.name FROM rocpd_kernel_dispatch JOIN rocpd_info_stream s ON s.id = stream_id"
    assert query(named) == [("loader",)]


def test_a_killed_program_keeps_every_finished_record():
    record("--pmc", "SQ_WAVES", does="100x launch addition upload 64 sync kill", status=137)
    assert (calls("kernels"), calls("api")["hipLaunchKernel"]) == ({ADDITION: 100}, 100)
    assert len(exported()["callback_records"]["counter_collection"]) == 100
    assert not summary("capture")["complete"]


@pytest.mark.parametrize("flags", [[], ["--pc-sampling"], ["--pmc", "SQ_WAVES"]])
def test_a_child_that_is_forked_later_leaves_the_sdk_alone(flags):
    record(*flags, does="launch addition sync fork launch addition")
    assert calls("kernels") == {ADDITION: 2}


def test_a_worker_that_is_forked_before_the_gpu_starts_resumes_and_counts(wp):
    does = "worker launch subtract resume 2x launch addition sync pause launch subtract"
    record("--selected-regions", "--pmc", "GRBM_GUI_ACTIVE", does=does)
    assert calls("kernels") == {ADDITION: 2}
    values = wp.open("capture").table("counter_values")
    assert sum(row["value"] for row in values) == 2 * 8 * 5000


def test_such_a_worker_is_told_that_it_takes_no_pc_samples():
    assert "takes no PC samples" in record("--pc-sampling", does="worker launch addition").stderr
    assert calls("kernels") == {ADDITION: 1}


@pytest.mark.parametrize("version", [600, 20000])
def test_another_major_version_is_declined_and_the_program_runs(version):
    result = record(does="launch addition exit 5", env={"SIMULATED_SDK_VERSION": version}, status=5)
    assert "needs version 1" in result.stderr
    assert calls("kernels") == {}


def test_attaching_twice_records_kernels_and_leaves_the_process_running():
    with running_program({"ROCP_TOOL_ATTACH": 1}) as program:
        for folder in "first", "second":
            simulate(
                "record", "-q", "-d", folder, "--pid", program.pid, "--attach-duration-msec", 50
            )
            assert calls("kernels", folder)[ADDITION] > 0
            assert program.poll() is None and not Path("attached").exists()


def test_a_kernel_that_is_loaded_between_two_attaches_has_its_name():
    def attach(folder):
        simulate("record", "-q", "-d", folder, "--pid", program.pid, "--attach-duration-msec", 50)

    with running_program({"ROCP_TOOL_ATTACH": 1}) as program:
        attach("first")
        Path("load-more").touch()
        wait_until(Path("loaded-more").exists)
        attach("second")
    assert set(calls("kernels", "second")) == {ADDITION, "latecomer"}


def test_a_later_attach_that_asks_for_more_is_told_that_it_cannot_have_it():
    def attach(folder, *flags):
        duration = ["--attach-duration-msec", 50]
        simulate("record", "-q", "-d", folder, "--pid", program.pid, *duration, *flags)
        return waveprof("summary", folder).stdout

    with running_program({"ROCP_TOOL_ATTACH": 1}) as program:
        assert "first attach" not in attach("first") + attach("same")
        assert "first attach" in attach("more", "--pmc", "SQ_WAVES")


@pytest.mark.parametrize("flags", [["--pmc", "SQ_WAVES"], ["--att"]])
def test_a_program_that_outlives_the_recording_is_not_deadlocked(flags):
    """The simulator rejects the call that would do it."""
    with ThreadPoolExecutor() as pool:
        recording = pool.submit(record, "--duration", 0.2, *flags, does="launch-until stop")
        try:
            wait_until(Path("started").exists)
            time.sleep(0.5)
        finally:
            Path("stop").touch()
        recording.result()
    assert calls("kernels")[ADDITION] > 0
