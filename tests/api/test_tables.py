"""The Python package gives what the commands give."""

import json
import lzma
import os
import re
import shutil
import typing
from collections import Counter
from pathlib import Path

import pytest
from formats.amd_files import query, random_run, write_run
from formats.torch_files import event, kernel, launch, write_trace
from support import FIXTURES, ROOT, summary, waveprof

TRAINING = ROOT / "tests" / "cuda" / "recordings" / "train"
JOB = FIXTURES / "examples" / "straggler-job"
RELEASED = FIXTURES / "release-0.1"

pytestmark = pytest.mark.filterwarnings("ignore:.*:UserWarning")


def small_trace():
    return write_trace(
        [
            event("user_annotation", "step", 1000, 100),
            event("user_annotation", "forward", 1001, 50),
            event("cpu_op", "aten::mm", 1002, 20),
            launch(1, 1005),
            kernel("<b>gemm</b>", 1, 1030, 7, grid=[4, 1, 1], block=[128, 1, 1]),
            launch(2, 1200),
            kernel("'; DROP --", 2, 1230, 3),
        ]
    )


def command_error(*arguments, status):
    return waveprof(*arguments, status=status).stderr.removeprefix("waveprof: error: ").rstrip("\n")


def test_a_kernel_has_what_it_refers_to_spelled_out(wp):
    first, second = wp.open(small_trace()).table("kernels")
    known = {"name": "<b>gemm</b>", "start": 1_030_000, "duration": 7000, "gpu": 0, "stream": 7}
    known |= {"grid_x": 512, "range": "step/forward", "operator": "aten::mm", "pid": 100}
    assert known.items() <= first.items()
    unknown = dict.fromkeys(["grid_x", "workgroup_x", "range", "range_id", "operator", "rank"])
    assert unknown.items() <= second.items()


@pytest.mark.parametrize("path", [TRAINING, JOB, *(RELEASED / n for n in ["raw", "workload"])])
def test_results_are_those_of_the_commands(wp, path):
    recording = wp.open(path)
    expected = summary(path)
    assert recording.summary() == expected
    assert str(recording.summary()) == waveprof("summary", path).stdout
    findings = json.loads(waveprof("report", path, "--json").stdout)["findings"]
    assert list(recording.findings()) == findings
    lists = {key for key, value in expected.items() if isinstance(value, list)} - {"notes"}
    assert lists == {name[8:] for name in recording.tables() if name.startswith("summary_")}
    for key in lists:
        assert list(recording.table(f"summary_{key}")) == expected[key]

    totals = Counter()
    for row in recording.table("kernels", ["name", "duration"]):
        totals[row["name"]] += row["duration"]
    assert totals == {row["name"]: row["total_ns"] for row in expected["kernels"]}


def test_the_declared_type_of_a_finding_has_its_keys(wp):
    assert set(typing.get_type_hints(wp.Finding)) <= set(wp.open(TRAINING).findings().columns)


def test_a_prefix_can_be_left_out(wp):
    recording = wp.open(TRAINING)
    assert list(recording.table("operators")) == list(recording.table("summary_operators")) != []
    assert list(recording.table("gpu_work")) == list(recording.sql("SELECT * FROM gpu_work")) != []


@pytest.mark.parametrize("selection", [{}, {"rank": [1, 3]}, {"start": "40%"}])
def test_ids_join_the_tables_whichever_is_read_first(wp, selection):
    recording = wp.open(JOB, **selection)
    samples = list(recording.table("samples"))
    spans = list(recording.table("spans"))
    rows = {
        name: {row["id"]: row for row in recording.table(name)}
        for name in ("threads", "processes", "stacks", "frames")
    }
    assert len(rows["processes"]) == summary(JOB, *flags_of(selection))["processes"]
    assert samples and spans
    for row in samples + spans:
        assert rows["threads"][row["thread_id"]]["tid"] == row["tid"]
        process = rows["processes"][row["process_id"]]
        assert (process["pid"], process["rank"]) == (row["pid"], row["rank"])
    for row in samples:
        frame = rows["frames"][rows["stacks"][row["stack_id"]]["frame_id"]]
        assert frame["function"] == row["function"]
    assert list(recording.table("samples")) == samples


def flags_of(selection):
    words = {name: str(value).strip("[]").replace(" ", "") for name, value in selection.items()}
    return [f"--{name.replace('_', '-')}={word}" for name, word in words.items()]


@pytest.mark.parametrize(
    "selection",
    [{"start": "50%", "end": "90%", "inclusive": False}, {"truncate_kernels": True, "gpu": 0}],
)
def test_keywords_select_as_flags_do(wp, selection):
    selected = wp.open(TRAINING, **selection).summary()
    assert selected == summary(TRAINING, *flags_of(selection)) != summary(TRAINING)


def test_there_is_a_keyword_for_every_flag_that_selects(wp):
    section = waveprof("summary", "--help-all").stdout.split("Selection:")[1].split("\n\n")[0]
    flags = re.findall(r"^  (?:-\w,)?--([\w-]+)", section, re.MULTILINE)
    assert {flag.replace("-", "_") for flag in flags} == set(wp.open.__kwdefaults__)


@pytest.mark.parametrize("seed", range(4))
def test_random_rows_come_back_cell_for_cell(wp, seed):
    written = random_run(seed)
    recording = wp.open(write_run("run", written))
    kernels = recording.table("kernels", ["dispatch", "name", "start", "duration", "tid"])
    assert sorted((*row.values(),) for row in kernels) == sorted(
        (row[5], row[7], (row[9] + 2**63) % 2**64 - 2**63, row[10] - row[9], row[4])
        for row in written["kernel_trace"]
    )
    samples = written["pc_sampling_host_trap"] + written["pc_sampling_stochastic"]
    masks = [row["exec_mask"] for row in recording.table("pc_samples")]
    assert sorted(masks) == sorted(row[1] for row in samples)
    values = [(row["counter"], row["value"]) for row in recording.table("counter_values")]
    assert sorted(values) == sorted((row[-4], row[-3]) for row in written["counter_collection"])
    assert {row["kind"] for row in recording.table("copies")} == {
        row[1] for row in written["memory_copy_trace"]
    }


def test_every_table_has_the_same_columns_in_any_recording(wp):
    full, small = wp.open(TRAINING), wp.open(small_trace())
    for name in full.tables():
        columns = full.table(name).columns
        assert len(set(columns)) == len(columns) > 0
        assert name.startswith("summary_") or small.table(name).columns == columns


def test_the_manual_names_every_table_of_the_store(wp):
    page = (ROOT / "docs" / "dataframes.md").read_text()
    names = [name for name in wp.open(TRAINING).tables() if not name.startswith("summary_")]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_sql_gives_the_rows_of_query(wp):
    statement = "SELECT * FROM top_kernels JOIN summary_kernels USING (name) ORDER BY name"
    assert list(wp.open(TRAINING).sql(statement)) == query(statement, TRAINING) != []


def test_sql_keeps_views_and_takes_parameters(wp):
    recording = wp.open(small_trace())
    assert len(recording.sql("CREATE VIEW mine AS SELECT name, duration FROM kernels")) == 0
    with pytest.raises(wp.Error, match="integer overflow"):
        recording.sql("SELECT abs(-9223372036854775807 - 1)")
    found = recording.sql("SELECT duration, ? AS x FROM mine WHERE name = ?", [0.5, "'; DROP --"])
    assert list(found) == [{"duration": 3000, "x": 0.5}]
    with pytest.raises(wp.UsageError, match="takes 1 parameters, and got 0"):
        recording.sql("SELECT * FROM mine WHERE name = ?")


def test_a_column_of_mixed_values_gets_a_type_that_holds_them_all(wp):
    rows = wp.open(small_trace()).sql("VALUES (-1, 1, NULL), (2.5, 'a', NULL), (NULL, 0.5, NULL)")
    assert [[*row.values()] for row in rows] == [
        [-1, "1", None],
        [2.5, "a", None],
        [None, "0.5", None],
    ]


def test_rows_are_indexed_as_a_list_is(wp):
    table = wp.open(TRAINING).table("kernels")
    rows = list(table)
    assert (table[-1], table[5:1:-2], len(table)) == (rows[-1], rows[5:1:-2], len(rows))
    with pytest.raises(IndexError):
        table[len(rows)]


def test_errors_have_the_commands_messages(wp):
    Path("notes.txt").write_text("no trace")
    for path in "missing.db", "notes.txt":
        with pytest.raises(wp.Error) as raised:
            wp.open(path)
        assert str(raised.value) == command_error("summary", path, status=1)
    with pytest.raises(wp.UsageError) as raised:
        wp.open(JOB, rank="first")
    assert str(raised.value) == command_error("summary", JOB, "--rank=first", status=2)
    with pytest.raises(wp.Error) as raised:
        wp.open(JOB, rank=9).table("spans")
    assert str(raised.value) == command_error("summary", JOB, "--rank=9", status=None)
    with pytest.raises(wp.Error) as raised:
        wp.open(JOB).sql("SELEC 1")
    assert str(raised.value) == command_error("query", JOB, "-q", "SELEC 1", status=1)


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda wp: wp.open(), "name at least one"),
        (lambda wp: wp.open(f"{JOB}\0.bak"), "NUL byte"),
        (lambda wp: wp.open(JOB, rank=[]), "rank is empty"),
        (lambda wp: wp.open(JOB).table("kernel"), "no table 'kernel'; the tables are processes"),
        (lambda wp: wp.open(JOB).table("spans", ["nom"]), "no column 'nom'; the columns are name"),
        (lambda wp: wp.open(JOB).sql("-- nothing"), "there is no statement"),
        (lambda wp: wp.open(JOB).sql("SELECT ?", [[1]]), "not list"),
        (lambda wp: wp.open(JOB).sql("SELECT :a", {"a": 1}), "expected a list of parameters"),
    ],
)
def test_mistakes_are_named(wp, mistake, message):
    with pytest.raises(wp.UsageError, match=message):
        mistake(wp)


def test_losses_are_warnings_at_the_users_line(wp):
    with pytest.warns(wp.RecordingWarning, match="the recording is incomplete") as warned:
        wp.open(RELEASED / "raw").table("spans")
    assert {warning.filename for warning in warned} == {__file__}


def test_a_relative_path_still_holds_in_another_folder(wp):
    shutil.copytree(JOB, "job")
    recording = wp.open("job")
    os.chdir("job")
    assert recording.summary() == summary(JOB)


def test_closing_removes_temporary_files_and_leaves_tables(wp, monkeypatch, tmp_path_factory):
    waveprof("convert", small_trace(), "-f", "rocpd")
    Path("out.db.xz").write_bytes(lzma.compress(Path("out_results.db").read_bytes()))
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(scratch))
    with wp.open("out.db.xz") as recording:
        table = recording.table("kernels")
        assert os.listdir(scratch) != []
    assert os.listdir(scratch) == []
    assert [row["duration"] for row in table] == [7000, 3000]
    with pytest.raises(wp.UsageError, match="closed"):
        recording.summary()


def test_a_notebook_shows_the_summary_and_names_stay_text(wp):
    page = wp.open(TRAINING)._repr_html_()
    assert "What to fix" in page and "aten::" in page
    recording = wp.open(small_trace())
    for shown in recording, recording.summary(), recording.sql("SELECT name AS '<b>' FROM kernels"):
        assert "&lt;b&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_()


def test_thread_traces_have_findings_only(wp, shared_data):
    folder = min(path.parent for path in (shared_data / "att").rglob("*.att"))
    recording = wp.open(folder)
    expected = json.loads(waveprof("report", folder, "--json").stdout)["findings"]
    assert list(recording.findings()) == expected
    with pytest.raises(wp.Error) as raised:
        recording.table("kernels")
    assert str(raised.value) == command_error("summary", folder, status=1)
