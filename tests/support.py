"""Runs the built commands as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WAVEPROF_BUILD", ROOT / "build"))
WAVEPROF = BUILD / "bin" / "waveprof"
COMPAT = BUILD / "lib" / "waveprof" / "compat"
PYTHON_PACKAGES = BUILD / "lib" / "waveprof" / "python"
FIXTURES = ROOT / "tests" / "fixtures"
PROGRAMS = Path(os.environ.get("WAVEPROF_TEST_PROGRAMS", BUILD / "test-programs"))
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "UCX_TLS": "self,sm",
}


def run(*command, status=0, env=None, timeout=300, **options):
    """Runs a command with `env` added, and checks its exit status unless `status` is None."""
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), (
        f"exit status {result.returncode}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}"
    )
    return result


def waveprof(*arguments, **options):
    return run(WAVEPROF, *arguments, **options)


def amd(name, *arguments, **options):
    """Runs waveprof under one of AMD's command names."""
    return run(COMPAT / "bin" / name, *arguments, **options)


def summary(*arguments):
    return json.loads(waveprof("summary", *arguments, "--json").stdout)


def findings(*arguments):
    """By their rules."""
    report = json.loads(waveprof("report", *arguments, "--json").stdout)
    return {finding["rule"]: finding for finding in reversed(report["findings"])}


def by_name(rows):
    return {row["name"]: row for row in rows}


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
