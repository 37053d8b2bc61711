"""`stacks` on processes that know nothing of waveprof."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from hangs.planted import (
    LOCKS,
    SOURCES,
    look_until,
    place,
    place_of,
    places,
    running,
    stacks,
    stand_at,
    threads_of,
)
from support import PROGRAMS, WAVEPROF, run, waveprof
from unprivileged import NOBODY, home_of_nobody

in_c = partial(place, "locks.c")
in_python = partial(place, "threads.py")
WITHOUT_PERF = PROGRAMS / "host-without-perf"


def has_holdup(look):
    return bool(look["holdups"])


def all_wait(count):
    return lambda look: any(len(holdup["waiters"]) == count for holdup in look["holdups"])


def test_a_deadlock_is_named_with_its_threads_and_lines():
    with running(LOCKS, "deadlock") as program:
        wanted = stand_at(in_c("forwards"), in_c("backwards"), in_c("joins"))
        look = look_until(program.pid, lambda look: wanted(look) and has_holdup(look))
        text = waveprof("stacks", program.pid).stdout
    (process,) = look["processes"]
    main, backwards, forwards = process["threads"]
    assert process["pid"] == main["tid"] == program.pid
    assert [backwards["name"], forwards["name"]] == ["backwards", "forwards"]
    assert {thread["state"] for thread in process["threads"]} == {"sleeping"}
    assert [main["waits_for"], main["holder_tid"]] == ["thread", forwards["tid"]]
    assert [forwards["waits_for"], forwards["holder_tid"]] == ["mutex", backwards["tid"]]
    assert backwards["holder_tid"] == forwards["tid"]
    own = [frame["function"] for frame in main["frames"] if frame["file"].endswith("locks.c")]
    assert own == ["deadlock", "main"]
    assert f"wait for each other at {in_c('backwards')} and {in_c('forwards')}" in text
    assert text.index('Thread "backwards"') < text.index("The main thread")


def test_a_deadlock_through_a_join_inside_a_library():
    source = SOURCES / "joining.c"
    run("cc", "-shared", "-fPIC", "-DLIBRARY", "-o", "libjoining.so", source)
    run("cc", "-g", "-pthread", "-o", "joining", source, "./libjoining.so")
    joins, wants = place("joining.c", "finalizes"), place("joining.c", "worker")
    with running("./joining") as program:
        wanted = stand_at(joins, wants)
        look = look_until(program.pid, lambda look: wanted(look) and all_wait(2)(look))
    first, second = look["holdups"][0]["evidence"].split(". ")
    assert first.startswith(f"The main thread waits at {joins} for ") and first.endswith(" to end")
    assert second.endswith(f"waits at {wants} for a mutex, which the main thread holds.")


@pytest.mark.parametrize("kind", ["held", "recursive", "robust", "inheriting"])
def test_the_holder_of_a_mutex_comes_first_and_its_waiters_are_grouped(kind):
    with running(LOCKS, kind) as program:
        wanted = stand_at(in_c("holder"))
        look = look_until(program.pid, lambda look: all_wait(4)(look) and wanted(look))
    assert [places(group["threads"]) for group in look["groups"]] == [
        [in_c("holder")],
        [in_c("main waiter")],
        [in_c("waiter")] * 3,
    ]
    assert [group["is_odd"] for group in look["groups"]] == [True, False, False]


@pytest.mark.parametrize(
    ("scenario", "waiter", "holder"),
    [
        ("reader", "reader", "writer"),
        ("file", "file waiter", "file holder"),
        ("shared", "shared waiter", "shared holder"),
        ("twice", "twice", "twice"),
        ("orphan", "orphan", "orphan"),
    ],
)
def test_other_locks(scenario, waiter, holder):
    with running(LOCKS, scenario) as program:
        wanted = stand_at(in_c(waiter)), stand_at(in_c(holder)), has_holdup
        look = look_until(program.pid, lambda look: all(each(look) for each in wanted))
    (holdup,) = look["holdups"]
    assert places(holdup["waiters"]) == [in_c(waiter)]
    assert places(holdup["culprits"]) == [in_c(holder)]


def test_the_worker_that_is_unlike_the_others_comes_first():
    with running(LOCKS, "pool") as program:
        idle = stand_at(in_c("odd worker"), *[in_c("idle worker")] * 5)
        look = look_until(program.pid, idle)
    assert look["holdups"] == []
    assert places(look["groups"][0]["threads"]) == [in_c("odd worker")]
    assert places(look["groups"][-1]["threads"]) == [in_c("idle worker")] * 5


def test_python_frames_names_and_the_holder_of_the_gil(python):
    with running(python, SOURCES / "threads.py", "gil") as program:
        wanted = stand_at(in_python("keeps the GIL"))
        look = look_until(program.pid, lambda look: wanted(look) and has_holdup(look))
        text = waveprof("stacks", program.pid).stdout
    main, hog = threads_of(look)
    assert [main["name"], hog["name"]] == ["MainThread", "hog"]
    assert [main["waits_for"], main["holder_tid"]] == ["gil", hog["tid"]]
    assert [main["holds_gil"], hog["holds_gil"]] == [False, True]
    functions = [frame["function"] for frame in hog["frames"]]
    assert functions.index("sleep") < functions.index("keep_gil")
    assert f"holds the GIL while it sleeps at {in_python('keeps the GIL')}" in text


def test_a_deadlock_between_the_gil_and_a_mutex(python):
    with running(python, SOURCES / "threads.py", "gil_and_mutex") as program:
        wanted = stand_at(in_python("wants the mutex"))
        look = look_until(program.pid, lambda look: wanted(look) and all_wait(2)(look))
    assert look["holdups"][0]["title"].startswith("Deadlock")
    assert [thread["waits_for"] for thread in threads_of(look)] == ["mutex", "gil"]


def test_the_holders_of_pythons_reentrant_locks(python):
    if run(python, "-c", "import sys; print(sys.version_info >= (3, 14))").stdout == "True\n":
        pytest.skip("their owners are not read from 3.14 on")
    with running(python, SOURCES / "threads.py", "reentrant") as program:
        wanted = stand_at(in_python("forwards"), in_python("backwards"))
        look = look_until(program.pid, lambda look: wanted(look) and has_holdup(look))
    _, backwards, forwards = threads_of(look)
    assert [backwards["holder_tid"], forwards["holder_tid"]] == [forwards["tid"], backwards["tid"]]


def test_children_and_names_that_are_not_ascii():
    script = f"{sys.executable} {SOURCES / 'threads.py'} deadlock | {LOCKS} reads"
    with running("sh", "-c", script) as program:
        look = look_until(program.pid, stand_at(in_python("backwards"), in_c("reads")))
    assert len(look["processes"]) == 3
    doing = {thread["name"]: thread["doing"] for thread in threads_of(look)}
    assert doing["bäckwards"] == "waits for a lock"
    assert doing["hangs-locks"] == "waits for input"


def test_holders_are_found_inside_another_pid_namespace():
    unshare = ["unshare", "--pid", "--fork", "--kill-child"]
    if run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    with running(*unshare, LOCKS, "held") as program:
        wanted = stand_at(in_c("holder"))
        look = look_until(program.pid, lambda look: all_wait(4)(look) and wanted(look))
    assert places(look["holdups"][0]["culprits"]) == [in_c("holder")]


@pytest.mark.parametrize("wrapper", [[], [WITHOUT_PERF]])
def test_a_running_thread(wrapper):
    with running(LOCKS, "computes") as program:
        look_until(program.pid, stand_at(in_c("computes")))
        text = run(*wrapper, WAVEPROF, "stacks", program.pid).stdout
    assert "runs" in text
    assert in_c("computes") in text


def test_a_stopped_process_stays_stopped():
    with running(LOCKS, "computes") as program:
        look_until(program.pid, stand_at(in_c("computes")))
        program.send_signal(signal.SIGSTOP)
        os.waitpid(program.pid, os.WUNTRACED)
        (thread,) = threads_of(stacks(program.pid))
        assert "\nState:\tT" in Path(f"/proc/{program.pid}/status").read_text()
    assert [thread["state"], place_of(thread["frames"][0])] == ["stopped", in_c("computes")]


@pytest.mark.parametrize(("wrapper", "ending"), [([], "SIGKILL"), ([WITHOUT_PERF], "SIGINT")])
def test_the_target_is_unharmed_however_the_look_ends(wrapper, ending):
    chance = random.Random(1)
    with running(LOCKS, "fragile") as program:
        for _ in range(30):
            command = [*wrapper, WAVEPROF, "stacks", str(program.pid)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as look:
                time.sleep(chance.uniform(0, 0.04))
                look.send_signal(getattr(signal, ending))
        program.stdin.close()
        assert program.wait(60) == 0


def test_processes_that_end_meanwhile():
    with running("sh", "-c", "while :; do sleep 0.001 & true & wait; done") as program:
        for _ in range(5):
            assert program.pid in [process["pid"] for process in stacks(program.pid)["processes"]]
    assert f"no running process {program.pid}" in waveprof("stacks", program.pid, status=1).stderr


def test_what_cannot_be_looked_at():
    with running(LOCKS, "pool") as program:
        look = look_until(program.pid, lambda look: len(threads_of(look)) > 1)
        error = waveprof("stacks", threads_of(look)[1]["tid"], status=1).stderr
        assert f"is a thread of process {program.pid}" in error
        assert "not both" in waveprof("stacks", program.pid, ".", status=2).stderr
    assert "no running process" in waveprof("stacks", "9" * 30, status=1).stderr
    assert "name a process" in waveprof("stacks", status=2).stderr
    waveprof("record", "-q", "-d", "out", "true")
    assert "does not say where threads stood" in waveprof("stacks", "out", status=1).stderr


def test_another_users_process_is_refused_with_the_reason():
    with home_of_nobody(LOCKS) as home, running(LOCKS, "sleeps") as program:
        error = run(home / "bin/waveprof", "stacks", program.pid, status=1, cwd=home, **NOBODY)
    assert f"cannot look at process {program.pid}: not permitted" in error.stderr


def test_a_program_whose_file_was_deleted_keeps_its_lines():
    shutil.copy(LOCKS, "gone")
    with running("./gone", "twice") as program:
        look_until(program.pid, has_holdup)
        os.remove("gone")
        assert stand_at(in_c("twice"))(stacks(program.pid))
