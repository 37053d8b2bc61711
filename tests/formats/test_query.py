"""`query` reads rows where they are. SQLite's answers from a written database are the reference."""

import collections
import shutil
import sqlite3
from pathlib import Path

import pytest
from formats.amd_files import (
    kernel,
    launch,
    marker,
    query,
    random_run,
    write_csv,
    write_run,
)
from support import ROOT, summary, waveprof

from formats import torch_files

FIXTURES = ROOT / "tests" / "fixtures"


def answer_of(database, sql):
    with sqlite3.connect(database) as connection:
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]


def as_set(rows):
    return collections.Counter(tuple(row.items()) for row in rows)


def every_cell(database):
    """One statement that gives each row of each view."""
    columns = collections.defaultdict(list)
    sql = """SELECT v.name AS view, c.name FROM sqlite_master v, pragma_table_info(v.name) c
             WHERE v.type = 'view'"""
    for row in answer_of(database, sql):
        # The table of a written database may have no NULL here.
        is_required = (row["view"], row["name"]) == ("rocpd_memory_copy", "size")
        columns[row["view"]].append("nullif(size, 0)" if is_required else f"[{row['name']}]")
    assert {"kernels", "rocpd_region", "waveprof_cpu_sample", "waveprof_wait"} < set(columns)
    return " UNION ALL ".join(
        f"SELECT '{view}' AS view, json_array({', '.join(cells)}) AS cells FROM {view}"
        for view, cells in columns.items()
    )


def ranks(count):
    for rank in range(count):
        write_run(f"in/{rank}", random_run(rank, count=8))
    return "in"


@pytest.mark.parametrize("name", ["ranks", "release-0.1/finished", "examples/pageable_copies"])
def test_every_view_has_the_rows_of_a_written_database(name):
    source = ranks(3) if name == "ranks" else FIXTURES / name
    waveprof("convert", source, "-f", "rocpd")
    sql = every_cell("out_results.db")
    assert as_set(query(sql, source)) == as_set(answer_of("out_results.db", sql))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a.start, b.start AS other FROM kernels a JOIN kernels b USING (name, stream_id)",
        "SELECT k.id, r.name FROM kernels k LEFT JOIN regions r ON r.stack_id = k.dispatch_id + 9",
        "SELECT a.id FROM memory_allocations a JOIN rocpd_memory_allocate b ON b.size = a.size",
        "SELECT a.id FROM rocpd_memory_allocate a, rocpd_memory_allocate b "
        "WHERE a.agent_id IS b.agent_id",
        "SELECT v.id FROM rocpd_pmc_event v JOIN rocpd_event e ON e.correlation_id = v.value",
        "SELECT e.id FROM rocpd_event e CROSS JOIN rocpd_pmc_event v ON v.value = e.correlation_id",
        "SELECT t.id FROM threads CROSS JOIN rocpd_region t ON t.tid = CAST(threads.tid AS TEXT)",
        "SELECT k.id FROM kernels k CROSS JOIN rocpd_metadata m ON m.value = k.stream_id",
        "SELECT s.id FROM processes p CROSS JOIN rocpd_string s ON s.id = '2' AND s.guid = p.guid",
        "SELECT s.id FROM regions r CROSS JOIN rocpd_string s "
        "ON s.string = upper(r.name) COLLATE NOCASE",
        "SELECT id FROM rocpd_region WHERE tid IN (7, 8, 9) AND id IN (1, 2.0, 2.5, '3')",
    ],
)
def test_an_index_finds_what_a_comparison_would(sql):
    waveprof("convert", ranks(2), "-f", "rocpd")
    expected = answer_of("out_results.db", sql)
    assert expected and as_set(query(sql, "in")) == as_set(expected)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM counters_collection",
        "SELECT * FROM kernels k JOIN regions r ON r.guid = k.guid AND r.stack_id = k.stack_id",
    ],
)
def test_a_join_scans_only_one_table(sql):
    rows = [kernel("k", 10 * i, 10 * i + 5, i, i) for i in range(1, 500)]
    run = {**random_run(0), "kernel_trace": rows}
    run["hip_api_trace"] = [launch(10 * i, i) for i in range(1, 500)]
    steps = [row["detail"] for row in query(f"EXPLAIN QUERY PLAN {sql}", write_run("in", run))]
    assert len([step for step in steps if "VIRTUAL TABLE INDEX -1" in step]) == 1, steps
    assert not [step for step in steps if "MATERIALIZE" in step]


def test_many_processes_in_one_database_and_in_many():
    source = ranks(12)
    for rank in range(12):
        waveprof("convert", f"{source}/{rank}", "-f", "rocpd", "-o", f"dbs/{rank}")
    waveprof("merge", "dbs")
    assert answer_of("merged.db", "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    sql = "SELECT * FROM kernels"
    expected = as_set(query(sql, source))
    for answer in [answer_of("merged.db", sql), query(sql, "merged.db"), query(sql, "dbs")]:
        assert as_set(answer) == expected

    with sqlite3.connect("merged.db") as database:
        database.executescript("CREATE TABLE mine (n); INSERT INTO mine VALUES (4)")
    assert query("SELECT n FROM mine", "merged.db") == [{"n": 4}]


def test_the_table_of_one_process_has_its_name():
    first = query("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'", ranks(2))[0]["value"]
    count = "SELECT count(*) AS n FROM rocpd_kernel_dispatch"
    assert query(count + first, "in") == query(count, "in/0")


def test_amds_databases_keep_what_the_model_has_no_place_for(shared_data):
    original = shutil.copy(shared_data / "rocprofv3/rocpd_gfx1250_gemm/146104_results.db", ".")
    other = write_csv("other/kernel_trace.csv", [kernel("k", 0, 5)])
    waveprof("merge", original, other)
    assert answer_of("merged.db", "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    for sql in [
        "SELECT environment FROM rocpd_info_process WHERE pid = 146104",
        "SELECT seq FROM sqlite_sequence WHERE seq > 0 ORDER BY name",
    ]:
        assert answer_of("merged.db", sql) == answer_of(original, sql)
    sql = "SELECT environment FROM rocpd_info_process WHERE pid = 146104"
    assert query(sql, original, other) == answer_of(original, sql)


def test_what_a_file_does_not_say_is_null():
    header = "Kernel_Name,Start_Timestamp,End_Timestamp,Grid_Size,Workgroup_Size"
    Path("kernels.csv").write_text(f"{header}\nk,1,2,0,0\n")
    waveprof("convert", "kernels.csv", "-f", "rocpd")
    for source in ["kernels.csv", "out_results.db"]:
        (row,) = query("SELECT grid_x, workgroup_x, vgpr_count FROM kernels", source)
        assert set(row.values()) == {None}
    stored = answer_of("out_results.db", "SELECT grid_size_x FROM rocpd_kernel_dispatch")
    assert stored == [{"grid_size_x": 0}]


def test_folded_stacks_shorten_a_very_deep_path():
    starts = range(1000, 601000, 1000)
    run = {
        "marker_api_trace": [marker(f"r{t // 1000}", t, 10**6, t) for t in starts],
        "hip_api_trace": [launch(t + 10, t + 1) for t in starts],
        "kernel_trace": [kernel("k", t + 20, t + 27, t, t + 1) for t in starts],
    }
    waveprof("convert", write_run("in", run), "-f", "folded")
    lines = Path("out_gpu.folded").read_text().splitlines()
    outer = ";".join(f"r{depth}" for depth in range(1, 513))
    assert len(lines) == 600
    assert {"r1;r2;k 7", f"{outer};k 7", f"{outer};[...];r600;k 7"} < set(lines)


def operator_trace():
    inputs = {"Input Dims": [[8, 4], [4, 2]], "Input type": ["float", "c10::Half"]}
    events = [torch_files.event("user_annotation", "step", 1, 500)]
    for call, start in enumerate([10, 100], 1):
        events += [torch_files.event("cpu_op", "aten::mm", start, 50, **inputs)]
        events += [torch_files.launch(call, start + 5)]
        events += [torch_files.kernel("gemm", call, start + 20, call)]
    events += [torch_files.event("cuda_runtime", "cudaDeviceSynchronize", 300, 9, correlation=9)]
    return torch_files.write_trace(events, "trace.json")


@pytest.mark.parametrize("converted", [False, True])
def test_links_lead_from_a_kernel_to_its_own_call_of_the_operator(converted):
    source = operator_trace()
    if converted:
        waveprof("convert", source, "-f", "rocpd")
        source = "out_results.db"
    sql = """SELECT w.end - w.start AS ns, op.start, step.name, a.type, a.shape, w.previous_id
             FROM gpu_work w JOIN spans launch ON launch.id = w.launch_id
             JOIN spans op ON op.id = launch.operator_id JOIN spans step ON step.id = op.range_id
             JOIN arguments a ON a.span_id = op.id AND a.position = 1 ORDER BY w.start"""
    common = {"name": "step", "type": "float16", "shape": "[4,2]"}
    assert query(sql, source) == [
        {"ns": 1000, "start": 10_000, "previous_id": None, **common},
        {"ns": 2000, "start": 100_000, "previous_id": 1, **common},
    ]
    sql = "SELECT s.name, awaited_id, is_inferred FROM waits JOIN spans s ON s.id = span_id"
    assert query(sql, source) == [
        {"name": "cudaDeviceSynchronize", "awaited_id": 2, "is_inferred": 1}
    ]


def test_results_are_tables_too():
    source = FIXTURES / "examples/pageable_copies"
    assert query("SELECT * FROM summary_kernels", source) == summary(source)["kernels"]
    assert query("SELECT rule FROM findings LIMIT 1", source) == [{"rule": "pageable-copies"}]
