import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from probing import HOST, OPTIMISED, instrument
from support import run, waveprof

ORIGINAL = HOST.read_bytes() if HOST.exists() else b""


def refusal(content, *flags):
    Path("input").write_bytes(content)
    os.chmod("input", 0o755)
    result = waveprof("instrument", *flags, "--", "./input", status=1)
    assert os.listdir() == ["input"]
    assert Path("input").read_bytes() == content
    return result.stderr


@pytest.mark.parametrize("flags", [[], ["-o", "copy"]])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#!/bin/sh\necho hello\n", "is a script"),
        (b"", "not an ELF"),
        (ORIGINAL[:18] + b"\xb7\0" + ORIGINAL[20:], "another architecture"),
        (ORIGINAL[:4] + b"\1" + ORIGINAL[5:], "another architecture"),
        (ORIGINAL[:16] + b"\1\0" + ORIGINAL[18:], "link it first"),
        (ORIGINAL[:40], "truncated"),
        (ORIGINAL[:5000], "truncated"),
        (ORIGINAL[:-1], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_refused_files(content, message, flags):
    assert message in refusal(content, *flags)


def test_a_static_program():
    assert "statically linked" in refusal(Path("/sbin/ldconfig").read_bytes())


def test_a_rewritten_file_is_not_instrumented_again():
    waveprof("instrument", "-o", "input", "--", OPTIMISED)
    assert "already instrumented" in refusal(Path("input").read_bytes(), "-o", "copy")


def test_the_original_is_never_the_output():
    shutil.copy(HOST, "program")
    os.symlink("program", "alias")
    for name in ["program", "alias", "."]:
        result = waveprof("instrument", "-o", name, "--", "./program", status=1)
        assert "is the original" in result.stderr
    os.link("program", "twin")
    waveprof("instrument", "-o", "twin", "--", "./program", status=1)
    assert Path("program").read_bytes() == ORIGINAL


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-R", "("], "--function-restrict"),
        (["--env", "NAME"], "NAME=VALUE"),
        (["-M", "coverage", "-l"], "times nothing"),
        (["-L", "other.so"], "--load"),
        (["--attach-duration-msec", "5"], "needs -p"),
    ],
)
def test_bad_flags(flags, message):
    assert message in instrument(HOST, flags=flags, status=2).stderr


def test_a_missing_program_and_a_bad_report():
    assert "cannot find nowhere" in instrument("nowhere", status=1).stderr
    Path("list.json").write_text("{}")
    assert "list.json" in instrument(HOST, flags=["--load-instr", "list.json"], status=1).stderr


def test_damaged_files_never_crash_the_planner():
    generator = random.Random(9)
    for _ in range(40):
        damaged = bytearray(ORIGINAL)
        for _ in range(30):
            damaged[generator.randrange(64, len(damaged))] = generator.choice([0, 1, 0x80, 0xFF])
        Path("input").write_bytes(damaged)
        flags = ["-l", "--coverage", "basic_block", "-o", "copy"]
        assert waveprof("instrument", *flags, "--", "./input", status=None).returncode in (0, 1)


def test_a_section_whose_end_wraps_around():
    damaged = bytearray(ORIGINAL)
    table, entry_bytes, count = struct.unpack_from("<Q10xHH", damaged, 40)
    headers = range(table, table + count * entry_bytes, entry_bytes)
    last_code = [at for at in headers if damaged[at + 8] & 4][-1]  # SHF_EXECINSTR
    struct.pack_into("<Q", damaged, last_code + 32, 2**64 - 6)
    Path("input").write_bytes(damaged)
    assert "probes in" in waveprof("instrument", "-o", "copy", "--", "./input").stderr


def test_defaults_that_a_rewritten_file_carries():
    waveprof("instrument", "--env", "COLOUR=blue", "-o", "copy", "--", "printenv")
    assert waveprof("record", "-q", "--", "./copy", "COLOUR").stdout == "blue\n"
    assert waveprof("record", "-q", "./copy", "COLOUR", env={"COLOUR": "red"}).stdout == "red\n"
    run("./copy", "COLOUR", status=1)
