"""scripts/check-package, on tiny stand-ins for waveprof's files."""

from pathlib import Path

import pytest
from support import ROOT, run

CHECK = ROOT / "scripts" / "check-package"


def compile_into(name, source="int nothing;", *options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    run("cc", "-shared", "-fPIC", "-o", name, "-x", "c", "-", "-x", "none", *options, input=source)


def check(*options, status):
    run("tar", "czf", "package.tar.gz", "package")
    result = run(CHECK, "package.tar.gz", *options, status=status)
    return result.stdout + result.stderr


@pytest.fixture(autouse=True)
def sound_package(in_empty_folder):
    compile_into("package/bin/waveprof", "int statx(); int f() { return statx(); }")
    for name in ("agent", "cuda", "operators", "rocm"):
        compile_into(f"package/lib/libwaveprof-{name}.so")


def test_the_highest_symbol_version_is_read_from_every_file():
    assert "5 ELF files need only glibc; the highest symbol version is 2.28" in check(status=0)
    compile_into("package/lib/deep/new.so", "int gettid(void); int f() { return gettid(); }")
    assert check(status=1) == "package/lib/deep/new.so needs glibc 2.30\n"
    check("--glibc", "2.30", status=0)


def test_a_library_must_be_where_its_user_looks():
    compile_into("package/lib/libextra.so", "int extra;")
    user = ("package/bin/user", "extern int extra; int f() { return extra; }")
    compile_into(*user, "-Lpackage/lib", "-lextra", "-Wl,-rpath,$ORIGIN/../lib")
    check(status=0)
    compile_into(*user, "-Lpackage/lib", "-lextra", "-Wl,-rpath,/opt/build")
    assert check(status=1).splitlines() == [
        "package/bin/user looks for libraries in /opt/build",
        "package/bin/user needs libextra.so, which is not in the package",
    ]


def test_the_cuda_collector_must_be_there():
    Path("package/lib/libwaveprof-cuda.so").unlink()
    assert check(status=1) == "libwaveprof-cuda.so is missing\n"
