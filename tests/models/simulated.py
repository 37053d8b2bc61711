"""Writes simulated traces of models, in the format of torch.profiler. Times are in microseconds."""

import json
from contextlib import contextmanager

from formats.torch_files import H100, event, kernel, launch, write_trace
from support import waveprof

BF16 = "c10::BFloat16"


class Program:
    """A host thread that launches onto one stream, and is never more than a kernel ahead."""

    def __init__(self):
        self.events = []
        self.now = 1000
        self.launches = 0

    def kernel(self, name, time, **arguments):
        time = round(time * 8) / 8  # which adds up exactly, in whole nanoseconds
        self.launches += 1
        self.events.append(launch(self.launches, self.now + 1))
        self.events.append(kernel(name, self.launches, self.now + 10, time, **arguments))
        self.now += time

    def operator(self, name, shapes, time, dtype=BF16, kernels=None, values=None, strides=None):
        """`kernels` has the share of the time for each name."""
        inputs = {"Input Dims": shapes, "Input type": [dtype if s else "Scalar" for s in shapes]}
        inputs |= {"Concrete Inputs": values} if values else {}
        inputs |= {"Input Strides": strides} if strides else {}
        with self.span("cpu_op", name, **inputs):
            for kernel_name, share in (kernels or {"at::native::" + name[6:]: 1}).items():
                self.kernel(kernel_name, time * share)

    @contextmanager
    def span(self, category, name, **arguments):
        span = event(category, name, self.now, 0, **arguments)
        self.events.append(span)
        yield
        span["dur"] = self.now - span["ts"]

    def range(self, name):
        return self.span("user_annotation", name)

    def module(self, name):
        return self.span("python_function", "nn.Module: " + name)

    def pause(self, time):
        self.now += time

    def write(self, name="trace.json", gpu=H100, **header):
        return write_trace(self.events, name, deviceProperties=[gpu], **header)


def repeated(step, count=6, **options):
    program = Program()
    for _ in range(count):
        step(program)
    return program.write(**options)


def report(*paths):
    return json.loads(waveprof("report", *paths, "--json").stdout)


def rules(path):
    return [finding["rule"] for finding in report(path)["findings"]]
