"""Hangs of PyTorch and of kernels, which make_recordings.py recorded beside an NVIDIA H200."""

import os
from functools import partial
from pathlib import Path

import pytest
from hangs.planted import hangs, place, places, stacks, the_hang
from support import by_name, summary

HERE = Path(__file__).resolve().with_name("recordings")
RECORDINGS = Path(os.environ.get("WAVEPROF_HANG_RECORDINGS", HERE))
at = partial(place, "training.py")


def test_a_loader_whose_worker_is_stuck():
    hang = the_hang(RECORDINGS / "loader")
    assert hang["title"].startswith("The DataLoader is held up")
    assert hang["subject"] == at("dataset")
    assert f"waits for the DataLoader at {at('batches')}" in hang["evidence"]


@pytest.mark.parametrize(
    ("name", "culprit", "call", "ending"),
    [
        ("absent", "checkpoint", "all_reduce", "signal 15"),
        ("skips", "barrier", "all_reduce", "signal 2"),
        ("uneven", "evaluates", "DDP's all-reduce", "signal 15"),
        ("spawned", "checkpoint", "all_reduce", "signal 15"),
        ("times-out", "never comes", "all_reduce", "the program failed"),
    ],
)
def test_a_gloo_rank_that_keeps_the_others_waiting(name, culprit, call, ending):
    hang = the_hang(RECORDINGS / name)
    assert hang["title"].startswith("Rank 1 ")
    assert hang["subject"] == at(culprit)
    assert f"Ranks 0, 2 wait in {call}" in hang["evidence"]
    assert ending in hang["evidence"]
    odd = stacks(RECORDINGS / name)["groups"][0]["threads"]
    assert [thread["rank"] for thread in odd] == [1]
    assert places(odd) == [at(culprit)]


@pytest.mark.parametrize("name", ["kernel", "kernel-in-graph", "kernel-blocking"])
def test_a_spinning_kernel_is_named_and_those_before_it_are_kept(name):
    hang = the_hang(RECORDINGS / name)
    assert hang["subject"].startswith("wait_for_flag")
    assert hang["title"].endswith(f"cudaDeviceSynchronize at {place('spin.cu', 'synchronize')}")
    # The kernel after it in its stream waits, and that of the other stream has finished.
    assert len(stacks(RECORDINGS / name)["unfinished_gpu_work"]) == 1
    assert by_name(summary(RECORDINGS / name)["kernels"])["before()"]["calls"] == 200


def test_a_spinning_kernel_in_pytorch_which_holds_back_ctrl_c():
    hang = the_hang(RECORDINGS / "kernel-in-pytorch")
    assert "spin_kernel" in hang["subject"]
    assert hang["title"].endswith(at("item"))


def test_a_wait_for_the_gpu_is_seen_while_collection_is_paused():
    assert the_hang(RECORDINGS / "kernel-paused")["subject"] == place("spin.cu", "synchronize")


def test_a_slow_kernel_keeps_its_time_and_no_record_is_doubled():
    kernels = by_name(summary(RECORDINGS / "slow-kernel")["kernels"])
    assert kernels["before()"]["calls"] == 200
    assert kernels["wait_for_flag(unsigned long long)"]["max_ns"] >= 4e9
    assert hangs(RECORDINGS / "slow-kernel") == []


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDINGS.glob("healthy*")))
def test_a_program_that_keeps_coming_back_to_one_wait_is_not_hung(name):
    assert hangs(RECORDINGS / name) == []
