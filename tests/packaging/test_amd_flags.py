"""The tables in docs/amd-commands.md say what the parsers do."""

import re
from collections import defaultdict

import pytest
from support import COMPAT, ROOT, amd

PAGE = (ROOT / "docs" / "amd-commands.md").read_text()
STATES = ("Same", "Different", "No effect", "Refused")


def quoted(text):
    return re.findall(r"`([^`\n]+)`", text)


def expanded(pattern):
    """--a-{b,c} stands for --a-b and --a-c."""
    match = re.fullmatch(r"(.*)\{(.*)\}(.*)", pattern)
    return [match[1] + word + match[3] for word in match[2].split(",")] if match else [pattern]


def documented_flags():
    """For each command, each flag's spellings and its state."""
    flags = defaultdict(list)
    for line in PAGE.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:]]
        if line.startswith("#"):
            commands = quoted(line)
        elif cells and cells[0] in STATES:
            spelled = [flag.split("/") for text in quoted(cells[1]) for flag in expanded(text)]
            for command in commands:
                flags[command] += [(names, cells[0]) for names in spelled]
    return flags


FLAGS = documented_flags()


def options_in_help(command):
    """Each spelling in --help, with its option's whole entry."""
    text = amd(*command.split(), "--help").stdout
    entries = {}
    for entry in re.findall(r"^  -.*(?:\n {3,}.*)*", text, re.MULTILINE):
        for name in entry.split()[0].split(",") + re.findall(r"\((-[A-Z]{2})\)", entry):
            entries[name] = " ".join(entry.split())
    return entries


def states_by_help(entry):
    if "Refused:" in entry:
        return {"Refused"}
    return {"No effect"} if re.search("No (effect|meaning)", entry) else {"Same", "Different"}


def states_by_use(command, name):
    """For a flag that --help leaves out. Without a program or an input, nothing runs."""
    result = amd(*command.split(), name, status=None)
    if "unknown option" in result.stderr:
        return set()
    reason = re.match(r"waveprof: error: -\S+: (.+)", result.stderr)
    if result.returncode == 2 and reason and not re.search("required|At least", reason[1]):
        return {"Refused"}
    return {"Same", "Different", "No effect"}


@pytest.mark.parametrize("command", FLAGS)
def test_each_flag_has_the_state_that_is_documented(command):
    entries = options_in_help(command)
    wrong = []
    for names, state in FLAGS[command]:
        if len({entries[name] for name in names if name in entries}) > 1:
            wrong.append(f"{names} are different options")
        for name in names:
            fit = states_by_help(entries[name]) if name in entries else states_by_use(command, name)
            if state not in fit:
                wrong.append(f"{name} is {' or '.join(fit) or 'unknown'}, not {state}")
    assert not wrong, "\n".join(wrong)


def test_every_name_in_compat_is_documented():
    names = {name for text in quoted(PAGE) for name in expanded(text.split()[0])}
    assert {path.name for path in (COMPAT / "bin").iterdir()} <= names
