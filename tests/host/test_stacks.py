"""Samples land where the time goes, with whole stacks. A sample stands for one millisecond."""

import os

import pytest
from pytest import approx
from stopwatch import TIMED, own_time
from support import PROGRAMS, WAVEPROF, by_name, run, summary, waveprof
from unprivileged import NOBODY, home_of_nobody

STACKS = PROGRAMS / "host-stacks"


def record(*command, flags=(), env=None, **options):
    env = TIMED | (env or {})
    waveprof("record", "-q", "-d", "capture", *flags, "--", *command, env=env, **options)
    return summary("capture")


def totals(result):
    return {row["name"]: row["total_samples"] for row in result["functions"]}


def needs_perf(result):
    if any("perf events" in note for note in result["notes"]):
        pytest.skip("perf events are not available")
    return result


def test_a_70_30_split_is_found_within_3_points():
    result = record(STACKS, "split")
    total = totals(result)
    assert total["seventy"] / total["split"] == approx(0.7, abs=0.03)
    assert own_time("split").holds(total["split"] / 1000, slack=0.01)
    assert total["_start"] >= total["main"] >= total["split"]
    assert result["loss"] == {}


@pytest.mark.parametrize("device", ["nvidiactl", "kfd"])
def test_the_default_rate_is_lower_beside_a_gpu(device, tmp_path):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev" / device).touch()
    result = needs_perf(record(STACKS, "split", env={"WAVEPROF_SYSTEM_ROOT": tmp_path}))
    assert own_time("split").holds(totals(result)["split"] / 250, slack=0.01)


def test_the_rate_can_be_chosen():
    total = totals(record(STACKS, "early_and_late", flags=["--sample-hz", 4000]))
    assert own_time("all").holds(total["early_and_late"] / 4000, slack=0.005)


def test_sampling_can_be_turned_off():
    assert record(STACKS, "deep", flags=["--no-sampling"])["functions"] == []


@pytest.mark.parametrize("flag", ["--sample-hz", "--wall-hz"])
@pytest.mark.parametrize("rate", ["-1", "1e9"])
def test_an_impossible_rate_is_refused(flag, rate):
    assert "sampling rate" in waveprof("record", f"{flag}={rate}", "--", "true", status=2).stderr


def test_without_perf_events_threads_are_stopped_for_their_samples():
    command = [WAVEPROF, "record", "-d", "capture", "--", STACKS, "split"]
    run(PROGRAMS / "host-without-perf", *command, env=TIMED)
    result = summary("capture")
    total = totals(result)
    assert own_time("split").holds(total["split"] / 1000, slack=0.05)
    assert any("blocked time is estimated" in note for note in result["notes"])


def test_an_unprivileged_user_is_sampled():
    with home_of_nobody(STACKS) as home:
        command = ["record", "-d", "capture", "--wall-hz", 100, "--", "./host-stacks", "deep"]
        run("bin/waveprof", *command, cwd=home, **NOBODY)
        assert totals(summary(home / "capture"))["leaf"] > 50


def test_kernel_time_that_may_not_be_sampled_is_still_counted():
    with home_of_nobody(STACKS) as home:
        command = ["record", "-d", "capture", "--", "./host-stacks", "system_time"]
        run("bin/waveprof", *command, cwd=home, **NOBODY)
        result = summary(home / "capture")
    assert totals(result)["leaf"] / result["samples"] == approx(0.5, abs=0.15)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_kernel_time_on_a_cpu_that_was_left_does_not_go_to_later_code():
    cpus = dict(zip(["FIRST_CPU", "SECOND_CPU"], os.sched_getaffinity(0), strict=False))
    with home_of_nobody(STACKS) as home:
        command = ["record", "-d", "capture", "--", "./host-stacks", "system_time_then_moves"]
        run("bin/waveprof", *command, cwd=home, env=cpus, **NOBODY)
        result = summary(home / "capture")
    assert totals(result)["later_work"] / result["samples"] == approx(0.5, abs=0.1)


@pytest.mark.skipif(os.getuid() != 0, reason="only root is sure to sample the kernel")
def test_time_in_a_system_call_goes_to_its_caller():
    total = totals(record(STACKS, "system_time"))
    assert total["in_the_kernel"] / total["system_time"] == approx(0.5, abs=0.15)
    assert total["read"] > 0.8 * total["in_the_kernel"]


def test_deep_stacks_are_whole():
    total = totals(record(STACKS, "deep"))
    assert total["deep"] >= total["leaf"] > 50


def test_a_stack_that_takes_longer_than_a_period_to_read_does_not_stop_the_thread():
    assert totals(record(STACKS, "slow_to_unwind", flags=["--sample-hz", 10000]))["descend"] > 0


def test_a_stack_past_the_limit_says_so():
    total = totals(record(STACKS, "too_deep"))
    assert total["[incomplete stack]"] >= total["leaf"] > 50


@pytest.mark.parametrize("env", [{}, {"ALTERNATE_STACK": 1}])
def test_stacks_pass_through_libc_signal_frames_and_realigned_frames(env):
    total = totals(record(STACKS, "unusual_frames", env=env))
    assert total["main"] >= total["compare"] >= total["handler"] >= total["leaf"] > 50


def test_generated_code_with_a_frame_pointer_is_unwound():
    total = totals(record(STACKS, "generated_code"))
    assert total["run_code"] >= total["[generated code]"] > 50


def test_generated_code_with_garbage_for_a_frame_pointer_is_unwound_too():
    total = totals(record(STACKS, "garbage_registers"))
    assert total["garbage_registers"] >= total["run_code"] >= total["[generated code]"] > 50


def test_libraries_that_take_turns_at_one_address_are_told_apart():
    plugins = [PROGRAMS / f"host-plugin-{name}.so" for name in ("first", "second")]
    total = totals(record(STACKS, "plugins", *plugins))
    assert total["in_first_plugin"] / total["work"] == approx(0.75, abs=0.1)
    assert total["run_plugin"] >= total["work"] > 300


def test_the_vdso_is_named_and_unwound():
    rows = by_name(record(STACKS, "reads_the_clock")["functions"])
    assert rows["time"]["module"] == "[vdso]"
    assert rows["reads_the_clock"]["total_samples"] >= rows["time"]["self_samples"] > 0


@pytest.mark.parametrize(
    ("threads", "expected"),
    [
        ([], {"first_worker", "second_worker", "thirty"}),
        ([2], {"second_worker"}),
        ([0, 1], {"first_worker", "thirty"}),
    ],
)
def test_threads_are_chosen_in_order_of_creation(threads, expected):
    flags = ["--sample-threads", *threads] if threads else []
    total = totals(record(STACKS, "two_workers", flags=flags))
    assert total.keys() & {"first_worker", "second_worker", "thirty"} == expected


def test_the_delay_runs_on_the_threads_own_clock():
    total = totals(record(STACKS, "split", flags=["--sample-delay", 0.5]))
    assert own_time("split").holds(0.5 + total["split"] / 1000, slack=0.01)


def test_sampling_ends_after_its_duration():
    assert "thirty" not in totals(record(STACKS, "early_and_late", flags=["--sample-duration=.15"]))


def test_time_off_the_cpu_is_measured():
    result = needs_perf(record("sh", "-c", f"exec {STACKS} works_then_sleeps"))
    assert 0.6e9 <= result["blocked_ns"] + 1e6 <= result["duration_ns"]
    assert "sleeps" not in totals(result) or totals(result)["sleeps"] < 10


def test_time_off_the_cpu_is_cut_to_a_window():
    needs_perf(record("sleep", 0.6))
    assert summary("capture", "--start", "300ms", "--end", "400ms")["blocked_ns"] == 100_000_000


def test_time_off_the_cpu_follows_children():
    result = needs_perf(record("sh", "-c", "sleep 0.2 & sleep 0.2 & sleep 0.2 & wait"))
    assert result["blocked_ns"] > 0.59e9


def test_time_off_the_cpu_obeys_pauses():
    result = needs_perf(record("sleep", 0.1, flags=["--selected-regions"]))
    assert result["blocked_ns"] == 0


@pytest.mark.parametrize("wrapper", [[], [PROGRAMS / "host-without-perf"]])
def test_wall_clock_samples_show_where_a_thread_blocks(wrapper):
    flags = ["-d", "capture", "--sample-hz", 0, "--wall-hz", 500]
    command = ["sh", "-c", f"{STACKS} works_then_sleeps; true"]
    run(*wrapper, WAVEPROF, "record", *flags, "--", *command, env=TIMED)
    total = totals(summary("capture"))
    assert total["works_then_sleeps"] >= total["sleeps"] + total["recurse"]
    assert own_time("recurse").holds(total["recurse"] / 500, slack=0.02)
    assert 0.55 <= total["sleeps"] / 500 <= own_time("sleeps").wall + 0.02


def test_overflow_samples_count_an_event():
    flags = ["--sample-hz", 0, "--sample-event", "perf::PAGE-FAULTS", 100]
    result = needs_perf(record(STACKS, "touch_pages", flags=flags))
    assert by_name(result["functions"])["touch_pages"]["self_samples"] == approx(200, abs=2)


def test_short_processes_have_whole_stacks_and_names_though_they_are_mostly_in_the_loader():
    result = needs_perf(record("sh", "-c", "for i in $(seq 300); do env -u A true; done"))
    assert totals(result).get("[incomplete stack]", 0) < result["samples"] / 5
    assert by_name(result["functions"]).get("[incomplete stack]", {}).get("self_samples", 0) == 0
    assert result["notes"] == []
