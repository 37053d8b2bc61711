"""AMD's names for waveprof's Python interface. See docs/python.md."""

import os
import sys
from collections.abc import Callable
from typing import Any

COMPAT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
sys.path.append(os.path.join(os.path.dirname(COMPAT), "python"))

from waveprof import NoProfile, Profile, config  # noqa: E402

from . import coverage, user  # noqa: E402
from .recorder import finalize, initialize, is_finalized, is_initialized  # noqa: E402


class Profiler(Profile):
    """Like AMD's, it is both a decorator and a class: @profile and @profile() do the same."""

    started: list[bool]
    enabled: Callable[[], bool] = staticmethod(lambda: True)

    def __new__(cls, function: Callable[..., Any] | None = None, **_options: object) -> Any:
        profiler = super().__new__(cls)
        profiler.started = []
        return profiler(function)

    @staticmethod
    def condition(test: Callable[[], bool]) -> None:
        Profiler.enabled = staticmethod(test)

    @staticmethod
    def is_enabled() -> bool:
        return Profiler.enabled()

    def start(self) -> None:
        self.started.append(self.is_enabled() and not is_finalized())
        if self.started[-1]:
            initialize()
            super().start()

    def stop(self) -> None:
        if self.started and self.started.pop():
            super().stop()

    def run(self, source: str) -> "Profiler":
        names = vars(sys.modules["__main__"])
        return self.runctx(source, names, names)

    def runctx(self, source: Any, global_names: dict[str, Any], local_names: Any) -> "Profiler":
        self.runcall(exec, source, global_names, local_names)
        return self


class FakeProfiler(NoProfile):
    def __new__(cls, function: Callable[..., Any] | None = None, **_options: object) -> Any:
        return super().__new__(cls)(function)


Config = config
profile = Profiler
noprofile = FakeProfiler

__all__ = [
    "Config",
    "FakeProfiler",
    "Profiler",
    "config",
    "coverage",
    "finalize",
    "initialize",
    "is_finalized",
    "is_initialized",
    "noprofile",
    "profile",
    "user",
]
