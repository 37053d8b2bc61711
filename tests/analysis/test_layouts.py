"""The layouts of workload folders, and joining their passes. The counters are simulated."""

import gzip
import io
import random

import pytest
from analysis.workloads import (
    analyze,
    cells,
    dispatch,
    folder_with_system,
    lengthened,
    metric,
    numbered,
    per_pass,
    wide,
    write_csv,
)


def random_run(generator):
    return [
        dispatch(
            generator.choice(['a<1, "2">', "b", "=c"]),
            duration=generator.randrange(1000, 9000),
            Grid_Size=generator.choice([256, 512]),
            TCC_HIT_sum=generator.randrange(100),
            TCC_MISS_sum=generator.randrange(1, 100),
            SQ_INSTS_SALU=generator.randrange(1 << 40),
        )
        for _ in range(generator.randrange(1, 40))
    ]


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


@pytest.mark.parametrize("seed", range(5))
def test_every_layout_gives_the_same(seed):
    run = random_run(random.Random(seed))
    first = without(run, "TCC_MISS_sum", "SQ_INSTS_SALU")
    # Streams may interleave otherwise in another pass, but each kernel keeps its own order.
    second = sorted(without(run, "TCC_HIT_sum"), key=lambda row: row["Kernel_Name"])

    write_csv(folder_with_system("long") / "pmc_perf.csv", lengthened(numbered(run, first=1)))
    write_csv(folder_with_system("wide_passes") / "pmc_perf_0.csv", numbered(first))
    write_csv("wide_passes/pmc_perf_1.csv", numbered(second))
    gzipped = per_pass([first, second], "gzipped", suffix=".csv.gz")

    expected = cells(wide(run))
    hits, misses = (sum(row[name] for row in run) for name in ("TCC_HIT_sum", "TCC_MISS_sum"))
    assert expected["17.3.7", "Avg"] == pytest.approx(100 * hits / (hits + misses))
    for folder in ("long", "wide_passes", gzipped):
        assert cells(folder) == expected
        assert "do not match" not in analyze(folder).stderr


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\n\n"])
def test_long_rows_over_many_blocks(ending):
    generator = random.Random(1)
    run = [
        dispatch(
            generator.choice(['a,"b"\nc', "d" * 300]),
            **{f"TCC_{kind}_sum": generator.randrange(1000) for kind in ("HIT", "MISS", "REQ")},
        )
        for _ in range(2000)
    ]
    path = per_pass([run], "long") / "results_pmc_perf_0.csv"
    path.write_bytes(path.read_bytes().replace(b"\r\n", ending))
    assert cells("long", "-b", "17") == cells(wide(run), "-b", "17")


def test_gzip_members_whose_headers_straddle_the_reads():
    run = [dispatch(TCC_HIT_sum=number) for number in range(400)]
    plain = per_pass([run]) / "results_pmc_perf_0.csv"
    packed = io.BytesIO()
    for line in plain.read_bytes().splitlines(keepends=True):
        with gzip.GzipFile("n" * 5000, "wb", fileobj=packed) as member:
            member.write(line)
    plain.write_bytes(packed.getvalue())
    assert metric("workload", "l2.hits")["Avg"] == 199.5
    plain.write_bytes(packed.getvalue()[:-8] + bytes(8))
    assert "wrong checksum" in analyze("workload", status=1).stderr


def test_durations_keep_every_nanosecond():
    assert metric(wide([dispatch(duration=1001)]), "kernel.duration")["Avg"] == 1001


def test_dispatches_that_do_not_match_are_reported_and_kept():
    hits = [dispatch("a", TCC_HIT_sum=30), dispatch("b", TCC_HIT_sum=1000)]
    folder = per_pass([hits, [dispatch("a", TCC_MISS_sum=10)]])
    warning = analyze(folder).stderr
    assert "results_pmc_perf_1.csv lacks 1 of 2 dispatches (first: dispatch 2 of b)" in warning
    assert metric(folder, "l2.hits")["Avg"] == 515
    assert metric(folder, "l2.hit_rate")["Avg"] == 75
    assert (
        "no selected dispatch has TCC_MISS_sum" in analyze(folder, "-d", 2, "-b", "17.1.2").stdout
    )


def test_a_level_counter_is_divided_by_the_count_from_its_own_pass():
    folder = wide([dispatch(SQ_INSTS_LDS=100)])
    level = dispatch(SQ_INSTS_LDS=50, SQ_INST_LEVEL_LDS=0, SQ_ACCUM_PREV_HIRES=1000)
    write_csv(folder / "SQ_INST_LEVEL_LDS.csv", numbered([level]))
    assert metric(folder, "lds.latency")["Avg"] == 20
    assert metric(folder, "instructions.lds")["Avg"] == 100


def test_a_sum_comes_from_its_channels_only_if_all_are_there():
    channels = {f"TCC_HIT[{channel}]": channel for channel in range(32)}
    assert metric(wide([dispatch(**channels)]), "l2.hits")["Avg"] == sum(range(32))
    del channels["TCC_HIT[7]"]
    assert metric(wide([dispatch(**channels)]), "l2.hits")["Avg"] is None


def multiplexed(run, policy):
    folder = per_pass([run])
    (folder / "profiling_config.yaml").write_text(f"iteration_multiplexing: {policy}\n")
    return folder


def test_multiplexed_dispatches_borrow_from_their_round():
    run = [
        dispatch("a", TCC_HIT_sum=10),
        dispatch("rare", TCC_HIT_sum=1000),
        dispatch("a", TCC_MISS_sum=30),
        dispatch("a", TCC_HIT_sum=60),
        dispatch("a", TCC_MISS_sum=40),
        dispatch("a", TCC_HIT_sum=10),
    ]
    folder = multiplexed(run, "kernel")
    rates = [metric(folder, "l2.hit_rate", "-d", place)["Avg"] for place in (1, 3, 4, 5, 6)]
    assert rates == [25, 25, 60, 60, 20]
    assert metric(folder, "l2.hits")["Max"] == 60
    result = analyze(folder, "-b", "0")
    assert "rare" in result.stdout
    assert "had fewer (first: rare)" in result.stderr


def test_multiplexing_by_launch_keeps_grids_apart():
    run = [
        dispatch(Grid_Size=256, TCC_HIT_sum=10),
        dispatch(Grid_Size=512, TCC_HIT_sum=90),
        dispatch(Grid_Size=512, TCC_MISS_sum=10),
        dispatch(Grid_Size=256, TCC_MISS_sum=90),
    ]
    found = metric(multiplexed(run, "kernel_launch_params"), "l2.hit_rate")
    assert (found["Min"], found["Max"]) == (10, 90)


def test_only_the_collected_blocks_are_shown():
    folder = wide([dispatch()])
    (folder / "profiling_config.yaml").write_text("filter_blocks: ['7.1', lds]\n")
    assert {place.split(".")[0] for place, _ in cells(folder)} == {"7", "12"}


def test_the_folder_above_a_workload_will_do():
    wide([dispatch()], "workloads/run/MI210")
    assert "1 dispatch of 1 kernel" in analyze("workloads/run").stdout
    assert "1 dispatch of 1 kernel" in analyze("workloads/run/MI210/pmc_perf.csv").stdout
    wide([dispatch()], "workloads/run/MI250")
    for folder in ("workloads/run", "workloads"):
        assert "several workloads" in analyze(folder, status=1).stderr


def test_files_as_a_spreadsheet_saves_them():
    folder = wide([dispatch(TCC_HIT_sum=1.5, TCC_MISS_sum=4.5)], "saved")
    for name in ("sysinfo.csv", "pmc_perf.csv"):
        path = folder / name
        text = path.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        path.write_text("\ufeffMy run\r\n" + text.lower() + ";;;\r\n")
    assert metric("saved", "l2.hit_rate")["Avg"] == 25
