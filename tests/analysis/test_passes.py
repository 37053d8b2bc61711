"""Every command sees the passes of a counter collection as the same one run."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from analysis.workloads import EPOCH, analyze, dispatch, metric, per_pass, read_csv, wide
from formats.amd_files import counter, kernel, launch, marker, query, totals, write_csv
from support import ROOT, WAVEPROF, run, summary, waveprof

RECORDED = ROOT / "tests" / "cuda" / "recordings"
WORKLOADS = [
    ROOT / "tests" / "fixtures" / "release-0.1" / "workload",
    *(RECORDED / name for name in ("multiplexed", "operators", "replayed-program", "textbook")),
]


def analyzed(path: Path | str) -> dict[str, tuple[int, float]]:
    listing = analyze(path, "--list-stats").stdout.split("0.2 Dispatch List")[0]
    rows = re.findall(r"^ +\d+ +(\d+) +([\d.]+) +\S+ +\S+ +\S+ +(.*)$", listing, re.MULTILINE)
    return {name: (int(calls), float(total)) for calls, total, name in rows}


def assert_commands_agree(path: Path | str) -> dict[str, tuple[int, int]]:
    summed = totals(summary(path)["kernels"])
    sql = "SELECT name, count(*) AS calls, sum(duration) AS total FROM kernels GROUP BY name"
    assert {row["name"]: (row["calls"], row["total"]) for row in query(sql, path)} == summed
    # A mean over passes has a fraction, and a kernel's time in a trace has none.
    assert analyzed(path) == {
        name: (calls, pytest.approx(total, abs=calls / 2 + 0.01))
        for name, (calls, total) in summed.items()
    }
    return summed


def write_pass(folder: str, name: str, kernels: list[tuple[str, int, int]], pid: int = 7) -> None:
    """Each kernel is a name, a duration and the counter's value, and runs in a range."""
    rows = [
        kernel(each, 1000 * number, 1000 * number + duration, number, number, number=ord(each))
        for number, (each, duration, _) in enumerate(kernels, start=1)
    ]
    values = [counter(row, name, each[2], pid) for row, each in zip(rows, kernels, strict=True)]
    write_csv(f"{folder}/{pid}_counter_collection.csv", values)
    calls = [launch(10 * row[5], row[5], pid) for row in rows]
    write_csv(f"{folder}/{pid}_hip_api_trace.csv", calls)
    write_csv(f"{folder}/{pid}_marker_api_trace.csv", [marker("step", 1, 900, 99, pid)])


def two_passes(first: str = "in/pmc_1", second: str = "in/pmc_2") -> str:
    write_pass(first, "HITS", [("a", 100, 1), ("b", 50, 2), ("a", 200, 3)])
    write_pass(second, "MISSES", [("b", 70, 20), ("a", 300, 10), ("a", 400, 30)], pid=8)
    return "in"


def counted(path: Path | str) -> list[tuple[int, str, float]]:
    sql = "SELECT dispatch_id, counter_name, value FROM counters_collection ORDER BY 1, 2"
    return [tuple(row.values()) for row in query(sql, path)]


@pytest.mark.parametrize("folders", [("in/pmc_1", "in/pmc_2"), ("in/hits", "in/misses")])
def test_passes_are_one_run(folders):
    path = two_passes(*folders)
    assert assert_commands_agree(path) == {"a": (2, 500), "b": (1, 60)}
    found = summary(path)
    assert totals(found["api"]) == {"hipLaunchKernel": (3, 15)}
    assert [(row["calls"], row["gpu_ns"]) for row in found["ranges"]] == [(1, 560)]
    assert query("SELECT pid FROM processes", path) == [{"pid": 7}]
    assert counted(path) == [
        (number, name, scale * number)
        for number in (1, 2, 3)
        for name, scale in (("HITS", 1), ("MISSES", 10))
    ]
    waveprof("pivot", path, "-o", "wide.csv")
    assert [(row["Kernel_Name"], row["HITS"], row["MISSES"]) for row in read_csv("wide.csv")] == [
        ("a", "1.0", "10.0"),
        ("b", "2.0", "20.0"),
        ("a", "3.0", "30.0"),
    ]


def test_runs_with_the_same_counters_are_not_passes():
    for rank in (7, 8):
        write_pass("in", "HITS", [("a", 100, 1)], pid=rank)
    assert assert_commands_agree("in") == {"a": (2, 200)}


def test_a_dispatch_that_one_pass_lacks_is_kept_and_named():
    write_pass("in/pmc_1", "HITS", [("a", 100, 1), ("a", 100, 2)])
    write_pass("in/pmc_2", "MISSES", [("a", 100, 10), ("b", 50, 20)], pid=8)
    assert assert_commands_agree("in") == {"a": (2, 200), "b": (1, 50)}
    assert "pass 2 lacks 1 of 3 dispatches" in " ".join(summary("in")["notes"])
    assert sorted(value for _, _, value in counted("in")) == [1, 2, 10, 20]


def test_what_only_a_later_pass_recorded_is_kept():
    path = two_passes()
    Path("in/pmc_1/7_hip_api_trace.csv").unlink()
    assert totals(summary(path)["api"]) == {"hipLaunchKernel": (3, 15)}


def test_each_gpu_keeps_its_own_order_whatever_its_number():
    for number, agents, order in [(1, (2, 3), (0, 1)), (2, (6, 7), (1, 0))]:
        rows = []
        for place, gpu in enumerate(order, start=1):
            row = counter(kernel("a", 100, 200, place), f"C{number}", gpu)
            rows.append([*row[:2], f"Agent {agents[gpu]}", *row[3:]])
        write_csv(f"in/pmc_{number}/7_counter_collection.csv", rows)
    waveprof("pivot", "in", "-o", "wide.csv")
    assert [(row["C1"], row["C2"]) for row in read_csv("wide.csv")] == [("0.0",) * 2, ("1.0",) * 2]


@pytest.mark.parametrize("written", ["rocpd", "json", "csv"])
def test_an_export_keeps_every_pass(written):
    path = two_passes()
    write_pass("in/pmc_3", "HITS", [("a", 200, 4), ("b", 60, 5), ("a", 300, 6)], pid=9)
    waveprof("convert", path, "-f", written, "-d", "out")
    assert assert_commands_agree("out") == {"a": (2, 500), "b": (1, 60)}
    assert counted("out") == counted(path)
    waveprof("convert", "out", "-f", "csv", "-d", "again")
    files = Path("again").rglob("*counter_collection.csv")
    values = [float(row["Counter_Value"]) for file in files for row in read_csv(file)]
    assert sorted(values) == [1, 2, 3, 4, 5, 6, 10, 20, 30]


def test_databases_of_passes_merge_into_one_run():
    two_passes("first", "second")
    for name in ("first", "second"):
        waveprof("convert", name, "-f", "rocpd", "-d", f"databases/{name}")
    waveprof("merge", "databases")
    for path in ("databases", "merged.db"):
        assert assert_commands_agree(path) == {"a": (2, 500), "b": (1, 60)}
        assert len(counted(path)) == 6


def test_twelve_recorded_passes(shared_data):
    folder = shared_data / "rocprofv3" / "pmc_mi250x_12pass"
    assert [calls for calls, _ in assert_commands_agree(folder).values()] == [1]
    (expected,) = read_csv(folder / "expected" / "wide_retain_prefix.csv")
    assert {name: value for _, name, value in counted(folder)} == {
        name: float(value) for name, value in list(expected.items())[10:]
    }


@pytest.mark.parametrize("folder", WORKLOADS, ids=lambda path: path.name)
def test_our_workloads(folder):
    rows = read_csv(folder / "results_pmc_perf_0.csv")
    expected = Counter({row["Dispatch_ID"]: row["Kernel_Name"] for row in rows}.values())
    assert {name: calls for name, (calls, _) in assert_commands_agree(folder).items()} == expected


def test_every_generation_of_workload(shared_data):
    cases = list((shared_data / "compute").glob("*/expected_top_kernels.csv"))
    assert len(cases) > 10
    for case in cases:
        found = assert_commands_agree(case.parent / "workload")
        assert {name: calls for name, (calls, _) in found.items()} == {
            row["Kernel_Name"]: int(float(row["Count"])) for row in read_csv(case)
        }, case


def test_a_converted_workload_has_the_counters_of_every_pass():
    folder = per_pass(
        [[dispatch(TCC_HIT_sum=30, SQ_WAVES=4)], [dispatch(TCC_MISS_sum=10, SQ_WAVES=5)]]
    )
    waveprof("convert", folder, "-f", "rocpd")
    assert {name: value for _, name, value in counted("out_results.db")} == {
        "TCC_HIT_sum": 30,
        "TCC_MISS_sum": 10,
        "SQ_WAVES": 5,
        "SQ_WAVES@results_pmc_perf_0": 4,
    }
    assert metric("out_results.db", "l2.hit_rate")["Avg"] == 75


def test_diff_compares_one_run_with_twelve_passes_of_it():
    for number in range(1, 13):
        write_pass(f"in/pmc_{number}", f"C{number}", [("a", 100, 1)])
    found = json.loads(waveprof("diff", "in/pmc_1", "in", "--json", "--fail-above", 1).stdout)
    assert [(row["base"], row["new"]) for row in found["entries"] if row["name"] == "a"] == [
        (100, 100)
    ]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize(
    "command",
    [
        "report in -o out.html",
        "report in other --base base -o out.html",
        "diff base in --html out.html",
        "analyze in --output-format db",
        "pivot in",
    ],
)
def test_no_input_is_read_twice(command):
    kernels = [("a", 100, number) for number in range(12_000)]
    for folder in ("in", "other", "base"):
        write_pass(folder, "SQ_WAVES", kernels)
        Path(folder, "7_agent_info.csv").write_text("Node_Id,Agent_Type,Name\n2,GPU,gfx942\n")
    samples = [[100, 1, 1, "s_nop", "a" * 100, 1]] * 12_000
    write_csv("in/7_pc_sampling_host_trap.csv", samples)
    run("strace", "-ff", "-y", "-e", "trace=read", "-o", "calls", WAVEPROF, *command.split())
    read = Counter()
    for log in Path().glob("calls.*"):
        for path, size in re.findall(r"^read\(\d+<(.*\.csv)>.* = (\d+)$", log.read_text(), re.M):
            read[path] += int(size)
    # Recognising a file takes its head.
    shares = [size / Path(path).stat().st_size for path, size in read.items() if size > 1 << 20]
    assert shares and 1 <= min(shares) and max(shares) < 1.5


def changes(*arguments: Path | str) -> dict[str, float]:
    entries = json.loads(waveprof("diff", *arguments, "--json").stdout)["entries"]
    return {row["name"]: row["new"] for row in entries if row["kind"] == "kernel"}


def test_report_and_diff_select_as_summary_does():
    path = two_passes()
    assert changes(path, path, "--end", "2500") == {"a": 200, "b": 60}
    waveprof("report", path, "--range", "step", "--base", path, "-o", "page.html")
    assert "step" in waveprof("report", path, "--range", "stop", status=1).stderr


def test_a_workload_is_selected_by_gpu_and_time_and_says_what_it_lacks():
    later = {"Start_Timestamp": EPOCH + 10**6, "End_Timestamp": EPOCH + 10**6 + 30}
    folder = wide(
        [dispatch("a<1>()", 10), dispatch("a<2>()", 20, GPU_ID=1), dispatch("b", **later)]
    )
    for flags, expected in [
        (["--gpu", 1], {"a<2>()": 20}),
        (["--start", "500us"], {"b": 30}),
        (["--truncate-kernels"], {"a": 30, "b": 30}),
    ]:
        assert changes(folder, folder, *flags) == expected
        assert {
            row["name"]: row["total_ns"] for row in summary(folder, *flags)["kernels"]
        } == expected
    for command in ("summary", "report"):
        assert "has no ranges" in waveprof(command, folder, "--range", "step", status=2).stderr
        assert "ranks" in waveprof(command, folder, "--rank", 0, status=2).stderr


def test_a_thread_trace_refuses_a_selection():
    Path("7_3_shader_engine_0_1.att").write_bytes(bytes(64))
    refused = waveprof("report", "7_3_shader_engine_0_1.att", "--gpu", 0, status=2)
    assert "nothing can be selected" in refused.stderr


def test_findings_on_kernels_with_alike_names_stay_apart():
    # These differ too far from either end for any short name to keep it.
    names = [f"void gemm<{'Tile, ' * 40}{rows}, {'Warp, ' * 40}1>(float*)" for rows in (64, 128)]
    folder = wide([dispatch(name, 10**6, Scratch_Per_Workitem=256) for name in names])
    found = json.loads(waveprof("report", folder, "--json").stdout)["findings"]
    assert sorted(row["subject"] for row in found if row["rule"] == "spills") == sorted(names)
