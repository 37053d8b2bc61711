"""`python -m rocprofsys` is rocprof-sys-python with this interpreter."""

import os
import sys

from .recorder import COMMAND

os.execve(COMMAND, [COMMAND, *sys.argv[1:]], {**os.environ, "PYTHON_EXECUTABLE": sys.executable})
