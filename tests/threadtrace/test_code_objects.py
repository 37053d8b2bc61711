"""ELF loading, disassembly and source lines, with kernels assembled here."""

import json
from pathlib import Path

import pytest
from support import amd, waveprof
from threadtrace.encoder import new_stream
from threadtrace.programs import CODE_OBJECT, TRACE, assemble, decode, function

KERNEL = [
    "v_mov_b32_e32 v0, 0x12345678",
    "s_mul_i32 s0, s0, -1",
    "s_cbranch_scc1 65532",
    "s_endpgm",
]
KINDS = "valu salu jump valu salu next"


def trace_of(chip, generation):
    symbols = assemble(chip, function("unused", KERNEL) + function("_Z5scalePf", KERNEL))
    stream = new_stream(generation, entry=symbols["_Z5scalePf"])
    stream.wave(KINDS)
    return stream


@pytest.mark.parametrize(
    "chip, generation",
    [
        ("gfx90a", 9),
        ("gfx942", 9),
        ("gfx950", 9),
        ("gfx1030", 10),
        ("gfx1151", 11),
        ("gfx1201", 12),
    ],
)
def test_the_function_that_ran_is_listed_with_its_source(chip, generation, tmp_path):
    result = decode(trace_of(chip, generation))
    assert result.warnings == ""
    assert [row.text for row in result.stats.values()] == KERNEL
    assert result.hits == [2, 2, 2, 1]
    assert result.report["kernels"] == ["scale(float*)"]
    assert result.file("code.json")["code"][0][::3][:2] == ["; _Z5scalePf", "scale(float*)"]

    lines = Path("kernel.s").read_text().splitlines()
    for row in result.stats.values():
        path, number = row.source.split(":")
        assert (Path(path), lines[int(number) - 1]) == (tmp_path / "kernel.s", row.text)
    assert len(result.report["source_lines"]) == len(KERNEL)
    copy = result.file("snapshots.json")
    for part in (tmp_path / "kernel.s").parts:
        copy = copy[part]
    assert (result.folder / copy).read_text().splitlines() == lines


def test_a_stats_csv_or_code_json_stands_in_for_the_code_object_and_llvm():
    first = decode(trace_of("gfx942", 9))
    stats = Path("out/stats_ui_output_agent_3_dispatch_1.csv")
    no_llvm = {"WAVEPROF_LLVM": "/nonexistent"}
    refused = waveprof("decode", TRACE, env=no_llvm, status=1)
    assert "needs LLVM" in refused.stderr and "--isa" in refused.stderr

    header, *rows = stats.read_text().splitlines()
    Path("sorted.csv").write_text("\r\n".join([header, *reversed(rows)]), encoding="utf-8-sig")
    for listing in ["--isa", stats], ["--isa", "sorted.csv"], [first.folder / "code.json"]:
        waveprof("decode", TRACE, *listing, "-d", "again", env=no_llvm)
        assert Path("again", stats.name).read_text() == stats.read_text()


def test_code_for_another_generation_is_refused():
    result = decode(trace_of("gfx1100", 12))
    assert "the trace is from a gfx12 GPU, and the code at" in result.warnings
    assert result.hits == []


@pytest.mark.parametrize("size", [0, 10, 64, 700])
def test_a_cut_code_object_leaves_the_occupancy(size):
    stream = trace_of("gfx942", 9)
    Path(CODE_OBJECT).write_bytes(Path(CODE_OBJECT).read_bytes()[:size])
    result = decode(stream)
    assert CODE_OBJECT in result.warnings
    assert (result.report["waves"], result.report["unplaced"]) == (1, 7)


def test_each_process_has_its_own_code_objects():
    Path("run/host").mkdir(parents=True)
    for process, kind, text in ("my_app_7", "valu", "v_nop"), ("my_app_8", "lds", "ds_nop"):
        path = f"run/host/{process}_gfx942_code_object_id_1.out"
        symbols = assemble("gfx942", function(process, [text, "s_endpgm"]), path)
        stream = new_stream(9, entry=symbols[process])
        stream.wave(kind)
        Path(f"run/host/{process}_3_shader_engine_0_1.att").write_bytes(stream.bytes())
    Path("run/host/slurm-1.out").write_text("a job's log")
    report = json.loads(waveprof("decode", "run", "--json", "-d", "out").stdout)
    assert report["warnings"] == []
    assert [dispatch["kernels"] for dispatch in report["dispatches"]] == [
        ["my_app_7"],
        ["my_app_8"],
    ]
    assert len(list(Path("out").glob("stats_*.csv"))) == 2


def test_code_objects_alone_give_code_json(tmp_path):
    trace_of("gfx942", 9)
    assert amd("att_tool", CODE_OBJECT).stdout == f"{tmp_path}\n"
    rows = json.loads(Path("code.json").read_text())["code"]
    assert [row[0] for row in rows] == ["; unused", *KERNEL, "; _Z5scalePf", *KERNEL]
    assert [row[2] for row in rows] == list(range(len(rows)))


def test_encodings_that_crash_llvm_are_listed_as_data():
    found_by_fuzzing = [".long 0x409346f9, 0x877797da", ".long 0xe8f1b6ab, 0xff1174bc"]
    assemble("gfx90a", function("kernel", ["v_nop", *found_by_fuzzing, *["s_endpgm"] * 3]))
    assert amd("att_tool", CODE_OBJECT).stderr == ""
    texts = [row[0] for row in json.loads(Path("code.json").read_text())["code"]]
    assert (texts[1:3], texts[-1]) == (["v_nop", ".long 0x409346f9"], "s_endpgm")


def test_a_long_instruction_just_after_another_functions_end():
    second = [*["s_nop 1"] * 3, "s_add_i32 s32, s32, 0x400", "s_endpgm"]
    source = function("first", ["s_endpgm"]) + function("second", second)
    assemble("gfx90a", source.replace(".p2align 8", ".p2align 2"))
    amd("att_tool", CODE_OBJECT)
    assert [row[0] for row in json.loads(Path("code.json").read_text())["code"]][3:] == second
