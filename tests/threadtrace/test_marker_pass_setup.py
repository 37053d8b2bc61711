"""The marker pass: what it refuses, what it leaves alone, and its build from an installation."""

from pathlib import Path

import pytest
from support import BUILD, COMPAT, run
from threadtrace.compiled import build, clang, funcmap_lines, plugin
from threadtrace.programs import CODE_OBJECT, llvm

POINTS = 'KERNEL kernel() { sqtt_marker_point("a"); sqtt_marker_point("b"); }'
DATA = 'KERNEL kernel() { sqtt_marker_data("a", 1); }'


@pytest.mark.parametrize(
    "source, settings, message",
    [
        (POINTS, {"INSTRUMENT_FUNCTIONS": "big"}, "FUNCTIONS is 'big', but must be N or cost:N"),
        (POINTS, {"INSTRUMENT_BARRIERS": "2"}, "BARRIERS is '2', but must be 0 or 1"),
        (POINTS, {"INSTRUMENT_MEMORY": "4"}, "MEMORY is '4', but must be OPERATIONS:GAP"),
        (POINTS, {"TRACE_ADDRESSES": "lds,stack"}, "must be memory, lds or memory,lds"),
        (POINTS, {"MEM_BARRIER": "wall"}, "must be none, asm or fence"),
        (POINTS, {"SCOPE_CU": "0x100000000"}, "must be a mask of 32 bits"),
        (POINTS, {"TRACE_ADDRESSES": "lds", "INSTRUMENT_MEMORY": "1:1"}, "cannot be set too"),
        (POINTS, {"SHADER_CLOCK_BITS": 30}, "is at most 29"),
        (POINTS, {"SHADER_CLOCK_BITS": 12, "SHADER_CLOCK_SHIFT": 21}, "the clock's 32 bits"),
        (POINTS, {"SHADER_CLOCK_BITS": 29, "SHADER_CLOCK_SHIFT": 0}, "there is room for 1"),
        (DATA, {"SHADER_CLOCK_BITS": 12}, "must be 0 for markers with data"),
        (
            "KERNEL kernel(char* name) { sqtt_marker_enter(name); }",
            {},
            ".hip:2:29: error: a marker",
        ),
        ('KERNEL kernel() { sqtt_marker_point("a@b"); }', {}, "name 'a@b' cannot"),
    ],
)
def test_refusals(source, settings, message):
    assert message in clang(source, "gfx1201", "-O2", "-g", status=1, **settings).stderr
    assert not Path(CODE_OBJECT).exists()


def test_names_do_not_link_without_the_plugin():
    result = clang(POINTS, "gfx942", "-O2", marked=False, status=1)
    assert "__sqtt_named_marker_point" in result.stderr


def test_another_chip_gets_a_warning_and_no_markers():
    assert "gfx1250 gets no markers" in clang(POINTS, "gfx1250", "-O2", "-Wno-error").stderr
    assert b"sqtt" not in Path(CODE_OBJECT).read_bytes()


def test_names_are_kept_letter_for_letter():
    name = 'a "b" \\ $0 %1 ${:uid} é: s_barrier'
    literal = name.replace("\\", "\\\\").replace('"', '\\"')
    source = f'KERNEL kernel() {{ sqtt_marker_point("{literal}"); }}'
    clang(source, "gfx942", "-O2", INSTRUMENT_BARRIERS=1)
    assert funcmap_lines() == ["K:kernel", f"P:1:{name}"]


def test_a_constrained_template_has_a_readable_name():
    source = """template <class T> concept Small = sizeof(T) < 8;
    template <Small T> CALLED T square(T x) { return x * x ^ x; }
    KERNEL kernel(int* x) { *x = square(*x); }"""
    clang(source, "gfx942", "-O2", "-std=c++20", INSTRUMENT_FUNCTIONS=1)
    # The symbol itself, where the system's demangler can read that.
    assert funcmap_lines()[1] in ("F:1:int square<int>(int)", "F:1:_Z6squareITk5SmalliET_S1_")


def test_code_without_markers_is_unchanged():
    disabled = ["phases.hip", "gfx942", "-O2", "-USQTT_ENABLED"]
    assert build(*disabled).lines == build(*disabled, marked=False).lines
    assert b"sqtt" not in Path(CODE_OBJECT).read_bytes()


def test_host_code_is_left_alone():
    Path("host.cpp").write_text(
        '#include "markers.hpp"\nint main() { sqtt_marker_enter("a"); sqtt_marker_exit(1); }'
    )
    options = ["-DSQTT_ENABLED=1", f"-I{COMPAT}/include/rocprof_trace_decoder/cxx"]
    environment = {"SQTT_INSTRUMENT_FUNCTIONS": 1}
    run(llvm("clang"), *options, f"-fpass-plugin={plugin()}", "host.cpp", env=environment)
    run("./a.out")


def test_the_installed_source_is_a_whole_project():
    """It is only preprocessed, since waveprof's own build has compiled the same files."""
    plugin()
    for part in "marker_pass", "threadtrace":
        run("cmake", "--install", BUILD / "src" / part, "--prefix", "prefix")
    assert Path("prefix/lib/waveprof/compat/include/rocprof_trace_decoder/cxx/markers.hpp").exists()
    configure = ["cmake", "-G", "Unix Makefiles", "-S", "prefix/share/waveprof/marker-pass", "-Bb"]
    result = run(*configure, "-DWAVEPROF_HIP_COMPILER=g++", status=1)
    assert "no Clang was found" in result.stderr
    run(*configure, f"-DWAVEPROF_HIP_COMPILER={llvm('clang')}")
    run("make", "-C", "b", "unity.i")
