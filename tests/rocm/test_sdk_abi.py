"""Our declarations of rocprofiler-sdk against its own headers, where those are installed."""

import os
import re
from pathlib import Path

import pytest
from support import ROOT, run

INCLUDE = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "include")

pytestmark = pytest.mark.skipif(
    not (INCLUDE / "rocprofiler-sdk/version.h").exists(),
    reason="rocprofiler-sdk's headers are not in $ROCM_PATH",
)


def test_every_size_offset_constant_and_signature_agrees():
    source = ROOT / "tests/rocm/sdk_abi_check.cpp"
    flags = ["-std=c++20", "-w", "-D__HIP_PLATFORM_AMD__", "-I", ROOT / "src", "-isystem", INCLUDE]
    run("c++", *flags, source, "-o", "check")
    print("agrees with rocprofiler-sdk", run("./check").stdout)


def test_every_function_that_we_bind_is_exported():
    """The headers also declare functions that the library hides."""
    headers = "".join(path.read_text() for path in (INCLUDE / "rocprofiler-sdk").rglob("*.h"))
    exported = re.findall(r"^rocprofiler_(\w+)\([^;]*ROCPROFILER_API", headers, re.MULTILINE)
    bound = re.findall(r" X\((\w+),", (ROOT / "src/agent/rocm/sdk_functions.h").read_text())
    assert len(bound) > 20 and set(bound) <= set(exported)
