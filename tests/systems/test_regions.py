"""Collecting only inside ranges of certain names, and only on certain ranks."""

import sys
from pathlib import Path

import pytest
from rocm.simulated import simulate
from support import by_name, summary
from systems.outputs import PLAIN_NAMES, SCENARIOS, scenario, sys_run, totals

# Each word is a step: +push, - (pop), [start, ] (stop), pause, resume, or else a range of its own.
SCRIPT = """
import ctypes, sys, threading
roctx = ctypes.CDLL(None)
roctx.roctxRangeStartA.restype = ctypes.c_uint64
started = []
def brief(name):
    roctx.roctxRangePushA(name.encode())
    roctx.roctxRangePop()
for word in sys.argv[1:]:
    if word[0] == "+": roctx.roctxRangePushA(word[1:].encode())
    elif word == "-": roctx.roctxRangePop()
    elif word[0] == "[": started.append(roctx.roctxRangeStartA(word[1:].encode()))
    elif word == "]": roctx.roctxRangeStop(ctypes.c_uint64(started.pop(0)))
    elif word == "pause": roctx.roctxProfilerPause(0)
    elif word == "resume": roctx.roctxProfilerResume(0)
    elif word == "thread":
        thread = threading.Thread(target=brief, args=[word])
        thread.start()
        thread.join()
    else: brief(word)
"""


def record(steps, names="one, two"):
    command = [sys.executable, "-c", SCRIPT, *steps.split()]
    return sys_run("--selected-regions", names, "--", *command)


@pytest.mark.parametrize(
    ("steps", "recorded"),
    [
        ("a +loop b +one c - d +two e - - f", "one c two e"),
        ("+one +two a - b - c", "one two a b"),
        ("[one a [two ] b ] c", "one two a b"),
        ("[one +two ] a - b", "one two a"),
        ("+one1 a - +on b - +one,", ""),
        ("+one thread - thread", "one thread"),
        ("+one a pause b resume c - d", "one a c"),
        ("pause +one a - resume b", "one a"),
        ("+one pause - a +two b -", "one two b"),
    ],
)
def test_only_what_is_inside_a_named_range_is_recorded(steps, recorded):
    record(steps)
    ranges = {row["name"]: row["calls"] for row in summary("out/capture")["ranges"]}
    assert ranges == dict.fromkeys(recorded.split(), 1)


def test_a_name_that_never_came_is_a_warning():
    assert "no range named 'two'" in record("+one -").stderr
    assert "warning:" not in record("+one - +two -").stderr


def test_kernels_follow_the_regions():
    """On the SIMULATED AMD machine."""
    does = "launch subtract push step 3x launch addition pop launch subtract"
    env = {**PLAIN_NAMES, "ROCPROFSYS_SELECTED_REGIONS": "step"}
    simulate(name="rocprof-sys-run", does=does, env=env)
    kernels = by_name(summary("out/capture")["kernels"])
    assert {name: row["calls"] for name, row in kernels.items()} == {"addition_kernel(float*)": 3}


def test_a_rewritten_program_keeps_its_regions():
    flags = ["--selected-regions", "outer", "-R", "^$", "-o", "copy"]
    sys_run(*flags, "--", SCENARIOS, tool="rocprof-sys-instrument")
    scenario("-P --selected-regions outer", "regions")
    expected = totals("wall_clock", "count")
    expected["copy"] = expected.pop("host_scenarios")
    sys_run("-P", "--", "./copy", "regions")
    assert totals("wall_clock", "count") == expected


@pytest.mark.parametrize(("rank", "is_recorded"), [(0, True), (1, False), (3, True)])
def test_ranks_outside_the_filter_run_untouched(rank, is_recorded):
    flags = ["--rank-filter-output", "0,2-3", "--rank-filter-id", "PLACE"]
    result = sys_run(*flags, "--", "sh", "-c", "exit 7", env={"PLACE": rank}, status=7)
    assert Path("out").exists() == is_recorded
    assert bool(result.stderr) == is_recorded


def test_ranks_outside_the_log_filter_are_quiet():
    env = {"PMI_RANK": 1, "PMI_SIZE": 2}
    assert "Outputting" in sys_run("--rank-filter-logs", "1", "--", "true", env=env).stderr
    assert sys_run("--rank-filter-logs", "0", "--", "true", env=env).stderr == ""
