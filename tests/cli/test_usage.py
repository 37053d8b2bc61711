import json
import re
import shlex
from pathlib import Path

import pytest
from support import amd, run, waveprof


def commands():
    listing = waveprof("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_help_fits_a_screen_or_two_and_opens_with_examples_that_parse():
    assert {"record", "summary", "doctor"} <= set(commands())
    for name in commands():
        text = waveprof(name, "--help", env={"COLUMNS": 100}).stdout
        assert len(text.splitlines()) <= 40, name
        examples = re.findall(f"^  waveprof ({name}.*)", text, re.MULTILINE)
        assert examples, name
        listed = waveprof(name, "--help-all").stdout.partition("\nOptions:")[2]
        flags = set(re.findall(r"[ ,(](--?[\w-]+)", listed))
        for example in examples:
            words = shlex.split(example.split(" -- ")[0])
            assert {word for word in words if word.startswith("-")} <= flags, example
    assert waveprof("help", "record").stdout == waveprof("record", "--help").stdout


def test_the_whole_list_of_flags_is_one_flag_away():
    assert "--pmc" not in waveprof("record", "--help").stdout
    assert "--pmc" in waveprof("record", "--help-all").stdout
    assert "--pmc" in amd("rocprofv3", "--help").stdout


def test_amds_general_flags_may_come_before_the_verb():
    assert "rocprof-compute profile" in amd("rocprof-compute", "-V", "profile", "-h").stdout
    assert "no database mode" in amd("rocprof-compute", "database", "--import", status=2).stderr
    assert amd("rocpd", "-v").stdout == waveprof("--version").stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["recrod"], "did you mean 'record'?"),
        (["record"], "no program to run"),
        (["record", "--overwrit", "true"], "did you mean --overwrite?"),
        (
            ["record", "--ring-buffer", "lots", "true"],
            "expected a whole number from 0, found 'lots'",
        ),
    ],
)
def test_usage_errors_name_the_cause(arguments, message):
    assert message in waveprof(*arguments, status=2).stderr


def test_man_pages_and_completion_come_from_the_parsers():
    waveprof("manual", "-d", "share")
    assert "\\-\\-fail\\-above" in Path("share/man/man1/waveprof-diff.1").read_text()

    def completions(*words):
        script = 'source share/bash-completion/completions/waveprof; COMP_WORDS=("$@"); '
        script += 'COMP_CWORD=$(($# - 1)); _waveprof; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, "bash", "waveprof", *words).stdout.split()

    assert completions("re") == ["record", "report"]
    assert completions("diff", "--fail") == ["--fail-above"]
    assert completions("record", "--", "ls", "--over") == []


def test_doctor_records_a_program():
    checks = json.loads(waveprof("doctor", "--self-test", "--json", status=None).stdout)["checks"]
    recording = next(check for check in checks if check["topic"] == "Recording")
    assert recording["result"] == "ok" and "stack samples" in recording["detail"]
