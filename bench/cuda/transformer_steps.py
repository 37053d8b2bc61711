"""Runs steps of a library's transformer, once it has the lock of FOLDER/turn.

usage: transformer_steps.py MODEL FOLDER timed SECONDS   prints a line of JSON with the step's time
       transformer_steps.py MODEL FOLDER one 0           one step inside cudaProfilerStart and Stop
       transformer_steps.py MODEL FOLDER paired SECONDS  every other step with the sampler stopped
       transformer_steps.py MODEL FOLDER tensors SECONDS every other step without its tensors
"""

import ctypes
import fcntl
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel, LlamaConfig, LlamaForCausalLM

Step = Callable[[], object]


def training(model: torch.nn.Module, sequences: int) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    batch = torch.randint(30_000, (sequences, 1024))

    def step() -> None:
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def llama(layers: int, width: int) -> torch.nn.Module:
    sizes = {"hidden_size": width, "intermediate_size": width * 11 // 4, "num_attention_heads": 16}
    return LlamaForCausalLM(LlamaConfig(num_hidden_layers=layers, **sizes)).bfloat16()


def decoding() -> Step:
    """Two tokens take less time than the GPU's buffer of samples lasts."""
    model, prompt = llama(8, 1024).eval(), torch.randint(30_000, (1, 32))
    return lambda: model.generate(prompt, min_new_tokens=2, max_new_tokens=2, do_sample=False)


MODELS: dict[str, Callable[[], Step]] = {
    "gpt2": lambda: training(GPT2LMHeadModel(GPT2Config()).bfloat16(), 16),
    "llama": lambda: training(llama(4, 2048), 4),
    "decode": decoding,
}


def timed(step: Step) -> float:
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def launchers_processes() -> list[int]:
    """The launcher, and then its samplers."""
    found = [os.getppid()]
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            is_sibling = int(status.read_text().rpartition(")")[2].split()[1]) == found[0]
            if is_sibling and b"gpu-sampler" in status.with_name("cmdline").read_bytes():
                found.append(int(status.parent.name))
        except OSError:
            continue
    return found


def launchers_cpu_seconds() -> float:
    stats = [Path(f"/proc/{pid}/stat").read_text() for pid in launchers_processes()]
    ticks = sum(int(word) for stat in stats for word in stat.rpartition(")")[2].split()[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def samplers_switch() -> Callable[[bool], None]:
    time.sleep(1)
    (sampler,) = launchers_processes()[1:]
    return lambda is_on: os.kill(sampler, signal.SIGCONT if is_on else signal.SIGSTOP)


def tensors_switch() -> Callable[[bool], None]:
    """Sets the agent's own variable, which the symbols of a build tree lead to."""
    maps = Path("/proc/self/maps").read_text().splitlines()
    first = next(line for line in maps if line.endswith("libwaveprof-operators.so"))
    symbols = subprocess.check_output(["nm", first.split()[-1]], text=True).splitlines()
    (offset,) = (int(line.split()[0], 16) for line in symbols if "records_blocks" in line)
    variable = ctypes.c_bool.from_address(int(first.split("-")[0], 16) + offset)
    return lambda is_on: setattr(variable, "value", is_on)


def paired_ratio(step: Step, seconds: float, switch: Callable[[bool], None]) -> float:
    """A host's speed changes from second to second, so each step is set against the next."""
    pairs = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with_it = timed(step)
        switch(False)
        pairs.append((with_it, timed(step)))
        switch(True)
    # Without the pairs that something else disturbed most, either way.
    pairs.sort(key=lambda pair: pair[0] / pair[1])
    kept = pairs[len(pairs) // 10 : -len(pairs) // 10]
    return sum(pair[0] for pair in kept) / sum(pair[1] for pair in kept)


def main(model: str, folder: str, mode: str, seconds: float) -> None:
    # The lock is held until the process is gone, and the sampler with it.
    fcntl.flock(os.open(f"{folder}/turn", os.O_CREAT), fcntl.LOCK_EX)
    time.sleep(0.3)
    turn_began = time.time()
    with torch.device("cuda"):
        step = MODELS[model]()
    timed(step)
    timed(step)
    result = {"began": time.time(), "start_up": time.time() - turn_began}
    if mode == "one":
        with torch.cuda.profiler.profile():
            result["step"] = timed(step)
    elif mode == "paired":
        result["ratio"] = paired_ratio(step, seconds, samplers_switch())
    elif mode == "tensors":
        result["ratio"] = paired_ratio(step, seconds, tensors_switch())
    else:
        cpu_before = launchers_cpu_seconds()
        steps = []
        while time.time() < result["began"] + seconds:
            steps.append(timed(step))
        result["step"] = statistics.mean(steps)
        result["launcher_share"] = (launchers_cpu_seconds() - cpu_before) / sum(steps)
    print(json.dumps(result), flush=True)


main(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4]))
