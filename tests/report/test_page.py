"""The HTML report, in headless Chromium."""

import csv
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from simulated import write_trace
from support import PROGRAMS, ROOT, run, waveprof

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
RECORDED = ROOT / "tests" / "fixtures" / "examples"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("Chromium's driver is not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "gpu quic background-networking component-update sync dev-shm-usage"
    for flag in ["headless", "no-first-run", *(f"disable-{name}" for name in quiet.split())]:
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1300,900")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    unsanitized = {**os.environ, "LD_PRELOAD": ""}
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"), env=unsanitized)
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments):
        waveprof("report", *arguments)
        self.driver.get_log("performance")
        self.driver.get(Path("report.html").resolve().as_uri())
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def requests(self):
        events = [
            json.loads(line["message"])["message"] for line in self.driver.get_log("performance")
        ]
        return [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_capture_shows_its_parts_and_asks_for_nothing(page):
    page.open(RECORDED / "host_work")
    assert page.texts("h2") == ["What to fix", "Timeline", "Flame graph", "Tables"]
    assert "build_table" in page.texts(".finding h3")[0]
    assert page.requests() == [Path("report.html").resolve().as_uri()]


def test_names_stay_text(page):
    names = [
        "</script><script>document.title='ran'</script>",
        "<img src=x>",
        "<!--<script>",
        "{script}",
    ]
    kernels = [(name, 1, 100 * i, 100 * i + 90 - i) for i, name in enumerate(names)]
    page.open(write_trace("<b>trace", kernels))
    assert page.texts("#tables td.name") == names
    assert page.driver.title == "waveprof: <b>trace" and page.texts("img, h1 b") == []


def test_table_sorts_by_keyboard(page):
    page.open(write_trace("trace", [("b", 1, 0, 30), ("c", 2, 30, 50), ("a", 3, 50, 60)]))
    heading = page.find("#tables th button")
    heading.send_keys(Keys.ENTER)
    assert page.texts("#tables td.name") == ["a", "b", "c"]
    heading.send_keys(Keys.ENTER)
    assert page.texts("#tables td.name") == ["c", "b", "a"]


def test_numbers_sort_by_value_and_not_by_their_text(page):
    page.open(write_trace("trace", [("long", 1, 0, 2000), ("short", 2, 2000, 2900)]))
    page.find("#tables th:nth-child(2) button").send_keys(Keys.ENTER)
    assert page.texts("#tables td:nth-child(2)") == ["2.00 ms", "900 µs"]


def test_job_has_tables_of_ranks_and_processes(page):
    run(PROGRAMS / "simulate-capture", "job", 2, 100)
    page.open("job")
    assert page.texts("#tables h3")[:3] == ["Critical path", "Ranks and hosts", "Processes"]
    assert "the straggler is rank 1" in page.texts("#tables .hint")[0]


def window_of(page):
    return [int(time) for time in re.findall(r"--\w+ (\d+)", page.texts("#timeline code")[0])]


def test_timeline_zooms_and_steps_by_keyboard(page):
    page.open(write_trace("trace", [("first", 1, 0, 400), ("second", 2, 500, 1000)]))
    assert window_of(page) == [10**15, 10**15 + 1_000_000]
    timeline = page.find("#timeline canvas")
    timeline.send_keys("w")
    start, end = window_of(page)
    assert end - start == pytest.approx(1_000_000 / 1.6, abs=2)
    timeline.send_keys("0", Keys.DOWN, Keys.RIGHT)
    assert page.texts("#timeline .details") == ["second: 500 µs, from 500 µs"]


def test_dropped_detail_is_stated_and_its_export_works(page):
    run(PROGRAMS / "simulate-capture", "big", 1, 200_000)
    page.open("big")
    assert re.search(r"[\d,]+ of 402,000 events are shorter than", page.texts("#timeline")[0])
    page.find("#timeline canvas").send_keys("w" * 10)
    waveprof(*shlex.split(page.texts("#timeline code")[0])[1:], "-d", "window")
    assert 10_000 < next(Path("window").glob("*.pftrace")).stat().st_size < 2_000_000


def test_flame_graph_walks_by_keyboard(page):
    page.open(RECORDED / "host_work")
    page.find("#flame-graph canvas").send_keys(Keys.DOWN * 5)
    assert page.texts("#flame-graph .details")[0].startswith("build_table(float*): ")


def test_theme_follows_the_system_and_the_switch(page):
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    page.open(RECORDED / "small_grid")
    assert page.find("body").value_of_css_property("background-color") == "rgba(17, 20, 26, 1)"
    page.find("nav button").send_keys(Keys.ENTER)
    assert page.find("body").value_of_css_property("background-color") == "rgba(243, 244, 247, 1)"


def test_changes_are_shown(page):
    page.open(RECORDED / "small_grid-fixed", "--base", RECORDED / "small_grid")
    assert "kernel: scale(float*)" in page.texts("#changes td.name")
    assert page.texts("#changes .faster")


def test_workload_has_a_roofline_and_a_memory_chart(page, shared_data):
    page.open(shared_data / "compute" / "mi200-mixbench" / "workload")
    assert page.texts(".roofline circle") and any("L2" in title for title in page.texts(".unit h4"))
    assert "Timeline" not in page.texts("h2")


def test_thread_trace_has_a_listing(page, shared_data):
    case = shared_data / "att" / "gfx942_load_b32"
    page.open(*case.glob("*.att"), "--isa", case / "expected" / "vendor" / "stats.csv")
    assert any("s_waitcnt" in row and "waits for 0x" in row for row in page.texts(".listing tr"))


def test_source_line_and_its_instructions_mark_each_other(page):
    page.open(ROOT / "tests" / "cuda" / "recordings" / "pc-samples")
    page.find("[aria-label=Source] tr[tabindex='0']").send_keys(Keys.UP, Keys.DOWN)
    source, *instructions = page.texts(".listing tr.marked")
    assert "regions.cu:10" in source and any("FFMA" in row for row in instructions)


@pytest.mark.parametrize("file, is_shown", [("kernel.hip", True), ("secrets.txt", False)])
def test_lines_are_taken_from_source_files_only(page, shared_data, file, is_shown):
    case = shared_data / "att" / "gfx942_load_b32"
    Path(file).write_text("".join(f"text of line {number}\n" for number in range(1, 20)))
    with (case / "expected" / "vendor" / "stats.csv").open() as original:
        header, *rows = csv.reader(original)
    with open("isa.csv", "w") as listing:
        csv.writer(listing).writerows([header, *([*row[:-1], f"{file}:9"] for row in rows)])
    page.open(*case.glob("*.att"), "--isa", "isa.csv")
    shown = re.findall(r"text of line (\d+)", "\n".join(page.texts("[aria-label=Source] td")))
    assert shown == (["7", "8", "9", "10", "11"] if is_shown else [])
