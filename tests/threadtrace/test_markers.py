"""Markers: .sqtt_funcmap, scopes, clock correction, and the device header."""

import json
import re
from pathlib import Path

import pytest
from support import BUILD, amd, run
from threadtrace.encoder import GENERATIONS, new_stream
from threadtrace.programs import CODE_OBJECT, assemble, decode, funcmap, function, llvm

EXIT, ENTER = 1, 2
CHIPS = {9: "gfx942", 10: "gfx1030", 11: "gfx1100", 12: "gfx1201"}
PACKED = "M:shader_clock_bits=12;shader_clock_shift=4"


def marked_stream(generation, *lines):
    symbols = assemble(CHIPS[generation], function("kernel", ["s_endpgm"]) + funcmap(*lines))
    return new_stream(generation, entry=symbols["kernel"])


def write(stream, *timed_values, **place):
    for stream.time, value in timed_values:  # noqa: B020
        stream.shader_data(value, **place)


def totals(report):
    return {m["name"]: (m["count"], m["cycles"], m["self_cycles"]) for m in report["markers"]}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_scopes_of_waves_anywhere_on_the_shader_engine(generation):
    names = ["F:1:_Z4mainv@k.hip:3", "U:2:load", "U:3:multiply", "P:4:tile"]
    stream = marked_stream(generation, *names, "R:4:extra_payload_count=1")
    for cu in 4, 5:
        stream.start(cu=cu)
    write(stream, (200, 1 << 2 | ENTER), (220, 2 << 2 | ENTER), cu=4)
    write(stream, (240, 9 << 2 | ENTER), cu=5)
    # The point's data looks like an exit.
    write(stream, (260, 3 << 2 | ENTER | EXIT), (280, 4 << 2), (284, EXIT), (360, EXIT), cu=4)
    stream.time = 400
    for cu in 4, 5:
        stream.end(cu=cu)
    result = decode(stream)
    assert result.warnings == ""
    assert totals(result.report) == {
        "main()": (1, 200, 60),
        "load": (1, 40, 40),
        "multiply": (1, 100, 100),
        "tile": (1, 0, 0),
        "marker 9": (1, 160, 160),
    }
    assert len(result.file("code.json")["sqtt_funcmap"]) == 4


def test_clock_correction():
    stream = marked_stream(12, PACKED, "U:7:scope")

    def marker(written, delay, value):
        phase = 65000  # so that the sampled bits wrap around
        return written + delay, (written + phase >> 4 & 0xFFF) << 20 | value

    stream.start(cu=4)
    late_enter = marker(1000, 400, 7 << 2 | ENTER)
    users_number = (1600, 0x12345678)
    write(stream, late_enter, users_number, marker(2008, 20, EXIT), cu=4)
    stream.end(cu=4)
    result = decode(stream)
    # The exit has the least delay. The entry's is 380 more, of which 15 may be the sampling.
    records = [record[:2] for record in result.file("shaderdata_0_0.json")["records"]]
    assert records == [[1035, 7 << 2 | ENTER], list(users_number), [2028, EXIT]]
    assert totals(result.report)["scope"][1] == 2028 - 1035

    raw = decode(stream, None, "--no-decode-markers").file("shaderdata_0_0.json")["records"]
    assert raw[0][:2] == list(late_enter)


def test_broken_markers_are_reported():
    stream = marked_stream(9, "P:4:tile", "R:4:extra_payload_count=3")
    stream.start(cu=4)
    write(stream, (200, 4 << 2), (204, 1), cu=4)
    stream.end(cu=4)
    assert re.search(r"byte \d+: a marker lacks 2 of its words", decode(stream).warnings)


@pytest.mark.parametrize(
    "lines, expected",
    [
        (
            [PACKED, "F:7:scope@a.cpp:1 -> b.h:2", "U:8:user", "R:8:extra_payload_count=2"],
            {
                "sqtt_funcmap": [
                    [1, 7, "F", "scope", "a.cpp:1 -> b.h:2", 0],
                    [1, 8, "U", "user", "", 0],
                ],
                "sqtt_funcmap_layout": [[1, 12, 4]],
                "sqtt_funcmap_payloads": [[1, 8, 2]],
            },
        ),
        (
            ["M:shader_clock_bits=12", "P:7:p", "U:x:bad", "Z:1:new"],
            {"sqtt_funcmap": [[1, 7, "P", "p", "", 0]]},
        ),
        ([PACKED], {"sqtt_funcmap_layout": [[1, 12, 4]]}),
        (["M:shader_clock_bits=30;shader_clock_shift=4"], {}),
    ],
)
def test_funcmap_metadata_in_code_json(lines, expected):
    marked_stream(12, *lines)
    amd("att_tool", CODE_OBJECT)
    document = json.loads(Path("code.json").read_text())
    assert {key: rows for key, rows in document.items() if key.startswith("sqtt")} == expected


HIP_KERNEL = """
#include <waveprof/wave_markers.h>
extern "C" __attribute__((global)) void kernel(float* data, unsigned count) {
  WAVEPROF_WAVE_SCOPE("whole kernel");
  WAVEPROF_WAVE_ENTER("load");
  const float value = data[0];
  WAVEPROF_WAVE_NEXT("store");
  WAVEPROF_WAVE_DATA("count", count);
  data[1] = value * value;
  WAVEPROF_WAVE_EXIT();
  WAVEPROF_WAVE_POINT("done");
}
"""


def compile_kernel(chip, enabled):
    Path("kernel.hip").write_text(HIP_KERNEL)
    device = ["--cuda-device-only", "--no-gpu-bundle-output", "-nogpulib", "-nogpuinc"]
    options = ["-O2", "-g", "-Wall", "-Werror", f"-DSQTT_ENABLED={enabled}", f"-I{BUILD}/include"]
    run(
        llvm("clang"),
        f"--offload-arch={chip}",
        *device,
        *options,
        "-c",
        "kernel.hip",
        "-o",
        CODE_OBJECT,
    )
    amd("att_tool", CODE_OBJECT)
    return json.loads(Path("code.json").read_text())


@pytest.mark.parametrize("generation", [9, 12])
def test_the_header_emits_what_the_decoder_reads(generation):
    document = compile_kernel(CHIPS[generation], enabled=1)
    stream = new_stream(generation, entry=document["code"][0][5])
    stream.start(cu=4)
    # The kernel has no branch, so its text says what it would write.
    for text, *_ in document["code"]:
        if text.startswith("s_mov_b32 m0"):
            operand = text.split()[-1]
            m0 = 5 if operand.startswith("s") else int(operand, 0)
        elif text == "s_ttracedata":
            write(stream, (stream.time + 100, m0), cu=4)
    stream.end(cu=4)
    result = decode(stream)
    assert result.warnings == ""
    assert totals(result.report) == {
        "whole kernel": (1, 700, 300),
        "load": (1, 100, 100),
        "store": (1, 300, 300),
        "count": (1, 0, 0),
        "done": (1, 0, 0),
    }
    inlined = next(row[3] for row in document["code"] if row[0] == "s_ttracedata")
    assert re.fullmatch(r".*/wave_markers.h:\d+ -> .*kernel.hip:4", inlined)


def test_disabled_markers_leave_nothing():
    document = compile_kernel("gfx942", enabled=0)
    assert "sqtt_funcmap" not in document
    assert not any("ttracedata" in row[0] for row in document["code"])


def test_an_id_that_two_files_gave_to_different_names():
    stream = marked_stream(9, "P:4:tile", "P:4:tile", "P:4:_Z3rowv", "P:4:tile")
    stream.start(cu=4)
    write(stream, (200, 4 << 2), cu=4)
    stream.end(cu=4)
    assert totals(decode(stream).report) == {"tile or row()": (1, 0, 0)}
