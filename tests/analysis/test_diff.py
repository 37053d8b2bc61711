import json
import random

import pytest
from models.simulated import repeated
from simulated import write_durations
from support import PROGRAMS, ROOT, waveprof

RECORDED = ROOT / "tests" / "fixtures" / "examples"
MODELS = ROOT / "tests" / "models" / "recordings"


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
    # What one kernel loses another gains, and the gate is on the outcome.
    waveprof("diff", base, new, "--fail-above", 1, status=0)
    longer = write_durations("longer", dict(slow=1351, fast=1000, steady=1000, small=10, old=500))
    waveprof("diff", base, longer, "--fail-above", 9, status=3)
    waveprof("diff", base, longer, "--fail-above", 11, status=0)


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
    new = simulated_runs(chance, "new", 30, noise=0.02, planted=2.2)  # 10% of the whole
    assert alarms(chance, base, new, 20) >= 19


def test_real_fix_is_faster_and_undoing_it_trips_the_gate():
    slow, fixed = RECORDED / "small_grid", RECORDED / "small_grid-fixed"
    assert verdicts(slow, fixed, "--fail-above", 20)["scale(float*)"] == "faster"
    assert verdicts(fixed, slow, "--fail-above", 20, status=3)["scale(float*)"] == "slower"


def test_new_function_trips_the_gate_and_shows_in_the_cpu_time():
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


def outcome(*arguments, status=0):
    result = json.loads(waveprof("diff", *arguments, "--json", status=status).stdout)
    return result["outcome"]["name"], result["outcome"]["verdict"]


@pytest.mark.parametrize("name", ["llama_attention", "bert_precision", "mobilenet_launches"])
def test_a_real_fix_passes_the_gate_whatever_it_slows_and_undoing_it_fails(name):
    slow, fixed = MODELS / name, MODELS / f"{name}-fixed"
    assert outcome(slow, fixed, "--fail-above", 5) == ("step", "faster")
    assert outcome(fixed, slow, "--fail-above", 5, status=3) == ("step", "slower")


def test_the_change_of_a_step_is_explained_with_the_slower_entries_first():
    slow, fixed = MODELS / "llama_attention", MODELS / "llama_attention-fixed"
    entries = json.loads(waveprof("diff", fixed, slow, "--json").stdout)["entries"]
    worse = [entry["verdict"] in ("slower", "added") for entry in entries]
    assert worse == sorted(worse, reverse=True)
    first = {entry["kind"]: entry for entry in reversed(entries)}
    assert first["module"]["name"] == "layers.*.self_attn"
    assert first["operator"]["name"] == "aten::copy_"
    step, module = (
        each["new_step_ns"] - each["base_step_ns"] for each in (entries[0], first["module"])
    )
    assert module == pytest.approx(step, rel=0.05)


def steps(name, count, pause, kernels=3):
    def step(program):
        for index in range(kernels):
            program.kernel(f"kernel_{index}", 300 + 100 * index)
        program.pause(pause)

    return repeated(step, count, name=name)


def test_what_start_up_gained_comes_after_the_change_of_a_step():
    runs = [RECORDED / "pageable_copies", RECORDED / "pageable_copies-fixed"]
    entries = json.loads(waveprof("diff", *runs, "--json").stdout)["entries"]
    assert [entry["verdict"] for entry in entries[:4]] == ["faster"] * 3 + ["added"]


def test_more_steps_are_no_regression_but_a_sleep_in_each_is():
    base = steps("base.json", 10, 100)
    assert outcome(base, steps("more.json", 30, 100), "--fail-above", 5) == ("step", "same")
    sleepy = steps("sleepy.json", 10, 4000)
    assert outcome(base, sleepy, "--fail-above", 5, status=3) == ("step", "slower")


def test_steps_that_are_not_the_same_thing_are_not_compared():
    base, joined = steps("base.json", 40, 100), steps("joined.json", 10, 100, kernels=5)
    assert outcome(base, joined, "--fail-above", 5) == ("duration", "faster")
    assert "do not have the same steps" in waveprof("diff", base, joined).stdout


def test_marked_steps_are_one_entry_whatever_their_numbers(shared_data):
    folder = shared_data.parent / "faults" / "inputs" / "diff-step-numbers"
    assert outcome(folder / "a.json", folder / "b.json", "--fail-above", 5, status=3) == (
        "step",
        "slower",
    )


def test_a_run_that_sleeps_longer_fails_the_gate():
    waveprof("record", "-d", "base", "sleep", 0.05)
    waveprof("record", "-d", "new", "sleep", 1)
    assert outcome("base", "new", "--fail-above", 50, status=3) == ("duration", "slower")


@pytest.mark.parametrize("ending, said", [("exit 1", "status 1"), ("kill -ABRT $$", "signal 6")])
def test_a_run_that_fails_fails_the_gate_however_fast_it_is(ending, said):
    waveprof("record", "-d", "good", "sleep", 0.3)
    waveprof("record", "-d", "bad", "sh", "-c", ending, status=None)
    for pair in [("good", "bad"), ("bad", "bad")]:
        assert said in waveprof("diff", *pair, "--fail-above", 5, status=3).stdout
    assert len(json.loads(waveprof("diff", "good", "bad", "--json").stdout)["failures"]) == 1
