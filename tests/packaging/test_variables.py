"""The name of an environment variable is spelled in one place in the source."""

import re
from collections import defaultdict

from support import ROOT

HEADER = "base/variables.h"
TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|'(?:[^'\\\n]|\\.)'|"((?:[^"\\\n]|\\.)*)\"""")
USE = re.compile(r'\b(?:environment|getenv|setenv|unsetenv|variables|variables\.\w+)[(\[]"(\w+)"')
SOURCES = {
    str(path.relative_to(ROOT / "src")): path.read_text()
    for path in (ROOT / "src").rglob("*")
    if path.suffix in (".h", ".cpp")
}
STRINGS = {file: list(filter(None, TOKEN.findall(text))) for file, text in SOURCES.items()}


def test_our_own_names_are_only_in_the_header():
    public_headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    macros = set(re.findall(r"#define (\w+)", public_headers))
    elsewhere = [
        (file, name)
        for file, strings in STRINGS.items()
        for name in re.findall(r"WAVEPROF_\w+", " ".join(strings))
        if file != HEADER and name not in macros
    ]
    assert elsewhere == []


def test_no_name_is_spelled_twice():
    names = set(STRINGS[HEADER]) - {"WAVEPROF_"}
    names.update(name for text in SOURCES.values() for name in USE.findall(text))
    assert {"WAVEPROF_FOLDER", "LD_PRELOAD", "ROCM_VER"} <= names
    places = defaultdict(list)
    for file, strings in STRINGS.items():
        for name in filter(names.__contains__, strings):
            # There, TMPDIR is short for ROCPROFSYS_TMPDIR.
            if not (name == "TMPDIR" and file.startswith("compat/")):
                places[name].append(file)
    assert {name: files for name, files in places.items() if len(files) > 1} == {}


def test_every_name_in_the_header_is_used():
    others = "".join(text for file, text in SOURCES.items() if file != HEADER)
    declared = set(re.findall(r"char (k\w+)\[\]", SOURCES[HEADER]))
    assert declared and declared == set(re.findall(r"variable::(k\w+)", others))


def test_the_python_modules_read_names_of_the_header_once_each():
    text = "".join(path.read_text() for path in (ROOT / "python").rglob("*.py"))
    names = re.findall(r'"(WAVEPROF_\w+)"', text)
    assert names and len(names) == len(set(names)) and set(names) <= set(STRINGS[HEADER])
