"""The marker pass, from HIP source to decoded scopes. The waves are emulated; no GPU ran them."""

from pathlib import Path

import pytest
from support import by_name, run
from threadtrace.compiled import (
    build,
    clang,
    decode_wave,
    funcmap_lines,
    plugin,
    story,
    time_of,
)
from threadtrace.emulator import INPUT, WORD, Kernel, Place, Wave
from threadtrace.encoder import new_stream
from threadtrace.programs import CODE_OBJECT, decode, llvm

CHIPS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
EVERYTHING = dict(INSTRUMENT_FUNCTIONS=10, INSTRUMENT_BARRIERS=1, INSTRUMENT_MEMORY="1:0")
INPUTS = range(100, 800)
COUNTING = range(64)


def told(chip, kernel, inputs=COUNTING):
    return story(decode_wave(chip, Wave(kernel, inputs, Place())))


def phases_output(lanes):
    """What phases.hip computes from COUNTING."""

    def recursive(depth):
        below = depth and recursive(depth - 1)
        return ((below * below ^ depth) + (below >> 1 ^ depth << 4) * depth) & WORD if depth else 7

    def of_lane(x):
        if x % 2 == 0:
            return ((x * x ^ 9) + x) * x ^ (x >> 2) * (x + 5) ^ x << 1
        y = x * x ^ 21 if x < 4 else (x << 3 ^ x) + 5 if x < 9 else (x ^ 77) * (x + 3)
        return ((y * y ^ y) + 11) * y ^ (y >> 1) * (y + 7) ^ y << 2

    return [of_lane(x) + recursive(x & 3) & WORD for x in ((lane ^ 1) + 1 for lane in lanes)]


def phases_stories():
    """The compiler may put either side of the divergent branch first."""
    sides = ["many_returns { middle } for_odd { }", "for_even { }"]
    return [
        f"whole {{ load {{ vmem_load }} compute {{ first =0 {first} {second} "
        f"{'recursive { ' * 4}{'} ' * 4}}} barrier vmem_store }}"
        for first, second in (sides, sides[::-1])
    ]


def marker_times(wave):
    return [time_of(i) for i, step in enumerate(wave.steps) if step.marker is not None]


@pytest.mark.parametrize(
    "chip, level",
    [*[(chip, level) for chip in CHIPS for level in ("-O0", "-O2")], ("gfx950", "-O3")],
)
def test_from_source_to_scopes(chip, level):
    kernel = build("phases.hip", chip, level, "-g", **EVERYTHING)
    wave = Wave(kernel, COUNTING, Place(cu=1))
    assert wave.output == phases_output(wave.lanes)
    result = decode_wave(chip, wave)
    assert story(result) in phases_stories()
    markers = by_name(result.report["markers"])
    assert markers["recursive(unsigned int)"]["count"] == 4
    assert markers["whole"]["cycles"] == marker_times(wave)[-1] - marker_times(wave)[0]
    sources = {row[3]: Path(row[4]).name for row in result.file("code.json")["sqtt_funcmap"]}
    assert (sources["kernel"], sources["_Z9recursivej"]) == ("phases.hip:36", "phases.hip:30")

    elsewhere = Wave(kernel, COUNTING, Place(cu=2))
    assert (elsewhere.output, elsewhere.markers) == (wave.output, [])


@pytest.mark.parametrize("chip", ["gfx942", "gfx1010", "gfx1201"])
def test_scope_masks(chip):
    masks = dict(SCOPE_WAVE="0x200", SCOPE_SIMD="0x8", SCOPE_CU="0x1000", SCOPE_WG=2048)
    source = 'KERNEL kernel() { sqtt_marker_point("here"); }'
    kernel = build(source, chip, "-O2", **masks)
    chosen = Place(wave=9, simd=3, cu=12, workgroup=11)
    assert Wave(kernel, [], chosen).markers == [1 << 2]
    for field in Place._fields:
        other = chosen._replace(**{field: getattr(chosen, field) - 1})
        assert Wave(kernel, [], other).markers == []


def test_an_unfiltered_marker_is_one_instruction_on_rdna():
    source = """KERNEL kernel() {
      sqtt_marker_enter("a"); sqtt_marker_exit("a"); sqtt_marker_enter("b"); sqtt_marker_exit("b");
    }"""
    wave = Wave(build(source, "gfx1100", "-O2", SCOPE_CU=-1), [], Place(cu=7))
    assert [step.mnemonic for step in wave.steps] == ["s_ttracedata_imm"] * 3
    assert wave.markers == [1 << 2 | 2, 2 << 2 | 3, 1]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("chip", ["gfx950", "gfx1201"])
def test_the_programs_own_m0_is_kept(chip, level):
    wave = Wave(build("own_m0.hip", chip, level), INPUTS, Place())
    assert set(wave.output) == {1234}
    assert story(decode_wave(chip, wave)) == "between { value =100 }"


@pytest.mark.parametrize(
    "chip, options",
    [
        *[(chip, ["-O2"]) for chip in CHIPS],
        ("gfx942", ["-O0"]),
        ("gfx1201", ["-O0"]),
        ("gfx1100", ["-O2", "-mwavefrontsize64"]),
    ],
)
def test_address_traces(chip, options):
    kernel = build("addresses.hip", chip, *options, "-g", TRACE_ADDRESSES="memory,lds")
    wave = Wave(kernel, INPUTS, Place())
    sums = [INPUTS[32 * n] + INPUTS[2 * n + 32] + INPUTS[6 * n + 1] for n in range(20)]
    assert wave.output[:21] == [sums[n] + (n ^ 1) + sums[1] for n in range(20)] + [0]
    assert f"W:{kernel.wave_size}" in funcmap_lines()

    result = decode_wave(chip, wave, "--formats", "csv,json,pftrace")
    rows = {
        row["name"]: (row["lanes"], row["cache_lines"], row["stride"], row["source"][-3:])
        for row in result.report["addresses"]
    }
    assert rows == {
        "load": (20, 20, 128, ":16"),
        "buffer_load": (20, 2, 8, ":17"),
        "struct_buffer_load": (20, 4, 24, ":18"),
        "lds_store": (20, 0, 8, ":19"),
        "ds_bpermute": (20, 0, None, ":20"),
        "lds_load": (20, 0, 0, ":22"),
        "store": (20, 1, 4, ":22"),
    }
    timeline = Path(f"{result.folder}.pftrace").read_bytes()
    assert f"0:{INPUT + 128:#x} 1:{INPUT + 136:#x} ".encode() in timeline


@pytest.mark.parametrize("setting, count", [("memory", 4), ("lds", 3)])
def test_address_traces_of_one_memory(setting, count):
    wave = Wave(build("addresses.hip", "gfx942", "-O2", TRACE_ADDRESSES=setting), INPUTS, Place())
    rows = decode_wave("gfx942", wave).report["addresses"]
    assert [row["cache_lines"] == 0 for row in rows] == [setting == "lds"] * count


@pytest.mark.parametrize(
    "setting, expected",
    [
        ("2:5", "load store load load"),
        ("9:5", "load store load"),
        ("9:0", "load load store load load load"),
    ],
)
def test_groups_of_memory_operations(setting, expected):
    source = """KERNEL kernel(volatile unsigned* in, volatile unsigned* out) {
      in += LANE;
      out[0] = in[0] + in[9];
      const unsigned sum = in[18] + in[27] + in[36];
      sqtt_marker_data("sum", sum);
    }"""
    kernel = build(source, "gfx1100", "-O2", INSTRUMENT_MEMORY=setting)
    assert told("gfx1100", kernel).replace("vmem_", "") == f"{expected} sum =81"


def test_markers_do_not_change_the_loads():
    """Neighbours are still merged, and what is the same for all lanes is still a scalar load."""
    source = """KERNEL kernel(const unsigned* in, unsigned* out) {
      sqtt_marker_point("start");
      const unsigned* mine = in + (LANE << 2);
      out[LANE] = mine[0] + mine[1] + mine[2] + mine[3] + in[500];
    }"""

    kernel = build(source, "gfx942", "-O2", INSTRUMENT_MEMORY="1:0")
    loads = [
        step.mnemonic for step in Wave(kernel, INPUTS, Place()).steps if "_load" in step.mnemonic
    ]
    assert sorted(loads) == ["global_load_dwordx4", "s_load_dword", "s_load_dwordx4"]


@pytest.mark.parametrize("boundary, loads", [("none", 1), ("asm", 2), ("fence", 2), ("", 2)])
def test_boundaries(boundary, loads):
    source = """KERNEL kernel(const unsigned* in, unsigned* out) {
      const unsigned before = in[LANE];
      sqtt_marker_point("between");
      out[LANE] = before + in[LANE];
    }"""
    wave = Wave(build(source, "gfx942", "-O2", MEM_BARRIER=boundary), INPUTS, Place())
    assert wave.output[:2] == [200, 202]
    assert sum(step.mnemonic == "global_load_dword" for step in wave.steps) == loads


def test_split_barriers_and_those_in_assembly():
    source = """KERNEL kernel(const unsigned* in, unsigned* out) {
      __builtin_amdgcn_s_barrier_signal(-1);
      __builtin_amdgcn_s_barrier_wait(-1);
      __builtin_amdgcn_s_barrier_signal(-1);
      out[LANE] = 1;
      __builtin_amdgcn_s_barrier_wait(-1);
      __asm__ volatile("s_barrier_signal -1\\n s_barrier_wait -1");
    }"""
    wave = Wave(build(source, "gfx1201", "-O2", INSTRUMENT_BARRIERS=1), [], Place())
    names = iter(story(decode_wave("gfx1201", wave)).split())
    order = [
        step.mnemonic if step.marker is None else next(names)
        for step in wave.steps
        if step.marker is not None or "barrier" in step.mnemonic
    ]
    assert order == [
        *["s_barrier_signal", "barrier", "s_barrier_wait"],
        *["s_barrier_signal", "barrier_signal", "barrier_wait", "s_barrier_wait"],
        *["barrier", "s_barrier_signal", "s_barrier_wait"],
    ]


SIZES = """
DEVICE inline unsigned computes(unsigned x) { return ((x * x ^ 3) + x) * x ^ x >> 1; }
DEVICE inline unsigned loads(const unsigned* in) { return in[LANE]; }
KERNEL kernel(const unsigned* in, unsigned* out) {
  sqtt_marker_point("start");
  out[LANE] = computes(loads(in));
}"""


@pytest.mark.parametrize(
    "threshold, expected",
    [("0", ""), ("6", " computes { }"), ("7", ""), ("cost:7", " loads { }"), ("cost:14", "")],
)
def test_function_thresholds(threshold, expected):
    kernel = build(SIZES, "gfx942", "-O2", INSTRUMENT_FUNCTIONS=threshold)
    assert told("gfx942", kernel) == "start" + expected


def test_functions_are_measured_after_optimisation():
    source = """
    INLINED unsigned folds(unsigned x, unsigned n) {
      for (unsigned i = 0; i < n; ++i) x = (x * x ^ i) + (x >> 1 ^ n) * i;
      return x;
    }
    INLINED unsigned step(unsigned x) { return x * x ^ 5; }
    INLINED unsigned grows(unsigned x) { return step(step(step(step(x)))); }
    KERNEL kernel(const unsigned* in, unsigned* out) { out[LANE] = grows(folds(in[LANE], 1)); }"""
    assert told("gfx942", build(source, "gfx942", "-O2", INSTRUMENT_FUNCTIONS=7)) == "grows { }"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_scope_goes_around_a_function_that_leaves_one_open(level):
    source = """#include <waveprof/wave_markers.h>
    CALLED void open() { sqtt_marker_enter("a"); sqtt_marker_point("in"); }
    CALLED void next() { WAVEPROF_WAVE_NEXT("b"); }
    CALLED void close() { sqtt_marker_exit(7); }
    CALLED unsigned all(unsigned x) { open(); next(); close(); return x; }
    KERNEL kernel(const unsigned* in, unsigned* out) { out[LANE] = all(in[LANE]); }"""
    kernel = build(source, "gfx1100", level, INSTRUMENT_FUNCTIONS=1)
    assert told("gfx1100", kernel) == "all { a { in } b { } }"


def test_the_exits_of_two_branches_are_not_merged():
    source = """KERNEL kernel(const unsigned* in, unsigned* out) {
      if (LANE < 5) {
        sqtt_marker_enter("side");
        out[LANE] = in[LANE];
        sqtt_marker_exit("side");
      } else {
        sqtt_marker_enter("other");
        out[0] = 1;
        sqtt_marker_exit("side");
      }
    }"""
    assert told("gfx942", build(source, "gfx942", "-O2")) in (
        "side { } other { }",
        "other { } side { }",
    )


def test_recursion_that_needs_no_stack_still_needs_none():
    source = """
    DEVICE unsigned steps(unsigned n, unsigned x) { return n == 0 ? x : steps(n - 1, x * x ^ n); }
    CALLED unsigned pong(unsigned n, unsigned x);
    CALLED unsigned ping(unsigned n, unsigned x) { return pong(n, x * x ^ 5); }
    CALLED unsigned pong(unsigned n, unsigned x) { return n == 0 ? x : ping(n - 1, x ^ n); }
    KERNEL kernel(const unsigned* in, unsigned* out) { *out = ping(in[0], steps(in[0], 1)); }"""

    def calls(**options):
        kernel = build(source, "gfx942", "-O2", **options)
        return sum("s_swappc" in text for text, _ in kernel.lines.values())

    assert calls(INSTRUMENT_FUNCTIONS=1) == calls(marked=False)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("number", ["2", "in[2]"])
def test_ids_keep_clear_of_the_programs_numbers(number, level):
    kernel = build("numbers.hip", "gfx1100", level, "-DNAMED", f"-DNUMBER={number}")
    assert told("gfx1100", kernel) == "#1 { hashed { named #2 } }"
    assert Wave(kernel, COUNTING, Place(cu=2)).markers == []


def test_numbers_need_no_plugin():
    source = """KERNEL kernel(const unsigned* in) {
      sqtt_marker_enter(5); sqtt_marker_point(in[LANE]); sqtt_marker_exit(5);
    }"""
    wave = Wave(build(source, "gfx942", "-O2", marked=False), INPUTS, Place())
    rows = decode_wave("gfx942", wave).report["markers"]
    assert [row["name"] for row in rows] == ["marker 5", "marker 100"]


@pytest.mark.parametrize("marked", [False, True])
def test_the_other_headers_data(marked):
    source = """#include <waveprof/wave_markers.h>
    KERNEL kernel(const unsigned* in) { WAVEPROF_WAVE_DATA("first", in[LANE]); }"""
    assert told("gfx942", build(source, "gfx942", "-O2", marked=marked)) == "first =0"


def test_files_that_are_linked_together():
    shared = "CALLED inline unsigned shared(unsigned x) { return (x * x ^ 3) + x; }\n"
    sources = {
        "first.bc": """DEVICE unsigned elsewhere(unsigned x);
          KERNEL kernel(const unsigned* in, unsigned* out) {
            sqtt_marker_enter("first");
            out[LANE] = shared(elsewhere(in[LANE]));
            sqtt_marker_exit("first");
          }""",
        "second.bc": """DEVICE unsigned elsewhere(unsigned x) {
            sqtt_marker_data("second", x);
            return shared(x) ^ 1;
          }""",
    }
    for output, source in sources.items():
        clang(shared + source, "gfx942", "-O2", "-fgpu-rdc", output=output, INSTRUMENT_FUNCTIONS=2)
    options = ["-shared", "-plugin-opt=mcpu=gfx942", "-plugin-opt=-amdgpu-internalize-symbols"]
    run(llvm("ld.lld"), *options, *sources, "-o", CODE_OBJECT)
    assert told("gfx942", Kernel(CODE_OBJECT), INPUTS) == (
        "first { elsewhere { second =100 shared { } } shared { } }"
    )


def build_ir(path, level, **settings):
    target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", level]
    environment = {f"SQTT_{name}": value for name, value in settings.items()}
    run(
        llvm("clang"),
        *target,
        f"-fpass-plugin={plugin()}",
        path,
        "-o",
        CODE_OBJECT,
        env=environment,
    )
    return Kernel(CODE_OBJECT)


def test_bitcode_is_not_marked_twice():
    clang("phases.hip", "gfx942", "-O2", "-emit-llvm", output="once.bc", **EVERYTHING)
    assert told("gfx942", build_ir("once.bc", "-O2", **EVERYTHING)) in phases_stories()


def test_lanes_that_leave_by_different_returns_make_one_exit():
    """Clang gives a function one return, and other front ends need not."""
    Path("returns.ll").write_text("""
    define internal i32 @pick(i32 %lane) "target-cpu"="gfx942" {
      %is_low = icmp ult i32 %lane, 2
      br i1 %is_low, label %low, label %high
    low:
      ret i32 5
    high:
      ret i32 %lane
    }
    define amdgpu_kernel void @kernel(ptr %in, ptr %out) "target-cpu"="gfx942" {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %picked = call i32 @pick(i32 %lane)
      %wide = zext i32 %lane to i64
      %mine = getelementptr i32, ptr %out, i64 %wide
      store i32 %picked, ptr %mine
      ret void
    }""")
    wave = Wave(build_ir("returns.ll", "-O0", INSTRUMENT_FUNCTIONS=1), [], Place())
    assert wave.output[:4] == [5, 5, 2, 3]
    assert story(decode_wave("gfx942", wave)) == "pick { }"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_clock_samples_take_out_the_delay(level):
    source = """KERNEL kernel() {
      sqtt_marker_enter("named");
      sqtt_marker_enter(0x12345678);
      sqtt_marker_exit(0x12345678);
      sqtt_marker_exit("named");
    }"""
    kernel = build(source, "gfx1201", level, SHADER_CLOCK_BITS=12, SHADER_CLOCK_SHIFT=3)
    samples = []

    def clock(steps):
        samples.append(time_of(steps))
        return 32640 + time_of(steps)  # so that the sampled bits wrap around

    wave = Wave(kernel, [], Place(), clock)
    assert len(samples) == 3
    stream = new_stream(12, entry=kernel.entry)
    stream.start(cu=0)
    for value, delay in zip(wave.markers, [1000, 1001, 3000, 5000], strict=True):
        stream.time = samples[0] + delay
        stream.shader_data(value, cu=0)
    stream.end(cu=0)
    result = decode(stream)
    assert story(result) == f"named {{ #{0x12345678} {{ }} }}"
    # The entry has the least delay. The exit's sample may be up to 7 cycles early.
    assert by_name(result.report["markers"])["named"]["cycles"] == samples[2] - samples[0] + 7


def test_other_chips_have_no_clock_to_sample():
    kernel = build("phases.hip", "gfx1100", "-O2", SHADER_CLOCK_BITS=12, **EVERYTHING)
    assert told("gfx1100", kernel) in phases_stories()
