"""The runtimes' wrappers, against Debian's own builds of those runtimes."""

import shutil
import sys
from pathlib import Path

import pytest
from pytest import approx
from support import COMPAT, MPI_ENVIRONMENT, PROGRAMS, WAVEPROF, by_name, run, summary, waveprof
from systems.outputs import (
    PLAIN_NAMES,
    SCENARIOS,
    SOURCES,
    payloads,
    profile,
    scenario,
    sys_run,
    totals,
)


def build(compiler, source, *flags, needs=None):
    if shutil.which(compiler) is None or (needs and not Path(needs).exists()):
        pytest.skip(f"{needs or compiler} is not installed")
    run(compiler, SOURCES / source, "-o", "program", *flags)
    return "./program"


def api_calls(folder="out"):
    return {name: row["calls"] for name, row in by_name(summary(folder)["api"]).items()}


def test_known_lock_waits_are_measured_and_free_locks_are_not():
    result = scenario("-P -I mutex-locks rw-locks spin-locks --timing-units nsec", "locks", 1000)
    rows = profile("wall_clock")
    own_times = dict(line.split() for line in result.stdout.splitlines())
    held_ms = {"mutex_lock": 300, "rwlock_rdlock": 200, "spin_lock": 100, "join": 100}
    for name, milliseconds in held_ms.items():
        row = rows[0, "host_scenarios", f"pthread_{name}"]
        assert row["count"] == 1
        assert milliseconds * 0.999e6 <= row["sum"] <= int(own_times[f"pthread_{name}"]) * 1.001
    assert totals("wall_clock", "count")["pthread_barrier_wait"] == 2


def test_only_joins_and_barriers_by_default_and_every_call_on_request():
    scenario("-P", "locks", 10)
    assert totals("wall_clock").keys() == {"host_scenarios", "pthread_join", "pthread_barrier_wait"}
    waveprof("record", "-d", "all", "--locks", "all", "--", SCENARIOS, "locks", 1000)
    assert api_calls("all")["pthread_mutex_lock"] == 1002
    assert api_calls("all")["pthread_mutex_unlock"] == 1001


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_mpi_calls_ranks_and_bytes(mpi):
    program = build(f"mpicc.{mpi}", "mpi_program.c")
    command = ["-l", "program", "--", f"mpirun.{mpi}", "-np", 2, program]
    env = {**MPI_ENVIRONMENT, "ROCPROFSYS_USE_PID": "on"}
    barrier_seconds = float(sys_run("-P", "--use-rocpd", *command, env=env).stdout)
    assert 0 < totals("wall_clock", suffix="-0")["MPI_Barrier"] <= barrier_seconds + 0.001
    assert "|1|00>>> |_MPI_Recv" in Path("out/wall_clock-1.txt").read_text()
    ranks = [payloads(f"out/rocpd-{rank}.db") for rank in range(2)]
    assert ranks[0]["MPI_Send"] == {"value": 800, "peer": "1"}
    assert ranks[1]["MPI_Recv"] == {"value": 800, "peer": "0"}
    for rank, spans in enumerate(ranks):
        assert spans["MPI_Bcast"] == {"value": 40, "root": "1"}
        assert spans["MPI_Gather"] == {"value": 20, "root": "0"}
        assert spans["MPI_Sendrecv"] == {"value": 16, "peer": str(1 - rank)}
        sizes = [spans[f"MPI_{name}"]["value"] for name in ["Allreduce", "Alltoall", "Alltoallv"]]
        assert sizes == [24, 64, 48]
        assert spans["MPI_Isend"] == {"value": 0}
    calls = api_calls("out/capture")
    assert calls["MPI_Init"] == calls["MPI_Finalize"] == 2
    assert 2000 < calls["MPI_Test"] < 5000
    assert calls["MPI_Test"] + summary("out/capture")["loss"]["mpi_tests_merged"] == 10_000


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_fortran_mpi(mpi):
    program = build(f"mpif90.{mpi}", "mpi_program.f90")
    tool = COMPAT / "bin" / "rocprof-sys-run"
    env = {**MPI_ENVIRONMENT, **PLAIN_NAMES, "ROCPROFSYS_USE_PID": "on"}
    run(f"mpirun.{mpi}", "-np", 2, tool, "--use-rocpd", "--", program, env=env)
    assert payloads("out/rocpd-0.db")["MPI_Send"] == {"value": 800, "peer": "1"}
    assert payloads("out/rocpd-1.db")["MPI_Allreduce"] == {"value": 24}
    assert api_calls("out/capture")["MPI_Allreduce"] == 2


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_mpi_calls_with_large_counts_even_where_the_library_lacks_them(mpi):
    program = build(f"mpicc.{mpi}", "mpi_large_counts.c")
    waveprof("record", "-d", "out", f"mpirun.{mpi}", "-np", 2, program, env=MPI_ENVIRONMENT)
    waveprof("convert", "out", "--rank", 0, "-f", "rocpd")
    spans = payloads("out_results.db")
    names = ["Send", "Allreduce", "Gatherv", "Ialltoallv"]
    assert [spans[f"MPI_{name}"]["value"] for name in names] == [12, 8, 8, 16]
    assert api_calls()["MPI_Allreduce"] == 2


def test_record_traces_mpi_by_default_even_when_it_is_loaded_privately():
    build("mpicc.mpich", "mpi_program.c", "-shared", "-fPIC")
    script = "import ctypes; exit(ctypes.CDLL('./program').main(0, None))"
    command = ["mpirun.mpich", "-np", 2, sys.executable, "-c", script]
    run(WAVEPROF, "record", "-d", "out", "--", *command, env=MPI_ENVIRONMENT)
    assert api_calls()["MPI_Allreduce"] == 2
    run(WAVEPROF, "record", "-d", "off", "--mpi", "off", "--", *command, env=MPI_ENVIRONMENT)
    assert api_calls("off") == {}


def test_a_program_that_looks_for_mpi_finds_none_unless_wrappers_are_asked_for():
    probe = [sys.executable, "-c", "import ctypes; print(hasattr(ctypes.CDLL(None), 'MPI_Init'))"]
    assert waveprof("record", "--", *probe).stdout == "False\n"
    assert sys_run("--", *probe).stdout == "False\n"
    assert waveprof("record", "--mpi", "--", *probe).stdout == "True\n"


def test_mpi_is_traced_behind_a_job_script_and_without_a_launcher():
    Path("single.c").write_text(
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n"
    )
    program = build("mpicc.mpich", Path("single.c").resolve())
    script = f"mpirun.mpich -np 2 {program}; true"
    waveprof("record", "-d", "out", "sh", "-c", script, env=MPI_ENVIRONMENT)
    assert api_calls()["MPI_Init"] == 2
    waveprof("record", "-d", "alone", program, env=MPI_ENVIRONMENT)
    assert api_calls("alone")["MPI_Init"] == 1


def test_openmp():
    library = "/usr/lib/x86_64-linux-gnu/libomp5.so"
    program = build("gcc", "openmp_program.c", "-fopenmp", library, needs=library)
    assert sys_run("-P", "-I", "ompt", "--", program).stdout == "27\n"
    counts = totals("wall_clock", "count")
    expected = {"parallel": 3, "implicit_task": 6, "loop": 6, "critical_wait": 12, "task": 15}
    assert {name: counts[f"omp_{name}"] for name in expected} == expected
    loop = (0, "program", "omp_parallel", "omp_implicit_task", "omp_loop")
    assert profile("wall_clock")[loop]["count"] == 3


def test_libgomp_is_explained():
    program = build("gcc", "openmp_program.c", "-fopenmp")
    assert "libgomp has no OMPT" in waveprof("record", "--openmp", "--", program).stderr


def test_kokkos():
    headers = "/usr/include/trilinos"
    flags = [f"-I{headers}", "-ltrilinos_kokkoscore"]
    program = build("g++", "kokkos_program.cc", *flags, needs=f"{headers}/Kokkos_Core.hpp")
    flags = ["-d", "out", "--kokkos", "--profile", "--setting", "USE_ROCPD=on"]
    assert waveprof("record", *flags, "--", program).stdout == "2000\n"
    rows = profile("wall_clock")
    assert rows[0, "program", "solve", "fill"]["count"] == 3
    assert rows[0, "program", "solve", "a rather long name"]["count"] == 1
    assert rows[0, "section"]["count"] == 1
    assert payloads()["deep_copy copy <- source"]["value"] == 8000
    assert payloads()["allocate source"]["value"] == approx(8000, abs=256)

    flags = ["--kokkosp-prefix=[k]", "--kokkosp-name-length-max=10", "--kokkosp-kernel-logger"]
    result = sys_run("-P", "-o", "named", "--use-kokkosp", *flags, "--", program)
    assert result.stderr.count("[kokkos] parallel_for fill\n") == 3
    names = {"program", "[k] solve", "[k] fill", "[k] section"}
    assert totals("wall_clock", folder="named").keys() == names


def test_calls_into_a_simulated_nccl():
    Path("calls.py").write_text(
        "import ctypes, sys\n"
        "ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)\n"
        "nccl, word = ctypes.CDLL(None), ctypes.c_size_t\n"
        "print(nccl.ncclAllReduce(None, None, word(100), 9, 0, None, word(5)))\n"
        "print(nccl.ncclSend(None, word(10), 8, 3, None, word(6)))\n"
    )
    library = PROGRAMS / "simulated" / "libsimulated_nccl.so"
    result = sys_run("--use-rcclp", "--use-rocpd", "--", sys.executable, "calls.py", library)
    assert result.stdout == "5\n6\n"
    assert payloads() == {"ncclAllReduce": {"value": 200}, "ncclSend": {"value": 80, "peer": "3"}}
