import shutil
from pathlib import Path

from probing import HOST, counts, instrument, listed, simulate
from support import PROGRAMS, run, waveprof

LIBRARY_CALLS = {"linked_work": 20, "plugin_work": 22, "plugin_start": 2}


def library_counts():
    return {name: count for name, count in counts().items() if name in LIBRARY_CALLS}


def test_the_default_is_the_program_alone():
    instrument(HOST)
    assert counts()["main"] == 1
    assert library_counts() == {}


def test_linked_and_loaded_libraries_with_their_constructors():
    assert instrument(HOST, flags=["-MI", "libprobes-"]).stdout == run(HOST).stdout
    assert library_counts() == LIBRARY_CALLS


def test_a_function_pattern_reaches_into_libraries():
    instrument(HOST, flags=["-R", "^plugin_work$"])
    assert counts() == {"plugin_work": 22}


def test_exe_only_keeps_patterns_out_of_libraries():
    instrument(HOST, flags=["--exe-only", "-R", "^(main|plugin_work)$"])
    assert counts() == {"main": 1}


def test_a_source_file_is_a_module():
    instrument(HOST, flags=["-MR", r"linked\.c$"])
    assert counts() == {"linked_work": 20}


def test_a_tail_call_to_dlopen_is_left_alone():
    simulate(HOST)
    assert "return address" in listed("excluded")["open_plugin"]["reason"]


def test_rewritten_libraries():
    for name in ["libprobes-linked.so", "libprobes-plugin.so"]:
        waveprof("instrument", "-o", f"libraries/{name}", "--", PROGRAMS / name)
    env = {"LD_LIBRARY_PATH": Path("libraries").resolve()}
    expected = run(HOST).stdout
    assert run(HOST, env=env).stdout == expected
    assert waveprof("record", "-d", "capture", "--", HOST, env=env).stdout == expected
    assert library_counts() == LIBRARY_CALLS


def test_other_programs_that_it_starts_get_no_probes():
    shutil.copy("/usr/bin/env", "starter")
    assert instrument("./starter", HOST, flags=["-MI", "libprobes-"]).stdout == run(HOST).stdout
    assert library_counts() == {}


def test_functions_at_start_and_end():
    flags = ["--load", PROGRAMS / "libprobes-linked.so"]
    flags += ["--init-functions", "say_hello", "--fini-functions", "say_goodbye"]
    lines = instrument(PROGRAMS / "probes-optimised", "tail_calls", flags=flags).stdout.split()
    assert lines == ["hello", "0", "goodbye"]
