"""Recordings from a real GPU of programs/blocked_host.py. make_recordings.py makes them."""

import os
from pathlib import Path

from support import findings

RECORDINGS = Path(os.environ.get("WAVEPROF_RECORDINGS", Path(__file__).with_name("recordings")))


def test_a_sleep_between_steps_is_named_by_its_line():
    found = findings(RECORDINGS / "blocked-sleep")
    assert found["host-work"]["title"].endswith("is blocked in fetch_reward (blocked_host.py:12)")
    assert not found.keys() & {"main-thread-waits", "gil-contention"}


def test_a_step_that_waits_for_the_gil_names_its_holder():
    found = findings(RECORDINGS / "blocked-gil").values()
    text = " ".join(finding["title"] + finding["evidence"] for finding in found)
    assert "the host waits for the GIL, held by tokenize (blocked_host.py:17)" in text
