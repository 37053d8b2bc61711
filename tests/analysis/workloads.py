"""Writes small simulated workloads in each of rocprof-compute's layouts, and reads results."""

import csv
import gzip
import io
from pathlib import Path

from support import waveprof

SYSTEM = {
    "gpu_model": "MI210",
    "gpu_arch": "gfx90a",
    "cu_per_gpu": 104,
    "simd_per_cu": 4,
    "se_per_gpu": 8,
    "wave_size": 64,
    "max_waves_per_cu": 32,
    "max_sclk": 1700,
    "max_mclk": 1600,
    "total_l2_chan": 32,
    "lds_banks_per_cu": 32,
    "sqc_per_gpu": 56,
    "pipes_per_gpu": 4,
    "num_xcd": 1,
    "num_hbm_channels": 32,
}

LAUNCH = {
    "GPU_ID": 0,
    "Grid_Size": 1 << 20,
    "Workgroup_Size": 256,
    "LDS_Per_Workgroup": 0,
    "Scratch_Per_Workitem": 0,
    "Arch_VGPR": 8,
    "Accum_VGPR": 0,
    "SGPR": 16,
}
HEAD = ["Dispatch_ID", "Kernel_Name", *LAUNCH, "Start_Timestamp", "End_Timestamp", "Operator"]

# Past 2^53, where a double no longer holds every nanosecond.
EPOCH = 13_386_742_234_691_895


def dispatch(name="kernel", duration=1000, **columns):
    times = {"Start_Timestamp": EPOCH, "End_Timestamp": EPOCH + duration}
    return {"Kernel_Name": name, **LAUNCH, **times, **columns}


def write_csv(path, rows):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def numbered(dispatches, first=0):
    return [{"Dispatch_ID": first + place, **row} for place, row in enumerate(dispatches)]


def lengthened(rows):
    """A row for each dispatch and counter."""
    return [
        {
            **{column: row[column] for column in HEAD if column in row},
            "Counter_Name": name,
            "Counter_Value": value,
        }
        for row in rows
        for name, value in row.items()
        if name not in HEAD
    ]


def folder_with_system(folder="workload", **changes):
    write_csv(Path(folder) / "sysinfo.csv", [{**SYSTEM, **changes}])
    return Path(folder)


def wide(dispatches, folder="workload", **system):
    write_csv(folder_with_system(folder, **system) / "pmc_perf.csv", numbered(dispatches))
    return Path(folder)


def per_pass(passes, folder="workload", suffix=".csv", **system):
    for number, dispatches in enumerate(passes):
        path = folder_with_system(folder, **system) / f"results_pmc_perf_{number}{suffix}"
        write_csv(path, lengthened(numbered(dispatches, first=1)))
    return Path(folder)


def analyze(*arguments, **options):
    return waveprof("analyze", *arguments, **options)


def cells(folder, *arguments):
    """The values by (id, column), with None for an empty one."""
    text = analyze("-p", folder, "--output-format", "cells", *arguments).stdout
    return {
        (row["metric_id"], row["column"]): float(row["value"]) if row["value"] else None
        for row in csv.DictReader(io.StringIO(text))
    }


def metric(folder, name, *arguments):
    """One metric's values by column, from all the tables that show it."""
    found = cells(folder, "-b", name, *arguments)
    return {column: value for (place, column), value in found.items() if place[:2] != "3."}
