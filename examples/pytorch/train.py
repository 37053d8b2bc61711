"""A small training loop, as it is often first written. docs/tutorial.md speeds it up.

Each word on the command line applies one fix: normalize, pin, loss, graph.
"""

import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

BATCH, FEATURES, CLASSES = 512, 3072, 10
WARM_UP, STEPS = 20, 200
FIXES = set(sys.argv[1:])

torch.manual_seed(0)
layers = [nn.Linear(FEATURES, 256)]
model = nn.Sequential(
    *layers, *(part for _ in range(6) for part in (nn.ReLU(), nn.Linear(256, 256)))
)
model.append(nn.Linear(256, CLASSES)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
batches = [(torch.rand(BATCH, FEATURES), torch.randint(CLASSES, (BATCH,))) for _ in range(8)]
if "pin" in FIXES:
    batches = [(images.pin_memory(), labels.pin_memory()) for images, labels in batches]
gpu_images = torch.zeros(BATCH, FEATURES, device="cuda")
gpu_labels = torch.zeros(BATCH, dtype=torch.long, device="cuda")


def normalize(images: Tensor) -> Tensor:
    return (images - images.mean(1, keepdim=True)) / images.std(1, keepdim=True)


def load(images: Tensor, labels: Tensor) -> None:
    if "normalize" not in FIXES:
        images = normalize(images)
    gpu_images.copy_(images, non_blocking="pin" in FIXES)
    gpu_labels.copy_(labels, non_blocking="pin" in FIXES)


def learn() -> Tensor:
    images = normalize(gpu_images) if "normalize" in FIXES else gpu_images
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), gpu_labels)
    loss.backward()
    optimizer.step()
    return loss.detach()


def as_graph(work: Callable[[], Tensor]) -> Callable[[], Tensor]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def train(step: Callable[[], Tensor], count: int) -> float:
    total: Tensor | float = 0.0
    for index in range(count):
        load(*batches[index % len(batches)])
        loss = step()
        total += loss if "loss" in FIXES else loss.item()
    return float(total) / count


train(learn, WARM_UP)
step = as_graph(learn) if "graph" in FIXES else learn
torch.cuda.profiler.start()
start = time.perf_counter()
mean_loss = train(step, STEPS)
seconds = time.perf_counter() - start
torch.cuda.profiler.stop()
print(f"{seconds / STEPS * 1000:.3f} ms a step, mean loss {mean_loss:.4f}")
