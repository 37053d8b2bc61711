"""summary's windows and tables, query, merge and pivot, on constructed files."""

import json
from pathlib import Path

import pytest
from formats.amd_files import (
    NAMES,
    counter,
    kernel,
    launch,
    marker,
    query,
    read_csv,
    totals,
    write_csv,
    write_run,
)
from support import amd, by_name, summary, waveprof

# Each kernel runs after the range that launched it has ended.
KERNELS = [
    kernel("a", 300, 400, 1, 11, number=1),
    kernel(NAMES[0], 450, 650, 2, 12, number=2),
    kernel("c", 900, 1100, 3, 13, number=3),
]
RUN = {
    "kernel_trace": KERNELS,
    "counter_collection": [counter(row, "WAVES", row[5]) for row in KERNELS],
    "hip_api_trace": [launch(110, 11), launch(220, 12), launch(800, 13)],
    "marker_api_trace": [
        marker("forward", 100, 200, 1),
        marker("backward", 210, 350, 2),
        marker("step 1", 100, 360, 3),
        marker("begin", 420, 420, 4),
        marker("done", 950, 950, 5),
    ],
}


@pytest.fixture(params=["csv", "rocpd", "json"])
def trace(request):
    waveprof("convert", write_run("in", RUN), "-f", request.param, "-d", "trace")
    return "trace"


@pytest.mark.parametrize(
    "flags, dispatches",
    [
        ("--start 350 --end 500", [1, 2]),
        ("--start 350 --end 700 --inclusive false", [2]),
        ("--start 60%", [3]),
        ("--start-marker begin --end-marker done", [2, 3]),
        ("--start-marker begin --end-marker done --inclusive false", [2]),
        ("--range backward", [2]),
        ("--range step*", [1, 2]),
        ("--range step* --start 420", [2]),
    ],
)
def test_selection_keeps_kernels_with_their_counters(trace, flags, dispatches):
    names = {KERNELS[number - 1][7] for number in dispatches}
    assert set(totals(summary(trace, *flags.split())["kernels"])) == names
    values = query("SELECT value FROM rocpd_pmc_event ORDER BY value", trace, *flags.split())
    assert [row["value"] for row in values] == dispatches


def test_kernel_names(trace):
    assert set(totals(summary(trace, "--kernel-rename")["kernels"])) == {"forward", "backward", "c"}
    assert set(totals(summary(trace, "-T")["kernels"])) == {"a", "scale", "c"}
    waveprof("convert", trace, "-f", "folded")
    assert "step 1;forward;a 100\n" in Path("out_gpu.folded").read_text()


def test_range_keeps_only_the_calls_inside():
    result = summary(write_run("in", RUN), "--range", "forward")
    assert totals(result["ranges"]) == {"forward": (1, 100)}
    assert totals(result["api"]) == {"hipLaunchKernel": (1, 5)}


@pytest.mark.parametrize(
    "flags, status, message",
    [
        ("--range forwrd", 1, "did you mean 'forward'"),
        ("--start-marker nothing", 1, "no marker named 'nothing'"),
        ("--start 120%", 2, "0% to 100%"),
        ("--start 500 --end 400", 2, "not after its start"),
    ],
)
def test_selections_that_cannot_work(flags, status, message):
    assert (
        message in waveprof("summary", write_run("in", RUN), *flags.split(), status=status).stderr
    )


def test_a_misspelt_range_beside_a_good_one_is_pointed_out():
    result = waveprof("summary", write_run("in", RUN), "--range", "forward", "--range", "bakward")
    assert "Note: the input has no range named 'bakward'; did you mean" in result.stdout


def two_ranks():
    for rank in (1, 2):
        write_csv(
            f"in/{rank}_kernel_trace.csv", [kernel("k", 0, 10 * rank), kernel("k", 50, 80, 2)]
        )
        waveprof("convert", f"in/{rank}_kernel_trace.csv", "-f", "rocpd", "-o", f"rank{rank}")
    return ["rank1_results.db", "rank2_results.db"]


def test_rank_and_domain_tables():
    amd(
        "rocpd", "summary", "-i", *two_ranks(), "--summary-by-rank", "--domain-summary", "-f", "csv"
    )
    rows = read_csv("rocpd-output-data/kernels_summary_by_rank.csv")
    assert [(row["ProcessID"], row["DURATION (nsec)"]) for row in rows] == [
        ("1", "40"),
        ("2", "50"),
    ]
    (domain,) = read_csv("rocpd-output-data/domain_summary.csv")
    assert float(domain["AVERAGE (nsec)"]) == 22.5
    assert float(domain["STD_DEV"]) == pytest.approx((275 / 3) ** 0.5)


def test_region_categories():
    write_run("in", RUN)
    assert set(summary("in", "--region-categories", "HIP")["tables"]) == {
        "kernels_summary",
        "hip_summary",
    }
    assert set(summary("in", "--region-categories", "NONE")["tables"]) == {"kernels_summary"}
    assert "MARKERS_SUMMARY:" in amd("rocpd2summary", "-i", "in").stdout


def test_merged_and_packaged_databases_read_as_their_parts():
    databases = two_ranks()
    amd("rocpd", "merge", "-i", *databases, "-d", ".")
    amd("rocpd", "package", "-i", "rank*.db", "--consolidate", "-d", "both")
    for inputs in [databases, ["merged.db"], ["both.rpdb"], ["both.rpdb/index.yaml"]]:
        assert totals(summary(*inputs)["kernels"]) == {"k": (4, 90)}
        assert query("SELECT total_calls FROM top_kernels", *inputs) == [{"total_calls": 4}]
    assert totals(summary("merged.db", *databases)["kernels"]) == {"k": (4, 90)}
    assert (
        "same process" in waveprof("merge", "merged.db", *databases, "-o", "again", status=1).stderr
    )
    assert not Path("again.db").exists()


def test_query_script_and_files():
    write_run("in", RUN)
    Path("views.sql").write_text(
        "CREATE TEMP VIEW slow AS SELECT * FROM kernels WHERE duration > 150;"
    )
    sql = "SELECT count(*) AS n, NULL AS none FROM slow; -- two"
    amd("rocpd", "query", "-i", "in", "--script", "views.sql", "--query", sql, "--format", "csv")
    assert Path("rocpd-output-data/query_output.csv").read_text() == "n,none\n2,\n"
    assert "no such table: slow" in waveprof("query", "in", "--query", sql, status=1).stderr


def test_query_lists_its_views_and_makes_temporary_ones(trace):
    assert {"name": "kernels"} in query("SELECT name FROM sqlite_master", trace)
    assert "top_kernels" in waveprof("query", trace, "-q", "SELECT * FROM kernel", status=1).stderr
    sql = """CREATE VIEW slow AS SELECT name FROM kernels WHERE duration > 150; /* two */
             create table counted as select count(*) as n from slow; SELECT n FROM counted"""
    for _ in range(2):
        assert query(sql, trace) == [{"n": 2}]


def test_pivot_joins_passes_and_keeps_ranks_apart():
    for number, name in [(1, "A"), (2, "B"), (10, "A")]:
        for rank in (0, 1):
            pid = 99 * number + rank
            row = counter(KERNELS[0], name, number + rank / 2, pid)
            write_csv(f"in/pass_{number}/host/{pid}_counter_collection.csv", [row])
    waveprof("convert", "in", "-f", "rocpd")
    for source in ["in", "out_results.db"]:
        waveprof("pivot", source, "-o", "wide.csv")
        rows = [
            (row["Agent_Id"], row["A"], row["B"], row["Process_Id"]) for row in read_csv("wide.csv")
        ]
        assert rows == [("2", "1.0", "2.0", "99"), ("2", "1.5", "2.5", "100")]


def test_pivot_joins_a_pass_whose_numbers_became_reals():
    for number, name, agent in [(1, "A", 2), (2, "B", 2.0)]:
        row = counter(KERNELS[0], name, number)
        write_csv(f"in/pass_{number}/7_counter_collection.csv", [[*row[:2], agent, *row[3:]]])
    assert waveprof("pivot", "in").stdout.splitlines()[1:] == [
        "1,2,4096,a,512,1,16,0,8,128,1.0,2.0"
    ]


def test_pivot_prints_without_an_output_file():
    assert waveprof("pivot", write_run("in", RUN)).stdout.splitlines()[1].endswith(",128,1.0")
    counters = "in/7_counter_collection.csv"
    assert "replace the input" in waveprof("pivot", "in", "-o", counters, status=1).stderr


def test_torch_threads_with_negative_ids_stay_apart():
    call = {"ph": "X", "cat": "cuda_runtime", "name": "cudaEventQuery", "ts": 1, "dur": 1}
    events = [{**call, "pid": 4.0, "tid": tid} for tid in (-549452224, -247463936, 4.0)]
    Path("trace.json").write_text(json.dumps({"traceEvents": events}))
    assert query("SELECT pid, tid FROM regions ORDER BY tid", "trace.json") == [
        {"pid": 4, "tid": tid} for tid in (4, 247463936, 549452224)
    ]


def test_torch_trace():
    def event(category, name, ts, dur, pid=42, **args):
        return {
            "ph": "X",
            "cat": category,
            "name": name,
            "pid": pid,
            "tid": pid,
            "ts": ts,
            "dur": dur,
            "args": args,
        }

    gpu = {"pid": 0, "device": 0, "stream": 7}
    events = [
        event(
            "kernel",
            "gemm",
            "START",
            2.001,
            correlation=5,
            grid=[4, 2, 1],
            block=[128, 1, 1],
            **gpu,
        ),
        event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 30, 1.5, bytes=64, **gpu),
        event("gpu_user_annotation", "step", 20, 9, **gpu),
        event("cuda_sync", "Stream Sync", 40, 1, **gpu),
        event("user_annotation", "step", 1, 10),
        event("cpu_op", "aten::linear", 2, 8),
        event("cpu_op", "aten::mm", 3, 5),
        event("cuda_runtime", "cudaLaunchKernel", 4, 1, correlation=5),
        {"ph": "s", "cat": "ac2g", "name": "ac2g", "id": 5, "pid": 42, "tid": 42, "ts": 4},
    ]
    text = json.dumps({"schemaVersion": 1, "traceEvents": events, "distributedInfo": {"rank": 3}})
    Path("trace.json").write_text(text.replace('"START"', "1700000000000000.123"))
    result = summary("trace.json")
    assert totals(result["kernels"]) == {"gemm": (1, 2001)}
    assert totals(result["copies"]) == {"MEMORY_COPY_HOST_TO_DEVICE": (1, 1500)}
    assert totals(result["ranges"]) == {"step": (1, 10000)}
    assert result["loss"] == {}
    assert by_name(result["calls"])["aten::linear"]["self_ns"] == 3000
    assert query("SELECT start, region, grid_x, tid FROM kernels", "trace.json") == [
        {"start": 1700000000000000123, "region": "step", "grid_x": 512, "tid": 42}
    ]
