"""The HTML report as a whole, in headless Chromium: what it opens on, and its one selection."""

import re
from pathlib import Path

import pytest
from formats.torch_files import event
from models.simulated import Program
from report.inputs import ESCAPE, EXAMPLES, RECORDINGS, SAMPLED_MODEL, TRANSFORMER
from simulated import write_trace
from support import PYTHON_PACKAGES, summary, waveprof


def test_it_opens_on_the_answer_and_asks_for_nothing(page):
    page.open(TRANSFORMER)
    assert page.texts("header nav button") == ["Overview", "Timeline", "Tables"]
    assert page.text(".headline") == "A step takes 97.7 ms"
    assert page.texts(".legend > span")[:2] == ["compute 93.8 ms 95.3%", "GPU idle 4.67 ms 4.7%"]
    assert page.texts(".stake") == ["saves 26.1%", "saves 17.9%"]
    module = page.rows("[data-table=module_groups]")[0]
    assert module == ["lm_head (Linear)", "30.5 ms", "32.5%", "12.6%"]
    assert page.rows("[data-table=operator_groups]")[0][1:] == ["38.4 ms", "40.9%", "24.7%"]
    for part in ".finding h3", "[data-table=module_groups] td", "[data-table=operator_groups] td":
        assert page.is_in_sight(part)
    assert page.requests() == [Path("report.html").resolve().as_uri()]


def test_memory_is_in_the_opening_view_and_leads_to_its_track_and_its_module(page):
    program = Program()
    for step in range(6):
        with program.range(f"ProfilerStep#{step}"):
            for size, total in (300, 300), (-300, 0):
                with program.module("Linear_0"), program.span("cpu_op", "aten::mm"):
                    block = {"Device Type": 1, "Device Id": 0, "Addr": 4096, "Bytes": size * 10**6}
                    block["Total Allocated"] = total * 10**6
                    request = event("cpu_instant_event", "[memory]", program.now + 1, 0, **block)
                    program.events.append({**request, "ph": "i"})
                    program.kernel("gemm", 500)
    page.open(program.write())
    assert page.facts(".answer")["Peak GPU memory"] == "300 MB"
    assert page.rows(".memory") == [["activations of Linear_0", "300 MB"]]
    page.click(".memory td")
    assert page.texts("[data-table=module_groups] tr.marked .name") == ["Linear_0"]
    page.click(".memory button", "Timeline")
    start, end = page.window()
    for share, held in (0.3, "300 MB"), (0.7, "0 B"):
        page.mouse("mouseMoved", *page.place("Memory in use", start + share * (end - start)))
        assert page.text(".tooltip b") == held


def test_a_finding_leads_to_its_kernel_and_that_to_its_line(page):
    page.open(TRANSFORMER)
    page.click(".finding a")
    assert page.texts("#overview tr.marked .name") == ["lm_head (Linear)"]
    page.click(".finding [data-lead=timeline]")
    assert page.view() == "Timeline"
    page.drag(*(middle := page.place("Stream", sum(page.window()) / 2)), middle[0])
    facts = page.facts()
    assert (facts["Operator"], facts["Module"]) == ("aten::mm", "lm_head (Linear)")
    assert facts["Source line"].endswith("/modeling_gpt2.py:697")
    assert "Finding 1 ›" in page.texts(".panel .leads button")

    page.click(".panel [data-lead=tables]")
    for table in "kernels", "operator_groups", "operators", "module_groups", "lines":
        assert len(page.texts(f"#tables [data-table={table}] tr.marked")) == 1
    assert page.is_in_sight("#tables [data-table=kernels] tr.marked")


def test_the_url_keeps_the_view_the_selection_and_the_window(page):
    page.open(TRANSFORMER, view="timeline")
    page.press("www", ".", ".")
    page.click("header button", "Timeline")
    shown = page.window(), page.text(".panel")
    page.driver.refresh()
    page.settle()
    assert (page.view(), page.window(), page.text(".panel")) == ("Timeline", *shown)

    page.click(".panel .facts:last-child a", "aten::")
    assert page.text(".panel h2").startswith("aten::")
    page.driver.back()
    page.settle()
    assert (page.window(), page.text(".panel")) == shown
    page.press(ESCAPE)
    assert page.text(".panel") == ""


@pytest.mark.parametrize(
    "address",
    ["event=1e9", "finding=0", "frame=1_7", "kernel=0_0&view=code", "window=9_x&view=timeline"],
)
def test_the_url_of_another_report_selects_nothing(page, address):
    waveprof("report", write_trace("trace", [("only", 1, 0, 10)]))
    page.load("report.html", address)
    assert page.text(".panel") == "" and page.view() in ("Overview", "Timeline")


def test_names_stay_text(page):
    names = [
        "</script><script>document.title='ran'</script>",
        "<img src=x>",
        "<!--<script>",
        "{script}{events}",
    ]
    kernels = [(name, 1, 100 * i, 100 * i + 90 - i) for i, name in enumerate(names)]
    page.open(write_trace("<b>trace", kernels), view="tables")
    assert page.texts("#tables td.name") == names
    page.click("header button", "Timeline")
    for name in names:
        page.press(".")
        assert page.text(".whole-name") == name
    assert page.driver.title == "waveprof: <b>trace" and page.texts("img, h1 b") == []


def test_code_in_a_finding_is_set_as_code(page):
    page.open(EXAMPLES / "spills")
    assert "__launch_bounds__" in page.texts(".finding code")
    page.open(RECORDINGS / "twins-sampled")
    code = page.texts(".finding code")
    assert any(re.fullmatch(r"BRA `\(\.L_x_\d+\)", text) for text in code)
    assert page.text(".findings").count("`") == "".join(code).count("`")


def test_theme_follows_the_system_and_the_switch(page):
    page.prefer_theme("dark")
    page.open(EXAMPLES / "small_grid")
    assert page.find("body").value_of_css_property("background-color") == "rgba(17, 20, 26, 1)"
    page.click(".theme")
    assert page.find("body").value_of_css_property("background-color") == "rgba(243, 244, 247, 1)"


def test_no_view_is_wider_than_a_phone(page):
    page.resize(380, 700)
    page.open(SAMPLED_MODEL, EXAMPLES / "bank_conflicts", RECORDINGS / "pc-samples")
    overflow = """return [document.body, document.querySelector("main > :not([inert])")]
                    .map(each => each.scrollWidth - each.clientWidth)"""
    for title in page.texts("header nav button"):
        page.click("header nav button", title)
        assert (page.view(), page.script(overflow)) == (title, [0, 0])


PAUSING_PROGRAM = """
import time, waveprof
def work():
    time.sleep(0.05)
time.sleep(0.3)
with waveprof.region(), waveprof.profile():
    work()
time.sleep(0.1)
"""


def test_shares_and_the_heading_are_of_the_recorded_time(page):
    Path("program.py").write_text(PAUSING_PROGRAM)
    command = ["--selected-regions", "--no-sampling", "--", "/usr/bin/python3", "program.py"]
    waveprof("record", "-d", "capture", *command, env={"PYTHONPATH": PYTHON_PACKAGES})
    found = summary("capture")
    (region,) = found["ranges"]
    assert region["total_ns"] <= found["recorded_ns"] <= found["duration_ns"] - 400e6
    page.open("capture")
    assert " recorded, of " in page.text(".headline")
    page.click("header button", "Tables")
    call = found["calls"][0]
    for table, row in ("ranges", region), ("calls", call):
        share = f"{100 * row['outermost_ns'] / found['recorded_ns']:.1f}%"
        assert share in page.rows(f"#tables [data-table={table}]")[0]


def test_changes_begin_with_the_outcome_and_a_tally_and_then_what_got_slower(page):
    page.open(EXAMPLES / "small_grid", "--base", EXAMPLES / "small_grid-fixed")
    printed = waveprof("diff", EXAMPLES / "small_grid-fixed", EXAMPLES / "small_grid").stdout
    assert page.view() == "Changes"
    assert page.text("#changes .headline") == printed.splitlines()[0].replace(" us", " µs")
    assert f": {', '.join(page.texts('.tally button'))}. " in printed
    assert page.texts("#changes h2")[0] == "What got slower"
    slower = page.rows("#changes .card:nth-child(2)")
    assert {row[1] for row in slower} <= {"slower", "added"}
    slower = [row for row in slower if row[1] == "slower"]
    assert page.texts(".tally button")[0] == f"{len(slower)} slower"
    assert ["scale(float*)", "slower"] in [row[:2] for row in slower]
    page.type("#changes .card:last-child input", "slower")
    assert page.rows("#changes .card:last-child") == slower


def test_a_verdict_in_the_tally_finds_no_name_that_contains_it(page):
    write_trace("before", [("padded", 1, 0, 500)])
    write_trace("after", [("padded", 1, 0, 500), ("extra", 2, 600, 1500)])
    page.open("after", "--base", "before")
    page.click(".tally button[data-verdict=added]")
    assert [row[:2] for row in page.rows("#changes .card:last-child")] == [["extra", "added"]]
