"""Export and then import must lose nothing that the format can hold."""

import collections
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from formats.amd_files import kernel, query, random_run, read_csv, totals, write_csv, write_run
from recording import record
from support import PROGRAMS, amd, run, summary, waveprof

TABLES = ["kernels", "api", "copies", "ranges"]


def rows_of(path):
    rows = read_csv(path)
    for row in rows:
        if "Counter_Value" in row:
            row["Counter_Value"] = repr(float(row["Counter_Value"]))
    return sorted(tuple(row.items()) for row in rows)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("route", ["csv", "rocpd", "json", "rocpd json rocpd"])
def test_every_cell_comes_back(seed, route):
    files = random_run(seed)
    source = write_run("in", files)
    for step, name in enumerate([*route.split(), "csv"]):
        waveprof("convert", source, "-f", name, "-d", f"step{step}")
        source = f"step{step}"
    for name in files:
        assert rows_of(f"{source}/out_{name}.csv") == rows_of(f"in/7_{name}.csv"), name


def test_rocpd_commands_csv_layout_is_read_back():
    write_run("in", random_run(1))
    amd("rocpd", "convert", "-i", "in", "-f", "csv")
    rows = read_csv("rocpd-output-data/out_kernel_trace.csv")
    assert list(rows[0])[0] == "Guid" and "Duration" in rows[0]
    starts = [int(row["Start_Timestamp"]) for row in rows]
    assert starts == sorted(starts)
    assert Path("rocpd-output-data/out_regions_trace.csv").exists()
    again, before = summary("rocpd-output-data"), summary("in")
    assert [totals(again[key]) for key in TABLES] == [totals(before[key]) for key in TABLES]


def test_capture_survives_rocpd():
    waveprof("record", "-q", "-d", "capture", "--", PROGRAMS / "gpu-rows", 20000)
    waveprof("convert", "capture", "-f", "rocpd", "-d", "db")
    before, after = summary("capture"), summary("db")
    assert before["kernels"]
    for key in [*TABLES, "functions", "loss", "complete"]:
        assert after[key] == before[key], key
    with sqlite3.connect("db/out_results.db") as database:
        for (view,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type='view'"
        ).fetchall():
            database.execute(f"SELECT * FROM {view} LIMIT 1").fetchall()


def test_processes_get_their_own_csv_files():
    for pid in (11, 12):
        write_csv(f"in/{pid}_kernel_trace.csv", [kernel("k", 10, 10 + pid)])
    waveprof("convert", "in", "-f", "csv", "-d", "out")
    assert query("SELECT pid, duration FROM kernels ORDER BY pid", "out") == [
        {"pid": 11, "duration": 11},
        {"pid": 12, "duration": 12},
    ]
    waveprof("convert", "in", "-f", "rocpd", "-d", "out")
    assert totals(summary("out")["kernels"]) == {"k": (2, 23)}


def event_count(files):
    return sum(len(rows) for name, rows in files.items() if name.endswith("_trace"))


@pytest.mark.skipif(not shutil.which("otf2-print"), reason="otf2-print is not installed")
@pytest.mark.parametrize("seed", range(3))
def test_otf2_has_every_event_properly_nested(seed):
    files = random_run(seed)
    for _ in range(2):  # the second replaces the first
        waveprof("convert", write_run("in", files), "-f", "otf2")
    text = run("otf2-print", "-Werror", "out_results.otf2").stdout
    open_regions = collections.defaultdict(list)
    entered = 0
    for kind, place, region in re.findall(r"^(ENTER|LEAVE) +(\d+) .*?<(\d+)>$", text, re.M | re.S):
        if kind == "ENTER":
            open_regions[place].append(region)
            entered += 1
        else:
            assert open_regions[place].pop() == region
    assert entered == event_count(files) and not any(open_regions.values())


def test_perfetto_reads_the_same_counts(shared_data):
    files = random_run(0)
    waveprof("convert", write_run("in", files), "-f", "pftrace")
    kernels = files["kernel_trace"]
    lines = run(
        shared_data.parent / "tools" / "perfetto-sql",
        "out_results.pftrace",
        "select 'slices ' || count(*) from slice",
        "select 'kernels ' || sum(dur) from slice where category = 'kernel_dispatch'",
        "select 'errors ' || count(*) from stats where severity != 'info' and value > 0",
        "select 'counters ' || count(*) from counter_track where name glob '* [AB]'",
    ).stdout.splitlines()
    kernel_time = sum(row[10] - row[9] for row in kernels)
    assert lines == [
        f"slices {event_count(files)}",
        f"kernels {kernel_time}",
        "errors 0",
        "counters 2",
    ]


def test_folded_stacks_add_up_to_the_summary():
    record("unique", 200_000, flags=["-q"])
    waveprof("convert", "capture", "-f", "folded")
    lines = [line.rsplit(" ", 1) for line in Path("out.folded").read_text().splitlines()]
    samples = sum(row["self_samples"] for row in summary("capture")["functions"])
    assert sum(int(count) for _, count in lines) == samples > 0
