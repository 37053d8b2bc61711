"""No command destroys a user's file, opens it to others, or counts it twice."""

import contextlib
import os
import pty
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from recording import SCENARIOS, progress, range_counts, record, recording
from support import WAVEPROF, summary, wait_until, waveprof

HEADER = "Kind,Agent_Id,Thread_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
TRACE = Path("run/1_kernel_trace.csv")
# Commands, by the file that each writes.
WRITERS = {
    "report.html": ["report", "run"],
    "page.html": ["diff", "run", "run", "--html", "page.html"],
    "out_results.pftrace": ["convert", "run"],
    "out_results.db": ["convert", "run", "-f", "rocpd"],
    "out_results.json": ["convert", "run", "-f", "json"],
    "out_results.otf2": ["convert", "run", "-f", "otf2"],
    "out_kernel_trace.csv": ["convert", "run", "-f", "csv"],
    "merged.db": ["merge", "run"],
    "rows.csv": ["query", "run", "--query", "select 1", "-f", "csv", "-o", "rows"],
    "scenarios": ["instrument", "-o", "--", SCENARIOS],
}


def write_trace(name=b"gemm", path=TRACE, start=1000):
    path.parent.mkdir(exist_ok=True)
    row = b'KERNEL_DISPATCH,Agent 1,1,1,"%s",%d,%d\n' % (name, start, start + 500)
    path.write_bytes(HEADER.encode() + row)


@pytest.fixture(autouse=True)
def with_a_trace(in_empty_folder):
    write_trace()


def read_mappings(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/maps").read_text()


def kernel_calls(*inputs):
    return sum(row["calls"] for row in summary(*inputs)["kernels"])


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_only_what_waveprof_wrote_and_keeps_it_private(name):
    output = Path(name)
    waveprof(*WRITERS[name])
    output.chmod(0o600)
    waveprof(*WRITERS[name])
    assert output.stat().st_mode & 0o077 == 0

    output.write_text("mine")
    assert f"{name} is there already" in waveprof(*WRITERS[name], status=1).stderr
    assert output.read_text() == "mine"


def test_an_empty_file_such_as_mktemps_is_filled():
    Path("report.html").touch(0o600)
    waveprof("report", "run")
    assert Path("report.html").stat().st_size > 0
    assert Path("report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["db/out_results.db", "link", "hard link"])
@pytest.mark.parametrize(
    "command",
    [
        ["report", "db", "-o"],
        ["report", "run", "--base", "db", "-o"],
        ["diff", "db", "run", "--html"],
    ],
)
def test_no_output_replaces_an_input_that_waveprof_wrote(command, name):
    waveprof("convert", "run", "-f", "rocpd", "-d", "db")
    Path("link").symlink_to("db/out_results.db")
    os.link("db/out_results.db", "hard link")
    assert "would replace the input" in waveprof(*command, name, status=1).stderr
    assert kernel_calls(name) == 1


def test_no_output_replaces_a_part_of_the_capture_that_is_read():
    record("many", 3)
    for part in Path("capture").glob("*.part"):
        waveprof("report", "capture", "-o", part, status=1)
    assert summary("capture")["complete"]


def test_overwrite_removes_nothing_until_the_program_has_started():
    record("many", 3)
    before = {path: path.read_bytes() for path in Path("capture").iterdir()}
    Path("broken").write_text("#!/no/such/interpreter\n")
    Path("broken").chmod(0o755)
    waveprof("record", "-d", "capture", "--overwrite", "./broken", status=1)
    waveprof("record", "-d", "capture", "--overwrite", "-p", 2**31 - 1, status=1)
    assert {path: path.read_bytes() for path in Path("capture").iterdir()} == before
    for count in 5, 4:
        record("many", count, flags=["--overwrite"])
        assert range_counts() == {"done": count}


@pytest.mark.parametrize("launcher_lives", [True, False])
def test_overwrite_spares_a_recording_that_is_still_going(launcher_lives):
    with recording("endless") as launcher:
        wait_until(progress)
        if not launcher_lives:
            launcher.kill()
            launcher.wait()
        result = record("many", 1, flags=["--overwrite"], status=1)
        assert "still going" in result.stderr
        programs = [row["pid"] for row in summary("capture")["by_process"]]
    wait_until(lambda: not any(read_mappings(pid) for pid in programs))
    assert range_counts()["done"] >= progress()
    record("many", 1, flags=["--overwrite"])
    assert range_counts() == {"done": 1}


@pytest.mark.parametrize(
    "copy", ["1_kernel_trace (1).csv", "Copy of 1_kernel_trace.csv", "old/1_kernel_trace.csv"]
)
def test_a_copy_of_a_file_counts_once(copy):
    write_trace(path=Path("run", copy))
    assert kernel_calls("run") == 1
    write_trace(path=Path("run/2_kernel_trace.csv"), start=2000)
    assert kernel_calls("run") == 2


@pytest.mark.parametrize("suffix", [".bak", "~", ".orig", ".~2~"])
def test_an_older_backup_is_passed_over_but_can_be_read(suffix):
    backup = Path(f"{TRACE}{suffix}")
    write_trace(b"older", backup)
    assert [row["name"] for row in summary("run")["kernels"]] == ["gemm"]
    assert [row["name"] for row in summary(backup)["kernels"]] == ["older"]


@pytest.mark.parametrize("folder", ["run", "run/exports"])
@pytest.mark.parametrize("kind", ["csv", "json", "rocpd"])
def test_an_export_into_the_folder_counts_once(kind, folder):
    waveprof("convert", "run", "-f", kind, "-d", folder)
    assert kernel_calls("run") == 1
    TRACE.unlink()
    assert kernel_calls("run") == 1


def test_copies_of_a_capture_and_of_its_parts_count_once():
    record("many", 3, folder="all/first")
    shutil.copytree("all/first", "all/first.bak")
    assert range_counts("all") == {"done": 3}
    for part in list(Path("all/first").glob("*.part")):
        shutil.copy(part, part.with_stem(f"{part.stem} (1)"))
    assert range_counts("all/first") == {"done": 3}


def test_a_name_in_csv_cannot_drive_the_terminal():
    write_trace(b"\x1b]0;title\x07k")
    ours, theirs = pty.openpty()
    subprocess.run([WAVEPROF, "summary", "run", "-f", "csv"], stdout=theirs, check=True)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 65536)
    assert b"\\x1b]0;title\\x07k" in shown and b"\x1b" not in shown


def test_a_database_holds_only_utf8():
    write_trace(b"caf\xe9")
    waveprof("convert", "run", "-f", "rocpd")
    names = sqlite3.connect("out_results.db").execute("select name from kernels").fetchall()
    assert names == [("caf\ufffd",)]
