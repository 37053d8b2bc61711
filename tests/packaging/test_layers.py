"""Imports point down the list of folders in docs/architecture.md."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import BUILD, ROOT, run

PAGE = (ROOT / "docs" / "architecture.md").read_text()
FOLDERS = re.findall(r"^\| `src/(\w+)/`", PAGE, re.MULTILINE)


def test_the_list_has_every_folder():
    assert sorted(FOLDERS) == sorted(path.name for path in (ROOT / "src").iterdir())


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_file_is_compiled_with_the_headers_above_it(folder):
    search_paths = {
        tuple(word for word in shlex.split(unit["command"]) if word.startswith("-I"))
        for unit in json.loads((BUILD / "compile_commands.json").read_text())
        if re.search(rf" -o src/{folder}/", unit["command"])
    }
    above = FOLDERS[: FOLDERS.index(folder)]
    headers = [min((ROOT / "src" / name).rglob("*.h")).relative_to(ROOT / "src") for name in above]
    Path("up.c").write_text("".join(f'#if __has_include("{h}")\n{h}\n#endif\n' for h in headers))
    assert search_paths
    for options in search_paths:
        assert run("cc", "-E", "-P", *options, "up.c").stdout.split() == []


def test_no_include_gets_around_that_by_a_relative_path():
    sources = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cpp", ".S")]
    climbs = re.compile(r"^#\s*include.*\.\./", re.MULTILINE)
    assert [path for path in sources if climbs.search(path.read_text())] == []
