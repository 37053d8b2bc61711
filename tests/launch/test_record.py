import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from formats.amd_files import query
from recording import SCENARIOS, progress, range_counts, record, recording
from support import PROGRAMS, WAVEPROF, summary, wait_until, waveprof


def test_arguments_streams_and_status_pass_through():
    words = ["", "two words", "--", "-d", "$HOME", "--help"]
    script = 'cat; printf "[%s]" "$@"; exit 42'
    result = waveprof("record", "--", "sh", "-c", script, "sh", *words, input="typed", status=42)
    assert result.stdout == "typed" + "".join(f"[{word}]" for word in words)
    assert "Saved in waveprof-sh" in result.stderr


def test_program_needs_no_dashes_before_it():
    assert waveprof("record", "-q", "echo", "-q", "--", "x").stdout == "-q -- x\n"


@pytest.mark.parametrize(
    "flags",
    ["--selected-regions", "--kernel-trace off", "--locks", "--series process cpu", "-f csv json"],
)
def test_optional_values_leave_the_program_alone(flags):
    assert waveprof("record", "-q", *flags.split(), "echo", "on", "-q").stdout == "on -q\n"


def test_large_part_is_summarized_while_it_is_finished():
    for flags in [["-d", "capture"], ["-d", "staged", "--staging", "local"]]:
        script = '"$0" 20000; "$0" 7'
        shown = waveprof("record", *flags, "sh", "-c", script, PROGRAMS / "gpu-rows").stderr
        assert "60,021" in shown
        assert waveprof("summary", flags[1]).stdout in shown
        assert {file.suffix for file in Path(flags[1]).glob("[!.]*")} == {".launch", ".part"}


def test_children_are_recorded():
    waveprof("record", "-d", "capture", "sh", "-c", '"$0" many 3; "$0" many 4 & wait', SCENARIOS)
    assert range_counts() == {"done": 7}


def test_process_that_was_cut_off_is_named():
    assert "`yes` was ended by a signal" in waveprof("record", "sh", "-c", "yes | head -1").stderr


def test_environment_is_not_stored():
    with recording("endless", flags=["--no-sampling"]):
        wait_until(lambda: progress() > 0)
    for file in Path("capture").iterdir():
        assert b"PYTEST_CURRENT_TEST" not in file.read_bytes()


def test_existing_capture_is_kept_unless_asked():
    record("many", 1)
    Path("capture/mine.txt").write_text("mine")
    assert "already holds a capture" in record("many", 2, status=1).stderr
    assert range_counts() == {"done": 1}
    record("many", 2, flags=["--append"])
    assert range_counts() == {"done": 3}
    record("many", 5, flags=["--overwrite"])
    assert range_counts() == {"done": 5}
    assert Path("capture/mine.txt").read_text() == "mine"


def test_default_folders_do_not_collide():
    waveprof("record", SCENARIOS, "many", 1)
    waveprof("record", SCENARIOS, "many", 2)
    assert range_counts("waveprof-scenarios") == {"done": 1}
    assert range_counts("waveprof-scenarios-2") == {"done": 2}


def test_overwrite_and_append_keep_to_the_default_folder():
    waveprof("record", SCENARIOS, "many", 1)
    waveprof("record", "--overwrite", SCENARIOS, "many", 2)
    waveprof("record", "--append", SCENARIOS, "many", 3)
    assert range_counts("waveprof-scenarios") == {"done": 5}


def test_runs_that_start_together_get_a_folder_each():
    launchers = [subprocess.Popen([WAVEPROF, "record", "-q", "true"]) for _ in range(8)]
    assert [launcher.wait() for launcher in launchers] == [0] * 8
    assert len(list(Path().glob("waveprof-true*/main.launch"))) == 8


def test_a_ranks_files_hold_its_children_whatever_their_ranks():
    script = 'RANK=5 "$0" many 3'
    flags = ["-d", "capture", "-S", "--summary-output-file", "stdout"]
    env = {"PMI_RANK": 0, "PMI_SIZE": 2}
    assert "done" in waveprof("record", *flags, "sh", "-c", script, SCENARIOS, env=env).stdout


def launch_job(size, *flags):
    launchers = [
        subprocess.Popen(
            [WAVEPROF, "record", "-q", "-d", "capture", *flags, SCENARIOS, "many", str(10**rank)],
            env={**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": str(size)},
        )
        for rank in range(size)
    ]
    return [launcher.wait() for launcher in launchers]


def test_ranks_share_a_folder_but_a_second_job_does_not():
    assert launch_job(3) == [0, 0, 0]
    assert range_counts() == {"done": 111}
    assert list(Path("capture").glob(f"{socket.gethostname()}-rank2-[0-9]*.part"))
    assert launch_job(2) == [1, 1]
    assert launch_job(2, "--overwrite") == [0, 0]
    assert range_counts() == {"done": 11}


def test_staged_parts_are_moved_over():
    record("many", 9, flags=["--staging", "local"])
    assert range_counts() == {"done": 9}
    assert summary("capture")["complete"] and not list(Path("local").iterdir())


def test_staging_that_cannot_be_made_leaves_the_folder_free():
    Path("file").touch()
    assert "file/waveprof-" in record("many", 1, flags=["--staging", "file"], status=1).stderr
    record("many", 2)


def test_child_that_outlives_the_program_stays_readable():
    os.mkfifo("gate")
    daemon = "sh -c 'echo > ready; read line < gate' > /dev/null 2>&1"
    script = f"{daemon} & until [ -e ready ]; do :; done"
    shown = waveprof("record", "-d", "capture", "sh", "-c", script).stderr
    Path("gate").write_text("\n")
    assert "left 1 process running" in shown and "still runs" in " ".join(shown.split())
    wait_until(lambda: summary("capture")["complete"])


def test_resource_tracker_of_python_is_finished_with_the_program():
    script = "import multiprocessing; multiprocessing.get_context('spawn').Lock()"
    shown = waveprof("record", "-d", "capture", sys.executable, "-c", script).stderr
    assert "warning:" not in shown and not list(Path("capture").glob("*.head"))
    result = summary("capture")
    assert result["complete"]
    assert any("resource_tracker" in row["command"] for row in result["by_process"])


def test_child_that_is_just_ending_is_part_of_the_run():
    Path("program.py").write_text("""
import os, subprocess, sys, time
if sys.argv[1:] == ["child"]:
    print(flush=True)
    sys.stdin.read()  # until the parent is gone
    until = time.thread_time() + 0.1
    while time.thread_time() < until:
        pass
else:
    pipe = subprocess.PIPE
    child = subprocess.Popen([sys.executable, __file__, "child"], stdin=pipe, stdout=pipe)
    child.stdout.readline()
    os._exit(0)
""")
    flags = ["-d", "capture", "--sample-hz", 0, "--off-cpu=false"]
    shown = waveprof("record", *flags, "--", sys.executable, "program.py").stderr
    assert "warning:" not in shown and not list(Path("capture").glob("*.head"))
    result = summary("capture")
    parent, child = query("SELECT start, end FROM processes ORDER BY start", "capture")
    assert child["end"] > parent["end"]
    assert result["duration_ns"] == child["end"] - parent["start"]


def test_staged_parts_of_a_killed_launcher_are_found():
    with recording("endless", flags=["--staging", "local"]):
        wait_until(lambda: progress() > 0)
    assert [file.suffix for file in Path("capture").glob("[!.]*")] == [".launch"]
    assert range_counts()["done"] >= progress()


@pytest.mark.parametrize("wrapper", [[], ["env"]])
def test_static_program_runs_and_is_named(wrapper):
    result = waveprof("record", "-d", "capture", *wrapper, PROGRAMS / "static-program", status=7)
    assert "`static-program` ran without the agent" in result.stderr
    assert summary("capture")["loss"] == {"unrecorded_processes": 1}
    assert summary("capture")["complete"]


def program_that_cannot_load(old, new):
    """`true`, with one name changed among those that it needs of the loader."""
    Path("broken").write_bytes(Path("/bin/true").read_bytes().replace(old, new))
    os.chmod("broken", 0o755)
    return "./broken"


@pytest.mark.parametrize(
    "old, new, status, wrapper",
    [
        (b"libc.so.6", b"libq.so.6", 127, []),
        (b"libc.so.6", b"libq.so.6", 127, ["env"]),
        (b"libc.so.6", b"libq.so.6", 127, ["sh", "-c", "$0; exit"]),
        (b"__libc_start_main", b"__libq_start_main", 127, []),
        (b"GLIBC_2.2.5", b"GLIBC_9.9.9", 1, []),
    ],
)
def test_program_whose_libraries_cannot_be_loaded_is_explained(old, new, status, wrapper):
    program = program_that_cannot_load(old, new)
    waveprof("record", "-d", "capture", "--", *wrapper, program, status=status)
    result = summary("capture")
    (note,) = result["notes"]
    assert f"`broken` ended with status {status}" in note and "cannot be loaded" in note
    assert result["loss"] == {} and result["complete"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_setuid_program_is_explained():
    shutil.copy("/bin/true", "privileged")
    os.chown("privileged", 1, 1)
    os.chmod("privileged", 0o4755)
    assert "`privileged` ran without the agent" in waveprof("record", "./privileged").stderr


@pytest.mark.parametrize(
    "program, reason", [("no-such-program", "no such program"), ("./plain", "Permission denied")]
)
def test_program_that_cannot_run_leaves_no_capture(program, reason):
    Path("plain").touch()
    for flags in [[], ["-d", "capture"]]:
        assert reason in waveprof("record", *flags, program, status=1).stderr
    assert os.listdir() == ["plain"]
