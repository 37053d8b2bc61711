"""Constructed traces of torch.profiler, with the oddities that real ones have."""

import json
from pathlib import Path

import pytest
from formats.amd_files import query, totals
from formats.torch_files import H100, MI300X, event, kernel, launch, write_trace
from support import by_name, summary, waveprof

GRIDS = "SELECT name, grid_x, workgroup_x FROM kernels ORDER BY start"


def findings(*inputs):
    report = json.loads(waveprof("report", *inputs, "--json").stdout)
    return {finding["rule"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("order", [1, -1])
def test_rocm_grids_are_counted_as_their_launch_counts(order):
    shape = {"grid": [2048, 1, 1], "block": [256, 1, 1]}
    events = [
        launch(1, 10, "hipExtModuleLaunchKernel", **shape),
        launch(2, 20, "hipLaunchKernel", **shape),
        launch(3, 30, "hipLaunchKernel", **shape),
        kernel("in_work_items", 1, 100, 5000, **shape),
        kernel("in_workgroups", 2, 5100, 5000, **shape),
        kernel("only_at_launch", 3, 10100, 5000),
    ]
    path = write_trace(events[::order], deviceProperties=[MI300X])
    assert [tuple(row.values()) for row in query(GRIDS, path)] == [
        ("in_work_items", 2048, 256),
        ("in_workgroups", 2048 * 256, 256),
        ("only_at_launch", 2048 * 256, 256),
    ]
    assert findings(path)["small-grid"]["title"].startswith("in_work_items ")


@pytest.mark.parametrize("route", [None, "csv", "json", "rocpd"])
def test_a_grid_that_is_not_given_is_unknown(route):
    events = [launch(1, 10, "hipGraphLaunch"), kernel("matmul", 1, 100, 5000)]
    path = write_trace(events, deviceProperties=[MI300X])
    if route:
        waveprof("convert", path, "-f", route, "-d", path := "out")
    assert findings(path) == {}
    (row,) = query(GRIDS, path)
    assert not row["grid_x"] and not row["workgroup_x"]


@pytest.mark.parametrize("listed, node, index", [(1, 2, 0), (1, 9, 0), (8, 2, 2), (8, 9, 9)])
def test_rocm_events_name_nodes_and_properties_name_ordinals(listed, node, index):
    shape = {"grid": [8, 1, 1], "block": [256, 1, 1]}
    events = [launch(1, 10, "hipLaunchKernel"), kernel("k", 1, 100, 5000, device=node, **shape)]
    path = write_trace(events, deviceProperties=[{**MI300X, "id": i} for i in range(listed)])
    (gpu,) = summary(path)["gpus"]
    assert (gpu["name"], gpu["index"]) == ("AMD Instinct MI300X", index)
    assert "304 compute units" in findings(path)["small-grid"]["evidence"]


def test_a_rocm_node_is_not_taken_for_a_gpu_of_another_model():
    listed = [MI300X, {"id": 1, "name": "AMD Radeon Graphics", "numSms": 2}]
    path = write_trace([kernel("k", 1, 100, 5000, device=1)], deviceProperties=listed)
    assert [gpu["name"] for gpu in summary(path)["gpus"]] == [""]


def test_the_order_of_the_sections_does_not_matter():
    events = [kernel("k", 1, 100, 50), event("user_annotation", "step", 1, 50), launch(1, 10)]
    path = write_trace(events, host_name="node7", distributedInfo={"rank": 3})
    before = summary(path)
    assert (before["gpus"][0]["name"], before["ranks"][0]["rank"]) == (H100["name"], 3)
    path.write_text(json.dumps(dict(reversed(json.loads(path.read_text()).items())), indent=2))
    assert summary(path) == before
    assert query("SELECT hostname FROM rocpd_info_node", path) == [{"hostname": "node7"}]


UNESCAPED_NAMES = [
    rb"pkg\core\io.py(7): load",
    rb"C:\users\new" + b"\\",
    b"settings.py(0): \xff\xfe",
    b"first\nsecond(1): <module>",
    b"a\tb",
    b'{"mode": "x"}(3): run',
    b'{"a": "x", "b": ["y"]}(3): run',
    b'5" disk]}',
]


@pytest.mark.parametrize("before, after", [(0, 0), (3000, 3000)])
@pytest.mark.parametrize("name", UNESCAPED_NAMES)
def test_strings_that_pytorch_did_not_escape_are_repaired(name, before, after):
    valid = event("python_function", 'valid "one" \\ ]}, é', 1, 5)
    odd = event("python_function", "NAME", 1, 5)
    path = write_trace([*[valid] * before, odd, *[valid] * after, odd, kernel("k", 1, 10, 1000)])
    path.write_bytes(path.read_bytes().replace(b"NAME", name))
    result = summary(path)
    assert totals(result["kernels"]) == {"k": (1, 1_000_000)}
    calls = {row["name"]: row["calls"] for row in result["calls"]}
    assert calls.pop(valid["name"], 0) == before + after
    assert calls == {name.decode(errors="replace"): 2}
    assert result["loss"] == {"repaired_strings": 2}


def test_an_error_far_into_a_file_has_its_line():
    lines = [json.dumps(event("cpu_op", "aten::add", i, 1)) for i in range(9000)]
    lines[10] = lines[10].replace("aten::add", "two\nlines")
    lines[8000] = lines[8000].replace('"dur": 1', '"dur": "long"')
    Path("trace.json").write_text('{"traceEvents": [\n' + ",\n".join(lines) + "\n]}")
    assert "trace.json:8003:" in waveprof("summary", "trace.json", status=1).stderr


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda text: text[:-2], "cut short"),
        (lambda text: text[:-40], "cut short"),
        (lambda text: text + text, "expected the end of the file"),
        (lambda text: text.replace('1, "deviceP', '1 "deviceP'), "trace.json:1:"),
        (lambda text: text.replace('"kernel"', '"kernel'), "trace.json:1:"),
    ],
)
def test_other_damage_is_an_error(damage, message):
    path = write_trace([launch(1, 10), kernel("k", 1, 100, 50)])
    path.write_text(damage(path.read_text()))
    assert message in waveprof("summary", path, status=1).stderr


@pytest.mark.parametrize(
    "ts, dur, counter",
    [
        (0, 0, "gpu_events_without_times"),
        (0, 1.7e15, "gpu_events_without_times"),
        (-5e12, 10, "gpu_events_without_times"),
        (2000, -1e6, "events_that_end_before_they_start"),
        (2000, -1, "events_that_end_before_they_start"),
    ],
)
def test_impossible_times_are_left_out_and_counted(ts, dur, counter):
    result = summary(write_trace([kernel("k", 1, ts, dur), kernel("k", 2, 100, 1000)]))
    assert totals(result["kernels"]) == {"k": (1, 1_000_000)}
    assert result["loss"] == {counter: 1}


@pytest.mark.parametrize(
    "category, name, shown",
    [
        ("python_function", "app/data.py(42): tokenize", "tokenize (app/data.py:42)"),
        ("python_function", "<built-in method item of Tensor>", None),
        ("user_annotation", "enumerate(Batches)#_Iter.__next__", None),
        ("user_annotation", "load batch (3 of 9)", None),
    ],
)
def test_host_work_is_named_in_full(category, name, shown):
    first = [launch(1, 1000), kernel("k", 1, 1010, 1000)]
    second = [launch(2, 52_010), kernel("k", 2, 52_020, 1000)]
    path = write_trace([*first, event(category, name, 2000, 50_000), *second])
    assert findings(path)["host-work"]["title"].endswith(f" is in {shown or name}")


@pytest.mark.parametrize("host, said", [("", "rank 1 only"), ("n2", "rank 1, on n2, only")])
def test_a_stragglers_host_is_named_if_it_is_known(host, said):
    for rank, busy in enumerate([1000, 5000]):
        events = [
            launch(1, 1),
            kernel("gemm", 1, 10, busy),
            kernel("ncclKernel_AllReduce", 2, 10 + busy, 5100 - busy),
        ]
        write_trace(events, f"rank{rank}.json", distributedInfo={"rank": rank}, host_name=host)
    assert said in findings(".")["rank-imbalance"]["evidence"]


def test_steps_and_blocks_of_the_2021_format_are_ranges():
    def operator(name, number, ts, dur, **args):
        return event("Operator", name, ts, dur, **{"External id": number}, **args)

    events = [
        operator("aten::mm", 4, 20, 30),
        operator("aten::linear", 3, 20, 30),
        operator("my block", 2, 10, 50),
        operator("MyFunction", 5, 70, 10, **{"Sequence number": 3}),
        operator("ProfilerStep#1", 1, 1, 100),
        {**launch(1, 25), "cat": "Runtime"},
        {**kernel("k", 1, 40, 7), "cat": "Kernel"},
    ]
    result = summary(write_trace(events))
    ranges = {row["name"]: row["gpu_ns"] for row in result["ranges"]}
    assert ranges == {"ProfilerStep#N": 7000, "my block": 7000}
    own_times = {row["name"]: row["self_ns"] for row in result["calls"]}
    assert own_times == {"aten::mm": 30_000, "aten::linear": 0, "MyFunction": 10_000}


def arguments_of(path):
    sql = "SELECT r.name AS call, a.name, a.value FROM regions r JOIN rocpd_arg a USING (event_id)"
    return {(row["call"], row["name"]): row["value"] for row in query(sql, path)}


@pytest.mark.parametrize("operator_has_sizes", [True, False])
def test_shapes_and_collective_sizes_are_kept_once(operator_has_sizes):
    sizes = {"Collective name": "allreduce", "In msg nelems": 64}
    number = {"External id": 9}
    events = [
        event("cpu_op", "aten::mm", 1, 5, **{"Input Dims": [[2, 3], [3, 4]], "Ev Idx": 5}),
        event(
            "cpu_op", "record_param_comms", 9, 9, **number, **sizes if operator_has_sizes else {}
        ),
        launch(1, 10),
        kernel("ncclKernel", 1, 20, 5, **number, **sizes),
    ]
    owner = "record_param_comms" if operator_has_sizes else "cudaLaunchKernel"
    assert arguments_of(write_trace(events)) == {
        ("aten::mm", "Input Dims"): "[[2,3],[3,4]]",
        (owner, "Collective name"): "allreduce",
        (owner, "In msg nelems"): "64",
    }


def test_an_unknown_kind_of_wait_is_counted():
    waits = [event("cuda_sync", name, 10, 1, device=0) for name in ("Stream Sync", "New Sync")]
    result = summary(write_trace([kernel("k", 1, 1, 5), *waits]))
    assert result["loss"] == {"unread_cuda_sync_events": 1}
    assert list(by_name(result["kernels"])) == ["k"]
