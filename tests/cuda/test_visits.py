"""Recordings that leave a CUDA program running, against a SIMULATED CUPTI and PyTorch. Like the
real one, that CUPTI crashes the program if it is shut down at the wrong moment."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, by_name, summary, wait_until, waveprof

PROGRAM = PROGRAMS / "simulated-cuda-program"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without the CUDA headers")
LEFT_ALONE = "untraced unobserved"


class Job(subprocess.Popen):
    def state(self):
        print(file=self.stdin, flush=True)
        return self.stdout.readline().strip()


@contextmanager
def running(*command):
    env = os.environ | {"LD_LIBRARY_PATH": str(PROGRAMS / "simulated-driver")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Job([str(word) for word in command], text=True, env=env, **pipes) as job:
        job.state()
        yield job
    assert job.returncode == 0


def attach(job, folder):
    waveprof("record", "-p", job.pid, "-d", folder, "--duration", "0.2", "--no-gpu-counters")
    return summary(folder)


def owners_of_kernels(capture):
    query = """SELECT DISTINCT work.name, operator.name FROM gpu_work work
               JOIN spans launch ON launch.id = launch_id
               JOIN spans operator ON operator.id = launch.operator_id
               WHERE operator.name LIKE 'aten::%'"""
    rows = waveprof("query", capture, "-q", query, "--format", "csv").stdout.split()[1:]
    return sorted(row.replace('"', "") for row in rows)


def test_an_unprepared_process_is_traced_and_left_as_it_was():
    with running(PROGRAM, "driver", "serve", "subscribe") as job:
        threads = []
        for cycle in range(5):
            found = attach(job, f"capture{cycle}")
            assert set(by_name(found["kernels"])) == {"gemm", "clamp"}
            assert {"aten::addmm", "aten::relu"} <= set(by_name(found["operators"]))
            assert [gpu["name"] for gpu in found["gpus"]] == ["Simulated GPU"]
            assert found["complete"]
            assert job.state() == LEFT_ALONE
            threads.append(len(os.listdir(f"/proc/{job.pid}/task")))
        assert len(set(threads)) == 1


def test_a_process_that_has_another_profiler_is_only_sampled():
    with running(PROGRAM, "driver", "rival", "serve") as job:
        found = attach(job, "capture")
        assert found["kernels"] == [] and found["loss"]["processes_with_gpu_work_missing"] == 1
        assert any("already has CUPTI" in note for note in found["notes"])
        assert job.state() == LEFT_ALONE


def test_a_process_that_has_not_set_cuda_up_gets_no_library():
    with running(PROGRAM, "serve") as job:
        attach(job, "capture")
        assert "waveprof" not in Path(f"/proc/{job.pid}/maps").read_text().replace(
            str(PROGRAMS), ""
        )


def test_a_process_that_ends_meanwhile_keeps_its_records():
    with running(PROGRAM, "driver", "serve") as job:
        recorder = subprocess.Popen([WAVEPROF, "record", "-q", "-p", str(job.pid), "-d", "capture"])
        wait_until(lambda: job.state() == "traced observed")
    assert recorder.wait() == 0
    found = summary("capture")
    assert found["complete"] and found["gpus"]


def test_duration_finishes_the_capture_and_lets_the_program_go_on():
    record = [WAVEPROF, "record", "-q", "-d", "capture", "--duration", "0.5", "--"]
    with running(*record, PROGRAM, "init", "serve") as job:
        wait_until(lambda: "part " in Path("capture/main.launch").read_text())
        found = summary("capture")
        assert job.state() == LEFT_ALONE
    assert found["complete"] and set(by_name(found["kernels"])) == {"gemm", "clamp"}
    assert summary("capture") == found


def test_each_stretch_of_a_monitor_ties_kernels_to_their_own_launches():
    record = [WAVEPROF, "record", "-q", "-d", "capture", "--monitor", "--monitor-every", "20", "--"]
    with running(*record, PROGRAM, "init", "serve") as job:
        assert job.state() == LEFT_ALONE
        wait_until(lambda: len(list(Path("capture").glob("[0-9]*"))) >= 2)
    # CUPTI's ids began anew in each of them.
    assert owners_of_kernels("capture") == ["clamp,aten::relu", "gemm,aten::addmm"]
    for stretch in sorted(Path("capture").glob("[0-9]*"))[:2]:
        found = summary(stretch)
        assert found["complete"] and set(by_name(found["kernels"])) == {"gemm", "clamp"}
