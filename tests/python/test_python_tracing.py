"""Python calls are counted exactly, and the program behaves as it does untraced."""

from pathlib import Path
from textwrap import dedent

import pytest
from support import by_name, summary, waveprof

CALLS = """
    import time

    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    def helper():
        return len([1])

    def slow():
        helper()
        time.sleep(0.05)

    def run():
        fib(10)
        slow()
        helper()

    run()
"""


def trace(python, source, *flags, **options):
    Path("script.py").write_text(dedent(source))
    flags = ["--no-sampling", *(flags or ["--trace-python"])]
    result = waveprof("record", "-q", "-d", "out", *flags, "--", python, "script.py", **options)
    return by_name(summary("out")["calls"]), result


def counts(python, source, *flags):
    calls, result = trace(python, source, "--python-only-files", "script.py", *flags)
    assert result.stderr == ""
    return {name.rpartition(".")[2]: row["calls"] for name, row in calls.items()}


def test_calls_are_counted_and_timed(python):
    calls, _ = trace(python, CALLS)
    assert {name: row["calls"] for name, row in calls.items() if name in CALLS} == {
        "fib": 177,
        "helper": 2,
        "slow": 1,
        "run": 1,
    }
    assert calls["run"]["total_ns"] > calls["slow"]["total_ns"] > 49e6


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--python-only", "^s[[:alpha:]]+$", "fib"], {"slow": 1, "fib": 177}),
        (["--python-exclude", "slow|fib"], {"run": 1, "helper": 1}),
        (
            ["--python-exclude", "slow|fib", "--python-include", "w$"],
            {"run": 1, "slow": 1, "helper": 2},
        ),
        (["--python-only", "helper", "--python-label", "line"], {"helper:7": 2}),
        (["--python-only", "helper", "--python-label", "file", "line"], {"py:7]": 2}),
        (
            ["--python-exclude", "fib", "--python-c-calls"],
            {"run": 1, "slow": 1, "helper": 2, "len": 2, "sleep": 1},
        ),
    ],
)
def test_filters_and_labels(python, flags, expected):
    assert counts(python, CALLS, *flags) == expected


def test_a_file_can_be_left_out(python):
    assert "fib" not in trace(python, CALLS, "--python-exclude-files", "script")[0]


def test_arguments_can_be_part_of_the_name(python):
    source = """
        class Shy:
            def __repr__(self): raise ValueError
        def f(a, *rest, key=None, **more): pass
        f(1, "é", key=Shy())
    """
    assert counts(python, source, "--python-only", "^f$", "--python-label", "args") == {
        "f(a=1, key=<Shy>, rest=('é',), more={})": 1
    }


def test_a_malformed_pattern_is_refused():
    assert "(" in waveprof("record", "--python-only", "(", "--", "true", status=2).stderr


def test_only_marked_code_is_traced(python):
    source = """
        def leaf(): pass
        @noprofile
        def hidden(): leaf()
        @profile
        def shown(depth):
            leaf(); hidden()
            if depth: shown(depth - 1)
        @profile
        def steps():
            yield leaf()
            yield leaf()
        leaf(); shown(1); leaf()
        for _ in steps(): leaf()
        with profile: leaf()
        leaf()
    """
    assert counts(python, source, "--python-marked") == {"shown": 2, "steps": 3, "leaf": 5}


def test_exceptions_generators_and_coroutines_stay_balanced(python):
    source = """
        import asyncio, time
        def fails(): raise KeyError
        def numbers():
            try: yield 1
            except KeyError: yield 2
        @profile
        async def waits():
            await asyncio.sleep(0)
            return 7
        def main():
            try: fails()
            except KeyError: pass
            generator = numbers()
            next(generator); generator.throw(KeyError); list(generator)
            assert asyncio.run(waits()) == 7
        def last(): time.sleep(0.05)
        main(); last()
    """
    calls, _ = trace(python, source)
    assert [calls[name]["calls"] for name in ("fails", "numbers", "waits")] == [1, 3, 2]
    assert calls["main"]["total_ns"] + calls["last"]["total_ns"] < summary("out")["duration_ns"]
    assert summary("out")["loss"] == {}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_threads_and_child_processes_are_traced(python, method):
    source = f"""
        import multiprocessing, threading
        def work(number): return number
        if __name__ == "__main__":
            pool = multiprocessing.get_context("{method}").Pool(2)
            assert sum(pool.map(work, range(100))) == 4950
            pool.close(); pool.join()
            threads = [threading.Thread(target=work, args=[0]) for _ in range(20)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
    """
    assert trace(python, source, "--python-only", "^work$")[0]["work"]["calls"] == 120


def test_the_program_keeps_its_errors_and_status(python):
    source = """
        def endless(): endless()
        try: endless()
        except RecursionError: print(__name__)
        def fails(): raise SystemExit(7)
        fails()
    """
    calls, result = trace(python, source, status=7)
    assert (result.stdout, result.stderr) == ("__main__\n", "")
    assert calls["endless"]["calls"] > 900 and calls["fails"]["calls"] == 1


def test_calls_survive_a_kill(python):
    source = """
        import os
        def dies(): os.kill(os.getpid(), 9)
        def fine(): pass
        fine(); dies()
    """
    calls, _ = trace(python, source, status=137)
    assert calls["fine"]["calls"] == calls["dies"]["calls"] == 1


def test_the_users_sitecustomize_still_runs(python):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("mark = 'theirs'")
    source = "import sitecustomize; print(sitecustomize.mark)"
    assert trace(python, source, env={"PYTHONPATH": "site"})[1].stdout == "theirs\n"


def test_regions_are_ranges(python):
    source = """
        import waveprof
        for _ in range(3):
            with waveprof.region("step ü"): pass
    """
    trace(python, source, "--python-marked")
    assert by_name(summary("out")["ranges"])["step ü"]["calls"] == 3
