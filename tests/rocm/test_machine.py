"""What waveprof makes of a SIMULATED AMD machine: doctor, the topology and AMD SMI."""

from pathlib import Path

import pytest
from rocm.simulated import MI300X, feed, machine, record, simulate, write
from support import waveprof

RADEON = {
    **MI300X,
    "gfx_target_version": 110000,
    "device_id": 29772,
    "num_xcc": 1,
    "wave_front_size": 32,
}
MI210 = {
    **MI300X,
    "gfx_target_version": 90010,
    "device_id": 29711,
    "num_xcc": 1,
    "simd_count": 416,
    "array_count": 8,
    "unique_id": 7,
}


def doctor(env, **options):
    return " ".join(waveprof("doctor", env=env, **options).stdout.split())


def test_a_working_machine():
    report = doctor(machine())
    assert "0: AMD MI300X (gfx942)" in report and "rocprofiler-sdk 1.0.0" in report
    assert "power state" not in report


def test_no_access_to_the_driver():
    env = machine()
    Path("machine/dev/kfd").unlink()
    assert "--device /dev/kfd" in doctor(env, status=1)


def test_rocm_6_is_limited_and_no_rocm_is_broken():
    write("old/.info/version", "6.4.1-83\n")
    assert "install ROCm 7" in doctor({**machine(), "ROCM_PATH": Path("old").resolve()})
    assert "no usable rocprofiler-sdk" in doctor(
        {**machine(), "SIMULATED_SDK_VERSION": 20000}, status=1
    )


@pytest.mark.parametrize("level, warned", [("auto", True), ("profile_standard", False)])
def test_the_power_state_of_a_radeon(level, warned):
    """amd-smi counts all GPUs, and HIP only the visible ones, so the advice names an address."""
    gpus = machine(MI300X, {**RADEON, "location_id": 0x8300}, performance_level=level)
    report = doctor({**gpus, "HIP_VISIBLE_DEVICES": 1})
    assert ("--gpu 0000:83:00.0 --perf-level STABLE_STD" in report) == warned


def test_a_later_part_of_a_partitioned_gpu_has_the_facts_of_its_package():
    part = {**MI300X, "simd_count": 152, "num_xcc": 1, "array_count": 4, "location_id": 0x0500}
    env = machine(part, {**part, "location_id": 0x0501, "drm_render_minor": 129})
    write("machine/sys/bus/pci/devices/0000:05:00.0/current_compute_partition", "CPX\n")
    specs = waveprof("profile", "--specs", env={**env, "HIP_VISIBLE_DEVICES": 1}).stdout.split()
    facts = {name: specs[specs.index(name) + 1] for name in ("compute_partition", "cu_per_gpu")}
    assert facts == {"compute_partition": "CPX", "cu_per_gpu": "38"}


def test_ceilings_that_cannot_be_right_are_neither_used_nor_kept():
    flags = ["profile", "--bench-only", "-d", "run"]
    failed = simulate(*flags, env={"SIMULATED_WORK": "nan"}, status=1)
    assert "did no work" in failed.stderr
    assert not list(Path("machine/cache").rglob("*.csv"))


def test_the_self_test_passes_on_right_counts_and_fails_on_wrong_ones():
    assert (
        "have the right sizes and SQ_WAVES" in simulate("doctor", "--self-test", status=None).stdout
    )
    wrong = simulate("doctor", "--self-test", env=feed({"SQ_WAVES": [0]}), status=1)
    assert "SQ_WAVES is 0 for launch 1, not 4096" in wrong.stdout


@pytest.mark.parametrize(
    "visible, model",
    [
        ({}, "MI300X"),
        ({"HIP_VISIBLE_DEVICES": "1"}, "MI210"),
        ({"ROCR_VISIBLE_DEVICES": "1,0", "HIP_VISIBLE_DEVICES": "1"}, "MI300X"),
        ({"ROCR_VISIBLE_DEVICES": "GPU-0000000000000007"}, "MI210"),
    ],
)
def test_the_first_gpu_is_the_one_that_hip_shows_first(visible, model):
    specs = waveprof("profile", "--specs", env={**machine(MI300X, MI210), **visible}).stdout
    facts = dict(line.split(maxsplit=1) for line in specs.splitlines() if len(line.split()) > 1)
    assert facts["gpu_model"] == model
    if model == "MI210":
        assert [facts[name] for name in ("gpu_arch", "sqc_per_gpu", "total_l2_chan")] == [
            "gfx90a",
            "56",
            "32",
        ]


def test_amd_smi_gives_series_and_leaves_out_what_the_gpu_lacks():
    record("--series", "gpu", does="launch-until smi-was-read")
    query = (
        "SELECT DISTINCT name, value FROM rocpd_pmc_event e JOIN rocpd_info_pmc p ON p.id = pmc_id"
    )
    rows = waveprof("query", "capture", "-q", query, "-f", "csv").stdout.splitlines()[1:]
    assert {
        name.replace("gpu0_", "gpu_"): float(value)
        for name, value in (row.split(",") for row in rows)
    } == {
        "gpu_busy": 75,
        "gpu_temperature": 61,
        "gpu_power": 210,
        "gpu_memory_used": 5 << 30,
        "gpu_clock": 1700,
        "gpu_memory_clock": 1600,
    }
