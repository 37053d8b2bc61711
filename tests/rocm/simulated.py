"""Runs waveprof on a SIMULATED AMD machine: made-up kernel driver files, SDK and program."""

import contextlib
import csv
import json
import os
import subprocess
from pathlib import Path

from support import PROGRAMS, amd, by_name, summary, wait_until, waveprof

ROCM = PROGRAMS / "simulated-rocm"
PROGRAM = PROGRAMS / "simulated-program"
ADDITION = "addition_kernel(float*)"
SUBTRACT = "subtract_kernel(float*)"

MI300X = {
    "simd_count": 1216,
    "simd_per_cu": 4,
    "array_count": 32,
    "simd_arrays_per_engine": 1,
    "max_waves_per_simd": 8,
    "wave_front_size": 64,
    "gfx_target_version": 90402,
    "device_id": 29857,
    "drm_render_minor": 128,
    "max_engine_clk_fcompute": 2100,
    "num_xcc": 8,
    "unique_id": 0xABCDEF,
}


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_properties(folder, **properties):
    write(folder / "properties", "".join(f"{key} {value}\n" for key, value in properties.items()))


def machine(*gpus, performance_level="auto"):
    """Makes the driver's files in the working folder, and gives the variables that select them."""
    root = Path("machine").resolve()
    nodes = root / "sys/class/kfd/kfd/topology/nodes"
    write_properties(nodes / "0", cpu_cores_count=8, simd_count=0)
    for number, gpu in enumerate(gpus or [MI300X], 1):
        node = nodes / str(number)
        write_properties(node, **gpu)
        write_properties(node / "mem_banks/0", size_in_bytes=192 << 30, mem_clk_max=1300)
        for index, (level, size) in enumerate([(1, 32), (2, 4096), (3, 262144)]):
            write_properties(node / f"caches/{index}", level=level, size=size, type=9)
    device = root / "sys/class/drm/renderD128/device"
    write(device / "current_compute_partition", "SPX\n")
    write(device / "current_memory_partition", "NPS1\n")
    write(device / "power_dpm_force_performance_level", performance_level + "\n")
    write(root / "dev/kfd", "")
    return {"WAVEPROF_SYSTEM_ROOT": root, "ROCM_PATH": ROCM, "XDG_CACHE_HOME": root / "cache"}


def feed(values):
    """Sets what the counters read: {name: instances} or {(name, dispatch): instances}."""
    lines = []
    for key, instances in values.items():
        name, dispatch = key if isinstance(key, tuple) else (key, 0)
        lines.append(" ".join(map(str, [name, dispatch, *instances])) + "\n")
    entries = [
        f"- name: {name}\n  definitions:\n  - architectures:\n    - gfx942\n    block: SQ\n"
        for name in {line.split()[0].removesuffix("_ACCUM") for line in lines}
    ]
    definitions = write("definitions/counter_defs.yaml", "".join(entries))
    return {
        "SIMULATED_COUNTERS": write("counters.txt", "".join(lines)).resolve(),
        "ROCPROFILER_METRICS_PATH": definitions.parent.resolve(),
    }


def simulate(*arguments, does=None, through=None, env=None, name=None, rejects=False, **options):
    """Runs waveprof, or one of its AMD names, on the program with the actions `does`."""
    if does is not None:
        arguments = (*arguments, "--", *([through] if through else []), PROGRAM, *does.split())
    env = {**machine(), **(env or {})}
    result = (
        amd(name, *arguments, env=env, **options)
        if name
        else waveprof(*arguments, env=env, **options)
    )
    assert rejects in (None, "simulated SDK rejected" in result.stderr), result.stderr
    return result


def record(*flags, does, **options):
    return simulate("record", "-q", "--no-sampling", "-d", "capture", *flags, does=does, **options)


def calls(table, folder="capture"):
    return {name: row["calls"] for name, row in by_name(summary(folder)[table]).items()}


def query(text):
    printed = waveprof("query", "capture", "-q", text, "--format", "csv").stdout
    return [tuple(row) or ("",) for row in csv.reader(printed.splitlines())][1:]


def exported(folder="capture"):
    """The capture's first process, in rocprofv3's JSON."""
    waveprof("convert", folder, "-f", "json", "-d", "json")
    (path,) = Path("json").rglob("*.json")
    return json.loads(path.read_text())["rocprofiler-sdk-tool"][0]


@contextlib.contextmanager
def running_program(env):
    """The program, launching kernels on its own until the block ends."""
    env = {**os.environ, **{name: str(value) for name, value in env.items()}}
    with subprocess.Popen([PROGRAM, "launch-until", "stop"], env=env) as program:
        try:
            wait_until(Path("started").exists)
            yield program
        finally:
            Path("stop").touch()
    assert program.returncode == 0
