"""Lets tests that run as root try waveprof as a user without privileges."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import BUILD, WAVEPROF

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


@contextlib.contextmanager
def home_of_nobody(program):
    """A folder that anyone may use, with bin/waveprof and a copy of `program`."""
    if os.getuid() != 0:
        pytest.skip("every other test has shown it")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for path in [WAVEPROF, *BUILD.glob("lib/waveprof/*.so*")]:
            copy = home / path.relative_to(BUILD)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        shutil.copy(program, home)
        home.chmod(0o777)
        yield home
