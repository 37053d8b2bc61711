"""Copies a batch of C records into Python objects, with one struct format for each type."""

import ctypes
import struct
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

from . import records as r

# Instructions of a loop share one object.
_pc = lru_cache(maxsize=1 << 16)(r.Pc)


def _rows(layout: str, address: int, count: int) -> Iterator[tuple[Any, ...]]:
    return struct.iter_unpack(layout, ctypes.string_at(address, count * struct.calcsize(layout)))


def _sized_rows(
    layout: str, address: int, count: int, size_at: int = 0
) -> Iterator[tuple[Any, ...]]:
    """For records that say how long they are, which a later library may extend."""
    for _ in range(count):
        yield next(_rows(layout, address, 1))
        address += max(
            ctypes.c_uint64.from_address(address + size_at).value, struct.calcsize(layout)
        )


def _text(address: int) -> str | None:
    return ctypes.string_at(address).decode(errors="replace") if address else None


def _waves(address: int, count: int) -> Iterator[r.Wave]:
    for *head, states, steps, states_at, steps_at in _sized_rows("=8BQ2q4Q", address, count, 8):
        timeline = [r.WaveState(*row) for row in _rows("=2i", states_at, states)]
        instructions = [
            r.Instruction(packed & 0xFF, packed >> 8, duration, time, _pc(at, code_object))
            for packed, duration, time, at, code_object in _rows("=Iiq2Q", steps_at, steps)
        ]
        fields: list[Any] = [*head, timeline, instructions]
        yield r.Wave(*fields)


def _occupancy(address: int, count: int) -> Iterator[r.Occupancy]:
    for at, code_object, *fields, packed in _rows("=3Q4BI", address, count):
        for width in 1, 3, 4, 1, 7, 5:
            fields.append(packed & (1 << width) - 1)
            packed >>= width
        yield r.Occupancy(_pc(at, code_object), *fields)


def _events(address: int, count: int) -> Iterator[r.Event]:
    for *head, raw, offset in _sized_rows("=Qqi2BH2Q", address, count):
        fields: list[Any] = [*head, r.EventPayload(raw, raw, raw & 0xFFFFFFFF, raw >> 32), offset]
        yield r.Event(*fields)


def _dispatches(address: int, count: int) -> Iterator[r.Dispatch]:
    for *head, at, code_object in _sized_rows("=Qq2BHi6I4Q", address, count):
        fields: list[Any] = [*head, _pc(at, code_object)]
        yield r.Dispatch(*fields)


def _markers(address: int, count: int) -> Iterator[r.Marker]:
    @cache
    def metadata(at: int) -> r.MarkerMetadata:
        code_object, name, source, *rest = next(_rows("=8x3Q3IB", at, 1))
        return r.MarkerMetadata(code_object, _text(name), _text(source), *rest)

    for row in _sized_rows("=8xqQ4BI4Q2I", address, count):
        *data, at, code_object, described_at, payload_at, flags, words = row
        payload = [word for (word,) in _rows("=I", payload_at, words)]
        kernel = _pc(at, code_object)
        yield r.Marker(
            r.ShaderData(*data), kernel, metadata(described_at), payload, r.MarkerFlags(flags)
        )


def _flat(
    record: Callable[..., Any], layout: str, rows: Callable[..., Iterator[Any]] = _rows
) -> Callable[[int, int], Iterator[Any]]:
    return lambda address, count: (record(*row) for row in rows(layout, address, count))


# For each type that comes as a list: its field of TraceRecords, and how to read a batch.
READERS: dict[int, tuple[str, Callable[[int, int], Iterator[Any]]]] = {
    r.RecordType.OCCUPANCY: ("occupancy", _occupancy),
    r.RecordType.PERFEVENT: ("perf_events", _flat(r.PerfEvent, "=q4H2B6x")),
    r.RecordType.WAVE: ("waves", _waves),
    r.RecordType.INFO: ("info", _flat(int, "=i")),
    r.RecordType.EVENT: ("events", _events),
    r.RecordType.SHADERDATA: ("shaderdata", _flat(r.ShaderData, "=qQ4BI")),
    r.RecordType.REALTIME: ("realtime", _flat(r.Realtime, "=q2Q")),
    r.RecordType.INST_OTHER_SIMD: (
        "other_simd",
        _flat(r.OtherSimdInstruction, "=QqH2B4x", _sized_rows),
    ),
    r.RecordType.DISPATCH: ("dispatches", _dispatches),
    r.RecordType.MARKER: ("markers", _markers),
}
