"""How AMD's own tools are started, and when ours is, as rocprof-compute's tests have it."""

import shutil
from pathlib import Path

import pytest
from profiling.dry_run import dry_run, following
from rocm.simulated import write
from support import BUILD, COMPAT, WAVEPROF, run

NATIVE = str((BUILD / "lib/waveprof/libwaveprof-rocm.so").resolve())
SAMPLING = ["--experimental", "--pc-sampling"]
ONE_PASS = ["-b", "7.1"]
V3 = {"ROCPROF": "rocprofv3"}


def uses_native_tool(each):
    """The agent brings it in."""
    return "libwaveprof-agent.so" in each.environment.get("LD_PRELOAD", "")


def old_rocm():
    write("rocm6/.info/version", "6.4.0-47\n")
    return {"ROCM_PATH": Path("rocm6").resolve()}


def test_our_tool_runs_alone_by_default():
    (sampling,) = dry_run(*SAMPLING).passes
    counting, also_sampling = dry_run(*SAMPLING, *ONE_PASS).passes
    for each in sampling, counting, also_sampling:
        assert uses_native_tool(each)
        assert "rocprofiler-sdk-tool" not in str(each.environment)
    assert "WAVEPROF_COUNTERS" in counting.environment
    assert "WAVEPROF_COUNTERS" not in sampling.environment


@pytest.mark.parametrize(
    "flags, env",
    [
        ([*ONE_PASS, "--no-native-tool"], dict),
        (["--attach-pid", 123], dict),
        (ONE_PASS, old_rocm),
        (ONE_PASS, lambda: V3),
    ],
)
def test_when_our_tool_is_not_used(flags, env):
    passes = dry_run(*SAMPLING, *flags, env=env()).passes
    assert passes and not any(uses_native_tool(each) for each in passes)


def test_a_missing_native_tool_is_an_error(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(WAVEPROF, "bin")
    result = run(
        "bin/waveprof", "profile", "--dry-run", "--gpu-arch", "gfx942", "--", "true", status=1
    )
    assert "libwaveprof-rocm.so is missing" in result.stderr and "--no-native-tool" in result.stderr


@pytest.mark.parametrize(
    "flags, method, unit, preloaded",
    [
        (["--no-native-tool"], "host_trap", "time", ["/opt/sdk/tool.so"]),
        ([], "stochastic", "cycles", ["/opt/sdk/tool.so", NATIVE]),
    ],
)
def test_sampling_through_amds_tool_library(flags, method, unit, preloaded, tmp_path):
    (only,) = dry_run(
        *SAMPLING,
        *flags,
        "--rocprofiler-sdk-tool-path",
        "/opt/sdk/tool.so",
        "-d",
        tmp_path / "w",
        "--pc-sampling-method",
        method,
        "--pc-sampling-interval",
        65536,
        env={"LD_PRELOAD": "libm.so.6"},
    ).passes
    expected = {
        "ROCPROF_COUNTER_COLLECTION": "0",
        "ROCPROF_KERNEL_TRACE": "1",
        "ROCPROF_OUTPUT_FORMAT": "json",
        "ROCPROF_OUTPUT_PATH": str(tmp_path / "w"),
        "ROCPROF_OUTPUT_FILE_NAME": "ps_file",
        "ROCPROFILER_PC_SAMPLING_BETA_ENABLED": "1",
        "ROCPROF_PC_SAMPLING_METHOD": method,
        "ROCPROF_PC_SAMPLING_UNIT": unit,
        "ROCPROF_PC_SAMPLING_INTERVAL": "65536",
    }
    assert expected.items() <= only.environment.items()
    order = [
        name for name in only.environment["LD_PRELOAD"].split(":") if "waveprof-agent" not in name
    ]
    assert order == ["libm.so.6", *preloaded]


def test_counters_and_filters_through_amds_tool_library():
    flags = ["--no-native-tool", "-k", "gemm", "copy", "--kernel-iteration-range", "1", "3:5"]
    (only,) = dry_run(*ONE_PASS, *flags).passes
    assert only.environment["ROCPROF_COUNTER_COLLECTION"] == "1"
    assert only.environment["ROCPROF_COUNTERS"].split() == ["pmc:", *only.counters[0]]
    assert only.environment["ROCPROF_KERNEL_FILTER_INCLUDE_REGEX"] == "gemm|copy"
    assert only.environment["ROCPROF_KERNEL_FILTER_RANGE"] == "[1,3-5]"


def test_the_attach_library_falls_back_to_the_older_one(tmp_path):
    def attach(**options):
        tool = tmp_path / "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so"
        flags = ["--attach-pid", 12345, "--rocprofiler-sdk-tool-path", tool]
        return dry_run(*ONE_PASS, *flags, command=(), **options)

    current = write(tmp_path / "lib/librocprofiler-sdk-rocattach.so", "")
    older = write(tmp_path / "lib/rocprofiler-sdk/librocprofv3-attach.so", "")
    for library in current, older:
        environment = attach().passes[0].environment
        assert environment["ROCPROF_ATTACH_LIBRARY"] == str(library)
        assert environment["ROCPROF_ATTACH_OUTPUT_GENERATION_SYNC"] == "1"
        assert environment["ROCPROF_ATTACH_PID"] == "12345"
        assert "LD_PRELOAD" not in environment
        library.unlink()
    assert "no live attach library" in attach(status=1).messages


def test_attaching_takes_one_pass():
    assert "only one" in dry_run("--attach-pid", 123, command=(), status=2).messages


def test_an_older_rocprofv3_is_not_given_the_flag_that_it_lacks():
    script = write("amd/rocprofv3", "#!/usr/bin/env python3\n").resolve()
    script.chmod(0o755)
    command = dry_run(*ONE_PASS, "--attach-pid", 1, env={"ROCPROF": script}).passes[0].command
    assert "--pid" in command and "--attach-sync-output" not in command


@pytest.mark.parametrize("selection", [ONE_PASS, SAMPLING])
def test_rocprofv3_attaches_with_synchronous_output(selection):
    flags = ["--attach-pid", 12345, "--attach-duration-msec", 500]
    command = dry_run(*selection, *flags, env=V3).passes[0].command
    assert "--attach-sync-output" in command and "--" not in command
    assert following(command, "--pid") == "12345"
    assert following(command, "--attach-duration-msec") == "500"


@pytest.mark.parametrize(
    "method, unit, interval", [("host_trap", "time", "1000"), ("stochastic", "cycles", "65536")]
)
def test_sampling_through_rocprofv3(method, unit, interval, tmp_path):
    write("myapp", "#!/bin/sh\n").chmod(0o755)
    flags = [
        "--pc-sampling-method",
        method,
        "--pc-sampling-interval",
        interval,
        "-d",
        tmp_path / "w",
    ]
    command = dry_run(*SAMPLING, *flags, command=["./myapp", "arg1"], env=V3).passes[0].command
    assert {"--kernel-trace", "--pc-sampling-beta-enabled"} <= set(command)
    assert following(command, "--pc-sampling-method") == method
    assert following(command, "--pc-sampling-unit") == unit
    assert following(command, "--pc-sampling-interval") == interval
    assert following(command, "-d") == str(tmp_path / "w")
    assert following(command, "-o") == "ps_file"
    assert command[command.index("--") :] == ["--", "./myapp", "arg1"]


def test_rocprofv3_is_never_our_own_alias(tmp_path):
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/rocprofv3").symlink_to(WAVEPROF)
    write("amd/rocprofv3", "#!/bin/sh\n").chmod(0o755)
    path = f"{COMPAT}/bin:{tmp_path}/ours:{tmp_path}/amd:/usr/bin:/bin"
    assert (
        dry_run(*ONE_PASS, env={**V3, "PATH": path}).passes[0].command[0]
        == f"{tmp_path}/amd/rocprofv3"
    )


@pytest.mark.parametrize("flag", ["--iteration-multiplexing", "--torch-trace"])
def test_what_only_our_tool_does_is_refused_without_it(flag):
    assert "own collector" in dry_run("--no-native-tool", flag, status=2).messages
