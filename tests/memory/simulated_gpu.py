"""SIMULATED: a caching allocator and a GPU for Python programs under `waveprof record`.

It makes the calls that PyTorch's allocator and CUDA's driver make, through the stand-ins for
libtorch_cpu and CUPTI. So the agent, with its reading of Python's frames, is the real one.
"""

import ctypes
import os
from pathlib import Path

MB = 1 << 20
PROGRAMS = Path(os.environ["WAVEPROF_TEST_PROGRAMS"])
cupti = ctypes.CDLL(PROGRAMS / "simulated-cuda/libcupti.so.12")
torch = ctypes.CDLL(PROGRAMS / "simulated-torch/libtorch_cpu.so")
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
FIRST_GPU = 1  # c10::Device: CUDA's type in the low byte, and index 0


def call(function, *numbers):
    function(*(ctypes.c_int64(number) for number in numbers))


def driver_allocate(address, size):
    call(cupti._ZN9simulated8allocateEmm, address, size)


def driver_free(address):
    call(cupti._ZN9simulated4freeEm, address)


def run_step():
    for kernel in (b"forward", b"loss", b"backward", b"update"):
        cupti._ZN9simulated6launchEPKcS1_b(b"cudaLaunchKernel", kernel, True)


def set_collecting(is_on):
    name = b"Start" if is_on else b"Stop"
    cupti._ZN9simulated4callEPKcS1_(b"cudaProfiler" + name, b"cuProfiler" + name)


class Allocator:
    """Each block is a piece from the driver, and is cached for the next request of its size."""

    def __init__(self):
        self.used = self.reserved = self.peak = 0
        self.cached = {}
        self.next_address = 1 << 40
        self.report = torch._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE

    def allocate(self, size):
        if not self.cached.get(size):
            self.cached[size] = [self.next_address]
            driver_allocate(self.next_address, size)
            self.next_address += size
            self.reserved += size
        address = self.cached[size].pop()
        self.used += size
        self.peak = max(self.peak, self.used)
        call(self.report, address, size, self.used, self.reserved, FIRST_GPU)
        return address, size

    def free(self, block):
        address, size = block
        self.used -= size
        self.cached[size].append(address)
        call(self.report, address, -size, self.used, self.reserved, FIRST_GPU)

    def empty_cache(self):
        for size, addresses in self.cached.items():
            while addresses:
                driver_free(addresses.pop())
                self.reserved -= size

    def fail(self, size):
        driver_allocate(0, size)
        failure = torch._ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE
        call(failure, size, self.used, self.reserved, FIRST_GPU)
