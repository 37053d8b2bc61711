"""`record --monitor` and `--duration`, on a program whose steps go wrong when it is told so."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, by_name, summary, wait_until, waveprof

LOOP = PROGRAMS / "paced-loop"


class Job(subprocess.Popen):
    def tell(self, letter):
        print(letter, end="", file=self.stdin, flush=True)


@contextmanager
def recorded(*flags, steps="step", status=0):
    command = [WAVEPROF, "record", "-q", "-d", "run", *flags, "--", LOOP, steps]
    with Job(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        yield job
    assert job.returncode == status


def stretches(reason):
    return sorted(Path("run").glob(f"[0-9]*-{reason}*"))


def late_step(stretch):
    return by_name(summary(stretch)["ranges"])["[late step]"]["total_ns"]


def findings(path):
    return json.loads(waveprof("report", path, "--json").stdout)["findings"]


@pytest.mark.parametrize("steps", ["train_step", "request"])
def test_a_slow_step_is_kept_with_its_cause(steps):
    with recorded("--monitor", steps=steps) as job:
        wait_until(lambda: stretches("routine"))
        job.tell("s")
        took_ns = int(job.stdout.readline())
        wait_until(lambda: any(late_step(each) >= took_ns for each in stretches("slow-step")))
    slow = max(stretches("slow-step"), key=late_step)
    found = summary(slow)
    assert found["complete"] and found["loss"] == {}
    assert found["functions"][0]["name"] == "rebuild_index"
    assert by_name(found["ranges"])["inner"]["calls"] >= 5  # the steps after it were traced
    top = findings(slow)[0]
    assert top["rule"] == "slow-steps" and "rebuild_index (paced_loop.c:" in top["evidence"]


def test_routine_stretches_make_room_first():
    seen = set()

    def has_seen_enough():
        seen.update(stretches("routine"))
        return len(seen) >= 6 and stretches("slow-step")

    flags = ["--monitor-every", "1", "--monitor-space", "0.1"]
    with recorded("--monitor", *flags) as job:
        wait_until(lambda: stretches("routine"))
        job.tell("s")
        wait_until(has_seen_enough)
    files = [file for stretch in stretches("") for file in stretch.iterdir()]
    assert sum(file.stat().st_blocks * 512 for file in files) <= 100_000
    assert stretches("slow-step") and min(stretches("routine")) > min(seen)


def test_only_the_steps_that_are_asked_for_are_traced():
    with recorded("--monitor", "--monitor-steps", "40", "--monitor-every", "100"):
        wait_until(lambda: len(stretches("routine")) >= 2)
    numbers = []
    for stretch in stretches("routine")[:2]:
        names = [row["name"].split() for row in summary(stretch)["ranges"]]
        numbers.append([int(name[1]) for name in names if name[0] == "step"])
    assert min(len(each) for each in numbers) >= 40
    assert min(numbers[1]) - max(numbers[0]) > 100


@pytest.mark.parametrize("knows_steps", [True, False])
def test_a_stall_is_kept_while_it_lasts(knows_steps):
    with recorded("--monitor", status=143) as job:
        wait_until(lambda: not knows_steps or stretches("routine"))
        job.tell("h")
        wait_until(lambda: stretches("stall"))
        (stall,) = stretches("stall")
        top = findings(stall)[0]
        job.terminate()
    assert any("made no progress" in note for note in summary(stall)["notes"])
    assert top["rule"] == "hang" and top["subject"].startswith("paced_loop.c:")
    assert stretches("stall") == [stall]


def test_the_seconds_before_a_crash_are_kept():
    with recorded("--monitor", status=134) as job:
        job.tell("s")
        job.stdout.readline()
        job.tell("c")
    (crash,) = stretches("crash")
    found = summary(crash)
    assert not found["complete"] and found["functions"][0]["name"] == "rebuild_index"


def test_duration_leaves_out_what_comes_after_it():
    with recorded("--duration", "0.3") as job:
        wait_until(lambda: any("part " in file.read_text() for file in Path().glob("run/*.launch")))
        before = summary("run")
        job.tell("s")
        job.stdout.readline()
    assert summary("run") == before
    assert before["complete"] and 1 <= by_name(before["ranges"])["inner"]["calls"] <= 30


def test_a_program_that_ends_before_its_duration_is_recorded_as_usual():
    waveprof("record", "-d", "run", "--duration", "100", "--", "sh", "-c", "exit 3", status=3)
    assert summary("run")["complete"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--duration 0", "expected 0.001"),
        ("--duration nan", "--duration"),
        ("--duration 1 --selected-regions", "decides when to collect"),
        ("--monitor --selected-regions", "decides when to collect"),
        ("--monitor --duration 1", "only with --pid"),
        ("--monitor --gpu-counters", "from other tools"),
        ("--monitor --monitor-steps 0", "at least 1"),
        ("--monitor-every 10", "need --monitor"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, message):
    assert message in waveprof("record", *flags.split(), "--", "true", status=2).stderr
