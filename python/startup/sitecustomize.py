"""Starts waveprof's function tracing in every Python process, then runs the sitecustomize that
this one hides. Any version of Python may find it, so it keeps to old syntax."""

import os
import sys


def start_tracing():  # type: () -> None
    import builtins

    import waveprof

    wanted = os.environ.get("WAVEPROF_PYTHON_TRACE")
    if wanted == "triton":
        from waveprof import _triton

        _triton.watch_imports()
        return
    for name in ("profile", "trace"):
        setattr(builtins, name, waveprof.profile)
        setattr(builtins, "no" + name, waveprof.noprofile)
    # Taken out of the environment, so that only the first process runs it.
    setup = os.environ.pop("WAVEPROF_PYTHON_SETUP", None)
    if setup:
        run_setup(setup)
    if wanted == "all":
        waveprof.profile.start()


def run_setup(path):  # type: (str) -> None
    """Runs it among the program's globals."""
    sys.path.insert(0, os.path.dirname(path))
    try:
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), vars(sys.modules["__main__"]))
    except Exception:
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def run_hidden_sitecustomize():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


try:
    run_hidden_sitecustomize()
finally:
    if sys.version_info >= (3, 10):  # noqa: UP036
        start_tracing()
    else:
        sys.stderr.write("waveprof: warning: tracing needs Python 3.10 or later\n")
