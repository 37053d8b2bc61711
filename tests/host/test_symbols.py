"""Addresses become functions, inlined calls and lines."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support import PROGRAMS, by_name, run, summary, waveprof

SOURCE = Path(__file__).with_name("inlines.cpp")
HOT_LINE = 1 + next(i for i, line in enumerate(SOURCE.open()) if "the hot line" in line)
INNERMOST = "shapes::Grid<double>::innermost(double)"
OUTER = "shapes::outer(double)"


@pytest.fixture
def program():
    return shutil.copy(PROGRAMS / "host-inlines", "./program")


def functions(*command, env=None):
    waveprof("record", "-q", "-d", "capture", "--", *command, env=env)
    return by_name(summary("capture")["functions"])


def assert_fully_resolved(found):
    assert found[INNERMOST]["hottest_line"].endswith(f"/inlines.cpp:{HOT_LINE}")
    chain = [INNERMOST, "shapes::Grid<double>::middle(double)", OUTER]
    counts = [found[name]["total_samples"] for name in chain]
    assert 100 < counts[0] <= counts[1] <= counts[2]


def test_inlined_calls_are_demangled_and_have_lines(program):
    assert_fully_resolved(functions(program))


@pytest.mark.parametrize(
    "flags",
    [
        ["g++", "-gdwarf-4", "-no-pie", "-gz", "-Wl,--build-id=none"],
        ["g++", "-g", "-gsplit-dwarf"],
        ["g++", "-g", "-flto", "-Wl,-z,noseparate-code"],
        ["clang++", "-g"],
    ],
    ids=" ".join,
)
def test_other_ways_to_build(flags):
    if shutil.which(flags[0]) is None:
        pytest.skip(f"{flags[0]} is not installed")
    run(*flags, "-O2", SOURCE, "-o", "built")
    assert_fully_resolved(functions("./built"))


def test_a_path_with_blanks_and_accents(program):
    os.mkdir("my prögrams")
    assert_fully_resolved(functions(shutil.move(program, "my prögrams/a b")))


def test_without_dwarf_there_are_still_functions(program):
    run("strip", "--strip-debug", program)
    assert functions(program)[OUTER]["self_samples"] > 100


def test_a_stripped_function_is_named_by_its_start(program):
    start = re.search(r"0*(\w+) T shapes::outer", run("nm", "-C", program).stdout)[1]
    run("strip", program)
    found = functions(program)
    assert found[f"program+0x{start}"]["self_samples"] > 100
    assert found["__libc_start_main"]["total_samples"] > 100


@pytest.mark.parametrize("keep_build_id", [True, False])
def test_a_debug_file_is_found_by_its_link(program, keep_build_id):
    if not keep_build_id:
        run("objcopy", "--remove-section=.note.gnu.build-id", program)
    run("objcopy", "--only-keep-debug", program, "program.dbg")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.dbg", program)
    assert_fully_resolved(functions(program))


def test_a_debug_file_is_found_by_build_id_even_when_the_program_is_gone(program):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    folder = Path("debug/.build-id", build_id[:2])
    folder.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, folder / f"{build_id[2:]}.debug")
    env = {"WAVEPROF_DEBUG_PATH": "/nowhere:debug"}
    assert_fully_resolved(functions("sh", "-c", "./program; rm program", env=env))


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (f"cp {PROGRAMS}/host-stacks program", "has changed since it was recorded"),
        ("rm program", "No such file"),
        ("echo text > program", "is not an ELF file"),
    ],
)
def test_a_program_that_changed_gives_no_wrong_names(program, change, note):
    found = functions("sh", "-c", f"./program; {change}")
    assert found["program"]["self_samples"] > 100
    assert any(note in text and "program" in text for text in summary("capture")["notes"])


def test_a_finished_capture_needs_no_binaries(program):
    waveprof("record", "-q", "-d", "capture", "--", program)
    os.remove(program)
    assert_fully_resolved(by_name(summary("capture")["functions"]))


@pytest.mark.parametrize(
    "section", [".eh_frame", ".eh_frame_hdr", ".symtab", ".debug_info", ".debug_line"]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_damaged_tables_harm_neither_the_program_nor_the_recording(program, section, seed):
    row = rf"\{section} +\w+ +\w+ (\w+) (\w+)"
    offset, size = (
        int(n, 16) for n in re.search(row, run("readelf", "-SW", program).stdout).groups()
    )
    image = bytearray(Path(program).read_bytes())
    chance = random.Random(seed)
    for _ in range(size // 12):
        image[offset + chance.randrange(size)] = chance.randrange(256)
    Path(program).write_bytes(image)
    assert sum(row["self_samples"] for row in functions(program).values()) > 100


def test_call_frames_without_their_index(program):
    row = r"\.eh_frame_hdr +\w+ +\w+ (\w+)"
    offset = int(re.search(row, run("readelf", "-SW", program).stdout)[1], 16)
    image = bytearray(Path(program).read_bytes())
    image[offset + 2 : offset + 4] = b"\xff\xff"  # no count and no table, as in libnvrtc
    Path(program).write_bytes(image)
    found = functions(program)
    assert found["__libc_start_main"]["total_samples"] >= found[OUTER]["total_samples"] > 100


def test_a_program_whose_headers_were_moved(program):
    waveprof("instrument", "-o", "rewritten", "--", program)
    assert_fully_resolved(functions("./rewritten"))
