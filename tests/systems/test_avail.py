import re

from support import COMPAT, amd, run, waveprof


def names(*arguments, **options):
    lines = amd("rocprof-sys-avail", "--csv", *arguments, **options).stdout.splitlines()
    return [line.split(",")[0].removeprefix("ROCPROFSYS_") for line in lines[1:]]


def test_amds_own_tests_of_avail_and_run(shared_data):
    runner = shared_data.parent / "tools" / "binary-tests"
    assert "0 tests failed out of 17" in run(runner, COMPAT, "-R", "avail|-run-").stdout


def test_filters():
    assert names("-r", "TRACE_D") == ["TRACE_DELAY", "TRACE_DURATION"]
    assert names("-r", "trace_d") == []
    assert names("-i", "-r", "trace_d", "~delay") == ["TRACE_DURATION"]
    assert names("-r", "USE_", "-R", "kokkos") == ["USE_KOKKOSP"]
    assert names("openmp") == names("OMPT") == ["USE_OMPT"]
    assert names("-c", "memory") == ["peak_rss", "page_rss", "virtual_memory"]
    assert names("-C", "--alphabetical") == sorted(names("-C"))
    assert "unknown category" in waveprof("avail", "-c", "nothing", status=2).stderr


def test_advanced_settings_show_when_asked_for_or_set():
    assert "MAX_DEPTH" not in names()
    assert "MAX_DEPTH" in names("--advanced")
    assert "MAX_DEPTH" in names(env={"ROCPROFSYS_MAX_DEPTH": 3})


def test_counters_that_work_here_are_told_from_the_rest():
    usable = names("-H", "-A")
    assert "perf::PAGE-FAULTS" in usable
    assert "PAPI_TOT_INS" in names("-H")
    for name in ["PAPI_TOT_INS", "PAPI_L1_DCM"]:
        warnings = waveprof("record", "-q", "--cpu-counters", name, "--", "true").stderr
        assert (name in usable) == (f"cannot count {name}" not in warnings)


def test_layouts():
    lines = waveprof("avail", "-d", "-W", 90).stdout.splitlines()
    assert {len(line) for line in lines} == {90}
    markdown = waveprof("avail", "-M", "-r", "PREFIX", env={"ROCPROFSYS_OUTPUT_PREFIX": "a|\033b"})
    assert markdown.stdout.splitlines()[2].count("|") == 4
    assert "a\\|" in markdown.stdout
    assert "\033" not in markdown.stdout
    assert "\033[" in waveprof("avail", "-p", "-r", "TRACE").stdout
    assert "rocprofsys-job-output" in waveprof("avail", "--expand-keys", "-t", "job").stdout


def test_every_setting_but_the_causal_ones_has_a_flag():
    flags = set(re.findall("--[a-z-]+", amd("rocprof-sys-run", "--help").stdout))
    for name in names("--advanced", "-R", "~causal|deprecated"):
        assert "--" + name.lower().replace("_", "-") in flags
