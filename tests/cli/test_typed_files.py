"""In a file that people type, nothing is dropped silently, and the error names the line."""

from pathlib import Path

import pytest
from support import amd, waveprof

JOB_FILES = [
    ("jobs:\n  - pmc: [A]\n    pmc: [B]\n", "3: pmc: it is given twice"),
    ("jobs:\n  - kernel_trace: true\n    Kernel-Trace: false\n", "3: Kernel-Trace: it is given"),
    ("jobs:\n  - pmc: [A]\njobs:\n  - pmc: [B]\n", "3: jobs: it is given twice"),
    ("jobs:\n  - pmc: [A]\n---\njobs:\n  - pmc: [B]\n", "4: a second document"),
    ("jobs:\n  - pmc: [A]\nkernel_include_regex: a\n", "3: kernel_include_regex: it is outside"),
    ("jobs:\n  - kernel_include_regex: [a, echo]\n", "2: kernel_include_regex: expected one"),
    ("jobs:\n  - kernel_trace: [true, echo]\n", "2: kernel_trace: expected one value"),
    ("jobs:\n  - output_format: [csv, --, echo]\n", "2: output_format: an item of a list"),
    ('{"jobs": [{"pmc": ["A"],\n"pmc": ["B"]}]}', "2: pmc: it is given twice"),
    ('{"jobs": [{}]}\n{"jobs": [{}]}', "2: a second document"),
    ('{"jobs": [{}]}\n,\n', "2: a comma is out of place"),
    (", jobs: []\n", "1: a comma is out of place"),
]
CONFIG_FILES = [
    ("ROCPROFSYS_TRACE = on\n\nrocprofsys_trace = off\n", "3: rocprofsys_trace: it is given twice"),
    ('{"ROCPROFSYS_TRACE": true,\n"ROCPROFSYS_TRACE": false}', "2: ROCPROFSYS_TRACE: it is given"),
    ('{"settings": {},\n"settings": {}}', "2: settings: it is given twice"),
    ('{\n"ROCPROFSYS_OUTPUT_PATH": ["a", "b"]}', "2: ROCPROFSYS_OUTPUT_PATH: expected one value"),
    ("{}\n{}", "2: The document root must not be followed"),
    ("<settings></settings>\n<settings></settings>", "2: settings: it is given twice"),
]


@pytest.mark.parametrize(("text", "message"), JOB_FILES)
def test_job_files(text, message):
    Path("in.yaml").write_text(text)
    result = waveprof("record", "-i", "in.yaml", "--", "echo", "ran", status=2)
    assert f"in.yaml:{message}" in result.stderr and result.stdout == ""


@pytest.mark.parametrize(("text", "message"), CONFIG_FILES)
def test_config_files(text, message):
    Path("config").write_text(text)
    result = amd("rocprof-sys-run", "-c", "config", "--", "echo", "ran", status=1)
    assert f"config:{message}" in result.stderr and result.stdout == ""


def test_extra_counters():
    Path("extra.yaml").write_text("MINE:\n  expression: A\nMINE:\n  expression: B\n")
    result = waveprof("record", "-E", "extra.yaml", "--pmc", "MINE", "--", "true", status=1)
    assert "extra.yaml:3: MINE: it is given twice" in result.stderr


def test_the_index_of_a_package():
    Path("index.yaml").write_text("rocprofiler-sdk:\n  rocpd:\n    files: a.db\n    files: b.db\n")
    assert "index.yaml:4: files: it is given" in waveprof("summary", "index.yaml", status=1).stderr


def test_json_may_spell_any_character_with_escapes():
    Path("in.json").write_text(r'{"jobs": [{"output_directory": "a\ud83d\ude80\\ud83d"}]}')
    waveprof("record", "-i", "in.json", "--", "true")
    assert Path("a\U0001f680\\ud83d").is_dir()
