"""A SIMULATED host and GPU, which run a step as CUDA would and write what torch.profiler would.

A step is a list of actions. Running it again with other durations gives the true result of a
change, apart from any replay. Times are in microseconds.
"""

import json

from formats.torch_files import event, kernel, launch, write_trace
from support import waveprof

CALL = 5  # the time of any call that does not wait
LATENCY = 3  # from the end of a launch until its kernel can start
GAP = 1  # between kernels


class Machine:
    def __init__(self, speed_ups=None, queue_depth=None, states_waits=True):
        self.speed_ups = speed_ups or {}
        self.queue_depth = queue_depth
        self.states_waits = states_waits
        self.events = []
        self.now = 1000
        self.calls = 0
        self.ends = []  # of all kernels
        self.stream_ends = {}
        self.recorded = {}

    def call(self, name, until=0):
        self.calls += 1
        end = max(self.now, until) + CALL
        self.events.append(launch(self.calls, self.now, name) | {"dur": end - self.now})
        self.now = end

    def state(self, name, **arguments):
        if self.states_waits:
            arguments |= {"correlation": self.calls, "device": 0}
            self.events.append(event("cuda_sync", name, self.now - 1, 1, **arguments) | {"pid": 0})

    def host(self, time, name="prepare"):
        self.events.append(event("user_annotation", name, self.now, time))
        self.now += time

    def launch(self, name, time, stream=7):
        is_full = self.queue_depth and len(self.ends) >= self.queue_depth
        self.call("cudaLaunchKernel", self.ends[-self.queue_depth] if is_full else 0)
        start = max(self.now + LATENCY, self.stream_ends.get(stream, 0) + GAP)
        time /= self.speed_ups.get(name, 1)
        self.events.append(kernel(name, self.calls, start, time, stream=stream))
        self.stream_ends[stream] = start + time
        self.ends.append(start + time)

    def record(self, name, stream):
        self.call("cudaEventRecord")
        source = {"wait_on_stream": stream, "wait_on_cuda_event_record_corr_id": self.calls}
        self.recorded[name] = self.stream_ends.get(stream, 0), source

    def stream_waits(self, name, stream):
        end, source = self.recorded[name]
        self.call("cudaStreamWaitEvent")
        self.stream_ends[stream] = max(self.stream_ends.get(stream, 0), end)
        self.state("Stream Wait Event", stream=stream, **source)

    def await_event(self, name):
        end, source = self.recorded[name]
        self.call("cudaEventSynchronize", end)
        self.state("Event Sync", **source)

    def await_stream(self, stream=7):
        self.call("cudaStreamSynchronize", self.stream_ends.get(stream, 0))
        self.state("Stream Sync", stream=stream)

    def await_device(self):
        self.call("cudaDeviceSynchronize", max(self.ends, default=0))
        self.state("Context Sync")

    def run(self, step, count=40):
        """Returns the time of a step, once the loop has settled."""
        finished = []
        for number in range(count):
            marker = event("user_annotation", f"ProfilerStep#{number}", self.now, 0)
            self.events.append(marker)
            for verb, *arguments in step:
                getattr(self, verb)(*arguments)
            marker["dur"] = self.now - marker["ts"]
            finished.append(max(self.now, *self.ends))
        return (finished[-1] - finished[-11]) / 10


def recorded(step, **options):
    machine = Machine(**options)
    machine.run(step)
    return write_trace(machine.events)


def true_gain(step, changed=None, **speed_ups):
    return 1 - Machine(speed_ups).run(changed or step) / Machine().run(step)


def whatif(*arguments):
    return json.loads(waveprof("whatif", *arguments, "--json").stdout)
