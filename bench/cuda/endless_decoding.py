"""Decodes with an 8-layer Llama on the last core. For each line of its input, it prints the tokens
and the seconds since the last. Time in which another process had the core does not count."""

import os
import select
import sys
import time
from pathlib import Path

import torch
from transformers import LlamaConfig, LlamaForCausalLM

TOKENS = 2


def own_seconds() -> float:
    waited_ns = int(Path("/proc/self/schedstat").read_text().split()[1])
    return time.monotonic() - waited_ns / 1e9


sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_attention_heads": 16}
model = (
    LlamaForCausalLM(LlamaConfig(num_hidden_layers=8, **sizes)).to("cuda", torch.bfloat16).eval()
)
prompt = torch.randint(30_000, (1, 32), device="cuda")
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
tokens, since = 0, own_seconds()
while True:
    model.generate(prompt, min_new_tokens=TOKENS, max_new_tokens=TOKENS, do_sample=False)
    tokens += TOKENS
    if select.select([sys.stdin], [], [], 0)[0]:
        if not sys.stdin.readline():
            break
        now = own_seconds()
        print(tokens, now - since, flush=True)
        tokens, since = 0, now
