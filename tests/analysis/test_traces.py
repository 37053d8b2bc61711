"""rocprofv3's own output as analyze's input: counters and PC samples."""

import re
import shutil
import sqlite3
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from analysis.workloads import analyze, dispatch, metric, read_csv, wide, write_csv

AGENT = {
    "Node_Id": 1,
    "Logical_Node_Id": 1,
    "Agent_Type": "GPU",
    "Cu_Count": 228,
    "Name": "gfx942",
    "Product_Name": "AMD Instinct MI300A",
}


def simulated_pass(folder, counter, values):
    rows = [
        {
            "Correlation_Id": number,
            "Dispatch_Id": number,
            "Agent_Id": "Agent 1",
            "Queue_Id": 1,
            "Process_Id": 7,
            "Thread_Id": 7,
            "Grid_Size": 1024,
            "Kernel_Id": 1,
            "Kernel_Name": "copy",
            "Workgroup_Size": 256,
            "Counter_Name": counter,
            "Counter_Value": value,
            "Start_Timestamp": 1000 * number,
            "End_Timestamp": 1000 * number + 500,
        }
        for number, value in enumerate(values, start=1)
    ]
    write_csv(f"{folder}/7_counter_collection.csv", rows)
    write_csv(f"{folder}/7_agent_info.csv", [AGENT])


def test_passes_of_rocprofv3_are_joined():
    simulated_pass("out/pmc_1", "TCC_HIT", [10, 50])
    simulated_pass("out/pmc_2", "TCC_MISS_sum", [30, 10])
    assert metric("out", "l2.hit_rate") == {
        "Avg": 60,
        "Min": 25,
        "Max": 500 / 6,
        "Peak": 100,
        "Pct of Peak": 60,
    }
    assert metric("out", "dram.peak_bandwidth")["Avg"] == pytest.approx(5324.8)
    result = analyze("out")
    assert "table of chips (MI300A)" in result.stderr
    assert re.search(r"L2 Cache Hit Rate +60.00", result.stdout)
    assert re.search(r"TCC_HIT +30.00 +10.00 +50.00", result.stdout)
    assert "N/A" not in result.stdout

    simulated_pass("out/pmc_2", "TCC_MISS_sum", [30])
    assert "pass 2 lacks 1 of 2 dispatches" in analyze("out").stderr


def test_recorded_counters(shared_data):
    folder = shared_data / "rocprofv3" / "pmc_gfx950_lds"
    rows = read_csv(folder / "hit_rate_counter_collection.csv")
    assert {row["Counter_Name"] for row in rows} == {"TCP_TOTAL_CACHE_ACCESSES_sum"}
    expected = fmean(float(row["Counter_Value"]) for row in rows)
    assert metric(folder, "l1.line_accesses")["Avg"] == pytest.approx(expected)

    folder = shared_data / "rocprofv3" / "pmc_mi250x_12pass"
    for path in folder.rglob("pmc_*/**/*_counter_collection.csv"):
        row = read_csv(path)[0]
        assert metric(folder, "counter." + row["Counter_Name"])["Avg"] == float(
            row["Counter_Value"]
        )


def write_samples(path, samples):
    write_csv(
        path,
        [
            {
                "Sample_Timestamp": number,
                "Exec_Mask": 2**32 - 1,
                "Dispatch_Id": 1,
                "Instruction": instruction,
                "Instruction_Comment": source,
                "Correlation_Id": 1,
                "Wave_Issued_Instruction": int(not reason),
                "Instruction_Type": "NO_INST",
                "Stall_Reason": reason or "OTHER_WAIT",
                "Wave_Count": 1,
            }
            for number, (instruction, source, reason) in enumerate(samples)
        ],
    )


def test_simulated_samples_in_a_workload():
    folder = wide([dispatch(SQ_WAVES=1)])
    assert "--pc-sampling" in analyze(folder, "-b", "21").stdout
    samples = [("s_waitcnt", "a.hip:7", "WAITCNT")] * 6 + [("v_add", "a.hip:7", "")] * 3
    write_samples(
        folder / "ps_file_pc_sampling_stochastic.csv", [*samples, ("s_endpgm", "a.hip:9", "")]
    )
    text = analyze(folder, "-b", "pc_sampling", "--pc-sampling-rows", 2).stdout
    assert re.search(r"6 +60.0% +50.0% +0 +6 +WAITCNT 100% +s_waitcnt +a.hip:7", text)
    assert re.search(r"9 +90.0% +50.0% +3 +6 +WAITCNT 67% +a.hip:7", text)
    assert "s_endpgm" not in text

    analyze(folder, "--output-format", "db", "--output-name", "out")
    rows = sqlite3.connect("out.db").execute(
        "SELECT instruction, count, count_issue, stall_reason FROM compute_pc_sampling_summary_view"
    )
    assert rows.fetchall()[:2] == [("s_waitcnt", 6, 0, '{"WAITCNT":6}'), ("v_add", 3, 3, "{}")]


@pytest.mark.parametrize("method", ["host_trap", "stochastic"])
def test_recorded_samples_by_source_line(shared_data, method):
    path = shared_data / "rocprofv3" / "manual_samples" / f"pc_sampling_{method}_debug.csv"
    expected = Counter(row["Instruction_Comment"] for row in read_csv(path))
    lines = analyze(path, "--pc-sampling-rows", 0).stdout.split("Source line\n")[1].splitlines()
    assert {line.split()[-1]: int(line.split()[0]) for line in lines} == expected


def test_a_workload_with_only_samples(shared_data):
    source = shared_data / "rocprofv3" / "pcsamp_gfx942_stochastic" / "ps_file_results.excerpt.json"
    folder = wide([dispatch()])
    Path(folder / "pmc_perf.csv").unlink()
    shutil.copyfile(source, folder / "42_ps_file_results.json")
    text = analyze(folder, "-k", 0).stdout
    assert re.search(r"vecCopy.*\n +1 sample", text)
    assert re.search(r"0x1f68 +s_waitcnt vmcnt\(0\)", text)
    assert "only blocks 0, 1 and 21" in analyze(folder, "-b", "2", status=1).stderr
