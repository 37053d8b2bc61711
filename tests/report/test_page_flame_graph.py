"""The report's flame graph, in headless Chromium, on real recordings."""

import re

from report.inputs import DOWN, ENTER, EXAMPLES, SAMPLED_MODEL, UP
from support import ROOT, by_name, summary


def test_a_frame_has_its_self_time_and_its_lines(page):
    found = summary(EXAMPLES / "host_work")
    function = by_name(found["functions"])["build_table(float*)"]
    page.open(EXAMPLES / "host_work", view="flame")
    page.click(".toolbar label", "Steps only")
    page.press(DOWN * 6)
    assert page.text(".whole-name") == function["name"]
    facts = page.facts()
    for label, key in ("Total", "total_samples"), ("Self", "self_samples"):
        assert facts[label].endswith(f", {100 * function[key] / found['samples']:.1f}%")
    assert function["hottest_line"] in facts.values()
    page.click(".panel [data-lead=tables]")
    assert page.text("#tables tr.marked .name") == function["name"]


def test_a_finding_leads_to_the_frame_and_that_to_its_samples_and_back(page):
    page.open(EXAMPLES / "host_work")
    page.click(".finding [data-lead=flame]")
    page.press(DOWN, UP)
    assert page.text(".whole-name") == "build_table(float*)"
    page.click(".panel [data-lead=timeline]")
    page.type("#timeline input", "build_table")
    page.press(ENTER)
    assert page.text(".panel h2").startswith("CPU sample")
    assert "build_table(float*) ‹ main" in page.facts()["Stack"]
    assert "Flame graph ›" in page.texts(".panel .leads button")


def test_it_opens_on_the_steps_without_the_start_up(page):
    page.open(ROOT / "tests" / "predictions" / "recordings" / "resnet_copies", view="flame")
    page.type("#flame input", "importlib")
    assert page.text(".found") == "No frame matches"
    page.click(".toolbar label", "Steps only")
    assert float(re.search(r"([\d.]+)% of the samples", page.text(".found"))[1]) > 50


def test_search_gives_the_share_of_the_samples(page):
    found = summary(EXAMPLES / "host_work")
    share = by_name(found["functions"])["main"]["total_samples"] / found["samples"]
    page.open(EXAMPLES / "host_work", view="flame")
    page.click(".toolbar label", "Steps only")
    page.press("/", "host_work.cu MAIN ")
    assert page.text(".found") == f"1 frame, {100 * share:.1f}% of the samples"
    page.press("nothing")
    assert page.text(".found") == "No frame matches"


def test_the_python_view_has_only_python_and_the_keys_keep_a_deep_frame_in_sight(page):
    page.resize(1000, 420)
    page.open(SAMPLED_MODEL, view="flame")
    assert (
        page.with_text(".toolbar label", "Python only")
        .find_element("tag name", "input")
        .is_selected()
    )
    page.press(DOWN)
    for _ in range(4):
        page.press(DOWN)
        assert page.text(".panel h2") == "Python function"
    page.type("#flame input", "libc.so")
    assert page.text(".found") == "No frame matches"
    page.click(".toolbar label", "Python only")
    assert page.text(".found") != "No frame matches"
    page.press(DOWN * 20)
    assert page.script("return document.querySelector('.flames').scrollTop") > 0
