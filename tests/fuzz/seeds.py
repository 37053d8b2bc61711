"""The fuzzer's targets. Each yields its first cases, as (command, files by name).

They are made in the current folder, with the ordinary build.
"""

import contextlib
import io
import json
import lzma
import re
import sqlite3
import struct
from pathlib import Path

from support import PROGRAMS, ROOT, amd, run, waveprof
from threadtrace.encoder import GENERATIONS, new_stream
from threadtrace.test_sanitized import eventful_stream

from formats import amd_files, other_files, xplane_files
from threadtrace import programs

SHARED = ROOT.parent / "shared/data"
EXAMPLES = ROOT / "tests/fixtures/examples"
CUDA = ROOT / "tests/cuda/recordings"
MOST_BYTES = 300_000

EXPORTS = "pftrace", "csv", "json", "otf2", "folded", "rocpd", "parquet"
# What a reader accepts goes on through the analyses and the writers.
READERS = [
    "summary in --no-mpi",
    "summary in --no-mpi --json --domain-summary --summary-by-rank --start 10% --end 90%",
    "report in --json",
    "report in -o out.html",
    "diff in in",
    *(f"convert in -d out -f {name}" for name in EXPORTS),
]

NVDISASM_OUTPUT = b""".section .text._Z5triadPf,"ax",@progbits
//## File "/home/me/triad.cu", line 24
/*0010*/ @!P0 LDC R6, c[0x0][0x218] ;
"""


def content_of(path, rows=12):
    """Less what only makes a case slow: further rows, free pages, unused buffer."""
    content = path.read_bytes()
    if path.suffix == ".csv":
        return b"".join(content.splitlines(keepends=True)[: rows + 1])
    if path.suffix == ".db":
        return small_database(content, rows)
    if path.suffix in (".head", ".live"):
        return content[: len(content.rstrip(b"\0")) // 8 * 8 + 64]
    return content


def small_database(content, rows):
    copy = Path("small.db")
    copy.write_bytes(content)
    with contextlib.closing(sqlite3.connect(copy, isolation_level=None)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (name,) in names:
            if "string" not in name:
                last = f"SELECT rowid FROM `{name}` LIMIT 1 OFFSET {rows}"
                database.execute(f"DELETE FROM `{name}` WHERE rowid >= ({last})")
        for (name,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT LIKE 'rocpd_%'"
        ).fetchall():
            database.execute(f"DROP VIEW `{name}`")
        database.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM")
    return copy.read_bytes()


def files_of(source, pattern="**/*", rows=12):
    """A folder's files, or one file, as the folder "in"."""
    source = Path(source)
    if source.is_file():
        return {f"in/{source.name}": content_of(source, rows)}
    paths = [path for path in sorted(source.glob(pattern)) if path.is_file()]
    return {f"in/{path.relative_to(source)}": content_of(path, rows) for path in paths}


def in_turn(commands, inputs, each=3):
    for index, files in enumerate(inputs):
        for turn in range(index * each, (index + 1) * each):
            yield commands[turn % len(commands)], files


def constructed_runs():
    for seed in range(4):
        for name, rows in amd_files.random_run(seed, count=4).items():
            amd_files.write_csv(f"run{seed}/7_{name}.csv", rows)
        yield Path(f"run{seed}")


def converted(extension, format):
    for source in [*constructed_runs(), CUDA / "timeline", CUDA / "pc-samples"]:
        waveprof("convert", source, "-f", format, "-d", format, "-o", source.name)
        yield Path(format, f"{source.name}_results.{extension}")


def raw_recordings():
    """The program kills its launcher, and so the parts stay raw."""
    scenarios, rows = PROGRAMS / "scenarios", PROGRAMS / "gpu-rows"
    commands = [f"{scenarios} api", f"{scenarios} timed", f"{scenarios} many 4500", f"{rows} 3"]
    for index, command in enumerate([*commands, "/usr/bin/python3 -c 'sum(range(10**6))'"]):
        folder = Path(f"raw{index}")
        waveprof("record", "-d", folder, "--", "sh", "-c", f"{command}; kill -9 $PPID", status=-9)
        yield folder


def raw_captures():
    sampled = {**files_of(CUDA / "pc-samples-raw"), "nvdisasm.txt": NVDISASM_OUTPUT}
    yield from in_turn(READERS, [*map(files_of, raw_recordings()), sampled], each=6)


def finished_captures():
    waveprof("record", "-d", "host", "--", PROGRAMS / "scenarios", "timed")
    waveprof("record", "-d", "rows", "--", PROGRAMS / "gpu-rows", 3)
    folders = {path.parent for path in [*EXAMPLES.glob("*/*.part"), *CUDA.glob("*/*.part")]}
    inputs = [files_of(folder) for folder in [*sorted(folders), "host", "rows"]]
    yield from in_turn(READERS, [files for files in inputs if size_of(files) < 20_000])


def recordings(area, *names):
    return [files_of(ROOT / "tests" / area / "recordings" / name) for name in names]


def hung_jobs():
    commands = ["stacks in", "stacks in --json", *READERS[1:4], "convert in -d out -f parquet"]
    names = "absent", "kernel", "kernel-in-graph", "loader", "spawned", "times-out"
    yield from in_turn(commands, recordings("hangs", *names), each=len(commands))


def model_captures():
    """The smallest with memory events, counters over time, operators, steps and waits."""
    commands = [
        *READERS,
        "whatif in --kernel e=2 --no-launch-cost",
        "whatif in --on-gpu B200 --overlap-communication --json",
    ]
    inputs = [
        *recordings("memory", "c_leak", "c_pool_leak", "c_too_large", "fragmented", "graphs"),
        *recordings("models", "lightgcn_optimizer", "bert_precision"),
        *recordings("cuda", "blas", "blocked-gil", "labels-paused", "limits-graph", "monitored"),
        files_of(EXAMPLES / "page_migration-fixed"),
    ]
    yield from in_turn(commands, inputs, each=5)


def csv_files():
    real = [*SHARED.glob("rocprofv3/*/"), *SHARED.glob("rocprofv3/manual_samples/*.csv")]
    inputs = [files_of(source, "*.csv", rows=4) for source in [*constructed_runs(), *sorted(real)]]
    yield from in_turn(READERS, inputs)
    for files in inputs:
        if any("counter" in name for name in files):
            yield "pivot in -o out.csv", files


def torch_trace():
    launch = {"device": 0, "stream": 7, "correlation": 5, "grid": [4, 2, 1], "block": [128, 1, 1]}
    events = [
        ("X", "user_annotation", "step", {}),
        ("X", "cpu_op", "aten::mm", {"Input Dims": [[2, 3], []]}),
        ("X", "cuda_runtime", "cudaLaunchKernel", {"correlation": 5}),
        ("X", "kernel", "gemm", {**launch, "registers per thread": 32, "shared memory": 64}),
        ("X", "gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", {**launch, "bytes": 64}),
        ("i", "cpu_instant_event", "[memory]", {"Device Id": 0, "Total Allocated": 512}),
        ("M", "", "thread_name", {"name": "main"}),
    ]
    return {
        "deviceProperties": [{"id": 0, "name": "NVIDIA H100", "numSms": 132, "warpSize": 32}],
        "distributedInfo": {"rank": 1},
        "baseTimeNanoseconds": 10**18,
        "traceEvents": [
            dict(ph=phase, cat=kind, name=name, pid=4, tid=4, ts=at + 0.5, dur=20 - at, args=args)
            for at, (phase, kind, name, args) in enumerate(events)
        ],
    }


def joined_torch_traces():
    for marks in (
        lambda rank, event: {"pid": 4 + rank},
        lambda rank, event: {"pid": f"[TP0{rank}] 4"},
        lambda rank, event: {"args": {**event["args"], "rank": rank, "pid_raw": 4}},
    ):
        trace = torch_trace()
        events = trace["traceEvents"]
        trace["traceEvents"] = [{**it, **marks(rank, it)} for rank in range(2) for it in events]
        yield trace


def json_files():
    inputs = [files_of(path) for path in converted("json", "json")]
    inputs += [files_of(path) for path in SHARED.glob("rocprofv3/*/*excerpt.json")]
    inputs += [{"in/trace.json": json.dumps(torch_trace()).encode()}] * 3
    inputs += [{"in/trace.json": json.dumps(trace).encode()} for trace in joined_torch_traces()]
    yield from in_turn(READERS, inputs, each=4)


def databases():
    for packed in SHARED.glob("rocprofv3/*/*.db.xz"):
        Path("legacy.db").write_bytes(lzma.decompress(packed.read_bytes()))
    paths = [*converted("db", "rocpd"), *SHARED.glob("rocprofv3/*/*.db"), *Path().glob("legacy.db")]
    commands = [*READERS, "merge in -d out", "query in -q VALUES(1)"]
    yield from in_turn(commands, map(files_of, paths), each=4)
    amd("rocpd", "package", "-i", paths[0], "-d", "package.rpdb", "--consolidate", "--copy")
    yield READERS[0], files_of("package.rpdb")


def other_databases():
    """Their names end in .db, by which the mutations know a database."""
    constructed = (
        other_files.small_nsys_export(),
        other_files.small_rpd(2),
        other_files.small_rpd(3),
    )
    paths = [tables.write(f"{index}.db") for index, tables in enumerate(constructed)]
    paths.append(other_files.nsys_export_with_other_tables().write("other.db"))
    yield from in_turn(READERS, map(files_of, paths), each=len(READERS))


def xplanes():
    spaces = [xplane_files.small_tensorflow_space()]
    for path in sorted(ROOT.glob("tests/formats/recordings/*.xplane.pb.xz")):
        spaces.append(space := xplane_files.Space.FromString(lzma.decompress(path.read_bytes())))
        for line in (line for plane in space.planes for line in plane.lines):
            del line.events[60:]
    inputs = [{"in/a.xplane.pb": space.SerializeToString()} for space in spaces]
    yield from in_turn(READERS, inputs, each=len(READERS))


def workloads():
    commands = [
        "analyze -p in --list-stats",
        "analyze -p in -b 2",
        "analyze -p in",
        "analyze -p in -b 0 -k 0 --averaging per-dispatch --output-format cells",
        "analyze -p in --roofline --roofline-svg out.svg",
        "analyze -p in -p in -b 0 1",
        "report in -o out.html",
    ]
    folders = [path.parent for path in sorted(ROOT.glob("tests/**/sysinfo.csv"))]
    for index, folder in enumerate([*folders, *sorted(SHARED.glob("compute/*/workload"))]):
        files = files_of(folder, "*", rows=150 if any(folder.glob("results_*")) else 4)
        yield from ((commands[0], files), (commands[1 + index % (len(commands) - 1)], files))


def metric_files():
    workload = files_of(CUDA / "multiplexed")
    for family, chip in ("nvidia", "sm_90"), ("cdna", "gfx942"), ("rdna", "gfx1151"):
        for path in sorted(ROOT.glob(f"metrics/{family}/*.yaml")):
            files = {"mine.yaml": path.read_bytes()}
            yield f"analyze --metrics-file mine.yaml --list-metrics {chip}", files
            if family == "nvidia":
                yield "analyze --metrics-file mine.yaml -a -p in", {**files, **workload}
            for formula in re.findall(rb"formula: (\S.*)", files["mine.yaml"])[:8]:
                yield "parse-formula text", {"text": formula}


DECODERS = [
    "decode in --json --hidden-latency",
    "decode in",
    "decode in -d out --formats csv,json,pftrace",
    "report in -o out.html",
]


def thread_traces():
    inputs = []
    for generation in GENERATIONS:
        stream = new_stream(generation)
        stream.wave(programs.loop_kinds(5))
        for content in stream.bytes(), eventful_stream(generation, programs.ENTRY):
            listing = files_of(programs.write_listing(programs.LOOP))
            inputs.append({f"in/{programs.TRACE}": content, **listing})
    for case in sorted(SHARED.glob("att/gfx*")):
        listing = next(filter(Path.exists, [case / "isa.csv", case / "expected/vendor/stats.csv"]))
        for path in sorted(case.glob("*.att"), key=lambda path: -path.stat().st_size)[:1]:
            files = {f"in/{path.name}": path.read_bytes()[:8000]}
            inputs.append({**files, "in/isa.csv": content_of(listing, rows=60)})
    yield from in_turn([f"{command} --isa in/isa.csv" for command in DECODERS], inputs)


def code_objects():
    names = "U:1:scope", "P:2:point", "R:2:extra_payload_count=1", "M:shader_clock_bits=10"
    kernel = ["top:", "v_nop", "ds_nop", "s_waitcnt lgkmcnt(0)", "s_cbranch_scc1 top", "s_endpgm"]
    source = programs.function("kernel", kernel) + programs.funcmap(*names)
    chips = "gfx90a", "gfx1030", "gfx1100", "gfx1200"
    for generation, chip in zip(GENERATIONS, chips, strict=True):
        entry = programs.assemble(chip, source)["kernel"]
        Path(programs.TRACE).write_bytes(eventful_stream(generation, entry)[:600])
        stream, code = files_of(programs.TRACE), files_of(programs.CODE_OBJECT)
        yield "decode in -d out", code
        yield from ((command, {**stream, **code}) for command in DECODERS)
        waveprof("decode", programs.TRACE, programs.CODE_OBJECT, "-d", chip)
        for listing in [*Path(chip).glob("*/code.json"), *Path(chip).glob("stats_*.csv")]:
            name = f"listing{listing.suffix}"
            yield f"{DECODERS[2]} --isa {name}", {**stream, name: listing.read_bytes()}


def host_binaries():
    small = ["-g", "-Wl,-z,noseparate-code,-z,max-page-size=4096", "-w"]
    sources = ROOT / "tests/probes"
    builds = {
        "library": ["cc", "-O2", "-shared", "-fPIC", sources / "plugin.c"],
        "fixed": ["cc", "-O0", "-no-pie", "-gdwarf-4", sources / "server.c"],
        "inlines": ["c++", "-O2", ROOT / "tests/host/inlines.cpp", "-g1"],
    }
    for name, (compiler, *flags) in builds.items():
        run(compiler, *small, *flags, "-o", name)
    run("strip", PROGRAMS / "probes-optimised", "-o", "stripped")
    run("strip", "-g", PROGRAMS / "probes-small", "-o", "symbols")
    waveprof("instrument", "-o", "rewritten", "--env", "A=1", "--", "./fixed")
    for name in [*builds, "stripped", "symbols", "rewritten"]:
        for parser in "frames", "probes", "blocks":
            yield f"parse-{parser} elf", {"elf": Path(name).read_bytes()}
    yield "parse-memory bytes", {"bytes": bytes.fromhex("7708 8000 3f1a 3b2a 3324 2206")}
    yield "parse-memory bytes", {"bytes": struct.pack("8Q", 0, 4, 32, 0x2C << 32 | 1, 24, 1, 2, 3)}


PERF_MAP = b"""7f0000001000 40 LazyCompile:*main /app/a.js:3
0x7f0000001040 0x80 _ZN3toy5outerIiEEvT_\r
7f0000002000 10 _ZN4core3fmt5write17h0123456789abcdefE
7f0000003000 10 _RINvNtC3std3mem8align_ofRSTjdEEC3toy
"""


def jit_names():
    def record(kind, body):
        return struct.pack("IIQ", kind, 16 + len(body), 1000) + body

    def line(address, file):
        return struct.pack("QII", address, 7, 0) + file + b"\0"

    header = struct.pack("6I2Q", 0x4A695444, 1, 40, 62, 0, 5, 900, 0)
    lines = record(2, struct.pack("2Q", 4096, 2) + line(4096, b"a.toy") + line(4100, b"\xff"))
    load = record(0, struct.pack("2I4Q", 5, 5, 4096, 4096, 8, 1) + b"_Z5moverv\0" + b"\x90" * 8)
    move = record(1, struct.pack("2I5Q", 5, 5, 8192, 4096, 8192, 8, 1))
    yield "parse-jitdump jit.dump", {"jit.dump": header + lines + load + move}
    yield "parse-perf-map perf.map", {"perf.map": PERF_MAP}


TEXTS = {
    "parse-jobs jobs.txt": "# passes\npmc: SQ_WAVES GRBM_COUNT\npmc: A,B\nrange: 0:1\n",
    "parse-jobs jobs.yaml": "jobs:\n  - pmc: &p [A, B]\n    sys_trace: true\n"
    "  - pmc: *p\n    pmc_groups: [[A], [B, C]]\n    output_format: [csv, json]\n",
    "parse-jobs jobs.json": '{"jobs": [{"pmc": ["A"], "output_directory": "x"}, {"pmc": ["B"]}]}',
    "parse-settings a.cfg": "$ON = true\n$env:X = 1\nROCPROFSYS_USE_SAMPLING = $ON # why\n"
    "ROCPROFSYS_SAMPLING_FREQ = 50.5\nROCPROFSYS_SAMPLING_TIDS = 0-3,8\n"
    "ROCPROFSYS_TRACE_PERIODS = 1:2:3 0.5:1\nROCPROFSYS_TRACE_DELAY = 2\n"
    'ROCPROFSYS_OUTPUT_PREFIX = "%cfg{ROCPROFSYS_OUTPUT_PATH}%-$env:X-%argv_hash%"\n',
    "parse-keys text": "%hostname%/{pid}-%p-%env{HOME}%-$ENV{X}-%q{Y}%-%arg1%-%argt%-%tag_hash%",
    "parse-words ranges": "[1,[3-5],7:9]",
    "parse-words number": "0x1f 1.5e3 \x1b é",
}


def settings_and_results():
    for command, text in TEXTS.items():
        yield command, {command.split()[1]: text.encode()}
    waveprof("avail", "-G", "all", "-F", "txt", "json", "xml")
    for path in Path().glob("all.*"):
        yield f"parse-settings {path}", {str(path): path.read_bytes()}
    program = PROGRAMS / "scenarios", "api"
    lists = "--print-format", "json", "xml", "--print-dir", "lists", "--simulate"
    waveprof("instrument", *lists, "-R", "^main$", "--", *program)
    for path in Path("lists").rglob("instrumented.*"):
        yield f"parse-functions {path.name}", {path.name: path.read_bytes()}
    waveprof("instrument", "-d", "counts", "--coverage", "function", "--", *program)
    yield "parse-coverage in", files_of("counts", "*.coverage")
    amd("rocprof-sys-run", "--profile", "-o", "profiles", "--", *program)
    for path in Path("profiles").rglob("wall_clock*.json"):
        yield "parse-profile a.json", {"a.json": path.read_bytes()}
    records = b'{"rocprofsys": {"causal": {"records": [{"runtime": 1, "experiments": []}]}}}'
    yield "parse-experiments a", {"a.json": records, "a.coz": b"startup\ttime=1\n"}


TARGETS = {
    target.__name__.replace("_", "-"): target
    for target in (
        raw_captures,
        finished_captures,
        model_captures,
        hung_jobs,
        csv_files,
        json_files,
        databases,
        other_databases,
        xplanes,
        workloads,
        metric_files,
        thread_traces,
        code_objects,
        host_binaries,
        jit_names,
        settings_and_results,
    )
}


def size_of(files):
    return sum(map(len, files.values()))


def cases_of(target):
    """As case.h describes them."""
    for command, files in TARGETS[target]():
        if 0 < size_of(files) < MOST_BYTES:
            entries = (b"%s %d\n%s" % (name.encode(), len(it), it) for name, it in files.items())
            yield command.encode() + b"\n" + b"".join(entries)


def unpack(case, folder):
    """Writes a case's files, and returns its command."""
    stream = io.BytesIO(case)
    command = stream.readline().decode().strip()
    while line := stream.readline():
        name, size = line.decode().split()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(stream.read(int(size)))
    return command
