"""Damaged streams and wrong code: what is decodable comes out, and the rest is explained."""

import re
from pathlib import Path

import pytest
from support import waveprof
from threadtrace.encoder import BASE, GENERATIONS, Cdna, Rdna, new_stream
from threadtrace.programs import BODY, LOOP, PROLOGUE, TRACE, decode, loop_kinds, write_listing

every_generation = pytest.mark.parametrize("generation", GENERATIONS)


def offset_in(warnings, cause):
    return int(re.search(rf"{TRACE}: byte (\d+): .*{cause}", warnings)[1])


@every_generation
def test_truncated(generation):
    stream = new_stream(generation)
    stream.wave(loop_kinds(2))
    stream.start()
    stream.run(PROLOGUE)
    stream.align()
    cut = stream.offset() + 1
    stream.run(BODY)
    result = decode(stream.bytes()[:cut], LOOP)
    assert offset_in(result.warnings, "ends while 1 wave is running") == cut
    assert result.hits == [2, 2, 2, *[2] * 7, 1]
    assert "warning: " + result.warnings in result.stderr


@every_generation
def test_zero_filled(generation):
    stream = new_stream(generation)
    stream.wave(loop_kinds(2))
    result = decode(stream.bytes() + bytes(4096), LOOP)
    assert abs(offset_in(result.warnings, "bytes are zeros") - stream.offset()) <= 2
    assert result.hits == [1, 1, 1, *[2] * 7, 1]


@every_generation
def test_a_lost_round_of_a_loop_loses_nothing_else(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run(PROLOGUE + BODY + "jump")
    at = stream.offset()
    stream.lose()
    stream.run(BODY + "next")
    stream.finish()
    result = decode(stream, LOOP)
    assert offset_in(result.warnings, "dropped tokens") == at
    assert result.hits == [1, 1, 1, *[2] * 7, 1]


@every_generation
def test_steps_after_a_loss_are_not_placed_unless_they_fit(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run(PROLOGUE + "vmem lds wait")
    stream.lose()
    stream.run("valu salu jump vmem")
    stream.finish()
    stream.wave(loop_kinds(1))
    result = decode(stream, LOOP)
    assert "tokens were lost, so the rest of the wave is not placed" in result.warnings
    assert result.hits == [2] * 6 + [1] * 5
    assert result.report["unplaced"] == 5


@every_generation
@pytest.mark.parametrize("damaged, unplaced", [("valu salu", 1), ("valu valu valu salu", 3)])
def test_one_token_too_few_or_too_many_unplaces_only_its_run(generation, damaged, unplaced):
    stream = new_stream(generation)
    stream.wave(loop_kinds(5).replace("valu valu salu", damaged, 1))
    result = decode(stream, LOOP)
    assert "the wave is followed past it" in result.warnings
    assert result.hits == [1, 1, 1, 5, 5, 5, 4, 4, 5, 5, 1]
    assert result.report["unplaced"] == unplaced


@every_generation
def test_the_wrong_code_gets_no_hits(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run(PROLOGUE)
    stream.run("salu salu salu lds")
    stream.finish()
    result = decode(stream, LOOP)
    assert "the trace has SALU where the code has `global_load_dword" in result.warnings
    assert "Is this the code that ran?" in result.warnings
    assert (sum(result.hits), result.report["unplaced"]) == (0, 8)
    assert result.file("code.json")["code"][-1][0].startswith("; not placed")


@every_generation
def test_lost_starts_and_ends(generation):
    stream = new_stream(generation)
    stream.end(slot=4, cu=5)
    stream.start()
    stream.run(PROLOGUE)
    at = stream.offset()
    stream.wave(loop_kinds(1))
    result = decode(stream, LOOP)
    assert offset_in(result.warnings, "whose last wave has not ended") == at
    assert result.hits == [2] * 3 + [1] * 8
    assert result.file("occupancy.json")["0"][0][:5] == [0, 5, 0, 4, 1]


@pytest.mark.parametrize(
    "generation, token, cause", [(9, 0x01EA, "slot 15"), (12, 0x0007, "no token")]
)
def test_impossible_tokens(generation, token, cause):
    stream = new_stream(generation)
    at = stream.offset()
    stream.put(token, 16)
    stream.wave(loop_kinds(1))
    result = decode(stream, LOOP)
    assert offset_in(result.warnings, cause) == at
    assert result.hits == [1] * len(LOOP)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "the file is empty"),
        (b"\x11\x80\x1f", "byte 3: the stream ends inside its header"),
        (bytes(4096), "nothing was written to its buffer"),
        (b"Segmentation fault\n", "is not the header of a thread trace"),
        (Rdna(13).bytes(), "gfx1250"),
    ],
)
def test_an_unreadable_stream(content, message):
    Path(TRACE).write_bytes(content)
    result = waveprof("decode", TRACE, status=1)
    assert TRACE in result.stderr and message in result.stderr

    stream = new_stream(9)
    stream.wave(loop_kinds(1))
    Path("7_3_shader_engine_1_1.att").write_bytes(stream.bytes())
    result = waveprof("decode", ".", "--isa", write_listing(LOOP))
    assert message in result.stderr and "The 1 traced ran 11 instructions" in result.stdout


@every_generation
def test_an_empty_result_is_explained(generation):
    stream = new_stream(generation)
    assert "No wave ran on the traced shader engines" in decode(stream, LOOP).report["why_empty"]
    for cu in 3, 5:
        stream.start(cu=cu)
        stream.end(cu=cu)
    result = decode(stream, LOOP)
    assert re.match(
        r"No wave ran on the target (CU 1|WGP 2).* 3, 5: .*--att-target-cu",
        result.report["why_empty"],
    )
    assert result.warnings == ""
    assert result.file("code.json")["code"] is None


def test_a_trace_that_announces_no_code_needs_a_load_address():
    stream = Cdna()
    stream.launch()
    stream.wave(loop_kinds(1))
    assert "pass --load-address ID=ADDRESS" in decode(stream, LOOP).warnings
    result = decode(stream, LOOP, "--load-address", f"1={BASE:#x}")
    assert (result.warnings, result.hits) == ("", [1] * len(LOOP))


def test_a_branch_to_a_label_is_not_guessed():
    stream = new_stream(9)
    stream.wave(loop_kinds(2))
    result = decode(stream, [text.replace("65529", ".LBB0_1") for text in LOOP])
    assert "names a label" in result.warnings
    assert result.hits == [1] * 10 + [0]


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ([], 2, "name a thread trace"),
        (["nowhere"], 1, "nowhere does not exist"),
        (["isa.csv"], 1, "goes after --isa"),
        ([TRACE, "--isa", TRACE], 1, TRACE),
        ([TRACE, "--formats", "csv,xml"], 2, "unknown format 'xml'"),
        ([TRACE, "--load-address", "0x100"], 2, "ID=ADDRESS"),
        ([TRACE, "--base-name", "../up"], 2, "--base-name"),
    ],
)
def test_mistakes(arguments, status, message):
    Path(TRACE).write_bytes(new_stream(9).bytes())
    write_listing(LOOP)
    assert message in waveprof("decode", *arguments, status=status).stderr
