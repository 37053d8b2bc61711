"""Fixtures for every test. Plain helpers are in support.py."""

import signal

import pytest
from support import ROOT

# A shell's background job ignores these, and the programs that tests start would inherit that.
for inherited in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(inherited) == signal.SIG_IGN:
        signal.signal(inherited, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """Recordings from real AMD GPUs, which are kept beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not there")
    return folder
