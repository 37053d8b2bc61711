"""Takes a HIP kernel through the marker pass, the emulator and the encoder to `decode`."""

import re
from pathlib import Path

import pytest
from support import BUILD, COMPAT, run
from threadtrace.emulator import Kernel
from threadtrace.encoder import new_stream
from threadtrace.programs import CODE_OBJECT, decode, llvm

KERNELS = Path(__file__).parent / "kernels"
PLUGIN = COMPAT / "lib" / "libsqttinstrumentpass.so"
CYCLES_PER_STEP = 8
START = 100

# By the start of a mnemonic, the first that fits. None leaves no token.
TOKENS = {
    "s_delay_alu s_wait_alu": None,
    "s_wait s_nop s_clause s_barrier s_set_inst": "wait",
    "s_sendmsg": "message",
    "s_setpc s_swappc": "setpc",
    "s_branch s_cbranch": "next",
    "s_load": "smem",
    "s_": "salu",
    "v_": "valu",
    "ds_": "lds",
    "": "vmem",
}


def plugin():
    if not PLUGIN.exists():
        pytest.skip("the marker pass is not built")
    cache = (BUILD / "CMakeCache.txt").read_text()
    if not Path(re.search("WAVEPROF_HIP_COMPILER:.*=(.*)", cache)[1]).samefile(llvm("clang")):
        pytest.skip("the marker pass is built for another compiler than clang-22")
    return PLUGIN


def clang(source, chip, *options, marked=True, status=0, output=CODE_OBJECT, **settings):
    """`source` is the name of a file in kernels/, or text. A setting is SQTT_ and its name."""
    path = KERNELS / source if source.endswith(".hip") else Path(f"{output}.hip")
    if not source.endswith(".hip"):
        path.write_text(f'#include "device.h"\n{source}')
    return run(
        llvm("clang"),
        f"--offload-arch={chip}",
        *["--cuda-device-only", "--no-gpu-bundle-output", "-nogpulib", "-nogpuinc"],
        *["-Wall", "-Werror", "-fverify-intermediate-code", "-DSQTT_ENABLED=1"],
        *[f"-I{folder}" for folder in (KERNELS, COMPAT / "include", BUILD / "include")],
        *[f"-fpass-plugin={plugin()}"] * marked,
        *options,
        *["-c", path, "-o", output],
        env={f"SQTT_{name}": value for name, value in settings.items()},
        status=status,
    )


def build(*arguments, **settings):
    clang(*arguments, **settings)
    return Kernel(CODE_OBJECT)


def funcmap_lines():
    run(llvm("llvm-objcopy"), "--dump-section=.sqtt_funcmap=funcmap", CODE_OBJECT, "copy")
    return Path("funcmap").read_text().splitlines()


def time_of(step_index):
    return START + CYCLES_PER_STEP * (step_index + 1)


def token_of(step):
    kinds = (
        kind
        for starts, kind in TOKENS.items()
        if step.mnemonic.startswith(tuple(starts.split(" ")))
    )
    kind = next(kinds)
    return "jump" if kind == "next" and step.target is not None else kind


def decode_wave(chip, wave, *options):
    """Decodes the stream that `wave` would leave on the traced CU, instructions and markers."""
    stream = new_stream(int(chip[3:-2]), entry=wave.kernel.entry)
    stream.start(lanes=wave.kernel.wave_size)
    for index, step in enumerate(wave.steps):
        stream.time = time_of(index) - CYCLES_PER_STEP
        if kind := token_of(step):
            stream.run([kind, step.target] if kind == "setpc" else [kind])
        if step.marker is not None:
            form = {"short": True} if step.mnemonic.endswith("_imm") else {}
            stream.shader_data(step.marker, **form)
    stream.finish()
    result = decode(stream, None, *options)
    assert result.warnings == "", result.warnings
    assert sum(result.hits) >= sum(token_of(step) is not None for step in wave.steps)
    return result


def story(result):
    """The decoded markers in order: `name {` for an entry, `}` for an exit, `name` for a point."""
    code = result.file("code.json")
    names = {row[1]: row[3] for row in code.get("sqtt_funcmap", []) if row[2] != "K"}
    payloads = {row[1]: row[2] for row in code.get("sqtt_funcmap_payloads", [])}
    values = (record[1] for record in result.file("shaderdata_0_0.json")["records"])
    words = []
    for value in values:
        name = re.sub(r"^_Z\d+([a-z_]+)(PK)?j$", r"\1", names.get(value >> 2, f"#{value >> 2}"))
        data = [next(values) for _ in range(payloads.get(value >> 2, 0))]
        words += [[name], ["}"], [name, "{"], ["}", name, "{"]][value & 3]
        words += [f"={data[0]}"] if len(data) == 1 else []
    return " ".join(words)
