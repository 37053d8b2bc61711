"""What rocprof-sys-run and rocprof-sys-sample add to start-up and to a CPU-bound program."""

import tempfile
from collections.abc import Callable

from harness import BUILD, PROGRAMS, medians, report, run

COMPAT_BIN = BUILD / "lib" / "waveprof" / "compat" / "bin"
SCENARIOS = PROGRAMS / "host_scenarios"
START_UP_LIMIT_MS = 20


def main(folder: str) -> None:
    env = {"ROCPROFSYS_OUTPUT_PATH": folder, "ROCPROFSYS_CONFIG_FILE": ""}
    prefixes: dict[str, list[object]] = {
        "unprofiled": [],
        "rocprof-sys-run": [COMPAT_BIN / "rocprof-sys-run", "--"],
        "rocprof-sys-sample": [COMPAT_BIN / "rocprof-sys-sample", "--"],
        "rocprof-sys-run -PHS": [COMPAT_BIN / "rocprof-sys-run", "-PHS", "--"],
    }

    def whole_run_ms(*command: object, rounds: int) -> dict[str, float]:
        def timer(prefix: list[object]) -> Callable[[], float]:
            return lambda: run(*prefix, *command, env=env).seconds * 1000

        return medians({name: timer(prefix) for name, prefix in prefixes.items()}, rounds)

    def own_time_ms(*command: object, rounds: int) -> dict[str, float]:
        def timer(prefix: list[object]) -> Callable[[], float]:
            return lambda: int(run(*prefix, *command, env=env).stdout) / 1e6

        return medians({name: timer(prefix) for name, prefix in prefixes.items()}, rounds)

    empty = whole_run_ms("true", rounds=21)
    bare = empty.pop("unprofiled")
    for name, milliseconds in empty.items():
        added = milliseconds - bare
        report(f"{name}: start-up and outputs", added, "budget", START_UP_LIMIT_MS, "ms", 1)

    busy = own_time_ms(SCENARIOS, "compute", 100, rounds=21)
    bare = busy.pop("unprofiled")
    for name, milliseconds in busy.items():
        report(f"{name}: CPU-bound loop", milliseconds, "unprofiled", bare, "ms", 1.02)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
