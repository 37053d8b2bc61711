"""The report's timeline, in headless Chromium. Small traces are simulated, for exact answers."""

import random
import re
import shlex
from pathlib import Path

import pytest
from models.simulated import Program
from report.inputs import DOWN, ENTER, RIGHT, SAMPLED_MODEL, TRANSFORMER
from simulated import ORIGIN, write_trace
from support import PROGRAMS, run, waveprof

SHIFT = 8  # in the mask of a mouse event's modifiers
LONG_NAME = "void scale<" + ", ".join(f"Parameter{n}" for n in range(200)) + ">(float*)"


def at(microseconds):
    return ORIGIN + 1000 * microseconds


def click(page, track, time):
    x, y = page.place(track, time)
    page.drag(x, y, x)


@pytest.fixture
def two_kernels(page):
    kernels = [("first", 1, 100, 400), (LONG_NAME, 2, 500, 1000)]
    calls = [("hipLaunchKernel", 1, 0, 40), ("hipLaunchKernel", 2, 50, 80)]
    page.open(write_trace("trace", kernels, calls, [("both", 3, 0, 90)]), view="timeline")
    page.press("0")
    return page


def test_it_opens_on_a_typical_step_with_the_gpu_and_its_counters(page):
    page.open(TRANSFORMER, view="timeline")
    start, end = page.window()
    assert (end - start) / 1.06 == pytest.approx(97.7e6, abs=0.05e6)
    assert page.texts(".pinned .track")[:4] == ["Stream 7", "DRAM use", "Tensor use", "SM use"]
    ruler = page.box(".ruler")
    page.drag(700, ruler["bottom"] - 10, 700)
    assert re.fullmatch(r"Step \d+", page.text(".panel h2"))
    assert page.facts()["Duration"] == "97.7 ms"
    assert page.rows("[data-table='GPU time by operator']")[0][0] == "aten::mm"


def test_the_gpu_stays_on_top_and_idle_threads_are_folded(page):
    page.resize(1000, 420)
    page.open(SAMPLED_MODEL, view="timeline")
    page.script("document.querySelector('.pane:not(.pinned)').scrollTop = 1e6")
    page.settle()
    assert page.is_in_sight(".pinned .track") and page.texts(".group.inner") == []
    page.click(".group button", "idle threads")
    page.script("document.querySelector('.pane:not(.pinned)').scrollTop += 100")
    page.settle()
    assert page.texts(".group.inner")[0].startswith("Thread ")


def test_the_panel_gives_the_times_first_and_then_where_the_kernel_comes_from(page):
    program = Program()
    shapes = {"Input Dims": [[8, 16], [16, 32]], "Input type": ["float", "float"]}
    with program.span("python_function", "model.py(12): forward"), program.module("Linear_0"):
        with program.span("cpu_op", "aten::mm", **shapes):
            program.kernel(LONG_NAME, 250, grid=[4, 2, 1], block=[128, 1, 1])
    page.open(program.write(), view="timeline")
    page.press(DOWN, "wd")
    around = "aten::mm", "nn.Module: Linear_0", "model.py(12): forward"
    assert list(page.facts().items()) == [
        ("Duration", "250 µs"),
        ("Start", "10.000 µs"),
        ("End", "260.000 µs"),
        ("After its launch", "9.00 µs"),
        ("Launch shape", "4 × 2 workgroups of 128 threads"),
        ("Launch call", "cudaLaunchKernel 5.00 µs"),
        ("Launched in", " ‹ ".join(f"{name} 250 µs" for name in around)),
        ("Operator", "aten::mm"),
        ("Shapes", "float32[8,16] float32[16,32]"),
        ("Module", "Linear_0 (Linear)"),
        ("Source line", "model.py:12"),
    ]
    assert page.text(".whole-name") == LONG_NAME
    assert page.box(".panel .figures")["bottom"] <= page.box(".whole-name")["top"]


def test_a_selected_event_stays_selected_and_a_long_name_leaves_its_duration_in_sight(two_kernels):
    page = two_kernels
    click(page, "Stream", at(200))
    page.mouse("mouseMoved", *page.place("Stream", at(990)))
    assert page.text(".tooltip b") == "500 µs"
    assert page.box(".tooltip")["right"] <= 1300 and page.box(".tooltip")["left"] >= 0
    assert (page.text(".whole-name"), page.facts()["Duration"]) == ("first", "300 µs")


def test_keys_and_the_mouse_zoom_and_pan_as_in_perfetto(two_kernels):
    page = two_kernels
    assert page.window() == [at(0), at(1000)]
    x, y = page.place("Stream", at(400))
    page.mouse("mouseMoved", x, y)
    page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-200, modifiers=2)
    page.settle()
    a_pixel = {"abs": 1000}
    assert page.window() == pytest.approx([at(200), at(700)], **a_pixel)
    page.press("d")
    assert page.window() == pytest.approx([at(275), at(775)], **a_pixel)
    page.press("aws")
    assert page.window() == pytest.approx([at(200), at(700)], **a_pixel)
    page.drag(x, y, page.place("Stream", at(300))[0], modifiers=SHIFT)
    assert page.window() == pytest.approx([at(300), at(800)], **a_pixel)
    page.press(DOWN, ".", ",", "f")
    assert page.window() == [at(25), at(475)]
    page.press("m")
    assert (page.text(".panel h2"), page.facts()["Duration"]) == ("Stretch", "300 µs")


def test_a_resize_keeps_the_stretch(two_kernels):
    page = two_kernels
    page.press("wwwdd")
    before = page.window()
    for width in 600, 1500:
        page.resize(width, 700)
        page.settle()
        assert page.window() == before


def test_a_launch_is_drawn_and_leads_to_its_kernel(two_kernels):
    page = two_kernels
    (from_x, from_y), (to_x, to_y) = page.place("API", at(50)), page.place("Stream", at(500))
    halfway = (from_x + to_x) / 2, (from_y + to_y) / 2

    def ink():
        return max(page.pixel(halfway[0], halfway[1] + down)[3] for down in range(-3, 3))

    faint = ink()
    page.click(".toolbar label", "Launches")
    assert (faint > 0, ink()) == (True, 0)
    click(page, "API", at(60))
    assert ink() > faint
    page.press("]")
    assert page.text(".whole-name") == LONG_NAME
    page.press("[")
    assert (page.text(".whole-name"), page.facts()["Start"]) == ("hipLaunchKernel", "50.000 µs")
    click(page, "Ranges", at(45))
    assert page.facts()["GPU time"] == "800 µs in 2 launches"


def test_a_dragged_stretch_is_added_up_with_events_cut_at_its_edges(two_kernels):
    page = two_kernels
    (x, y), (to_x, _) = page.place("Stream", at(700)), page.place("Stream", at(250))
    page.drag(x, y, to_x)
    assert (page.facts()["Duration"], page.facts()["GPU busy"]) == ("450 µs", "350 µs, 77.8%")
    assert [row[1:] for row in page.rows("[data-table='GPU work']")] == [
        ["200 µs", "44.4%", "1"],
        ["150 µs", "33.3%", "1"],
    ]


def test_a_stretch_counts_the_time_of_a_recursive_call_once(page, shared_data):
    page.open(shared_data / "torch" / "mi300-resnet-training", view="timeline")
    page.drag(400, 300, 800)
    calls = page.rows("[data-table=Calls]")
    assert max(float(share.rstrip("%")) for _, _, share, _ in calls) == 100
    (calls_of_modules,) = [int(row[3]) for row in calls if row[0].endswith(": _call_impl")]
    assert calls_of_modules > 50
    modules = page.texts("[data-table='GPU time by module'] td.name")
    assert all(name.startswith("…") for name in modules) and modules


def test_every_event_comes_back_with_its_times_however_they_overlap(page):
    chance = random.Random(22)
    starts = sorted(chance.sample(range(10 ** chance.randint(3, 9)), 12))
    kernels = [(f"k{n}x", n, t, t + chance.randint(1, starts[-1])) for n, t in enumerate(starts)]
    page.open(write_trace("trace", kernels), view="timeline")
    page.press("0/", "K x")
    assert page.text(".found") == "12 events"
    for name, place, *times in kernels:
        page.press(ENTER)
        assert (page.text(".whole-name"), page.text(".found")) == (name, f"{place + 1} of 12")
        for label, time in zip(["Start", "End"], times, strict=True):
            value, unit = page.facts()[label].split()
            scale = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}[unit]
            assert round(float(value) * scale, 3) == time - starts[0]
    page.type("#timeline input", "nothing")
    assert page.text(".found") == "No event matches"


def test_zooming_reaches_single_events_of_a_large_trace(page):
    run(PROGRAMS / "simulate-capture", "big", 1, 209_000)
    page.resize(1000, 330)
    page.open("big", view="timeline")
    assert page.text("#timeline footer .hint").startswith("420,090 events. ")
    page.press("0", "w" * 22, DOWN)
    first = int(page.text(".whole-name").removeprefix("kernel_"))
    page.press(RIGHT * 90)
    assert page.text(".whole-name") == f"kernel_{(first + 90) % 40}"
    # The keys have led far beyond the stretch that was shown, and the timeline has followed.
    start, end = page.window()
    page.press("f")
    assert start < sum(page.window()) / 2 < end


def test_beyond_what_it_keeps_it_says_what_was_merged_and_its_export_works(page):
    run(PROGRAMS / "simulate-capture", "huge", 1, 1_100_000)
    page.open("huge", view="timeline")
    merged = r"[\d,]+ of 2,211,000 events are shorter than .* were merged, but none from .* to "
    assert re.match(merged, page.text("#timeline footer .hint"))
    page.press(DOWN)
    assert page.text(".panel h2").startswith("Kernel") and "Launch call" in page.facts()
    waveprof(*shlex.split(page.text("#timeline code"))[1:], "-d", "window")
    assert 1000 < next(Path("window").glob("*.pftrace")).stat().st_size < 200_000
    page.press("0")
    (x, y), (to_x, _) = (page.place("Stream", time) for time in page.window())
    page.drag(x + 1, y, to_x - 1)
    assert re.fullmatch(
        r"The tables leave out [\d,]+ events that were merged.", page.text(".panel .hint")
    )
