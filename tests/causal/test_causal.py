"""The mechanics of causal experiments. How close predictions come depends on having the CPUs to
oneself, so bench/causal.py shows that."""

import json
import signal
from pathlib import Path

import pytest
from pytest import approx
from stopwatch import TIMED, own_time
from support import COMPAT, PROGRAMS, amd, run, waveprof

PROGRAM = PROGRAMS / "causal-scenarios"
SOURCE = Path(__file__).with_name("scenarios.c")
SELECTED_LINE = 1 + next(i for i, line in enumerate(SOURCE.open()) if "the selected line" in line)
FILES = Path("waveprof-causal-scenarios-experiments/causal")


def causal(*flags, scenario, **options):
    return waveprof("causal", *flags, "--", PROGRAM, scenario, **options)


def records(folder=FILES, name="experiments"):
    return json.loads((folder / f"{name}.json").read_text())["rocprofsys"]["causal"]["records"]


def experiments(folder=FILES):
    return [experiment for record in records(folder) for experiment in record["experiments"]]


def coz_lines(kind):
    rows = [line.split("\t") for line in (FILES / "experiments.coz").read_text().splitlines()]
    return [dict(pair.split("=", 1) for pair in row[1:]) for row in rows if row[0] == kind]


def test_experiments_delay_in_proportion_and_both_files_agree():
    printed = causal("-F", "^selected$", "-s", "0,50", scenario="steps").stderr
    found = experiments()
    assert {experiment["virtual_speedup"] for experiment in found} == {0, 50}
    for experiment, line in zip(found, coz_lines("experiment"), strict=True):
        assert experiment["selection"]["info"]["dfunc"] == line["selected"] == "selected"
        assert experiment["total_delay"] == approx(
            experiment["selected"] * experiment["sample_delay"], abs=10e6
        )
        assert experiment["duration"] == experiment["experiment_time"] - experiment["total_delay"]
        assert int(line["duration"]) == experiment["duration"]
        points = {point["name"]: point for point in experiment["progress_points"]}
        assert points["request"]["arrival"] == approx(points["step\tone"]["delta"], abs=2)
        assert 0 <= points["request"]["mean_in_flight"] < 1.1
    assert sum(experiment["total_delay"] for experiment in found) > 0
    assert {line["name"] for line in coz_lines("latency-point")} == {"request"}
    assert len({line["name"] for line in coz_lines("throughput-point")}) == 1
    assert 'Latency of "request"' in printed

    predictions = json.loads((FILES / "experiments.predictions.json").read_text())["predictions"]
    (throughput,) = (row for row in predictions if row["kind"] == "throughput")

    def time_per_step(percent):
        chosen = [row for row in found if row["virtual_speedup"] == percent]
        steps = sum(point["delta"] for row in chosen for point in row["progress_points"])
        return sum(row["duration"] for row in chosen) / steps

    assert throughput["points"][0]["gain"] == approx(1 - time_per_step(50) / time_per_step(0))


@pytest.mark.parametrize("backend", ["auto", "timer"])
def test_end_to_end_takes_the_selected_time_off(backend):
    causal("-e", "-b", backend, "-F", "selected", "-s", "0,100", scenario="long_stretch", env=TIMED)
    baseline, faster = experiments()
    assert baseline["total_delay"] == 0
    # The slack is a tick of the slowest kernel's clock at each end.
    assert own_time("selected", only=-1).holds(faster["total_delay"] / 1e9, slack=0.02)
    assert faster["progress_points"][0]["delta"] == 1


def test_other_threads_and_processes_are_really_delayed():
    printed = causal("-e", "-F", "selected", "-s", "100", "-n", 2, scenario="bystander").stdout
    assert float(printed.split()[-1]) > 100


def test_locks_conditions_semaphores_and_barriers_work_at_full_speed_up():
    causal("-e", "-F", "selected", "-s", "100", "-n", 2, scenario="synchronises")
    assert experiments()[-1]["total_delay"] > 50e6


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-F", "^(selected|other)$"], {"selected", "other"}),
        (["-F", "^selected$;^once$"], {"selected", "once"}),
        (["-FE", "other;cpu_ms;main"], {"selected", "once"}),
        (["-m", "line", "-S", f"scenarios.c:{SELECTED_LINE}$"], {f"{SOURCE}:{SELECTED_LINE}"}),
        (["-SE", "scenario"], set()),
        (["-B", "libnothing"], set()),
        (["-BE", "causal-scenarios"], set()),
        (["-l", "nothing"], set()),
    ],
)
def test_time_goes_to_the_innermost_frame_in_scope(flags, expected):
    printed = causal("-e", "-s", 0, *flags, scenario="once").stderr
    assert {line["location"] for line in coz_lines("samples")} == expected
    assert ("no sample fell within the scope" in printed) == (not expected)


def test_groups_multiply_and_results_accumulate_until_reset():
    flags = ["-s", "0", "10-20", "-F", "selected", "other", "-n", 2, "-g", "configs"]
    waveprof("causal", *flags, "--output-directory", "out", "-o", "mine", "--", "true")
    assert len(records(Path("out/causal"), "mine")) == 8
    assert "FIXED_SPEEDUP = 10 15 20\n" in Path("configs/causal-2.cfg").read_text()
    again = ["causal", "-c", "configs/causal-2.cfg", "--output-directory", "out"]
    waveprof(*again, "--", "true")
    assert len(records(Path("out/causal"), "mine")) == 9
    waveprof(*again, "-r", "--", "true")
    assert len(records(Path("out/causal"), "mine")) == 1
    assert Path("out/causal/mine.coz").read_text().count("startup") == 1


def test_experiments_wait_for_their_delay():
    causal("-e", "-s", 50, "-w", 1000, scenario="once")
    assert experiments() == []


def test_a_crash_keeps_the_experiments_and_ends_the_series():
    causal("-n", 3, scenario="crashes", status=128 + signal.SIGABRT)
    assert len(records()) == 1 and experiments()


def test_a_program_without_progress_points_is_told_what_to_do():
    assert "WAVEPROF_PROGRESS" in causal(scenario="once").stderr


@pytest.mark.parametrize("flags", [["-s", "101"], ["-s", "50-20"], ["-s", "0-9:0"], ["-F", "("]])
def test_bad_flags_are_refused_before_anything_runs(flags):
    assert flags[1] in waveprof("causal", *flags, "--", "touch", "ran", status=2).stderr
    assert not Path("ran").exists()


def test_another_file_is_never_overwritten():
    FILES.mkdir(parents=True)
    (FILES / "experiments.json").write_text("[1]")
    assert "--reset" in causal(scenario="once", status=1).stderr
    assert (FILES / "experiments.json").read_text() == "[1]"


def test_amds_header_and_command():
    Path("main.c").write_text("""
        #include <rocprofiler-systems/causal.h>
        #include "scenario.h"
        int main(void) {
          for (int step = 0; step < 600; ++step) { SPIN(1); ROCPROFSYS_CAUSAL_PROGRESS_NAMED("a") }
        }
    """)
    includes = [f"-I{COMPAT}/include", f"-I{SOURCE.parents[1]}/host"]
    libraries = [f"-L{COMPAT}/lib", f"-Wl,-rpath,{COMPAT}/lib", "-lrocprof-sys-user"]
    run("cc", "-O2", "main.c", *includes, *libraries, "-o", "main")
    amd("rocprof-sys-causal", "--", "./main")
    assert (
        experiments(Path("rocprofsys-main-output/causal"))[0]["progress_points"][0]["name"] == "a"
    )


def test_record_runs_experiments_too():
    waveprof("record", "-d", "out", "--causal", "line", "--", PROGRAM, "steps")
    assert experiments(Path("out/causal"))[0]["selection"]["info"]["line"] > 0
