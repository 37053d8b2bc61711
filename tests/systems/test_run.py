"""Windows, the ring buffer, the user API and hard programs."""

import json
import sys
from pathlib import Path

import pytest
from support import amd, run, summary
from systems.outputs import SCENARIOS, payloads, profile, scenario, sys_run, totals


def tick_times():
    return sorted(int(name) for name in totals("wall_clock") if name.isdigit())


@pytest.mark.parametrize("sampler", ["", "-S --sampling-duration 9"])
def test_a_window_excludes_what_lies_outside_it(sampler):
    scenario(f"-P --trace-wait 1 --trace-duration 1.5 {sampler}", "ticking", 4000)
    times = tick_times()
    assert times
    # On a loaded machine, threads wake late.
    assert times[0] >= 700
    assert times[-1] < 3500


def test_periods_repeat():
    scenario("-P --trace-periods 0.2:1:1 1.8:1:1", "ticking", 4000)
    times = tick_times()
    assert any(time < 1200 for time in times)
    assert any(time >= 3000 for time in times)
    assert not any(2200 <= time < 2700 for time in times)


def test_a_window_on_the_cpu_clock():
    scenario("-P --trace-clock-id cputime --trace-periods 0.25:0.3", "phases")
    assert totals("wall_clock").keys() == {"host_scenarios", "second"}


def test_the_ring_buffer_keeps_the_last_stretch():
    scenario("-P --trace-fill-policy ring_buffer --trace-buffer-size 200", "flood", 500_000)
    counts = totals("wall_clock", "count")
    assert "first" not in counts
    assert counts["last"] == 10
    # A region takes 16 bytes, and the ring works in chunks of 64 KiB.
    assert abs(16 * counts["middle"] - 200 * 1024) <= 65536


def test_the_timeline_is_written_by_default():
    scenario("", "regions")
    assert b"asleep" in Path("out/perfetto-trace.proto").read_bytes()
    scenario("--trace-file other.proto --disable-categories user", "regions")
    assert b"asleep" not in Path("out/other.proto").read_bytes()


def test_user_api():
    assert run(SCENARIOS, "user_api").stdout == "1 1 2 1\n"
    assert scenario("-P --use-rocpd", "user_api").stdout == "0 4 2 1\n"
    assert totals("wall_clock").keys() == {"host_scenarios", "annotated", "crossing"}
    spans = payloads()
    assert "step" in spans
    assert spans["annotated [annotations]"] == {
        "value": 0,
        "size": "-42",
        "ratio": "0.5",
        "text": 'a "b"\n',
    }


def test_a_killed_program_keeps_its_outputs_and_status():
    scenario("-P", "left_open", 9, status=137)
    assert "open" in totals("wall_clock")


def test_ci_mode_checks_that_regions_were_popped():
    assert "'open' was pushed and never popped" in scenario("--ci", "left_open", status=1).stderr
    scenario("--ci --ci-skip-push-pop-check", "left_open")


def test_absent_hardware_is_a_warning():
    result = scenario("-HD --cpus 0,99999 --gpus 77 -C NO_SUCH_EVENT", "left_open")
    assert "no CPU 99999" in result.stderr
    assert "cannot count NO_SUCH_EVENT" in result.stderr
    assert "no GPU" in result.stderr


def test_what_cannot_work_is_refused_before_the_program_runs():
    for flags in [["--perfetto-backend", "system"], ["--trace-clock-id", "sundial"]]:
        assert sys_run(*flags, "--", "echo", "ran", status=1).stdout == ""
    sys_run("-PF", "--", "true", status=2)
    sys_run("--profile-format", "json", "--", "true", status=2)


def test_a_program_that_records_nothing_has_a_profile():
    result = sys_run("-P", "--timemory-components", "wall_clock", "nvtx_marker", "--", "sleep", 0.1)
    assert "no component 'nvtx_marker'" in result.stderr
    assert totals("wall_clock")["sleep"] >= 0.1


def test_disabled_and_hsa_interrupt():
    command = ["--", "sh", "-c", "echo $HSA_ENABLE_INTERRUPT"]
    assert sys_run("--hsa-interrupt", 0, "--enabled", "off", *command).stdout == "0\n"
    assert not Path("out").exists()


def test_thousands_of_short_threads():
    flags = "-PHS -I all -C perf::PAGE-FAULTS --timemory-components wall_clock thread_cpu_clock"
    scenario(f"{flags} --collapse-threads", "many_threads", 3000)
    assert profile("wall_clock")[0, "short"]["count"] == 3000
    assert totals("wall_clock", "count")["pthread_join"] == 3000
    assert summary("out/capture")["loss"] == {}


def test_fork_heavy_python():
    Path("pool.py").write_text(
        "import multiprocessing\n"
        "with multiprocessing.get_context('fork').Pool(3, maxtasksperchild=1) as pool:\n"
        "    print(sum(pool.map(sum, [range(300_000)] * 20, 1)))\n"
    )
    flags = ["-TPH", "-S", "cputime", "realtime", "-I", "all", "--timemory-components", "cpu_clock"]
    result = sys_run(*flags, "--", sys.executable, "pool.py")
    assert result.stdout == f"{20 * sum(range(300_000))}\n"
    ranks = json.loads(Path("out/cpu_clock.json").read_text())["timemory"]["cpu_clock"]["ranks"]
    assert len(ranks) > 10


def test_the_program_may_follow_a_config_file_without_dashes():
    Path("a.cfg").write_text("ROCPROFSYS_PROFILE = on\n")
    assert sys_run("-c", "a.cfg", "echo", "--size", "3").stdout == "--size 3\n"
    assert Path("out/wall_clock.txt").exists()


def test_settings_of_other_releases_do_not_stop_the_run():
    lines = ["USE_ROCTX = true", "USE_ROCTRACER = on", "SAMPLING_GPUS = ON", "USE_UCX = on"]
    Path("a.cfg").write_text("".join(f"ROCPROFSYS_{line}\n" for line in lines))
    result = sys_run("-c", "a.cfg", "--log-level", "warn", "--", "true")
    assert result.stderr == (
        "waveprof: warning: a.cfg:4: ROCPROFSYS_USE_UCX: No effect. UCX calls are not traced\n"
    )


def test_a_rewrites_reports_go_where_its_runs_will():
    env = {"ROCPROFSYS_TIME_OUTPUT": "off"}
    amd("rocprof-sys-instrument", "-o", "./app.inst", "--", SCENARIOS, env=env)
    amd("rocprof-sys-run", "--", "./app.inst", "flood", 1, env=env)
    (folder,) = Path().glob("rocprofsys-*")
    assert (folder / "instrumentation" / "instrumented.txt").exists()
