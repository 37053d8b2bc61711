"""Measures the milliseconds that a real model takes.

usage: torch_models.py decode FOLDER   16 tokens, one by one, of an 8-layer Llama: bound by the host
       torch_models.py train FOLDER    5 training steps of GPT-2: bound by the GPU

It gets ready, and then measures once for each line in the pipe FOLDER/go, and answers in the pipe
FOLDER/took. So the runs of several tools can take turns without paying for their imports again.
Nsight Systems does not pass on stdin.
"""

import os
import sys
import time
from collections.abc import Callable

import torch
import transformers


def decode() -> Callable[[], object]:
    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_attention_heads": 16}
    config = transformers.LlamaConfig(num_hidden_layers=8, **sizes)
    model = transformers.LlamaForCausalLM(config).to("cuda", torch.bfloat16).eval()
    prompt = torch.randint(30_000, (1, 32), device="cuda")
    return lambda: model.generate(prompt, min_new_tokens=16, max_new_tokens=16, do_sample=False)


def train() -> Callable[[], object]:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).to("cuda", torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    batch = torch.randint(30_000, (16, 1024), device="cuda")

    def steps() -> None:
        for _ in range(5):
            model(batch, labels=batch).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return steps


work = decode() if sys.argv[1] == "decode" else train()
work()
# The runs take turns, so they can share a core. On a busy host some cores are much slower.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
with open(f"{sys.argv[2]}/go") as go, open(f"{sys.argv[2]}/took", "w") as took:
    for _ in go:
        if sys.argv[1] == "train":  # to raise the GPU's clock
            work()
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        print((time.perf_counter() - start) * 1000, file=took, flush=True)
