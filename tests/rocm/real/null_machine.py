"""Runs a command on a MADE-UP machine with null GPUs, under AMD's REAL libraries.

The command gets a mount namespace of its own, in which /sys/class/kfd and /dev/kfd are there and
the dynamic loader is the newer one that those libraries need. To try things by hand:

    python3 tests/rocm/real/null_machine.py [--gpus gfx942,gfx1100] [--no-sdk] -- COMMAND
"""

import argparse
import fcntl
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = Path(os.environ.get("WAVEPROF_ROCM_LIBRARIES", HERE.parents[2] / "build-rocm"))
LIB = LIBRARIES / "usr/lib/x86_64-linux-gnu"
INCLUDE = LIBRARIES / "usr/include"
BUILT = LIBRARIES / "built"
HIP = "libamdhip64.so.7"
# A folder with lib/librocprofiler-sdk.so and share/rocprofiler-sdk, as /opt/rocm is.
SDK = Path(os.environ["WAVEPROF_ROCM_SDK"]) if os.environ.get("WAVEPROF_ROCM_SDK") else None
KERNEL_NS = 200_000


def chip(version, device_id, dies, engines, arrays, units, wave_size=64):
    simds = 4 if wave_size == 64 else 2
    return {
        "gfx_target_version": version,
        "device_id": device_id,
        "num_xcc": dies,
        "array_count": dies * engines * arrays,
        "simd_arrays_per_engine": arrays,
        "cu_per_simd_array": -(-units // (dies * engines * arrays)),
        "simd_count": units * simds,
        "simd_per_cu": simds,
        "wave_front_size": wave_size,
        "max_waves_per_simd": 32 // simds,
    }


CHIPS = {
    "gfx908": chip(90008, 0x738C, dies=1, engines=8, arrays=1, units=120),
    "gfx90a": chip(90010, 0x740F, dies=1, engines=8, arrays=1, units=104),
    "gfx942": chip(90402, 0x74A1, dies=8, engines=4, arrays=1, units=304),
    "gfx950": chip(90500, 0x75A0, dies=8, engines=4, arrays=1, units=256),
    "gfx1100": chip(110000, 0x744C, dies=1, engines=6, arrays=2, units=96, wave_size=32),
    "gfx1150": chip(110500, 0x150E, dies=1, engines=1, arrays=2, units=16, wave_size=32),
    "gfx1151": chip(110501, 0x1586, dies=1, engines=2, arrays=2, units=40, wave_size=32),
    "gfx1152": chip(110502, 0x1114, dies=1, engines=1, arrays=1, units=8, wave_size=32),
    "gfx1201": chip(120001, 0x7550, dies=1, engines=4, arrays=2, units=64, wave_size=32),
}

# What the driver lists for every node, with the values that a CPU has.
NODE = dict.fromkeys(
    """cpu_cores_count simd_count caches_count p2p_links_count cpu_core_id_base simd_id_base
    max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size array_count
    simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version
    vendor_id device_id location_id domain drm_render_minor hive_id num_sdma_engines
    num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues""".split(),
    0,
) | {"mem_banks_count": 1, "io_links_count": 1, "max_engine_clk_ccompute": 3000}

GPU = NODE | {
    "caches_count": 3,
    "lds_size_in_kb": 64,
    "max_slots_scratch_cu": 32,
    "vendor_id": 0x1002,
    "num_cp_queues": 24,
    "num_sdma_engines": 2,
    "num_sdma_queues_per_engine": 8,
    "max_engine_clk_fcompute": 2100,
    "local_mem_size": 0,
    "fw_version": 177,
    "sdma_fw_version": 24,
    "capability": 0x2477A280,  # without shared virtual memory
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_properties(folder, **properties):
    write(folder / "properties", "".join(f"{key} {value}\n" for key, value in properties.items()))


def write_link(folder, source, target):
    unused = "version_major version_minor min_latency max_latency min_bandwidth".split()
    write_properties(
        folder,
        type=2,  # PCIe
        node_from=source,
        node_to=target,
        weight=20,
        max_bandwidth=64000,
        recommended_transfer_size=0,
        flags=1,
        **dict.fromkeys(unused, 0),
    )


def write_node(folder, number, properties):
    write_properties(folder, **properties)
    write(folder / "gpu_id", f"{number}\n")
    write(folder / "name", "null\n")
    memory = {"size_in_bytes": 16 << 30, "flags": 0, "width": 8192, "mem_clk_max": 1300}
    write_properties(folder / "mem_banks/0", heap_type=min(number, 1), **memory)


def write_gpu(root, number, architecture):
    nodes = root / "class/kfd/kfd/topology/nodes"
    node = nodes / str(number)
    first_simd = (1 << 31) + 4096 * number
    place = {"simd_id_base": first_simd, "location_id": number << 8, "unique_id": 0xABC0 + number}
    minor = 127 + number
    write_node(node, number, GPU | CHIPS[architecture] | place | {"drm_render_minor": minor})
    write_link(node / "io_links/0", number, 0)
    write_link(nodes / f"0/io_links/{number - 1}", 0, number)
    for index, kilobytes in enumerate([32, 4096, 262144]):
        write_properties(
            node / f"caches/{index}",
            processor_id_low=first_simd,
            level=index + 1,
            size=kilobytes,
            cache_line_size=128,
            cache_lines_per_tag=0,
            association=0,
            latency=0,
            type=9,  # data, of a compute unit
            sibling_map="1,0,0,0",
        )
    device = root / f"class/drm/renderD{minor}/device"
    write(device / "current_compute_partition", "SPX\n")
    write(device / "current_memory_partition", "NPS1\n")
    write(device / "power_dpm_force_performance_level", "profile_standard\n")
    (root / f"dev/dri/renderD{minor}").symlink_to("/dev/zero")


def write_machine(root, gpus):
    """Makes what will be /sys/class and /dev. With no GPUs, it is a machine without the driver."""
    for folder in "class", "dev/dri", "host-dev":
        (root / folder).mkdir(parents=True)
    for name in set(os.listdir("/dev")) - {"kfd", "dri"}:
        (root / "dev" / name).symlink_to(root / "host-dev" / name)
    if not gpus:
        return
    (root / "dev/kfd").symlink_to("/dev/zero")
    topology = root / "class/kfd/kfd/topology"
    write(topology / "generation_id", "1\n")
    write(topology / "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n")
    cpu = {"cpu_cores_count": os.cpu_count(), "io_links_count": len(gpus)}
    write_node(topology / "nodes/0", 0, NODE | cpu)
    for number, architecture in enumerate(gpus, 1):
        write_gpu(root, number, architecture)


def built(name, sources, *options, first=lambda: None):
    """Compiles into the libraries' folder, unless that has been done since the sources changed."""
    BUILT.mkdir(exist_ok=True)
    output = BUILT / name
    sources = [HERE / source for source in sources]
    inputs = b"".join(path.read_bytes() for path in [*sources, LIBRARIES / "versions.txt"])
    digest = hashlib.sha256(inputs + " ".join(options).encode()).hexdigest()
    with open(BUILT / f"{name}.digest", "a+") as last_digest:
        fcntl.flock(last_digest, fcntl.LOCK_EX)
        last_digest.seek(0)
        if last_digest.read() != digest:
            last_digest.truncate(0)
            first()
            flags = ["-std=c++20", "-isystem", INCLUDE, "-fuse-ld=lld", "-o", output]
            units = [path for path in sources if path.suffix != ".h"]
            subprocess.run(["clang++-22", *flags, *units, *options], check=True)
            last_digest.write(digest)
    return output


def null_driver():
    sources = ["null_driver.cpp", "null_gpu.cpp", "null_gpu.h"]
    return built("libnull-driver.so", sources, "-O2", "-shared", "-fPIC")


def linked_to(library):
    """AMD's libraries need a newer C library than the linker sees."""
    return [f"-L{BUILT}", f"-L{LIB}", f"-l{library}", "-Wl,--allow-shlib-undefined"]


def hsa_registration():
    flags = ["-shared", "-fPIC", *linked_to("rocprofiler-register")]
    return built("libhsa-registration.so", ["hsa_registration.cpp"], *flags)


def list_hip_functions():
    header = (INCLUDE / "hip/amd_detail/hip_api_trace.hpp").read_text()
    lines = []
    for table in "HipCompilerDispatchTable", "HipDispatchTable":
        entries = re.search(rf"struct {table} {{(.*?)}};", header, re.DOTALL)[1]
        lines += [f"HIP_FUNCTION({table}, {name})\n" for name in re.findall(r"(\w+)_fn;", entries)]
    write(BUILT / "hip_functions.inc", "".join(lines))
    (BUILT / "libamdhip64.so").unlink(missing_ok=True)
    (BUILT / "libamdhip64.so").symlink_to(HIP)


def hip_registration():
    real = f'-DREAL_HIP="{LIB / HIP}"'
    flags = [real, "-D__HIP_PLATFORM_AMD__", f"-I{BUILT}", "-shared", "-fPIC", f"-Wl,-soname,{HIP}"]
    flags += linked_to("rocprofiler-register")
    return built(HIP, ["hip_registration.cpp"], *flags, first=list_hip_functions)


def counter_fit():
    return built("counter-fit", ["counter_fit.cpp"], *linked_to("hsa-amd-aqlprofile64"))


def hip_program():
    hip_registration()
    chips = "--offload-arch=gfx908,gfx90a,gfx942,gfx950,gfx1100"
    hip = [f"--rocm-path={LIBRARIES}/usr", "-nogpulib", "-no-hip-rt", chips]
    return built("hip-program", ["program.hip"], "-O1", *hip, *linked_to("amdhip64"))


# The loader goes last, because no program of the host's starts with it and the host's C library.
ENTER = """set -e
mount --rbind /dev "$1/host-dev"
mount --bind "$1/dev" /dev
mount --bind "$1/class" /sys/class
mount --bind "$1/class" /sys/devices/virtual
mount --bind "$2/ld-linux-x86-64.so.2" /lib64/ld-linux-x86-64.so.2
export LD_LIBRARY_PATH="$3" LD_PRELOAD="$4"
shift 4
exec "$@"
"""
UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]


def entrance(root, gpus, library_folders):
    """Makes a machine in `root`, and gives the words that start a command on it."""
    write_machine(root, gpus)
    path = ":".join(map(str, [*library_folders, hip_registration().parent, LIB]))
    variables = [
        "HSA_ENABLE_SDMA=0",  # the null GPU has no copy engines, so HSA copies with kernels
        "HSA_DISABLE_IMAGE=1",  # nor has it a layout for images
        f"HSA_TOOLS_LIB={hsa_registration()}",
        f"AMD_COMGR_CACHE_DIR={LIBRARIES}/cache",  # HIP compiles kernels of its own as it starts
        f"XDG_CACHE_HOME={root}/cache",
    ]
    shell = ["sh", "-c", ENTER, "sh", root, LIB, path, null_driver()]
    return [*UNSHARE, *shell, "env", "-u", "WAVEPROF_SYSTEM_ROOT", *variables]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gpus", default="gfx942", help=f"none, or some of {','.join(CHIPS)}")
    parser.add_argument("--no-sdk", action="store_true")
    parser.add_argument("command", nargs="+", help="PROGRAM stands for the built program.hip")
    arguments = parser.parse_args()
    gpus = [] if arguments.gpus == "none" else arguments.gpus.split(",")
    sdk = None if arguments.no_sdk else SDK
    command = [hip_program() if word == "PROGRAM" else word for word in arguments.command]
    with tempfile.TemporaryDirectory() as root:
        words = entrance(Path(root), gpus, [sdk / "lib"] if sdk else [])
        return subprocess.run([*words, f"ROCM_PATH={sdk or root}", *command]).returncode


if __name__ == "__main__":
    sys.exit(main())
