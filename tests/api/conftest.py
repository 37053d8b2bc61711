import os
import sys
import textwrap
from pathlib import Path

import pytest
from support import PYTHON_PACKAGES, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))


def runner(interpreter):
    def run_source(source, *arguments, **options):
        command = [interpreter, "-c", textwrap.dedent(source), *arguments]
        env = {"PYTHONPATH": PYTHON_PACKAGES, **options.pop("env", {})}
        return run(*command, env=env, **options)

    return run_source


@pytest.fixture(scope="session")
def python():
    """Runs source in a new interpreter, which has an old pandas and no pyarrow."""
    return runner(sys.executable)


@pytest.fixture(scope="session")
def python_with_dataframes():
    """The same with today's pandas, Polars, pyarrow and DuckDB."""
    interpreter = CACHE / "waveprof" / "dataframes" / "bin" / "python"
    if not interpreter.exists():
        pytest.skip("`scripts/setup tests` needs micromamba to install Polars, pyarrow and DuckDB")
    return runner(interpreter)
