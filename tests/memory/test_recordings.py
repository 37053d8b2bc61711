"""Replays what make_recordings.py recorded on an H200, and sets it against PyTorch's own counts.

WAVEPROF_TEST_MEMORY_RECORDINGS names another folder of them.
"""

import json
import os
import re
from pathlib import Path

import pytest
from support import by_name, summary, waveprof

HERE = Path(__file__).parent
FOLDER = Path(os.environ.get("WAVEPROF_TEST_MEMORY_RECORDINGS", HERE / "recordings"))
RUNS = json.loads((FOLDER / "runs.json").read_text())
MB = 1 << 20
LEAKS = ["summed_loss", "kept_predictions", "forward_hook", "concatenated", "empty_buffers"]
LEAKS += ["outside_pytorch", "c_leak", "c_pool_leak"]
HEALTHY = ["training", "accumulation", "longer_and_longer", "generation", "bounded_queue", "graphs"]
HEALTHY += ["expandable_segments", "compiled", "paused", "pairwise_distances", "c_healthy"]


def planted(name):
    source = HERE / ("cases.cu" if name.startswith("c_") else "cases.py")
    lines = enumerate(source.read_text().splitlines(), start=1)
    (number,) = (n for n, line in lines if line.endswith(f"planted: {name}"))
    return f"{source.name}:{number}"


def memory(name, *flags):
    (gpu,) = summary(FOLDER / name, *flags)["memory"]
    return gpu


def findings(name):
    return json.loads(waveprof("report", FOLDER / name, "--json").stdout)["findings"]


def is_about_memory(finding):
    return finding["rule"] in ("out-of-memory", "memory-growth")


@pytest.mark.parametrize("name", [name for name in RUNS if RUNS[name] and name != "driver_only"])
def test_the_peak_is_pytorchs_own_and_its_holders_add_up(name):
    gpu = memory(name)
    assert (gpu["peak_bytes"], gpu["reserved_bytes"]) == (
        RUNS[name]["peak"],
        RUNS[name]["reserved"],
    )
    for table in ("owners", "kinds"):
        assert sum(row["bytes"] for row in gpu[table]) == gpu["peak_bytes"]
    assert ("not recorded" in by_name(gpu["kinds"])) == (name == "paused")


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_comes_first_with_its_line_and_the_steps_that_remain(name):
    first, *others = findings(name)
    assert (first["rule"], Path(first["subject"]).name) == ("memory-growth", planted(name))
    assert not any(map(is_about_memory, others))
    gpu = memory(name)
    if "step_growth" in RUNS[name]:  # a block may be up to 1 MB larger than its tensor
        assert 0 <= gpu["step_growth_bytes"] - RUNS[name]["step_growth"] < MB / 10
    left = int(re.search(r"at most ([\d,]+) steps remain", first["evidence"])[1].replace(",", ""))
    room = gpu["capacity_bytes"] - gpu["peak_bytes"]
    assert left == pytest.approx(room / gpu["step_growth_bytes"], rel=0.005)


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_raises_nothing(name):
    assert not any(map(is_about_memory, findings(name)))


@pytest.mark.parametrize(
    ("name", "size", "advice"),
    [
        ("long_attention", "839 MB", "activation checkpointing"),
        ("optimizer_too_large", "50.3 MB", "Shard the optimizer"),
        ("fragmented", "315 MB", "expandable_segments"),
        ("after_slow_loader", "1.10 TB", "This one request"),
        ("c_too_large", "1.10 TB", "This one request"),
    ],
)
def test_running_out_is_the_only_finding_and_has_its_line_and_cause(name, size, advice):
    (finding,) = findings(name)
    assert (finding["rule"], Path(finding["subject"]).name) == ("out-of-memory", planted(name))
    assert f"A request for {size}" in finding["evidence"] and advice in finding["advice"]


@pytest.mark.parametrize("name", ["leak_until_full", "driver_only"])
def test_a_leak_is_named_as_the_cause_of_running_out(name):
    failure, growth = findings(name)
    assert planted("leak_until_full") in failure["advice"]
    assert Path(growth["subject"]).name == planted("leak_until_full")
    assert ("--no-tensor-memory" in growth["advice"]) == (name == "driver_only")


def test_a_validation_loop_that_keeps_its_graphs_grows_as_it_does_alone():
    failure, growth = findings("validation")
    assert Path(growth["subject"]).name == planted("validation")
    assert planted("validation") in failure["advice"] and "torch.no_grad()" in growth["advice"]
    # The last of its 20 calls is cut short.
    megabytes = float(re.search(r"grows by ([\d.]+) MB a call", growth["title"])[1])
    assert megabytes * 1e6 == pytest.approx(memory("summed_loss")["step_growth_bytes"], rel=1 / 20)


def test_a_program_that_recovers_keeps_its_other_advice():
    first, *others = findings("batch_size_search")
    assert Path(first["subject"]).name == planted("batch_size_search")
    assert "went on" in first["title"] and others
    assert memory("batch_size_search")["failures"] == 2


def test_a_passing_peak_has_its_line():
    largest = memory("pairwise_distances")["owners"][0]
    assert Path(largest["line"]).name == planted("pairwise_distances")
    assert largest["bytes"] == pytest.approx(256 * 256 * 1000 * 4, abs=MB)


def test_parameters_and_the_optimizers_state_have_their_true_sizes():
    gpu, parameters = memory("training"), RUNS["training"]["parameters"]
    kinds = by_name(gpu["kinds"])
    assert kinds["parameters"]["bytes"] == parameters
    assert kinds["optimizer state"]["bytes"] == 2 * parameters
    weights = {row["module"]: row["bytes"] for row in gpu["owners"] if row["kind"] == "parameters"}
    assert weights["transformer.h.*.mlp.c_fc"] == 2 * 4 * (1024 * 4096 + 4096)


def test_what_a_pause_hides_is_counted_and_what_it_frees_is_gone():
    gpu = memory("paused")
    kinds = by_name(gpu["kinds"])
    assert kinds["parameters"]["bytes"] == RUNS["paused"]["parameters"]
    assert kinds["not recorded"]["bytes"] > RUNS["paused"]["unseen"]
    assert kinds["other"]["bytes"] < MB
    assert gpu["outside_bytes"] == memory("training")["outside_bytes"]


def test_expandable_segments_are_the_frameworks_and_not_outside_it():
    assert memory("expandable_segments")["outside_bytes"] == memory("training")["outside_bytes"]


def test_a_reset_frees_what_a_native_program_held():
    assert memory("c_healthy")["peak_bytes"] == (12 * 16 + 4) * MB


def test_torch_profilers_own_record_of_running_out():
    (finding,) = findings("profiled.json.gz")
    assert "A request for 315 MB by aten::zeros" in finding["evidence"]
    assert "fragmentation" in finding["evidence"]


@pytest.mark.parametrize("name", ["leak_until_full", "c_leak"])
def test_a_database_holds_it_all(name):
    waveprof("convert", FOLDER / name, "-f", "rocpd", "-d", "out")
    assert summary("out")["memory"] == [memory(name)]
