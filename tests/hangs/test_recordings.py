"""Hangs of PyTorch and of kernels, recorded beside an NVIDIA H100 by make_recordings.py."""

import os
from functools import partial
from pathlib import Path

import pytest
from hangs.planted import place, places, stacks, the_hang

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
