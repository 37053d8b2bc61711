"""Files as people really save them, and damaged ones. All are constructed."""

import bz2
import csv
import gzip
import json
import lzma
import os
import pty
import random
import resource
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from formats.amd_files import (
    NAMES,
    counter,
    kernel,
    query,
    random_run,
    read_csv,
    totals,
    write_csv,
    write_run,
)
from support import WAVEPROF, amd, run, summary, wait_until, waveprof

ROWS = [
    kernel(name, 10**15 + 100 * i, 10**15 + 107 * i, i + 1, number=i)
    for i, name in enumerate(NAMES)
]
EXPECTED = {name: (1, 7 * i) for i, name in enumerate(NAMES)}


def reorder(path):
    with path.open(newline="") as file:
        rows = [row[::-1] for row in csv.reader(file)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


SAVED = {
    "bom": edit(lambda text: b"\xef\xbb\xbf" + text),
    "crlf": lambda path: write_csv(path, ROWS, lineterminator="\r\n"),
    "semicolons": lambda path: write_csv(path, ROWS, delimiter=";", quoting=csv.QUOTE_MINIMAL),
    "tabs": lambda path: write_csv(path, ROWS, delimiter="\t"),
    "all quoted": lambda path: write_csv(path, ROWS, quoting=csv.QUOTE_ALL),
    "empty rows": edit(lambda text: b"\n" + text.replace(b",1\n", b",1\n\n" + b"," * 21 + b"\n")),
    "title": edit(lambda text: b"My run, Tuesday\n\n" + text),
    "no last newline": edit(bytes.rstrip),
    "reordered": reorder,
    "gzip": edit(lambda text: gzip.compress(text[:99]) + gzip.compress(text[99:])),
    "xz": edit(lambda text: lzma.compress(text[:99]) + lzma.compress(text[99:])),
    "zstd": edit(lambda text: subprocess.check_output(["zstd", "-c"], input=text)),
}


@pytest.mark.parametrize("way", SAVED)
def test_csv_gives_the_clean_files_result(way):
    path = write_csv("kernel_trace.csv", ROWS)
    SAVED[way](path)
    assert totals(summary(path.rename("no-telling-name"))["kernels"]) == EXPECTED


def test_quoted_line_breaks_across_many_blocks():
    rows = [kernel(NAMES[i % 5], i, i + 3, i, number=i % 5) for i in range(20_000)]
    path = write_csv("kernel_trace.csv", [*rows, kernel("k", "soon", 5)])
    assert (
        "kernel_trace.csv:24002: expected a whole number"
        in waveprof("summary", path, status=1).stderr
    )
    assert totals(summary(write_csv(path, rows))["kernels"]) == dict.fromkeys(NAMES, (4000, 12000))


def test_decimal_commas():
    path = write_csv("counter_collection.csv", [counter(ROWS[1], "A", "1,25")], delimiter=";")
    assert query("SELECT value FROM counters_collection", path) == [{"value": 1.25}]


@pytest.mark.parametrize(
    "change, message",
    [
        (
            lambda text: text.replace("End_Timestamp", "End"),
            ":1: expected a column named End_Timestamp",
        ),
        (
            lambda text: text.replace(",200,", ',"1,200",'),
            ":2: expected a number without thousands",
        ),
        (lambda text: text.replace(",200,", ",-200,"), ":2: expected a whole number"),
        (lambda text: text.replace(",200,", f",{2**64},"), ":2: expected a whole number"),
        (lambda text: text[:-12], ":2: expected 22 cells"),
        (lambda text: text.replace('"k"', '"k'), ":2: expected a closing quote"),
        (lambda text: text + "Total" + ",1" * 21, ":3: expected the kind of an event in Kind"),
        (lambda text: "", "empty"),
    ],
)
def test_errors_give_line_and_expectation(change, message):
    path = write_csv("in/kernel_trace.csv", [kernel("k", 100, 200)])
    path.write_text(change(path.read_text()))
    for given in [path, "in"]:
        assert message in waveprof("convert", given, "-f", "rocpd", "-d", "out", status=1).stderr
    assert not list(Path().glob("out/*"))


def test_rounded_timestamps_get_a_note():
    path = write_csv("kernel_trace.csv", [kernel("k", "1.62068E+14", "1.62069E+14")])
    result = summary(path)
    (note,) = result["notes"]
    assert "kernel_trace.csv:2: Start_Timestamp is 1.62068E+14" in note
    assert totals(result["kernels"]) == {"k": (1, 10**9)}
    assert note in waveprof("convert", path, "-f", "json").stderr


def test_names_stay_text():
    path = write_csv("kernel_trace.csv", [*ROWS, kernel("=cmd|' /c calc'!A0", 1, 2, 9, number=9)])
    waveprof("convert", path, "-f", "csv", "-d", "out")
    assert read_csv("out/out_kernel_trace.csv")[-1]["Kernel_Name"] == "'=cmd|' /c calc'!A0"
    assert totals(summary("out")["kernels"]) == totals(summary(path)["kernels"])
    assert {row["name"] for row in query("SELECT name FROM kernels", path)} > set(NAMES)
    for shown in ["console", "html", "md"]:
        text = waveprof(
            "query", path, "--query", "SELECT name FROM kernels", "--format", shown
        ).stdout
        assert "\x1b" not in text and ("<b>" in text) == (shown == "console")


@pytest.mark.parametrize("packer", [gzip, lzma])
@pytest.mark.parametrize("name", ["json", "rocpd"])
def test_compressed_and_piped(name, packer):
    path = Path(waveprof("convert", write_csv("kernel_trace.csv", ROWS), "-f", name).stdout.strip())
    Path("packed").write_bytes(packer.compress(path.read_bytes()))
    assert totals(summary("packed")["kernels"]) == EXPECTED
    piped = run("sh", "-c", f"cat packed | {WAVEPROF} summary /dev/stdin --json").stdout
    assert totals(json.loads(piped)["kernels"]) == EXPECTED
    Path("packed").write_bytes(Path("packed").read_bytes()[:-20])
    assert "cut short" in waveprof("summary", "packed", status=1).stderr


def test_json_with_sorted_keys_and_a_wrong_value():
    waveprof("convert", write_run("in", random_run(0)), "-f", "json")
    text = json.dumps(json.loads(Path("out_results.json").read_text()), indent=1, sort_keys=True)
    Path("sorted.json").write_text(text)
    assert summary("sorted.json") == summary("out_results.json")
    line = text[: text.index('"end_timestamp": ')].count("\n") + 1
    Path("bad.json").write_text(text.replace('"end_timestamp": ', '"end_timestamp": -', 1))
    assert f"bad.json:{line}:" in waveprof("summary", "bad.json", status=1).stderr


@pytest.mark.parametrize("name", ["torch", "rocprofv3"])
def test_json_is_not_held_in_memory(name):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    unread = {"unread": "x" * 10_000}
    if name == "torch":
        head, tail = '{"traceEvents": [', "]}"
        record = {"ph": "X", "cat": "cuda_runtime", "name": "cudaFree", "ts": 1, "dur": 1, **unread}
    else:
        head, tail = '{"rocprofiler-sdk-tool": [{"buffer_records": {"hip_api": [', "]}}]}"
        record = {"start_timestamp": 1000, "end_timestamp": 2000, **unread}
    text = json.dumps(record)
    pieces = [gzip.compress(piece.encode()) for piece in (head, f"{text}," * 1000, text + tail)]
    Path("long.gz").write_bytes(pieces[0] + pieces[1] * 20 + pieces[2])
    result = json.loads(waveprof("summary", "long.gz", "--json", preexec_fn=limit_memory).stdout)
    assert list(totals(result["api"]).values()) == [(20_001, 20_001_000)]


def test_processes_whose_records_come_before_their_tables():
    for pid in (11, 12):
        write_csv(f"in/{pid}_kernel_trace.csv", [kernel(f"k{pid}", 10, 10 + pid)] * 2000)
    waveprof("convert", "in", "-f", "json")
    text = json.dumps(json.loads(Path("out_results.json").read_text()), sort_keys=True)
    Path("sorted.gz").write_bytes(gzip.compress(text.encode()))
    assert totals(summary("sorted.gz")["kernels"]) == {"k11": (2000, 22000), "k12": (2000, 24000)}


@pytest.mark.parametrize("route", [None, "json", "rocpd"])
def test_impossible_times_are_left_out_and_counted(route):
    rows = [kernel("k", 0, 0, 1), kernel("k", 100, 200, 2), kernel("k", 400, 300, 3)]
    path = write_csv("kernel_trace.csv", rows)
    if route:
        path = waveprof("convert", path, "-f", route).stdout.strip()
    result = summary(path)
    assert totals(result["kernels"]) == {"k": (1, 100)}
    assert result["loss"] == {"gpu_events_without_times": 1, "events_that_end_before_they_start": 1}


def test_kernels_count_where_none_has_times():
    result = summary(write_csv("kernel_trace.csv", [kernel("k", 0, 0, 1), kernel("k", 0, 0, 2)]))
    assert totals(result["kernels"]) == {"k": (2, 0)} and result["loss"] == {}


@pytest.mark.parametrize(
    "header",
    ["Kernel_Name,Start_Timestamp,End_Timestamp", "KernelName,BeginNs,EndNs"],
    ids=["v3", "v1"],
)
def test_a_grid_without_a_column_is_unknown(header):
    Path("kernels.csv").write_text(f"{header}\nk,100,200\n")
    waveprof("convert", "kernels.csv", "-f", "csv")
    (row,) = read_csv("out_kernel_trace.csv")
    assert row["Grid_Size_X"] == row["Workgroup_Size_Z"] == ""


@pytest.mark.parametrize("with_hsa_trace", [False, True])
def test_kernels_of_a_v1_hip_trace_count_once(with_hsa_trace):
    with sqlite3.connect("results.db") as database:
        database.execute('CREATE TABLE OPS(BeginNs, EndNs, "dev-id", Name, pid, tid)')
        database.execute("INSERT INTO OPS VALUES(3000, 53000, 2, 'saxpy', 10, 10)")
        more_columns = ", BeginNs, EndNs" if with_hsa_trace else ""
        database.execute(f'CREATE TABLE KERN("Index", KernelName{more_columns})')
        if with_hsa_trace:
            database.execute("INSERT INTO KERN VALUES(0, 'saxpy', 3000, 53000)")
    assert totals(summary("results.db")["kernels"]) == {"saxpy": (1, 50_000)}


@pytest.mark.parametrize("name", ["csv", "json", "rocpd"])
def test_damage_never_crashes(name):
    paths = waveprof(
        "convert", write_run("in", random_run(2, 8)), "-f", name, "-d", "good"
    ).stdout.split()
    paths = [path for path in paths if "stats" not in path]
    pick = random.Random(name)
    for _ in range(40):
        content = bytearray(Path(pick.choice(paths)).read_bytes())
        for _ in range(pick.randrange(1, 4)):
            content[pick.randrange(len(content))] = pick.choice(b'\0\xff"{}[],:9-e\n')
        Path("damaged").write_bytes(content[: pick.choice([None, None, len(content) // 2])])
        result = waveprof("convert", "damaged", "-f", "json", "pftrace", "-d", "out", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "damaged" in result.stderr)


def test_brackets_that_pair_differently_when_skipped_and_when_read():
    Path("trace.json").write_text("""
        {"rocprofiler-sdk-tool": {
          "metadata": {"node": {}},
          "agents": [{"id": {"handle": 1}, "io_links": [}, "gpu_index": 1}, {"id": {"handle": 0}}],
          "counters": [{"agent_id": ]}],
          "strings": {"callback_records": ], "buffer_records": [{"kind": "", "operations": []}],
                      "correlation_id": {"external": []]},
          "code_objects": []}
    """)
    assert "trace.json:" in waveprof("summary", "trace.json", status=1).stderr


def test_an_absurd_count_of_samples_does_not_fill_the_disk():
    sample = {"record": {"timestamp": 1}, "count": 2**60}
    records = {"buffer_records": {"pc_sample_host_trap": [sample]}}
    Path("trace.json").write_text(json.dumps({"rocprofiler-sdk-tool": [records]}))
    assert "repeated ones" in waveprof("convert", "trace.json", "-f", "csv", status=1).stderr


def test_later_schemas():
    waveprof("convert", write_csv("kernel_trace.csv", ROWS), "-f", "rocpd")
    with sqlite3.connect("out_results.db", isolation_level=None) as database:
        (suffix,) = database.execute(
            "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'"
        ).fetchone()
        set_version = f"UPDATE rocpd_metadata{suffix} SET value = ? WHERE tag = 'schema_version'"
        database.execute(set_version, ["3.0.2"])
        for column in ["graph_exec_id", "graph_node_id"]:
            database.execute(f"ALTER TABLE rocpd_kernel_dispatch{suffix} ADD {column} DEFAULT 5")
        other = write_csv("other/kernel_trace.csv", ROWS)
        waveprof("merge", "out_results.db", other)
        graphs = query(
            "SELECT count(graph_exec_id) AS some, count(*) AS n FROM rocpd_kernel_dispatch",
            "merged.db",
        )
        assert graphs == [{"some": 5, "n": 10}]
        database.execute(set_version, ["4.1.0"])
    assert "version 4.1.0" in waveprof("summary", "out_results.db", status=1).stderr


def test_inputs_are_never_replaced():
    waveprof("convert", write_csv("in/kernel_trace.csv", ROWS), "-f", "rocpd", "csv")
    before = {path: path.read_bytes() for path in Path().glob("out_*")}
    for command in [
        ["convert", "out_results.db", "-f", "rocpd"],
        ["convert", "out_kernel_trace.csv", "-f", "csv"],
        ["merge", "out_results.db", "-o", "out_results.db"],
        ["query", "out_results.db", "--query", "DROP VIEW kernels"],
        ["query", "out_results.db", "--query", "ATTACH 'out_results.db' AS again"],
        ["query", "out_kernel_trace.csv", "--query", "SELECT 1", "-o", "out_kernel_trace.csv"],
    ]:
        waveprof(*command, status=1)
    assert {path: path.read_bytes() for path in Path().glob("out_*")} == before


def test_a_run_in_several_formats_counts_once():
    waveprof(
        "convert", write_csv("kernel_trace.csv", ROWS), "-f", "csv,json,rocpd,pftrace", "-d", "out"
    )
    assert totals(summary("out")["kernels"]) == EXPECTED
    assert totals(summary(*Path("out").iterdir())["kernels"]) == EXPECTED


def test_a_file_and_what_was_converted_from_it_count_once():
    waveprof("convert", write_csv("in/7_kernel_trace.csv", ROWS), "-f", "rocpd", "-d", "in/db")
    waveprof("convert", "in/db", "-f", "json", "-d", "in/json")
    amd("rocpd", "convert", "-i", "in/db", "-f", "csv", "-d", "in/csv")
    assert totals(summary("in")["kernels"]) == EXPECTED
    assert waveprof("summary", "in").stdout.split().count("repeats") == 3


def test_a_file_that_is_passed_over_in_a_folder_is_named():
    path = write_csv("in/7_kernel_trace.csv", ROWS)
    Path("in/7_kernel_trace.csv.bz2").write_bytes(bz2.compress(path.read_bytes()))
    assert waveprof("summary", "in").stderr == ""
    Path("in/7_kernel_trace.csv.bz2").rename("in/8_kernel_trace.csv.bz2")
    assert "over in/8_kernel_trace.csv.bz2: it is compressed" in waveprof("summary", "in").stderr


@pytest.mark.parametrize("name", [b"caf\xe9", b"a\tb"])
def test_bytes_that_json_cannot_hold_are_found(name):
    Path("trace.json").write_bytes(
        b'{"rocprofiler-sdk-tool": {"agents": [\n{"name": "\\""},\n{"name": "%s"}\n]}}' % name
    )
    assert "trace.json:3: expected UTF-8" in waveprof("summary", "trace.json", status=1).stderr


def long_trace(hundred_thousands):
    header, row = write_csv("kernel_trace.csv", ROWS[1:2]).read_bytes().splitlines(keepends=True)
    piece = gzip.compress(row * 100_000)
    Path("long.gz").write_bytes(gzip.compress(header) + piece * hundred_thousands)
    return "long.gz"


def test_a_trace_larger_than_memory_is_converted():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    waveprof("convert", long_trace(10), "-f", "folded", preexec_fn=limit_memory)
    assert Path("out_gpu.folded").read_text() == "gemm 7000000\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_an_interrupted_command_leaves_nothing(number):
    Path("tmp").mkdir()
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT i FROM n"
    sql = f"SELECT 1 UNION ALL SELECT count(*) FROM ({endless})"
    waveprof("convert", write_csv("kernel_trace.csv", ROWS), "-f", "rocpd")
    Path("packed").write_bytes(gzip.compress(Path("out_results.db").read_bytes()))
    query = subprocess.Popen(
        [WAVEPROF, "query", "packed", "--query", sql, "-d", "out"],
        env={**os.environ, "TMPDIR": "tmp"},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: list(Path().glob("out/.*")))
        assert list(Path().glob("tmp/*/*")), "the database is unpacked there"
        query.send_signal(number)
        assert query.wait(60) == -number
    finally:
        query.kill()
    assert os.listdir("tmp") == os.listdir("out") == []


def test_long_work_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    reader = subprocess.Popen([WAVEPROF, "summary", long_trace(2000)], stderr=theirs)
    os.close(theirs)
    try:
        assert b"% reading long.gz" in os.read(ours, 200)
    finally:
        reader.kill()
        reader.wait()
        os.close(ours)
