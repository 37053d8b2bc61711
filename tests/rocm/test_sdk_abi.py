"""Our declarations of rocprofiler-sdk and AMD SMI against their own headers, where installed."""

import os
import re
from pathlib import Path

import pytest
from support import ROOT, run

INCLUDE = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "include")

needs_sdk = pytest.mark.skipif(
    not (INCLUDE / "rocprofiler-sdk/version.h").exists(),
    reason="rocprofiler-sdk's headers are not in $ROCM_PATH",
)


@needs_sdk
def test_every_size_offset_constant_and_signature_agrees():
    source = ROOT / "tests/rocm/sdk_abi_check.cpp"
    flags = ["-std=c++20", "-w", "-D__HIP_PLATFORM_AMD__", "-I", ROOT / "src", "-isystem", INCLUDE]
    run("c++", *flags, source, "-o", "check")
    print("agrees with rocprofiler-sdk", run("./check").stdout)


@needs_sdk
def test_every_function_that_we_bind_is_exported():
    """The headers also declare functions that the library hides."""
    headers = "".join(path.read_text() for path in (INCLUDE / "rocprofiler-sdk").rglob("*.h"))
    exported = re.findall(r"^rocprofiler_(\w+)\([^;]*ROCPROFILER_API", headers, re.MULTILINE)
    bound = re.findall(r" X\((\w+),", (ROOT / "src/agent/rocm/sdk_functions.h").read_text())
    assert len(bound) > 20 and set(bound) <= set(exported)


@pytest.mark.skipif(
    not (INCLUDE / "amd_smi/amdsmi.h").exists(), reason="AMD SMI's header is not in $ROCM_PATH"
)
def test_amd_smi_has_the_constants_layouts_and_functions_that_we_use():
    flags = ["-std=c++20", "-w", "-fsyntax-only", "-I", ROOT / "src", "-isystem", INCLUDE]
    run("c++", *flags, ROOT / "tests/rocm/smi_abi_check.cpp")
    declared = re.findall(r"(amdsmi_\w+) ?\(", (INCLUDE / "amd_smi/amdsmi.h").read_text())
    called = re.findall(r'"(amdsmi_\w+)"', (ROOT / "src/launch/amd/smi_sensors.cpp").read_text())
    assert len(called) > 8 and set(called) <= set(declared)
