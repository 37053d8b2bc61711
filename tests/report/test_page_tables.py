"""The report's tables, in headless Chromium."""

import re

import pytest
from report.inputs import DOWN, END, ENTER, RECORDINGS, SAMPLED_MODEL
from simulated import write_durations
from support import PROGRAMS, run

NAMES = "#tables td.name"


def test_a_table_sorts_by_keyboard(page):
    page.open(write_durations("trace", {"b": 30, "c": 20, "a": 10}), view="tables")
    heading = page.find("#tables th button")
    heading.send_keys(ENTER)
    assert page.texts(NAMES) == ["a", "b", "c"]
    heading.send_keys(ENTER)
    assert page.texts(NAMES) == ["c", "b", "a"]


def test_numbers_sort_by_value_and_not_by_their_text(page):
    page.open(write_durations("trace", {"long": 2000, "short": 900}), view="tables")
    page.find("#tables th:nth-child(2) button").send_keys(ENTER)
    assert page.texts("#tables td:nth-child(2)") == ["2.00 ms", "900 µs"]


def test_a_job_has_tables_of_ranks_and_processes(page):
    run(PROGRAMS / "simulate-capture", "job", 2, 100)
    page.open("job", view="tables")
    assert page.texts("#tables h2")[:3] == ["Critical path", "Ranks and hosts", "Processes"]
    assert "the straggler is rank 1" in page.text("#tables [data-table=ranks] .hint")


def test_the_rows_of_a_real_trace_lead_to_their_events(page, shared_data):
    page.open(shared_data / "torch" / "mi300-resnet-training", view="tables")
    for table in "operators", "module_groups", "lines", "collectives", "kernels", "api":
        page.click(f"[data-table={table}] td")
        assert page.texts(".panel [data-lead=timeline]") == ["Timeline ›"], table


# Clicks the rows of all tables. Gives those whose look is wrong, and those that lead nowhere.
ROWS_WITHOUT_LEADS = """
const [wrong, plain] = [[], []];
for (const row of document.querySelectorAll("#tables tbody tr")) {
  row.click();
  const name = `${row.closest(".table").dataset.table}: ${row.cells[0].textContent}`;
  const leads = document.querySelector(".panel:not([hidden]) [data-lead]") !== null;
  if (leads !== (getComputedStyle(row).cursor === "pointer")) wrong.push(name);
  if (!leads) plain.push(name);
}
return [wrong, plain];
"""


def test_every_row_of_a_model_leads_on(page):
    page.open(RECORDINGS / "tutorial", view="tables")
    assert page.script(ROWS_WITHOUT_LEADS) == [[], []]


def test_a_row_without_events_does_not_look_like_a_link(page):
    page.open(write_durations("trace", {"a": 10}), "--base", write_durations("old", {"gone": 10}))
    cursors = """return [...document.querySelectorAll("#changes tbody tr")]
                   .map(row => [row.cells[0].textContent, getComputedStyle(row).cursor])"""
    looks = dict(page.script(cursors))
    assert (looks["a"], looks["gone"]) == ("pointer", "auto")
    page.click("#changes td", "gone")
    assert "no events of its own" in page.text(".panel .hint")


def test_a_rank_and_a_process_lead_to_their_own_tracks(page, shared_data):
    page.open(shared_data / "torch" / "v100-dlrm-8-ranks", view="tables")
    for table, cell, rank in ("ranks", "7", 7), ("by_process", "59815", 4):
        page.click("header button", "Tables")
        page.click(f"[data-table={table}] td:first-child", cell)
        page.click(".panel [data-lead=timeline]")
        for pane in ".pane.pinned", ".pane:not(.pinned)":
            page.with_text(f"{pane} .group", f"rank {rank}")


def test_the_rows_of_steps_and_of_the_hosts_time_lead_to_theirs(page, shared_data):
    page.open(shared_data / "torch" / "v100-resnet-loader", view="tables")
    page.click("[data-table=ranges] td", "ProfilerStep#N")
    page.click(".panel a", "The longest takes")
    assert re.fullmatch(r"ProfilerStep#\d+", page.text(".whole-name"))
    page.click("header button", "Tables")
    page.click("[data-table=critical_path] td", "the host's launches")
    assert page.rows(".panel [data-table='API calls']")[0][0] == "cudaLaunchKernel"
    page.click("[data-table=critical_path] td", "other work on the host")
    page.click(".panel a", "Add up a typical step")
    assert page.view() == "Timeline" and page.text(".panel h2").startswith("Step ")


def test_a_filter_takes_words_in_any_order_or_says_that_nothing_matches(page):
    names = {"add_kernel<float>": 30, "add_kernel<int>": 20, "mul_kernel<float>": 10}
    page.open(write_durations("trace", names), view="tables")
    for query, found in [
        ("float ADD", ["add_kernel<float>"]),
        ("add ", ["add_kernel<float>", "add_kernel<int>"]),
        ("slower", []),
    ]:
        page.type("#tables input", query)
        assert page.texts(NAMES) == found
    assert page.text("#tables .more") == "No row has “slower”."


@pytest.mark.parametrize("width", [1300, 590, 360])
def test_names_can_be_read_at_any_width(page, width):
    page.resize(width, 800)
    page.open(SAMPLED_MODEL, view="tables")
    # A cell shows all of its text, or else at least 40 letters of it.
    cut = """return [...document.querySelectorAll("#tables td > div")]
               .filter(({ textContent: { length }, scrollHeight, clientHeight, clientWidth }) =>
                 scrollHeight > clientHeight ? length * clientHeight < 40 * scrollHeight
                                             : clientWidth < Math.min(length * 3, 100))
               .map(cell => cell.textContent)"""
    assert page.texts("[data-table=functions] th") == ["Name", "Self", "Total", "Where"]
    assert page.script(cut) == []


def test_the_row_that_the_keys_select_stays_in_sight(page):
    page.resize(1000, 420)
    page.open(write_durations("trace", {f"k{n}": 100 - n for n in range(15)}), view="tables")
    page.find("#tables tbody tr").send_keys(DOWN * 9)
    assert page.text(".panel h2") == "k9" and page.is_in_sight("#tables tr.marked")
    page.press(END)
    assert page.text(".panel h2") == "k14" and page.is_in_sight("#tables tr.marked")
