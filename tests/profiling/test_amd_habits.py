"""What scripts for rocprof-compute's releases rely on, on the SIMULATED AMD machine."""

import re
from pathlib import Path

import pytest
from profiling.dry_run import dry_run
from profiling.test_runs import made_up_values
from rocm.simulated import feed, simulate
from support import amd


def profile(*flags, job=None):
    env = {**feed(made_up_values(*flags)), **(job or {})}
    does = "2x launch addition"
    return simulate("profile", "-n", "app", *flags, name="rocprof-compute", does=does, env=env)


def analyze(*arguments, **options):
    return amd("rocprof-compute", "analyze", *arguments, **options)


@pytest.mark.parametrize("flags", ["-d 1", "-d1", "-d 2:5", "-d 1 2", "-d 3,4"])
def test_dispatch_ids_do_not_become_a_folder(flags):
    result = simulate("profile", *flags.split(), name="rocprof-compute", does="", status=2)
    assert "--kernel-iteration-range" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["machine"]


@pytest.mark.parametrize("flags", ["-d ./1", "--output-directory 1"])
def test_a_folder_can_still_be_a_number(flags):
    assert dry_run(*flags.split()).facts["Folder"] == str(Path("1").resolve())


def test_other_releases_names_for_the_folder_lead_to_the_workload():
    profile("-b", "7.1")
    expected = analyze("-p", "workloads/app/MI300X", "-b", "7.1").stdout
    for name in "0", "MI300", "MI300X_A1/":
        assert analyze("-p", f"workloads/app/{name}", "-b", "7.1").stdout == expected
    for name in "1", "MI200", "MI300A_A1":
        result = analyze("-p", f"workloads/app/{name}", status=1)
        assert "did you mean workloads/app/MI300X?" in result.stderr


def test_a_batch_script_finds_its_files_under_rank_zero():
    profile("--roof-only", job={"SLURM_PROCID": 0, "SLURM_NTASKS": 1})
    assert "addition_kernel" in Path("workloads/app/0/empirRoof_gpu-0_FP32.html").read_text()
    expected = analyze("workloads/app/MI300X").stdout
    for paths in (
        ["workloads/app"],
        ["workloads/app/MI300"],
        sorted(Path("workloads/app").iterdir()),
    ):
        assert analyze("-p", *paths).stdout == expected

    profile("-b", "7.1", "--overwrite", job={"PMI_RANK": 0, "PMI_SIZE": 2})
    assert not Path("workloads/app/0").is_symlink()
    assert analyze("workloads/app/MI300X").stdout == expected


def test_a_workload_that_was_moved_and_linked_is_still_found():
    profile("-b", "7.1")
    Path("workloads/app/MI300X").rename("elsewhere")
    Path("workloads/app/MI300X").symlink_to("../../elsewhere")
    assert analyze("workloads/app/0").stdout == analyze("workloads/app/MI300X").stdout


def test_rank_zero_under_a_named_folder_is_that_folder():
    profile("-b", "7.1", "-d", "mine")
    assert analyze("mine/0", "-b", "7.1").stdout == analyze("mine", "-b", "7.1").stdout


def test_one_rank_never_stands_for_another():
    profile("-b", "7.1")
    Path("workloads/app/MI300X").rename("workloads/app/1")
    assert "does not exist" in analyze("-p", "workloads/app/0", status=1).stderr


def test_lists_take_commas():
    assert dry_run("-b", "7.1,10").facts == dry_run("-b", "7.1", "10").facts
    profile("-b", "2", "7.1")
    with_commas = analyze("workloads/app", "-b", "7.1.0,7.1.2", "--speed-of-light", "--cols", "0,1")
    with_spaces = analyze("workloads/app", "-b", "7.1.0", "7.1.2", "2", "--cols", "0", "1")
    assert with_commas.stdout == with_spaces.stdout


def test_the_roofline_is_left_as_a_pdf():
    profile("--roof-only", "-R", "FP32", "FP64")
    pdf = Path("workloads/app/MI300X/empirRoof_gpu-0_FP32_FP64.pdf").read_bytes()
    index = pdf[int(pdf.split()[-2]) :]
    assert index.startswith(b"xref")
    for number, offset in enumerate(re.findall(rb"(\d{10}) 00000 n", index), 1):
        assert pdf[int(offset) :].startswith(b"%d 0 obj" % number)
    texts = [bytes.fromhex(digits.decode()) for digits in re.findall(rb"<(\w+)> Tj", pdf)]
    assert texts[0].startswith(b"Roofline of")
    assert texts[-1].startswith(b"addition_kernel")
    profile("--roof-only", "--overwrite")
    assert [path.name for path in Path().rglob("*.pdf")] == ["empirRoof_gpu-0_FP32.pdf"]


@pytest.mark.parametrize("flags", ["-p workloads/app --gui 8050", "--gui workloads/app"])
def test_gui_gives_the_page_that_report_writes(flags):
    profile("-b", "2")
    result = analyze(*flags.split())
    (page,) = Path().glob("*.html")
    assert str(page.resolve()) in result.stdout
    simulate("report", "workloads/app", "-o", "report.html")
    assert page.read_text() == Path("report.html").read_text()


def test_the_newest_names_for_blocks():
    named = dry_run("--speed-of-light", "--memory-chart", "--roofline", "-b", "7")
    assert named.facts == dry_run("-b", "2", "3", "4", "7").facts
    assert named.facts["Roofline benchmarks"] == "yes"


def test_a_row_that_other_releases_number_lower_is_shown_too():
    profile("-b", "2")
    flags = ["workloads/app", "-b", "2.1.0", "2.1.15", "2.1.30"]

    def rows(result):
        return sorted(set(re.findall(r"^\W*(2\.1\.\d+)\b", result.stdout, re.MULTILINE)))

    assert rows(analyze(*flags)) == ["2.1.0", "2.1.15", "2.1.16", "2.1.30", "2.1.31"]
    assert rows(analyze(*flags, "--output-format", "cells")) == flags[2:]
    assert rows(simulate("analyze", *flags)) == flags[2:]
