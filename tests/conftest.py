"""Fixtures for every test. Plain helpers are in support.py."""

import importlib
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from support import PYTHON_PACKAGES, ROOT

# A shell's background job ignores these, and the programs that tests start would inherit that.
for inherited in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(inherited) == signal.SIG_IGN:
        signal.signal(inherited, signal.SIG_DFL)

# The programs that tests start need the sanitizer's runtime before the agent; pytest does not.
if runtime := os.environ.get("WAVEPROF_TEST_PRELOAD"):
    os.environ["LD_PRELOAD"] = runtime

# Set this to other interpreters, with colons between, to check more versions of CPython.
INTERPRETERS = [sys.executable, *filter(None, os.environ.get("WAVEPROF_PYTHONS", "").split(":"))]


@pytest.fixture(params=INTERPRETERS)
def python(request):
    return request.param


@pytest.fixture(scope="session")
def wp():
    """The built package, in the process that runs the tests."""
    sys.path.insert(0, str(PYTHON_PACKAGES))
    return importlib.import_module("waveprof")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def on_a_wide_screen(monkeypatch):
    """Otherwise the length of a path or a pid would decide where a message breaks across lines."""
    monkeypatch.setenv("COLUMNS", "500")


@pytest.fixture(autouse=True)
def without_a_gpu_driver(monkeypatch):
    """Otherwise the default sampling rate would depend on the machine."""
    monkeypatch.setenv("WAVEPROF_SYSTEM_ROOT", "/nonexistent")


@pytest.fixture(autouse="WAVEPROF_TEST_SANITIZED" in os.environ)
def without_sanitizer_reports(monkeypatch):
    """For scripts/sanitize: a report from any process fails the test, whatever its exit status."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)  # some tests run programs as another user
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS":
            monkeypatch.setenv(name, f"{os.environ.get(name, '')}:log_path={folder}/report")
        yield
        reports = [path.read_text(errors="replace") for path in Path(folder).iterdir()]
    # ASan also logs a line for any program that switches stacks.
    faults = [text for text in reports if "swapcontext" not in text or text.count("\n") > 1]
    assert not faults, faults[0][:5000]


@pytest.fixture(scope="session")
def shared_data():
    """Recordings from real AMD GPUs, which are kept beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not there")
    return folder
