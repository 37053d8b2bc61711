"""Reads what TraceLens published for the traces in ../shared/data/torch."""

import ast
import csv
import lzma
from collections import defaultdict


def table(path):
    with lzma.open(path, "rt") as file:
        csv.field_size_limit(1 << 24)
        return list(csv.DictReader(file))


def as_lists(value):
    return [as_lists(each) for each in value] if isinstance(value, (list, tuple)) else value


def demands(folder):
    """The FLOPs and bytes of one call, by the operator's name and its shapes as text."""
    found = defaultdict(set)
    for path in sorted(folder.glob("expected/*.csv.xz")):
        for row in table(path):
            if not row.get("GFLOPS_first") or not row["Data Moved (MB)_first"]:
                continue
            shapes = as_lists(ast.literal_eval(row["Input Dims_first"]))
            flops, size = float(row["GFLOPS_first"]), float(row["Data Moved (MB)_first"])
            found[row["name"], str(shapes)].add((flops * 1e9, size * 2**20))
    return found
