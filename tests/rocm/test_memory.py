"""GPU memory and page migration under the SIMULATED rocprofiler-sdk."""

import json

import pytest
from rocm.simulated import record
from support import by_name, findings, summary, waveprof

GB = 10**9
MENDED = {"SIMULATED_SDK_VERSION": 10302}
MIGRATES = "managed 65536 migrate-in 4096 migrate-in 8192 migrate-out 400 drop-events 3"


def test_the_peak_counts_what_was_allocated_during_a_pause():
    record("--selected-regions", does=f"keep {GB} resume allocate {2 * GB} allocate {GB}")
    assert [gpu["peak_bytes"] for gpu in summary("capture")["memory"]] == [3 * GB]


@pytest.mark.parametrize(
    "wanted, shown", [(40, "40.0"), (100, "100")], ids=["by the driver", "by HIP"]
)
def test_a_refused_request_is_a_finding_that_survives_the_crash(wanted, shown):
    record(does=f"keep {48 * GB} keep {wanted * GB} kill", status=137)
    first = json.loads(waveprof("report", "capture", "--json").stdout)["findings"][0]
    assert first["rule"] == "out-of-memory"
    assert f"A request for {shown} GB failed, with 48.0 GB in use" in first["evidence"]
    assert "20.7 GB free" in first["evidence"]  # of 64 GiB


def test_tensors_and_refusals_are_charged_to_the_gpu_that_hip_means():
    env = {"SIMULATED_SECOND_GPU": "gfx942", "HIP_VISIBLE_DEVICES": 1}
    record(does=f"launch addition tensor {GB} keep {100 * GB} kill", env=env, status=137)
    assert [(row["gpu"], row["peak_bytes"]) for row in summary("capture")["memory"]] == [(1, GB)]
    assert findings("capture")["out-of-memory"]["title"].startswith("GPU 1 ")


def test_migrations_are_copies_and_dropped_ones_are_counted():
    record(does=MIGRATES, env={**MENDED, "HSA_XNACK": 1})
    found = summary("capture")
    assert {name: row["total_ns"] for name, row in by_name(found["copies"]).items()} == {
        "MEMORY_COPY_HOST_TO_DEVICE": 3072,
        "MEMORY_COPY_DEVICE_TO_HOST": 100,
    }
    assert found["loss"]["dropped_page_migrations"] == 3


def test_slow_migrations_are_a_finding():
    record(
        does=f"launch addition sync migrate-in {GB} launch addition", env={**MENDED, "HSA_XNACK": 1}
    )
    assert "4.00 GB/s" in findings("capture")["page-migration"]["evidence"]


@pytest.mark.parametrize(
    "env, unseen",
    [(MENDED, 0), ({"HSA_XNACK": 1}, 1), ({"SIMULATED_SDK_VERSION": 10300, "HSA_XNACK": 1}, 1)],
)
def test_the_drivers_events_are_left_alone_where_they_are_useless_or_fatal(env, unseen):
    record(does=MIGRATES, env=env)
    found = summary("capture")
    assert found["copies"] == []
    assert found["loss"].get("managed_allocations_without_page_migration", 0) == unseen
