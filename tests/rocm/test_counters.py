"""`record --pmc` under the SIMULATED rocprofiler-sdk."""

import csv
from collections import defaultdict
from pathlib import Path

import pytest
from rocm.simulated import ADDITION, SUBTRACT, feed, record, simulate, write
from support import summary, waveprof

FOUR_KERNELS = "launch addition launch subtract launch multiply launch divide"
LEVELS = {"SQ_LEVEL_WAVES": [3], "SQ_LEVEL_WAVES_ACCUM": [300]}
TCC = {f"TCC_{letter}": [1] for letter in "ABCDE"}


def counted():
    """[(kernel, {counter: value})], by dispatch."""
    waveprof("convert", "capture", "-f", "csv", "-d", "csv")
    dispatches = defaultdict(dict)
    for path in Path("csv").rglob("*counter_collection.csv"):
        for row in csv.DictReader(path.open()):
            key = int(row["Dispatch_Id"]), row["Kernel_Name"]
            dispatches[key][row["Counter_Name"]] = float(row["Counter_Value"])
    return [(name, values) for (_, name), values in sorted(dispatches.items())]


@pytest.mark.parametrize("keep_prefix", [False, True])
def test_two_passes_pivot_into_one_row_for_each_dispatch(keep_prefix):
    flags = ["--pmc", "SQ_WAVES", "--pmc", "GRBM_GUI_ACTIVE", "-f", "csv", "-d", "out"]
    simulate(*flags, does=FOUR_KERNELS, name="rocprofv3")
    assert {path.name for path in Path("out").glob("pass_*")} == {"pass_1", "pass_2"}
    waveprof("pivot", "-i", "out", "-o", "wide.csv", "--retain-agent-prefix", keep_prefix)
    rows = list(csv.DictReader(Path("wide.csv").open()))
    assert len(rows) == 4
    for row in rows:
        assert (float(row["SQ_WAVES"]), float(row["GRBM_GUI_ACTIVE"])) == (16384, 40000)
        assert (row["Agent_Id"], row["Queue_Id"]) == ("Agent 1" if keep_prefix else "1", "1")


def test_a_capture_of_two_passes_is_summed_up_as_one_run():
    flags = ["--pmc", "SQ_WAVES", "--pmc", "GRBM_GUI_ACTIVE"]
    shown = simulate("record", "-d", "capture", *flags, does="3x launch addition")
    found = summary("capture")
    assert [(row["name"], row["calls"]) for row in found["kernels"]] == [(ADDITION, 3)]
    assert len(found["gpus"]) == 1
    assert "2 passes are shown as one run" in shown.stderr
    assert counted() == [(ADDITION, {"SQ_WAVES": 16384, "GRBM_GUI_ACTIVE": 40000})] * 3


def test_groups_take_turns_in_one_run():
    flags = ["--pmc-group", "SQ_WAVES", "--pmc-group", "GPU_UTIL", "--pmc-group-interval", 2]
    record(*flags, does="5x launch addition")
    assert [list(values) for _, values in counted()] == [["SQ_WAVES"]] * 2 + [["GPU_UTIL"]] * 2 + [
        ["SQ_WAVES"]
    ]


def test_filters_choose_dispatches_and_a_pause_does_not_count():
    flags = [
        "--kernel-include-regex",
        "ion_k|sub|div",
        "--kernel-exclude-regex",
        r"^div\w",
        "--kernel-iteration-range",
        "[2,[4-5]]",
    ]
    does = "pause 3x launch addition resume " + " ".join(
        f"grid {size * 256} {FOUR_KERNELS}" for size in range(1, 5)
    )
    record("--pmc", "SQ_WAVES", *flags, does=does)
    assert counted() == [
        (name, {"SQ_WAVES": waves}) for waves in (8, 16) for name in (ADDITION, SUBTRACT)
    ]


def test_extra_definitions_reach_the_sdk():
    write(
        "extra.yaml",
        "rocprofiler-sdk:\n  counters:\n"
        "    - name: ALL_WAVES\n      expression: reduce(SQ_WAVES,sum)\n",
    )
    record("--pmc", "ALL_WAVES", "-E", "extra.yaml", does="launch addition")
    assert counted() == [(ADDITION, {"ALL_WAVES": 16384})]


def test_a_definition_that_the_sdk_would_not_survive_is_refused_before_the_run():
    write("extra.yaml", "- name: ALL_WAVES\n  expression: reduce(SQ_WAVE,sum)\n")
    result = record("--pmc", "ALL_WAVES", "-E", "extra.yaml", does="on-run 1 exit 9", status=1)
    assert "ALL_WAVES" in result.stderr and "definitions in extra.yaml" in result.stderr
    assert not Path("runs").exists()


def test_an_accumulated_counter_beside_a_gpu_that_lacks_it():
    env = {**feed(LEVELS), "SIMULATED_SECOND_GPU": "gfx1100"}
    record("--pmc", "SQ_LEVEL_WAVES_ACCUM", does="launch addition", env=env)
    assert counted() == [(ADDITION, {"SQ_LEVEL_WAVES_ACCUM": 300})]


def test_a_counter_that_cannot_be_accumulated_is_left_out():
    env = {"WAVEPROF_COUNTERS": "SQ_WAVES,NOTHING_ACCUM"}
    assert "no counter NOTHING_ACCUM" in record(does="launch addition", env=env).stderr
    assert counted() == [(ADDITION, {"SQ_WAVES": 16384})]


def test_a_counter_and_its_accumulated_form_need_a_pass_each():
    together = record("--pmc", *LEVELS, does="launch addition", env=feed(LEVELS), status=2)
    assert "--pmc SQ_LEVEL_WAVES_ACCUM --pmc SQ_LEVEL_WAVES" in " ".join(together.stderr.split())
    record(
        *(word for name in LEVELS for word in ("--pmc", name)),
        does="launch addition",
        env=feed(LEVELS),
    )
    assert counted() == [(ADDITION, {name: value for name, (value,) in LEVELS.items()})]


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["--pmc", "SQ_WAVE"], 1, "did you mean 'SQ_WAVES'?"),
        (["--pmc", *TCC], 2, "do not fit one pass"),
        (["--pmc", "SQ_WAVES", "--pc-sampling"], 2, "cannot share a run"),
        (["--pmc", "SQ_WAVES", "--replay-mode", "kernel"], 2, "cannot be replayed"),
        (["--pmc", "SQ_WAVES", "--pmc-group", "SQ_WAVES"], 2, "excludes"),
        (["--spm", "SQ_WAVES"], 2, "not collected"),
    ],
)
def test_problems_are_named_before_the_run(flags, status, message):
    assert message in record(*flags, does="on-run 1 exit 9", env=feed(TCC), status=status).stderr
    assert not Path("runs").exists()


def test_a_set_that_only_the_sdk_can_refuse_is_reported_and_counted():
    env = {**feed(TCC), "WAVEPROF_COUNTERS": ",".join(TCC)}
    result = record(does="2x launch addition", env=env, rejects=True)
    assert "do not fit one pass" in result.stderr
    assert summary("capture")["loss"]["dispatches_without_counters"] == 2


def test_a_failing_pass_stops_the_rest_and_keeps_what_came_before():
    flags = ["--pmc", "SQ_WAVES", "--pmc", "GPU_UTIL", "--pmc", "GRBM_GUI_ACTIVE"]
    result = record(*flags, does="on-run 2 exit 4 launch addition", status=4)
    assert "passes after 2 are not run" in result.stderr
    assert counted() == [(ADDITION, {"SQ_WAVES": 16384})]


def test_the_list_of_what_is_available():
    listing = simulate("--list-avail", name="rocprofv3").stdout
    assert "GPU 0: AMD MI300X (gfx942)" in listing
    assert "GPU_UTIL = reduce(GRBM_GUI_ACTIVE,sum)" in listing
    assert "stochastic: unit cycles, interval 256 to 2147483648, a power of two" in listing
