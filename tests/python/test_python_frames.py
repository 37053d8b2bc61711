"""Sampled stacks hold Python functions and their lines."""

from pathlib import Path
from textwrap import dedent

from pytest import approx
from support import by_name, summary, waveprof

SPIN = """
import time
def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(5000))
"""
HOT_LINE = 6


def sample(python, source, *flags):
    Path("scrípt.py").write_text(SPIN + dedent(source))
    waveprof("record", "-q", "-d", "out", *flags, "--", python, "scrípt.py")
    rows = summary("out")["functions"]
    return by_name(rows), {row["name"].rpartition(".")[2]: row["total_samples"] for row in rows}


def test_a_70_30_split_with_lines(python):
    source = """
        def seventy(): spin(0.07)
        def 三十(): spin(0.03)
        for _ in range(6): seventy(); 三十()
    """
    rows, total = sample(python, source)
    assert total["seventy"] / total["spin"] == approx(0.7, abs=0.03)
    assert total["三十"] / total["spin"] == approx(0.3, abs=0.03)
    assert total["spin"] == approx(600, rel=0.2)
    assert rows["spin"]["hottest_line"].endswith(f"scrípt.py:{HOT_LINE}")


def test_lines_far_into_a_long_function(python):
    filler = "".join(f"    x = [len('{'a' * n}'),\n\n 1]\n" for n in range(300))
    source = f"def long():\n{filler}    sum(range(20_000_000))\nlong()"
    rows, _ = sample(python, source)
    assert rows["long"]["hottest_line"].endswith(f":{HOT_LINE + 902}")


def test_threads_callbacks_generators_and_code_without_the_gil(python):
    source = """
        import os, threading, zlib
        def compresses():
            until = time.thread_time() + 0.1
            while time.thread_time() < until: zlib.compress(os.urandom(100000))
        def numbers(): yield spin(0.1)
        def key(_): return list(numbers())
        def sorts(): sorted([1], key=key)
        threads = [threading.Thread(target=work) for work in (compresses, sorts)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
    """
    rows, total = sample(python, source)
    assert total["sorts"] >= total["key"] >= total["numbers"] > 70
    assert total["compresses"] > 70
    assert rows["numbers"]["self_samples"] < 5


def test_code_that_is_freed_keeps_its_own_name(python):
    source = """
        for number in range(20):
            names = {"spin": spin}
            exec(f"def made_{number % 2}(): spin({0.005 + number % 2 * 0.01})", names)
            names.pop(f"made_{number % 2}")()
    """
    _, total = sample(python, source)
    assert total["made_1"] / total["spin"] == approx(0.75, abs=0.1)


def test_forked_workers(python):
    source = """
        import multiprocessing
        def work(_): spin(0.01)
        with multiprocessing.get_context("fork").Pool(4, maxtasksperchild=1) as pool:
            pool.map(work, range(20), 1)
    """
    assert sample(python, source)[1]["work"] == approx(200, rel=0.3)


def test_a_blocked_thread_has_python_frames(python):
    source = """
        def naps(): time.sleep(0.6)
        def outer(): naps()
        outer()
    """
    _, total = sample(python, source, "--sample-hz=0", "--wall-hz=200")
    assert total["outer"] >= total["naps"] > 60


def test_the_interpreters_frames_can_be_kept(python):
    _, total = sample(python, "spin(0.1)", "--python-frames", "all")
    # Frames that are read late can give `spin` a sample from before Py_RunMain.
    assert total["_start"] >= total["spin"] > 70 and total["Py_RunMain"] > 70


def test_python_frames_can_be_turned_off(python):
    _, total = sample(python, "spin(0.1)", "--python-frames", "off")
    assert "spin" not in total and total["Py_RunMain"] > 70
