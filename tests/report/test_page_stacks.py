"""The stacks of jobs that really hung, in headless Chromium."""

import re

import pytest
from report.inputs import TRANSFORMER, page_data
from support import ROOT, waveprof

HANGS = ROOT / "tests" / "hangs" / "recordings"


def words(text):
    return re.sub(r"[\s`>]|<-", "", text).replace("µs", "us")


@pytest.mark.parametrize("name", ["skips", "kernel-in-pytorch"])
def test_the_finding_leads_to_what_the_terminal_shows(page, name):
    page.open(HANGS / name)
    page.click(".finding [data-lead=stacks]")
    assert page.view() == "Stacks"
    shown = "".join(page.texts("#stacks .card")).replace("Timeline ›", "")
    assert words(shown) == words(waveprof("stacks", HANGS / name).stdout.split("\nNote: ")[0])


def test_left_out_frames_unfold_and_a_group_leads_to_the_time_that_it_stood(page):
    page.open(HANGS / "skips", view="stacks")
    before = len(page.texts(".frame"))
    (left_out,) = re.findall(r"\d+", page.with_text(".frames a", " more").text)
    page.click(".frames a", " more")
    assert len(page.texts(".frame")) >= before + int(left_out)
    stood = re.search(r", for ([\d.]+ s)", page.texts("#stacks .title h2")[0])[1]
    page.click("#stacks button", "Timeline")
    assert (page.view(), page.facts()["Duration"]) == ("Timeline", stood)


def test_a_job_that_ended_well_has_none():
    assert "stacks" not in page_data(TRANSFORMER)
