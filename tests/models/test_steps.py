"""How steps are found and judged, on simulated traces."""

import random

import pytest
from formats.amd_files import kernel as csv_kernel
from formats.amd_files import write_csv
from models.simulated import Program, repeated, report
from support import by_name, summary, waveprof


def forward(program, layers=8, slowdown=1):
    program.kernel("embed", 100)
    for _ in range(layers):
        for name in ("norm", "mix", "norm", "expand", "activate", "shrink"):
            program.kernel(name, 100 * slowdown)
    program.kernel("head", 100)


STEP_NS = (2 + 8 * 6) * 100_000


def test_start_up_and_warm_up_are_set_apart():
    program = Program()
    for _ in range(300):
        program.kernel("random", 20)
        program.kernel("cast", 20)
        program.pause(3000)
    forward(program, slowdown=20)
    forward(program, slowdown=3)
    for _ in range(10):
        forward(program)
    program.pause(50_000)
    program.kernel("save", 500)
    path = program.write()
    steps = summary(path)["steps"]
    assert (steps["count"], steps["warm_up_count"], steps["found_by"]) == (10, 2, "repetition")
    assert steps["median_ns"] == steps["compute_ns"] == STEP_NS
    assert report(path)["findings"] == []


@pytest.mark.parametrize("seed", range(8))
def test_any_repeating_work_is_found(seed):
    chance = random.Random(seed)
    layer = [f"kernel{chance.randrange(12)}" for _ in range(chance.randrange(5, 15))]
    names = ["first", *layer * chance.randrange(1, 20), "last"]
    count, gap = chance.randrange(3, 30), chance.choice([0, 700])

    def step(program):
        program.pause(gap)
        for name in names:
            program.kernel(name, 50)

    steps = summary(repeated(step, count))["steps"]
    assert (steps["count"], steps["median_ns"]) == (count, (len(names) * 50 + gap) * 1000)


@pytest.mark.parametrize("seed", range(8))
def test_work_in_no_order_has_no_steps(seed):
    chance = random.Random(seed)
    kinds = chance.choice([3, 10, 100])
    program = Program()
    for _ in range(1000):
        program.kernel(f"kernel{chance.randrange(kinds)}", 50)
    assert summary(program.write())["steps"] is None


def test_a_step_with_gradient_accumulation_ends_with_the_optimizer():
    def step(program):
        for _ in range(4):
            forward(program)
        with program.range("Optimizer.step#Adam.step"):
            program.kernel("fused_adam", 300)

    steps = summary(repeated(step, 5))["steps"]
    assert (steps["count"], steps["found_by"]) == (5, "optimizer")
    assert steps["median_ns"] == 4 * STEP_NS + 300_000


def test_a_token_is_a_step_though_its_shapes_grow():
    program = Program()
    for _ in range(4):
        program.operator("aten::arange", [[8]], 20)
        for length in range(100, 130):
            for layer in range(3):
                with program.module(f"Attention_{layer}"):
                    program.operator("aten::cat", [[length, 64]], 40, kernels={f"cat{length}": 1})
                    program.operator("aten::mm", [[1, 64], [64, 64]], 60)
    steps = summary(program.write())["steps"]
    assert (steps["count"], steps["median_ns"]) == (120, 300_000)


@pytest.mark.parametrize("stem", ["ProfilerStep#", "iteration ", "train_step_"])
def test_numbered_markers_are_one_range(stem):
    program = Program()
    for number in range(8, 12):
        with program.range(f"{stem}{number}"), program.range(f"layer {number}"):
            program.kernel("only", 500)
            program.pause(100)
    result = summary(program.write())
    ranges = by_name(result["ranges"])
    assert (ranges[stem + "N"]["calls"], ranges[stem + "N"]["gpu_ns"]) == (4, 2_000_000)
    assert len(ranges) == 5
    steps = result["steps"]
    assert (steps["count"], steps["median_ns"], steps["found_by"]) == (4, 600_000, "marker")


def with_slow_steps(numbers, extra):
    program = Program()
    for number in range(1, 31):
        if number in numbers:
            extra(program)
        forward(program)
    return program.write()


def test_a_slow_step_is_named_with_the_work_that_it_adds():
    path = with_slow_steps([17], lambda program: program.kernel("evaluate", 40_000))
    (slow,) = summary(path)["slow_steps"]
    assert (slow["step"], slow["duration_ns"]) == (17, STEP_NS + 40_000_000)
    assert slow["difference"].startswith("evaluate takes 40.0 ms more")
    assert "evaluate takes" in waveprof("summary", path).stdout


def test_pauses_that_recur_are_blamed_on_the_host_and_stay_out_of_the_steady_state():
    def save(program):
        with program.range("save checkpoint"):
            program.pause(90_000)

    (finding,) = report(with_slow_steps([10, 20], save))["findings"]
    assert (finding["rule"], finding["cost_ns"]) == ("slow-steps", 180_000_000)
    assert "Steps 10, 20" in finding["evidence"] and "save checkpoint" in finding["evidence"]


@pytest.mark.parametrize("numbers, rules", [([1, 2], []), ([1, 9, 14], ["recompilation"])])
def test_compiling_is_a_finding_only_after_the_warm_up(numbers, rules):
    def compile_again(program):
        with program.range("_compile.compile_inner (dynamo_timed)"):
            program.pause(2_000_000)

    findings = report(with_slow_steps(numbers, compile_again))["findings"]
    assert [finding["rule"] for finding in findings] == rules


def test_steps_are_counted_past_the_work_that_a_summary_keeps():
    names = [f"k{number}" for number in range(1000)]
    sample = write_csv("kernel_trace.csv", [csv_kernel("NAME", 11111, 22222)])
    header, row = sample.read_text().splitlines()
    row = row.replace("NAME", "{0}").replace("11111", "{1}").replace("22222", "{2}") + "\n"
    with open("kernel_trace.csv", "w") as file:
        file.write(header + "\n")
        for number, name in enumerate(names * 600, start=1):
            file.write(row.format(name, number * 1000, number * 1000 + 900))
    steps = summary("kernel_trace.csv")["steps"]
    assert (steps["count"], steps["median_ns"], steps["idle_ns"]) == (600, 1_000_000, 100_000)


def test_a_short_training_is_not_the_steady_state_of_a_long_evaluation():
    program = Program()
    for _ in range(3):
        forward(program, layers=2)
        with program.range("Optimizer.step#Adam.step"):
            program.kernel("fused_adam", 300)
    for _ in range(40):
        forward(program)
    steps = summary(program.write())["steps"]
    assert (steps["median_ns"], steps["found_by"]) == (STEP_NS, "repetition")


@pytest.mark.parametrize(
    "category, name",
    [
        ("python_function", "torch/_inductor/runtime/triton_heuristics.py(800): bench"),
        ("python_function", "triton/runtime/autotuner.py(130): _bench"),
        ("user_annotation", "CachingAutotuner.benchmark_all_configs (dynamo_timed)"),
    ],
)
def test_a_tuner_that_takes_more_of_the_gpu_than_the_steps_is_not_taken_for_them(category, name):
    program = Program()
    for number in range(4):
        program.operator("aten::embedding", [[8]], 100)
        with program.span(category, name):
            for _ in range(200 if number == 3 else 0):
                program.operator("aten::fill_", [[8]], 100)
                program.operator("triton_", [[8]], 100)
        program.operator("aten::mm", [[8, 8], [8, 8]], 100)
        program.operator("aten::relu", [[8]], 100)
    steps = summary(program.write())["steps"]
    assert (steps["count"] + steps["warm_up_count"], steps["median_ns"]) == (4, 300_000)
