"""Selection rules, names, reports and AMD's spelling of the command."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from probing import HOST, OPTIMISED, counts, listed, simulate
from support import PROGRAMS, ROOT, amd, run, waveprof

AMD_OUTPUT = {"ROCPROFSYS_OUTPUT_PATH": "out", "ROCPROFSYS_TIME_OUTPUT": "OFF"}


def as_amd(*arguments):
    return amd("rocprof-sys-instrument", *arguments, env=AMD_OUTPUT)


def test_exclusion_beats_restriction_and_inclusion():
    assert set(simulate(OPTIMISED, "-R", "^is_", "^leaf$", "-E", "odd", "-I", "odd", "nap")) == {
        "is_even",
        "leaf",
    }
    excluded = listed("excluded")
    assert excluded["is_odd"]["reason"] == "matches an exclude pattern"
    assert excluded["is_odd"]["heuristics"]["is_user_excluded"]
    assert excluded["nap"]["reason"] == "matches no restrict pattern"


def test_a_module_restriction_decides_before_a_function_restriction():
    assert "shop::thrower" in simulate(OPTIMISED, "-MR", r"exceptions\.cpp", "-R", "^leaf$")
    assert "leaf" not in listed("instrumented")


def test_size_limits_and_what_overrides_them():
    chosen = simulate(OPTIMISED, "-i", "30")
    assert chosen
    assert all(row["num_instructions"] >= 30 for row in chosen.values())
    assert all(row["address_range"] >= 200 for row in simulate(OPTIMISED, "-r", "200").values())
    huge = ["-i", "100000"]
    assert set(simulate(OPTIMISED, *huge, "-I", "^leaf$")) == {"leaf"}
    assert set(simulate(OPTIMISED, *huge, "--caller-include", "^(descend|fork)$")) == {
        "recursion",
        "descend",
        "split",
    }
    assert {"main", "calls_at_once"} <= set(simulate(OPTIMISED, *huge, "--dynamic-callsites"))
    with_loops = simulate(OPTIMISED, *huge, "--min-instructions-loop", "0")
    assert with_loops["two_loops"]["num_outer_loops"] == 2
    assert "leaf" not in with_loops


def test_instructions_linkage_and_visibility():
    assert "counts_with_rcx" not in simulate(OPTIMISED, "--instruction-exclude", "^jrcxz")
    assert {row["linkage"] for row in simulate(OPTIMISED, "--linkage", "weak").values()} == {"weak"}
    assert "leaf" not in simulate(OPTIMISED, "--visibility", "hidden")
    listing = simulate(OPTIMISED, "--print-instructions")["three_bytes"]["instructions"]
    assert [row["text"] for row in listing] == ["mov %edi, %eax", "ret"]


def test_names_and_labels():
    assert set(simulate(OPTIMISED, "-R", "price|twice")) == {
        "shop::price(int)",
        "shop::price(double)",
        "shop::twice<int>",
    }
    (name,) = simulate(OPTIMISED, "--label", "file", "line", "return", "args", "-R", "^variadic$")
    assert re.fullmatch(r"double variadic\(int, \.\.\.\) \[hard_cases\.c:\d+\]", name)


def test_the_three_formats_agree():
    chosen = simulate(OPTIMISED, "--print-format", "txt", "json", "xml")
    xml = ElementTree.parse("reports/instrumented.xml")
    rows = xml.find("rocprofsys/instrumented/module_functions")
    assert [row.findtext("signature") for row in rows] == list(chosen)
    lines = Path("reports/instrumented.txt").read_text().splitlines()
    assert lines[0].split()[:3] == ["StartAddress", "AddressRange", "#Instructions"]
    assert [line.split()[0] for line in lines[1:]] == [r["start_address"] for r in chosen.values()]
    assert "caller_address" not in listed("available")
    simulate(OPTIMISED, "--all-functions")
    assert "caller_address" in listed("available")


@pytest.mark.parametrize("suffix", ["json", "xml"])
def test_an_earlier_report_as_the_selection(suffix):
    chosen = simulate(OPTIMISED, "-R", "^is_|thrower", "--print-format", "json", "xml")
    shutil.copy(f"reports/instrumented.{suffix}", "earlier")
    assert set(simulate(OPTIMISED, "--load-instr", "earlier")) == set(chosen)


def test_printed_lists_and_the_log():
    flags = ["--simulate", "--print-dir", "reports", "-R", "^three_bytes$", "--log-file", "my.log"]
    result = waveprof("instrument", *flags, "--print-instrumented", "functions", "--", OPTIMISED)
    assert result.stdout.splitlines()[1:] == ["    [three_bytes][2]"]
    assert "Excluding leaf: matches no restrict pattern" in Path("reports/my.log").read_text()


def test_amd_defaults_take_only_large_functions_but_of_libraries_too():
    as_amd("--simulate", "--", HOST)
    assert listed("instrumented", "out/instrumentation") == {}
    assert "linked_work" in listed("available", "out/instrumentation")
    as_amd("-i", "2", "--", HOST)
    (capture,) = Path("out").glob("capture*")
    assert (counts(capture)["plugin_work"], counts(capture)["linked_work"]) == (22, 20)
    assert "frame_dummy" in listed("excluded", "out/instrumentation")


def test_amd_rewrite_then_run():
    shutil.copy(OPTIMISED, "program")
    as_amd("-o", "-R", "^leaf$", "--coverage", "--env", "ROCPROFSYS_PROFILE=ON", "--", "program")
    amd("rocprof-sys-run", "--", "./program.inst", "threads", env=AMD_OUTPUT)
    (capture,) = Path("out").glob("capture*")
    assert counts(capture) == {"leaf": 80000}


def test_a_library_without_an_output_is_only_simulated():
    result = as_amd("--", PROGRAMS / "libprobes-linked.so")
    assert "Switching to binary rewrite mode" in result.stdout
    assert not Path("libprobes-linked.so").exists()
    assert json.loads(Path("out/instrumentation/available.json").read_text())


def test_amd_binary_tests(shared_data):
    script = shared_data.parent / "tools" / "binary-tests"
    compat = ROOT / "build" / "lib" / "waveprof" / "compat"
    assert "0 tests failed out of 7" in run(script, compat, "-R", "systems-instrument").stdout
