"""Attaching to processes that these tests start, and leaving them as they were."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from probing import counts
from support import PROGRAMS, WAVEPROF, amd, by_name, run, summary, wait_until, waveprof
from unprivileged import NOBODY, home_of_nobody

SERVER = PROGRAMS / "probes-server"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}


def may_attach():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return not scope.exists() or int(scope.read_text()) <= (2 if os.geteuid() == 0 else 1)


pytestmark = pytest.mark.skipif(not may_attach(), reason="ptrace is switched off")


@contextlib.contextmanager
def serving(*arguments, program=SERVER, **options):
    process = subprocess.Popen([program, *arguments], start_new_session=True, **PIPES, **options)
    try:
        assert process.stdout.readline() == "ready\n"
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def server():
    with serving() as process:
        yield process


def ask(server, question):
    server.stdin.write(f"{question}\n")
    return int(server.stdout.readline())


def code_of(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    (line,) = [line for line in lines if " r-xp " in line and line.endswith(SERVER.name)]
    start, end = (int(word, 16) for word in line.split()[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)


@contextlib.contextmanager
def attached(*arguments, program=WAVEPROF, **options):
    command = [str(word) for word in [program, *arguments]]
    profiler = subprocess.Popen(command, stderr=subprocess.PIPE, **PIPES, **options)
    try:
        assert any("attached to process" in line for line in profiler.stderr)
        yield profiler
    finally:
        errors = profiler.communicate("\n", timeout=120)[1]
    assert profiler.returncode == 0, errors


def test_calls_are_counted_exactly_and_the_code_is_put_back(server):
    original = code_of(server.pid)
    rounds = [[], ["-l", "--coverage", "basic_block", "-E", "halve"], ["--profile-only"], []]
    for number, flags in enumerate(rounds):
        with attached("instrument", "-p", server.pid, "-d", number, *flags):
            assert code_of(server.pid) != original
            assert ask(server, 1000 + number) == (1000 + number) * (1002 + number)
        assert ask(server, 10) == 120
        assert code_of(server.pid) == original
        assert counts(number)["handle"] == 1000 + number
        assert summary(number)["complete"]


def test_a_child_that_was_forked_meanwhile_is_cleaned_too(server):
    original = code_of(server.pid)
    with attached("instrument", "-p", server.pid, "-d", "capture"):
        child = ask(server, "fork")
        wait_until(lambda: list(Path("capture").glob(f"*-{child}-*.head")))
    assert code_of(child) == original


def test_record_samples_a_process_that_never_waits():
    with serving("compute") as server:
        stat = Path(f"/proc/{server.pid}/stat")

        def cpu_ticks():
            return int(stat.read_text().split()[13])

        with attached("record", "--pid", server.pid, "-d", "capture") as profiler:
            start = cpu_ticks()
            wait_until(lambda: cpu_ticks() > start + 20)
            profiler.send_signal(signal.SIGINT)
        assert by_name(summary("capture")["functions"])["sum_to"]["self_samples"] > 10
        start = cpu_ticks()
        wait_until(lambda: cpu_ticks() > start + 2)
        assert server.poll() is None


def test_for_a_set_time_with_children(server):
    child = ask(server, "fork")
    waveprof("record", "-p", server.pid, "--attach-duration-msec", 50, "-d", "capture")
    assert {row["pid"] for row in summary("capture")["by_process"]} == {server.pid, child}
    assert "libwaveprof" not in Path(f"/proc/{server.pid}/maps").read_text()
    assert ask(server, 10) == 120
    assert Path(f"/proc/{child}/stat").read_text().split()[2] != "Z"


def test_the_process_may_end_first(server):
    with attached("instrument", "-p", server.pid, "-d", "capture") as profiler:
        ask(server, 5)
        server.kill()
        server.wait()
        profiler.wait(120)
    assert counts()["handle"] == 5


@pytest.mark.parametrize("moment", ["loading the agent", "recording"])
def test_killing_waveprof_leaves_the_process_as_it_was(server, moment):
    original = code_of(server.pid)
    command = [WAVEPROF, "instrument", "-p", str(server.pid), "-d", "capture"]
    profiler = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, **PIPES)
    if moment == "recording":
        assert any("attached to process" in line for line in profiler.stderr)
    while "libwaveprof" not in Path(f"/proc/{server.pid}/maps").read_text():
        assert profiler.poll() is None
    os.killpg(profiler.pid, signal.SIGKILL)
    profiler.communicate(timeout=120)
    assert ask(server, 10) == 120
    assert code_of(server.pid) == original
    assert summary("capture")["complete"]


@pytest.mark.parametrize("state", ["patient", "compute"])
def test_the_process_outlives_a_kill_of_the_tracer_at_any_step(state):
    """Steps of growing length cover the first calls closely, and the whole attach quickly."""
    calls, status = 0, None
    while status != 0:
        calls += int(os.environ.get("WAVEPROF_TEST_KILL_STEP", 1 + calls // 8))
        dying = {"LD_PRELOAD": PROGRAMS / "libprobes-dies_at_ptrace.so", "DIES_AT": calls}
        with serving(state) as server:
            flags = ["-q", "-p", server.pid, "--attach-duration-msec", 1, "-d", calls]
            status = waveprof("instrument", *flags, env=dying, status=None).returncode
            assert status in (0, 128 + signal.SIGKILL)
            if state == "patient":
                assert ask(server, 10) == 120, calls
            # It is back in its own code once it has its own signals again.
            server.terminate()
            assert server.wait(60) == -signal.SIGTERM, calls
    assert calls > 100


def test_an_unprivileged_user_attaches_to_their_own_process_only(server):
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > 1:
        pytest.skip("only root may attach here")
    with home_of_nobody(SERVER) as home:
        user = {"cwd": home, **NOBODY}
        with serving(program=f"./{SERVER.name}", **user) as own:
            flags = ["--no-cache", "-p", own.pid, "-d", "capture"]
            with attached("instrument", *flags, program="bin/waveprof", **user):
                ask(own, 7)
            assert ask(own, 10) == 120
        assert counts(home / "capture")["handle"] == 7
        refused = run("bin/waveprof", "record", "-p", server.pid, "-d", "other", status=1, **user)
        assert f"cannot attach to process {server.pid}" in refused.stderr


def test_a_busy_process_is_not_interrupted_inside_its_own_allocator():
    source = """
        #include <stdio.h>
        void* __libc_malloc(size_t);
        static volatile int is_locked;
        void* malloc(size_t bytes) { while (is_locked) continue; return __libc_malloc(bytes); }
        int main(void) { puts("ready"); fflush(stdout); is_locked = 1; malloc(1); }
    """
    run("cc", "-x", "c", "-", "-fno-builtin", "-w", "-o", "program", input=source)
    with serving(program="./program") as process:
        result = waveprof("instrument", "-p", process.pid, "-d", "capture", status=1)
        assert "cannot safely be interrupted" in result.stderr and process.poll() is None


def test_refusals(server):
    with attached("instrument", "-p", server.pid, "-d", "first"):
        result = waveprof("instrument", "-p", server.pid, "-d", "second", status=1)
        assert "being recorded already" in result.stderr
    assert not Path("second").exists()
    assert ask(server, 10) == 120
    assert "no running process" in waveprof("record", "-p", 2**31 - 1, status=1).stderr
    assert "takes no command" in waveprof("record", "-p", server.pid, "--", "true", status=2).stderr


@pytest.mark.parametrize("flag", ["--sys-trace", "--runtime-trace"])
def test_rocprofv3_attaches_with_everything_on(server, flag):
    before = ask(server, 10)
    result = amd("rocprofv3", "--attach", server.pid, "--attach-duration-msec", 50, flag)
    assert f"attached to process {server.pid}" in result.stderr
    assert ask(server, 10) == before
