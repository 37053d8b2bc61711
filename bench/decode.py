"""Times `waveprof decode` against md5sum over the same streams, and measures its memory."""

import argparse
import json
import lzma
import os
import tempfile
from pathlib import Path

from harness import ROOT, WAVEPROF, medians, report, run

CASES = ["gfx950_fp4_gemm_large", "gfx1200_gemm_large"]
HEADER_SIZE = 8


def unpack(case: Path, folder: Path) -> list[object]:
    """Returns the options that give the case's code."""
    folder.mkdir()
    for path in case.glob("*.att*"):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (folder / path.name.removesuffix(".xz")).write_bytes(data)
    if not (case / "isa.csv").exists():
        return ["--isa", case / "expected/vendor/stats.csv"]
    options: list[object] = ["--isa", case / "isa.csv"]
    for code in json.loads((case / "meta.json").read_text())["code_objects"]:
        options += ["--load-address", f"{code['code_object_id']}={code['load_address']}"]
    return options


def instructions(*arguments: object) -> int:
    dispatches = json.loads(run(WAVEPROF, "decode", *arguments, "--json").stdout)["dispatches"]
    return sum(dispatch["hits"] for dispatch in dispatches)


def measure_speed(name: str, folder: Path, options: list[object]) -> None:
    decode = [WAVEPROF, "decode", folder, *options, "-d", folder.with_name("out"), "--formats"]
    streams = sorted(folder.iterdir())
    seconds = medians(
        {
            "csv": lambda: run(*decode, "csv").seconds,
            "cpu": lambda: run(*decode, "csv").cpu_seconds,
            "md5sum": lambda: run("md5sum", *streams).seconds,
        },
        rounds=15,
    )
    report(f"{name}, CSV", 1000 * seconds["csv"], "md5sum", 1000 * seconds["md5sum"], "ms", 12)
    rate = instructions(folder, *options) / seconds["cpu"] / 1e6
    print(f"  {rate:.0f} million instructions per CPU second, start-up included (at least 20)")
    print(f"  with the viewer folder: {run(*decode, 'csv,json').seconds:.2f} s")


def measure_memory(folder: Path, options: list[object]) -> None:
    """The largest stream's tokens are repeated, which gives one warning about the clock."""
    tokens = max(folder.iterdir(), key=os.path.getsize).read_bytes()
    large = folder.with_name("large.att")
    with large.open("wb") as file:
        file.write(tokens[:HEADER_SIZE])
        while file.tell() < 10**9:
            file.write(tokens[HEADER_SIZE:])
    result = run(WAVEPROF, "decode", large, *options, "-d", folder, "--formats", "csv", "--json")
    (dispatch,) = json.loads(result.stdout)["dispatches"]
    print(
        f"1 GB stream: peak {result.peak_megabytes:.0f} MB (limit 256), {result.seconds:.1f} s, "
        f"{dispatch['hits'] / result.cpu_seconds / 1e6:.0f} million instructions per CPU second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=ROOT.parent / "shared/data/att",
        help=f"has the captures {' and '.join(CASES)}",
    )
    captures = parser.parse_args().folder
    for name in CASES:
        if not (captures / name).is_dir():
            parser.error(f"{captures / name} is not there")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, name)
            options = unpack(captures / name, folder)
            measure_speed(name, folder, options)
            if name == CASES[0]:
                measure_memory(folder, options)


if __name__ == "__main__":
    main()
