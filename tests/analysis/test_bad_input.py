"""Damaged, partial and odd workloads. The counters are simulated."""

import random
import re
from pathlib import Path

import pytest
from analysis.workloads import EPOCH, analyze, dispatch, metric, per_pass, wide


def test_an_empty_value_says_why():
    folder = wide([dispatch(duration=0, TCC_HIT_sum=0, TCC_MISS_sum=0, TCC_REQ_sum=5)])
    result = analyze(folder, "-b", "17.3")
    assert re.search(r"17.3.0 +Bandwidth +N/A.*Duration is 0", result.stdout)
    assert re.search(r"17.3.2 +Read Req +N/A.*needs TCC_READ_sum", result.stdout)
    assert re.search(r"17.3.7 +Cache Hit +N/A.*l2.hits \+ l2.misses is 0", result.stdout)
    assert "0 in every dispatch: TCC_HIT_sum, TCC_MISS_sum" in result.stdout
    assert "1 of 1 dispatches have a duration of 0" in result.stderr
    assert (
        "17.3.2 has an empty cell: needs TCC_READ_sum"
        in analyze(folder, "--output-format", "cells").stderr
    )


def test_only_zero_counters_of_the_shown_tables_are_listed():
    folder = wide([dispatch(TCC_HIT_sum=0, TCC_MISS_sum=7, SQ_INSTS_VALU_ADD_F16=0, SQ_WAVES=4)])
    assert analyze(folder, "-b", "17.1").stdout.endswith("0 in every dispatch: TCC_HIT_sum\n")
    assert "every dispatch" not in analyze(folder, "-b", "17.1.5").stdout
    assert "dispatch: SQ_INSTS_VALU_ADD_F16, TCC_HIT_sum" in analyze(folder, "--all").stdout


def test_impossible_values_are_flagged():
    counters = {
        "TCP_GATE_EN1_sum": 10,
        "TCP_GATE_EN2_sum": 12,
        "SQ_INSTS_VALU": 1,
        "SQ_INSTS_MFMA": 3,
    }
    text = analyze(wide([dispatch(**counters)]), "-b", "16.1.2", "10.1.0").stdout
    assert re.search(r"Utilization +!120.00 .*impossible", text)
    assert re.search(r"VALU +!-2.00 .*impossible", text)


def test_counters_that_are_all_zero():
    stderr = analyze(wide([dispatch(GRBM_GUI_ACTIVE=0, SQ_WAVES=0)])).stderr
    assert "every counter is 0" in stderr
    assert "1 of 1 dispatches counted no active cycles" in stderr


@pytest.mark.parametrize("clock", ["", 0, 1700])
def test_a_missing_or_wrong_memory_clock_comes_from_the_table(clock):
    folder = wide([dispatch()], max_mclk=clock)
    assert metric(folder, "dram.peak_bandwidth")["Avg"] == pytest.approx(1638.4)
    assert "table of chips (MI210): max_mclk 1600" in analyze(folder).stderr
    corrected = metric(folder, "dram.peak_bandwidth", "--specs-correction", "max_mclk:1700")
    assert corrected["Avg"] == pytest.approx(1740.8)


def test_numbers_that_a_spreadsheet_changed():
    assert "thousands separator" in analyze(wide([dispatch()], max_sclk="1,700"), status=1).stderr
    times = {"Start_Timestamp": f"{EPOCH}.0", "End_Timestamp": f"{EPOCH + 1001}.0"}
    assert metric(wide([dispatch(**times)]), "kernel.duration")["Avg"] == 1001
    folder = wide([dispatch(TCC_HIT_sum=value) for value in ("", "inf", 4)])
    assert metric(folder, "l2.hits")["Avg"] == 4
    assert "no value for some dispatches (first: TCC_HIT_sum)" in analyze(folder).stderr
    stderr = analyze(per_pass([[dispatch(TCC_HIT_sum="#DIV/0!")]], "long"), status=1).stderr
    assert "results_pmc_perf_0.csv:2: expected a number in Counter_Value" in stderr


def test_an_unknown_chip():
    folder = wide([dispatch(SQ_INSTS_SALU=7)], gpu_arch="gfx1999")
    assert "no metrics for the chip 'gfx1999'" in analyze(folder, status=1).stderr
    assert "Top Kernels" in analyze(folder, "--list-stats").stdout
    assert metric(folder, "instructions.salu", "--specs-correction", "gpu_arch:gfx90a")["Avg"] == 7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-k 2", "there is no kernel 2; the ids run from 0 to 1"),
        ("-k name", "'name' is not a kernel id"),
        ("-d 0", "there is no dispatch 0; the ids run from 1 to 2"),
        ("--gpu-id 4", "there is no GPU 4; the only id is 0"),
        ("-b 8", "gfx90a has no block, table or metric '8'"),
        ("-b 2.1.99", "'2.1.99'"),
        ("-b 18.2.32", "the GPU has 32 channels"),
        ("-b l2.hitrate", "did you mean 'l2.hit_rate'?"),
        ("--explain nothing", "'nothing'"),
        ("--specs-correction max_slck:1", "did you mean 'max_sclk'?"),
        ("--specs-correction max_sclk:fast", "must be a number above 0"),
        ("-k ,", "expected a kernel id"),
        ("--cols 9", "columns run from 0 to 6"),
        ("-n per_thread", "not one of"),
        ("--tui", "--gui writes a page"),
        ("--gui --output-name workload/page", "never written to"),
        ("--output-format txt --output-name workload/report", "never written to"),
        ("--roofline-svg workload/roof.svg", "never written to"),
    ],
)
def test_bad_flags(flags, message):
    folder = per_pass([[dispatch("a", A=1), dispatch("b", A=1)]])
    assert message in analyze(folder, *flags.split(), status=2).stderr


def test_missing_parts():
    assert "does not exist" in analyze("nowhere", status=1).stderr
    Path("empty").mkdir()
    assert "empty" in analyze("empty", status=1).stderr
    folder = wide([dispatch()])
    (folder / "sysinfo.csv").unlink()
    assert "does not say which chip" in analyze(folder, status=1).stderr
    folder = wide([dispatch()])
    (folder / "pmc_perf.csv").write_text("Dispatch_ID,Kernel_Name\n")
    assert "no profiling data found" in analyze(folder, status=1).stderr


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz"])
def test_a_truncated_pass_leaves_a_partial_report(suffix):
    folder = per_pass([[dispatch(TCC_HIT_sum=3)], [dispatch(TCC_MISS_sum=1)]], suffix=suffix)
    path = folder / f"results_pmc_perf_1{suffix}"
    path.write_bytes(path.read_bytes()[:-30])
    assert path.name in analyze(folder).stderr
    assert metric(folder, "l2.hits")["Avg"] == 3


def test_damaged_files_never_crash():
    generator = random.Random(1)
    folder = wide([dispatch(f"k{i % 3}", GRBM_GUI_ACTIVE=9, TCC_HIT_sum=i) for i in range(9)])
    for _ in range(40):
        path = folder / generator.choice(["sysinfo.csv", "pmc_perf.csv"])
        original = path.read_text()
        start = generator.randrange(len(original))
        insert = generator.choice(["", "-", "9" * 30, "e308", '"', "\n", ",", "nan", "\0"])
        end = generator.choice([start, start + 3, len(original)])
        path.write_text(original[:start] + insert + original[end:])
        result = analyze(folder, "--all", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "workload" in result.stderr)
        path.write_text(original)


def test_the_workload_is_never_written_to():
    folder = wide([dispatch(TCC_HIT_sum=1)])

    def state():
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}

    before = state()
    for form in ("stdout", "txt", "csv", "db", "cells"):
        analyze(folder, "--output-format", form)
    assert state() == before
