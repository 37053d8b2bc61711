"""The packages work far from the checkout."""

import shutil
from pathlib import Path

import pytest
from support import BUILD, run


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    return folder


@pytest.fixture
def unpacked(packages):
    run("tar", "xf", next(packages.glob("*.tar.gz")))
    return Path(shutil.move(next(Path().glob("waveprof-*")), "my tools")).resolve()


def test_demo_runs_from_a_moved_tarball_with_only_glibc(unpacked):
    assert "blur_down_by_columns" in run(unpacked / "bin" / "waveprof-demo").stderr
    for line in run("ldd", unpacked / "bin" / "waveprof").stdout.splitlines():
        is_glibc = line.split()[0].startswith(("linux-vdso", "libc.", "libm.", "/lib64/ld-"))
        assert is_glibc or str(unpacked) in line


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
