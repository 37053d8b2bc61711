"""HIP graphs under the SIMULATED rocprofiler-sdk."""

import pytest
from rocm.simulated import ADDITION, SUBTRACT, calls, query, record

FILL = "__amd_rocclr_fillBufferAligned"
STEP = "operator aten::add operator-of subtract operator aten::mul"


def kernels(wp, *columns):
    """In the order in which they ran."""
    rows = sorted(wp.open("capture").table("kernels"), key=lambda row: row["start"])
    return [tuple(row[name] for name in columns) for row in rows]


def operators(wp):
    return [name or "" for (name,) in kernels(wp, "operator")]


@pytest.mark.parametrize("flags, after", [([], ""), (["--selected-regions"], "resume")])
def test_a_replayed_kernel_has_the_operator_of_its_capture(wp, flags, after):
    record(*flags, does=f"stream 1 capture {STEP} end-capture {after} stream 0 2x replay")
    assert operators(wp) == ["aten::add", "subtract", "aten::mul"] * 2
    assert ("hipLaunchKernel" in calls("api")) == (not flags)
    assert "hipKernelNameRefByPtr" not in calls("api")


def test_each_node_keeps_its_id_and_each_graph_has_its_own(wp):
    graph = "capture 2x launch addition upload 64 end-capture"
    record(does=f"stream 1 {graph} 2x replay {graph} replay launch addition")
    rows = kernels(wp, "graph", "graph_node")
    assert rows[0:2] == rows[2:4] and len(set(rows)) == 5
    assert rows[0][0] == rows[1][0] != rows[4][0] == rows[5][0] and rows[6] == (0, 0)


def test_a_branch_that_is_issued_out_of_turn_keeps_its_operator_stream_and_edges(wp):
    fork = "operator aten::add record-event operator aten::mul stream 2 wait-event"
    join = "operator-of subtract record-event stream 1 wait-event operator-of divide"
    record(does=f"stream 1 capture {fork} {join} end-capture replay")
    assert operators(wp) == ["subtract", "aten::add", "aten::mul", "divide"]
    edges = query(
        """SELECT waiter.name, awaited.name FROM waits
        JOIN gpu_work awaited ON awaited.id = awaited_id
        JOIN gpu_work waiter ON waiter.id = waiter_id ORDER BY waiter.start"""
    )
    assert edges == [(SUBTRACT, ADDITION), ("divide_kernel(float*)", SUBTRACT)]


def test_one_kernel_on_two_branches_gets_no_operator_rather_than_a_wrong_one(wp):
    branches = "operator aten::add record-event stream 2 wait-event operator aten::mul"
    record(does=f"stream 1 capture {branches} operator-of divide stream 1 end-capture replay")
    assert operators(wp) == ["", "divide", ""]


@pytest.mark.parametrize("size, later", [(64, ["aten::zero_", "aten::fill_"]), (65, [""] * 4)])
def test_fills_get_their_operators_once_a_launch_has_shown_one_kernel_for_each(wp, size, later):
    fills = f"grid {size} filling-operator aten::zero_ filling-operator aten::fill_"
    record(does=f"stream 1 capture {fills} end-capture 2x replay")
    assert operators(wp) == [""] * len(later) + later
    assert calls("kernels") == {FILL: 2 * len(later)}
