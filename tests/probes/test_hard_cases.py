"""Probes change no result and count exactly, whatever the program does with its stack."""

import re
from pathlib import Path

import pytest
from probing import BUILDS, OPTIMISED, calls, counts, coverage, instrument, listed, simulate
from support import run, summary, waveprof

EXPECTED = {
    "recursion": {"fibonacci": 21891, "descend": 100001},
    "tail_calls": {"is_even": 25001, "is_odd": 25001},
    "arguments": {"on_stack": 30001, "variadic": 30001, "extended": 30001},
    "long_jumps": {"jump_out": 500, "leaf": 1},
    "cancellation": {"cancelled_thread": 1, "wait_forever": 1, "clean_up": 2},
    "threads": {"counting_thread": 4, "leaf": 80000},
    "escapes": {"fibonacci": 177},
    "coroutines": {"coroutine": 2, "yield_to": 300, "leaf": 200},
    "forks": {"split": 1, "forks": 1, "leaf": 100},
    "exceptions": {"shop::thrower": 200, "shop::forwarder": 200, "shop::Guard::~Guard": 200},
    "loops": {"two_loops": 3, "choose": 686},
    "assembly": {
        "loops_to_entry": 1,
        "loops_to_third_byte": 1,
        "counts_with_rcx": 1,
        "three_bytes": 1,
        "calls_at_once": 1,
        "shares_tail": 1,
        "jumps_into_other": 1,
        "keeps_flags": 1,
    },
}
EVERYTHING = ["-l", "--coverage", "basic_block"]


def check(case, program, output):
    assert output == run(program, case).stdout
    result = summary("capture")
    found = {row["name"]: row["calls"] for row in result["calls"]}
    assert {name: found.get(name) for name in EXPECTED[case]} == EXPECTED[case]
    assert found["main"] == 1
    assert result["complete"]


@pytest.mark.parametrize("case", EXPECTED)
def test_at_launch(case):
    check(case, OPTIMISED, instrument(OPTIMISED, case).stdout)


@pytest.mark.parametrize("case", EXPECTED)
def test_profile_only(case):
    check(case, OPTIMISED, instrument(OPTIMISED, case, flags=["--profile-only"]).stdout)


@pytest.mark.parametrize("program", BUILDS, ids=lambda path: path.name)
def test_rewritten_with_every_kind_of_probe(program):
    waveprof("instrument", *EVERYTHING, "-o", "copy", "--", program)
    for case in EXPECTED:
        assert run("./copy", case).stdout == run(program, case).stdout
        recorded = waveprof("record", "-q", "--overwrite", "-d", "capture", "--", "./copy", case)
        check(case, program, recorded.stdout)


@pytest.mark.parametrize("flags", [[], ["--profile-only"], EVERYTHING])
def test_signals_inside_probes_lose_no_call(flags):
    result = instrument(OPTIMISED, "signals", flags=flags)
    leaves, handled = map(int, re.search(r"counts: (\d+) (\d+)", result.stderr).groups())
    found = calls()
    assert (found["leaf"]["calls"], found["in_handler"]["calls"]) == (leaves, handled)
    assert found["signals"]["total_ns"] >= found["leaf"]["total_ns"]


@pytest.mark.parametrize("library", ["libunwind.so.8", "libunwind.so.1"], ids=["nongnu", "llvm"])
def test_exceptions_with_other_unwinders(library):
    path = Path("/usr/lib/x86_64-linux-gnu", library)
    if not path.exists():
        pytest.skip(f"{library} is not installed")
    result = instrument(OPTIMISED, "exceptions", flags=["--env", f"LD_PRELOAD={path}"])
    check("exceptions", OPTIMISED, result.stdout)


def test_calls_that_longjmp_leaves_end_at_the_jump():
    instrument(OPTIMISED, "long_jumps", flags=["-R", "^(jump_out|long_jumps)$"])
    found = calls()
    # The last jump is followed by a sleep of a millisecond, which is not in jump_out.
    assert found["long_jumps"]["total_ns"] - found["jump_out"]["max_ns"] >= 1_000_000


@pytest.mark.parametrize("program", BUILDS, ids=lambda path: path.name)
def test_what_is_unsafe_is_left_alone_and_reported(program):
    assert instrument(program, "return_address").stdout == run(program, "return_address").stdout
    assert "caller_address" not in counts()
    simulate(program)
    assert {name: row["reason"] for name, row in listed("excluded").items()} == {
        "_start": "it is entered without a call",
        "caller_address": "it reads its return address",
        "one_byte": "there is no room for a jump at its entry",
    }
    assert list(listed("overlapping")) == ["shares_tail"]


def test_error_flag_makes_an_unsafe_function_fatal():
    result = instrument(OPTIMISED, "loops", flags=["-e"], status=1)
    assert "caller_address: it reads its return address" in result.stderr


def test_calls_and_coverage_come_over_from_a_staging_folder():
    Path("local").mkdir()
    instrument(OPTIMISED, "threads", flags=["--staging", "local", "--coverage", "-R", "^leaf$"])
    assert counts() == {"leaf": 80000}
    assert [row["count"] for row in coverage()["details"]] == [80000]


def test_a_killed_program_keeps_its_calls_and_counts():
    instrument(OPTIMISED, "killed", flags=["--coverage"], status=137)
    assert counts()["leaf"] == 1000
    assert not summary("capture")["complete"]
    assert re.search(r"^ +1000 +0x\w+  leaf ", Path("capture/coverage.txt").read_text(), re.M)
