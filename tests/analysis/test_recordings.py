"""Recordings from real AMD GPUs, against the values that rocprof-compute computes from them."""

import math
import re
import shutil
import sqlite3

import pytest
from analysis.workloads import analyze, cells, lengthened, read_csv, write_csv

RUNS = {
    "mi100-vcopy": ["", "per_wave"],
    "mi200-mixbench": ["", "dispatch_10_20_30", "kernel_1", "per_cycle", "per_second", "per_wave"],
    "mi200-partial-sq-ta": [""],
    "mi200-roof-only": [""],
    "mi200-vcopy": [""],
    "mi300a-vcopy": [""],
    "mi300a-zero-duration": [""],
    "mi300x-vcopy": [""],
    "mi300x-vcopy-rocpd": ["", "dispatch_1"],
    "mi308x-monte-carlo": [""],
    "mi325x-torch-matmul": [
        *("", "dispatch_5_20_40", "kernel_0", "kernel_1_2"),
        *("per_cycle", "per_second", "per_wave"),
    ],
    "mi350-vcopy-passes": ["", "per_cycle"],
}
PER_DISPATCH = ("--averaging", "per-dispatch")


@pytest.fixture
def recordings(shared_data):
    return shared_data / "compute"


def flags_for(case, variant):
    kind, *numbers = variant.split("_")
    if kind == "dispatch":
        # The files' names count from 0, and this workload stores ids from 1.
        first_id = 1 if case == "mi300x-vcopy-rocpd" else 0
        return ["-d", *(int(number) + first_id for number in numbers)]
    return {"": [], "kernel": ["-k", *numbers], "per": ["-n", variant]}[kind]


def is_corrected(case, place, column, expected):
    """The faults of rocprof-compute that docs/analyze.md lists, where they show."""
    if place == "18.1.0":
        return case.startswith(("mi200", "mi300"))
    if place in ("17.2.1", "17.2.5"):
        return expected[place, "Max"] > 100
    if place in ("17.6.1", "17.6.6"):
        return expected[place, "Min"] < 0
    if case == "mi350-vcopy-passes":
        return place == "2.1.24" or (column == "Peak" and expected[place, column] == 0)
    return place == "3.1.39"


@pytest.mark.parametrize(("case", "variant"), [(c, v) for c in RUNS for v in RUNS[c]])
def test_every_finite_cell_matches(recordings, case, variant):
    rows = read_csv(recordings / case / f"expected{'_' if variant else ''}{variant}.csv")
    expected = {(row["metric_id"], row["column"]): float(row["value"] or "nan") for row in rows}
    found = cells(recordings / case / "workload", *PER_DISPATCH, *flags_for(case, variant))
    assert not expected.keys() - found.keys()
    wrong = {
        key: (value, found[key])
        for key, value in expected.items()
        if math.isfinite(value)
        and not (found[key] is not None and math.isclose(found[key], value, rel_tol=1e-6))
        and not is_corrected(case, *key, expected)
    }
    assert not wrong


def test_corrected_cells_have_the_right_values(recordings):
    folder = recordings / "mi300x-vcopy" / "workload"
    rates = []
    for row in read_csv(folder / "pmc_perf.csv"):
        hits = sum(float(row[f"TCC_HIT[{channel}]"]) for channel in range(128))
        misses = sum(float(row[f"TCC_MISS[{channel}]"]) for channel in range(128))
        rates.append(100 * hits / (hits + misses))
    assert cells(folder, *PER_DISPATCH)["18.1.0", "Avg"] == pytest.approx(sum(rates) / 3, rel=1e-12)

    found = cells(recordings / "mi325x-torch-matmul" / "workload", *PER_DISPATCH)
    assert found["17.6.1", "Min"] == found["17.6.6", "Min"] == 0
    assert found["17.2.1", "Max"] == found["17.2.5", "Max"] == 100


def query(folder, sql):
    analyze("-p", folder, "-b", "4", "--output-format", "db", "--output-name", "out")
    return sqlite3.connect("out.db").execute(sql).fetchall()


@pytest.mark.parametrize("case", RUNS)
def test_top_kernels(recordings, case):
    expected = read_csv(recordings / case / "expected_top_kernels.csv")
    text = analyze(recordings / case / "workload", "--list-stats", "--decimal", "4").stdout
    lines = text.split("\n\n")[0].splitlines()[2:]
    assert len(lines) == len(expected)
    for line, row in zip(lines, expected, strict=True):
        _, count, total, mean, median, _, name = line.split(None, 6)
        columns = ("Count", "Sum(ns)", "Mean(ns)", "Median(ns)")
        assert [float(number) for number in (count, total, mean, median)] == pytest.approx(
            [float(row[column]) for column in columns]
        )
        # Kernels that took equally long may swap places.
        assert name in [k["Kernel_Name"] for k in expected if k["Sum(ns)"] == row["Sum(ns)"]]


@pytest.mark.parametrize(
    ("case", "line_ratio"),
    [("mi200-mixbench", 1), ("mi200-roof-only", 1), ("mi308x-monte-carlo", 2)],
)
def test_roofline_points(recordings, case, line_ratio):
    """rocprof-compute took gfx942's cache lines to be half as long as they are."""
    points = query(
        recordings / case / "workload",
        "SELECT kernel_name, total_flops, l1_cache_data, l2_cache_data, hbm_cache_data "
        "FROM compute_kernel_roofline_data JOIN compute_kernel USING (kernel_uuid)",
    )
    found = {name: [number or 0 for number in numbers] for name, *numbers in points}
    for row in read_csv(recordings / case / "expected_roofline.csv"):
        gflops, l1, l2, hbm = (float(row[key]) for key in ("gflops", "ai_l1", "ai_l2", "ai_hbm"))
        assert found[row["kernel"]] == pytest.approx(
            [gflops, l1 / line_ratio, l2 / line_ratio, hbm]
        )


def test_joining_the_passes_gives_the_joined_file(recordings):
    original = recordings / "mi350-vcopy-passes" / "workload"
    shutil.copytree(original, "passes", ignore=shutil.ignore_patterns("pmc_perf.csv"))
    joined, expected = cells("passes"), cells(original)
    assert joined["7.2.0", "Avg"] == pytest.approx(expected["7.2.0", "Avg"], abs=1)
    assert joined == pytest.approx(expected, rel=1e-4)
    counts = [key for key in expected if key[0].startswith(("10.", "18."))]
    assert [joined[key] for key in counts] == [expected[key] for key in counts]


def test_gzipped_passes_give_the_same_as_their_join(recordings, tmp_path):
    original = recordings / "mi300x-vcopy-rocpd" / "workload"
    passes, places = [], {}
    for row in read_csv(original / "pmc_perf.csv"):
        starts = places.setdefault(row["Dispatch_ID"], {})
        number = starts.setdefault(row["Start_Timestamp"], len(starts))
        passes += [[] for _ in range(number + 1 - len(passes))]
        passes[number].append(row)
    assert len(passes) > 10
    for number, rows in enumerate(passes):
        write_csv(tmp_path / "passes" / f"results_pmc_perf_{number}.csv.gz", rows)
    shutil.copy(original / "sysinfo.csv", "passes")
    assert cells("passes") == cells(original)


def test_long_rows_give_the_same_as_wide_ones(recordings, tmp_path):
    original = recordings / "mi308x-monte-carlo" / "workload"
    rows = read_csv(original / "pmc_perf.csv")
    numeric = [{name: row[name] for name in row if name[0].isupper()} for row in rows]
    shutil.copytree(original, "long", ignore=shutil.ignore_patterns("pmc_perf.csv"))
    (tmp_path / "long").chmod(0o755)
    write_csv("long/pmc_perf.csv", lengthened(numeric))
    assert cells("long") == cells(original)


NAMES_OF_2022 = {
    "Dispatch_ID": "Index",
    "Kernel_Name": "KernelName",
    "GPU_ID": "gpu-id",
    "Grid_Size": "grd",
    "Workgroup_Size": "wgr",
    "LDS_Per_Workgroup": "lds",
    "Scratch_Per_Workitem": "scr",
    "Arch_VGPR": "vgpr",
    "SGPR": "sgpr",
    "Start_Timestamp": "BeginNs",
    "End_Timestamp": "EndNs",
}


@pytest.mark.parametrize("case", ["mi200-mixbench", "mi308x-monte-carlo", "mi325x-torch-matmul"])
def test_folders_as_they_were_recorded(recordings, tmp_path, case):
    original = recordings / case / "workload"
    for path in original.glob("*.csv"):
        text = path.read_text()
        if case == "mi200-mixbench":
            header, rest = text.split("\n", 1)
            text = (
                ",".join(NAMES_OF_2022.get(name, name) for name in header.split(",")) + "\n" + rest
            )
        (tmp_path / path.name).write_text(text)
    (tmp_path / "sysinfo.csv").write_text(
        (recordings / case / "sysinfo_as_recorded.csv").read_text()
    )
    assert cells(tmp_path) == cells(original)
    assert "table of chips" in analyze(tmp_path).stderr


def test_a_workload_without_dispatches(recordings):
    result = analyze(recordings / "mi100-no-dispatches" / "workload", status=1)
    assert "no profiling data found" in result.stderr


def test_default_view_of_a_real_run(recordings):
    text = analyze(recordings / "mi325x-torch-matmul" / "workload", env={"COLUMNS": 100}).stdout
    assert len(text.splitlines()) <= 100  # two screens
    assert max(map(len, text.splitlines()[1:])) <= 100
    gemm = text.split("[2] ")[1].split("\n\n")[0]
    assert "Compute-bound: Matrix cores" in gemm
    assert re.search(r"TFLOP/s at \d+ FLOP/byte, .* BF16 matrix roof", gemm)
    assert "limited to 4 by vector registers" in gemm
