"""Simulated traces with known answers, written as rocprofv3's CSV files."""

import csv
from pathlib import Path

KERNEL_COLUMNS = (
    "Kind Agent_Id Queue_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id "
    "Start_Timestamp End_Timestamp"
)
CALL_COLUMNS = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
ORIGIN = 10**15


def write_table(path, columns, rows):
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([columns.split(), *rows])


def write_trace(folder, kernels, calls=(), ranges=()):
    """Each event is (name, correlation, start, end), in microseconds."""
    folder = Path(folder)
    folder.mkdir()

    def times(start, end):
        return ORIGIN + round(start * 1000), ORIGIN + round(end * 1000)

    rows = [
        ("KERNEL_DISPATCH", "Agent 1", 1, 7, index + 1, index + 1, name, correlation, *times(*span))
        for index, (name, correlation, *span) in enumerate(kernels)
    ]
    write_table(folder / "7_kernel_trace.csv", KERNEL_COLUMNS, rows)
    for file, domain, events in [
        ("hip", "HIP_RUNTIME_API", calls),
        ("marker", "MARKER_CORE_API", ranges),
    ]:
        rows = [
            (domain, name, 7, 7, correlation, *times(*span)) for name, correlation, *span in events
        ]
        if rows:
            write_table(folder / f"7_{file}_api_trace.csv", CALL_COLUMNS, rows)
    return folder


def write_durations(folder, durations):
    """One kernel for each name in `durations`, back to back."""
    kernels, now = [], 0
    for name, duration in durations.items():
        kernels.append((name, len(kernels) + 1, now, now + duration))
        now += duration
    return write_trace(folder, kernels)
