"""The packages work far from the checkout."""

import re
import shutil
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, ROOT, run, waveprof


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    return folder


@pytest.fixture
def unpacked(packages):
    run("tar", "xf", next(packages.glob("*.tar.gz")))
    return Path(shutil.move(next(Path().glob("waveprof-*")), "my tools")).resolve()


def test_demo_runs_from_a_moved_tarball(unpacked):
    assert "blur_down_by_columns" in run(unpacked / "bin" / "waveprof-demo").stderr


def test_tarball_needs_only_the_glibc_that_the_deb_names(packages):
    depends = run("dpkg-deb", "--field", next(packages.glob("*.deb")), "Depends").stdout
    glibc = re.fullmatch(r"libc6 \(>= (2\.\d+)\)\n", depends)[1]
    tarball = next(packages.glob("*.tar.gz"))
    faults = run(ROOT / "scripts" / "check-package", tarball, "--glibc", glibc, status=None).stderr
    has_cuda = (BUILD / "lib" / "waveprof" / "libwaveprof-cuda.so").exists()
    assert faults == ("" if has_cuda else "libwaveprof-cuda.so is missing\n")


def test_deb_holds_a_working_command(packages):
    run("dpkg-deb", "--extract", next(packages.glob("*.deb")), "root")
    assert "Nothing was lost" in run("root/usr/bin/waveprof", "record", "true").stderr


def test_find_package_gives_roctx(unpacked):
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\n"
        "project(user C)\n"
        "find_package(waveprof 0.1 REQUIRED)\n"
        "add_executable(user user.c)\n"
        "target_link_libraries(user waveprof::roctx)\n"
    )
    Path("user.c").write_text(
        '#include <rocprofiler-sdk-roctx/roctx.h>\nint main(void) { roctxMark("from a user"); }\n'
    )
    run("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={unpacked}")
    run("cmake", "--build", "out")
    assert "from a user" in run(unpacked / "bin" / "waveprof", "record", "out/user").stderr


def test_the_notice_is_in_the_tarball_and_the_deb(packages, unpacked):
    run("dpkg-deb", "--extract", next(packages.glob("*.deb")), "root")
    for prefix in unpacked, Path("root/usr"):
        notice = (prefix / "share" / "doc" / "waveprof" / "NOTICE").read_text()
        assert "Advanced Micro Devices, Inc." in notice and "Permission is hereby granted" in notice


def test_a_report_has_the_notice_of_the_library_in_it(unpacked):
    waveprof("report", FIXTURES / "release-0.1" / "gpu", "-o", "report.html")
    notice = unpacked / "share" / "doc" / "waveprof" / "licences" / "d3"
    assert notice.read_text() in Path("report.html").read_text()


def test_the_notices_of_libraries_come_along(unpacked):
    notices = unpacked / "share" / "doc" / "waveprof" / "licences"
    assert "Permission to use" in (notices / "d3").read_text()
    if (unpacked / "lib" / "waveprof" / "libwaveprof-cuda.so").exists():
        assert "U.S. Government End Users" in (notices / "cupti").read_text()
    for library in "libelf-dev", "libzydis-dev":
        debians = Path("/usr/share/doc", library, "copyright")
        assert not debians.exists() or (notices / library).read_bytes() == debians.read_bytes()
