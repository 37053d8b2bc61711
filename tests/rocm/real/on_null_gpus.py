"""Runs waveprof on the MADE-UP machine of null_machine.py, and reads what it recorded."""

import csv
import functools
import shutil
import tempfile
from pathlib import Path

import pytest
from rocm.real.null_machine import LIBRARIES, SDK, UNSHARE, entrance, hip_program
from support import WAVEPROF, run, summary, waveprof

ADD = "add(float*)"
SCALE = "void scale<double>(double*, double)"


@functools.cache
def reason_to_skip():
    if not (LIBRARIES / "versions.txt").exists():
        return "AMD's libraries are not there; scripts/rocm-libraries fetches them"
    if not shutil.which("clang++-22"):
        return "clang++-22 is not installed"
    if run(*UNSHARE, "mount", "--bind", "/sys/class", "/sys/class", status=None).returncode:
        return "mount namespaces are not permitted"
    return ""


needs_libraries = pytest.mark.skipif(bool(reason_to_skip()), reason=reason_to_skip())
needs_sdk = pytest.mark.skipif(
    bool(reason_to_skip()) or SDK is None,
    reason=reason_to_skip() or "WAVEPROF_ROCM_SDK does not name a folder with rocprofiler-sdk",
)


def on_machine(*command, gpus=("gfx942",), rocm=SDK, on_path=True, env=None, **options):
    """`rocm` becomes $ROCM_PATH, and with `on_path` the loader searches its libraries too."""
    root = Path(tempfile.mkdtemp(prefix="machine-", dir=".")).resolve()
    words = entrance(root, gpus, [rocm / "lib"] if rocm and on_path else [])
    env = {"ROCM_PATH": rocm or root, **(env or {})}
    return run(*words, "timeout", "--kill-after=5", 60, *command, env=env, **options)


def program(actions):
    return ["--", hip_program(), *actions.split()]


def record(*flags, does, **options):
    command = [WAVEPROF, "record", "-q", "--no-sampling", "-d", "capture", *flags]
    return on_machine(*command, *program(does), **options)


def query(statement, folder="capture"):
    """Rows as tuples, with whole numbers converted."""
    printed = waveprof("query", folder, "--format", "csv", "-q", statement).stdout
    rows = list(csv.reader(printed.splitlines()))[1:]
    return [tuple(int(cell) if cell.isdigit() else cell for cell in row) for row in rows]


def assert_nothing_is_missing(folder="capture"):
    found = summary(folder)
    losses = {name: count for name, count in found["loss"].items() if count}
    assert found["complete"] and not losses and not found["notes"], (losses, found["notes"])
