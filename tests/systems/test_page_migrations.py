"""AMD's ways of asking for page migrations alone, on the SIMULATED AMD machine."""

from pathlib import Path

import pytest
from rocm.simulated import simulate
from support import summary
from systems.outputs import PLAIN_NAMES


@pytest.mark.parametrize(
    ("command", "copies"),
    [
        ("rocprofv3 --kfd-trace -d out", 2),
        ("rocprofv3 --kfd-page-migration-trace -d out", 2),
        ("rocprofv3 --kfd-trace=off --kernel-trace -d out", 0),
        ("rocprof-sys-run --rocm=kfd_events", 2),
        ("rocprof-sys-run --rocm=kernel --use-unified-memory-profiling", 2),
        ("rocprof-sys-run --rocm=kernel", 0),
    ],
)
def test_migrations_are_recorded_when_asked_for(command, copies):
    name, *flags = command.split()
    does = "managed 65536 upload 64 migrate-in 4096 migrate-out 400 launch addition"
    simulate(*flags, name=name, does=does, env={**PLAIN_NAMES, "SIMULATED_SDK_VERSION": 10302})
    (recording,) = [*Path("out").glob("capture"), *Path("out").rglob("*.db")]
    assert sum(row["calls"] for row in summary(recording)["copies"]) == copies
