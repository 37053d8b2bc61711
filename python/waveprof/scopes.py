"""Objects that work as a decorator, in a `with` statement, and through start() and stop()."""

import functools
from collections.abc import Callable
from typing import Any

from .tracing import native, tracer

GENERATOR_FLAG = 0x20
COROUTINE_FLAG = 0x80


class Scope:
    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> "Scope":
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def __call__(self, function: Callable[..., Any] | None = None) -> Any:
        """Both @scope and @scope() work."""
        return self if function is None else functools.wraps(function)(self.around(function))

    def runcall(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        with self:
            return function(*arguments, **keywords)

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        def iterate(*arguments: Any, **keywords: Any) -> Any:
            return (yield from Steps(self, function(*arguments, **keywords)))

        async def wait(*arguments: Any, **keywords: Any) -> Any:
            return await Steps(self, function(*arguments, **keywords))

        flags = function.__code__.co_flags if hasattr(function, "__code__") else 0
        return wait if flags & COROUTINE_FLAG else iterate if flags & GENERATOR_FLAG else call


class Steps:
    """A generator or coroutine that is in a scope while it runs, and not while it is suspended."""

    def __init__(self, scope: Scope, inner: Any) -> None:
        self.send = functools.partial(scope.runcall, inner.send)
        self.throw = functools.partial(scope.runcall, inner.throw)
        self.close = functools.partial(scope.runcall, inner.close)

    def __iter__(self) -> Any:
        return self

    __await__ = __iter__

    def __next__(self) -> Any:
        return self.send(None)


class Profile(Scope):
    """Traces the Python calls inside it. Does nothing in a process that is not being recorded."""

    def start(self) -> None:
        if native.waveprof_python_is_recorded():
            tracer.start()

    def stop(self) -> None:
        tracer.stop()


class NoProfile(Scope):
    """Leaves out the calls that this thread makes inside it."""

    def start(self) -> None:
        native.waveprof_python_mute(1)

    def stop(self) -> None:
        native.waveprof_python_mute(-1)


class Region(Scope):
    """A named range, as roctxRangePush makes."""

    def __init__(self, label: str) -> None:
        self.label = label.encode(errors="replace")

    def start(self) -> None:
        native.waveprof_range_push(self.label)

    def stop(self) -> None:
        native.waveprof_range_pop()
