import os
import sys

import pytest

# Set this to other interpreters, with colons between, to check more versions of CPython.
INTERPRETERS = [sys.executable, *filter(None, os.environ.get("WAVEPROF_PYTHONS", "").split(":"))]


@pytest.fixture(params=INTERPRETERS)
def python(request):
    return request.param
