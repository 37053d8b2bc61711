"""Input past the limits of docs/limits.md is refused by name, before it is read."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, summary, waveprof

CAPTURE = ROOT / "tests/cuda/recordings/timeline"
WORKLOAD = ROOT / "tests/cuda/recordings/multiplexed"
JOBS = "record --echo -i {} -- true"
METRICS = "analyze --list-metrics gfx942 --metrics-file {}"


def refusal(command, path, status=1):
    return waveprof(*command.format(path).split(), status=status).stderr


def write_huge(path, head=""):
    """8 GiB, nearly all of it a hole."""
    with open(path, "w") as file:
        file.write(head + " " * 70_000)
        file.truncate(8 << 30)
    return path


@pytest.mark.parametrize(
    "command, name, head, limit",
    [
        (JOBS, "jobs.txt", "pmc: A", "1 MiB"),
        ("record --echo -E {} --pmc A -- true", "counters.yaml", "", "1 MiB"),
        (METRICS, "metrics.yaml", "metrics:", "1 MiB"),
        ("summary {}", "index.yaml", "rocprofiler-sdk:\n  rocpd:", "16 MiB"),
        ("summary {}", "trace.json", '{"traceEvents": [', "64 MiB"),
        ("summary {}", "kernels.csv", "Kernel_Name,Start_Timestamp,End_Timestamp\n", "32 MB"),
        (f"query {CAPTURE} --script {{}}", "script.sql", "", "256 MiB"),
        ("decode {} -d out", "code.json", '{"code": [', "256 MiB"),
        (f"instrument --load-instr {{}} -- {PROGRAMS}/scenarios", "list.json", "{", "256 MiB"),
    ],
)
def test_huge_files(command, name, head, limit):
    message = refusal(command, write_huge(name, head))
    assert name in message and limit in message


def test_a_huge_launch_file():
    shutil.copytree(CAPTURE, "capture")
    write_huge("capture/main.launch")
    assert "over 16 MiB" in refusal("summary {}", "capture")


def test_a_workload_is_read_without_its_huge_config():
    shutil.copytree(WORKLOAD, "workload")
    write_huge("workload/profiling_config.yaml")
    assert "1 MiB; going on without" in refusal("analyze -p {}", "workload", status=0)


@pytest.mark.parametrize("command", [JOBS, METRICS])
def test_the_limit_is_on_the_unpacked_size(command):
    Path("packed.yaml.gz").write_bytes(gzip.compress(b"#" * (1 << 20)) * 500)
    assert "1 MiB" in refusal(command, "packed.yaml.gz")


def multiplying_aliases():
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["a0: &a0 [x]", *lines, "jobs: [pmc: *a11]"])


@pytest.mark.parametrize("command, status", [(JOBS, 2), (METRICS, 1)])
@pytest.mark.parametrize(
    "text",
    [multiplying_aliases(), "jobs: [pmc: &a [*a]]", "jobs: " + "[" * 21 + "]" * 21],
    ids=["aliases", "circle", "depth"],
)
def test_yaml_that_unfolds(command, status, text):
    Path("file.yaml").write_text(text)
    assert "over 200000 entries or 20 levels" in refusal(command, "file.yaml", status)


@pytest.mark.parametrize(
    "formulas, limit",
    [
        (["1+" * 2000 + "1"], "4000 characters"),
        (["(" * 51 + "1" + ")" * 51], "50 deep"),
        ([*(f"my.m{n + 1}" for n in range(102)), "1"], "100 deep"),
    ],
    ids=["length", "depth", "chain"],
)
def test_formulas(formulas, limit):
    lines = [
        f"  my.m{n}: {{formula: {text}, unit: x, about: y}}" for n, text in enumerate(formulas)
    ]
    Path("mine.yaml").write_text("\n".join(["metrics:", *lines]))
    assert limit in refusal(METRICS, "mine.yaml")


def test_clock_offsets_at_the_ends_of_their_range():
    """Their difference must wrap; `scripts/sanitize address` sees it if it overflows instead."""
    shutil.copytree(CAPTURE, "capture")
    for host, offset in ("a", 2**63 - 1), ("b", -(2**63)):
        Path(f"capture/{host}.launch").write_text(f"host {host}\nrealtime_offset {offset}\n")
        event = {"ph": "X", "cat": "cpu_op", "name": "relu", "pid": 1, "tid": 1, "ts": 1, "dur": 1}
        trace = {"host_name": host, "baseTimeNanoseconds": offset, "traceEvents": [event]}
        Path(f"{host}.json").write_text(json.dumps(trace))
    assert summary("capture")["kernels"] == summary(CAPTURE)["kernels"]
    waveprof("convert", "a.json", "b.json")
    assert b"relu" in Path("out_results.pftrace").read_bytes()


@pytest.mark.parametrize("command", [JOBS, "record --config {} -- true"])
def test_a_byte_order_mark_does_not_hide_that_a_file_is_too_large(command):
    Path("marked.txt").write_text("\ufeff" + "#" * (2 << 20) + "\npmc: A\n")
    assert "over 1 MiB" in refusal(command, "marked.txt")
