"""What `profile` accepts and refuses before any run, as rocprof-compute's tests have it."""

from pathlib import Path

import pytest
from profiling.dry_run import dry_run
from rocm.simulated import write
from support import waveprof

SAMPLING = ["--experimental", "--pc-sampling"]
TORCH = ["--torch-trace"]
NO_SCRIPT = (2, "no script in the command")
NO_EXECUTABLE = (1, "executable not found")
SCRIPT_NOT_FOUND = (1, "Python script not found: missing.py")


@pytest.mark.parametrize(
    "flags, command, problem",
    [
        (TORCH, "python3 missing.py", SCRIPT_NOT_FOUND),
        (TORCH, "python3 -u missing.py", SCRIPT_NOT_FOUND),
        *[(flags, "python3", NO_SCRIPT) for flags in (TORCH, [])],
        *[(flags, "python3 -u -v", NO_SCRIPT) for flags in (TORCH, [])],
        *[(flags, "nonexistentpython3 script.py", NO_EXECUTABLE) for flags in (TORCH, [])],
        *[(flags, "./no_such_binary", NO_EXECUTABLE) for flags in (TORCH, [])],
        ([], "python3 -W ignore", NO_SCRIPT),
        ([], "python3 -c", NO_SCRIPT),
    ],
)
def test_a_command_that_cannot_work_is_refused_with_or_without_a_gpu(flags, command, problem):
    status, message = problem
    assert message in waveprof("profile", *flags, "--", *command.split(), status=status).stderr
    assert not Path("workloads").exists()


@pytest.mark.parametrize("flags", [TORCH, []])
@pytest.mark.parametrize(
    "command",
    [
        "python3 -c print(1)",
        "python3 -uc print(1)",
        "python3 -m json.tool --help",
        "python3 -u script.py",
        "python3 -W ignore -u script.py",
        "./script.py",
        "./binary",
    ],
)
def test_a_command_that_can_work_is_run_as_it_is(flags, command):
    write("script.py", "print('ok')\n").chmod(0o755)
    write("binary", "#!/bin/sh\n").chmod(0o755)
    plan = dry_run("--set", "launch_stats", *flags, command=command.split())
    assert plan.passes[0].command == command.split()


@pytest.mark.parametrize("command", ["python3 missing.py", "python3 -u missing.py"])
def test_only_a_torch_trace_needs_the_script_to_exist(command):
    assert dry_run("--set", "launch_stats", command=command.split()).passes


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-b 21", "block 21 needs --experimental --pc-sampling"),
        ("-b pc_sampling", "block 21 needs --experimental --pc-sampling"),
        ("-b 21 --experimental", "block 21 needs --experimental --pc-sampling"),
        ("-b 21 --pc-sampling", "--pc-sampling needs --experimental"),
        ("-b 30", "block 30 needs --experimental --membw-analysis"),
        ("-b 30 --membw-analysis", "--membw-analysis needs --experimental"),
    ],
)
def test_experimental_blocks_need_their_flags(flags, message):
    assert message in dry_run(*flags.split(), status=2).messages


@pytest.mark.parametrize(
    "flags, blocks",
    [
        ("--experimental --pc-sampling", "21"),
        ("--experimental --pc-sampling -b 21", "21"),
        ("--experimental --pc-sampling -b 2", "2 21"),
        ("--experimental --membw-analysis -b 30", "30"),
    ],
)
def test_experimental_flags_select_their_block(flags, blocks):
    assert dry_run(*flags.split()).facts["Blocks"] == blocks


@pytest.mark.parametrize(
    "method, interval, expected",
    [
        ("host_trap", None, "host_trap, interval 512 (time)"),
        ("stochastic", None, "stochastic, interval 1048576 (cycles)"),
        ("stochastic", 65536, "stochastic, interval 65536 (cycles)"),
        ("host_trap", 100, "host_trap, interval 100 (time)"),
    ],
)
def test_sampling_intervals_have_defaults(method, interval, expected):
    flags = ["--pc-sampling-interval", interval] if interval else []
    (only,) = dry_run(*SAMPLING, "--pc-sampling-method", method, *flags).passes
    assert only.sampling == expected


@pytest.mark.parametrize(
    "method, interval",
    [
        ("stochastic", 12345),
        ("stochastic", 100000),
        ("stochastic", 32768),
        ("host_trap", 0),
        ("host_trap", -1),
    ],
)
def test_sampling_intervals_have_limits(method, interval):
    flags = ["--pc-sampling-method", method, "--pc-sampling-interval", interval]
    assert f"not {interval}" in dry_run(*SAMPLING, *flags, status=2).messages


def test_the_sampling_method_suits_the_chip():
    assert dry_run(*SAMPLING, architecture="gfx90a").passes[0].sampling.startswith("host_trap")
    refused = dry_run(
        *SAMPLING, "--pc-sampling-method", "stochastic", architecture="gfx90a", status=2
    )
    assert "it has host_trap" in refused.messages
    assert "no PC sampling" in dry_run(*SAMPLING, architecture="gfx908", status=1).messages


@pytest.mark.parametrize(
    "flags, ranks, passes, warns_of_ranks",
    [
        ([*SAMPLING, "-b", "pc_sampling"], 1, ["pc_sampling"], False),
        (["-b", "7.1"], 1, ["pmc_perf_0"], False),
        ([*SAMPLING, "-b", "21", "7.1"], 2, ["pmc_perf_0", "pc_sampling"], True),
        (["-b", "7.1"], 2, ["pmc_perf_0"], False),
    ],
)
def test_sampling_is_one_more_run(flags, ranks, passes, warns_of_ranks):
    plan = dry_run(*flags, env={"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": ranks})
    assert [each.name for each in plan.passes] == passes
    skipped = "warning: PC sampling data collection skipped" in plan.messages
    assert skipped == ("pc_sampling" not in passes)
    assert ("Multi-rank application detected" in plan.messages) == warns_of_ranks


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-b 2 --set launch_stats", "excludes"),
        ("--roof-only --no-roof", "excludes"),
        ("--set launch", "launch_stats"),
        ("-b 99", "99"),
        ("-b 0", "nothing that was selected has counters"),
        ("--kernel-iteration-range 0", "count from 1"),
        ("--kernel-iteration-range 5:2", "no range"),
        ("-k (", "("),
        ("-n ../up", "not a path"),
        ("--replay-mode kernel", "cannot be replayed"),
        ("--attach-duration-msec 5", "needs --attach-pid"),
        ("--dispatch 1", "--kernel-iteration-range"),
    ],
)
def test_mistakes_are_named(flags, message):
    assert message in dry_run(*flags.split(), status=2).messages


def test_the_folder_follows_the_name_the_keys_and_the_rank(tmp_path):
    def folder(*flags, **env):
        return str(
            Path(dry_run("-b", "7.1", *flags, env=env).facts["Folder"]).relative_to(tmp_path)
        )

    job = {"SLURM_PROCID": 3, "SLURM_NTASKS": 4}
    assert folder("-n", "vcopy") == "workloads/vcopy/MI300X"
    assert folder("-n", "vcopy", **job) == "workloads/vcopy/3"
    assert folder("-n", "vcopy", "-d", "out/%gpumodel%/%env{STEP}%", STEP="one") == "out/MI300X/one"
    assert folder("-d", "out/rank%rank%", **job) == "out/rank3"
    assert folder("-d", "out", **job) == "out/3"


def test_without_a_gpu_a_dry_run_plans_and_a_run_says_why_not():
    no_gpu = {"WAVEPROF_SYSTEM_ROOT": "/nonexistent", "CUDA_VISIBLE_DEVICES": "-1"}
    planned = waveprof("profile", "--dry-run", "--", "true", env=no_gpu)
    assert "no GPU was found" in planned.stderr and "Passes: 12" in planned.stdout
    assert "no AMD or NVIDIA GPU" in waveprof("profile", "--", "true", env=no_gpu, status=1).stderr
    assert list(Path().iterdir()) == []


def test_listings_need_no_program():
    assert "launch_stats" in waveprof("profile", "--list-sets", "--gpu-arch", "gfx90a").stdout
    assert "17.1" in waveprof("profile", "--list-available-metrics", "--gpu-arch", "gfx90a").stdout
    assert "l2_per_channel" in waveprof("profile", "--list-blocks", "gfx950").stdout
