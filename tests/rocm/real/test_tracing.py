"""Our collector under AMD's REAL rocprofiler-sdk, on null GPUs: calls, work, ranges and pauses."""

import pytest
from rocm.real.null_machine import KERNEL_NS, hip_program
from rocm.real.on_null_gpus import (
    ADD,
    SCALE,
    assert_nothing_is_missing,
    needs_sdk,
    query,
    record,
)
from rocm.simulated import calls
from support import findings, summary

pytestmark = needs_sdk

MIB = 1 << 20
WAITS = """SELECT spans.name, waiter.name, awaited.name FROM waits
    LEFT JOIN spans ON spans.id = span_id JOIN gpu_work awaited ON awaited.id = awaited_id
    LEFT JOIN gpu_work waiter ON waiter.id = waiter_id"""


def test_calls_and_kernels_are_counted_exactly():
    result = record(does="add 5 scale sync")
    assert (result.stdout, "waveprof" in result.stderr) == ("finished\n", False)
    assert calls("api") == {"hipLaunchKernel": 6, "hipGetLastError": 1, "hipDeviceSynchronize": 1}
    assert query(
        """SELECT name, count(*), grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z,
        lds_size FROM kernels GROUP BY name ORDER BY name"""
    ) == [(ADD, 5, 256, 2, 1, 64, 1, 1, 0), (SCALE, 1, 48, 8, 1, 16, 8, 1, 1024)]
    assert query(
        "SELECT name, product_name, type_index FROM rocpd_info_agent WHERE type = 'GPU'"
    ) == [("gfx942", "Null GPU", 0)]
    assert_nothing_is_missing()


def test_each_code_object_is_recorded_once():
    """The SDK also sends a record for each host function, whether or not it is asked to."""
    record(does="add 1 scale sync")
    # HIP loads kernels of its own from memory.
    ((uri,),) = query("SELECT uri FROM code_objects WHERE uri NOT LIKE 'memory://%'")
    assert uri.startswith(f"{hip_program().resolve().as_uri()}#offset=")


def test_kernels_lie_between_their_launch_and_the_wait_for_them():
    """The calls' clock is ours, and the kernels' is the SDK's."""
    record(does="add 1 sync " * 10)
    kernels = query(
        """SELECT launch.start, work.start, work.end FROM gpu_work work
        JOIN spans launch ON launch.id = launch_id ORDER BY 1"""
    )
    waits = query("SELECT end FROM spans WHERE name = 'hipDeviceSynchronize' ORDER BY 1")
    assert len(kernels) == len(waits) == 10
    for (launched, start, end), (returned,) in zip(kernels, waits, strict=True):
        assert launched < start < end < returned
        assert end - start >= KERNEL_NS


def test_threads_lose_nothing():
    record(does="per-thread-stream threads 4 200 sync")
    assert query("SELECT count(*) FROM kernels GROUP BY tid, stream_id") == [(200,)] * 4
    assert query("SELECT count(DISTINCT stream_id) FROM kernels") == [(4,)]
    assert query("SELECT count(DISTINCT launch_id) FROM gpu_work") == [(800,)]
    assert_nothing_is_missing()


def test_each_stream_has_its_own_number_even_at_an_address_used_before():
    record(does="add 1 stream add 2 sync destroy-stream stream add 3 sync")
    assert query("SELECT count(*) FROM gpu_work GROUP BY stream ORDER BY 1") == [(1,), (2,), (3,)]


def test_copies_have_their_direction_size_and_stream():
    record(does="stream add 1 copy")
    assert query("SELECT name, size FROM memory_copies ORDER BY start") == [
        ("MEMORY_COPY_HOST_TO_DEVICE", 8 * MIB),
        ("MEMORY_COPY_DEVICE_TO_HOST", 8 * MIB),
    ]
    # Within a GPU, HIP copies with a kernel.
    assert calls("kernels") == {ADD: 1, "__amd_rocclr_copyBuffer": 1}
    assert query("SELECT count(DISTINCT stream), count(launch_id) FROM gpu_work") == [(1, 4)]


def test_waits_lead_to_the_work_before_their_event():
    record(does="stream add 1 stream event scale sync")
    assert query(f"{WAITS} WHERE spans.name != 'hipDeviceSynchronize' ORDER BY spans.start") == [
        ("hipStreamWaitEvent", SCALE, ADD),
        ("hipEventSynchronize", "", ADD),
    ]


def test_allocations_are_on_the_gpu_and_a_refused_one_is_a_finding():
    result = record(does="add 1 sync allocate 1000 allocate 3000 allocate 99000")
    assert result.stdout == "hipErrorOutOfMemory\nfinished\n"
    sizes = query(f"SELECT size, agent_name FROM memory_allocations WHERE size >= {1000 * MIB}")
    assert sizes == [(1000 * MIB, "gfx942"), (3000 * MIB, "gfx942")]
    evidence = findings("capture")["out-of-memory"]["evidence"]
    assert "A request for 104 GB by allocate failed, with 4.20 GB of 17.2 GB in use" in evidence


def test_hsa_calls_and_the_compilers_calls():
    record("--sys-trace", does="add 2 sync")
    found = calls("api")
    assert (found["hipLaunchKernel"], found["__hipPushCallConfiguration"]) == (2, 2)
    assert (found["__hipRegisterFunction"], found["hsa_queue_create"]) == (2, 1)
    assert calls("kernels") == {ADD: 2}


@pytest.mark.parametrize("flags", [[], ["--kernel-trace", "--marker-trace"]])
def test_kernels_find_their_ranges_whether_or_not_calls_are_traced(flags):
    record(*flags, does="push step add 2 push inner scale pop mark here pop add 1 sync")
    assert calls("ranges") == {"step": 1, "inner": 1, "here": 1}
    assert query(
        """SELECT ifnull(around.name, 'none') FROM gpu_work work
        JOIN spans launch ON launch.id = launch_id
        LEFT JOIN spans around ON around.id = launch.range_id ORDER BY work.start"""
    ) == [("step",), ("step",), ("inner",), ("none",)]


def test_nothing_is_recorded_while_paused():
    record(does="add 1 sync pause stream scale copy push hidden pop resume add 2 sync")
    assert calls("kernels") == {ADD: 3}
    assert calls("api") == {"hipLaunchKernel": 3, "hipGetLastError": 2, "hipDeviceSynchronize": 2}
    assert calls("copies") == calls("ranges") == {}
    assert query("SELECT count(DISTINCT stream) FROM gpu_work") == [(2,)]


def test_selected_regions_use_streams_that_were_made_before_them():
    region = "resume add 2 pause"
    record("--selected-regions", does=f"stream scale {region} stream scale {region} scale sync")
    assert query("SELECT name, count(*) FROM gpu_work GROUP BY stream") == [(ADD, 2)] * 2
    assert_nothing_is_missing()


@pytest.mark.parametrize("flags", [[], ["--kernel-trace"]])
def test_a_graphs_kernels_belong_to_its_launches(flags):
    record(*flags, does="stream graph 4")
    assert calls("kernels") == {ADD: 12}
    assert query("SELECT count(*) FROM gpu_work GROUP BY launch_id") == [(3,)] * 4
    assert_nothing_is_missing()


def test_each_node_of_a_graph_keeps_its_id(wp):
    record(does="stream graph 4")
    kernels = sorted(wp.open("capture").table("kernels"), key=lambda row: row["start"])
    nodes = [row["graph_node"] for row in kernels]
    assert nodes == nodes[:3] * 4 and len(set(nodes)) == 3


def test_a_graphs_branches_keep_their_edges():
    record(does="stream stream diamond 2")
    assert calls("kernels") == {ADD: 6, SCALE: 2}
    edges = query(f"{WAITS} WHERE waiter_id IS NOT NULL ORDER BY waiter.start")
    assert [edge[1:] for edge in edges] == [(SCALE, ADD), (ADD, SCALE)] * 2


@pytest.mark.parametrize(
    "variables, used",
    [
        ({}, ["gfx942", "gfx1100"]),
        ({"ROCR_VISIBLE_DEVICES": "1,0"}, ["gfx1100", "gfx942"]),
        ({"HIP_VISIBLE_DEVICES": "1,0"}, ["gfx1100", "gfx942"]),
    ],
)
def test_kernels_are_on_the_gpu_that_ran_them(variables, used):
    does = "device 0 add 1 sync device 1 scale sync allocate 100"
    record(does=does, gpus=["gfx942", "gfx1100"], env=variables)
    assert query(
        """SELECT kernels.name, agent.name FROM kernels
        JOIN rocpd_info_agent agent ON absolute_index = agent_abs_index ORDER BY start"""
    ) == [(ADD, used[0]), (SCALE, used[1])]
    allocated = f"SELECT agent_name FROM memory_allocations WHERE size = {100 * MIB}"
    assert query(allocated) == [(used[1],)]
    assert len(summary("capture")["gpus"]) == 2
    assert_nothing_is_missing()
