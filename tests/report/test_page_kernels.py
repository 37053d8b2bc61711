"""The report's counters, roofline and listings, in headless Chromium."""

import csv
import re
from pathlib import Path

import pytest
from report.inputs import DOWN, EXAMPLES, RECORDINGS, RIGHT, UP
from support import ROOT, run, waveprof
from threadtrace.encoder import new_stream
from threadtrace.programs import CODE_OBJECT, TRACE, link, llvm

MANY_KERNELS = ROOT / "tests" / "predictions" / "recordings" / "kernels"


def test_a_kernel_has_all_that_analyze_says(page):
    page.open(EXAMPLES / "bank_conflicts", view="kernels")
    printed = waveprof("analyze", EXAMPLES / "bank_conflicts").stdout.replace(" us,", " µs,")
    launches, bound = printed.split("\n[0] ")[1].splitlines()[1:3]
    assert (page.texts("#kernels .columns .hint")[0], page.text(".verdict")) == (
        launches.strip(),
        bound.strip(),
    )
    said = dict(re.findall(r"^  (Roofline|Occupancy|Also): (.*)", printed, re.MULTILINE))
    assert page.facts("#kernels") == said and len(said) == 3
    assert sorted(page.texts(".bars b")) == sorted(re.findall(r"[█░▏▎▍▌▋▊▉·]+ +(\S+)", printed))


def test_the_roofline_labels_each_kernel_and_its_roof_and_is_walked_by_keyboard(page):
    page.open(MANY_KERNELS, view="kernels")
    covered = """const texts = [...document.querySelectorAll(".roofline text:not([transform])")];
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom
                               && b.top + 2 < a.bottom;
        return texts.filter(own => own.matches(".chosen") && texts.some(other =>
          other !== own && meet(own.getBoundingClientRect(), other.getBoundingClientRect())))"""
    page.script("document.querySelector('.point.chosen').focus()")
    seen = set()
    for _ in page.texts(".point"):
        sentence = page.facts("#kernels")["Roofline"]
        rate, share = re.match(r"(?:about )?(.*) at .*, (\S+) of the", sentence).groups()
        roof, figure = page.texts("text.chosen")
        assert figure == f"{rate}, {share} of its roof" and roof.startswith("roof ")
        assert page.script(covered) == [] and page.is_in_sight(".point.chosen")
        seen.add(page.text("#kernels tr.marked .name"))
        page.press(RIGHT)
    assert len(seen) == len(page.texts(".point")) == 4
    assert "HBM 4.81 TB/s" in page.texts(".roofline text")


@pytest.mark.parametrize("width", [1300, 560])
def test_the_name_of_a_roof_touches_its_line_and_no_roof_crosses_the_figure(page, width):
    page.resize(width, 900)
    page.open(RECORDINGS / "twins", view="kernels")
    script = """const boxes = (selector) => [...document.querySelectorAll(selector)]
                                            .map(each => each.getBBox());
        const roofs = boxes(".ceiling:not([class*=level])");
        const distances = ({ y, height }) => roofs.map(roof => Math.abs(y + height / 2 - roof.y));
        return [".ceiling-name", "text.chosen"].map(texts =>
          boxes(texts).map(box => Math.min(...distances(box))))"""
    names, figures = page.script(script)
    assert len(names) >= 2 and max(names) < 12 and min(figures) > 6


def test_a_point_of_the_roofline_leads_to_its_event_and_back(page):
    page.open(RECORDINGS / "twins", RECORDINGS / "twins-traced", view="kernels")
    page.script("document.querySelector('.point[tabindex=\"0\"]').focus()")
    page.press(RIGHT * 4)
    kernel = page.text(".panel h2")
    page.click(".panel a", "The longest takes")
    assert (page.view(), page.text(".whole-name")) == ("Timeline", kernel)
    page.press(",")
    other = page.text(".whole-name")
    page.click(".panel [data-lead=kernels]")
    assert other != kernel and other in page.text("#kernels tr.marked .name")


def test_the_roofline_says_when_it_does_not_apply(page, shared_data):
    page.open(shared_data / "compute" / "mi300x-vcopy" / "workload", view="kernels")
    assert page.text("#kernels .note").endswith("this kernel: it does no floating-point work.")


def chart_of(page):
    return page.texts(".memory-chart .traffic div, .memory-chart .inside div")


def test_the_memory_chart_has_units_that_people_write(page, shared_data):
    page.open(MANY_KERNELS, view="kernels")
    assert any(re.fullmatch(r"Read [\d.]+ [MG]B", text) for text in chart_of(page))
    page.open(shared_data / "compute" / "mi200-mixbench" / "workload", view="kernels")
    assert any(re.fullmatch(r"Read [\d.]+ [kMG] requests", text) for text in chart_of(page))
    assert not any(re.search(r"\d[KMB]\b", text) for text in chart_of(page))


def test_conflicts_are_a_share_of_the_cycles_on_either_vendor(page, shared_data):
    for workload in (
        EXAMPLES / "bank_conflicts",
        shared_data / "compute/mi325x-torch-matmul/workload",
    ):
        page.open(workload, view="kernels")
        cells = waveprof("analyze", workload, "-k", 0, "--output-format", "cells").stdout
        (ratio,) = {
            float(row["value"])
            for row in csv.DictReader(cells.splitlines())
            if row["metric"] == "Bank Conflicts/Access" and row["column"] == "Avg"
        }
        assert f"Conflicts {100 * ratio / (1 + ratio):.1f}%" in chart_of(page)


def test_source_lines_and_instructions_mark_each_other_under_headings(page):
    page.open(RECORDINGS / "pc-samples", view="code")
    assert page.texts("[aria-label=Source] th") == ["Share", "Samples", "Line", "Source"]
    headings = ["Share", "Samples", "Main stall", "Address", "Instruction", "Waits for"]
    assert page.texts("[aria-label=Instructions] th") == headings
    page.find("[aria-label=Source] tr[tabindex='0']").send_keys(UP, DOWN)
    assert page.texts("[aria-label=Source] tr.marked td")[2] == "10"
    assert any("FFMA" in row for row in page.texts("#code tr.marked"))


def test_a_stall_on_nvidia_leads_to_the_load_of_its_operand(page):
    page.open(RECORDINGS / "twins-sampled", RECORDINGS / "twins", view="code")
    page.click("#code option", "random_gather")
    page.click("[aria-label=Instructions] td", "FADD")
    (loaded,) = re.fullmatch(r"0x\w+ FADD R\d+, R\w+, (R\d+)", page.text(".panel h2")).groups()
    page.click("tr.chosen .awaited a")
    assert re.fullmatch(rf"0x\w+ LDG\.E {loaded}, .*", page.text(".panel h2"))
    page.click(".panel [data-lead=kernels]")
    assert "random_gather" in page.text("#kernels tr.marked .name")


SOURCE = """
kernel void scale(global float* out, global const float* in) {
  int at = __builtin_amdgcn_workitem_id_x();
  float value = in[at];
  out[at] = value * 3;
}
"""
KINDS = {"s_load": "smem", "s_waitcnt": "wait", "global_": "vmem", "v_": "valu", "s_": "salu"}


def trace_compiled_kernel(*flags):
    """A SIMULATED wave that runs straight through real code."""
    Path("scale.cl").write_text(SOURCE)
    target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2"]
    run(llvm("clang"), *target, *flags, "-c", "scale.cl", "-o", "kernel.o")
    entry = link(CODE_OBJECT)["scale"]
    code = run(llvm("llvm-objdump"), "--disassemble-symbols=scale", CODE_OBJECT).stdout
    stream = new_stream(9, entry=entry)
    stream.start()
    for mnemonic in re.findall(r"^\t(\w+)", code.partition("\ts_endpgm")[0], re.MULTILINE):
        stream.run(next(kind for start, kind in KINDS.items() if mnemonic.startswith(start)))
    stream.finish()
    Path(TRACE).write_bytes(stream.bytes())
    return TRACE


def test_code_built_with_g_has_its_source_and_a_wait_leads_to_its_load(page):
    page.open(trace_compiled_kernel("-g"), view="code")
    assert page.texts("#code .note") == []
    page.click("[aria-label=Instructions] td", "vmcnt(0)")
    assert page.texts("[aria-label=Source] tr.marked .code") == ["  out[at] = value * 3;"]
    assert "global_load_dword" in page.text("tr.is-awaited")
    page.click("tr.chosen .awaited a")
    assert "global_load_dword" in page.text("tr.chosen")
    assert page.texts("[aria-label=Source] tr.marked .code") == ["  float value = in[at];"]
    assert "s_waitcnt vmcnt(0)" in page.facts()["Awaited by"]


def test_each_finding_leads_to_its_own_instruction(page, shared_data):
    case = shared_data / "att" / "gfx942_load_b32"
    page.open(*case.glob("*.att"), "--isa", case / "expected" / "vendor" / "stats.csv")
    for place, address in enumerate(["0x1e28", "0x1b40", "0x1608"], 1):
        page.click(f".finding:nth-child({place}) [data-lead=code]")
        assert page.texts("tr.chosen .code")[0] == address and page.is_in_sight("tr.chosen")
        page.click("header button", "Overview")


def test_missing_source_has_a_reason(page):
    page.open(trace_compiled_kernel(), view="code")
    assert "no line information. Build it with -g" in page.text("#code .note")
    trace_compiled_kernel("-g")
    Path("scale.cl").write_text("// It was rewritten.\n")
    page.open(TRACE, view="code")
    assert "scale.cl has fewer lines than when" in page.text("#code .note")
    Path("scale.cl").unlink()
    page.open(TRACE, view="code")
    assert "scale.cl could not be read where" in page.text("#code .note")


@pytest.mark.parametrize("file, is_shown", [("kernel.hip", True), ("secrets.txt", False)])
def test_lines_are_taken_from_source_files_only(page, shared_data, file, is_shown):
    case = shared_data / "att" / "gfx942_load_b32"
    Path(file).write_text("".join(f"text of line {number}\n" for number in range(1, 20)))
    with (case / "expected" / "vendor" / "stats.csv").open() as original:
        header, *rows = csv.reader(original)
    with open("isa.csv", "w") as listing:
        csv.writer(listing).writerows([header, *([*row[:-1], f"{file}:9"] for row in rows)])
    page.open(*case.glob("*.att"), "--isa", "isa.csv", view="code")
    shown = re.findall(r"text of line (\d+)", Path("report.html").read_text())
    assert sorted(map(int, shown)) == ([7, 8, 9, 10, 11] if is_shown else [])
    assert len(page.texts("#code .note")) == (0 if is_shown else 1)
