"""Counters, PC sampling and thread trace under AMD's REAL rocprofiler-sdk and aqlprofile.

The null GPU's counters all read 0, and it gives no samples. These check the set-up, and that each
dispatch gets a value for each instance of a counter.
"""

import re

import pytest
from rocm.real.on_null_gpus import (
    ADD,
    SCALE,
    assert_nothing_is_missing,
    needs_sdk,
    on_machine,
    program,
    query,
    record,
)
from rocm.simulated import calls
from support import WAVEPROF, summary

pytestmark = needs_sdk

BESIDE_A_RADEON = ["gfx942", "gfx1100"]


def counted():
    """[(kernel, counter)] in the order of the dispatches."""
    return query(
        "SELECT kernel_name, counter_name FROM counters_collection ORDER BY dispatch_id, 2"
    )


def test_each_dispatch_has_each_instance_of_its_counters():
    record("--pmc", "SQ_WAVES", "GRBM_COUNT", "TCC_HIT", "TCC_MISS_sum", does="add 2 sync")
    instances = """SELECT DISTINCT counter_name, count(*) FROM pmc_events
        GROUP BY dispatch_id, counter_name ORDER BY 1"""
    # 8 dies, each with 4 shader engines and 16 channels of L2 cache
    assert query(instances) == [
        ("GRBM_COUNT", 8),
        ("SQ_WAVES", 32),
        ("TCC_HIT", 128),
        ("TCC_MISS_sum", 1),
    ]
    assert len(counted()) == 8
    assert_nothing_is_missing()


def test_filters_groups_and_pauses_choose_what_is_counted():
    groups = ["--pmc-group", "SQ_WAVES", "--pmc-group", "GRBM_COUNT"]
    does = "pause add 5 resume scale add 3 sync"
    record(*groups, "--kernel-include-regex", "add", does=does)
    assert counted() == [(ADD, "SQ_WAVES"), (ADD, "GRBM_COUNT"), (ADD, "SQ_WAVES")]


@pytest.mark.parametrize("gpus", [["gfx942"], BESIDE_A_RADEON], ids=str)
def test_a_level_and_its_sum_over_cycles_are_both_counted(gpus):
    flags = ["--pmc", "SQ_INST_LEVEL_VMEM", "--pmc", "SQ_INST_LEVEL_VMEM_ACCUM"]
    record(*flags, does="scale sync", gpus=gpus)
    assert counted() == [(SCALE, "SQ_INST_LEVEL_VMEM"), (SCALE, "SQ_INST_LEVEL_VMEM_ACCUM")]


def test_a_counter_that_the_other_chip_lacks_is_a_counted_loss():
    does = "add 1 sync device 1 scale sync"
    result = record("--pmc", "TCC_HIT", does=does, gpus=BESIDE_A_RADEON)
    assert "no counter TCC_HIT" in result.stderr
    assert (counted(), calls("kernels")) == ([(ADD, "TCC_HIT")], {ADD: 1, SCALE: 1})
    assert summary("capture")["loss"]["dispatches_without_counters"] == 1


def test_a_set_that_only_the_sdk_can_refuse_is_reported_and_counted():
    too_many = {"WAVEPROF_COUNTERS": "TCC_HIT,TCC_MISS,TCC_REQ,TCC_READ,TCC_WRITE"}
    assert "do not fit one pass" in record(does="add 2 sync", env=too_many).stderr
    assert summary("capture")["loss"]["dispatches_without_counters"] == 2


@pytest.mark.parametrize(
    "gpus", [["gfx908"], ["gfx90a"], ["gfx942"], ["gfx950"], BESIDE_A_RADEON], ids=str
)
def test_profile_gets_values_in_every_default_pass(gpus):
    """In one run, with a dispatch for each pass."""
    flags = ["--no-roof", "--iteration-multiplexing", "kernel", "-d", "workload"]
    command = [WAVEPROF, "profile", *flags, *program("add 20 sync")]
    plan = on_machine(*command[:2], "--dry-run", *command[2:], gpus=gpus).stdout
    planned = set(" ".join(re.findall(r"counters: (.*)", plan)).split())
    on_machine(*command, gpus=gpus)
    collected = query("SELECT DISTINCT counter_name FROM counters_collection", "workload")
    assert "GRBM_GUI_ACTIVE" in planned
    assert {re.sub(r"\[\d+\]", "[]", name) for (name,) in collected} >= planned
    assert not any(summary("workload")["loss"].values())


def test_the_listing_has_the_counters_and_kinds_of_sampling():
    listing = on_machine(WAVEPROF, "record", "-L").stdout
    assert "GPU 0: AMD MI300X (gfx942)" in listing and "SQ_WAVES" in listing
    assert "stochastic: unit cycles, interval 256 to 2147483648, a power of two" in listing


def test_the_self_test_sees_the_launches_and_notices_that_no_waves_ran():
    result = on_machine(WAVEPROF, "doctor", "--self-test", status=None)
    (line,) = re.findall(r".*GPU self-test.*", result.stdout)
    assert line.startswith("broken") and "SQ_WAVES" in line


def test_counters_over_time_start_in_a_process_of_their_own():
    result = record("--gpu-counters", does="add 20 sync sleep 1500 add 20 sync")
    assert calls("kernels") == {ADD: 40}
    if "CAP_PERFMON" in result.stderr:
        pytest.skip("needs CAP_PERFMON")
    assert "waveprof" not in result.stderr


@pytest.mark.parametrize("visible", ["0,1", "1"])
@pytest.mark.parametrize(
    "flags",
    [["--pc-sampling"], ["--pc-sampling-method", "host_trap"], ["--att"], ["--pmc", "SQ_WAVES"]],
    ids=str,
)
def test_each_service_starts_pauses_and_ends_on_the_visible_gpus(flags, visible):
    options = {"gpus": ["gfx942", "gfx942"], "env": {"ROCR_VISIBLE_DEVICES": visible}}
    result = record(*flags, does="add 2 sync pause scale sync resume add 1 sync", **options)
    assert result.stdout == "finished\n" and "cannot" not in result.stderr
    assert calls("kernels") == {ADD: 3}
    assert_nothing_is_missing()
