"""A full report on many MI200 dispatches, against md5sum over the same folder.

Usage: bench/analyze.py [small] [10000] [100000] [long]

The large folders repeat the dispatches of a real recording, with new ids.
"""

import csv
import io
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import ROOT, WAVEPROF, Run, medians, report, run

RECORDINGS = ROOT.parent / "shared" / "data" / "compute"
UPSTREAM_SECONDS = 7  # rocprof-compute of August 2025, on three dispatches
LONG_DISPATCHES = 1_000


def repeat_rows(source: Path, target: Path, rows_per_dispatch: int, dispatches: int) -> None:
    """Goes round the source's rows. Only the ids change, so each row is formatted once."""
    with source.open(newline="") as file:
        header, *rows = csv.reader(file)
    place = header.index("Dispatch_ID")
    rows.sort(key=lambda row: int(row[place]))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [*row[:place], "@ID@", *row[place + 1 :]] for row in rows
    )
    lines = text.getvalue().splitlines(keepends=True)
    groups = [
        "".join(lines[start : start + rows_per_dispatch])
        for start in range(0, len(lines), rows_per_dispatch)
    ]
    with target.open("w") as file:
        file.write(",".join(header) + "\n")
        for number in range(dispatches):
            file.write(groups[number % len(groups)].replace("@ID@", str(number)))


def make_wide(folder: Path, dispatches: int) -> None:
    source = RECORDINGS / "mi200-mixbench" / "workload"
    for path in [source / "pmc_perf.csv", *source.glob("SQ_*.csv")]:
        repeat_rows(path, folder / path.name, 1, dispatches)
    for name in ("sysinfo.csv", "roofline.csv"):
        shutil.copyfile(source / name, folder / name)


def make_long(folder: Path, dispatches: int) -> None:
    source = RECORDINGS / "mi300x-vcopy-rocpd" / "workload"
    rows = len((source / "pmc_perf.csv").read_text().splitlines()) - 1
    repeat_rows(source / "pmc_perf.csv", folder / "pmc_perf.csv", rows // 3, dispatches)
    shutil.copyfile(source / "sysinfo.csv", folder / "sysinfo.csv")


def full_report(folder: Path) -> Run:
    return run(WAVEPROF, "analyze", "-p", folder, "--all")


def against_md5sum(what: str, folder: Path) -> None:
    files = sorted(folder.iterdir())
    times = medians(
        {"ours": lambda: full_report(folder).seconds, "md5": lambda: run("md5sum", *files).seconds},
        rounds=3,
    )
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    report(f"{what} ({megabytes:.0f} MB)", times["ours"], "md5sum", times["md5"], "s", limit=8)
    report("  peak memory", full_report(folder).peak_megabytes, "allowed", 1000, "MB", limit=1)


def against_upstream() -> None:
    folder = RECORDINGS / "mi200-vcopy" / "workload"
    runs = [full_report(folder) for _ in range(21)]
    for what, seconds in (
        ("3 dispatches", median(one.seconds for one in runs)),
        ("  processor time", median(one.cpu_seconds for one in runs)),
    ):
        report(what, seconds, "rocprof-compute", UPSTREAM_SECONDS, "s", limit=0.01)


def main() -> None:
    if not RECORDINGS.is_dir():
        sys.exit(f"this benchmark needs the recordings in {RECORDINGS}")
    for case in sys.argv[1:] or ["small", "10000", "100000", "long"]:
        if case == "small":
            against_upstream()
            continue
        with tempfile.TemporaryDirectory() as name:
            if case == "long":
                make_long(Path(name), LONG_DISPATCHES)
                against_md5sum(f"{LONG_DISPATCHES} MI300X dispatches, long rows", Path(name))
                run("gzip", "-1", Path(name) / "pmc_perf.csv")
                against_md5sum("  the same, gzipped", Path(name))
            else:
                make_wide(Path(name), int(case))
                against_md5sum(f"{case} MI200 dispatches", Path(name))


if __name__ == "__main__":
    main()
