"""Reads, merges and writes the coverage.json of rocprof-sys-instrument."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

KINDS = ("addresses", "modules", "functions")


@dataclass(order=True)
class Detail:
    """One function or basic block. They sort by count."""

    count: int = 0
    module: str = ""
    line: int = 0
    function: str = ""
    address: int = 0
    source: str = ""


@dataclass
class Places:
    addresses: set[int] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)

    def add(self, detail: Detail) -> None:
        self.addresses.add(detail.address)
        self.modules.add(detail.module)
        self.functions.add(detail.function)


@dataclass
class Summary:
    count: int = 0
    size: int = 0
    covered: Places = field(default_factory=Places)
    possible: Places = field(default_factory=Places)

    def share_of(self, kind: str) -> float:
        return len(getattr(self.covered, kind)) / max(len(getattr(self.possible, kind)), 1)

    def get_code_coverage(self) -> float:
        return self.count / max(self.size, 1)

    def get_module_coverage(self) -> float:
        return self.share_of("modules")

    def get_function_coverage(self) -> float:
        return self.share_of("functions")

    def get_uncovered_modules(self) -> set[str]:
        return self.possible.modules - self.covered.modules

    def get_uncovered_functions(self) -> set[str]:
        return self.possible.functions - self.covered.functions


details = Detail
summary = Summary


def concat(*lists: Iterable[Detail]) -> list[Detail]:
    """Adds up the counts of each place, and puts the highest first."""
    merged: dict[tuple[str, str, int], Detail] = {}
    for detail in (detail for one in lists for detail in one):
        key = (detail.module, detail.function, detail.address)
        merged.setdefault(key, replace(detail, count=0)).count += detail.count
    return sorted(merged.values(), reverse=True)


def get_summary(details: Iterable[Detail]) -> Summary:
    result = Summary()
    for detail in concat(details):
        result.size += 1
        result.possible.add(detail)
        if detail.count > 0:
            result.count += 1
            result.covered.add(detail)
    return result


def get_top(details: Iterable[Detail], n: int = 10) -> list[Detail]:
    return sorted(details, reverse=True)[:n]


def get_bottom(details: Iterable[Detail], n: int = 10) -> list[Detail]:
    return sorted(details)[:n]


def detail_of(row: dict[str, Any]) -> Detail:
    return Detail(*(type(blank)(row[name]) for name, blank in asdict(Detail()).items()))


def load(filename: str) -> tuple[Summary, list[Detail]]:
    with open(filename, "rb") as file:
        try:
            rows = json.load(file)["rocprofsys"]["coverage"]["details"]
            loaded = [detail_of(row) for row in rows]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{filename} is not a coverage file: {error!r}") from None
    return get_summary(loaded), loaded


def save(summary: Summary, details: Iterable[Detail], filename: str = "coverage.json") -> None:
    shares = {"total": summary.get_code_coverage()} | {
        kind: summary.share_of(kind) for kind in KINDS
    }
    content: dict[str, Any] = {
        "summary": asdict(summary) | {"coverage": shares},
        "details": [asdict(detail) for detail in details],
    }
    os.makedirs(os.path.dirname(filename) or ".", exist_ok=True)
    with open(filename, "w") as file:
        json.dump({"rocprofsys": {"coverage": content}}, file, indent=2, default=sorted)
