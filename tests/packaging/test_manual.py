"""The manual's links, and what is generated from the parsers."""

import re
from pathlib import Path

import pytest
from support import ROOT, run, waveprof

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    others = [str(page.relative_to(ROOT)) for page in PAGES if page != readme]
    assert [page for page in others if f"]({page}" not in prose(readme)] == []


def test_a_man_page_has_the_synopsis():
    waveprof("manual", "-d", ".")
    page = Path("man/man1/waveprof-decode.1").read_text()
    assert ".B waveprof decode\n\\&[OPTION...] PATHS" in page


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("convert in -f p", "pftrace parquet"),
        ("analyze --averaging per", "per-dispatch"),
        ("convert -f --kernel-r", "--kernel-rename"),
        ("record -- ./app -f p", ""),
    ],
)
def test_completion_offers_the_choices_of_a_flag(typed, offered):
    waveprof("manual", "-d", ".")
    script = 'source bash-completion/completions/waveprof; COMP_WORDS=(waveprof "$@"); '
    script += 'COMP_CWORD=$#; _waveprof; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", script, "bash", *typed.split()).stdout.strip() == offered
