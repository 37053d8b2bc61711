"""The capture outlives the target, and the target does not notice the agent."""

import os
import random
import resource
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from recording import SCENARIOS, progress, range_counts, record, recording
from support import BUILD, PROGRAMS, WAVEPROF, run, summary, wait_until, waveprof


@pytest.mark.parametrize(
    "ending, status, complete",
    [("kill", 137, False), ("segv", 139, False), ("_exit", 3, True), ("quick_exit", 3, True)],
)
def test_sudden_end_keeps_every_record(ending, status, complete):
    result = record(ending, 30_001, status=status)
    assert range_counts() == {"done": 30_001, "open": 1}
    assert summary("capture")["complete"] == complete
    assert summary("capture")["loss"]["unfinished_spans"] == 1
    assert ("incomplete" in result.stderr) != complete


def test_exec_keeps_both_programs_as_one_process():
    record("exec", 100)
    assert range_counts() == {"done": 105, "open": 1}
    result = summary("capture")
    assert (result["complete"], result["processes"]) == (True, 1)
    assert result["command"] == "scenarios many 5"


@pytest.mark.parametrize("call", ["execl", "execlp", "execle"])
def test_exec_of_a_program_without_the_agent_is_no_crash(call):
    Path("other").symlink_to("/bin/echo")
    assert record(call).stdout == "word\n"
    Path("other").unlink()
    Path("other").symlink_to(PROGRAMS / "static-program")
    record(call, flags=["--overwrite"], status=7)
    assert summary("capture")["complete"]


@pytest.mark.parametrize(("name", "is_added"), [("mpirun.openmpi", True), ("other", False)])
def test_only_an_mpi_launcher_hands_on_the_libraries_for_ranks(name, is_added):
    shutil.copy("/usr/bin/printenv", name)
    command = ["env", "WAVEPROF_RANK_PRELOAD=libm.so.6", f"./{name}", "LD_PRELOAD"]
    preload = waveprof("record", "-q", "--", *command).stdout
    assert preload.endswith(":libm.so.6\n") == is_added


def test_killing_launcher_and_target_at_random_moments_loses_nothing():
    moments = random.Random(1)
    for attempt in range(int(os.environ.get("WAVEPROF_TEST_KILLS", 8))):
        Path("progress").unlink(missing_ok=True)
        folder = f"capture{attempt}"
        with recording("endless", folder=folder):
            goal = moments.randrange(1, 30_000)
            wait_until(lambda goal=goal: progress() >= goal)
        assert range_counts(folder)["done"] - progress() in (0, 1)
        assert not summary(folder)["complete"]


def test_target_outlives_its_launcher_and_is_readable_while_it_runs():
    with recording("endless") as launcher:
        wait_until(lambda: progress() > 0)
        launcher.kill()
        launcher.wait()
        seen = progress()
        wait_until(lambda: progress() > seen + 5000)
        assert range_counts()["done"] > seen + 5000
        Path("stop").touch()
        launcher.stdout.read()
    assert range_counts() == {"done": progress()}


def test_forked_children_have_parts_of_their_own():
    record("forks", 4)
    assert range_counts() == {"shared name": 40_010, "parent": 1}
    result = summary("capture")
    assert (result["processes"], result["complete"], result["loss"]) == (5, True, {})


def test_two_thousand_threads_with_few_descriptors():
    record("threads", 2000)
    assert range_counts() == {"in thread": 20_000}


def test_errno_descriptors_and_threads_are_as_without_us():
    assert record("look-around").stdout == run(SCENARIOS, "look-around").stdout
    assert range_counts() == {"before": 20_000, "after": 20_000}


def test_memory_does_not_grow_with_the_run():
    alone = int(run(SCENARIOS, "memory", 1).stdout)
    recorded = int(record("memory", 2_000_000).stdout)
    assert 0 < recorded - alone < 16_000, "in kB; the records alone take 32,000"


def test_ring_buffer_keeps_the_newest_records():
    record("kill", 1_000_000, flags=["--ring-buffer", "1"], status=137)
    counts = range_counts()
    assert counts["open"] == 1 and 50_000 < counts["done"] < 80_000
    assert summary("capture")["loss"]["chunks_discarded_by_ring"] > 200


def assert_every_record_is_kept_or_counted(result, pairs):
    kept = sum(row["calls"] for row in result["ranges"])
    dropped = result["loss"]["dropped_records"]
    assert 0 < kept < pairs
    # Samples are dropped too, and a range is unpaired at each edge of a gap.
    assert 2 * pairs - 20 <= 2 * kept + dropped <= 2 * pairs + 20


def test_file_size_limit_drops_and_counts():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    record("many", 100_000, flags=["--no-sampling"], preexec_fn=limit)
    assert_every_record_is_kept_or_counted(summary("capture"), 100_000)


def test_full_disk_drops_and_counts():
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    Path("disk").mkdir()
    mount = "mount -t tmpfs -o size=400k tmpfs disk"
    if run(*private, mount, status=None).returncode != 0:
        pytest.skip("cannot mount a small file system")
    launch = [WAVEPROF, "record", "--no-sampling", "-d", "disk/capture", SCENARIOS, "many", 100_000]
    run(*private, f"{mount} && {shlex.join(map(str, launch))} && cp -r disk/capture .")
    assert_every_record_is_kept_or_counted(summary("capture"), 100_000)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_interrupt_reaches_the_target_once(send):
    with recording("interrupts") as launcher:
        wait_until(Path("ready").exists)
        send(launcher.pid, signal.SIGINT)
        wait_until(Path("interrupted").exists)
        launcher.terminate()
        assert launcher.communicate()[0] == "1\n"
        assert launcher.returncode == 0


def test_ctrl_c_still_gives_a_summary():
    with recording("endless") as launcher:
        wait_until(lambda: progress() > 0)
        os.killpg(launcher.pid, signal.SIGINT)
        assert "ended by signal 2" in launcher.communicate()[1]
        assert launcher.returncode == 130
    assert range_counts()["done"] >= progress()


def test_agent_brings_no_library_but_libc():
    dynamic = run("readelf", "-d", BUILD / "lib" / "waveprof" / "libwaveprof-agent.so").stdout
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.splitlines() if "NEEDED" in line}
    assert needed <= {"libc", "libm", "libdl", "librt", "libpthread", "ld-linux-x86-64"}
