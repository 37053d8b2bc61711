"""Reads what `waveprof decode` writes."""

import csv
import json
from collections import namedtuple

Row = namedtuple("Row", "text hits latency stall idle source")
Step = namedtuple("Step", "time category stall duration text address")
Wave = namedtuple("Wave", "begin end steps timeline waits")


def read_stats(path):
    """The instructions of a stats CSV, by address."""
    with open(path, newline="") as file:
        _, *rows = csv.reader(file)
    return {
        int(address): Row(text, *map(int, figures), source)
        for _, address, text, *figures, source in rows
        if not text.startswith(";")
    }


def read_waves(folder):
    """The waves of a viewer folder, by shader engine, SIMD, slot and number."""
    code = json.loads((folder / "code.json").read_text())["code"]
    waves = {}
    for path in sorted(folder.glob("se*_wv*.json")):
        document = json.loads(path.read_text())
        wave = document["wave"]
        steps = [
            Step(*step[:4], code[step[4]][0], code[step[4]][5]) for step in wave["instructions"]
        ]
        waits = [
            (code[wait][0], [code[row][0] for row, _ in rows]) for wait, rows in wave["waitcnt"]
        ]
        key = (int(document["name"][2:]), wave["simd"], wave["slot"], wave["id"])
        waves[key] = Wave(wave["begin"], wave["end"], steps, wave["timeline"], waits)
    return waves
