"""Recordings from a real H200, against arithmetic, torch.profiler and ncu on the same machine.
make_recordings.py makes them."""

import csv
import io
import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import by_name, summary, waveprof

RECORDINGS = Path(os.environ.get("WAVEPROF_RECORDINGS", Path(__file__).with_name("recordings")))
MEBIBYTE = 1 << 20
ELEMENTS = 1 << 26
ORDER = 2048


def calls(rows):
    return {row["name"].split("(")[0]: row["calls"] for row in rows}


def analyze(name, *flags):
    return waveprof("analyze", "-p", RECORDINGS / name, *flags).stdout


def query(name, statement):
    output = waveprof("query", RECORDINGS / name, "-f", "csv", "-q", statement).stdout
    return list(csv.reader(io.StringIO(output)))[1:]


def metrics(name, *flags):
    """Averages by table and metric."""
    cells = csv.DictReader(io.StringIO(analyze(name, "--output-format", "cells", *flags)))
    return {
        (cell["metric_id"].rsplit(".", 1)[0], cell["metric"]): float(cell["value"])
        for cell in cells
        if cell["column"] == "Avg" and cell["value"]
    }


def counters(workload):
    """Values by kernel and counter, for a workload with one dispatch of each kernel."""
    return {
        (row["Kernel_Name"].split("(")[0], row["Counter_Name"]): float(row["Counter_Value"])
        for path in (RECORDINGS / workload).glob("results_*.csv")
        for row in csv.DictReader(path.read_text().splitlines())
    }


def ncu_counters(name):
    lines = [line for line in (RECORDINGS / name).read_text().splitlines() if line[:1] == '"']
    return {
        (row["Kernel Name"].split("(")[0], row["Metric Name"]): float(
            row["Metric Value"].replace(",", "")
        )
        for row in csv.DictReader(lines)
    }


def test_a_timeline_has_every_kernel_copy_and_allocation():
    found = summary(RECORDINGS / "timeline")
    assert calls(found["kernels"]) == {"scale": 10, "in_graph": 12, "from_worker": 5}
    assert {row["name"]: row["bytes"] for row in found["copies"]} == {
        "MEMORY_COPY_HOST_TO_DEVICE": MEBIBYTE,
        "MEMORY_COPY_DEVICE_TO_DEVICE": MEBIBYTE,
        "MEMORY_COPY_DEVICE_TO_HOST": MEBIBYTE,
        "MEMORY_SET": 2 * MEBIBYTE,
    }
    assert (found["allocations"], found["allocated_bytes"]) == (2, 2 * MEBIBYTE)
    assert calls(found["api"])["cudaGraphLaunch"] == 4
    assert found["complete"] and found["loss"] == {}


def test_gpu_work_is_tied_to_the_range_that_launched_it():
    found = summary(RECORDINGS / "timeline")
    work = {row["name"].split("(")[0]: row["total_ns"] for row in found["kernels"]}
    ranges = by_name(found["ranges"])
    for name, kernel in (("compute", "scale"), ("replay", "in_graph"), ("worker", "from_worker")):
        assert ranges[name]["gpu_ns"] == work[kernel]


def test_kernels_know_their_thread_and_start_soon_after_their_call():
    rows = query(
        "timeline",
        "select k.name, k.tid = k.pid, min(k.start - call.start) between 0 and 1e6"
        " from kernels k join regions call using (stack_id) group by 1, 2",
    )
    assert rows == [
        ["from_worker(float*)", "0", "1"],
        ["in_graph(float*)", "1", "1"],
        ["scale(float*)", "1", "1"],
    ]


def test_selected_regions_follow_cuda_profiler_start_and_stop():
    assert calls(summary(RECORDINGS / "selected")["kernels"]) == {"selected": 1}


def test_a_killed_program_keeps_its_kernels_up_to_the_last_flushes():
    found = summary(RECORDINGS / "killed")
    assert calls(found["api"])["cudaLaunchKernel"] == 300
    assert 300 - 4 - 200 // 5 <= calls(found["kernels"])["spin"] < 300  # 4 queued, 5 ms each
    assert not found["complete"]


def test_kernels_still_queued_at_exit_are_waited_for():
    found = summary(RECORDINGS / "returned")
    assert calls(found["kernels"]) == {"spin": 300}
    assert found["kernels"][0]["min_ns"] == pytest.approx(5e6, rel=0.01)


def test_pytorch_kernels_agree_with_torch_profiler():
    ours = by_name(summary(RECORDINGS / "train")["kernels"])
    theirs = json.loads((RECORDINGS / "train-by-torch.json").read_text())
    assert {name: row["calls"] for name, row in ours.items()} == {
        name: row["calls"] for name, row in theirs.items()
    }
    assert sum(row["total_ns"] for row in ours.values()) == pytest.approx(
        sum(row["total_ns"] for row in theirs.values()), rel=0.03
    )


def test_operators_of_both_passes_get_their_kernels():
    operators = by_name(summary(RECORDINGS / "train")["calls"])
    assert operators["Optimizer.step#AdamW.step"]["calls"] == 10
    assert operators["aten::linear"]["gpu_ns"] > 0
    assert operators["AddmmBackward0"]["gpu_ns"] > operators["aten::addmm"]["gpu_ns"]
    listing = analyze("operators", "--list-torch-operators")
    assert re.search(r" AddmmBackward0\n.* aten::mm\n.*gemm", listing)


def test_instructions_and_flops_equal_ncus():
    ours = counters("textbook")
    theirs = ncu_counters("textbook-by-ncu.csv") | ncu_counters("flops-by-ncu.csv")
    exact = {key: value for key, value in theirs.items() if key[1].startswith("smsp__")}
    assert len(exact) == 16
    assert {key: ours[key] for key in exact} == exact


@pytest.mark.parametrize("kernel", ["triad", "gemm_naive", "gemm_tiled"])
def test_dram_bytes_are_within_3_percent_of_ncus(kernel):
    def total(values):
        return values[kernel, "dram__bytes_read.sum"] + values[kernel, "dram__bytes_write.sum"]

    theirs = total(ncu_counters("textbook-by-ncu.csv"))
    assert total(counters("textbook")) == pytest.approx(theirs, rel=0.03)


@pytest.mark.parametrize(
    ("dispatch", "flops", "read", "written", "limit"),
    [
        (1, 2 * ELEMENTS, 8 * ELEMENTS, 4 * ELEMENTS, "Memory-bound: HBM"),
        (2, 2 * ORDER**3, 8 * ORDER**2, 4 * ORDER**2, "Memory-bound: L1 cache"),
        (3, 2 * ORDER**3, 8 * ORDER**2, None, "Compute-bound"),
        (4, 1024**3, 0, 4 * 1024**2, "Memory-bound: Shared memory"),
    ],
    ids=["triad", "naive", "tiled", "conflicts"],
)
def test_textbook_kernels_match_arithmetic(dispatch, flops, read, written, limit):
    values = metrics("textbook", "-d", dispatch)
    assert values["11.3", "F32"] == flops
    assert values["17.2", "Read"] == pytest.approx(read, rel=0.01, abs=MEBIBYTE / 4)
    # Some of what is written is still in the L2 when the kernel ends.
    assert written is None or values["16.3", "Written to L2"] == written
    assert limit in analyze("textbook", "-d", dispatch)


def test_a_32_way_bank_conflict_costs_31_cycles():
    conflicts = metrics("textbook", "-d", 4)["12.2", "Bank Conflicts/Access"]
    assert conflicts == pytest.approx(31, rel=0.01)


def test_warp_states_add_up():
    states = [v for (table, _), v in metrics("textbook", "-d", 2).items() if table == "7.3"]
    assert sum(states) == pytest.approx(100, rel=0.03)


@pytest.mark.parametrize(("name", "flags"), [("multiplexed", ()), ("replayed-program", ("-d", 1))])
def test_other_ways_to_take_several_passes_agree(name, flags):
    expected = metrics("textbook", "-d", 1)
    values = metrics(name, *flags)
    assert values["10.1", "Total"] == expected["10.1", "Total"]
    for key in (("17.2", "Total"), ("17.3", "Sectors")):
        assert values[key] == pytest.approx(expected[key], rel=0.03)


def test_filters_choose_what_is_measured_and_the_rest_is_still_traced():
    measured = query(
        "filtered",
        "select kernel_name, count(*), cast(max(value) as integer) from counters_collection"
        " where counter_name = 'smsp__inst_executed.sum' group by 1",
    )
    assert measured == [["from_worker(float*)", "2", "9"], ["scale(float*)", "2", "98304"]]
    found = summary(RECORDINGS / "filtered")
    assert calls(found["kernels"]) == {"scale": 10, "in_graph": 12, "from_worker": 5}
    assert found["loss"] == {"graph_launches_without_counters": 4}


def samples_by_opcode(listing):
    samples = Counter()
    for count, opcode in re.findall(r"^ +([\d,]+) .* 0x\w+ +(?:@\S+ )?(\w+)", listing, re.M):
        samples[opcode] += int(count.replace(",", ""))
    return samples


def test_pc_samples_find_the_hot_instruction_and_obey_pause():
    listing = analyze("pc-samples", "-b", "21", "--pc-sampling-rows", "0")
    samples = samples_by_opcode(listing)
    assert samples["FFMA"] >= max(100, 0.8 * samples.total())
    assert "selected(" in listing and "before(" not in listing and "after(" not in listing
    source = Path(__file__).with_name("programs") / "regions.cu"
    hot = next(n for n, text in enumerate(source.read_text().splitlines(), 1) if "hot line" in text)
    assert re.search(rf"Source line\n.* 9\d\.\d% .*regions\.cu:{hot}\n", listing)


# The launcher was killed here, so reading the capture is what disassembles its cubin.
def listing_of_raw_capture(path):
    command = ("analyze", "-p", RECORDINGS / "pc-samples-raw", "-b", "21")
    return waveprof(*command, "--pc-sampling-rows", "0", env={"PATH": path}).stdout


def test_sass_and_lines_come_from_nvdisasm(tmp_path):
    nvdisasm = tmp_path / "nvdisasm"  # SIMULATED: prints a listing with one instruction
    nvdisasm.write_text(
        "#!/bin/sh\nprintf '%s\\n' '\t.section\t.text._Z8selectedPff,\"ax\",@progbits' "
        "'\t//## File \"/src/my kernel.cu\", line 42' '  /*0170*/  @!P0 FFMA R5, R5, R4, 1 ;'\n"
    )
    nvdisasm.chmod(0o755)
    listing = listing_of_raw_capture(tmp_path)
    assert re.search(r"0x170 +@!P0 FFMA R5, R5, R4, 1 +my kernel.cu:42", listing)


@pytest.mark.skipif(not shutil.which("nvdisasm"), reason="nvdisasm is not installed")
def test_the_real_nvdisasm_is_understood():
    samples = samples_by_opcode(listing_of_raw_capture(os.environ["PATH"]))
    assert samples["FFMA"] >= 0.8 * samples.total() > 0


def test_a_failing_nvdisasm_leaves_a_note(tmp_path):
    (tmp_path / "nvdisasm").symlink_to(shutil.which("false"))
    result = waveprof("summary", RECORDINGS / "pc-samples-raw", env={"PATH": tmp_path})
    assert "PC samples lack SASS" in result.stdout


def test_a_monitor_keeps_a_slow_token_with_its_cause_and_the_steps_after_it():
    result = waveprof("report", RECORDINGS / "monitored", "--json")
    top = json.loads(result.stdout)["findings"][0]
    assert top["rule"] == "slow-steps" and "compact_the_cache (monitored.py:1" in top["evidence"]
    assert 500e6 <= top["end_ns"] - top["start_ns"] < 550e6
    found = summary(RECORDINGS / "monitored")
    assert found["complete"] and found["steps"]["found_by"] == "repetition"
    assert "lm_head" in [row["name"].split()[0] for row in found["modules"]]
