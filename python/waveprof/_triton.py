"""Records each launch of a Triton kernel as an operator, for `profile --triton-trace`.

Nothing is imported for this: a module's launching method is wrapped when the program imports it.
"""

import ctypes
import functools
import importlib.abc
import importlib.machinery
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ._installation import LIBRARY_FOLDER

native = ctypes.PyDLL(os.path.join(LIBRARY_FOLDER, "libwaveprof-python.so"))
Function = Callable[..., Any]


def in_operator(kind: str, kernel: str, launch: Function, /, *args: Any, **options: Any) -> Any:
    name = f"triton.{kind}.{kernel}".encode(errors="replace")
    depth = native.waveprof_python_enter_operator(name)
    try:
        return launch(*args, **options)
    finally:
        native.waveprof_python_leave_operator(depth)


def function_name(kernel: Any) -> str:
    return str(getattr(getattr(kernel, "fn", None), "__name__", "kernel"))


def run_function(run: Function, self: Any, /, *args: Any, **options: Any) -> Any:
    """`kernel[grid](...)` on a function with @triton.jit."""
    return in_operator("JITFunction", function_name(self), run, self, *args, **options)


def index_compiled(index: Function, self: Any, grid: Any) -> Function:
    """`kernel[grid]` on a kernel that was compiled beforehand gives its launcher."""
    name = getattr(self, "name", "kernel")
    return functools.partial(in_operator, "CompiledKernel", name, index(self, grid))


def run_generated(run: Function, self: Any, /, *args: Any, **options: Any) -> Any:
    """A kernel of torch.compile, which may be launched without any of Triton's classes."""
    name = getattr(self, "inductor_meta", {}).get("kernel_name") or function_name(self)
    return in_operator("CompiledKernel", name, run, self, *args, **options)


# For each module: the class, its method, and what is called in that method's place.
LAUNCHERS: dict[str, tuple[str, str, Function]] = {
    "triton.runtime.jit": ("JITFunction", "run", run_function),
    "triton.compiler.compiler": ("CompiledKernel", "__getitem__", index_compiled),
    "torch._inductor.runtime.triton_heuristics": ("CachingAutotuner", "run", run_generated),
}


def wrap_launcher(module: ModuleType) -> None:
    class_name, method_name, stand_in = LAUNCHERS[module.__name__]
    owner = getattr(module, class_name, None)
    method = getattr(owner, method_name, None)
    if not callable(method):
        missing = f"{module.__name__}.{class_name}.{method_name}"
        sys.stderr.write(f"waveprof: warning: there is no {missing}, so it is not traced\n")
        return

    @functools.wraps(method)
    def wrapper(*args: Any, **options: Any) -> Any:
        return stand_in(method, *args, **options)

    setattr(owner, method_name, wrapper)


class WrappingLoader(importlib.abc.Loader):
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec: importlib.machinery.ModuleSpec, loader: importlib.abc.Loader) -> None:
        self.spec = spec
        self.loader = loader

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType | None:
        return self.loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        self.loader.exec_module(module)
        wrap_launcher(module)


class Finder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in LAUNCHERS:
            return None
        for finder in sys.meta_path:
            spec = None if finder is self else finder.find_spec(name, path, target)
            if spec is not None and spec.loader is not None:
                spec.loader = WrappingLoader(spec, spec.loader)
                return spec
        return None


def watch_imports() -> None:
    for name in LAUNCHERS.keys() & sys.modules.keys():
        wrap_launcher(sys.modules[name])
    sys.meta_path.insert(0, Finder())
