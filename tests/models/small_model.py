"""Trains a small model on the CPU. With an argument, prints PyTorch's count of a step's FLOPs."""

import sys

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(256)
        self.up = nn.Linear(256, 512)
        self.down = nn.Linear(512, 256)

    def forward(self, x):
        return x + self.down(self.up(self.norm(x)).relu())


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 256, 8, stride=8)
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, images):
        x = self.patches(images).flatten(2).transpose(1, 2)
        for block in self.blocks:
            x = block(x)
        return x


torch.set_num_threads(1)
model = Net()
images = torch.randn(2, 3, 32, 32, requires_grad=True)
if sys.argv[1:]:
    with FlopCounterMode(display=False) as counter:
        model(images).sum().backward()
    print(counter.get_total_flops())
else:
    for _ in range(8):
        model(images).sum().backward()
