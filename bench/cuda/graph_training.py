"""Trains two small GPT-2s until SIGTERM, one eagerly and one by a CUDA graph, while another thread
copies their batches. Then it profiles itself, and prints how that and the training went."""

import json
import queue
import signal
import threading

import torch
from transformers import GPT2Config, GPT2LMHeadModel

SHAPE = (4, 128)
VOCABULARY = 1024
RECAPTURE_EVERY = 50


class Trainer:
    def __init__(self) -> None:
        sizes = {"n_layer": 2, "n_embd": 256, "n_head": 4, "vocab_size": VOCABULARY}
        self.model = GPT2LMHeadModel(GPT2Config(**sizes)).cuda()
        self.optimizer = torch.optim.AdamW(self.model.parameters(), capturable=True, fused=True)
        self.batch = torch.zeros(SHAPE, dtype=torch.long, device="cuda")
        self.mask = torch.full((1, 1, SHAPE[1], SHAPE[1]), -1e9, device="cuda").triu(1)
        self.loss = torch.zeros((), device="cuda")

    def step(self) -> None:
        self.optimizer.zero_grad()
        logits = self.model(self.batch, attention_mask=self.mask, use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), self.batch.flatten())
        loss.backward()
        self.optimizer.step()
        self.loss.copy_(loss.detach())

    def captured(self) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            self.step()
        return graph


def load(batches: queue.Queue[torch.Tensor]) -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        while True:
            batch = torch.randint(VOCABULARY, SHAPE).cuda() % VOCABULARY
            torch.cuda.current_stream().synchronize()
            batches.put(batch)


def main() -> None:
    ended = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: ended.set())
    torch.cuda.set_stream(torch.cuda.Stream())
    eager, graphed = Trainer(), Trainer()
    graphed.step()
    graph = graphed.captured()
    batches: queue.Queue[torch.Tensor] = queue.Queue(2)
    threading.Thread(target=load, args=(batches,), daemon=True).start()
    steps = 0
    while not ended.is_set():
        batch = batches.get()
        eager.batch.copy_(batch)
        graphed.batch.copy_(batch)
        graph.replay()
        eager.step()
        losses = [eager.loss.item(), graphed.loss.item()]
        steps += 1
        if steps == 10:
            print("ready", flush=True)
        if steps % RECAPTURE_EVERY == 0:
            graph = graphed.captured()
    with torch.profiler.profile() as profile:
        eager.step()
        torch.cuda.synchronize()
    kernels = sum(event.device_type.name == "CUDA" for event in profile.events())
    print(json.dumps({"steps": steps, "losses": losses, "kernels_by_torch": kernels}), flush=True)


main()
