"""Decodes with a small Llama. Once, the host takes half a second over a token."""

import time

import torch
from transformers import LlamaConfig, LlamaForCausalLM

SIZES = {"hidden_size": 512, "intermediate_size": 1408, "num_attention_heads": 8}


def compact_the_cache():
    end = time.monotonic() + 0.5
    while time.monotonic() < end:
        sum(range(1000))


model = LlamaForCausalLM(LlamaConfig(num_hidden_layers=2, **SIZES)).to("cuda").eval()
tokens = torch.randint(30_000, (1, 32), device="cuda")
model(tokens)
start = time.monotonic()
has_compacted = False
with torch.no_grad():
    while time.monotonic() < start + 7:
        tokens[0, -1] = model(tokens).logits[0, -1].argmax().item()
        if not has_compacted and time.monotonic() > start + 4:
            compact_the_cache()
            has_compacted = True
