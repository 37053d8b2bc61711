"""Small GPU programs, and the decoding of simulated streams against them."""

import csv
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import run, waveprof
from threadtrace.encoder import ENTRY
from threadtrace.outputs import read_stats, read_waves

TRACE = "7_3_shader_engine_0_1.att"
CODE_OBJECT = "7_gfx_code_object_id_1.out"

# A loop, and the categories of its instructions.
LOOP = [
    "s_load_dword s0, s[0:1], 0x0",
    "v_mov_b32_e32 v0, 0",
    "s_waitcnt lgkmcnt(0)",
    "global_load_dword v1, v0, s[2:3]",
    "ds_read_b32 v2, v0",
    "s_waitcnt vmcnt(0) lgkmcnt(0)",
    "v_add_f32_e32 v0, v1, v2",
    "v_mul_f32_e32 v0, v0, v0",
    "s_add_i32 s0, s0, -1",
    "s_cbranch_scc1 65529",
    "s_endpgm",
]
PROLOGUE = "smem valu wait "
BODY = "vmem lds wait valu valu salu "


def loop_kinds(rounds):
    return PROLOGUE + (BODY + "jump ") * (rounds - 1) + BODY + "next"


def address(index):
    return ENTRY + 4 * index


def write_listing(instructions, path="isa.csv"):
    """Every instruction takes 4 bytes, from ENTRY on."""
    with open(path, "w", newline="") as file:
        rows = [(1, address(i), 4, text) for i, text in enumerate(instructions)]
        csv.writer(file).writerows([("codeobj", "vaddr", "size", "instruction"), *rows])
    return path


def decode(stream, instructions=None, *options):
    """With no listing, the code object must be in the current folder."""
    Path(TRACE).write_bytes(stream if isinstance(stream, bytes) else stream.bytes())
    listing = ["--isa", write_listing(instructions)] if instructions else []
    result = waveprof("decode", TRACE, *listing, "-d", "out", "--json", *options)
    folder = Path("out/ui_output_agent_3_dispatch_1")
    report = json.loads(result.stdout)
    stats = read_stats(f"out/stats_{folder.name}.csv")
    return SimpleNamespace(
        report=report["dispatches"][0],
        warnings="\n".join(report["warnings"]),
        stderr=result.stderr,
        stats=stats,
        hits=[row.hits for row in stats.values()],
        waves=list(read_waves(folder).values()),
        file=lambda name: json.loads((folder / name).read_text()),
        folder=folder,
    )


def llvm(tool):
    return shutil.which(f"{tool}-22") or pytest.skip(f"{tool}-22 is not installed")


def link(path):
    run(llvm("ld.lld"), "-shared", "kernel.o", "-o", path)
    listing = run(llvm("llvm-nm"), path).stdout
    return {name: int(at, 16) for at, _, name in map(str.split, listing.splitlines())}


def assemble(chip, source, path=CODE_OBJECT, source_lines=True):
    """Returns the addresses of the symbols."""
    Path("kernel.s").write_text(source)
    target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj"]
    run(llvm("llvm-mc"), *target, *["-g"] * source_lines, "kernel.s", "-o", "kernel.o")
    return link(path)


def function(name, instructions):
    head = f".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:\n"
    return head + "".join(f"{text}\n" for text in instructions) + f".size {name}, .-{name}\n"


def funcmap(*lines):
    return '.section .sqtt_funcmap,"",@progbits\n.asciz "' + "\\n".join(lines) + '"\n'
