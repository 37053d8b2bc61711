"""Config files, variables and their order, seen through `avail`."""

import csv
import hashlib
import io
import random
import re
from pathlib import Path

import pytest
from support import amd, waveprof
from systems.outputs import sys_run


def settings(*files, env=None):
    env = {"ROCPROFSYS_CONFIG_FILE": ":".join(files), **(env or {})}
    text = waveprof("avail", "--csv", "--advanced", env=env).stdout
    rows = list(csv.reader(io.StringIO(text)))[1:]
    return {row[0].removeprefix("ROCPROFSYS_"): row[1] for row in rows}


def refusal(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return sys_run("-c", name, "--", "true", status=1).stderr


def test_flags_beat_the_environment_which_beats_later_and_earlier_files():
    names = ["SAMPLING_FREQ", "TRACE_DELAY", "TRACE_DURATION", "MAX_DEPTH"]
    Path("a.cfg").write_text("".join(f"ROCPROFSYS_{name} = 1\n" for name in names))
    Path("b.cfg").write_text("".join(f"ROCPROFSYS_{name} = 2\n" for name in names[:3]))
    env = {f"ROCPROFSYS_{name}": 3 for name in names[:2]}
    echo = sys_run("-v", 1, "-f", 4, "-c", "a.cfg", "b.cfg", "--", "true", env=env).stderr
    for name, value in zip(names, [4, 3, 2, 1], strict=True):
        assert f"ROCPROFSYS: ROCPROFSYS_{name}={value}\n" in echo


def test_text_config_as_people_write_it():
    Path("sub").mkdir()
    Path("sub/inner.cfg").write_text("ROCPROFSYS_MAX_DEPTH = 7")
    Path("sub/a.cfg").write_bytes(
        b"\xef\xbb\xbf# comment\r\n\r\n$RATE =\xc2\xa050\r\nROCPROFSYS_SAMPLING_FREQ=$RATE # Hz\r\n"
        b"export ROCPROFSYS_OUTPUT_PREFIX='a #b'\r\n\trocprofsys_use_sampling\tYES\r\n"
        b"ROCPROFSYS_OUTPUT_PATH = $env:WHERE/$env{USER}\r\nROCPROFSYS_USE_TIMEMORY = on\r\n"
        b"ROCPROFSYS_TIMEMORY_COMPONENTS = wall_clock, peak_rss;cpu_clock\r\n"
        b"ROCPROFSYS_CONFIG_FILE = inner.cfg\r\n"
    )
    values = settings("sub/a.cfg", env={"WHERE": "/data"})
    assert values["SAMPLING_FREQ"] == "50"
    assert values["OUTPUT_PREFIX"] == "a #b"
    assert values["USE_SAMPLING"] == "true"
    assert values["OUTPUT_PATH"] == "/data/$env{USER}"
    assert (values["PROFILE"], values["TRACE"]) == ("true", "false")
    assert values["TIMEMORY_COMPONENTS"] == "wall_clock peak_rss cpu_clock"
    assert values["MAX_DEPTH"] == "7"


def test_a_config_exports_variables_without_overriding():
    Path("a.cfg").write_text("$env:FIRST = file\n$env:SECOND = file\n")
    result = sys_run("-c", "a.cfg", "--", "sh", "-c", "echo $FIRST $SECOND", env={"FIRST": "own"})
    assert result.stdout == "own file\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.cfg", "# one\n\nROCPROFSYS_SAMPLING_FRQ = 5\n"),
        ("a.json", '{"rocprof-sys": {\n"settings": {\n"ROCPROFSYS_SAMPLING_FRQ": {"value": 5}}}}'),
        (
            "a.xml",
            "<timemory_xml>\n<settings>\n<ROCPROFSYS_SAMPLING_FRQ/></settings></timemory_xml>",
        ),
    ],
)
def test_an_unknown_key_names_file_line_and_nearest_key(name, content):
    assert re.search(
        f"{name}:3: .*_FRQ.*nearest is ROCPROFSYS_SAMPLING_FREQ\n", refusal(name, content)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nROCPROFSYS_TRACE = maybe", "bad:2: ROCPROFSYS_TRACE: expected true or false"),
        ("ROCPROFSYS_SAMPLING_FREQ = 1,5", "bad:1: ROCPROFSYS_SAMPLING_FREQ: expected a number"),
        ("ROCPROFSYS_TRACE_DELAY = -1", "from 0"),
        ("ROCPROFSYS_SAMPLING_CPUS = 4-2", "ranges such as 0-4"),
        (
            "ROCPROFSYS_TRACE_PERIODS = 1",
            "bad:1: ROCPROFSYS_TRACE_PERIODS: expected DELAY:DURATION",
        ),
        ("ROCPROFSYS_TIMEMORY_COMPONENTS = wall_clok", "did you mean wall_clock"),
        ("ROCPROFSYS_OUTPUT_PATH = $NOWHERE", "bad:1: $NOWHERE is not defined"),
        ("ROCPROFSYS_CONFIG_FILE = bad", "includes itself"),
        ("ROCPROFSYS_CONFIG_FILE = absent", "bad:1: ROCPROFSYS_CONFIG_FILE: there is no file"),
        ("$A = xx\n" + "$A = $A$A\n" * 60, "over 64 KiB"),
        ('{\n"ROCPROFSYS_TRACE" true}', "bad:2: Missing a colon"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
        ("<settings>\n<a></b>", "bad:2:"),
        ('{"ROCPROFSYS_OUTPUT_PATH": "a\\u0000"}', "zero byte"),
        ("ROCPROFSYS_ROCM_MARKER_API_OPERATIONS = a(", "bad:1:"),
        (b"\x7fELF\0\0", "not a text file"),
        ("#" * (2 << 20), "over 1 MiB"),
    ],
    ids=range(17),
)
def test_a_bad_config_is_refused_with_its_cause(content, message):
    assert message in refusal("bad", content)


def test_missing_files_and_bad_variables():
    assert "absent.cfg" in sys_run("-c", "absent.cfg", "--", "true", status=1).stderr
    result = sys_run("--", "true", env={"ROCPROFSYS_VERBOSE": "x"}, status=1)
    assert "ROCPROFSYS_VERBOSE: expected a whole number" in result.stderr
    result = sys_run("--", "true", env={"ROCPROFSYS_USE_SAMPLNG": "on"})
    assert "did you mean ROCPROFSYS_USE_SAMPLING" in result.stderr


@pytest.mark.parametrize("seed", range(4))
def test_generated_configs_read_back_the_same(seed):
    generator = random.Random(seed)
    env = {
        "ROCPROFSYS_KOKKOSP_PREFIX": "a" + "".join(generator.choices('b #$<>&"=%é', k=12)) + "z",
        "ROCPROFSYS_SAMPLING_FREQ": generator.uniform(0, 1000),
        "ROCPROFSYS_TRACE_DELAY": 10 ** -generator.randrange(13),
        "ROCPROFSYS_MAX_DEPTH": generator.randrange(10**9),
        "ROCPROFSYS_SAMPLING_CPUS": f"0-{generator.randrange(9)},12",
        "ROCPROFSYS_PROFILE": "on",
    }
    described = ["--all"] if seed % 2 else []
    waveprof(
        "avail", "-G", "new/a.cfg", "-F", "txt", "json", "xml", "--advanced", *described, env=env
    )
    for name in ["new/a.cfg", "new/a.json", "new/a.xml"]:
        assert settings(name) == {**settings(env=env), "CONFIG_FILE": name}
    assert "--force" in waveprof("avail", "-G", "new/a.cfg", status=1, input="").stderr


def test_a_runs_metadata_serves_as_a_config():
    sys_run("-f", 77, "--", "true")
    assert settings("out/metadata.json")["SAMPLING_FREQ"] == "77"


def test_output_keys_and_the_usual_file_names(tmp_path):
    env = {"ROCPROFSYS_CONFIG_FILE": "", "WHERE": tmp_path / "a"}
    prefix = "%arg1%.%tag_hash%.$cfg{SAMPLING_FREQ}/"
    flags = ["-P", "-o", "%env{WHERE}%/%tag%", prefix, "--time-format", "run%%"]
    pid = amd("rocprof-sys-run", *flags, "--", "/bin/sh", "-c", "echo $$", env=env).stdout.strip()
    folder = Path(f"a/sh/run%/-c.{hashlib.md5(b'sh').hexdigest()}.300")
    names = {file.name for file in folder.iterdir() if file.is_file()}
    assert names == {f"wall_clock-{pid}.txt", f"wall_clock-{pid}.json", f"metadata-{pid}.json"}
