"""Memory in other profilers' traces."""

import gzip
import json
import random
from pathlib import Path

import pytest
from support import ROOT, by_name, summary, waveprof

MB = 1 << 20
GPU = {"id": 0, "name": "NVIDIA H100", "totalGlobalMem": 1000 * MB}


def write_trace(changes, spans=()):
    """Each change is a time, an address, the bytes, and the total after it."""
    events = [
        {"ph": "X", "cat": category, "name": name, "ts": start, "dur": end - start}
        for category, name, start, end in spans
    ]
    for time, address, size, total in changes:
        args = {"Device Type": 1, "Device Id": 0, "Addr": address, "Bytes": size}
        args |= {"Total Allocated": total, "Total Reserved": 900 * MB}
        events.append({"ph": "i", "name": "[memory]", "ts": time, "args": args})
    events = [{**event, "pid": 1, "tid": 1} for event in events]
    trace = {"schemaVersion": 1, "deviceProperties": [GPU], "traceEvents": events}
    Path("trace.json").write_text(json.dumps(trace))


def memory(*arguments):
    (gpu,) = summary(*arguments)["memory"]
    return gpu


@pytest.mark.parametrize("model", ["h100-bert", "h100-qwen", "mi300-vit"])
def test_a_real_traces_peak_is_the_largest_total_in_it(shared_data, model):
    path = shared_data / "torch" / model / "trace.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    totals = [e["args"] for e in events if e["name"] == "[memory]" and e["args"]["Device Id"] >= 0]
    gpu = memory(path)
    assert gpu["peak_bytes"] == max(each["Total Allocated"] for each in totals)
    assert gpu["reserved_bytes"] == max(each["Total Reserved"] for each in totals)
    kinds = by_name(gpu["kinds"])
    assert kinds["not recorded"]["bytes"] == totals[0]["Total Allocated"] - totals[0]["Bytes"]
    assert kinds["activations"]["bytes"] > 0
    assert len(summary(path)["gpus"]) == 1 and summary(path)["gpus"][0]["index"] == gpu["gpu"]


def test_a_trace_without_totals_or_addresses_says_what_is_missing(shared_data):
    result = summary(shared_data / "torch/v100-resnet-loader/workers-0.json.gz")
    (gpu,) = result["memory"]
    assert gpu["kinds"][0]["name"] == "activations" and gpu["step_growth_bytes"] == 0
    assert any("records no totals of memory" in note for note in result["notes"])


def test_kinds_modules_and_lines_come_from_the_spans_around_a_request():
    spans = [
        ("python_function", "train.py(9): step", 0, 100),
        ("python_function", "nn.Module: Linear_0", 10, 30),
        ("cpu_op", "aten::addmm", 12, 20),
        ("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", 40, 50),
        ("user_annotation", "Optimizer.step#Adam.step", 60, 90),
        ("cpu_op", "aten::zeros_like", 62, 66),
        ("cpu_op", "aten::_foreach_sqrt", 70, 80),
    ]
    write_trace([(15, 1, 40, 140), (45, 2, 30, 170), (63, 3, 20, 190), (75, 4, 10, 200)], spans)
    gpu = memory("trace.json")
    assert [(each["kind"], each["bytes"]) for each in gpu["owners"]] == [
        ("not recorded", 100),
        ("activations", 40),
        ("gradients", 30),
        ("optimizer state", 20),
        ("other", 10),
    ]
    assert gpu["owners"][1]["name"] == "activations of Linear_0 (train.py:9)"
    assert memory("trace.json", "--end", "50000")["peak_bytes"] == 170


@pytest.mark.parametrize("seed", range(10))
def test_holders_are_those_of_a_plain_replay_and_add_up_even_if_events_are_missing(seed):
    chance = random.Random(seed)
    live, changes, spans, peak, at_peak = {}, [], [], 0, {}
    for time in range(10, 20000, 10):
        address = chance.randrange(1, 60)
        if address in live:
            size = -live.pop(address)[0]
        else:
            size, name = chance.randrange(1, MB), f"op{chance.randrange(5)}x"
            live[address] = size, name
            spans.append(("cpu_op", name, time - 2, time + 2))
        total = sum(each for each, _ in live.values())
        changes.append((time, address, size, total))
        if total >= peak:
            peak, at_peak = total, dict(live)
    chance.shuffle(changes)
    write_trace(changes, spans)
    expected = {}
    for size, name in at_peak.values():
        expected[name] = expected.get(name, 0) + size
    gpu = memory("trace.json")
    assert gpu["peak_bytes"] == peak
    assert {each["name"].split()[-1]: each["bytes"] for each in gpu["owners"]} == expected

    write_trace([each for each in changes if each[3] == peak or chance.random() < 0.8], spans)
    gpu = memory("trace.json")
    assert sum(each["bytes"] for each in gpu["owners"]) == gpu["peak_bytes"] == peak


def number_from(recording, sql):
    return float(waveprof("query", recording, "--query", sql, "-f", "csv").stdout.split()[-1])


def test_jax_has_the_peak_of_its_allocators_series():
    path = ROOT / "tests/formats/recordings/jax-h100-stalled.xplane.pb.xz"
    sql = """SELECT max(value) FROM rocpd_pmc_event JOIN rocpd_info_pmc AS info ON info.id = pmc_id
        WHERE name = 'XLA memory in GPU_0_bfc'"""
    gpu = memory(path)
    assert (gpu["peak_bytes"], gpu["step_growth_bytes"]) == (number_from(path, sql), 0)
    assert gpu["owners"][0]["name"] == "train step#N"


@pytest.mark.parametrize("form", ["rocpd", "json", "csv"])
def test_the_drivers_allocations_serve_where_there_is_nothing_else(form):
    recording = ROOT / "tests/models/recordings/convnext_empty_cache"
    sql = """SELECT max(held) FROM (
        SELECT sum(iif(type = 'FREE', -size, size)) OVER (ORDER BY start, id) AS held
        FROM memory_allocations WHERE agent_type = 'GPU')"""
    waveprof("convert", recording, "-f", form, "-d", "out")
    gpu = memory("out")
    assert (gpu["source"], gpu["step_growth_bytes"]) == ("driver", 0)
    assert gpu["peak_bytes"] == number_from(recording, sql)
    assert gpu["owners"][0]["name"] in ("aten::addmm", "aten::linear")


def test_a_timeline_has_tracks_for_what_is_used_and_reserved():
    write_trace([(15, 1, 40, 140)], [("cpu_op", "aten::empty", 12, 20)])
    waveprof("convert", "trace.json", "-f", "pftrace", "-d", "out")
    (written,) = Path("out").rglob("*.pftrace")
    assert b"PyTorch memory" in written.read_bytes()
    assert b"PyTorch reserved memory" in written.read_bytes()
