"""pip installs the checkout as a wheel, into a new environment."""

import base64
import csv
import hashlib
import os
import sys
import zipfile
from pathlib import Path

import pytest
from support import BUILD, COMPAT, FIXTURES, ROOT, by_name, run, summary

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
TRAIN = """
import waveprof
@waveprof.profile
def step(): pass
with waveprof.region("training"):
    step()
print(waveprof.__file__)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-index", f"--config-settings=built={BUILD}", "-w", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my env"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(*PIP, "--python", folder / "bin" / "python", "install", "--no-index", wheel)
    return folder


@pytest.fixture
def activated(environment, monkeypatch):
    monkeypatch.setenv("PATH", f"{environment / 'bin'}:/usr/bin:/bin")
    Path("train.py").write_text(TRAIN)


def test_the_command_is_the_program_itself(environment):
    assert (environment / "bin" / "waveprof").read_bytes()[:4] == b"\x7fELF"


def test_a_program_is_recorded_and_read(activated, environment):
    recorded = run("waveprof", "record", "--", "python", "train.py")
    assert recorded.stdout.startswith(str(environment)) and "site-packages" in recorded.stdout
    assert "Nothing was lost" in recorded.stderr
    source = "import waveprof; print(waveprof.open('waveprof-python').table('spans')[0]['name'])"
    assert run("python", "-c", source).stdout == "training\n"


@pytest.mark.parametrize("flags", [[], ["--python-marked"]])
def test_marked_functions_are_traced_without_the_packages_own(activated, flags):
    run("waveprof", "record", "-d", "out", *flags, "--", "python", "train.py")
    assert list(by_name(summary("out")["calls"])) == ["step"]


def test_amds_names_work_without_links(environment):
    compat = environment / "lib" / "waveprof" / "compat"
    # The marker pass must match the user's compiler, so it comes as source.
    assert (environment / "share" / "waveprof" / "marker-pass" / "CMakeLists.txt").exists()
    for folder in "bin", "lib":
        missing = {*os.listdir(COMPAT / folder)} - {*os.listdir(compat / folder)}
        assert missing <= {"libsqttinstrumentpass.so"}
    capture = FIXTURES / "release-0.1" / "gpu"
    ours, built = (
        run(each / "bin" / "rocpd", "summary", "-i", capture) for each in (compat, COMPAT)
    )
    assert ours.stdout == built.stdout != ""


def test_it_has_types_a_skill_and_a_true_record(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        record = next(name for name in names if name.endswith("/RECORD"))
        listed = {
            name: digest
            for name, digest, _ in csv.reader(archive.read(record).decode().splitlines())
        }
        assert sorted(listed) == sorted(names)
        for name in set(names) - {record}:
            digest = base64.urlsafe_b64encode(hashlib.sha256(archive.read(name)).digest())
            assert listed[name] == "sha256=" + digest.decode().rstrip("=")
    assert "waveprof/py.typed" in names
    assert any(name.endswith("share/waveprof/skills/waveprof/SKILL.md") for name in names)


def test_the_notice_is_with_the_metadata_and_the_manual(environment):
    installed = {path.parent.name: path.read_text() for path in environment.rglob("NOTICE")}
    assert sorted(Path(folder).suffix for folder in installed) == ["", ".dist-info"]
    assert set(installed.values()) == {(ROOT / "NOTICE").read_text()}


def test_a_wheel_from_source_is_not_fit_for_other_machines(wheel):
    assert wheel.name.endswith("-py3-none-linux_x86_64.whl")
    faults = run(ROOT / "scripts" / "check-package", wheel, status=1).stderr
    assert "libwaveprof.so would load libsqlite3.so.0 into Python" in faults
