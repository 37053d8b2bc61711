"""Writes viewer folders and stats CSVs, with att_tool."""

import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ._installation import find_library, run_att_tool
from .code_index import CodeIndex
from .codegen import CodeObject, link_code_objects


@dataclass(frozen=True)
class AttTrace:
    path: str | Path
    shader_engine: int
    run: int = 1


def generate_att_outputs(
    traces: Iterable[AttTrace],
    *,
    code_index: CodeIndex | None = None,
    code_objects: Iterable[CodeObject] | None = None,
    source_paths: Iterable[str | Path] | None = None,
    output_dir: str | Path | None = None,
    lib_path: str | Path | None = None,
    formats: str | Iterable[str] = "json,csv",
    base_name: str = "att",
    on_warning: Callable[[Path, str], None] | None = None,
    decode_markers: bool = True,
) -> list[Path]:
    """Writes ui_output_<base_name><run> and its stats CSV for each run, and returns those folders.

    With only the csv format it returns the CSVs. `source_paths` is not needed: every source file
    that the code names is copied.
    """
    if code_index is not None and code_objects is not None:
        raise ValueError("give code_index or code_objects, not both")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        originals = {}
        for trace in traces:
            link = folder / f"trace_0_shader_engine_{trace.shader_engine}_{trace.run}.att"
            originals[link.name] = Path(trace.path).expanduser().resolve(strict=True)
            link.symlink_to(originals[link.name])
        if not originals:
            raise ValueError("no traces were given")
        link_code_objects(code_objects or [], folder)
        if code_index is not None:
            code_index.write_code_json(folder / "code.json")
        result = run_att_tool(
            *sorted(folder.iterdir()),
            f"--dir={Path(output_dir or next(iter(originals.values())).parent).expanduser()}",
            f"--formats={formats if isinstance(formats, str) else ','.join(formats)}",
            f"--base-name={base_name}",
            f"--no-decode-markers={not decode_markers}".lower(),
            *([f"--lib={find_library(lib_path)}"] if lib_path else []),
            lib_path=lib_path,
        )
    for link_name, message in re.findall(r"warning: .*?/(trace_\w+\.att): (.*)", result.stderr):
        if on_warning is not None:
            on_warning(originals[link_name], message)
    return [Path(line) for line in result.stdout.splitlines()]
