"""Predictions against a simulated machine on which the change is really made."""

import random

import pytest
from formats.torch_files import write_trace as write_torch_trace
from models.simulated import report
from predictions.machine import Machine, recorded, true_gain, whatif
from simulated import write_trace
from support import summary

FORKED = [
    ("launch", "first", 200),
    ("record", "forked", 7),
    ("stream_waits", "forked", 8),
    ("launch", "long", 1000),
    ("launch", "short", 600, 8),
    ("record", "joined", 8),
    ("stream_waits", "joined", 7),
    ("launch", "last", 200),
    ("await_stream",),
]


def random_step(chance):
    streams = [7, 8, 9][: chance.randint(1, 3)]
    step = [("launch", f"k{stream}_", chance.randint(20, 900), stream) for stream in streams]
    for index in range(chance.randint(3, 25)):
        stream, other = chance.choice(streams), chance.choice(streams)
        step += chance.choices(
            [
                [("launch", f"k{chance.randint(0, 3)}_", chance.randint(5, 900), stream)],
                [("host", chance.randint(5, 600))],
                [("record", index, other), ("stream_waits", index, stream)],
                [("record", index, other), ("host", 40), ("await_event", index)],
                [("await_stream", stream)],
                [("await_device",)],
            ],
            [12, 5, 4, 0.5, 0.5, 0.3],
        )[0]
    # The streams come together, as a training step's do.
    for stream in streams[1:]:
        step += [("record", "done", stream), ("stream_waits", "done", 7)]
    step += [("launch", "k0_", 50), ("record", "next", 7)]
    return step + [("stream_waits", "next", stream) for stream in streams[1:]]


@pytest.mark.parametrize("seed", range(40))
def test_any_step_gains_what_it_does_when_the_change_is_made(seed):
    chance = random.Random(seed)
    step = random_step(chance)
    name = chance.choice([action[1] for action in step if action[0] == "launch"])
    factor = chance.choice([0.5, 2, 10])
    predicted = whatif(recorded(step), "--kernel", f"{name}={factor}")
    assert predicted["gain"] == pytest.approx(true_gain(step, **{name: factor}), abs=0.01)
    assert predicted["gain_low"] <= predicted["gain"] <= predicted["gain_high"]


@pytest.mark.parametrize("states_waits", [True, False], ids=["stated", "inferred"])
@pytest.mark.parametrize("name", ["long", "short"])
def test_the_other_branch_caps_the_gain(name, states_waits):
    predicted = whatif(recorded(FORKED, states_waits=states_waits), "--kernel", f"{name}=10")
    assert predicted["gain"] == pytest.approx(true_gain(FORKED, **{name: 10}), abs=0.002)


def test_the_critical_path_leaves_out_what_is_hidden_and_adds_up_to_the_step():
    result = summary(recorded([("host", 500), *FORKED]))
    path = {row["name"]: row["step_ns"] for row in result["critical_path"]}
    assert (path["first"], path["long"], path["last"]) == (200_000, 1_000_000, 200_000)
    assert path["other work on the host"] == 500_000 and "short" not in path
    assert sum(path.values()) == pytest.approx(result["steps"]["median_ns"], abs=10)
    assert result["steps"]["unprofiled_ns"] is None


def test_waiting_for_room_in_the_queue_is_not_the_hosts_work():
    step = [("launch", f"k{index % 5}_", 100) for index in range(40)]
    predicted = whatif(recorded(step, queue_depth=64), "--kernel", "k=5")
    speed_ups = {f"k{index}_": 5 for index in range(5)}
    assert predicted["gain"] == pytest.approx(true_gain(step, **speed_ups), abs=0.002)


def test_a_finding_gains_no_more_than_the_next_limit_allows():
    work = [("launch", "first", 1000), ("launch", "second", 1000)]
    step = [("host", 1500), *work, ("await_stream",)]
    result = report(recorded(step))
    found = {finding["rule"]: finding for finding in result["findings"]}
    assert found["synchronization"]["gain"] == pytest.approx(true_gain(step, step[:-1]), abs=0.002)
    assert found["synchronization"]["gain_of"] == "step"
    assert "The limit then: the GPU's kernels" in found["synchronization"]["prediction"]


def test_fixes_together_gain_what_they_do_together():
    work = [("launch", "first", 500), ("launch", "second", 400)]
    step = [("host", 3000), *work, ("await_stream",)]
    result = report(recorded(step))
    gains = [finding["gain"] for finding in result["findings"]]
    assert len(gains) == 2 and gains == sorted(gains, reverse=True)
    assert result["together"]["findings"] == [1, 2]
    assert gains[0] < result["together"]["gain"] <= true_gain(step, work) + 0.002


def test_communication_that_overlaps_still_has_to_fit_into_the_step():
    def gain(communication):
        step = [("launch", "gemm", 1000), ("launch", "ncclDevKernel_AllReduce", communication)]
        return whatif(recorded(step), "--overlap-communication")["gain"]

    assert gain(400) == pytest.approx(400 / 1400, abs=0.002)
    assert gain(3000) == pytest.approx(1000 / 4000, abs=0.002)


def test_without_the_cost_of_launches_the_kernels_are_left():
    step = [action for i in range(30) for action in [("host", 20), ("launch", f"k{i}_", 8)]]
    predicted = whatif(recorded(step), "--no-launch-cost")
    assert predicted["gain"] == pytest.approx(1 - 8.3 / 25, abs=0.002)
    assert Machine().run(step) * 1000 == predicted["before_ns"]


def test_without_the_launches_there_is_no_gain_and_the_finding_says_why():
    trace = write_trace("trace", [("k", n, 1000 * n, 1000 * n + 100) for n in range(1, 9)])
    (finding,) = report(trace)["findings"]
    assert [finding[key] for key in ("gain", "gain_low", "gain_high")] == [None] * 3
    assert "lacks the calls that launched" in finding["prediction"] and finding["cost_ns"] > 0
    assert whatif(trace, "--kernel", "k=2")["gain"] is None


@pytest.mark.parametrize("seed", range(20))
def test_a_trace_that_makes_no_sense_gets_a_gain_or_a_reason(seed):
    chance = random.Random(seed)
    machine = Machine()
    machine.run(random_step(chance), count=12)
    for each in machine.events:
        if chance.random() < 0.03:
            each[chance.choice(["ts", "dur"])] = chance.choice([0, 1, chance.randrange(50_000)])
        if chance.random() < 0.02 and each["args"]:
            each["args"][chance.choice(list(each["args"]))] = chance.randrange(40)
    trace = write_torch_trace([each for each in machine.events if chance.random() > 0.02])
    for predicted in [whatif(trace, "--no-launch-cost"), *report(trace)["findings"]]:
        if predicted["gain"] is None:
            assert predicted["prediction"].startswith("Not predicted, as ")
        else:
            assert predicted["gain_low"] <= predicted["gain"] <= predicted["gain_high"] <= 1
