"""Constructed rocprofv3 files, from a seed. No GPU wrote them; the columns are ROCm 7's."""

import csv
import json
import random
from pathlib import Path

from support import waveprof

HEADERS = {
    "kernel_trace": "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name "
    "Correlation_Id Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count "
    "Accum_VGPR_Count SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X "
    "Grid_Size_Y Grid_Size_Z",
    "counter_collection": "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id "
    "Grid_Size Kernel_Id Kernel_Name Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count "
    "Accum_VGPR_Count SGPR_Count Counter_Name Counter_Value Start_Timestamp End_Timestamp",
    "memory_copy_trace": "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id "
    "Correlation_Id Start_Timestamp End_Timestamp",
    "memory_allocation_trace": "Kind Operation Agent_Id Allocation_Size Address Correlation_Id "
    "Start_Timestamp End_Timestamp",
    "scratch_memory_trace": "Kind Operation Agent_Id Queue_Id Thread_Id Alloc_Flags "
    "Start_Timestamp End_Timestamp Allocation_Size",
    "pc_sampling_host_trap": "Sample_Timestamp Exec_Mask Dispatch_Id Instruction "
    "Instruction_Comment Correlation_Id",
    "pc_sampling_stochastic": "Sample_Timestamp Exec_Mask Dispatch_Id Instruction "
    "Instruction_Comment Correlation_Id Wave_Issued_Instruction Instruction_Type Stall_Reason "
    "Wave_Count",
}
API_HEADER = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
NAMES = [
    "void ns::(anonymous namespace)::scale<float, 4>(float*, int)",
    "gemm",
    'say "hi", twice; or\tnot',
    "x'); DROP TABLE kernels; --",
    "line\nbreak \x1b[31m <b>é✓</b> \\",
]


def write_csv(path, rows, **dialect):
    """Writes rows under the header that the file's name calls for."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    header = next((text for name, text in HEADERS.items() if name in path.name), API_HEADER)
    with path.open("w", newline="") as file:
        options = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n", **dialect}
        csv.writer(file, **options).writerows([header.split(), *rows])
    return path


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def kernel(name, start, end, dispatch=1, correlation=0, tid=7, number=1, stream=0):
    ids = ["Agent 2", 1, stream, tid, dispatch, number, name, correlation]
    return ["KERNEL_DISPATCH", *ids, start, end, 512, 0, 8, 4, 16, 64, 2, 1, 1024, 4, 1]


def counter(row, name, value, pid=7):
    """A counter of the kernel in `row`."""
    ids = [row[8], row[5], row[1], row[2], pid, row[4], 4096, row[6], row[7], 128]
    return [*ids, *row[11:16], name, value, row[9], row[10]]


def marker(name, start, end, correlation, pid=7, tid=7):
    return ["MARKER_CORE_RANGE_API", name, pid, tid, correlation, start, end]


def launch(start, correlation, pid=7, tid=7):
    return ["HIP_RUNTIME_API_EXT", "hipLaunchKernel", pid, tid, correlation, start, start + 5]


def random_run(seed, count=40):
    """Rows by file name. Times use all 64 bits for some seeds, and events overlap at will."""
    pick = random.Random(seed)
    base = [1000, 2**53, 2**64 - 10**7, 2**62][seed % 4]
    ids = iter(range(1, 10**6))

    def times():
        start = base + pick.randrange(10**5)
        return start, start + pick.choice([0, 1, pick.randrange(10**4)])

    def bits():
        return pick.choice([2**64 - 1, 2**63, pick.getrandbits(64)])

    def each(make):
        return [make() for _ in range(pick.randrange(1, count))]

    def any_kernel():
        number = pick.randrange(len(NAMES))
        launched = {"tid": pick.choice([7, 8]), "stream": pick.randrange(3)}
        return kernel(NAMES[number], *times(), next(ids), next(ids), number=number + 1, **launched)

    def call(domains, names):
        return [
            pick.choice(domains),
            pick.choice(names),
            7,
            pick.choice([7, 8]),
            next(ids),
            *times(),
        ]

    def copy():
        ends = pick.choice(
            [("HOST_TO_DEVICE", 0, 2), ("DEVICE_TO_HOST", 2, 0), ("DEVICE_TO_DEVICE", 2, 3)]
        )
        agents = [f"Agent {number}" for number in ends[1:]]
        return [
            "MEMORY_COPY",
            f"MEMORY_COPY_{ends[0]}",
            pick.randrange(3),
            *agents,
            next(ids),
            *times(),
        ]

    def allocation():
        operation = pick.choice(["ALLOCATE", "VMEM_ALLOCATE", "FREE", "VMEM_FREE"])
        what = [f"MEMORY_ALLOCATION_{operation}", "" if "FREE" in operation else "Agent 2"]
        return [
            "MEMORY_ALLOCATION",
            *what,
            pick.getrandbits(40),
            f"0x{bits():016x}",
            next(ids),
            *times(),
        ]

    def scratch():
        operation = "SCRATCH_MEMORY_" + pick.choice(["ALLOC", "FREE", "ASYNC_RECLAIM"])
        return ["SCRATCH_MEMORY", operation, "Agent 2", 1, 7, pick.randrange(3), *times(), 4096]

    def pc_sample():
        text = pick.choice(["s_waitcnt vmcnt(0)", "v_add_f32 v0, v1, v2", ""])
        return [times()[0], bits(), pick.choice(kernels)[5], text, pick.choice(["", "a.hip:3"]), 9]

    kernels = each(any_kernel)
    values = [0.0, 16384.0, 0.1 + 0.2, 1e-9, 2.0**60]
    return {
        "kernel_trace": kernels,
        "counter_collection": [
            counter(row, name, pick.choice(values)) for row in kernels for name in "AB"
        ],
        "hip_api_trace": each(
            lambda: call(["HIP_RUNTIME_API", "HIP_COMPILER_API_EXT"], ["hipA", "hipB"])
        ),
        "hsa_api_trace": each(
            lambda: call(["HSA_CORE_API", "HSA_AMD_EXT_API"], ["hsa_a", "hsa_b"])
        ),
        "rccl_api_trace": each(lambda: call(["RCCL_API"], ["ncclAllReduce"])),
        "marker_api_trace": each(lambda: call(["MARKER_CORE_RANGE_API"], NAMES)),
        "memory_copy_trace": each(copy),
        "memory_allocation_trace": each(allocation),
        "scratch_memory_trace": each(scratch),
        "pc_sampling_host_trap": each(pc_sample),
        "pc_sampling_stochastic": each(
            lambda: [*pc_sample(), pick.randrange(2), "VALU", "WAITCNT", 12]
        ),
    }


def write_run(folder, run, prefix="7"):
    for name, rows in run.items():
        write_csv(f"{folder}/{prefix}_{name}.csv", rows)
    return folder


def query(sql, *arguments):
    return json.loads(waveprof("query", *arguments, "--query", sql, "--format", "json").stdout)


def totals(rows):
    return {row["name"]: (row["calls"], row["total_ns"]) for row in rows}
