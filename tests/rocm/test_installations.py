"""Which SDK a program gets, among SIMULATED copies of ROCm laid out as people install it."""

import shutil
import sys
from pathlib import Path

import pytest
from rocm.simulated import ADDITION, ROCM, calls, feed, machine, record, simulate, write
from support import summary, waveprof

SDK = "librocprofiler-sdk.so"
# As `import torch` does: privately, and long after the start.
USES_HIP = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_one_kernel()"


def install(root, *, hip="CURRENT", sdk=None, definitions=False):
    """A runtime, an SDK under the name `sdk`, or both."""
    lib = Path(root, "lib").resolve()
    lib.mkdir(parents=True)
    if hip:
        shutil.copy(ROCM / "lib" / hip / "libamdhip64.so", lib)
    shutil.copy(ROCM / "lib/librocprofiler-register.so", lib)
    if sdk:
        shutil.copy(ROCM / "lib" / SDK, lib / sdk)
    if definitions:
        write(Path(root, "share/rocprofiler-sdk/counter_defs.yaml"), "")
    return lib


def run_with(lib, *flags, command=("record", "-q", "--no-sampling", "-d", "capture"), **env):
    program = [sys.executable, "-c", USES_HIP, lib / "libamdhip64.so"]
    return simulate(*command, *flags, "--", *program, env={"ROCM_PATH": "", **env})


def notes():
    return " ".join(waveprof("summary", "capture").stdout.split())


@pytest.mark.parametrize("name", [SDK, SDK + ".1", SDK + ".1.0.0"])
def test_a_wheel_uses_its_own_sdk_whatever_is_installed(name):
    install("machine/opt/rocm", sdk=SDK)
    lib = install("site [1]/torch", sdk=name)
    assert run_with(lib, ROCM_PATH=ROCM).stdout == f"SDK: {lib / name}\n"
    assert calls("kernels") == {ADDITION: 1}


@pytest.mark.parametrize(
    "installed, chosen",
    [
        (["rocm", "rocm-7.2.0"], "rocm"),
        (["rocm-7.9.0", "rocm-7.10.0", "rocm-7.0.2"], "rocm-7.10.0"),
    ],
)
def test_a_wheel_without_an_sdk_borrows_the_usual_or_the_newest(installed, chosen):
    libs = {name: install(f"machine/opt/{name}", sdk=SDK + ".1") for name in installed}
    assert run_with(install("torch")).stdout == f"SDK: {libs[chosen] / SDK}.1\n"
    assert calls("kernels") == {ADDITION: 1}


def test_one_of_several_releases_keeps_to_itself():
    install("machine/opt/rocm-7.2.0", sdk=SDK)
    lib = install("machine/opt/rocm-7.0.2", sdk=SDK)
    assert run_with(lib).stdout == f"SDK: {lib / SDK}\n"


@pytest.mark.parametrize(
    "hip, installed, message",
    [
        ("CURRENT", False, "install rocprofiler-sdk, or set ROCM_PATH"),
        ("OLDER", True, "the program's HIP is older"),
        ("SILENT", True, "never reported to profilers"),
    ],
)
def test_without_a_fitting_sdk_the_program_runs_and_the_capture_says_why(hip, installed, message):
    if installed:
        install("machine/opt/rocm", sdk=SDK)
    assert run_with(install("torch", hip=hip)).stdout == "SDK: none\n"
    assert message in notes()


def test_a_damaged_sdk_is_named():
    lib = install("torch")
    write(lib / SDK, "cut short")
    assert run_with(lib).stdout == "SDK: none\n"
    assert f"{lib / SDK}: file too short" in notes()


def test_on_a_login_node_the_sdk_is_left_alone():
    lib = install("torch", sdk=SDK)
    program = [sys.executable, "-c", USES_HIP, lib / "libamdhip64.so"]
    result = waveprof(
        "record", "-q", "-d", "capture", "--", *program, env={"WAVEPROF_SYSTEM_ROOT": "nothing"}
    )
    assert (result.stdout, result.stderr) == ("SDK: none\n", "")
    assert "there is no /dev/kfd" in notes()


@pytest.mark.parametrize("own", [None, "", "/a/tool.so"])
def test_children_inherit_no_tool_of_ours(own):
    """They may use another ROCm, or a container in which our files are missing."""
    write("show", "#!/bin/sh\necho ${ROCP_TOOL_LIBRARIES-unset}\n").chmod(0o755)
    env = {} if own is None else {"ROCP_TOOL_LIBRARIES": own}
    result = record(does="launch addition run ./show", env=env, rejects=bool(own))
    assert result.stdout == ("unset" if own is None else own) + "\n"
    assert calls("kernels") == {ADDITION: 1}


def test_a_program_that_starts_the_sdk_itself_is_recorded():
    record(does="launch addition", env={"SIMULATED_OWN_TOOL": 1})
    assert calls("kernels") == {ADDITION: 1}


def test_a_register_library_that_is_turned_off_is_named():
    record(does="launch addition", env={"ROCPROFILER_REGISTER_ENABLED": 0})
    assert "ROCPROFILER_REGISTER_" in notes()


def counted():
    query = "SELECT sum(value) FROM rocpd_pmc_event"
    return waveprof("query", "capture", "-q", query, "-f", "csv").stdout.splitlines()[1]


def test_a_wheel_without_definitions_borrows_those_of_the_same_sdk():
    install("machine/opt/rocm-7.1.0", sdk=SDK + ".1.1.0", definitions=True)
    install("machine/opt/rocm-7.0.2", sdk=SDK + ".1.0.0", definitions=True)
    run_with(install("torch", sdk=SDK), "--pmc", "SQ_WAVES")
    assert float(counted()) == 4


@pytest.mark.parametrize("flags", [["--pmc", "SQ_WAVES"], ["--att"]])
def test_with_no_definitions_the_rest_is_recorded(flags):
    result = run_with(install("torch", sdk=SDK), *flags)
    assert "set ROCPROFILER_METRICS_PATH" in result.stderr
    assert calls("kernels") == {ADDITION: 1}


def test_profile_needs_an_sdk_only_in_the_program():
    lib = install("_rocm_sdk_core", sdk=SDK + ".1", definitions=True)
    run_with(
        lib,
        command=("profile", "-d", "run", "--no-roof", "-b", "7.1.2"),
        **feed({"SPI_CSN_WAVE": [4]}),
    )
    assert [row["calls"] for row in summary("run")["kernels"]] == [1]


@pytest.mark.parametrize("package", ["_rocm_sdk_core", "torch"])
def test_the_launcher_finds_the_wheel_of_the_python_on_its_path(package):
    write("venv/bin/python3", "")
    lib = install(f"venv/lib/python3.12/site-packages/{package}", sdk=SDK + ".1", definitions=True)
    env = {**machine(), "ROCM_PATH": "", "PATH": f"{Path('venv/bin').resolve()}:/usr/bin"}
    assert f"in {lib.parent}, rocprofiler-sdk 1.0.0" in " ".join(
        waveprof("doctor", env=env).stdout.split()
    )
    assert "SQ_WAVES" in waveprof("record", "-L", env=env).stdout
