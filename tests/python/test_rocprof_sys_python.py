"""AMD's command and module."""

import json
from pathlib import Path
from textwrap import dedent

import pytest
from support import COMPAT, amd, by_name, run, summary

SCRIPT = """
import sys
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def inefficient(): return total(range(9))
def total(numbers): return sum(numbers)
def run(): fib(5); inefficient()
run()
print(sys.argv[1:], __name__)
"""
SETTINGS = {
    "ROCPROFSYS_OUTPUT_PATH": "out",
    "ROCPROFSYS_TIME_OUTPUT": "off",
    "ROCPROFSYS_USE_PID": "off",
    "ROCPROFSYS_PROFILE": "on",
    "ROCPROFSYS_TRACE": "on",
}
MODULE = {**SETTINGS, "PYTHONPATH": COMPAT / "python"}


@pytest.fixture(autouse=True)
def script(in_empty_folder):
    Path("script.py").write_text(SCRIPT)


def profile(python, *arguments, **options):
    env = {**SETTINGS, "PYTHON_EXECUTABLE": python}
    return amd("rocprof-sys-python", *arguments, env=env, **options)


def counts(table="calls"):
    return {row["name"]: row["calls"] for row in summary("out/capture")[table]}


def test_a_script_gives_a_call_tree_and_a_timeline(python):
    assert "['-v', 'a b'] __main__" in profile(python, "--", "script.py", "-v", "a b").stdout
    assert counts() == {"run": 1, "fib": 15, "inefficient": 1, "total": 1}
    assert "  |_total" in Path("out/wall_clock.txt").read_text()
    assert b"inefficient" in Path("out/perfetto-trace.proto").read_bytes()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-E", "^inefficient$", "fib"], {"run": 1}),
        (["-R", "fib", "--label", "file", "line"], {"[fib][script.py:3]": 15}),
        (["-ME", "script", "-I", "total"], {"total": 1}),
        (["-MR", "nothing"], {}),
        (["-b"], {}),
        (["-R", "total", "sum", "--trace-c"], {"total": 1, "sum": 1}),
        (["-R", "total", "--label", "args"], {"total(numbers=range(0, 9))": 1}),
    ],
)
def test_flags(python, flags, expected):
    profile(python, *flags, "--", "script.py")
    assert counts() == expected


def test_full_paths(python):
    profile(python, "-F", "-R", "^run$", "--", "script.py")
    assert counts() == {f"[run][{Path('script.py').resolve()}]": 1}


def test_annotations_reach_the_timeline(python):
    profile(python, "-a", "--", "script.py")
    assert counts()["fib"] == 15
    assert b"stacksize" in Path("out/perfetto-trace.proto").read_bytes()


def test_the_setup_file_runs_first_and_untraced(python):
    Path("setup.py").write_text("def prepare(): return 'ready'\nstate = prepare()")
    Path("script.py").write_text("def use(): print(state)\nuse()")
    assert "ready" in profile(python, "-s", "setup.py", "--", "script.py").stdout
    assert counts() == {"use": 1}


def test_a_config_file_is_read(python):
    Path("my.cfg").write_text("ROCPROFSYS_OUTPUT_PREFIX = mine-")
    profile(python, "-c", "my.cfg", "--", "script.py")
    assert Path("out/mine-wall_clock.txt").exists()


def test_modules_and_exit_statuses(python):
    Path("fails.py").write_text("def fail(): raise SystemExit(3)\nfail()")
    run(python, "-m", "rocprofsys", "-R", "^fail$", "--", "-m", "fails", env=MODULE, status=3)
    assert counts() == {"fail": 1}


def test_a_missing_script_is_named(python):
    assert "no script nothing.py" in profile(python, "--", "nothing.py", status=1).stderr


def test_a_script_can_record_itself(python):
    source = """
        import rocprofsys
        from rocprofsys.user import region
        rocprofsys.config.include_line = True
        def leaf(): pass
        @rocprofsys.noprofile
        def hidden(): leaf()
        @rocprofsys.profile()
        def run(): leaf(); hidden()
        leaf()
        for _ in range(3):
            with region("loop"): run()
        assert rocprofsys.is_initialized() and not rocprofsys.is_finalized()
    """
    Path("script.py").write_text(dedent(source))
    run(python, "script.py", env=MODULE)
    assert counts() == {"run:8": 3, "leaf:5": 3}
    assert by_name(summary("out/capture")["ranges"])["loop"]["calls"] == 3
    assert summary("out/capture")["complete"] and Path("out/wall_clock.txt").exists()


def test_coverage_files_are_merged(python):
    def detail(function, count):
        place = {"line": 1, "address": ord(function), "module": "m", "source": ""}
        return {"function": function, "count": count, **place}

    for name, (a, b, c) in {"one": (1, 0, 0), "two": ("2", 5.0, 0)}.items():
        details = [detail("a", a), detail("b", b), detail("c", c)]
        Path(name).write_text(json.dumps({"rocprofsys": {"coverage": {"details": details}}}))
    source = """
        from rocprofsys import coverage
        both = coverage.concat(coverage.load("one")[1], coverage.load("two")[1])
        coverage.save(coverage.get_summary(both), both, "merged/all.json")
        summary, details = coverage.load("merged/all.json")
        print([(d.function, d.count) for d in coverage.get_top(details, 2)])
        print(summary.count, summary.size, summary.get_uncovered_functions())
    """
    printed = run(python, "-c", dedent(source), env=MODULE).stdout
    assert printed == "[('b', 5), ('a', 3)]\n2 3 {'c'}\n"


def test_trace_adds_the_timeline_to_a_profile():
    env = {name: value for name, value in SETTINGS.items() if name != "ROCPROFSYS_TRACE"}
    amd("rocprof-sys-python", "--", "script.py", env=env)
    assert not Path("out/perfetto-trace.proto").exists()
    amd("rocprof-sys-python", "--trace", "--", "script.py", env=env)
    assert b"inefficient" in Path("out/perfetto-trace.proto").read_bytes()
