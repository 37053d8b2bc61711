"""librocprof-trace-decoder.so, from C and through its Python package."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import COMPAT, PROGRAMS, ROOT, WAVEPROF, run
from threadtrace.encoder import BASE, ENTRY, GENERATIONS, Cdna, Rdna, new_stream
from threadtrace.programs import (
    CODE_OBJECT,
    LOOP,
    TRACE,
    address,
    assemble,
    decode,
    funcmap,
    function,
    loop_kinds,
    write_listing,
)

PACKAGES = COMPAT / "lib/python3/site-packages"
sys.path.insert(0, str(PACKAGES))

import rocprof_trace_decoder as api  # noqa: E402

every_generation = pytest.mark.parametrize("generation", GENERATIONS)


@pytest.fixture
def decoder():
    with api.Decoder(COMPAT / "lib") as opened:
        yield opened


def two_dispatches(generation):
    """Returns the stream, and an offset between the dispatches."""
    stream = new_stream(generation)
    stream.wave("valu valu")
    stream.align()
    middle = stream.offset()
    stream.shader_data(1)
    stream.dispatch()
    stream.start()
    stream.time += 400
    stream.run("valu valu")
    stream.finish()
    Path(TRACE).write_bytes(stream.bytes())
    return middle


def client(*arguments):
    return run(PROGRAMS / "trace_decoder_client", *arguments, address(2)).stdout.splitlines()


def waves_line(generation, extra=0):
    return f"wave of {(32 if generation == 9 else 24) + extra} cycles: 256 260 264"


@every_generation
@pytest.mark.parametrize("piece_size", [3, 1 << 16])
def test_stateless_interface(generation, piece_size):
    two_dispatches(generation)
    first = ["dispatch 1:256", waves_line(generation)]
    second = ["dispatch 1:256", waves_line(generation, 400)]
    expected = ["version 0.2.2", f"gfx {generation}", *first, *second]
    assert client("stateless", TRACE, piece_size) == expected


def test_the_data_callback_may_give_several_streams():
    two_dispatches(12)
    stream = Path(TRACE).read_bytes()
    Path(TRACE).write_bytes(stream * 3)
    assert client("stateless", TRACE, len(stream)).count("gfx 12") == 3


@every_generation
def test_a_dispatch_cut_from_a_later_chunk_decodes_alone(generation):
    middle = two_dispatches(generation)
    scanned = ["dispatch 1:256"] * 2
    alone = [f"gfx {generation}", "dispatch 1:256", waves_line(generation, 400)]
    assert client("cut", TRACE, middle)[1:] == scanned + alone


def test_the_library_exports_only_the_interface():
    symbols = run("nm", "-D", "--defined-only", COMPAT / "lib/librocprof-trace-decoder.so").stdout
    names = [line.split()[-1] for line in symbols.splitlines()]
    assert len(names) == 14 and all(name.startswith("rocprof_trace_decoder_") for name in names)


@every_generation
def test_records_and_statistics_agree_with_the_command(decoder, generation):
    stream = new_stream(generation)
    stream.shader_data(77, slot=3, cu=4)
    for slot in 0, 1:
        stream.wave(loop_kinds(3), slot)
    result = decode(stream, LOOP)
    code = api.CodeIndex.from_stats_csv(Path("out").glob("stats_*.csv"))
    records = decoder.parse_file(TRACE, isa=code)

    assert (records.gfxip, records.info) == (generation, [])
    assert [(w.cu, w.wave_id, w.begin_time, w.end_time) for w in records.waves] == [
        (stream.cu, slot, wave.begin, wave.end) for slot, wave in enumerate(result.waves)
    ]
    assert [[state.type, state.duration] for state in records.waves[0].timeline][
        :9
    ] == result.waves[0].timeline[:9]
    entry = api.Pc(ENTRY, 1)
    assert [(o.pc, o.wave_id, o.start) for o in records.occupancy][1:3] == [
        (entry, 0, 0),
        (entry, 1, 1),
    ]
    assert records.shaderdata == [api.ShaderData(100, 77, 4, 0, 3, 0, 0)]
    assert [(d.entry_point, d.thread_dim_x) for d in records.dispatches] == [(entry, 256)]
    assert [(e.type, e.payload.code_object_id) for e in records.events] == [
        (api.EventType.CODE_OBJECT_LOAD, 1)
    ]

    assert len(code.validate_expected()) == len(LOOP)
    for wave in records.waves:
        code.accumulate_wave(wave)
    # The library has AMD's newer convention for s_endpgm on gfx9.
    differing = [error.split()[0] for error in code.validate_expected()]
    assert differing == (["s_endpgm"] if generation == 9 else [])
    code.write_code_json("code.json")
    api.CodeIndex.from_code_json("code.json").write_stats_csv("stats.csv")
    assert (
        api.CodeIndex.from_stats_csv(["stats.csv"]).entries[api.Pc(address(3), 1)].expected_hitcount
        == 6
    )


def test_failures(decoder):
    for stream, status in (b"not a trace", 4), (Rdna(13).bytes(), 5):
        with pytest.raises(api.DecoderError) as raised:
            decoder.parse(stream)
        assert raised.value.status == status
    with pytest.raises(api.DecoderError):
        decoder.load_code_object(b"not a code object", 1)
    with pytest.raises(api.DecoderError, match="ROCPROF_TRACE_DECODER_LIB"):
        api.Decoder("missing.so")

    stream = new_stream(12)
    stream.lose()
    stream.start()
    stream.run("valu")
    assert decoder.parse(stream.bytes()).info == [1, 2, 3]
    assert decoder.info_string(api.DecoderInfo.DATA_LOST).startswith("Data Lost")
    with pytest.raises(ZeroDivisionError):
        decoder.parse(stream.bytes(), on_batch=lambda kind, batch: 1 / 0)


def kernel_with_markers():
    names = funcmap("U:2:load@k.hip:9", "P:4:tile", "R:4:extra_payload_count=2", "W:64")
    entry = assemble("gfx942", function("kernel", ["v_nop", "s_endpgm"]) + names)["kernel"]
    stream = Cdna()
    stream.launch(BASE + entry)
    stream.start()
    for value in 2 << 2 | 2, 4 << 2, 10, 11, 1:
        stream.shader_data(value)
    stream.run("valu")
    stream.finish()
    return stream, entry


def test_built_in_disassembly_and_marker_records(decoder):
    stream, entry = kernel_with_markers()
    decoder.load_code_object(CODE_OBJECT, load_id=1, load_addr=BASE, load_size=0x10000)
    records = decoder.parse(stream.bytes())
    assert [step.pc.address - BASE for step in records.waves[0].instructions] == [entry, entry + 4]
    assert records.markers == []

    decoder.set_record_filter([api.RecordType.MARKER], immediate=[api.RecordType.MARKER])
    records = decoder.parse(stream.bytes())
    assert [len(batch) for _, batch in records.batches] == [1, 1, 1]
    found = [
        (m.name, m.source_location, m.marker_kind, m.marker_flags, m.payload)
        for m in records.markers
    ]
    assert found == [
        ("load", "k.hip:9", 2, 6, []),
        ("tile", None, 3, 0, [10, 11]),
        ("load", "k.hip:9", 2, 1, []),
    ]
    assert records.markers[1].metadata.wave_size == 64

    decoder.set_record_filter()
    decoder.unload_code_object(1)
    assert decoder.parse(stream.bytes()).info == [api.DecoderInfo.STITCH_INCOMPLETE]


def test_code_artifacts_and_viewer_folders(decoder, tmp_path):
    _, entry = kernel_with_markers()
    code = [api.CodeObject(CODE_OBJECT, code_object_id=1)]
    artifacts = api.generate_code_artifacts(code)
    assert artifacts.code_index.isa_for_pc(api.Pc(entry, 1)) == ("v_nop", 4)
    assert artifacts.source_paths == (tmp_path / "kernel.s",)
    assert artifacts.code_index.document["sqtt_funcmap_payloads"] == [[1, 4, 2]]

    stream = new_stream(9, entry=entry)
    stream.wave("valu")
    Path("a.bin").write_bytes(stream.bytes() + bytes(256))
    for name, source in (
        ("objects", {"code_objects": code}),
        ("index", {"code_index": artifacts.code_index}),
    ):
        warnings = []
        traces = [api.AttTrace("a.bin", shader_engine=3, run=2)]
        folders = api.generate_att_outputs(
            traces,
            output_dir="out",
            base_name=name,
            on_warning=lambda *warning, seen=warnings: seen.append(warning),
            **source,
        )
        assert folders == [tmp_path / f"out/ui_output_{name}2"]
        assert json.loads((folders[0] / "se3_sm0_sl0_wv0.json").read_text())["num_stitched"] == 2
        assert [(path.name, "zeros" in text) for path, text in warnings] == [("a.bin", True)]


def test_the_package_installs_and_finds_the_library_by_waveprof():
    pytest.importorskip("wheel")
    shutil.copytree(ROOT / "python/rocprof_trace_decoder", "source")
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./source")
    assert Path("site/rocprof_trace_decoder/py.typed").exists()

    stream = new_stream(11)
    stream.wave(loop_kinds(1))
    Path(TRACE).write_bytes(stream.bytes())
    script = f"""
import rocprof_trace_decoder as api
code = api.CodeIndex.from_stats_csv([{write_listing(LOOP)!r}])
records = api.Decoder().parse_file({TRACE!r}, isa=code)
print(api.__file__.split("/")[-3], records.info, len(records.waves[0].instructions))
"""
    result = run(sys.executable, "-c", script, env={"PYTHONPATH": "site", "PATH": WAVEPROF.parent})
    assert result.stdout == "site [] 11\n"
