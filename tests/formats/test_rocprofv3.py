"""record's rocprofv3 flags, on programs with real ranges and simulated kernels."""

import json
import socket
from pathlib import Path

import pytest
from formats.amd_files import read_csv, totals
from recording import SCENARIOS
from support import PROGRAMS, amd, summary, waveprof

RANGES = ["--", SCENARIOS, "api"]
KERNELS = ["--", PROGRAMS / "gpu-rows", 10]


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def settings(*flags, command=amd):
    lines = command(
        "rocprofv3" if command is amd else "record", *flags, "--echo", "--", "true"
    ).stdout
    pairs = [line.removeprefix("WAVEPROF_").split("=", 1) for line in lines.splitlines()[:-1]]
    return {name for name, value in pairs if value == "1"}


def test_defaults_leave_one_database_named_by_host_and_pid():
    result = amd("rocprofv3", "--marker-trace", "--", "sh", "-c", f"echo $$; exec {SCENARIOS} api")
    path = f"{socket.gethostname()}/{result.stdout.split()[0]}_results.db"
    assert files() == [path] and not Path(".rocprofv3").exists()
    assert totals(summary(path)["ranges"])["outer"][0] == 1
    assert summary(path)["functions"] == []


def test_formats_keys_and_exit_status():
    flags = [
        "-d",
        "out/%env{WHO}%",
        "-o",
        "{tag}_%rank%",
        "-f",
        "csv",
        "json",
        "pftrace",
        "--stats",
    ]
    program = ["--", "sh", "-c", f"{SCENARIOS} api; exit 5"]
    amd("rocprofv3", "--marker-trace", *flags, *program, env={"WHO": "me"}, status=5)
    names = "agent_info.csv domain_stats.csv marker_api_stats.csv marker_api_trace.csv"
    names += " results.json results.pftrace"
    assert files() == [f"out/me/sh_0_{name}" for name in names.split()]


def test_tracing_flags():
    kinds = {"RANGES", "KERNELS", "COPIES", "ALLOCATIONS", "RUNTIME_API", "DRIVER_API"}
    assert settings() & kinds == set()
    assert settings("--hip-trace") & {*kinds, "HIP_COMPILER_API"} == {
        "RUNTIME_API",
        "HIP_COMPILER_API",
    }
    assert settings("-r", "--kernel-trace=false") & kinds == kinds - {"KERNELS", "DRIVER_API"}
    assert settings("-s", "--marker-trace", "off") & kinds == kinds - {"RANGES"}
    assert "HSA_AMD_API" not in settings("--hsa-core-trace")
    assert settings("--hsa-trace", command=waveprof) >= kinds


def test_summary_tables():
    flags = ["-S", "-D", "--summary-groups", "MARKER.*|KERNEL_DISPATCH", "-u", "usec"]
    text = amd("rocprofv3", "-r", *flags, *KERNELS).stderr
    for title in ["SUMMARY", "KERNEL_DISPATCH SUMMARY", "MARKER_API + KERNEL_DISPATCH SUMMARY"]:
        assert f"ROCPROFV3 {title}:" in text
    assert "DURATION (usec)" in text
    amd("rocprofv3", "-r", "-S", "--summary-output-file", "table", "-o", "run", *RANGES)
    assert "| outer " in Path("run_table.txt").read_text()


def test_kernel_rename():
    amd("rocprofv3", "-r", "--kernel-rename", "-f", "csv", "-o", "run", *KERNELS)
    ranges = {row["Function"] for row in read_csv("run_marker_api_trace.csv")}
    assert {row["Kernel_Name"] for row in read_csv("run_kernel_trace.csv")} & ranges


def test_record_writes_files_beside_the_capture():
    waveprof("record", "-d", "capture", "-o", "run", "-f", "rocpd", *RANGES)
    assert summary("capture/run_results.db")["ranges"] == summary("capture")["ranges"]


def test_collection_period_that_has_not_begun():
    flags = ["--marker-trace", "-P", "1:1:1", "--collection-period-unit", "hour", "-o", "run"]
    assert "nothing was collected" in amd("rocprofv3", *flags, *RANGES).stderr


def test_ranks():
    for rank in range(3):
        flags = ["--marker-trace", "--profile-mpi-ranks", "0,2-5", "-o", "run"]
        variables = ["--mpi-world-rank-variable", "ME", "--mpi-world-size-variable", "ALL"]
        assert amd("rocprofv3", *flags, *variables, *RANGES, env={"ME": rank, "ALL": 3}).stdout
    assert files() == ["run_0_results.db", "run_2_results.db"]


JOBS = {"jobs": [{"pmc": [name], "marker_trace": True, "output_format": ["json"]} for name in "AB"]}


@pytest.mark.parametrize(
    "name, text, folder",
    [
        ("in.txt", "\ufeff# passes\r\npmc: A\r\n\r\npmc : B C # more\r\nrange: 0:1\r\n", "pmc"),
        ("in.json", json.dumps(JOBS, indent="\t"), "pass"),
        (
            "in.yaml",
            "jobs:\n  - pmc: [A]\n  - pmc:\n      - B\n    truncate_kernels: yes\n",
            "pass",
        ),
    ],
)
def test_input_files_make_a_folder_for_each_pass(name, text, folder):
    Path(name).write_text(text)
    amd("rocprofv3", "-i", name, "--marker-trace", "-f", "json", "-d", "out", "-o", "run", *RANGES)
    assert files() == [name, f"out/{folder}_1/run_results.json", f"out/{folder}_2/run_results.json"]
    for source in "out", f"out/{folder}_1", f"out/{folder}_2":
        assert totals(summary(source)["ranges"])["outer"][0] == 1


@pytest.mark.parametrize(
    "flags, message",
    [
        (
            "-i in.yaml -o other",
            "--output-file has one value on the command line and another in in.yaml",
        ),
        ("-i in.yaml", "in.yaml: unknown option --kernel-trac=true; did you mean --kernel-trace?"),
        ("--stats", "need something to be traced"),
        ("-P 1:2", "DELAY:LENGTH:REPEAT"),
        ("-P 0:1:1 --selected-regions", "cannot both"),
        ("--kfd-queue-trace", "not collected"),
        ("-d --marker-trace", "-d needs its DIR before --marker-trace"),
    ],
)
def test_refusals(flags, message):
    Path("in.yaml").write_text("jobs:\n  - output_file: run\n    kernel_trac: true\n")
    assert message in amd("rocprofv3", *flags.split(), *RANGES, status=2).stderr
    assert files() == ["in.yaml"]


def test_hips_events_bring_the_calls_that_carry_them():
    for flag, value in ("--hip-event-trace", 1), ("--hip-event-trace=off", 0):
        assert f"RUNTIME_API={value}" in amd("rocprofv3", "--echo", flag, "--", "true").stdout


def test_variables_choose_ranks_and_libraries():
    env = {"ROCPROF_PRELOAD": "libm.so.6", "ROCPROF_MPI_RANKS": "1", "PMI_RANK": 1, "PMI_SIZE": 2}
    assert ":libm.so.6" in amd("rocprofv3", "--echo", "--", "true", env=env).stdout
    assert amd("rocprofv3", "--echo", "--", "true", env={**env, "PMI_RANK": 0}).stdout == ""


def test_the_programs_own_flags_are_not_checked():
    assert amd("rocprofv3", "-o", "x", "echo", "-d", "--stats").stdout == "-d --stats\n"
