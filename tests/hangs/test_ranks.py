"""MPI jobs in which one rank keeps the others waiting. Waiting ranks spin."""

import time
from functools import partial
from pathlib import Path

import pytest
from hangs.planted import (
    RECORD,
    SOURCES,
    hangs,
    kill_all,
    look_until,
    place,
    places,
    running,
    stacks,
    stand_at,
    the_hang,
    wait_for_stall,
)
from support import MPI_ENVIRONMENT, by_name, run, summary, wait_until, waveprof

at = partial(place, "ranks.c")
WAITERS = [at("allreduce")] * 2


def job(mpi, scenario, *wrapper):
    run(f"mpicc.{mpi}", "-g", "-O1", SOURCES / "ranks.c", "-o", "ranks")
    return [f"mpirun.{mpi}", "-np", 3, *wrapper, "./ranks", scenario]


def ranks_in(group):
    return [thread["rank"] for thread in group["threads"]]


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_ranks_are_grouped_live_and_the_odd_one_comes_first(mpi):
    with running(*job(mpi, "sleeps"), env=MPI_ENVIRONMENT) as program:
        look = look_until(program.pid, stand_at(at("sleeps"), *WAITERS))
        text = waveprof("stacks", program.pid).stdout
    odd, others = look["groups"][:2]
    assert [ranks_in(odd), places(odd["threads"])] == [[1], [at("sleeps")]]
    assert [ranks_in(others), others["doing"]] == [[0, 2], "waits in MPI_Allreduce"]
    assert f"Rank 1 has not joined MPI_Allreduce: it sleeps at {at('sleeps')}" in text


def test_a_rank_that_skips_a_collective():
    with running(*RECORD, "--", *job("openmpi", "skips"), env=MPI_ENVIRONMENT) as launcher:
        wait_for_stall(at("finalize"), *WAITERS)
        # As Slurm does it. Open MPI's own clean-up can hang while a rank is in MPI_Finalize.
        launcher.terminate()
        wait_until(lambda: "before signal 15" in waveprof("stacks", "out").stdout)
        kill_all(launcher)
    assert the_hang()["title"] == (
        f"Rank 1 waits in MPI_Finalize at {at('finalize')}, "
        f"but ranks 0, 2 wait in MPI_Allreduce at {at('allreduce')}"
    )


@pytest.mark.parametrize("scenario", ["sleeps", "loops"])
def test_a_launcher_for_each_rank_and_all_of_them_killed(scenario):
    with running(*job("mpich", scenario, *RECORD, "--"), env=MPI_ENVIRONMENT) as mpirun:
        wait_for_stall(*WAITERS)
        look_until("out", stand_at(at(scenario)))
        kill_all(mpirun)
    hang = the_hang()
    assert hang["title"].startswith("Rank 1 has not joined MPI_Allreduce")
    assert hang["subject"] == at(scenario)
    assert ranks_in(stacks("out")["groups"][0]) == [1]
    # Seven rounds of three calls ended, and two calls of the eighth did not.
    facts = summary("out")
    assert by_name(facts["api"])["MPI_Allreduce"]["calls"] == 23
    assert facts["loss"]["unfinished_spans"] == 2


def test_an_nccl_call_that_never_returns_is_in_the_capture():
    """The library is SIMULATED."""
    Path("nccl.c").write_text("int pause(void);\nint ncclGroupEnd(void) { return !pause(); }")
    Path("main.c").write_text("int ncclGroupEnd(void);\nint main() { return !ncclGroupEnd(); }")
    run("gcc", "-shared", "-fPIC", "nccl.c", "-o", "libnccl.so")
    run("gcc", "-g", "main.c", "./libnccl.so", "-o", "main")
    with running(*RECORD, "--nccl", "--", "./main") as launcher:
        wait_for_stall("main.c:2")
        kill_all(launcher)
    assert the_hang()["title"] == "The main thread waits in ncclGroupEnd at main.c:2"
    assert by_name(summary("out")["api"])["ncclGroupEnd"]["calls"] == 1


@pytest.mark.parametrize("flags", [[], ["--mpi", "off"]])
def test_ranks_that_keep_coming_back_to_one_collective_are_not_hung(flags):
    flags = [*flags, "--stall-after", 0.6]
    with running(*RECORD, *flags, "--", *job("mpich", "healthy"), env=MPI_ENVIRONMENT) as launcher:
        look_until(launcher.pid, stand_at(*WAITERS))
        time.sleep(1.2)
        launcher.terminate()
        launcher.wait(60)
    assert hangs() == []
