"""What `decode` prints, and att_tool's names and defaults."""

import bz2
import gzip
import json
import lzma
import shutil
from pathlib import Path

import pytest
from support import COMPAT, amd, run, waveprof
from threadtrace.encoder import GENERATIONS, new_stream
from threadtrace.programs import LOOP, TRACE, decode, loop_kinds, write_listing

LIBRARY = COMPAT / "lib" / "librocprof-trace-decoder.so"


def slow_loop(generation=9):
    stream = new_stream(generation)
    stream.start()
    for kind in loop_kinds(3).split():
        stream.run([kind])
        stream.time += 400 if kind == "lds" else 0
    stream.shader_data(42)
    stream.finish()
    return stream.bytes()


def test_by_default_it_prints_and_writes_nothing(tmp_path):
    Path(TRACE).write_bytes(slow_loop())
    result = waveprof("decode", TRACE, "--isa", write_listing(LOOP), "--top", 3)
    assert result.stderr == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == [TRACE, "isa.csv"]
    hottest, waits = result.stdout.split("Hottest instructions (3 of 11")[1].split(
        "Waits for memory"
    )
    assert hottest.splitlines()[2].split()[1:4] == ["3", "1,224", "1,224"]
    assert hottest.splitlines()[2].endswith("s_waitcnt vmcnt(0) lgkmcnt(0)")
    assert "global_load_dword" in waits.splitlines()[2] and "ds_read_b32" in waits.splitlines()[3]


def test_text_from_a_listing_cannot_drive_the_terminal():
    Path(TRACE).write_bytes(slow_loop())
    listing = write_listing([f"{text} \x1b[2J" if text[0] == "v" else text for text in LOOP])
    assert "\x1b" not in waveprof("decode", TRACE, "--isa", listing).stdout


def test_a_second_run_leaves_no_waves_of_the_first():
    assert len(decode(slow_loop(), LOOP).waves) == 1
    assert decode(new_stream(9), LOOP).waves == []


def test_compressed_streams_and_other_names():
    Path("in").mkdir()
    Path("in/first.att.gz").write_bytes(gzip.compress(slow_loop()))
    Path("in/second.att").write_bytes(slow_loop())
    Path("in/kernel_v4_se7.att").write_bytes(slow_loop())
    result = waveprof("decode", "in", "--isa", write_listing(LOOP), "--json", "--formats", "csv")
    dispatches = json.loads(result.stdout)["dispatches"]
    assert [(one["dispatch"], one["traced_waves"]) for one in dispatches] == [(1, 2), (4, 1)]
    assert not list(Path().glob("ui_output*")) and len(list(Path().glob("stats_*.csv"))) == 2


def test_a_stream_that_cannot_be_unpacked_is_not_passed_over():
    Path(TRACE).write_bytes(slow_loop())
    Path(TRACE + ".gz").write_bytes(gzip.compress(slow_loop()))
    Path(TRACE + ".xz").write_bytes(lzma.compress(slow_loop()))
    Path(TRACE + ".bz2").write_bytes(bz2.compress(slow_loop()))
    assert "1 shader engine" in waveprof("decode", ".", "--isa", write_listing(LOOP)).stdout
    Path(TRACE + ".bz2").rename("7_3_shader_engine_1_1.att.bz2")
    assert "engine_1_1.att.bz2 is compressed" in waveprof("decode", ".", status=1).stderr


def test_a_trace_without_its_code_says_what_to_pass():
    Path(TRACE).write_bytes(slow_loop())
    result = waveprof("decode", TRACE)
    assert "--isa" in result.stderr
    assert "the kernel at 0x100 in code object 1" in result.stdout
    assert "ran 25 instructions, and none could be placed" in " ".join(result.stdout.split())


@pytest.mark.parametrize("generation", GENERATIONS)
def test_att_tool_with_any_library(generation, tmp_path):
    Path("data").mkdir()
    Path("data", TRACE).write_bytes(slow_loop(generation))
    # A copy is not known to be ours, so it is loaded and called.
    shutil.copy(LIBRARY, "other.so")
    outputs = []
    for name, library in ("own", LIBRARY), ("other", "other.so"):
        result = amd(
            "att_tool", "--lib", library, "--base-name", name, "data", "--isa", write_listing(LOOP)
        )
        folder = tmp_path / f"data/ui_output_{name}1"
        assert (result.stdout, result.stderr) == (f"{folder}\n", "")
        files = {path.name: path.read_text() for path in folder.iterdir()}
        outputs.append((files, Path(f"data/stats_{folder.name}.csv").read_text()))
    assert outputs[0] == outputs[1]
    assert "se0_sm0_sl0_wv0.json" in outputs[0][0]
    assert "lacks" in amd("att_tool", "--lib", "libm.so.6", "data", status=1).stderr


def test_att_tool_warnings_can_be_suppressed(tmp_path):
    Path(TRACE).write_bytes(slow_loop()[:-80])
    arguments = ["att_tool", TRACE, "--isa", write_listing(LOOP)]
    assert "warning" in amd(*arguments).stderr
    result = amd(*arguments, env={"ATT_SUPPRESS_WARNING": 1})
    assert (result.stdout, result.stderr) == (f"{tmp_path}/ui_output_{tmp_path.name}1\n", "")
    assert "--base-name" in amd("att_tool", "--help").stdout


def test_perfetto_export(shared_data):
    Path(TRACE).write_bytes(slow_loop())
    waveprof("decode", TRACE, "--isa", write_listing(LOOP), "--formats", "pftrace")
    (trace,) = Path().glob("*.pftrace")
    query = """select slice.name || '|' || track.name || '|' || count(*) || '|' || sum(dur)
               from slice join track on track.id = track_id where category in ('wave', 'IMMED')
               group by slice.name order by sum(dur)"""
    errors = "select name from stats where severity != 'info' and value > 0"
    result = run(shared_data.parent / "tools/perfetto-sql", trace, query, errors)
    assert result.stdout.strip().splitlines() == [
        "s_waitcnt lgkmcnt(0)|SIMD 0 slot 00 instructions|1|8",
        "s_waitcnt vmcnt(0) lgkmcnt(0)|SIMD 0 slot 00 instructions|3|1224",
        "1 / 0x100|SIMD 0 slot 00 waves|1|1408",
    ]
