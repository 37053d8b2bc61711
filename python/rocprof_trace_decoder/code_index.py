"""A program's instructions: their text for the decoder, and the statistics of decoded waves."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from .records import InstCategory, Pc, Wave

CODE_HEADER = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
STATS_CSV_HEADER = "CodeObj Vaddr Instruction Hitcount Latency Stall Idle Source".split()
_FIGURES = ("hitcount", "latency", "stall", "idle")
_LONGEST_INSTRUCTION = 20


@dataclass
class CodeEntry:
    pc: Pc
    inst: str
    line_number: int  # its row in code.json
    source: str = ""
    hitcount: int = 0
    latency: int = 0
    stall: int = 0
    idle: int = 0
    # From a stats CSV, for validate_expected().
    expected_hitcount: int = 0
    expected_latency: int = 0
    expected_stall: int = 0
    expected_idle: int = 0
    memory_size: int = 4


def _is_label(text: str) -> bool:
    return text.startswith((";", "label"))


def _in_listing_order(entries: Iterable[CodeEntry]) -> list[CodeEntry]:
    return sorted(entries, key=lambda entry: (entry.pc.code_object_id, entry.pc.address))


def _stats_rows(path: str | Path) -> Iterator[dict[str, str]]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = csv.reader(file, skipinitialspace=True)
        columns = [name.strip().lower() for name in next(rows, [])]
        if not {"codeobj", "vaddr", "instruction"} <= set(columns):
            raise ValueError(f"{path} lacks one of the columns CodeObj, Vaddr and Instruction")
        yield from (dict(zip(columns, row, strict=False)) for row in rows if any(row))


class CodeIndex:
    def __init__(
        self, entries: Iterable[CodeEntry], document: dict[str, Any] | None = None
    ) -> None:
        self.entries = {entry.pc: entry for entry in entries}
        self.document = document or {"code": [], "header": CODE_HEADER}  # as code.json has it
        for entry, following in pairwise(_in_listing_order(self.entries.values())):
            gap = following.pc.address - entry.pc.address
            if (
                following.pc.code_object_id == entry.pc.code_object_id
                and gap <= _LONGEST_INSTRUCTION
            ):
                entry.memory_size = gap

    @classmethod
    def from_document(cls, doc: dict[str, Any], *, load_counts: bool = True) -> "CodeIndex":
        entries = [
            CodeEntry(
                Pc(address, code_object), text, line, source, *(figures[:4] if load_counts else ())
            )
            for text, _, line, source, code_object, address, *figures in doc["code"] or []
            if not _is_label(text)
        ]
        return cls(entries, dict(doc))

    @classmethod
    def from_code_json(cls, path: str | Path, *, load_counts: bool = True) -> "CodeIndex":
        return cls.from_document(json.loads(Path(path).read_bytes()), load_counts=load_counts)

    @classmethod
    def from_stats_csv(cls, paths: str | Path | Iterable[str | Path]) -> "CodeIndex":
        """The files' figures, summed, become the expected ones."""
        entries: dict[Pc, CodeEntry] = {}
        for path in [paths] if isinstance(paths, str | Path) else paths:
            for row in _stats_rows(path):
                pc, text = Pc(int(row["vaddr"], 0), int(row["codeobj"], 0)), row["instruction"]
                if _is_label(text):
                    continue
                new = CodeEntry(pc, text.strip(), len(entries), row.get("source", ""))
                figures = vars(entries.setdefault(pc, new))
                for name in _FIGURES:
                    figures[f"expected_{name}"] += int(row.get(name) or 0)
        return cls(entries.values())

    def isa_for_pc(self, pc: Pc) -> tuple[str, int] | None:
        entry = self.entries.get(pc)
        return (entry.inst, entry.memory_size) if entry and entry.inst else None

    def line_number(self, pc: Pc) -> int:
        return self.entries[pc].line_number

    def get_or_create(self, pc: Pc) -> CodeEntry:
        if pc not in self.entries:
            taken = max(len(self.document["code"] or []), len(self.entries))
            last = next(reversed(self.entries.values()), None)
            self.entries[pc] = CodeEntry(pc, "", max(taken, last.line_number + 1 if last else 0))
        return self.entries[pc]

    def accumulate_wave(self, wave: Wave) -> None:
        busy_until = wave.begin_time
        for step in wave.instructions:
            if step.pc.address or step.pc.code_object_id:
                entry = self.entries.get(step.pc) or self.get_or_create(step.pc)
                entry.hitcount += 1
                entry.latency += step.duration
                entry.stall += step.stall
                entry.idle += max(step.time - busy_until, 0)
            if step.category != InstCategory.CONTEXT:
                busy_until = max(busy_until, step.time + step.duration)

    def validate_expected(self) -> list[str]:
        """One line for each instruction whose figures are not the expected ones."""
        errors = []
        for entry in _in_listing_order(self.entries.values()):
            pairs = {
                name: (vars(entry)[name], vars(entry)[f"expected_{name}"]) for name in _FIGURES
            }
            wrong = [f"{name} {a}, expected {b}" for name, (a, b) in pairs.items() if a != b]
            if wrong:
                place = f"{entry.pc.code_object_id},{entry.pc.address}"
                errors.append(f"{entry.inst} - PC: {place}: {'; '.join(wrong)}")
        return errors

    def write_code_json(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps({**self.document, "code": self._rows()}))

    def write_stats_csv(self, path: str | Path) -> None:
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
            writer.writerow(STATS_CSV_HEADER)
            for text, _, _, source, code_object, address, *figures in self._rows():
                writer.writerow([code_object, address, text, *figures, source])

    def _rows(self) -> list[list[Any]]:
        """The rows of code.json: the document's labels, and the entries with their figures."""
        rows = [[*row[:6], 0, 0, 0, 0] for row in self.document["code"] or [] if _is_label(row[0])]
        for entry in self.entries.values():
            place = [entry.line_number, entry.source, entry.pc.code_object_id, entry.pc.address]
            rows.append([entry.inst, 0, *place, *(vars(entry)[name] for name in _FIGURES)])
        return sorted(rows, key=lambda row: row[2])
