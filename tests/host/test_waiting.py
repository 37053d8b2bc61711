"""Time in which threads are blocked is charged to the user's function and line."""

import sys
from pathlib import Path

import pytest
from pytest import approx
from support import PROGRAMS, ROOT, WAVEPROF, by_name, findings, run, summary, waveprof
from unprivileged import NOBODY, home_of_nobody

WAITS = PROGRAMS / "host-waits"
WITHOUT_PERF = [PROGRAMS / "host-without-perf"]
both_samplers = pytest.mark.parametrize("wrapper", [[], WITHOUT_PERF], ids=["perf", "ptrace"])


def record(*command, wrapper=(), flags=()):
    return run(*wrapper, WAVEPROF, "record", "-d", "capture", *flags, "--", *command)


def record_script(python, text, *arguments, wrapper=()):
    Path("app.py").write_text(text)
    return record(python, "app.py", *arguments, wrapper=wrapper)


def busy_rows(*arguments):
    return [row for row in summary(*arguments or ["capture"])["waiting"] if not row["idle"]]


def test_timeout_is_not_blamed_for_the_wait_of_its_child():
    Path("app.py").write_text("import time\ntime.sleep(1)\n")
    record("timeout", 100, sys.executable, "app.py")
    assert [row for row in busy_rows() if "timeout" in row["name"]] == []
    assert "app.py:2" in findings("capture")["main-thread-waits"]["title"]


def test_each_place_gets_its_own_time_however_short_its_waits():
    long, brief, middling, pipe, queued = map(float, record(WAITS, "places").stdout.split())
    result = summary("capture")
    if any("perf events" in note for note in result["notes"]):
        pytest.skip("perf events are not available")
    ms = {row["name"]: row["blocked_ns"] / 1e6 for row in reversed(result["waiting"])}
    # The program's clock also counts its waits for a CPU, and the last few waits are never seen.
    assert [ms["one_long_sleep"], ms["reads_a_pipe"]] == approx([long, pipe], abs=5 + queued)
    assert [ms["brief_sleep"], ms["middling_sleep"]] == approx([brief, middling], abs=60 + queued)
    assert sum(row["blocked_ns"] for row in result["waiting"]) <= result["blocked_ns"]


@both_samplers
def test_a_wait_has_its_line_its_cause_and_its_call(wrapper):
    text = record(WAITS, "places", wrapper=wrapper).stderr
    lines = (ROOT / "tests/host/waits.c").read_text().splitlines()
    line = next(number for number, each in enumerate(lines, 1) if "the long sleep" in each)
    rows = by_name(reversed(busy_rows()))
    sleep = rows["one_long_sleep"]
    assert sleep["place"].endswith(f"waits.c:{line}")
    assert (sleep["cause"], sleep["call"], sleep["threads"]) == ("sleep", "usleep", 1)
    assert sleep["blocked_ns"] == sleep["main_thread_ns"] == sleep["longest_ns"] > 0.15e9
    assert rows["reads_a_pipe"]["cause"] == "pipe"
    assert f"one_long_sleep (waits.c:{line}) in usleep" in text
    assert findings("capture")["main-thread-waits"]["subject"].endswith("_sleep")


def test_samples_and_functions_are_still_of_cpu_time():
    record("sleep", 0.3)
    result = summary("capture")
    assert result["samples"] < 30
    assert result["waiting"][0]["blocked_ns"] > 0.25e9


def test_waits_keep_their_places_in_a_window_in_sql_and_in_a_database():
    record(WAITS, "joins", "naps")
    query = "SELECT start FROM waveprof_off_cpu WHERE cause = 'sleep' AND stack_id"
    start = int(waveprof("query", "capture", "-q", query, "-f", "csv").stdout.split()[1])
    window = ["--start", start + 100_000_000, "--end", start + 150_000_000]
    assert by_name(busy_rows("capture", *window))["naps"]["blocked_ns"] == 50_000_000
    waveprof("convert", "capture", "-f", "rocpd", "-d", "database")
    assert summary("database")["waiting"] == summary("capture")["waiting"]


@pytest.mark.parametrize("flags", [["--off-cpu", "false"], ["--sample-hz", 0], ["--no-sampling"]])
def test_waits_get_no_stacks_where_those_are_turned_off(flags):
    record("sleep", 0.05, flags=flags)
    assert summary("capture")["waiting"] == []


@both_samplers
def test_idle_pools_and_watchdogs_are_set_apart(wrapper):
    text = record(WAITS, "idle_helpers", wrapper=wrapper).stderr
    rows = by_name(reversed(summary("capture")["waiting"]))
    assert rows["pool_worker"]["threads"] == 8
    assert rows["pool_worker"]["idle"]
    assert rows["watchdog"]["idle"]
    assert "pool_worker" not in text
    assert "main-thread-waits" not in findings("capture")


def test_a_main_thread_that_joins_is_a_problem_only_if_its_worker_waits_too():
    record(WAITS, "joins", "naps")
    assert findings("capture")["main-thread-waits"]["subject"] == "naps"
    record(WAITS, "joins", "computes", flags=["--overwrite"])
    assert "join" in by_name(busy_rows())["joins"]["call"]
    assert "main-thread-waits" not in findings("capture")


def test_a_shell_that_waits_for_its_child_is_idle():
    record("sh", "-c", f"{WAITS} joins naps; true")
    assert {row["name"] for row in busy_rows() if row["blocked_ns"] > 0.1e9} == {"joins", "naps"}


def test_a_process_that_may_not_be_traced_gets_a_note():
    with home_of_nobody(WAITS) as home:
        command = ["record", "-d", "capture", "--", "./host-waits", "not_dumpable"]
        run("bin/waveprof", *command, cwd=home, **NOBODY)
        result = summary(home / "capture")
    assert by_name(result["waiting"])["[blocked]"]["blocked_ns"] > 0.15e9
    assert any("`host-waits` have no stacks" in note for note in result["notes"])


EVENT_LOOP = """\
import asyncio, sys, time
async def handler():
    for _ in range(4):
        time.sleep(0.05) if sys.argv[1] == "blocks" else await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)
asyncio.run(handler())
"""


@both_samplers
def test_a_sleep_that_blocks_an_event_loop_is_found(python, wrapper):
    record_script(python, EVENT_LOOP, "blocks", wrapper=wrapper)
    row = by_name(busy_rows())["handler"]
    assert (Path(row["place"]).name, row["cause"]) == ("app.py:4", "sleep")
    assert row["blocked_ns"] > 0.15e9
    found = findings("capture")
    assert found["blocked-event-loop"]["title"] == "handler (app.py:4) blocks the event loop"
    assert "main-thread-waits" not in found


def test_an_event_loop_with_nothing_to_do_is_idle(python):
    record_script(python, EVENT_LOOP, "awaits")
    assert not findings("capture").keys() & {"blocked-event-loop", "main-thread-waits"}
    assert all(row["blocked_ns"] < 0.2e9 for row in busy_rows())


POOLS = """\
import concurrent.futures, multiprocessing, time
def query():
    time.sleep(0.1)
def main():
    with multiprocessing.get_context("fork").Pool(2):
        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            for future in [threads.submit(query) for _ in range(5)]:
                future.result()
main()
"""


def test_pythons_pools_show_their_tasks_and_not_their_idle_workers():
    record_script(sys.executable, POOLS)
    rows = {Path(row["place"]).name: row for row in busy_rows() if row["blocked_ns"] > 0.15e9}
    assert rows.pop("app.py:3")["threads"] == 4
    assert rows["app.py:8"]["call"] == "Future.result"
    assert all(place.startswith("app.py") and row["threads"] == 1 for place, row in rows.items())


THREADS = """\
import hashlib, sys, threading, time
def holds():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        sum(range(200_000))
def hashes():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 400_000)
def sleeps():
    for _ in range(30):
        time.sleep(0.005)
threads = [threading.Thread(target=globals()[sys.argv[1]]) for _ in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


@both_samplers
def test_contention_for_the_gil_names_the_function_that_holds_it(python, wrapper):
    if run(python, "-c", "import sys; print(sys.abiflags)").stdout.startswith("t"):
        pytest.skip("it has no GIL")
    record_script(python, THREADS, "holds", wrapper=wrapper)
    assert "held by holds (app.py:5)" in findings("capture")["gil-contention"]["title"]
    assert sum(row["blocked_ns"] for row in busy_rows() if row["cause"] == "GIL") > 0.4e9


@pytest.mark.parametrize("work", ["hashes", "sleeps"])
def test_threads_that_release_the_gil_do_not_contend(python, work):
    record_script(python, THREADS, work)
    assert "gil-contention" not in findings("capture")
