"""Our declarations of rocprofiler-sdk against its own headers, where those are installed."""

import os
from pathlib import Path

import pytest
from support import ROOT, run

INCLUDE = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "include")


@pytest.mark.skipif(
    not (INCLUDE / "rocprofiler-sdk/version.h").exists(),
    reason="rocprofiler-sdk's headers are not in $ROCM_PATH",
)
def test_every_size_offset_constant_and_signature_agrees():
    source = ROOT / "tests/rocm/sdk_abi_check.cpp"
    flags = ["-std=c++20", "-w", "-D__HIP_PLATFORM_AMD__", "-I", ROOT / "src", "-isystem", INCLUDE]
    run("c++", *flags, source, "-o", "check")
    print("agrees with rocprofiler-sdk", run("./check").stdout)
