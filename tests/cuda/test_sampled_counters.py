"""Counters sampled over time on a real H100, against arithmetic and ncu. make_recordings.py makes
the recordings, and programs/limits.cu says what each of its kernels does."""

import csv
import json
import lzma
import math
import os
import re
import shlex
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from support import FIXTURES, by_name, run, summary, waveprof

RECORDINGS = Path(os.environ.get("WAVEPROF_RECORDINGS", Path(__file__).with_name("recordings")))
SET_SERIES = "value = ?2 WHERE pmc_id IN (SELECT id FROM rocpd_info_pmc WHERE name = ?1)"
LIMITS = {
    "copy_large": "DRAM",
    "read_slice": "DRAM",
    "multiply_add<float>": "issue",
    "multiply_add<double>": "FP64",
    "shared_loads": "L1",
    "chase": "latency",
    "lopsided": "few SMs",
}


def kernels_of(found):
    return {row["name"].split("(")[0].removeprefix("void "): row for row in found["kernels"]}


def limits_of(found):
    return {name: row["limit"] for name, row in kernels_of(found).items()}


def findings(path):
    return json.loads(waveprof("report", path, "--json").stdout)["findings"]


@pytest.fixture(scope="module")
def transformer():
    return summary(RECORDINGS / "transformer")


@pytest.mark.parametrize("name", ["limits", "limits-graph"])
def test_known_bytes_and_limits(name):
    found = summary(RECORDINGS / name)
    kernels = kernels_of(found)

    def bytes_of_a_call(kernel, way):
        row = kernels[kernel]
        return row[f"dram_{way}_bytes_per_second"] * row["total_ns"] / 1e9 / row["calls"]

    assert bytes_of_a_call("copy_large", "read") == pytest.approx(1 << 30, rel=0.03)
    assert bytes_of_a_call("copy_large", "write") == pytest.approx(1 << 30, rel=0.03)
    assert kernels["read_slice"]["max_ns"] < 20_000, "it must be shorter than a sample"
    assert bytes_of_a_call("read_slice", "read") == pytest.approx(1 << 25, rel=0.03)
    assert found["steps"]["dram_bytes"] == pytest.approx((2 << 30) + 8 * (1 << 25), rel=0.03)
    assert limits_of(found) == LIMITS and not found["gpus"][0]["is_shared"]


def test_a_kernel_beside_others_is_not_blamed_for_their_work():
    found = summary(RECORDINGS / "limits-streams")
    chase = kernels_of(found)["chase"]
    assert limits_of(found) == LIMITS | {"chase": "overlap"}
    assert chase["overlap"] > 0.9 and chase["dram_use"] <= chase["use_uncertainty"]


def test_another_process_is_noticed():
    found = summary(RECORDINGS / "limits-shared")
    assert found["gpus"][0]["is_shared"] and "another process" in found["notes"][0]
    assert "shared GPU" in limits_of(found).values()


def launches_by_ncu():
    text = lzma.decompress((RECORDINGS / "transformer-by-ncu.csv.xz").read_bytes()).decode()
    rows = list(csv.DictReader(line for line in text.splitlines() if line[:1] == '"'))
    mangled = sorted({row["Kernel Name"] for row in rows})
    names = dict(zip(mangled, run("c++filt", "-i", *mangled).stdout.splitlines(), strict=True))
    launches = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        metric = re.search("dram|tensor|duration", row["Metric Name"])[0]
        value = float(row["Metric Value"].replace(",", ""))
        launches[names[row["Kernel Name"]]][row["ID"]][metric] = value
    return {name: list(each.values()) for name, each in launches.items()}


def test_a_transformers_kernels_agree_with_ncu(transformer):
    ours = by_name(transformer["kernels"])
    compared_ns = step_ns = 0
    for name, launches in launches_by_ncu().items():
        ns = sum(launch["duration"] for launch in launches)
        step_ns += ns
        if ns / len(launches) < 50_000:
            continue
        compared_ns += ns
        for unit in ("dram", "tensor"):
            wanted = sum(launch[unit] * launch["duration"] for launch in launches) / ns
            assert 100 * ours[name][f"{unit}_use"] == pytest.approx(wanted, abs=5), name
    assert compared_ns > 0.9 * step_ns


def test_measured_bytes_stand_beside_modelled_ones(transformer):
    """An elementwise kernel on tensors of 100 MB moves just what its model says."""
    gelu = next(row for row in transformer["module_groups"] if row["type"] == "NewGELUActivation")
    assert gelu["dram_bytes"] == pytest.approx(gelu["bytes"], rel=0.03)
    tanh = by_name(transformer["operator_groups"])["aten::tanh"]
    assert tanh["dram_bytes"] == pytest.approx(tanh["bytes"], rel=0.03)
    assert re.search(
        r"counters: DRAM .* moved, .* modelled",
        waveprof("summary", RECORDINGS / "transformer").stdout,
    )


def test_the_closer_look_names_one_kernel(transformer):
    look = transformer["closer_look"]
    pattern = shlex.split(look["command"])[3]
    names = [row["name"] for row in transformer["kernels"]]
    assert [name for name in names if re.search(pattern, name)] == [look["kernel"]]


def test_own_kernels_get_advice_and_a_librarys_do_not():
    rules = {
        finding["subject"].split("(")[0]: finding["rule"]
        for finding in findings(RECORDINGS / "limits")
    }
    assert list(rules.items())[0] == ("chase", "latency-bound")
    assert (rules["copy_large"], rules["void multiply_add<double>"]) == (
        "memory-bound",
        "compute-bound",
    )
    assert "throttled-clock" not in rules.values()
    assert not [each for each in findings(RECORDINGS / "transformer") if "-bound" in each["rule"]]


def test_a_clock_that_power_holds_down():
    found = by_name(
        [each | {"name": each["rule"]} for each in findings(RECORDINGS / "hot-products")]
    )
    clock = found["throttled-clock"]
    assert "It draws the 700 W that it may" in clock["evidence"] and clock["gain"] == 0


def altered(name, *changes):
    """A recording as a database, with SIMULATED changes: each has the parameters of SET_SERIES."""
    waveprof("convert", name, "-f", "rocpd", "-d", "altered")
    (path,) = Path("altered").rglob("*.db")
    with closing(sqlite3.connect(path)) as database, database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        (stored,) = [each for (each,) in tables if each.startswith("rocpd_pmc_event")]
        database.executemany(f'UPDATE "{stored}" SET {SET_SERIES}', changes)
    return path


def test_an_operator_that_moves_several_times_its_tensors():
    def excess(path):
        return [found for found in findings(path) if found["rule"] == "excess-traffic"]

    assert excess(RECORDINGS / "transformer") == []
    (found,) = excess(RECORDINGS / "strided")
    assert found["title"] == "aten::mul moves far more bytes than it needs to"
    # It fetches a sector of 32 bytes for each float, and writes the float.
    moved, needed = re.search(r"moves (\S+) GB.* are (\S+) MB", found["evidence"]).groups()
    assert float(moved) * 1e9 == pytest.approx((32 + 4) << 25, rel=0.03)
    assert int(needed) == (4 + 4 << 25) // 10**6


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ([("gpu_power_limit", 400)], "nvidia-smi -pl 700"),
        ([("gpu_clock_held_by_heat", 1)], "airflow"),
        ([("gpu_clock_held_by_power", 0), ("gpu_clock_held_by_setting", 1)], "nvidia-smi -rgc"),
    ],
)
def test_a_clock_that_can_be_raised_comes_first(changes, advice):
    top = findings(altered(RECORDINGS / "hot-products", *changes))[0]
    assert top["rule"] == "throttled-clock" and advice in top["advice"] and top["gain"] > 0.1


def test_samples_that_do_not_show_the_kernels_are_not_used():
    found = summary(altered(RECORDINGS / "limits", ("gpu_sm_use", 0)))
    assert set(limits_of(found).values()) == {None} and "not used" in found["notes"][0]


def test_the_uncertainty_holds(transformer):
    """Parts of the run are set against the whole, in which each launch was sampled far more."""
    whole = by_name(transformer["kernels"])
    first, length = transformer["steps"]["start_ns"], transformer["steps"]["median_ns"] * 10
    is_within = []
    for start in range(first + length, first + 5 * length, length):
        for row in summary(RECORDINGS / "transformer", "--start", start, "--end", start + length)[
            "kernels"
        ]:
            known = whole[row["name"]]
            if row["dram_use"] is None or known["dram_use"] is None:
                continue
            bound = math.hypot(row["use_uncertainty"], known["use_uncertainty"])
            is_within += [abs(row[key] - known[key]) <= bound for key in ("dram_use", "tensor_use")]
    assert len(is_within) > 200 and sum(is_within) >= 0.95 * len(is_within)


def test_page_migration_and_its_prefetched_twin():
    (only,) = findings(FIXTURES / "examples/page_migration")
    assert only["rule"] == "page-migration" and only["subject"].startswith("relax")
    fixed = findings(FIXTURES / "examples/page_migration-fixed")
    assert {each["rule"] for each in fixed} <= {"synchronization", "host-work"}
    assert "libcudart" not in json.dumps(fixed) and "is unknown" not in json.dumps(fixed)


def test_whatif_knows_the_headroom_and_the_limit():
    def what_if(*flags):
        return json.loads(waveprof("whatif", RECORDINGS / "limits", *flags, "--json").stdout)

    assert "keeps the DRAM 9" in what_if("--kernel", "copy_large=2")["notes"][0]
    assert what_if("--kernel", "chase=2")["notes"] == []


def test_the_figures_survive_a_database_and_a_selection():
    whole = summary(RECORDINGS / "limits")
    waveprof("convert", RECORDINGS / "limits", "-f", "rocpd", "-d", "converted")
    assert summary("converted")["kernels"] == whole["kernels"]
    assert limits_of(summary(RECORDINGS / "limits", "--start", "50%")) == LIMITS


def test_perfetto_and_the_page_have_the_tracks():
    waveprof("convert", RECORDINGS / "limits", "-f", "pftrace", "-d", "converted")
    (trace,) = Path("converted").rglob("*.pftrace")
    assert all(name in trace.read_bytes() for name in (b"gpu_dram_use", b"gpu_sm_clock"))
    waveprof("report", RECORDINGS / "limits", "-o", "page.html")
    assert '"title":"DRAM use"' in Path("page.html").read_text().replace('": ', '":')
