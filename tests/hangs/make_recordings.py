"""usage: make_recordings.py FOLDER [NAME...]

Makes the captures that test_recordings.py reads. They need PyTorch, and some an NVIDIA GPU and
nvcc. To test such a machine, set WAVEPROF_HANG_RECORDINGS=FOLDER for pytest."""

import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from hangs.planted import SOURCES, look_until, place, running, stand_at  # noqa: E402
from support import PROGRAMS, WAVEPROF, run  # noqa: E402

SPIN = PROGRAMS / "hangs-spin"
TRAINING = [sys.executable, SOURCES / "training.py"]
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 3]
RANKS = [*TORCHRUN, SOURCES / "training.py"]


def signal_group(number):
    return lambda launcher: os.killpg(launcher.pid, number)


def leave_alone(launcher):
    pass


def in_training(*marks):
    return [place("training.py", mark) for mark in marks]


CTRL_C, TIMEOUT = signal_group(signal.SIGINT), signal_group(signal.SIGTERM)
SYNCHRONIZE = [place("spin.cu", "synchronize")]
# The command, where its threads must have stalled, and how it is ended then.
RECIPES = {
    "loader": ([*TRAINING, "loader"], in_training("batches", "dataset"), CTRL_C),
    "absent": ([*RANKS, "absent"], in_training("checkpoint", "all_reduce", "all_reduce"), TIMEOUT),
    "skips": ([*RANKS, "skips"], in_training("barrier", "loss", "loss"), CTRL_C),
    "uneven": ([*RANKS, "uneven"], in_training("evaluates", "backward", "backward"), TIMEOUT),
    "times-out": ([*RANKS, "times_out"], [], leave_alone),
    "spawned": ([*TRAINING, "spawned"], in_training("checkpoint", *["all_reduce"] * 2), TIMEOUT),
    "kernel": ([SPIN, "plain", 8], SYNCHRONIZE, TIMEOUT),
    "kernel-in-graph": ([SPIN, "graph", 8], SYNCHRONIZE, CTRL_C),
    "kernel-blocking": ([SPIN, "blocking", 8], SYNCHRONIZE, TIMEOUT),
    "kernel-paused": ([SPIN, "paused", 8], SYNCHRONIZE, TIMEOUT),
    "kernel-in-pytorch": ([*TRAINING, "kernel"], in_training("item"), CTRL_C),
    "slow-kernel": ([SPIN, "plain", 4], [], leave_alone),
    "healthy": ([SPIN, "healthy", 0.1], [], TIMEOUT),
    "healthy-paused": ([SPIN, "healthy-paused", 0.1], [], TIMEOUT),
    "healthy-pytorch": ([*TRAINING, "healthy"], [], TIMEOUT),
}


def make(folder, command, stalled_at, end):
    shutil.rmtree(folder, ignore_errors=True)
    if command[0] == SPIN and not SPIN.exists():
        run("nvcc", "-g", "-std=c++20", "-arch=native", SOURCES / "spin.cu", "-o", SPIN)
    flags = ["--sample-hz", 10, "--off-cpu=no", "--no-gpu-counters"]  # which keep it small
    with running(WAVEPROF, "record", "-d", folder, *flags, "--", *command) as launcher:
        if stalled_at:
            look_until(folder, stand_at(*stalled_at, for_ns=2e9))
        elif end is not leave_alone:
            look_until(launcher.pid, lambda look: "waits for the GPU" in str(look["groups"]))
            time.sleep(5)
        end(launcher)
        launcher.wait(100)


def main():
    folder = Path(sys.argv[1]).resolve()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[2:] or RECIPES:
            make(folder / name, *RECIPES[name])


if __name__ == "__main__":
    main()
