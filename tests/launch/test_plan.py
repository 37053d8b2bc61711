"""waveprof's flags and AMD's settings fill in one plan, and one runner makes its passes."""

from pathlib import Path

import pytest
from support import waveprof

TWO_PASSES = ["--pmc", "FIRST", "--pmc", "SECOND"]
NO_GPU = {"WAVEPROF_SYSTEM_ROOT": "/nonexistent", "CUDA_VISIBLE_DEVICES": "-1"}


def variables(flags, **settings):
    env = {f"ROCPROFSYS_{name}": value for name, value in settings.items()}
    lines = waveprof("record", "--echo", *flags.split(), "--", "true", env=env).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines[:-1])


def test_settings_that_nobody_set_leave_the_defaults():
    assert variables("--config") == variables("")


def test_variables_for_rocprof_sys_count_only_on_request():
    assert variables("--setting VERBOSE=0", USE_OMPT="on") == variables("")
    assert "libwaveprof-openmp" in variables("--config", USE_OMPT="on")["LD_PRELOAD"]


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--mpi", {"USE_MPIP": "on"}),
        ("--mpi off", {"USE_MPIP": "off"}),
        ("--openmp --nccl", {"USE_OMPT": "on", "USE_RCCLP": "on"}),
        ("--kokkos", {"USE_KOKKOSP": "on", "KOKKOSP_DEEP_COPY": "on"}),
        ("--components cpu_clock,peak_rss", {"TIMEMORY_COMPONENTS": "peak_rss cpu_clock"}),
    ],
)
def test_a_flag_and_its_settings_make_the_same_run(flags, settings):
    assert variables(flags) == variables("--config", **settings) != variables("")


def test_flags_beat_settings():
    settings = {"USE_MPIP": "on", "USE_OMPT": "on", "USE_KOKKOSP": "on"}
    flags = "--mpi off --openmp off --kokkos off"
    assert variables(f"{flags} --config", **settings) == variables("--mpi off")


@pytest.mark.parametrize("flags", ["--series-hz -1", "--series-cpus 3-1", "--series-gpus x"])
def test_bad_series_are_refused_by_the_flag_s_name(flags):
    assert flags.split()[0] in waveprof("record", *flags.split(), "--", "true", status=2).stderr


def test_every_pass_has_its_series():
    flags = ["-q", "-d", "out", "--series", "process", "-f", "rocpd", "-o", "run", *TWO_PASSES]
    waveprof("record", *flags, "--", "sleep", "0.2", env=NO_GPU)
    for number in (1, 2):
        (database,) = Path(f"out/pass_{number}").glob("*.db")
        assert b"resident_memory" in database.read_bytes()


@pytest.mark.parametrize("command", [["record", "-q", *TWO_PASSES], ["causal", "-n", 2]])
def test_a_failed_pass_is_the_last(command):
    result = waveprof(*command, "--", "sh", "-c", "echo ran; exit 5", env=NO_GPU, status=5)
    assert result.stdout == "ran\n"
    assert "pass 1 of 2 failed: the program exited with status 5" in result.stderr


def test_causal_flags_beat_settings_and_their_config_repeats_the_run():
    env = {"ROCPROFSYS_CAUSAL_MODE": "line", "ROCPROFSYS_CAUSAL_DELAY": "9"}
    waveprof("causal", "-w", 2, "-F", "solve$", "-g", "first", "--", "true", env=env)
    config = Path("first/causal-0.cfg").read_text()
    assert "MODE = line\n" in config and "DELAY = 2\n" in config
    waveprof("causal", "-c", "first/causal-0.cfg", "-g", "second", "--", "true")
    assert Path("second/causal-0.cfg").read_text() == config
