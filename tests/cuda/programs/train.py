"""usage: train.py [--profile]

A small training loop. With --profile it runs under torch.profiler, and prints the calls and the
nanoseconds of each kernel as JSON."""

import json
import sys
import tempfile

import torch
from torch import nn


def train():
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = nn.Sequential(layer, nn.Linear(1024, 10)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 256, 1024)
    for _ in range(10):
        with torch.cuda.nvtx.range("step"):
            loss = model(batch.cuda()).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    torch.cuda.synchronize()


def profile():
    with torch.profiler.profile() as session:
        train()
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        session.export_chrome_trace(file.name)
        with open(file.name) as trace:
            events = json.load(trace)["traceEvents"]
    kernels = {}
    for event in events:
        if event.get("cat") == "kernel":
            row = kernels.setdefault(event["name"], {"calls": 0, "total_ns": 0})
            row["calls"] += 1
            row["total_ns"] += round(event["dur"] * 1000)
    print(json.dumps(kernels, indent=1))


if "--profile" in sys.argv:
    profile()
else:
    train()
