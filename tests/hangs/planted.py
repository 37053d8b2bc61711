"""Runs programs that hang, and finds the lines that they mark with "at:"."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from support import PROGRAMS, WAVEPROF, waveprof

SOURCES = Path(__file__).resolve().with_name("programs")
LOCKS = PROGRAMS / "hangs-locks"
RECORD = [WAVEPROF, "record", "-d", "out", "--stall-after", "0.2"]


def place(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [index + 1 for index, line in enumerate(lines) if line.endswith(f"at: {mark}")]
    return f"{source}:{number}"


def place_of(frame):
    return f"{Path(frame['file']).name}:{frame['line']}"


def places(threads):
    return [place_of(thread) for thread in threads]


def descendants(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in children.read_text().split():
                found += [int(child), *descendants(child)]
    return found


def kill_all(process):
    """As a batch system does when its grace period is over: the launcher first."""
    for pid in [process.pid, *descendants(process.pid)]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def running(*command, env=None, **options):
    with open("log", "a") as log:
        process = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            kill_all(process)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()


def stacks(*arguments):
    return json.loads(waveprof("stacks", *arguments, "--json").stdout)


def threads_of(look):
    return [thread for process in look["processes"] for thread in process["threads"]]


def look_until(target, condition):
    """Looks at a process, or at a capture that is being made, until the program has got there."""
    deadline = time.monotonic() + 120
    while True:
        result = waveprof("stacks", target, "--json", status=None)
        if result.returncode == 0 and condition(look := json.loads(result.stdout)):
            return look
        assert time.monotonic() < deadline, waveprof("stacks", target, status=None).stdout
        time.sleep(0.1)


def stand_at(*wanted, for_ns=0):
    """A condition: there is a thread at each of these places."""

    def holds(look):
        found = [
            place_of(frame)
            for thread in threads_of(look)
            if (thread["standing_ns"] or 0) >= for_ns
            for frame in thread["frames"]
        ]
        return all(found.count(each) >= wanted.count(each) for each in wanted)

    return holds


def wait_for_stall(*wanted):
    return look_until("out", stand_at(*wanted, for_ns=200_000_000))


def hangs(capture="out", *flags):
    findings = json.loads(waveprof("report", capture, "--json", *flags).stdout)["findings"]
    return [finding for finding in findings if finding["rule"] == "hang"]


def the_hang(capture="out"):
    first = json.loads(waveprof("report", capture, "--json").stdout)["findings"][0]
    assert first["rule"] == "hang"
    return first
