"""The formula engine and the catalogue, through users' metric files and simulated counters."""

import math
import random
import re
import statistics
from pathlib import Path

import pytest
from analysis.workloads import analyze, cells, dispatch, metric, wide
from support import amd

CHIPS = ["gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950", "gfx1150", "gfx1151"]


def metrics_file(text):
    Path("mine.yaml").write_text(text)
    return "--metrics-file", "mine.yaml"


def evaluate(formula, run, *arguments):
    flags = metrics_file(f"metrics:\n  mine: {{formula: '{formula}'}}\n")
    return metric(wide(run), "mine", *flags, *arguments)


def random_formula(generator, depth):
    if depth == 0:
        return generator.choice(["A", "B", "C", str(generator.randrange(1, 9))])
    left, right = (random_formula(generator, generator.randrange(depth)) for _ in range(2))
    shapes = ["{} + {}", "{} - {}", "{} * {}", "({}) / ({})", "min({}, {})", "max({}, {})"]
    return generator.choice([*shapes, "-({}) * floor({} / 3)"]).format(left, right)


def python_values(formula, run):
    values = []
    for row in run:
        try:
            values.append(eval(formula, {"floor": math.floor}, row))
        except ZeroDivisionError:
            continue
    return values


@pytest.mark.parametrize("count", [1, 7, 1300])
def test_random_formulas_agree_with_python(count):
    generator = random.Random(count)
    run = [dispatch(**{n: generator.randrange(0, 30) for n in "ABC"}) for _ in range(count)]
    formulas = [random_formula(generator, 4) for _ in range(40)]
    rows = ", ".join(f"m{place}: m{place}" for place in range(len(formulas)))
    flags = metrics_file(
        "metrics:\n"
        + "".join(f"  m{place}: {{formula: '{text}'}}\n" for place, text in enumerate(formulas))
        + "blocks:\n- {id: 50, title: Mine, tables: ["
        + f"{{id: 1, title: A, style: spread, rows: {{{rows}}}}},"
        + f"{{id: 2, title: B, style: quartiles, rows: {{{rows}}}}}]}}\n"
    )
    found = cells(wide(run), *flags, "-b", "50", "--averaging", "per-dispatch")
    for place, formula in enumerate(formulas):
        values = python_values(formula, run)
        spread = [found[f"50.1.{place}", column] for column in ("Avg", "Std Dev", "Min", "Max")]
        quartiles = [found[f"50.2.{place}", column] for column in ("Q1", "Median", "Q3")]
        if not values:
            assert spread + quartiles == [None] * 7
            continue
        several = values if len(values) > 1 else values * 2
        expected = [statistics.fmean(values), statistics.stdev(several), min(values), max(values)]
        expected += statistics.quantiles(several, method="inclusive")
        assert spread + quartiles == pytest.approx(expected, rel=1e-9, abs=1e-9), formula


RUN = [dispatch(A=1, B=4), dispatch(A=90, B=100), dispatch(A=9, B=0)]


@pytest.mark.parametrize(
    ("formula", "of_sums", "per_dispatch"),
    [
        ("A / B", 100 / 104, (0.25 + 0.9) / 2),
        ("100 - 100 * A / B", 100 - 100 * 100 / 104, 42.5),
        ("max(A - B, 0) / (A + B)", 9 / 204, 1 / 3),
        ("A / $cu_per_gpu", 100 / 312, 100 / 312),
        ("if(A > B, A, 0)", 3, 3),
        ("first(MISSING, A)", 100 / 3, 100 / 3),
        ("round(2.5) + mod(0 - 1, 3) + ceil(0.1)", 5, 5),
        ("A / avg(B)", 100 / 104, 100 / 104),
    ],
)
def test_averaging(formula, of_sums, per_dispatch):
    assert evaluate(formula, RUN)["Avg"] == pytest.approx(of_sums)
    assert evaluate(formula, RUN, "--averaging", "per-dispatch")["Avg"] == pytest.approx(
        per_dispatch
    )


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("per_kernel", 200), ("per_wave", 40), ("per_cycle", 2), ("per_second", 1e8)],
)
def test_normal_units(unit, expected):
    run = [
        dispatch(duration=1000, SQ_INSTS_SALU=100, SQ_WAVES=1, GRBM_GUI_ACTIVE=50),
        dispatch(duration=3000, SQ_INSTS_SALU=300, SQ_WAVES=9, GRBM_GUI_ACTIVE=150),
    ]
    assert metric(wide(run), "instructions.salu", "-n", unit)["Avg"] == pytest.approx(expected)


def test_a_user_overrides_a_term_for_one_chip():
    flags = metrics_file("terms:\n  l2_line_bytes: {gfx908: 1, cdna2: 32}\n")
    assert metric(wide([dispatch(TCC_REQ_sum=1000)]), "l2.bandwidth", *flags)["Avg"] == 32


def test_a_folder_of_metric_files():
    Path("config/gfx90a").mkdir(parents=True)
    Path("config/gfx90a/a.yaml").write_text("counts:\n  things:\n    mine: [2 * A, Twice A]\n")
    assert metric(wide(RUN), "mine", "--config-dir", "config")["Max"] == 180


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("terms:\n  a: 1 +\n", "mine.yaml:2: a: expected a name or a number at the end"),
        ("terms:\n  a: l2.hitz\n", "did you mean 'l2.hits'?"),
        ("terms:\n  a: b\n  b: 2 * a\n", "defined by itself: a -> b -> a"),
        ("terms:\n  a: sqrt(2)\n", "unknown function 'sqrt'"),
        ("terms:\n  a: min(2)\n", "min() takes 2 operands"),
        ("terms:\n  a: peak(l2.hits)\n", "not a metric with a peak"),
        ("terms:\n  a: {gfx9000: 1}\n", "not the name or tag of a chip"),
        ("terms:\n  a: " + "(" * 500 + "1" + ")" * 500, "nests over 50 deep"),
        ("metrics:\n  a: {formla: A}\n", "formla: unknown key"),
        ("metrics: [\n", "mine.yaml:"),
        ("Panel Config:\n  id: 200\n", "panel of rocprof-compute"),
    ],
)
def test_faults_in_a_metric_file(text, message):
    assert message in analyze(wide(RUN), *metrics_file(text), status=1).stderr


@pytest.mark.parametrize("chip", CHIPS)
def test_every_metric_has_a_name_a_unit_and_an_explanation(chip):
    text = amd("rocprof-compute", "--list-metrics", chip).stdout
    rows = [re.split(r"  +", line.strip()) for line in text.splitlines() if line.startswith("    ")]
    assert len(rows) > (100 if chip.startswith("gfx11") else 312)
    assert [row for row in rows if len(row) != 5] == []
    assert ("not been checked against a recording" in text) == chip.startswith("gfx11")


def test_explain_shows_meaning_formula_and_inputs():
    folder = wide([dispatch(TCC_HIT_sum=30, TCC_MISS_sum=10)])
    for word in ("l2.hit_rate", "17.3.7", "cache hit"):
        text = analyze(folder, "--explain", word).stdout
        assert "without going to memory" in text
        assert "l2.hit_rate = 100 * l2.hits / (l2.hits + l2.misses)" in text
        assert re.search(r"l2.hit_rate +75.00", text)
        assert re.search(r"TCC_MISS_sum +10.00", text)
    assert "needs TCC_REQ_sum" in analyze(folder, "--explain", "l2.bandwidth").stdout
    assert "l2.hits = TCC_HIT_sum" in analyze("--explain", "l2.hit_rate").stdout


def test_a_name_too_long_to_be_a_slip_of_the_hand_gets_no_suggestion():
    name = "a" * 300
    Path("mine.yaml").write_text(f"terms:\n  {name}: 1\n  b: {name}a\n")
    stderr = analyze(wide([dispatch()]), "--metrics-file", "mine.yaml", status=1).stderr
    assert f"'{name}a'" in stderr and "did you mean" not in stderr
