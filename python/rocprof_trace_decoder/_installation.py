"""Finds the decoder library, and the att_tool that is installed with it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

LIBRARY = "librocprof-trace-decoder.so"


def _compat_folders() -> Iterator[Path]:
    """waveprof's folder of AMD names: around this package, or beside the waveprof on the PATH."""
    yield from (path for path in Path(__file__).resolve().parents if path.name == "compat")
    if program := shutil.which("waveprof"):
        yield Path(program).resolve().parents[1] / "lib" / "waveprof" / "compat"


def _library_folders() -> Iterator[Path]:
    yield from map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    yield from (compat / "lib" for compat in _compat_folders())
    for root in os.environ.get("ROCM_HOME"), os.environ.get("ROCM_PATH"), "/opt/rocm":
        if root:
            yield Path(root) / "lib"


def find_library(lib_path: str | Path | None = None) -> str:
    if chosen := lib_path or os.environ.get("ROCPROF_TRACE_DECODER_LIB"):
        path = Path(chosen).expanduser()
        return str((path / LIBRARY if path.is_dir() else path).absolute())
    found = (folder / LIBRARY for folder in _library_folders())
    return str(next((path.absolute() for path in found if path.is_file()), LIBRARY))


def run_att_tool(
    *arguments: str | Path, lib_path: str | Path | None = None
) -> subprocess.CompletedProcess[str]:
    folders = [Path(find_library(lib_path)).resolve().parent.parent, *_compat_folders()]
    tool = shutil.which("att_tool", path=":".join(str(folder / "bin") for folder in folders))
    if tool is None:
        raise FileNotFoundError("cannot find waveprof's att_tool; put waveprof on the PATH")
    result = subprocess.run([tool, *arguments], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise ValueError(result.stderr.strip().removeprefix("waveprof: error: "))
    return result
