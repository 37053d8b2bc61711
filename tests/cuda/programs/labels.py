"""Trains a small model eagerly, from a CUDA graph, or compiled, beside a Triton kernel."""

import sys

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def double(source, target, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    tl.store(target + places, tl.load(source + places) * 2)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(512)
        self.up = nn.Linear(512, 2048)
        self.down = nn.Linear(2048, 512)

    def forward(self, x):
        return x + self.down(nn.functional.gelu(self.up(self.norm(x))))


mode = sys.argv[1]
model = nn.Sequential(Block(), Block()).to("cuda", torch.bfloat16)
forward = model if mode in ("eager", "graph", "paused") else torch.compile(model, mode=mode)
batch = torch.randn(8192, 512, device="cuda", dtype=torch.bfloat16)
doubled = torch.empty_like(batch)


def step():
    double[(8192,)](batch, doubled, 512)
    forward(doubled).sum().backward()
    model.zero_grad()


warm = torch.cuda.Stream()
with torch.cuda.stream(warm):
    step()
torch.cuda.synchronize()
if mode in ("graph", "paused"):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    step = graph.replay
torch.cuda.profiler.start()
for _ in range(7):
    step()
torch.cuda.synchronize()
