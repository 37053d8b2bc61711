import json
import random

import pytest
from simulated import write_durations
from support import PROGRAMS, ROOT, waveprof

RECORDED = ROOT / "tests" / "fixtures" / "examples"


def verdicts(*arguments, status=0):
    result = json.loads(waveprof("diff", *arguments, "--json", status=status).stdout)
    return {entry["name"]: entry["verdict"] for entry in result["entries"]}


def test_one_run_a_side_needs_the_threshold_and_a_share():
    base = write_durations("base", dict(slow=1000, fast=1000, steady=1000, small=10, old=500))
    new = write_durations("new", dict(slow=1100, fast=800, steady=1040, small=30, young=500))
    found = verdicts(base, new)
    assert found == {
        **dict(slow="slower", fast="faster", steady="same", small="minor"),
        **{"old": "removed", "young": "added", "GPU time": "same", "duration": "same"},
    }
    waveprof("diff", base, new, "--fail-above", 9, status=3)
    waveprof("diff", base, new, "--fail-above", 11, status=0)
    waveprof("diff", base, new, "--fail-above", 11, "--min-share", 0.1, status=3)


def test_a_kernel_is_matched_however_it_is_spelled():
    base = write_durations("base", {"_Z5scalePf.kd": 1000})
    assert (
        verdicts(base, write_durations("new", {"scale(float*)": 2000}))["scale(float*)"] == "slower"
    )


def test_noise_is_welchs_margin():
    def side(name, values):
        return [write_durations(f"{name}{value}", {"k": value}) for value in values]

    base, new = (
        side("base", [900, 950, 1000, 1050, 1100]),
        side("new", [1000, 1050, 1100, 1150, 1200]),
    )
    result = json.loads(waveprof("diff", "--base", *base, "--new", *new, "--json").stdout)
    entry = next(entry for entry in result["entries"] if entry["name"] == "k")
    # Two entries share the risk of 2%; tables give t(0.01, 8) = 2.896; the standard error is 5%.
    assert entry["noise_percent"] == pytest.approx(2.896 * 5, rel=1e-3)
    assert (entry["verdict"], entry["change_percent"]) == ("noise", pytest.approx(10))


def simulated_runs(chance, name, count, noise, planted=1.0):
    def durations():
        return {f"k{i}": 1000 * chance.gauss(planted if i == 0 else 1, noise) for i in range(12)}

    return [write_durations(f"{name}{run}", durations()) for run in range(count)]


def alarms(chance, base, new, comparisons):
    def gate():
        left = chance.sample(base, 5)
        right = chance.sample([run for run in new if run not in left], 5)
        return waveprof("diff", "--base", *left, "--new", *right, "--fail-above", 5, status=None)

    statuses = [gate().returncode for _ in range(comparisons)]
    assert set(statuses) <= {0, 3}
    return statuses.count(3)


def test_noisy_unchanged_runs_rarely_raise_an_alarm():
    chance = random.Random(1)
    runs = simulated_runs(chance, "run", 200, noise=0.08)
    assert alarms(chance, runs, runs, 100) <= 5


def test_planted_regression_is_caught():
    chance = random.Random(2)
    base = simulated_runs(chance, "base", 30, noise=0.02)
    new = simulated_runs(chance, "new", 30, noise=0.02, planted=1.1)
    assert alarms(chance, base, new, 20) >= 19


def test_real_fix_is_faster_and_undoing_it_trips_the_gate():
    slow, fixed = RECORDED / "small_grid", RECORDED / "small_grid-fixed"
    assert verdicts(slow, fixed, "--fail-above", 50)["scale(float*)"] == "faster"
    assert verdicts(fixed, slow, "--fail-above", 50, status=3)["scale(float*)"] == "slower"


def test_new_function_trips_the_gate_through_the_cpu_time():
    waveprof("record", "-d", "base", PROGRAMS / "busy-range", 10)
    script = f"{PROGRAMS}/busy-range 10; i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done"
    waveprof("record", "-d", "new", "sh", "-c", script)
    assert verdicts("base", "new", "--fail-above", 100, status=3)["CPU time"] == "slower"


def test_names_stay_text_in_markdown():
    name = "a|b <img> *c*"
    base, new = write_durations("base", {name: 100}), write_durations("new", {name: 200})
    assert (
        "| kernel | a\\|b \\<img\\> \\*c\\* |" in waveprof("diff", base, new, "--markdown").stdout
    )


def test_metrics_of_workloads_are_matched(shared_data):
    old, new = (
        shared_data / "compute" / name / "workload" for name in ["mi200-vcopy", "mi300x-vcopy"]
    )
    entries = json.loads(waveprof("diff", old, new, "--json").stdout)["entries"]
    assert any(entry["kind"] == "metric" and entry["verdict"] == "changed" for entry in entries)
    assert set(verdicts(old, old).values()) == {"same"}


@pytest.mark.parametrize(
    "arguments", [["one"], ["--base", "one"], ["one", "two", "--new", "three"]]
)
def test_sides_must_be_clear(arguments):
    assert "name two runs" in waveprof("diff", *arguments, status=2).stderr
