"""glibc keeps 1,664 bytes of static thread-local storage for all the libraries that come by dlopen.
A process that we attach to has used some of them already."""

import re
import sys
from pathlib import Path

from support import BUILD, run

OUR_SHARE = 1024
# These replace other libraries' functions, so they can only be there from the start.
ONLY_PRELOADED = {f"libwaveprof-{name}.so" for name in ("causal", "mpi", "nccl")}
# The marker pass is loaded by a compiler, never by a profiled program.
LEFT_OUT = ONLY_PRELOADED | {"libsqttinstrumentpass.so"}
LIBRARIES = [
    path
    for path in sorted((BUILD / "lib" / "waveprof").rglob("*.so"))
    if path.name not in LEFT_OUT and "bundled" not in path.parts
]


def static_bytes(library):
    headers = run("readelf", "--wide", "--dynamic", "--program-headers", library).stdout
    if "STATIC_TLS" not in headers:
        return 0
    size = re.search(r"^ +TLS(?: +\S+){4} +(\S+)", headers, re.MULTILINE)
    return int(size[1], 16) if size else 0


def test_all_our_libraries_together_stay_within_our_share():
    sizes = {library.name: static_bytes(library) for library in LIBRARIES}
    assert sizes["libwaveprof-agent.so"] > 0
    assert sum(sizes.values()) <= OUR_SHARE, sizes


def test_they_all_load_after_another_library_has_taken_some():
    Path("other.c").write_text("__thread char taken[512]; char* place(void) { return taken; }")
    run("cc", "-shared", "-fPIC", "-ftls-model=initial-exec", "other.c", "-o", "other.so")
    load = "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]"
    run(sys.executable, "-c", load, "./other.so", *LIBRARIES)
