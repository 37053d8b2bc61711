#!/usr/bin/env python3
"""Packs a finished build as a wheel.

pip lays it out in an environment as the tarball is laid out: `bin/waveprof` is the program itself,
with no Python in front of it, and finds `lib/waveprof/` beside it.
"""

from __future__ import annotations

import argparse
import base64
import csv
import hashlib
import io
import os
import re
import stat
import subprocess
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECT = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
VERSION, SUMMARY = re.findall(r'project\(\w+ VERSION (\S+)[^)]*DESCRIPTION "(.*)"', PROJECT)[0]
NAME = f"waveprof-{VERSION}"
THIS_MACHINE = sysconfig.get_platform().replace("-", "_")
PACKAGE = Path("lib/waveprof/python/waveprof")
BUNDLED = Path("lib/waveprof/bundled")
EXTRAS = ("duckdb", "pandas", "polars", "pyarrow")


def metadata() -> str:
    fields = [
        "Metadata-Version: 2.1",
        "Name: waveprof",
        f"Version: {VERSION}",
        f"Summary: {SUMMARY}",
        "License: MIT",
        "Classifier: Operating System :: POSIX :: Linux",
        "Classifier: Typing :: Typed",
        "Requires-Python: >=3.9",
        *(f"Provides-Extra: {extra}" for extra in EXTRAS),
        *(f'Requires-Dist: {extra}; extra == "{extra}"' for extra in EXTRAS),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join(fields) + "\n\n" + (ROOT / "README.md").read_text(encoding="utf-8")


def members(prefix: Path, build: Path, platform: str) -> Iterator[tuple[str, Path]]:
    """Each name in the wheel, and the file that has its content."""
    program = (prefix / "bin" / "waveprof").resolve()
    for path in sorted(prefix.rglob("*")):
        name = path.relative_to(prefix)
        # A wheel for this machine alone uses its libraries. Copies of them would take the place
        # of an interpreter's own, such as the newer C++ runtime of a conda environment.
        if path.is_dir() or (platform == THIS_MACHINE and name.is_relative_to(BUNDLED)):
            continue
        if name.is_relative_to(PACKAGE):
            yield str(name.relative_to(PACKAGE.parent)), path
        if name.is_relative_to("bin"):
            yield f"{NAME}.data/scripts/{name.relative_to('bin')}", path
        elif path.resolve() == program:
            yield f"{NAME}.data/data/{name}", build / "wheel" / "forward"
        else:
            yield f"{NAME}.data/data/{name}", path


class Wheel:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.record: list[tuple[str, str, object]] = []

    def add(self, name: str, content: bytes, is_program: bool = False) -> None:
        entry = zipfile.ZipInfo(name)  # dated 1980, so that the same files give the same wheel
        entry.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
        self.archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        self.record.append((name, f"sha256={digest.decode()}", len(content)))

    def finish(self, tag: str) -> None:
        folder = f"{NAME}.dist-info"
        description = (
            f"Wheel-Version: 1.0\nGenerator: waveprof\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        for name in "LICENSE", "NOTICE":
            self.add(f"{folder}/{name}", (ROOT / name).read_bytes())
        self.add(f"{folder}/METADATA", metadata().encode())
        self.add(f"{folder}/WHEEL", description.encode())
        record = io.StringIO()
        csv.writer(record).writerows([*self.record, (f"{folder}/RECORD", "", "")])
        self.add(f"{folder}/RECORD", record.getvalue().encode())


def write_wheel(build: Path, folder: Path, platform: str = THIS_MACHINE) -> Path:
    tag = f"py3-none-{platform}"  # nothing in it is built against Python
    result = folder / f"{NAME}-{tag}.whl"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        prefix = Path(scratch, "prefix").absolute()
        subprocess.run(
            ["cmake", "--install", str(build), "--prefix", str(prefix)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        with zipfile.ZipFile(Path(scratch, result.name), "w") as archive:
            wheel = Wheel(archive)
            for name, path in members(prefix, build, platform):
                wheel.add(name, path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
            wheel.finish(tag)
        os.replace(Path(scratch, result.name), result)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="CMake's build folder")
    parser.add_argument("folder", type=Path, help="where the wheel goes")
    parser.add_argument("--platform", default=THIS_MACHINE, help="default: %(default)s")
    arguments = parser.parse_args()
    print(write_wheel(arguments.build, arguments.folder, arguments.platform))
