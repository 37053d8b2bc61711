"""What the ROCm tool library's callbacks cost for each record, under the SIMULATED SDK.

This is waveprof's own share. What the real SDK and runtime add cannot be measured without a GPU.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import PROGRAMS, WAVEPROF, report, run

RECORDS = 200_000
BUDGET_NS = 100


def main() -> None:
    costs: dict[str, list[float]] = defaultdict(list)
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            program = [PROGRAMS / "simulated-program", "time", RECORDS]
            Path(folder, "dev").mkdir()
            Path(folder, "dev/kfd").touch()
            flags = ["-q", "--no-sampling", "--no-gpu-counters", "-d", Path(folder, "capture")]
            machine = {"WAVEPROF_SYSTEM_ROOT": folder}
            result = run(WAVEPROF, "record", *flags, "--", *program, env=machine)
        for line in result.stdout.splitlines():
            kind, median, mean = line.split()
            costs[f"{kind} record, median"].append(float(median))
            costs[f"{kind} record, mean with the writes to the file"].append(float(mean))
    if not costs:
        sys.exit("the tool was not loaded")
    for kind, measured in costs.items():
        report(kind, statistics.median(measured), "budget", BUDGET_NS, "ns", 1)


if __name__ == "__main__":
    main()
