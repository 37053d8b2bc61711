import re

from pytest import approx
from support import PROGRAMS, waveprof
from systems.outputs import SCENARIOS, scenario, series, sys_run

SIMULATED_NVML = {"LD_LIBRARY_PATH": PROGRAMS / "simulated"}


def test_process_and_cpu_series():
    scenario("-H --cpus 0 --use-rocpd --process-freq 100", "footprint")
    values = series()
    assert max(values["resident_memory"]) == approx(44e6, abs=5e6)
    assert max(values["minor_faults"]) == approx(40e6 / 4096, rel=0.15)
    assert max(values["io_written"]) == approx(7e6, rel=0.05)
    assert max(values["cpu_time"]) >= 150e6
    assert max(values["voluntary_switches"]) >= 10
    assert min(values["cpu_load"]) < 1 < max(values["cpu_load"])
    assert all(0 <= share <= 100 for share in values["cpu0_busy"])
    assert all(100 < megahertz < 10_000 for megahertz in values["cpu0_frequency"])


def test_descendants_are_watched_too():
    sys_run("-H", "--use-rocpd", "--", "sh", "-c", f"{SCENARIOS} footprint; true")
    assert max(series()["resident_memory"]) > 40e6


def test_no_series_before_the_delay_or_without_the_flag():
    for flags in ["-H --process-wait 500", ""]:
        scenario(f"--use-rocpd {flags}", "regions")
        assert "cpu_time" not in series()


def test_gpu_series_of_a_simulated_nvml():
    result = scenario("-TD --gpus 1 5 --use-rocpd", "footprint", env=SIMULATED_NVML)
    assert "no GPU 5" in result.stderr
    assert {name: set(values) for name, values in series().items()} == {
        "gpu1_busy": {42},
        "gpu1_memory_busy": {22},
        "gpu1_power": {201},
        "gpu1_clock": {1002},
        "gpu1_memory_clock": {2002},
        "gpu1_memory_used": {2 << 33},
    }


def test_record_reaches_series_and_counts_over_descendants():
    flags = ["-q", "-d", "out", "--series", "--cpu-counters", "perf::PAGE-FAULTS"]
    script = f"{SCENARIOS} footprint; {SCENARIOS} regions"
    result = waveprof(
        "record", *flags, "--setting", "USE_ROCPD=1", "--", "sh", "-c", script, env=SIMULATED_NVML
    )
    total = int(re.search("perf::PAGE-FAULTS: ([0-9,]+)", result.stderr)[1].replace(",", ""))
    assert total == approx(80e6 / 4096, rel=0.15)
    values = series()
    assert values["perf::PAGE-FAULTS"][-1] == total
    assert (values["gpu0_busy"][0], values["gpu1_busy"][0]) == (41, 42)
    assert "resident_memory" in values
