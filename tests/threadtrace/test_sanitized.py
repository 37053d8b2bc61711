"""The library under AddressSanitizer and UndefinedBehaviorSanitizer.

For a longer search, set WAVEPROF_FUZZ_ROUNDS and WAVEPROF_FUZZ_SEED.
"""

import os
import sys
from pathlib import Path

import pytest
from support import COMPAT, PROGRAMS, amd, run
from threadtrace.encoder import GENERATIONS, new_stream
from threadtrace.programs import (
    CODE_OBJECT,
    LOOP,
    TRACE,
    assemble,
    funcmap,
    function,
    loop_kinds,
    write_listing,
)

SANITIZED = PROGRAMS / "libsanitized-trace-decoder.so"
LIBRARIES = {"plain": COMPAT / "lib/librocprof-trace-decoder.so", "sanitized": SANITIZED}


def exercise(library, *arguments):
    needed = run("ldd", library).stdout.split()
    runtimes = [word for word in needed if "/libasan" in word or "/libstdc++" in word]
    env = {
        "ROCPROF_TRACE_DECODER_LIB": library,
        "PYTHONPATH": COMPAT / "lib/python3/site-packages",
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    script = Path(__file__).with_name("exercise_library.py")
    return run(sys.executable, script, *arguments, env=env).stdout.strip()


@pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)
@pytest.mark.parametrize("name", ["gfx942_load_b32", "gfx950_fill", "gfx950_gemm_perfcounters"])
def test_the_vendors_csv_validates(shared_data, library, name):
    case = shared_data / "att" / name
    errors = exercise(library, "validate", case / "expected/vendor/stats.csv", *case.glob("*.att"))
    # AMD has changed how these two are reported since the captures were made.
    assert {error.split()[0] for error in errors.splitlines()} <= {"s_barrier", "s_endpgm"}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_att_tools_csv_validates(generation):
    stream = new_stream(generation)
    stream.wave(loop_kinds(100))
    Path(TRACE).write_bytes(stream.bytes())
    amd("att_tool", TRACE, "--isa", write_listing(LOOP), "--base-name", "x")
    assert exercise(SANITIZED, "validate", "stats_ui_output_x1.csv", TRACE) == ""


def eventful_stream(generation, entry):
    stream = new_stream(generation, entry=entry, **({"flags": 1 << 59} if generation == 12 else {}))
    body = ["valu", "lds", "wait", *(["message", "wait"] if generation == 9 else ["barrier"])]
    stream.start(1)
    stream.start(0)
    for round in range(120):
        stream.time += 8
        stream.stall(round % 2)
        stream.time += -stream.time % 4
        stream.run([*body, "jump"], round % 2)
        stream.shader_data([6, 8, 0, 1][round // 2 % 4] | round << 22, round % 2)
    stream.save()
    stream.restore()
    stream.run([entry, *body, "next", "setpc", entry, "trap", "salu"])
    stream.return_from_trap()
    stream.lose()
    stream.finish(1)
    return stream.bytes()


@pytest.mark.parametrize(
    "generation, chip", zip(GENERATIONS, ["gfx90a", "gfx1030", "gfx1100", "gfx1200"], strict=True)
)
def test_damaged_streams_and_code_objects(generation, chip):
    barrier = "s_barrier_wait -1" if generation == 12 else "s_barrier"
    kernel = ["top:", "v_nop", "ds_nop", "s_waitcnt lgkmcnt(0)", barrier, "s_cbranch_scc1 top"]
    names = [
        "U:1:scope",
        "P:2:point",
        "R:2:extra_payload_count=1",
        "M:shader_clock_bits=10;shader_clock_shift=4",
    ]
    source = function("kernel", [*kernel, "s_setpc_b64 s[0:1]", "s_endpgm"]) + funcmap(*names)
    # Source lines would hold this folder's name, and so change what a seed damages.
    entry = assemble(chip, source, source_lines=False)["kernel"]
    Path(TRACE).write_bytes(eventful_stream(generation, entry))
    rounds = int(os.environ.get("WAVEPROF_FUZZ_ROUNDS", 200))
    seed = os.environ.get("WAVEPROF_FUZZ_SEED", "0")
    assert int(exercise(SANITIZED, "fuzz", seed, rounds, CODE_OBJECT, TRACE)) > rounds / 2
