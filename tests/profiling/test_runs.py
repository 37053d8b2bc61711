"""Whole profiles, on the SIMULATED AMD machine."""

import csv
import io
import shutil
import zlib
from collections import defaultdict
from pathlib import Path

import pytest
from profiling.dry_run import dry_run
from rocm.simulated import ADDITION, PROGRAM, ROCM, SUBTRACT, feed, running_program, simulate, write
from support import summary, waveprof

TWO_PASSES = ["-b", "17.1.2", "18.1", "10.1", "7.2", "--no-roof"]
CHANNELS = 128


def made_up_values(*flags):
    """Different values for every counter and channel that the selection needs."""
    values = {}
    for each in dry_run(*flags).passes:
        for name in (name for names in each.counters for name in names):
            event = name.removesuffix("[]").removesuffix("_sum")
            base = zlib.crc32(event.encode()) % 1000 + 100
            values[event] = [
                base + index for index in range(CHANNELS if event.startswith("TCC") else 4)
            ]
            values.setdefault(event.removesuffix("_ACCUM"), [1])
    return values


def profile(
    *flags, selection=TWO_PASSES, does="2x launch addition launch subtract", env=None, **options
):
    env = {**feed(made_up_values(*selection)), **(env or {})}
    return simulate("profile", "-d", "w", *selection, *flags, does=does, env=env, **options)


def results():
    """{(dispatch, kernel): {counter: value}}, over all passes."""
    dispatches = defaultdict(dict)
    for path in Path("w").glob("results_*.csv"):
        for row in csv.DictReader(path.open()):
            key = int(row["Dispatch_ID"]), row["Kernel_Name"]
            dispatches[key][row["Counter_Name"]] = float(row["Counter_Value"])
    return dict(dispatches)


def expected_counters(selection):
    values = made_up_values(*selection)
    expected = {}
    for name in (
        name for each in dry_run(*selection).passes for names in each.counters for name in names
    ):
        if name.endswith("[]"):
            expected |= {
                f"{name[:-2]}[{index}]": value for index, value in enumerate(values[name[:-2]])
            }
        else:
            expected[name] = sum(values[name.removesuffix("_sum")])
    return expected


def cells(workload, *flags):
    text = waveprof("analyze", "-p", workload, "--output-format", "cells", *flags).stdout
    return {
        (row["metric_id"], row["metric"], row["column"]): row["value"]
        for row in csv.DictReader(io.StringIO(text))
    }


def test_a_full_profile_holds_the_counters_that_were_fed_in():
    profile(selection=[])
    expected = expected_counters([])
    assert results() == {(1, ADDITION): expected, (2, ADDITION): expected, (3, SUBTRACT): expected}
    assert len(list(Path("w/perfmon").glob("pmc_perf_*.yaml"))) == 12
    assert {path.name for path in Path("w").iterdir() if not path.name.startswith("results_")} == {
        "captures",
        "perfmon",
        "profiling_config.yaml",
        "roofline.csv",
        "sysinfo.csv",
    }

    hits, misses = (sum(made_up_values()[name]) for name in ("TCC_HIT", "TCC_MISS"))
    (hit_rate,) = [
        value for (id, _, column), value in cells("w").items() if (id, column) == ("17.1.2", "Avg")
    ]
    assert float(hit_rate) == pytest.approx(100 * hits / (hits + misses))


def test_a_real_recording_fed_through_the_collector_analyzes_as_it_did(shared_data):
    original = shared_data / "compute/mi300x-vcopy-rocpd/workload"
    values, channels = {}, defaultdict(dict)
    for row in csv.DictReader((original / "pmc_perf.csv").open()):
        dispatch, value = int(row["Dispatch_ID"]), row["Counter_Value"]
        name, _, channel = row["Counter_Name"].rstrip("]").partition("[")
        if channel:
            channels[name, dispatch][int(channel)] = value
        else:
            values[name.removesuffix("_sum"), dispatch] = [value]
    for key, by_channel in channels.items():
        values[key] = [by_channel[channel] for channel in sorted(by_channel)]
    simulate("profile", "-d", "w", "--no-roof", does="3x launch vecCopy", env=feed(values))

    # These blocks depend neither on durations nor on a sum that was read apart from its channels.
    blocks = ["-b", "6", "10", "13.2", "15", "16.3", "18.1", "18.2"]
    ours, theirs = cells("w", *blocks), cells(original, *blocks)
    compared = [key for key, value in theirs.items() if value and "BW" not in key[1]]
    assert len(compared) > 400
    assert {key: ours.get(key) for key in compared} == {key: theirs[key] for key in compared}


@pytest.mark.parametrize("flags", [[], ["--no-native-tool"]])
def test_threads_that_launch_at_once_get_the_same_counters(flags):
    selection = ["-b", "7.1"]
    profile(*flags, selection=selection, does="threads 4")
    assert list(results().values()) == [expected_counters(selection)] * 2000


@pytest.mark.parametrize("flags", [[], ["--iteration-multiplexing"], ["--torch-trace"]])
def test_the_captures_are_analysed_and_give_what_the_results_files_give(flags):
    profile(*flags, selection=["--no-roof"], does="operator aten::add 24x launch addition")
    shutil.copytree("w", "files", ignore=shutil.ignore_patterns("captures"))
    for path in Path("w").glob("results_*"):
        path.unlink()
    assert len(cells("w")) > 1000
    assert cells("w") == cells("files")
    listings = ["--list-stats", *(["--list-torch-operators"] if "--torch-trace" in flags else [])]
    assert (
        waveprof("analyze", "w", *listings).stdout == waveprof("analyze", "files", *listings).stdout
    )
    assert summary("w")["kernels"] == summary("files")["kernels"]


def test_a_damaged_capture_gives_way_to_its_results_file():
    profile()
    expected = cells("w")
    for path in Path("w/captures/pmc_perf_1").glob("*.part"):
        path.write_bytes(path.read_bytes()[:-60])
    assert "reading results_pmc_perf_1.csv instead" in waveprof("analyze", "w").stderr
    assert cells("w") == expected


def test_sysinfo_comes_from_the_kernel_driver():
    profile()
    (row,) = csv.DictReader(Path("w/sysinfo.csv").open())
    expected = """
        gpu_model=MI300X gpu_series=MI300 gpu_arch=gfx942 gpu_chip_id=29857 cu_per_gpu=304
        se_per_gpu=32 sqc_per_gpu=160 max_waves_per_cu=32 num_xcd=8 total_l2_chan=128
        num_memory_channels=128 gpu_l1=32 gpu_l2=4096 max_sclk=2100 max_mclk=1300
        compute_partition=SPX rocm_version=7.0.0-simulated
    """
    assert dict(pair.split("=") for pair in expected.split()).items() <= row.items()


def test_kernel_and_iteration_filters():
    does = "4x launch addition 4x launch subtract launch divide"
    profile("-k", "addition", "divide", "--kernel-iteration-range", "1", "3:4", does=does)
    assert [name for _, name in sorted(results())] == [ADDITION] * 3 + ["divide_kernel(float*)"]
    assert "check -k" in profile("-k", "nothing", "--overwrite", status=1).stderr


def test_torch_trace_names_the_operator_behind_each_kernel():
    profile("--torch-trace", does="operator aten::add launch subtract")
    rows = csv.DictReader(Path("w/results_pmc_perf_0.csv").open())
    operators = {row["Kernel_Name"]: row["Operator"] for row in rows}
    assert operators == {ADDITION: "aten::add", SUBTRACT: ""}


def test_multiplexing_takes_turns_for_each_kernel_in_one_run():
    first, second = (set(each.counters[0]) for each in dry_run(*TWO_PASSES).passes)
    profile(
        "--iteration-multiplexing",
        does="on-run 2 exit 9 launch addition launch subtract "
        "launch addition grid 512 launch addition",
    )
    only_in_first = next(name for name in first - second if "[" not in name)
    assert [only_in_first in counters for _, counters in sorted(results().items())] == [
        True,
        True,
        False,
        True,
    ]
    assert Path("runs").read_text() == "."


def test_a_failed_pass_keeps_the_finished_ones_and_the_same_command_resumes():
    does = "launch addition on-run 2 exit 7"
    failed = profile(does=does, status=7)
    assert "pass 2 of 2 failed" in failed.stderr and "exited with status 7" in failed.stderr
    first = Path("w/results_pmc_perf_0.csv").read_text()

    assert "unfinished profile of another" in profile(does="launch subtract", status=1).stderr
    resumed = profile(does=does)
    assert "resuming: 1 of 2" in resumed.stderr and "differ" not in resumed.stderr
    assert Path("runs").read_text() == "..."
    assert Path("w/results_pmc_perf_0.csv").read_text() == first
    assert results() == {(1, ADDITION): expected_counters(TWO_PASSES)}


def test_a_killed_pass_is_named():
    assert "signal 9" in profile(does="launch addition kill", status=137).stderr


def test_dispatches_are_matched_whatever_their_order():
    result = profile(does="on-run 1 launch addition launch subtract on-run 2 launch addition")
    assert "differ" not in result.stderr
    expected = expected_counters(TWO_PASSES)
    assert results() == {(1, ADDITION): expected, (2, SUBTRACT): expected}


def test_passes_whose_dispatches_differ_are_reported():
    messages = profile(does="launch addition on-run 2 launch addition").stderr
    assert (
        f"{ADDITION} (grid 1048576, workgroup 256) ran 2 times, and 1 in the first pass" in messages
    )
    assert "--iteration-multiplexing" in messages


def test_a_finished_workload_is_replaced_only_on_request_and_other_files_stay():
    profile()
    write("w/notes.txt", "mine")
    assert "--overwrite" in profile(status=1).stderr
    before = results()
    profile("--overwrite", does="exit 9", status=9)
    assert results() == before
    profile("--overwrite", selection=["-b", "7.1"])
    assert [path.name for path in Path("w").glob("results_*")] == ["results_pmc_perf_0.csv"]
    assert Path("w/notes.txt").read_text() == "mine"


def test_problems_that_can_be_known_come_before_the_run():
    does = "on-run 1 exit 9"
    missing = simulate("profile", "-b", "10.1", does=does, status=1)
    assert "has no counter 'SQ_" in missing.stderr
    no_device = profile(does=does, env={"WAVEPROF_SYSTEM_ROOT": without_device()}, status=1)
    assert "/dev/kfd" in no_device.stderr and "render" in no_device.stderr
    assert not Path("runs").exists()


def without_device():
    root = Path("no-device")
    root.mkdir()
    (root / "sys").symlink_to(Path("machine/sys").resolve())
    return root.resolve()


def test_metrics_whose_counters_the_driver_lacks_are_left_out():
    values = made_up_values(*TWO_PASSES)
    del values["SQ_INSTS_BRANCH"]
    result = simulate("profile", "-d", "w", *TWO_PASSES, does="launch addition", env=feed(values))
    assert "1 metrics are left out" in result.stderr and "SQ_INSTS_BRANCH" in result.stderr
    assert "SQ_INSTS_SALU" in results()[1, ADDITION]


def test_ceilings_are_measured_once_for_a_device():
    assert "measuring" in profile(selection=["--roof-only"]).stderr
    (row,) = csv.DictReader(Path("w/roofline.csv").open())
    # The simulator's rule: 8 units for each of 304 * 2 * 256 threads in a microsecond.
    assert float(row["HBMBw"]) == float(row["MFMABF16Flops"]) == pytest.approx(1245.18)
    assert (row["device"], float(row["MFMAF4Flops"])) == ("0", 0)
    assert "measuring" not in profile("--overwrite", selection=["--roof-only"]).stderr
    again = simulate("profile", "--bench-only", "-d", "w")
    assert "measuring" in again.stderr and "HBMBw" in again.stdout
    assert results()


def amd_rocprofv3():
    """Stands in for AMD's command, which only turns flags into its tool library's variables."""
    script = f"""#!/bin/bash
while [ "$1" != -- ]; do
  case "$1" in
    -d) export ROCPROF_OUTPUT_PATH="$2/pass_1" ;;
    -i) export ROCPROF_COUNTERS="pmc: $(sed -n '3,$s/ *- //p' "$2" | xargs)" ;;
    -E) export ROCPROF_EXTRA_COUNTERS_CONTENTS="$(cat "$2")" ;;
  esac
  shift
done
export ROCPROF_COUNTER_COLLECTION=1 LD_PRELOAD={ROCM}/lib/rocprofiler-sdk/librocprofiler-sdk-tool.so
exec "${{@:2}}"
"""
    write("amd/rocprofv3", script).chmod(0o755)
    return {"ROCPROF": Path("amd/rocprofv3").resolve()}


@pytest.mark.parametrize("flags, env", [(["--no-native-tool"], dict), ([], amd_rocprofv3)])
def test_the_output_of_amds_tools_is_imported(flags, env):
    selection = [*TWO_PASSES[:-1], "12.2", "--no-roof"]
    profile(*flags, selection=selection, does="2x launch addition", env=env())
    expected = expected_counters(selection)
    assert any(name.endswith("_ACCUM") for name in expected)
    assert [counters for _, counters in sorted(results().items())] == [expected, expected]
    assert not Path("w/out").exists()


def test_definitions_for_rocm_6_go_on_from_the_block_map_of_its_own():
    """ROCm 6 parses the two texts as one, so each of ours must be a key that starts a line."""
    write("rocm6/.info/version", "6.4.0-47\n")
    tool = ROCM / "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so"
    selection = ["-b", "12.2", "18.1", "--no-roof"]
    env = {"ROCM_PATH": Path("rocm6").resolve()}
    profile("--rocprofiler-sdk-tool-path", tool, selection=selection, env=env)
    defined = set()
    for path in Path("w/perfmon").glob("counter_def_*.yaml"):
        for line in path.read_text().splitlines():
            name, _, definition = line.partition(": ")
            assert definition.startswith("{") and "architectures: {gfx942: {expression: " in line
            defined.add(name.strip('"'))
    derived = {name for name in expected_counters(selection) if name.endswith(("]", "_ACCUM"))}
    assert defined == derived and len(derived) > CHANNELS


def test_beside_amds_tool_ours_counts_and_leaves_sampling_to_it():
    tool = ROCM / "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so"
    result = profile(
        "--experimental",
        "--pc-sampling",
        "--rocprofiler-sdk-tool-path",
        tool,
        does="launch addition sync",
    )
    assert "no PC samples" not in result.stderr
    assert "s_nop 0" in waveprof("analyze", "-p", "w", "-b", "21").stdout
    assert results() == {(1, ADDITION): expected_counters(TWO_PASSES)}


def test_samples_alone_are_shown_by_analyze():
    simulate(
        "profile", "-d", "w", "--experimental", "--pc-sampling", does="4x launch addition sync"
    )
    assert Path("w/ps_file_results.json").exists()
    assert "WAITCNT" in waveprof("analyze", "-p", "w", "-b", "21").stdout.upper()


@pytest.mark.parametrize("older", [False, True])
def test_attaching_to_a_running_process(older, tmp_path):
    tools = tmp_path / "lib/rocprofiler-sdk"
    tools.mkdir(parents=True)
    library = (
        "rocprofiler-sdk/librocprofv3-attach.so" if older else "librocprofiler-sdk-rocattach.so"
    )
    for name in library, "rocprofiler-sdk/librocprofiler-sdk-tool.so":
        (tmp_path / "lib" / name).symlink_to(ROCM / "lib" / name)
    selection = ["-b", "7.1"]
    flags = [
        "--rocprofiler-sdk-tool-path",
        tools / "librocprofiler-sdk-tool.so",
        "--attach-duration-msec",
        50,
    ]
    with running_program({**feed(made_up_values(*selection)), "ROCP_TOOL_ATTACH": 1}) as program:
        profile(*flags, "--attach-pid", program.pid, selection=selection, does=None)
        assert program.poll() is None and not Path("attached").exists()
    expected = expected_counters(selection)
    assert results() and all(counters == expected for counters in results().values())


def test_a_process_without_attach_support_is_refused():
    with running_program({}) as program:
        result = profile("--attach-pid", program.pid, selection=["-b", "7.1"], does=None, status=1)
    assert "ROCP_TOOL_ATTACH=1" in result.stderr


def test_a_pass_that_catches_ctrl_c_is_not_finished():
    catches = f'trap "" INT; kill -INT $PPID; "{PROGRAM}" launch addition'
    result = simulate("profile", "-d", "w", *TWO_PASSES, "--", "sh", "-c", catches, status=1)
    assert "failed: the program was interrupted" in result.stderr
