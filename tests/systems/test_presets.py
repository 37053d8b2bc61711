"""Presets, and the other flags that stand for several settings."""

import json
from pathlib import Path

import pytest
from systems.outputs import profile, scenario, sys_run


def exported(*flags, **options):
    """The settings that the flags come to, but for those that sys_run() gives."""
    document = json.loads(sys_run(*flags, "--export-config", **options).stdout)
    settings = document["rocprofiler-systems"]["settings"]
    values = {name.removeprefix("ROCPROFSYS_"): row["value"] for name, row in settings.items()}
    for name in "OUTPUT_PATH", "TIME_OUTPUT", "USE_PID":
        del values[name]
    return values


def written():
    return {path.name for path in Path("out").iterdir()} - {"capture", "metadata.json"}


def test_every_preset_runs_and_writes_what_it_explains():
    names = [line.split()[0] for line in sys_run("--list-presets").stdout.splitlines()]
    assert len(names) == 11
    for name in names:
        explained = sys_run(f"--explain={name}").stdout
        scenario(f"--preset={name} -o {name}", "flood", 1)
        timeline = Path(name, "perfetto-trace.proto")
        assert timeline.exists() == ("_TRACE = true" in explained), name
        assert Path(name, "wall_clock.txt").exists() == ("S_PROFILE = true" in explained), name


def test_a_preset_stands_between_config_files_and_variables():
    Path("a.cfg").write_text("ROCPROFSYS_SAMPLING_FREQ = 1\nROCPROFSYS_SAMPLING_DELAY = 2\n")
    flags = ["-c", "a.cfg", "--preset", "balanced"]
    variable = {"ROCPROFSYS_SAMPLING_FREQ": 3}
    assert exported(*flags).items() >= {"SAMPLING_FREQ": 50, "SAMPLING_DELAY": 2}.items()
    assert exported(*flags, env=variable)["SAMPLING_FREQ"] == 3
    assert exported("-f", "4", *flags, env=variable)["SAMPLING_FREQ"] == 4


def test_asking_for_a_tree_beats_a_presets_flat_profile():
    scenario("--preset=profile-only", "regions")
    assert {len(path) for path in profile("wall_clock")} == {2}
    scenario("--preset=profile-only --profile", "regions")
    assert max(len(path) for path in profile("wall_clock")) > 2


def test_an_export_is_a_preset():
    flags = ["--preset=trace-hpc", "--cpu=7", "--selected-regions", "a b,c"]
    sys_run(*flags, "--export-config=team.json")
    assert exported("--preset=team.json") == exported(*flags)


OWN_PRESET = {
    "metadata": {"name": "mine", "description": "Made up for this test"},
    "tracing": {"enabled": False, "region": "solve"},
    "sampling": {"enabled": True, "frequency_hz": {"value": 9, "description": "Slow"}},
    "domains": {
        "rocm": {
            "enabled": True,
            "api_domains": {"memory_copy": {"enabled": True}, "hsa_api": {"enabled": False}},
        },
        "parallel": {"runtimes": {"openmp": {"enabled": True}}},
    },
    "hardware_counters": {"enabled": False, "papi_events": {"value": ["PAPI_TOT_INS"]}},
    "advanced": {"timemory_components": {"value": ["wall_clock", "peak_rss"]}},
}


@pytest.mark.parametrize("flags", ["--preset=site/mine.json", "--preset=mine", "-c site/mine.json"])
def test_a_preset_in_amds_own_layout(flags):
    Path("site").mkdir()
    Path("site/mine.json").write_text(json.dumps(OWN_PRESET))
    assert exported(*flags.split(), env={"ROCPROFSYS_PRESET_DIR": "site"}) == {
        "PRESET_DIR": "site",
        "TRACE": False,
        "SELECTED_REGIONS": "solve",
        "USE_SAMPLING": True,
        "SAMPLING_FREQ": 9,
        "ROCM_DOMAINS": "memory_copy",
        "USE_OMPT": True,
        "TIMEMORY_COMPONENTS": "wall_clock peak_rss",
    }


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--cpu", {"USE_SAMPLING": True, "SAMPLING_FREQ": 100}),
        ("--parallel=mpi,OMP", {"USE_MPIP": True, "USE_OMPT": True}),
        (
            "--rocm=hip,kernel",
            {"USE_ROCM": True, "ROCM_DOMAINS": "hip_runtime_api kernel_dispatch"},
        ),
        (
            "--gpu=temperature,power",
            {"USE_AMD_SMI": True, "USE_PROCESS_SAMPLING": True, "AMD_SMI_METRICS": "temp power"},
        ),
        ("-I roctracer -E rocm-smi", {"USE_ROCM": True, "USE_AMD_SMI": False}),
    ],
)
def test_short_words(flags, settings):
    assert exported(*flags.split()) == settings


@pytest.mark.parametrize(
    ("formats", "files"),
    [
        ("rocpd", {"rocpd.db"}),
        ("proto,txt", {"perfetto-trace.proto", "wall_clock.txt"}),
        ("pftrace json", {"perfetto-trace.pftrace", "wall_clock.json"}),
    ],
)
def test_only_the_listed_formats_are_written(formats, files):
    scenario(f"--preset=profile-only --output-format {formats}", "flood", 1)
    assert written() == files


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--preset=balance", "did you mean balanced?"),
        ("--preset=absent.json", "absent.json"),
        ("--preset=typo.json", "typo.json:2: sampling.frequency: unknown setting"),
        ("--parallel=tbb", "'tbb' is not one of"),
        ("--output-format csv", "'csv' is not one of"),
        ("--output-format proto -P", "not both"),
    ],
)
def test_mistakes_stop_the_run(flags, message):
    Path("typo.json").write_text('{"sampling":\n  {"frequency": 5}}')
    result = scenario(flags, "regions", status=None)
    assert result.returncode != 0
    assert message in result.stderr
    assert not Path("out").exists()
