"""What a capture says of a job that hung, however that job was ended."""

import fcntl
import json
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from hangs.planted import (
    LOCKS,
    RECORD,
    SOURCES,
    descendants,
    hangs,
    kill_all,
    look_until,
    place,
    places,
    running,
    stacks,
    stand_at,
    the_hang,
    threads_of,
    wait_for_stall,
)
from support import PROGRAMS, WAVEPROF, summary, wait_until, waveprof

in_c = partial(place, "locks.c")
in_python = partial(place, "threads.py")
PYTHON = [sys.executable, SOURCES / "threads.py"]
DEADLOCK = [in_c("backwards"), in_c("forwards")]


def press_ctrl_c(launcher):
    os.killpg(launcher.pid, signal.SIGINT)
    launcher.wait(60)


def terminate_launcher(launcher):
    launcher.terminate()
    launcher.wait(60)


def kill_program(launcher):
    os.kill(descendants(launcher.pid)[-1], signal.SIGKILL)
    launcher.wait(60)


@pytest.mark.parametrize(
    ("end", "ending"),
    [
        (press_ctrl_c, "when signal 2"),
        (terminate_launcher, "when signal 15"),
        (kill_program, "when signal 9"),
        (kill_all, "where the recording stops"),
    ],
)
def test_a_deadlock_survives_every_ending(end, ending):
    with running(*RECORD, "--", LOCKS, "deadlock") as launcher:
        wait_for_stall(*DEADLOCK)
        end(launcher)
    hang = the_hang()
    assert hang["title"].startswith("Deadlock")
    assert hang["title"].endswith(" and ".join(DEADLOCK))
    assert ending in hang["evidence"]
    assert hang["end_ns"] - hang["start_ns"] == hang["cost_ns"] > 0
    assert end is kill_all or hang["title"] in Path("log").read_text()
    assert stand_at(*DEADLOCK, in_c("joins"))(stacks("out"))


@pytest.mark.parametrize(
    ("command", "waiter", "culprit"),
    [
        ([LOCKS, "held"], in_c("main waiter"), in_c("holder")),
        ([LOCKS, "twice"], in_c("twice"), in_c("twice")),
        ([LOCKS, "orphan"], in_c("orphan"), in_c("orphan")),
        ([LOCKS, "file"], in_c("file waiter"), in_c("file holder")),
        ([LOCKS, "wakeup"], in_c("wakeup"), in_c("wakeup")),
        ([LOCKS, "spin"], in_c("spin"), in_c("spin")),
        ([*PYTHON, "deadlock"], in_python("forwards"), in_python("backwards")),
        ([*PYTHON, "gil"], in_python("keeps the GIL"), in_python("keeps the GIL")),
        ([*PYTHON, "starved"], in_python("consumer"), in_python("producer")),
    ],
)
def test_each_hang_gets_its_line(command, waiter, culprit):
    stand = stand_at(*{waiter, culprit}, for_ns=1)
    with running(*RECORD, "--", *command) as launcher:
        look_until("out", lambda look: look["holdups"] and stand(look))
        os.killpg(launcher.pid, signal.SIGTERM)
        launcher.wait(60)
    hang = the_hang()
    assert hang["subject"] == culprit
    assert culprit in hang["title"]
    assert waiter in hang["title"] + hang["evidence"]
    assert places(stacks("out")["groups"][0]["threads"]) == [culprit]


@pytest.mark.parametrize(
    "command",
    [
        [LOCKS, "sleeps"],
        [LOCKS, "reads"],
        [LOCKS, "serves"],
        ["sh", "-c", "echo $(sleep 1000); true"],
        [*PYTHON, "sleeps"],
        [*PYTHON, "runs_a_sleeper"],
        [*PYTHON, "joins_a_sleeper"],
        [*PYTHON, "awaits_input"],
    ],
)
def test_an_idle_program_is_not_called_hung(command):
    def all_stand(look):
        return all(thread["standing_ns"] > 0 for thread in threads_of(look))

    with running(*RECORD, "--", *command) as launcher:
        look_until("out", all_stand)
        os.killpg(launcher.pid, signal.SIGTERM)
        launcher.wait(60)
    assert hangs() == []
    assert all(thread["frames"] for thread in threads_of(stacks("out")))


@pytest.mark.parametrize("end", [press_ctrl_c, kill_all])
def test_a_program_at_work_is_not_called_hung_and_still_has_its_place(end):
    with running(*RECORD, "--", LOCKS, "computes") as launcher:
        look_until("out", stand_at(in_c("computes")))
        time.sleep(0.5)
        end(launcher)
    assert hangs() == []
    assert stand_at(in_c("computes"))(stacks("out"))


def test_a_stall_that_ends_well_is_kept_but_is_no_hang():
    with running(*RECORD, "--", LOCKS, "recovers") as launcher:
        look_until("out", lambda look: look["holdups"])
        launcher.stdin.close()
        assert launcher.wait(60) == 0
    assert hangs() == []
    query = "select distinct cause from waveprof_standstill"
    rows = json.loads(waveprof("query", "out", "--query", query, "--format", "json").stdout)
    assert {row["cause"] for row in rows} == {"stalled", "moved_on"}


@pytest.mark.parametrize(
    "command",
    [
        [*RECORD, "--selected-regions"],
        [*RECORD, "--no-sampling"],
        [PROGRAMS / "host-without-perf", *RECORD],
    ],
)
def test_hangs_are_seen_without_samples_or_perf_events(command):
    with running(*command, "--", LOCKS, "held") as launcher:
        wait_for_stall(in_c("holder"), in_c("main waiter"))
        kill_all(launcher)
    assert the_hang()["subject"] == in_c("holder")


@pytest.mark.parametrize(
    ("command", "lines"),
    [([LOCKS], DEADLOCK), (PYTHON, [in_python("forwards"), in_python("backwards")])],
)
def test_a_process_that_was_hung_before_the_recording(command, lines):
    with running(*command, "deadlock") as program:
        look_until(program.pid, stand_at(*lines))
        with running(*RECORD, "-p", program.pid) as launcher:
            wait_for_stall(*lines)
            press_ctrl_c(launcher)
        assert program.poll() is None
    title = the_hang()["title"]
    assert all(line in title for line in lines)


def test_a_child_that_timeout_kills_inside_the_recording():
    with running(*RECORD, "--", "timeout", 1000, LOCKS, "held") as launcher:
        wait_for_stall(in_c("holder"), in_c("main waiter"))
        os.kill(descendants(launcher.pid)[-2], signal.SIGALRM)
        assert launcher.wait(60) == 124
    assert the_hang()["subject"] == in_c("holder")


def test_merging_and_selecting():
    with running(*RECORD, "--", LOCKS, "deadlock") as launcher:
        wait_for_stall(*DEADLOCK)
        press_ctrl_c(launcher)
    waveprof("merge", "out", "-d", "merged")
    assert [hang["title"] for hang in hangs("merged")] == [the_hang()["title"]]
    assert hangs("out", "--end", "10%") == []


def test_the_flag():
    assert "--stall-after" in waveprof("record", "--stall-after", 0.01, "true", status=2).stderr
    command = [WAVEPROF, "record", "-d", "out", "--stall-after", 0, "--", LOCKS, "deadlock"]
    with running(*command) as launcher:
        wait_until(lambda: len(descendants(launcher.pid)) == 2)
        look_until(descendants(launcher.pid)[-1], stand_at(*DEADLOCK))
        press_ctrl_c(launcher)
    assert hangs() == []


def test_a_standstill_under_timeout_is_a_hang():
    Path("waiter.py").write_text("import queue\nqueue.Queue().get()\n")
    with running(*RECORD, "--", "timeout", 1000, sys.executable, "waiter.py") as launcher:
        wait_for_stall("waiter.py:2")
        terminate_launcher(launcher)
    assert "waiter.py:2" in the_hang()["title"]


def test_holder_outside_the_job_is_named_but_is_none_of_its_processes():
    script = "import fcntl\nfcntl.flock(open('lock'), fcntl.LOCK_EX)\n"
    Path("waiter.py").write_text(script)
    with open("lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with running(*RECORD, "--", sys.executable, "waiter.py") as launcher:
            wait_for_stall("waiter.py:2")
            terminate_launcher(launcher)
    waveprof("convert", "out", "-f", "rocpd", "-d", "converted")
    for recording in ["out", "converted"]:
        assert f"(held by process {os.getpid()})" in the_hang(recording)["title"]
        result = summary(recording)
        assert (result["processes"], result["threads"]) == (1, 1)
        for view in ["processes", "threads"]:
            listed = waveprof("query", recording, "-f", "csv", "-q", f"SELECT pid FROM {view}")
            assert listed.stdout.split()[1:] == [str(result["by_process"][0]["pid"])]
