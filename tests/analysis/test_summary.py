"""The summary's tables: by process, in another order, and beside rocpd's."""

import json
from pathlib import Path

from probing import OPTIMISED, instrument
from recording import SCENARIOS
from simulated import write_durations
from support import PROGRAMS, ROOT, by_name, run, summary, waveprof

RECORDED = ROOT / "tests" / "fixtures" / "examples"


def table(title, *arguments):
    """The words in each row of a printed table."""
    blocks = waveprof("summary", *arguments).stdout.split("\n\n")
    (lines,) = [block.splitlines() for block in blocks[1:] if title in block.splitlines()[0]]
    return [line.split() for line in lines[1:]]


def rank_trace(rank, kernels):
    """A trace of one process with a kernel for each (start, length), in microseconds."""
    place = dict(ph="X", cat="kernel", name="gemm", pid=0, tid=7, args={"device": 0, "stream": 7})
    events = [dict(ts=start, dur=length, **place) for start, length in kernels]
    path = Path(f"rank{rank}.json")
    path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
    return path


def test_each_process_has_its_own_work():
    traces = rank_trace(1, [(10, 300), (500, 400)]), rank_trace(0, [(20, 50)])
    result = summary(*traces)
    keys = "rank", "kernels", "gpu_ns", "duration_ns", "cpu_ns"
    assert [[row[key] for key in keys] for row in result["by_process"]] == [
        [0, 1, 50_000, 50_000, None],
        [1, 2, 700_000, 890_000, None],
    ]
    assert result["processes"] == 2
    busiest, other = table("Processes", *traces)
    assert (busiest[1:5], other[1:5]) == ("890 us 700 us".split(), "50.0 us 50.0 us".split())


def test_one_process_gets_no_printed_table():
    trace = write_durations("trace", {"gemm": 5})
    (row,) = summary(trace)["by_process"]
    assert (row["pid"], row["rank"], row["gpu_ns"]) == (7, None, 5000)
    assert "Processes" not in waveprof("summary", trace).stdout


def test_processes_of_a_recording_add_up_to_the_whole():
    script = '"$0" many 3000000; "$0" kill 7; true'
    waveprof("record", "-d", "capture", "sh", "-c", script, SCENARIOS)
    result = summary("capture")
    rows = result["by_process"]
    assert len({row["pid"] for row in rows}) == result["processes"] == 3
    assert sum(row["samples"] for row in rows) == result["samples"] > 0
    assert sum(row["threads"] for row in rows) == result["threads"]
    assert [row["command"] for row in rows if not row["complete"]] == [f"{SCENARIOS} kill 7"]
    assert max(rows, key=lambda row: row["cpu_ns"])["command"] == f"{SCENARIOS} many 3000000"
    assert max(row["duration_ns"] for row in rows) == result["duration_ns"]


def test_functions_sort_by_total_time():
    capture = RECORDED / "host_work"
    usual = summary(capture)["functions"]
    by_total = summary(capture, "--sort", "total")["functions"]
    totals = [row["total_samples"] for row in usual]
    assert [row["total_samples"] for row in by_total] == sorted(totals, reverse=True) != totals
    assert by_name(by_total) == by_name(usual)
    # `main` has no samples of its own, so only this order shows it.
    assert by_name(usual)["main"]["self_samples"] == 0
    assert "main" not in [row[2] for row in table("CPU functions", capture, "--top", 99)]
    assert "main" in [row[2] for row in table("CPU functions", capture, "--sort", "total")]


def test_calls_sort_by_their_own_time():
    instrument(OPTIMISED, "recursion")
    assert summary("capture")["calls"][0]["name"] == "main"
    own = [row["self_ns"] for row in summary("capture", "--sort", "self")["calls"]]
    assert own == sorted(own, reverse=True)


def test_an_unknown_order_is_refused():
    assert "total" in waveprof("summary", RECORDED / "spills", "--sort", "size", status=2).stderr
    refusal = waveprof("summary", RECORDED / "spills", "--sort", "self", "-f", "csv", status=2)
    assert "rocpd's tables" in refusal.stderr


def test_cut_names_keep_what_tells_kernels_apart():
    gemm = "cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_256x128_32x3_tn"
    names = [f"void cutlass::Kernel2<{gemm}_align{n}>({gemm}_align{n}::Params)" for n in (1, 8)]
    base = write_durations("base", {names[0]: 900, names[1]: 300})
    new = write_durations("new", {names[0]: 90, names[1]: 30})
    for command in [("summary", base), ("diff", base, new), ("diff", base, new, "--markdown")]:
        lines = waveprof(*command, env={"COLUMNS": 100}).stdout.splitlines()
        assert [word for line in lines for word in ("align1", "align8") if word in line] == [
            "align1",
            "align8",
        ]
        assert "--markdown" in command or max(map(len, lines)) <= 100


def test_rocpd_tables_come_beside_the_summary():
    run(PROGRAMS / "simulate-capture", "job", 2, 80)
    both = summary("job", "--domain-summary")
    tables = both.pop("tables")
    assert both == summary("job")
    assert {
        row["Name"]: (row["DURATION (nsec)"], row["STD_DEV"]) for row in tables["kernels_summary"]
    } == {row["name"]: (row["total_ns"], row["stddev_ns"]) for row in both["kernels"]}


def test_gpu_time_counts_once_for_each_name_on_a_deep_path():
    depth = 3000
    names = ["even", "odd"] * (depth // 2)
    events = []
    for level, name in enumerate(names):
        start, link = 10 * level + 1, {"correlation": level + 1}
        host = dict(ph="X", pid=1, tid=1)
        events += [
            dict(cat="user_annotation", name=name, ts=start, dur=20 * (depth - level), **host),
            dict(
                cat="cuda_runtime", name="cudaLaunchKernel", ts=start + 1, dur=1, args=link, **host
            ),
            dict(
                ph="X",
                cat="kernel",
                name="k",
                pid=0,
                tid=7,
                ts=start + 3,
                dur=2,
                args={"device": 0, "stream": 7, **link},
            ),
        ]
    Path("deep.json").write_text(json.dumps({"traceEvents": events}))
    gpu_ns = {row["name"]: row["gpu_ns"] for row in summary("deep.json")["ranges"]}
    assert gpu_ns == {"even": 2000 * depth, "odd": 2000 * (depth - 1)}
