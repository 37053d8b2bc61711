"""What commands print fits the terminal, on recordings from real GPUs."""

import os
import subprocess
import termios

import pytest
from support import ROOT, WAVEPROF, waveprof

REAL = ROOT / "tests/cuda/recordings"
COMMANDS = [
    ["--help"],
    ["record", "--help-all"],
    ["analyze", "--help-all"],
    ["doctor"],
    ["summary", REAL / "train"],
    ["summary", REAL / "transformer", "--top", 5],
    ["summary", REAL / "blocked-gil"],
    ["report", REAL / "tutorial"],
    ["report", REAL / "twins"],
    ["diff", REAL / "tutorial", REAL / "tutorial-graph"],
    ["whatif", REAL / "tutorial", "--no-launch-cost"],
    ["analyze", REAL / "twins"],
    ["analyze", REAL / "textbook", "-k", 0, "--all"],
    ["analyze", REAL / "pc-samples"],
]


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: str(words[0]))
def test_no_line_is_wider_than_the_terminal(command, width):
    lines = waveprof(*command, env={"COLUMNS": width}, status=None).stdout.splitlines()
    assert len(lines) >= 3
    # A command that is there to be copied stays in one piece.
    wide = [
        line for line in lines if len(line) > width and not line.lstrip().startswith("waveprof")
    ]
    assert wide == []


def test_rows_stay_whole_in_a_pipe_from_a_narrow_terminal(monkeypatch):
    monkeypatch.delenv("COLUMNS")
    command = ["query", REAL / "train", "-q", f"SELECT 1 AS {'a' * 30}, 2 AS {'b' * 30}"]
    leader, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    printed = subprocess.check_output([WAVEPROF, *command], stderr=terminal, text=True)
    os.close(terminal)
    os.close(leader)
    assert printed.splitlines()[1].split() == ["1", "2"]
