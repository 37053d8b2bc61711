"""Compares each finding's predicted gain with that of really making the fix.

usage: predictions.py measure first|second FOLDER   about three minutes on an NVIDIA GPU of 80 GB
       predictions.py score first|second FOLDER     anywhere; prints the table of the manual

Measuring needs nvcc, ncu, PyTorch, transformers, timm and torchvision.
"""

import json
import sys
from pathlib import Path

from pairs.halves import HALVES, Half
from pairs.measure import measure_kernels, measure_models
from pairs.score import score


def measure(half: Half, folder: Path) -> None:
    folder.mkdir(parents=True)
    times = measure_models(list(half.models), folder)
    (folder / "times.json").write_text(json.dumps(times, indent=1) + "\n")
    times |= measure_kernels(list(half.kernels), folder)
    (folder / "times.json").write_text(json.dumps(times, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in HALVES:
        sys.exit(__doc__)
    {"measure": measure, "score": score}[sys.argv[1]](HALVES[sys.argv[2]], Path(sys.argv[3]))
