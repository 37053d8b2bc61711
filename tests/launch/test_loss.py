"""The capture lists every process, and says truly how each ended and what is missing."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest
from support import PROGRAMS, WAVEPROF, by_name, run, summary

STACKS = PROGRAMS / "host-stacks"
EITHER_WAY = pytest.mark.parametrize(
    "wrapper", [[], [PROGRAMS / "host-without-perf"]], ids=["perf", "ptrace"]
)
ROCTX = """
import ctypes, multiprocessing, os, subprocess, time
roctx = ctypes.CDLL(None)
def work(name):
    roctx.roctxRangePushA(name.encode())
    until = time.thread_time() + 0.1
    while time.thread_time() < until: sum(range(5000))
    roctx.roctxRangePop()
"""


def record(*command, wrapper=(), flags=(), status=0):
    run(*wrapper, WAVEPROF, "record", "-q", "-d", "capture", *flags, "--", *command, status=status)
    return summary("capture")


def record_python(source, **options):
    Path("script.py").write_text(ROCTX + dedent(source))
    return record(sys.executable, "script.py", **options)


def endings(result):
    return [note for note in result["notes"] if "ended" in note]


@EITHER_WAY
@pytest.mark.parametrize("script", ['"$0" "$1"', '"$0" "$1"; true', 'exec "$0" "$1"'])
def test_an_exit_behind_libc_is_a_clean_one(script, wrapper):
    lifecycle = PROGRAMS / "host-lifecycle"
    result = record("sh", "-c", script, lifecycle, "exits_behind_libc", wrapper=wrapper)
    assert (result["complete"], result["loss"], endings(result)) == (True, {}, [])


@EITHER_WAY
def test_workers_that_their_parent_ends_leave_the_capture_complete(wrapper):
    source = """
        with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(work, ["a", "b"], 1)
        child = subprocess.Popen(["sh", "-c", "echo; exec sleep 100"], stdout=subprocess.PIPE)
        child.stdout.readline()
        child.kill()
        child.wait()
    """
    result = record_python(source, wrapper=wrapper)
    assert (result["complete"], result["loss"], endings(result)) == (True, {}, [])
    assert result["processes"] == 4
    assert by_name(result["ranges"]).keys() == {"a", "b"}


@EITHER_WAY
def test_a_child_that_crashes_is_named(wrapper):
    result = record("sh", "-c", "sh -c 'kill -SEGV $$'; true", wrapper=wrapper)
    assert not result["complete"]
    assert endings(result) == ["`sh -c kill -SEGV $$` was ended by a signal"]


@EITHER_WAY
@pytest.mark.parametrize("start", ["env -i", "LD_PRELOAD=libm.so.6"])
def test_a_child_without_the_agent_is_sampled_and_named(start, wrapper):
    result = record("sh", "-c", f"{start} {STACKS} deep; true", wrapper=wrapper)
    assert by_name(result["functions"])["leaf"]["self_samples"] > 50
    assert result["loss"] == {"unrecorded_processes": 1}
    assert any(note.startswith("`host-stacks` ran without the agent") for note in result["notes"])


def test_without_sampling_such_a_child_makes_the_capture_incomplete():
    result = record("sh", "-c", "env -i /bin/true; true", flags=["--no-sampling"])
    assert (result["complete"], result["loss"]) == (False, {"unrecorded_processes": 1})


@EITHER_WAY
def test_a_child_that_only_forks_is_listed_under_its_parents_command(wrapper):
    result = record("sh", "-c", "(:); (:); :", wrapper=wrapper)
    assert [row["command"] for row in result["by_process"]] == ["sh -c (:); (:); :"] * 3


@EITHER_WAY
@pytest.mark.parametrize("script", ['exec "$@"', '"$@"; exit 143'], ids=["program", "child"])
def test_a_range_that_is_open_at_a_kill_lasts_until_the_kill(script, wrapper):
    source = 'roctx.roctxRangePushA(b"stuck"); time.sleep(0.3); os.kill(os.getpid(), 15)'
    Path("script.py").write_text(ROCTX + source)
    command = ["sh", "-c", script, "sh", sys.executable, "script.py"]
    result = record(*command, wrapper=wrapper, status=143)
    assert 0.3e9 <= by_name(result["ranges"])["stuck"]["total_ns"] <= result["duration_ns"]


@EITHER_WAY
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_selected_region_holds_for_workers_that_ran_before_it(method, wrapper):
    source = f"""
        def inside(): work("inside")
        def outside(): work("outside")
        if __name__ == "__main__":
            pool = multiprocessing.get_context("{method}").Pool(1)
            pool.apply(outside)
            roctx.roctxProfilerResume(0)
            pool.apply(inside)
            roctx.roctxProfilerPause(0)
            pool.apply(outside)
            pool.close()
            pool.join()
    """
    result = record_python(source, wrapper=wrapper, flags=["--selected-regions"])
    assert by_name(result["ranges"]).keys() == {"inside"}
    functions = by_name(result["functions"])
    assert functions["inside"]["total_samples"] > 50 and "outside" not in functions


def test_a_launcher_that_falls_behind_shows_no_python_from_after_a_pause():
    source = """
        import signal
        def inside():
            work("early")
            os.kill(os.getppid(), signal.SIGSTOP)
            until = time.thread_time() + 0.02
            while time.thread_time() < until: sum(range(5000))
        def outside():
            os.kill(os.getppid(), signal.SIGCONT)
            work("paused")
        roctx.roctxProfilerResume(0)
        inside()
        roctx.roctxProfilerPause(0)
        outside()
    """
    functions = by_name(record_python(source, flags=["--selected-regions"])["functions"])
    assert "inside" in functions and "outside" not in functions


def test_a_pause_holds_for_children_unless_they_resume_and_ends_with_its_process():
    source = """
        roctx.roctxProfilerPause(0)
        if os.fork() == 0:
            work("paused")
            roctx.roctxProfilerResume(0)
            work("resumed")
            os._exit(0)
        os.wait()
    """
    Path("script.py").write_text(ROCTX + dedent(source))
    result = record("sh", "-c", f"{sys.executable} script.py; {PROGRAMS}/scenarios many 1")
    assert by_name(result["ranges"]).keys() == {"resumed", "done"}


def test_a_part_that_is_missing_is_named():
    record("sh", "-c", f"{PROGRAMS}/scenarios many 1; true")
    for part in Path("capture").glob("*.part"):
        part.rename("aside")
        result = summary("capture")
        assert (result["complete"], result["loss"]) == (False, {"missing_parts": 1})
        assert f"the part {part.stem} is missing" in result["notes"]
        Path("aside").rename(part)
    assert summary("capture")["complete"]


@EITHER_WAY
def test_a_worker_that_its_parent_ends_and_does_not_wait_for(wrapper):
    source = """
        child = subprocess.Popen(["sh", "-c", "echo; read line"], stdin=-1, stdout=-1)
        child.stdout.readline()
        os.kill(child.pid, 15)
        os._exit(0)
    """
    result = record_python(source, wrapper=wrapper)
    assert (result["complete"], result["loss"], endings(result)) == (True, {}, [])


def test_the_fork_of_a_sandboxed_program_is_not_taken_for_recorded():
    source = """
        no_new_privileges = 38
        ctypes.CDLL(None).prctl(no_new_privileges, 1, 0, 0, 0)
        os.wait() if os.fork() else work("unseen")
    """
    result = record_python(source)
    assert (result["processes"], result["loss"]) == (2, {"unrecorded_processes": 1})
