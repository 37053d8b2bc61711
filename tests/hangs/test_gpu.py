"""Kernels that do not finish: against a SIMULATED CUPTI. test_recordings.py has real ones."""

import pytest
from hangs.planted import RECORD, kill_all, look_until, running, stacks
from support import PROGRAMS, summary

PROGRAM = PROGRAMS / "simulated-cuda-program"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without the CUDA headers")


@pytest.mark.parametrize("is_killed", [True, False])
def test_the_unfinished_kernel_is_named_and_those_before_it_are_kept_once(is_killed):
    steps = ["init", "launch", "launch", "never-ending", "input"]
    with running(*RECORD, "--", PROGRAM, *steps) as launcher:
        look_until("out", lambda look: look["unfinished_gpu_work"] and summary("out")["kernels"])
        if is_killed:
            kill_all(launcher)
            (work,) = stacks("out")["unfinished_gpu_work"]
            assert [work["name"], work["gpu"], work["stream"]] == ["never_ending", 0, 7]
        else:
            launcher.stdin.close()
            assert launcher.wait(60) == 0
    assert [(row["name"], row["calls"]) for row in summary("out")["kernels"]] == [("plain", 2)]
