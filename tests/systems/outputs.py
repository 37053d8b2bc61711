"""Runs rocprof-sys-run, and reads what it wrote."""

import json
import sqlite3
from collections import defaultdict
from pathlib import Path

from support import PROGRAMS, amd

SCENARIOS = PROGRAMS / "host_scenarios"
SOURCES = Path(__file__).parent
PLAIN_NAMES = {
    "ROCPROFSYS_OUTPUT_PATH": "out",
    "ROCPROFSYS_TIME_OUTPUT": "off",
    "ROCPROFSYS_USE_PID": "off",
    "ROCPROFSYS_CONFIG_FILE": "",
}


def sys_run(*arguments, tool="rocprof-sys-run", env=None, **options):
    return amd(tool, *arguments, env={**PLAIN_NAMES, **(env or {})}, **options)


def scenario(flags, *words, **options):
    return sys_run(*flags.split(), "--", SCENARIOS, *words, **options)


def profile(name, folder="out", suffix=""):
    """Maps (thread, names from the root...) to each row's statistics."""
    document = json.loads(Path(folder, f"{name}{suffix}.json").read_text())
    (component,) = document["timemory"].values()
    rows = {}
    path = []
    for row in component["ranks"][0]["graph"]:
        place, label = row["prefix"].split(">>> ", 1)
        path[row["depth"] :] = [label.split("|_", 1)[1] if row["depth"] else label]
        rows[(int(place.split("|")[-1]), *path)] = row["stats"]
    return rows


def totals(name, field="sum", **options):
    """Adds up a profile's rows by their own name."""
    result = defaultdict(float)
    for path, statistics in profile(name, **options).items():
        result[path[-1]] += statistics[field]
    return dict(result)


def query(sql, database="out/rocpd.db"):
    assert Path(database).exists()
    return sqlite3.connect(database).execute(sql).fetchall()


def series(database="out/rocpd.db"):
    """Maps each series' name to its values, in time order."""
    values = defaultdict(list)
    for name, value in query(
        "SELECT i.name, v.value FROM rocpd_pmc_event v "
        "JOIN rocpd_info_pmc i ON i.id = v.pmc_id AND i.guid = v.guid "
        "JOIN rocpd_sample s ON s.event_id = v.event_id AND s.guid = v.guid ORDER BY s.timestamp",
        database,
    ):
        values[name].append(value)
    return dict(values)


def payloads(database="out/rocpd.db"):
    """Maps each span's name to its value, and the arguments that it has."""
    spans = {}
    for name, value, key, argument in query(
        "SELECT r.name, x.value, a.name, a.value FROM "
        "(SELECT name, event_id, guid FROM regions "
        " UNION ALL SELECT name, event_id, guid FROM samples) r "
        "LEFT JOIN waveprof_event x ON x.id = r.event_id AND x.guid = r.guid "
        "LEFT JOIN rocpd_arg a ON a.event_id = r.event_id AND a.guid = r.guid",
        database,
    ):
        spans.setdefault(name, {"value": value or 0}).update({key: argument} if key else {})
    return spans
