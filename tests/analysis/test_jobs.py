import json
import os
import shutil
from pathlib import Path

import pytest
from recording import SCENARIOS, record
from support import PROGRAMS, ROOT, WAVEPROF, run, summary, waveprof

LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
    "mpich": ["mpirun.mpich"],
}


@pytest.fixture(params=LAUNCHERS)
def mpi(request):
    if not shutil.which(LAUNCHERS[request.param][0]):
        pytest.skip(f"{request.param} is not installed")
    return request.param


def test_straggler_is_found(mpi):
    run(f"mpicc.{mpi}", "-O2", "-g", ROOT / "examples/mpi/straggler.c", "-o", "app", "-lm")
    # On one CPU, whatever else runs slows both ranks alike.
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    run(*one_cpu, *LAUNCHERS[mpi], "-n", 2, WAVEPROF, "record", "-d", "job", "--", "./app")
    result = summary("job")
    assert [rank["rank"] for rank in result["ranks"]] == [0, 1]
    assert result["imbalance"]["straggler"] == 1
    findings = json.loads(waveprof("report", "job", "--json").stdout)["findings"]
    assert "The other ranks wait for rank 1" in [finding["title"] for finding in findings]


def test_imbalance_of_a_simulated_job():
    run(PROGRAMS / "simulate-capture", "job", 4, 1000)
    # In each of 10 steps rank 1 waits 10 us, and the other three 210 us.
    imbalance = summary("job")["imbalance"]
    assert (imbalance["straggler"], imbalance["cost_ns"]) == (1, 1_500_000)
    assert "the straggler is rank 1" in waveprof("summary", "job").stdout


def torch_ranks(*waits):
    """A simulated trace of 1 ms for each rank, which ends with so many us in a collective."""

    def kernel(name, start, length):
        place = dict(pid=0, tid=7, args={"device": 0, "stream": 7})
        return dict(ph="X", cat="kernel", name=name, ts=start, dur=length, **place)

    paths = []
    for rank, wait in enumerate(waits):
        kernels = [kernel("gemm", 1, 1000 - wait), kernel("ncclAllReduce", 1001 - wait, wait)]
        paths.append(Path(f"rank{rank}.json"))
        paths[-1].write_text(
            json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": kernels})
        )
    return paths


@pytest.mark.parametrize(
    "waits, rules",
    [
        ((40, 45), []),
        ((900, 100), ["rank-imbalance", "exposed-communication"]),
        ((300, 310), ["exposed-communication"]),
        ((300, 500), ["exposed-communication", "rank-imbalance"]),
    ],
)
def test_communication_is_told_from_imbalance(waits, rules):
    findings = json.loads(waveprof("report", *torch_ranks(*waits), "--json").stdout)["findings"]
    assert [finding["rule"] for finding in findings] == rules
    for finding in findings:
        if finding["rule"] == "exposed-communication":
            assert finding["cost_ns"] == min(waits) * 1000


def test_time_in_collective_kernels_counts_as_waiting():
    result = summary(*torch_ranks(900, 100))
    assert [rank["collective_ns"] for rank in result["ranks"]] == [900_000, 100_000]
    assert (result["imbalance"]["straggler"], result["imbalance"]["cost_ns"]) == (1, 400_000)


def test_summary_over_mpi_equals_that_of_one_process(mpi):
    run(PROGRAMS / "simulate-capture", "job", 7, 500)
    for rank, status in [(7, 0), (8, 137)]:
        record(
            "kill" if status else "many", 300_000, folder="job", env={"RANK": rank}, status=status
        )
    divided = run(*LAUNCHERS[mpi], "-n", 3, WAVEPROF, "summary", "job", "--json")
    assert json.loads(divided.stdout) == summary("job")


def test_a_job_under_one_launcher_is_divided_too(mpi):
    script = 'for rank in 0 1 2; do RANK=$rank "$0" many 9 & done; RANK=3 "$0" kill 7 & wait'
    waveprof("record", "-d", "job", "sh", "-c", script, SCENARIOS)

    def divided(*folders):
        ranks = [word for folder in folders for word in (":", "-n", 1, *command, folder)]
        return json.loads(run(*LAUNCHERS[mpi], *ranks[1:]).stdout)

    command = [WAVEPROF, "summary", "--json"]
    assert divided("job", "job", "job") == summary("job")
    # What the second process reads shows when it is given a ruined copy.
    for part in Path(shutil.copytree("job", "ruined")).glob("*.part"):
        part.write_text("nothing")
    unread = divided("job", "ruined")["loss"]["unreadable_parts"]
    assert 2 <= unread < len(list(Path("job").glob("*.part")))


def test_a_large_job_keeps_little_and_has_the_same_summary():
    run(PROGRAMS / "simulate-capture", "job", 40, 50_000)
    limited = 'ulimit -d 160000 && TMPDIR=/nowhere exec "$@"'
    streamed = json.loads(
        run("sh", "-c", limited, "sh", WAVEPROF, "summary", "job", "--json").stdout
    )
    # Behind a selection, every rank's work is kept.
    kept = summary("job", "--rank", "0-39")
    assert streamed["critical_path"] and streamed == kept


def test_dead_rank_leaves_the_others_readable():
    record("many", 5, folder="job", env={"RANK": 0, "WORLD_SIZE": 2})
    record("kill", 7, folder="job", env={"RANK": 1, "WORLD_SIZE": 2}, status=137)
    result = summary("job")
    assert [rank["complete"] for rank in result["ranks"]] == [True, False]
    assert [row["calls"] for row in result["ranges"] if row["name"] == "done"] == [12]


def test_one_launcher_takes_its_childrens_ranks_as_torchrun_gives_them():
    script = 'for rank in 0 1 2; do RANK=$rank "$0" many 1 & done; wait'
    waveprof("record", "-d", "job", "sh", "-c", script, SCENARIOS)
    assert [rank["rank"] for rank in summary("job")["ranks"]] == [0, 1, 2]
    assert summary("job")["complete"]


def test_clocks_of_two_hosts_are_aligned():
    """The second host is simulated by namespaces, and has been up for a year longer."""
    other_host = ["unshare", "--uts", "--time", "--fork", "--boottime", 31_536_000, "sh", "-c"]
    if os.getuid() != 0 or run(*other_host, "true", status=None).returncode != 0:
        pytest.skip("cannot make namespaces")
    record("many", 1, folder="job", env={"RANK": 0})
    second = f'hostname other && "$0" record --no-sampling -d job "{SCENARIOS}" many 1'
    run(*other_host, second, WAVEPROF, env={"RANK": 1})
    result = summary("job")
    assert result["ranks"][1]["host"] == "other"
    assert sum(rank["duration_ns"] for rank in result["ranks"]) < result["duration_ns"] < 600e9
    assert len(list(Path("job").glob("other-rank1-*.part"))) == 2
