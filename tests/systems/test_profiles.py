"""Profiles and samples of programs whose answers are known."""

import json
from pathlib import Path

import pytest
from pytest import approx
from stopwatch import TIMED, own_time
from support import waveprof
from systems.outputs import SCENARIOS, profile, scenario, totals

PROGRAM = (0, "host_scenarios")


def test_components_of_a_call_tree():
    components = "wall_clock cpu_clock thread_cpu_clock peak_rss page_rss trip_count cpu_util"
    scenario(
        f"-P -C perf::PAGE-FAULTS --timemory-components {components}", "regions", 30, env=TIMED
    )
    outer = (*PROGRAM, "outer")
    wall = profile("wall_clock")
    assert {path: row["count"] for path, row in wall.items()} == {
        PROGRAM: 1,
        outer: 1,
        (*outer, "busy"): 3,
        (*outer, "asleep"): 1,
        (*outer, "allocate"): 1,
        (*PROGRAM, "busy"): 1,
    }
    # The program's own stretches are just outside its regions.
    asleep = own_time("asleep")
    assert 0.1 <= wall[(*outer, "asleep")]["sum"] <= asleep.wall + 1e-4
    for clock in ["cpu_clock", "thread_cpu_clock"]:
        cpu = profile(clock)
        assert 0.0599 <= cpu[(*outer, "busy")]["sum"] <= own_time("busy").cpu + 1e-4
        assert cpu[(*outer, "asleep")]["sum"] <= asleep.cpu + 1e-4
        assert cpu[PROGRAM]["sum"] >= 0.09
    for memory in ["peak_rss", "page_rss"]:
        assert profile(memory)[(*outer, "allocate")]["sum"] == approx(40, abs=2)
        assert profile(memory)[(*outer, "asleep")]["sum"] == approx(0, abs=1)
    assert totals("papi_perf_PAGE-FAULTS")["allocate"] == approx(40e6 / 4096, rel=0.01)
    assert totals("trip_count")["busy"] == 4
    assert totals("cpu_util")["asleep"] <= 100 * (asleep.cpu + 1e-4) / 0.1


def test_text_console_and_tree_agree():
    flags = "-P --profile-format text json console --timing-units msec --timing-precision 2"
    console = scenario(flags, "regions").stdout
    assert Path("out/wall_clock.txt").read_text() in console
    (line,) = [line for line in console.splitlines() if "|00>>>   |_asleep" in line]
    cells = [cell.strip() for cell in line.split(" | ")]
    assert cells[1:6] == ["1", "2", "wall_clock", "msec", f"{totals('wall_clock')['asleep']:.2f}"]
    tree = json.loads(Path("out/wall_clock.json").read_text())["timemory"]["wall_clock"]["graph"]
    outer = tree[0][0]["children"][0]
    inside = sum(child["node"]["inclusive"]["stats"]["sum"] for child in outer["children"])
    node = outer["node"]
    assert node["exclusive"]["stats"]["sum"] + inside == approx(node["inclusive"]["stats"]["sum"])


@pytest.mark.parametrize(
    ("flags", "busy_counts"),
    [("-F", [4]), ("-P --max-depth 1", [1]), ("-P --timeline-profile", [1, 1, 1, 1])],
)
def test_shapes(flags, busy_counts):
    scenario(flags, "regions")
    rows = json.loads(Path("out/wall_clock.json").read_text())["timemory"]["wall_clock"]["ranks"]
    counts = [row["entry"]["laps"] for row in rows[0]["graph"] if row["prefix"].endswith("busy")]
    assert counts == busy_counts


def test_difference_from_an_earlier_run():
    scenario("-P --timemory-components cpu_clock -o before", "regions", 20)
    scenario("-P --timemory-components cpu_clock --profile-diff before", "regions", 120)
    change = profile("cpu_clock.diff")
    before, after = profile("cpu_clock", "before"), profile("cpu_clock")
    assert after[(*PROGRAM, "busy")]["sum"] >= 0.1199
    assert {path: row["sum"] for path, row in change.items()} == approx(
        {path: row["sum"] - before[path]["sum"] for path, row in after.items()}, abs=1e-6
    )


def test_a_70_30_split_is_sampled_within_3_points():
    scenario("-P --freq 500", "split", tool="rocprof-sys-sample")
    percent = totals("sampling_percent")
    assert percent["seventy"] == approx(70, abs=3)
    assert percent["thirty"] == approx(30, abs=3)
    assert totals("sampling_cpu_clock")["main"] == approx(1, abs=0.05)
    assert "burn" not in percent


def test_threads_and_inlines_choose_the_samples():
    scenario("-P -S -t 2 --inlines", "three_threads")
    assert {path[0] for path in profile("sampling_cpu_clock")} == {2}
    assert {"thirty", "burn"} <= totals("sampling_cpu_clock").keys()


def test_the_cpu_time_samplers_delay_is_on_each_threads_clock():
    scenario("-P --sample-cputime 1000 0.06", "three_threads")
    sampled = totals("sampling_cpu_clock")
    assert [sampled["seventy"], sampled["thirty"]] == approx([0.04, 0.04], abs=0.02)


def test_wall_time_sampling_sees_blocked_threads_and_interrupts_nothing():
    scenario("-P -S cputime realtime -f 1000", "sleepy", env=TIMED)
    naps = own_time("naps")
    # It naps for 0.9 s, and the launcher misses what comes after its last look.
    assert 0.8 <= totals("sampling_wall_clock")["nap"] <= naps.wall + 0.02
    assert totals("sampling_cpu_clock").get("nap", 0) <= naps.cpu + 0.01


def test_overflow_sampling():
    scenario("-P --sample-overflow perf::PAGE-FAULTS 100", "regions")
    assert totals("sampling_perf_PAGE-FAULTS")["main"] == approx(40e6 / 4096, rel=0.05)


def test_record_reaches_profiles_and_config_files():
    Path("a.cfg").write_text("ROCPROFSYS_TIMEMORY_COMPONENTS = peak_rss\n")
    flags = ["-q", "-d", "out", "--profile", "flat", "--config", "a.cfg"]
    result = waveprof("record", *flags, "--setting", "memory_units=KB", "--", SCENARIOS, "regions")
    assert "|00>>> allocate" in result.stderr
    assert totals("peak_rss")["allocate"] == approx(40_000, rel=0.05)
