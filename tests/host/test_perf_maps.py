"""Generated code is named by the perf map or the jitdump that its process writes."""

import os
import random
from pathlib import Path

import pytest
from pytest import approx
from support import PROGRAMS, WAVEPROF, by_name, run, summary

JIT = PROGRAMS / "host-jit"
MAP = "10000000 40 no_frame_pointer\n10000100 40 inner (a, b)\n10000200 40 _ZN3toy5outerEv\n"
UNNAMED = "[generated code]"


def record(*command, wrapper=()):
    """The program prints its pid."""
    pid = run(*wrapper, WAVEPROF, "record", "-d", "capture", "--", *command).stdout.strip()
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    result = summary("capture")
    return by_name(result["functions"]), " ".join(result["notes"])


def after_shell(script, *arguments):
    """Runs `script` first, in the same process, with its map's path in $MAP."""
    return record("sh", "-c", f'MAP=/tmp/perf-$$.map; {script}; exec "$@"', "sh", JIT, *arguments)


def assert_is_named(rows):
    assert UNNAMED not in rows
    assert rows["no_frame_pointer"]["self_samples"] == approx(100, rel=0.25)
    assert rows["inner (a, b)"]["self_samples"] == approx(200, rel=0.25)
    assert rows["toy::outer()"]["total_samples"] >= rows["inner (a, b)"]["self_samples"] - 2
    assert rows["run_both"]["total_samples"] == approx(300, rel=0.25)


@pytest.mark.parametrize("when", ["map_first", "map_at_exit"])
def test_a_perf_map_names_code_and_stacks_pass_through_it(when):
    rows, notes = record(JIT, when, MAP)
    assert_is_named(rows)
    assert "perf map" not in notes


def test_so_it_does_without_perf_events():
    rows, _ = record(JIT, "map_at_exit", MAP, wrapper=[PROGRAMS / "host-without-perf"])
    generated = {name for name, row in rows.items() if row["module"] == UNNAMED}
    assert generated == {"no_frame_pointer", "inner (a, b)", "toy::outer()"}
    assert rows["run_both"]["total_samples"] == approx(300, rel=0.25)


def test_the_forms_that_runtimes_and_editors_write_are_read_alike():
    text = (
        "\ufeff0x10000000 0x40 no_frame_pointer\r\n\r\n"
        "0000000010000100\t00000040\tinner (a, b)  \n"
        "  10000200  4A  _ZN3toy5outerEv"
    )
    rows, notes = record(JIT, "map_first", text)
    assert_is_named(rows)
    assert "/tmp/perf" not in notes


def test_lines_that_cannot_be_read_are_counted_and_cost_no_others():
    chance = random.Random(1)
    junk = ["ffffffffffffffff ff wraps", "10000100 40", "10000100 -1 negative", "x" * 100_000]
    junk += ["".join(chance.choices("0x 9fg\t-", k=12)) + "!" for _ in range(50)]
    rows, notes = record(JIT, "map_first", "\n".join([MAP, *junk]))
    assert_is_named(rows)
    assert "lines not of the form START SIZE NAME" in notes


@pytest.mark.parametrize("mode", ["a", "w"], ids=["appended", "written anew"])
def test_code_that_is_replaced_keeps_each_name_for_its_time(mode):
    rows, _ = record(JIT, "replaced", mode)
    assert rows["earlier"]["self_samples"] == approx(100, rel=0.25)
    assert rows["the_later_one"]["self_samples"] == approx(200, rel=0.25)


def test_names_that_come_too_late_to_tell_apart_get_a_note():
    rows, notes = record(JIT, "map_at_exit", "10000100 40 earlier\n" + MAP)
    assert_is_named(rows)
    assert "names some code twice" in notes


def test_a_jitdump_gives_lines_and_follows_moves():
    rows, notes = record(JIT, "jitdump")
    assert rows["earlier"]["self_samples"] == approx(100, rel=0.25)
    assert rows["earlier"]["hottest_line"] == "source.toy:7"
    assert rows["mover()"]["self_samples"] == approx(200, rel=0.25)
    assert UNNAMED not in rows
    assert "damaged" not in notes


def test_a_damaged_jitdump_is_read_up_to_the_damage():
    rows, notes = record(JIT, "jitdump", "damaged")
    assert UNNAMED not in rows
    assert ".dump is damaged" in notes


def test_code_without_names_gets_a_note_on_how_to_get_them():
    rows, notes = record(JIT, "no_map")
    assert rows[UNNAMED]["self_samples"] == approx(300, rel=0.25)
    assert "the generated code of `host-jit` has no names" in notes


STALE = "echo 10000000 1000 of_another_process >$MAP; touch -d '1 hour ago' $MAP"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (STALE, "it is older than the process"),
        ("mkfifo $MAP", "it is not a plain file"),
        ("echo 10000000 1000 of_another_process >own; ln -s $PWD/own $MAP", "not a plain file"),
        ("echo 10000000 1000 of_another_process >$MAP; chown 65534 $MAP", "another user"),
    ],
)
def test_a_map_that_is_not_the_processs_own_is_not_used(script, reason):
    if "chown" in script and os.getuid() != 0:
        pytest.skip("only root can give a file away")
    rows, notes = after_shell(script, "no_map")
    assert "of_another_process" not in rows
    assert reason in notes


def test_a_stale_map_that_is_written_anew_is_used():
    rows, notes = after_shell(STALE, "map_at_exit", MAP)
    assert_is_named(rows)
    assert "older" not in notes


def test_a_map_is_found_in_a_containers_own_tmp_under_its_own_pid():
    unshare = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"]
    if run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("namespaces are not available")
    script = 'exec 3<"$0"; mount -t tmpfs none /tmp && exec /proc/self/fd/3 map_at_exit "$1"'
    run(WAVEPROF, "record", "-d", "capture", "--", *unshare, "sh", "-c", script, JIT, MAP)
    assert_is_named(by_name(summary("capture")["functions"]))
