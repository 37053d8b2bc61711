"""A sampled program behaves as it does without us. The programs check that themselves."""

import signal

import pytest
from support import PROGRAMS, WAVEPROF, by_name, run, summary

SIGNALS = PROGRAMS / "host-signals"
LIFECYCLE = PROGRAMS / "host-lifecycle"
PLUGINS = [PROGRAMS / f"host-plugin-{name}.so" for name in ("first", "second")]


def record(*command, wrapper=(), flags=(), status=0):
    arguments = ["record", "-q", "-d", "capture", *flags, "--", *command]
    printed = run(*wrapper, WAVEPROF, *arguments, status=status).stdout
    return summary("capture"), printed


def samples(result, function):
    return by_name(result["functions"])[function]["total_samples"]


@pytest.mark.parametrize(
    ("program", "scenario"),
    [
        (SIGNALS, "keeps_errno"),
        (SIGNALS, "own_urgent_signals"),
        (SIGNALS, "stale_alternate_stack"),
        (SIGNALS, "confines_itself"),
        (SIGNALS, "long_transfers"),
        (SIGNALS, "handles_every_signal"),
        (SIGNALS, "resets_every_signal"),
        (SIGNALS, "resets_behind_libc"),
        (SIGNALS, "own_profiling_timer"),
        (SIGNALS, "blocks_every_signal"),
        (SIGNALS, "restores_the_mask_by_jumping"),
        (SIGNALS, "alternate_stack"),
        (SIGNALS, "small_alternate_stack"),
        (SIGNALS, "tiny_stack"),
        (LIFECYCLE, "closes_every_descriptor"),
        (LIFECYCLE, "forks"),
        (LIFECYCLE, "execs"),
        (LIFECYCLE, "holds_the_loader_lock"),
        (LIFECYCLE, "main_thread_ends_first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("wrapper", [[], [PROGRAMS / "host-without-perf"]], ids=["perf", "ptrace"])
def test_the_program_is_unharmed_and_still_sampled(program, scenario, wrapper):
    result, _ = record(program, scenario, wrapper=wrapper)
    assert samples(result, "leaf") > 40


@pytest.mark.parametrize("scenario", ["handles_every_signal", "blocks_every_signal", "tiny_stack"])
def test_the_signal_of_causal_experiments_is_hidden(scenario):
    assert run(WAVEPROF, "causal", "--", SIGNALS, scenario, status=None).returncode == 0


def test_threads_take_no_more_mappings_or_addresses():
    assert record(LIFECYCLE, "cost_of_threads")[1] == run(LIFECYCLE, "cost_of_threads").stdout


@pytest.mark.parametrize("wrapper", [[], [PROGRAMS / "host-without-perf"]])
def test_blocking_calls_are_never_interrupted(wrapper):
    flags = ["--sample-hz", 10000, "--wall-hz", 1000]
    result, _ = record(SIGNALS, "blocking_calls", wrapper=wrapper, flags=flags)
    assert samples(result, "blocking_calls") > 0


def test_samples_survive_sigkill():
    result, _ = record(LIFECYCLE, "killed", status=128 + signal.SIGKILL)
    assert samples(result, "leaf") > 70
    assert not result["complete"]


def test_threads_shorter_than_a_period_get_their_share():
    result, milliseconds = record(LIFECYCLE, "short_threads")
    if any("perf events" in note for note in result["notes"]):
        pytest.skip("perf events are not available")
    # Each of 3,000 threads gets a sample or none, so chance moves the total by 26 or so.
    work_ms, whole_ms = map(float, milliseconds.split())
    assert work_ms - 80 <= samples(result, "short_worker") <= whole_ms + 80


def test_2000_threads_need_no_descriptor_and_no_extra_thread():
    result, _ = record(LIFECYCLE, "many_threads")
    assert samples(result, "waiting_worker") > 0
    assert result["complete"]


def test_loading_and_unloading_on_two_threads():
    result, _ = record(LIFECYCLE, "loader_churn", *PLUGINS, flags=["--sample-hz", 5000])
    assert samples(result, "dlopen") > 0 and samples(result, "loads_and_allocates") > 500
