"""The agent and the analysis, live, with a SIMULATED allocator and GPU."""

import json
import shutil
import signal
import sys
import textwrap
from pathlib import Path

import pytest
from support import PROGRAMS, by_name, summary, waveprof

MB = 1 << 20
PROGRAM = PROGRAMS / "simulated-cuda-program"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without the CUDA headers")
HEAD = "import collections, os; from torch.gpu import *; gpu = Allocator()\n"


def record(code, *flags, status=0):
    """The allocator is installed as a part of PyTorch, whose lines are passed over."""
    package = Path("site-packages/torch")
    package.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("simulated_gpu.py"), package / "gpu.py")
    Path("app.py").write_text(HEAD + textwrap.dedent(code).strip() + "\n")
    env = {"WAVEPROF_TEST_PROGRAMS": PROGRAMS, "PYTHONPATH": package.parent.resolve()}
    command = ["record", "-d", "capture", "--overwrite", "--no-sampling", *flags]
    return waveprof(*command, "--", sys.executable, "app.py", status=status, env=env)


def line(text):
    lines = Path("app.py").read_text().splitlines()
    (number,) = (n for n, each in enumerate(lines, start=1) if text in each)
    return f"{Path('app.py').resolve()}:{number}"


def memory(*flags):
    (gpu,) = summary("capture", *flags)["memory"]
    return gpu


def held(gpu):
    return {owner["line"]: owner["bytes"] for owner in gpu["owners"]}


def emergencies():
    findings = json.loads(waveprof("report", "capture", "--json").stdout)["findings"]
    return [each for each in findings if each["rule"] in ("out-of-memory", "memory-growth")]


def test_the_peak_has_its_holders_and_what_is_outside_the_framework():
    record("""
        weights = gpu.allocate(100 * MB)
        driver_allocate(4096, 7 * MB)
        gpu.free(gpu.allocate(30 * MB))
        gpu.empty_cache()
        pieces = [gpu.allocate(20 * MB) for _ in range(3)]
        for piece in pieces:
            gpu.free(piece)
        gpu.allocate(10 * MB)
    """)
    gpu = memory()
    assert (gpu["source"], gpu["peak_bytes"]) == ("framework", 160 * MB)
    assert (gpu["reserved_bytes"], gpu["outside_bytes"]) == (170 * MB, 7 * MB)
    assert held(gpu) == {line("weights"): 100 * MB, line("20 * MB"): 60 * MB}
    assert by_name(gpu["lines"])[line("20 * MB")]["bytes"] == 60 * MB


def test_without_tensors_the_drivers_view_remains_and_the_finding_names_the_flag():
    code = """
        weights = gpu.allocate(100 * MB)
        gpu.free(gpu.allocate(30 * MB))
        gpu.fail(50 * MB)
        exit(1)
    """
    record(code, "--no-tensor-memory", status=1)
    gpu = memory()
    assert (gpu["source"], gpu["peak_bytes"], gpu["failures"]) == ("driver", 130 * MB, 1)
    (finding,) = emergencies()
    assert finding["subject"] == line("fail") and "--no-tensor-memory" in finding["advice"]


def test_a_leak_and_the_failure_that_ends_it_survive_a_kill_and_silence_other_advice():
    code = """
        for step in range(30):
            scratch = gpu.allocate(64 * MB)
            kept = gpu.allocate(8 * MB)
            run_step()
            gpu.free(scratch)
        gpu.fail(64 * MB)
        os.kill(os.getpid(), 9)
    """
    printed = record(code, status=128 + signal.SIGKILL).stderr
    assert "1. GPU 0 ran out of memory at app.py:7\n     A request for 67.1 MB failed" in printed
    failure, growth = json.loads(waveprof("report", "capture", "--json").stdout)["findings"]
    assert (failure["rule"], failure["subject"]) == ("out-of-memory", line("fail"))
    assert "The largest holders: app.py:4, 252 MB." in failure["evidence"]
    assert (growth["rule"], growth["subject"]) == ("memory-growth", line("kept"))
    assert "grows by 8.39 MB a" in growth["title"]


@pytest.mark.parametrize(
    "body",
    [
        "queue.append(gpu.allocate(8 * MB)); len(queue) > 12 and gpu.free(queue.popleft())",
        "queue.append(gpu.allocate(8 * MB)); step % 15 or [*map(gpu.free, queue), queue.clear()]",
        "queue.append(gpu.allocate(step * MB + MB)); step and gpu.free(queue.popleft())",
        "step < 5 and gpu.allocate(8 * MB); gpu.free(gpu.allocate(MB))",
    ],
    ids=["bounded queue", "dropped in each epoch", "replaced by a longer one", "warm-up"],
)
def test_what_stops_growing_is_no_leak(body):
    record(f"queue = collections.deque()\nfor step in range(40):\n    {body}\n    run_step()")
    assert summary("capture")["steps"] is not None
    assert memory()["step_growth_bytes"] == 0 and emergencies() == []


def test_a_leak_in_every_tenth_step_is_found_in_a_long_run():
    record("""
        for step in range(12000):
            gpu.free(gpu.allocate(64 * MB))
            step % 10 or gpu.allocate(MB)
            run_step()
    """)
    assert memory()["step_growth_bytes"] == pytest.approx(MB / 10, rel=0.01)
    assert [each["subject"] for each in emergencies()] == [line("step % 10")]


def test_pauses_leave_the_totals_right_and_no_freed_block_is_held():
    code = """
        before = gpu.allocate(100 * MB)
        set_collecting(True)
        freed_in_pause = gpu.allocate(30 * MB)
        kept = gpu.allocate(5 * MB)
        set_collecting(False)
        gpu.free(freed_in_pause)
        for _ in range(1000):
            gpu.free(gpu.allocate(MB))
        in_pause = gpu.allocate(40 * MB)
        set_collecting(True)
        last = gpu.allocate(2 * MB)
    """
    record(code, "--selected-regions")
    gpu = memory()
    assert (gpu["peak_bytes"], gpu["outside_bytes"]) == (147 * MB, 0)
    assert held(gpu) == {None: 140 * MB, line("kept"): 5 * MB, line("last"): 2 * MB}
    sql = "SELECT count(*) FROM waveprof_memory_event WHERE action = 'free'"
    assert waveprof("query", "capture", "--query", sql, "-f", "csv").stdout.split()[-1] == "2"


def test_buffers_from_start_up_are_no_leak_but_a_loop_without_steps_can_have_one():
    record("buffers = [gpu.allocate(MB) for _ in range(20)]\ngpu.fail(MB)\nexit(1)", status=1)
    assert [each["rule"] for each in emergencies()] == ["out-of-memory"]
    code = """
        for _ in range(20):
            gpu.free(gpu.allocate(5 * MB))
            kept = gpu.allocate(MB)
        gpu.fail(5 * MB)
        exit(1)
    """
    record(code, status=1)
    assert [each["subject"] for each in emergencies()] == [line("fail"), line("kept")]


def test_a_leak_in_a_loop_after_the_steps_is_found_when_the_memory_runs_out():
    code = """
        for step in range(20):
            gpu.free(gpu.allocate(5 * MB))
            run_step()
        for batch in range(20):
            gpu.free(gpu.allocate(2 * MB))
            kept = gpu.allocate(MB)
        gpu.fail(2 * MB)
        exit(1)
    """
    record(code, status=1)
    assert [each["subject"] for each in emergencies()] == [line("fail"), line("kept")]


@pytest.mark.parametrize(("unused", "is_blamed"), [(300, True), (30, False)])
def test_fragmentation_is_blamed_only_if_much_is_unused(unused, is_blamed):
    code = f"""
        weights = gpu.allocate(1000 * MB)
        gpu.free(gpu.allocate({unused} * MB))
        gpu.fail(20 * MB)
    """
    record(code)
    assert ("expandable_segments" in emergencies()[0]["advice"]) == is_blamed


def test_a_refusal_that_the_allocator_makes_up_for_is_no_error():
    record("""
        driver_allocate(0, 100 * MB)
        driver_allocate(0, 90 * MB)
        driver_allocate(4096, 81 * MB)
    """)
    assert memory()["failures"] == 0 and emergencies() == []


def test_a_program_that_goes_on_is_told_so():
    record("""
        gpu.fail(900 * MB)
        for step in range(30):
            gpu.free(gpu.allocate(MB))
    """)
    (finding,) = emergencies()
    assert "ran out of memory at app.py:2, and the program went on" in finding["title"]


def test_a_native_program_that_is_refused_gets_its_own_caller_and_survives_a_kill():
    steps = ["init", "launch", "out-of-memory", "kill"]
    waveprof("record", "-d", "capture", "--", PROGRAM, *steps, status=128 + signal.SIGKILL)
    (finding,) = emergencies()
    assert "A request for 1.10 TB" in finding["evidence"]
    assert "main" in finding["subject"] or "program.cpp" in finding["subject"]


def test_the_hosts_peak_is_in_the_summary():
    code = "ballast = b'x' * (200 << 20)"
    printed = waveprof("record", "-d", "capture", "--", sys.executable, "-c", code).stderr
    result = summary("capture")
    assert 200 * MB < result["host_peak_bytes"] < 240 * MB and result["memory"] == []
    assert "MB on the host" in printed
