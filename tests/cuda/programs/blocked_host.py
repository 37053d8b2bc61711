"""A loop whose GPU waits while the host is blocked: in a sleep, or with `gil` for the GIL."""

import sys
import threading
import time

import torch
import waveprof


def fetch_reward():
    time.sleep(0.01)


def tokenize():
    while True:
        sum(range(20_000))


weights = torch.randn(2048, 2048, device="cuda")
(weights @ weights).relu_()
if sys.argv[1] == "gil":
    threading.Thread(target=tokenize, daemon=True).start()
with waveprof.region():
    for _ in range(30):
        (weights @ weights).relu_()
        if sys.argv[1] == "sleep":
            fetch_reward()
        else:
            torch.cuda.synchronize()
    torch.cuda.synchronize()
