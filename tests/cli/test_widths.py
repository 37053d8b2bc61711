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


LONG = "kernel_" + "_".join(f"word{number}" for number in range(30))
TWO_ROWS = f"""SELECT 'short' AS name, 164.5 AS total, 1.0 / 3 AS share
               UNION ALL SELECT '{LONG}', 0.125, 0.0"""


def queried(sql, **options):
    return waveprof("query", REAL / "train", "-q", sql, **options).stdout.splitlines()


def test_long_name_is_shortened_so_that_a_query_stays_a_table():
    lines = queried(TWO_ROWS, env={"COLUMNS": 60})
    assert max(map(len, lines)) <= 60
    heading, short, long = (line.split() for line in lines)
    assert (heading, short) == (["name", "total", "share"], ["short", "164.500", "0.333333"])
    assert long[0].startswith("kernel_") and "…" in long[0] and long[1:] == ["0.125", "0.000000"]


def test_long_name_stays_whole_in_a_pipe_and_in_a_lone_column(monkeypatch):
    assert queried(f"SELECT '{LONG}' AS name", env={"COLUMNS": 60}) == ["  name", f"  {LONG}"]
    monkeypatch.delenv("COLUMNS")
    assert queried(TWO_ROWS)[2].split()[0] == LONG


def test_last_column_goes_below_its_row_before_names_are_cut_to_nothing():
    lines = queried(TWO_ROWS, env={"COLUMNS": 40})
    assert [line.split() for line in lines[:3]] == [
        ["name", "total"],
        ["short", "164.500"],
        ["share:", "0.333333"],
    ]


def test_rows_that_are_far_too_wide_are_listed_whole():
    assert queried(TWO_ROWS, env={"COLUMNS": 20}) == [
        "  name   short",
        "  total  164.500",
        "  share  0.333333",
        "",
        f"  name   {LONG}",
        "  total  0.125",
        "  share  0.000000",
    ]
