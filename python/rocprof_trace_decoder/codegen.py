"""Disassembles code objects, with att_tool."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ._installation import run_att_tool
from .code_index import CodeIndex


@dataclass(frozen=True)
class CodeObject:
    path: str | Path
    code_object_id: int


@dataclass(frozen=True)
class CodeArtifacts:
    code_index: CodeIndex
    source_paths: tuple[Path, ...]  # the source files that are on this machine


def link_code_objects(code_objects: Iterable[CodeObject], folder: Path) -> None:
    """att_tool reads a code object's id from its name."""
    for code in code_objects:
        link = folder / f"code_object_id_{code.code_object_id}.out"
        if link.exists():
            raise ValueError(f"two code objects have id {code.code_object_id}")
        link.symlink_to(Path(code.path).expanduser().resolve(strict=True))


def generate_code_artifacts(code_objects: Iterable[CodeObject]) -> CodeArtifacts:
    """Lists all instructions, with source lines and the names of markers."""
    with tempfile.TemporaryDirectory() as folder:
        link_code_objects(code_objects, Path(folder))
        links = sorted(Path(folder).iterdir())
        if not links:
            raise ValueError("no code objects were given")
        run_att_tool(*links, "-d", folder)
        index = CodeIndex.from_code_json(Path(folder) / "code.json")
    places = {place for entry in index.entries.values() for place in entry.source.split(" -> ")}
    files = {Path(place.rpartition(":")[0]) for place in places}
    return CodeArtifacts(index, tuple(sorted(file for file in files if file.is_file())))
