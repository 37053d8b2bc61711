"""Runs in a process of its own, where the sanitized library can be loaded.

validate LISTING STREAM...                 prints how the statistics differ from the listing's
fuzz SEED ROUNDS CODE_OBJECT STREAM...     decodes damaged copies of the files
"""

import ctypes
import random
import sys
from pathlib import Path

import rocprof_trace_decoder as api

IGNORE = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)


def validate(decoder, listing, *streams):
    code = api.CodeIndex.from_stats_csv([listing])
    for stream in streams:
        records = decoder.parse_file(stream, isa=code)
        assert not records.info
        for wave in records.waves:
            code.accumulate_wave(wave)
    print(*code.validate_expected(), sep="\n")


def damage(chance, original):
    data = bytearray(original)
    for _ in range(chance.choice([1, 1, 2, 8, 40])):
        at, other = chance.randrange(len(data)), chance.randrange(len(data))
        length = chance.choice([1, 2, 4, 8, 64, 300])
        piece = chance.choice(
            [
                bytes([data[at] ^ 1 << chance.randrange(8)]),
                chance.randbytes(length),
                bytes(length),
                b"\xff" * length,
                data[other : other + length],
            ]
        )
        data[at : at + (len(piece) if chance.random() < 0.9 else length // 2)] = piece
    return bytes(data[: chance.randrange(1, len(data) + 1)] if chance.random() < 0.1 else data)


def scan_and_cut(decoder, chance, stream):
    size = ctypes.c_uint64(len(stream))
    decoder._call("quick_scan", ctypes.c_uint64(0), stream, size, IGNORE, None)
    ends = map(ctypes.c_uint64, sorted(chance.randrange(len(stream) + 1) for _ in range(2)))
    room = ctypes.c_uint64(1 << 20)
    cut = ctypes.create_string_buffer(room.value)
    decoder._call(
        "build_standalone", ctypes.c_uint64(0), stream, size, *ends, cut, ctypes.byref(room)
    )


def fuzz(decoder, seed, rounds, code_path, *stream_paths):
    chance = random.Random(seed)
    code = Path(code_path).read_bytes()
    streams = [Path(path).read_bytes() for path in stream_paths]
    decoder.set_record_filter(api.RecordType)
    decoded = 0
    for number in range(int(rounds)):
        stream = chance.choice(streams)
        try:
            if number % 4 < 2:
                decoder.load_code_object(damage(chance, code) if number % 4 == 0 else code, 1)
            stream = stream if number % 4 == 0 else damage(chance, stream)
            decoder._call("parse", stream, ctypes.c_uint64(len(stream)), IGNORE, None)
            if number % 16 == 3:
                scan_and_cut(decoder, chance, stream)
            decoded += 1
        except api.DecoderError:
            pass
    print(decoded)


if __name__ == "__main__":
    {"validate": validate, "fuzz": fuzz}[sys.argv[1]](api.Decoder(), *sys.argv[2:])
