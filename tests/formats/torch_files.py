"""Builds small traces in the format of torch.profiler."""

import json
from pathlib import Path
from typing import Any

Event = dict[str, Any]

H100 = {"id": 0, "name": "NVIDIA H100", "numSms": 132, "computeMajor": 9, "warpSize": 32}
MI300X = {"id": 0, "name": "AMD Instinct MI300X", "numSms": 304, "warpSize": 64}


def event(category: str, name: str, ts: float, dur: float, tid: int = 100, **args: Any) -> Event:
    common = {"ph": "X", "cat": category, "name": name, "pid": 100, "tid": tid}
    return {**common, "ts": ts, "dur": dur, "args": args}


def launch(correlation: int, ts: float, name: str = "cudaLaunchKernel", **args: Any) -> Event:
    return event("cuda_runtime", name, ts, 5, correlation=correlation, **args)


def kernel(name: str, correlation: int, ts: float, dur: float, **args: Any) -> Event:
    args = {"device": 0, "stream": 7, "correlation": correlation, **args}
    return {**event("kernel", name, ts, dur, **args), "pid": args["device"]}


def write_trace(events: list[Event], name: str = "trace.json", **header: Any) -> Path:
    trace = {"schemaVersion": 1, "deviceProperties": [H100], **header, "traceEvents": events}
    Path(name).write_text(json.dumps(trace))
    return Path(name)
