"""Under a shell and a terminal, a recorded program behaves as it does bare."""

import os
import pty
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, summary, wait_until

# Python misses a signal that comes just before it sleeps, until it wakes.
WAIT = "[time.sleep(0.05) for _ in range(2000)]"
RECORD = f"{WAVEPROF} record -q --overwrite -d capture --"
EITHER_WAY = pytest.mark.parametrize(
    "record", [RECORD, f"{PROGRAMS}/host-without-perf {RECORD}"], ids=["perf", "ptrace"]
)


class Shell:
    """An interactive bash. What is typed is not echoed, so only output can be matched."""

    def __init__(self):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            settings = {"PS1": "<$?>", "HISTFILE": "/dev/null", "TERM": "dumb", "LC_ALL": "C"}
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], os.environ | settings)
        self.unread = ""
        self.expect("<0>")
        self.type("stty -echo\n").expect("<0>")

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        return self

    def expect(self, text):
        """Returns what came before it."""
        deadline = time.monotonic() + 60
        while text not in self.unread:
            assert time.monotonic() < deadline, f"no {text!r} in {self.unread!r}"
            if select.select([self.terminal], [], [], 0.1)[0]:
                self.unread += os.read(self.terminal, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before


@pytest.fixture
def shell():
    started = Shell()
    yield started
    os.close(started.terminal)
    os.kill(started.pid, signal.SIGHUP)
    os.waitpid(started.pid, 0)


def python(source):
    Path("script.py").write_text(f"import os, signal, sys, time\n{source}")
    return f"{sys.executable} -u script.py"


@pytest.mark.parametrize("rest", ["", "| cat"], ids=["alone", "in a pipeline"])
def test_a_program_with_its_own_process_group_reads_the_terminal(shell, rest):
    shell.type(f"{RECORD} timeout 100 sed -e s/^/got:/ -e q {rest}\nabc\n")
    shell.expect("got:abc")
    shell.expect("<0>")


@pytest.mark.parametrize("own_group", ["", "os.setpgid(0, 0)"], ids=["our group", "its own"])
def test_ctrl_c_ends_a_loop_and_the_capture_is_finished(shell, own_group):
    program = python(
        f"{own_group}\nsignal.signal(2, signal.SIG_DFL); input(); print('ready'); time.sleep(100)"
    )
    shell.type(f"for i in 1 2; do {RECORD} {program}; echo went on; done\ngo\n").expect("ready")
    shell.type("\x03")
    assert "went on" not in shell.expect("<130>")
    assert not list(Path("capture").glob("*.head"))


def test_a_loop_goes_on_if_the_program_handles_ctrl_c(shell):
    program = python(f"signal.signal(2, lambda *_: os._exit(5)); print('ready'); {WAIT}")
    shell.type(f"for i in 1; do {RECORD} {program}; echo went on $?; done\n").expect("ready")
    shell.type("\x03").expect("went on 5")


@EITHER_WAY
@pytest.mark.parametrize("own_group", ["", "os.setpgid(0, 0)"], ids=["our group", "its own"])
def test_ctrl_z_stops_the_job_and_fg_continues_it(shell, record, own_group):
    program = python(f"{own_group}\ninput(); print('ready'); print('got', input())")
    shell.type(f"{record} {program}\ngo\n").expect("ready")
    shell.type("\x1a").expect("<148>")
    shell.type("fg\nabc\n").expect("got abc")
    shell.expect("<0>")
    assert summary("capture")["complete"]


def test_ctrl_z_does_not_stop_a_job_that_handles_it(shell):
    program = python(f"signal.signal(20, lambda *_: os._exit(6)); print('ready'); {WAIT}")
    shell.type(f"{RECORD} {program}\n").expect("ready")
    assert "Stopped" not in shell.type("\x1a").expect("<6>")


@EITHER_WAY
@pytest.mark.parametrize("name", ["SIGSTOP", "SIGTSTP"])
def test_a_program_that_stops_itself_gives_the_prompt_back(shell, record, name):
    program = python(f"os.kill(os.getpid(), signal.{name}); print('went on')")
    shell.type(f"{record} {program}\n").expect(f"<{128 + getattr(signal, name)}>")
    shell.type("fg\n").expect("went on")
    shell.expect("<0>")


@pytest.mark.parametrize("continued", ["program", "launcher"])
def test_continuing_either_process_continues_both(continued):
    command = [*RECORD.split(), "sh", "-c", "echo $$; kill -STOP $$; exit 9"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as launcher:
        program = int(launcher.stdout.readline())
        assert os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
        os.kill(program if continued == "program" else launcher.pid, signal.SIGCONT)
        assert launcher.wait(60) == 9


@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGABRT, signal.SIGRTMIN + 3])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_any_signal_for_the_job_reaches_the_program(number, send):
    program = python(
        f"signal.signal({number:d}, lambda *_: os._exit(4)); open('ready', 'w'); {WAIT}"
    )
    with subprocess.Popen(f"{RECORD} {program}".split(), start_new_session=True) as launcher:
        wait_until(Path("ready").exists)
        send(launcher.pid, number)
        assert launcher.wait(60) == 4
