"""Helpers for the tests of `instrument`."""

import json
from pathlib import Path

from support import PROGRAMS, by_name, summary, waveprof

OPTIMISED = PROGRAMS / "probes-optimised"
BUILDS = [OPTIMISED, PROGRAMS / "probes-fixed", PROGRAMS / "probes-small"]
HOST = PROGRAMS / "probes-host"


def instrument(*command, flags=(), **options):
    return waveprof("instrument", "-q", "-d", "capture", *flags, "--", *command, **options)


def calls(folder="capture"):
    return by_name(summary(folder)["calls"])


def counts(folder="capture"):
    return {name: row["calls"] for name, row in calls(folder).items()}


def listed(name, folder="reports"):
    report = json.loads(Path(folder, f"{name}.json").read_text())
    return {row["signature"]: row for row in report["rocprofsys"][name]["module_functions"]}


def simulate(program, *flags):
    """The functions that the flags select."""
    waveprof("instrument", "--simulate", "--print-dir", "reports", *flags, "--", program)
    return listed("instrumented")


def coverage(folder="capture"):
    return json.loads(Path(folder, "coverage.json").read_text())["rocprofsys"]["coverage"]
