"""Every recording that we have gives the same summary in each format that can hold it."""

import json
import re
from pathlib import Path

import pytest
from formats.torch_files import event, kernel, launch, write_trace
from support import ROOT, by_name, summary, waveprof

FORMATS = ["rocpd", "json", "csv"]

# Keys of the summary, and columns of its tables as "table.column".
CPU_SAMPLES = ["functions", "samples", "blocked_ns", "preempted_ns", "waiting", "threads"]
CPU_SAMPLES += ["by_process.cpu_ns", "by_process.samples", "by_process.threads"]
SAMPLED_COUNTERS = re.compile(
    "dram_.*|pcie_.*|nvlink_.*|.*_use|use_uncertainty|occupancy|overlap|limit|closer_look|"
    "counter_samples|clock_mhz|is_shared"
)
MEMORY = ["memory", "memory_owners", "host_peak_bytes"]
CANNOT_HOLD = {
    "rocpd": [],
    "json": [*CPU_SAMPLES, *MEMORY, "recorded_ns"],  # no pauses
    "csv": [
        *CPU_SAMPLES,
        *MEMORY,
        # No row for a process.
        *["command", "duration_ns", "recorded_ns", "processes", "ranks", "imbalance"],
        *[f"by_process.{key}" for key in ("command", "duration_ns", "host", "rank", "complete")],
        *["loss", "notes", "complete"],
        # No inputs of operators, and nothing that leads from the backward pass to the forward one.
        *["operators", "operator_groups", "kernel_classes", "collectives"],
        *["modules", "module_groups", "lines", "slow_steps.difference"],
        *[f"steps.{key}" for key in ("flops", "bytes", "share_of_peak", "share_of_matrix_peak")],
        *["copies.bytes", "gpus.index", "gpus.pid", "by_process.pid"],
    ],
}

OWN = sorted(
    str(folder.relative_to(ROOT / "tests"))
    for pattern in ("cuda/recordings/*", "models/recordings/*", "fixtures/*/*")
    for folder in (ROOT / "tests").glob(pattern)
    if folder.is_dir()
)
WITH_A_TUNER = ["distilbert_lengths", "distilbert_lengths-fixed", "llama_elementwise-fixed"]
SHARED = ROOT.parent / "shared" / "data"
# These hold no events that waveprof reads, or excerpts of many unrelated runs.
NOT_RECORDINGS = ["licences", "LICENSES", "rpd_schema2_matmul", "manual_samples"]
OTHERS = sorted(
    str(folder.relative_to(SHARED))
    for pattern in ("rocprofv3/*", "torch/*")
    for folder in SHARED.glob(pattern)
    if folder.is_dir() and folder.name not in NOT_RECORDINGS
)


def without_sampled_counters(fields):
    return {key: value for key, value in fields.items() if not SAMPLED_COUNTERS.fullmatch(key)}


def held_by(name, whole, has_operators, has_tuner, has_own_time):
    # Only rocpd holds series.
    kept = dict if name == "rocpd" else without_sampled_counters
    result = json.loads(json.dumps(whole), object_hook=kept)
    if name == "json":
        result["notes"] = [note for note in result["notes"] if "also ran other work" not in note]
    for path in CANNOT_HOLD[name]:
        key, _, column = path.partition(".")
        if column:
            for row in result[key] if isinstance(result[key], list) else [result[key] or {}]:
                row.pop(column, None)
        else:
            result.pop(key, None)
    has_graphs = has_operators and "cudaGraphLaunch" in by_name(result["api"])
    if name == "csv" and (has_graphs or has_tuner):
        # Steps are told by operators. Those of a graph are lost, and so is which a tuner called.
        del result["steps"], result["slow_steps"], result["critical_path"]
    if name != "rocpd" and has_own_time:  # they hold neither that series nor the waits
        del result["critical_path"], result["steps"]["unprofiled_ns"]
    if name == "csv":  # a process without events leaves no trace there
        result["by_process"] = [row for row in result["by_process"] if row["kernels"]]
    return result


def check(recording):
    before = summary(recording)
    assert before["kernels"] or before["api"] or before["ranges"] or before["functions"]
    # The others do not say which copies are moves of managed pages, and so have other steps.
    for name in ["rocpd"] if "page_migration" in Path(recording).name else FORMATS:
        waveprof("convert", recording, "-f", name, "-d", name)
        has_own_time = bool((before["steps"] or {}).get("unprofiled_ns"))
        facts = bool(before["operators"]), Path(recording).name in WITH_A_TUNER, has_own_time
        held = [held_by(name, each, *facts) for each in (summary(name), before)]
        assert held[0] == held[1], name
    return before


@pytest.mark.parametrize("name", OWN)
def test_own_recordings(name):
    check(ROOT / "tests" / name)


@pytest.mark.parametrize("name", OTHERS)
def test_recordings_of_other_tools(shared_data, name):
    check(shared_data / name)


def test_a_training_step_has_its_backward_pass():
    step = by_name(check(ROOT / "tests/cuda/recordings/train")["ranges"])["step"]
    assert step["gpu_ns"] == pytest.approx(74e6, rel=0.01)


@pytest.mark.parametrize("clue", ["name", "operator"])
def test_autograds_thread_is_known_in_every_format(clue):
    name = {"ph": "M", "name": "thread_name", "pid": 100, "tid": 101}
    clues = {
        "name": {**name, "args": {"name": "thread 101 (pt_autograd_0)"}},
        "operator": event("cpu_op", "MmBackward0", 45, 20, tid=101, **{"Fwd thread id": 1}),
    }
    events = [event("user_annotation", "step", 1, 100), clues[clue]]
    events += [launch(1, 10), kernel("forward", 1, 200, 1)]
    events += [{**launch(2, 50), "tid": 101}, kernel("backward", 2, 210, 2)]
    Path("in").mkdir()
    assert by_name(check(write_trace(events, "in/trace.json"))["ranges"])["step"]["gpu_ns"] == 3000
